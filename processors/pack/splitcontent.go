package pack

import (
	"bufio"
	"bytes"
	"encoding/hex"

	"penstock/component"
	"penstock/component/fragment"
	"penstock/processors/internal/content"
)

// SplitContent declares SplitContent.
var SplitContent = &component.Spec{
	Type:       "SplitContent",
	NiFi:       origins["SplitContent"],
	Summary:    "Splits content wherever a sequence of bytes occurs.",
	Tags:       []string{"split", "binary", "delimiter"},
	Concurrent: true,
	Notes:      []string{"Empty pieces are left out. Content without the sequence gives one piece."},
	Properties: []component.Property{
		{Key: "byte_sequence", Kind: component.Text, Required: true, Help: "The bytes to split at, at most 4,096."},
		{Key: "byte_sequence_format", Kind: component.Choice, Default: "hexadecimal", Choices: []string{"hexadecimal", "text"}, Help: "How `byte_sequence` is written."},
		{Key: "keep_byte_sequence", Kind: component.Bool, Default: "false", Help: "Leave the sequence in the pieces."},
		{
			Key: "byte_sequence_location", Kind: component.Choice, Default: "trailing", Choices: []string{"trailing", "leading"},
			Help: "Whether a kept sequence ends one piece or starts the next.",
		},
	},
	Relationships: []component.Relationship{splits, fragment.Original, content.Failure("FlowFiles that could not be read.")},
	Writes:        fragment.Writes(1),
	NewProcessor: func(config *component.Config) (_ component.Processor, err error) {
		d := &delimiter{sequence: []byte(config.Text("byte_sequence"))}
		if config.Text("byte_sequence_format") == "hexadecimal" {
			if d.sequence, err = hex.DecodeString(string(d.sequence)); err != nil {
				return nil, component.Invalid("byte_sequence", "is not pairs of hexadecimal digits; for text, set byte_sequence_format: text")
			}
		}
		if len(d.sequence) > maxMarker {
			return nil, component.Invalid("byte_sequence", "is longer than %d bytes", maxMarker)
		}
		if config.Bool("keep_byte_sequence") && config.Text("byte_sequence_location") == "leading" {
			d.leading = int64(len(d.sequence))
		} else if config.Bool("keep_byte_sequence") {
			d.trailing = int64(len(d.sequence))
		}
		return newCutter(false, d.find), nil
	},
}

type delimiter struct {
	sequence []byte
	// leading and trailing are how much of it stays with the piece after and the piece before.
	leading, trailing int64
}

func (d *delimiter) find(in *bufio.Reader, found func(span) error) error {
	var start, position int64
	for {
		chunk, err := buffered(in, len(d.sequence))
		if err != nil {
			return err
		}
		if len(chunk) < len(d.sequence) {
			if position += int64(len(chunk)); position > start || position == 0 {
				return found(span{offset: start, size: position - start})
			}
			return nil
		}
		at := bytes.Index(chunk, d.sequence)
		passed := len(chunk) - len(d.sequence) + 1
		if at >= 0 {
			if end := position + int64(at) + d.trailing; end > start {
				if err := found(span{offset: start, size: end - start}); err != nil {
					return err
				}
			}
			passed = at + len(d.sequence)
			start = position + int64(passed) - d.leading
		}
		_, _ = in.Discard(passed)
		position += int64(passed)
	}
}
