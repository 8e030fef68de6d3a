package pack

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"

	"penstock/component"
	"penstock/component/fragment"
	"penstock/processors/internal/content"
)

const (
	attrLineCount = "text.line.count"
	attrSize      = "fragment.size"
	maxHeader     = 16 << 20
	maxMarker     = 4096
)

// SplitText declares SplitText.
var SplitText = &component.Spec{
	Type:       "SplitText",
	NiFi:       origins["SplitText"],
	Summary:    "Splits text into pieces of so many lines, each with the header if there is one.",
	Tags:       []string{"split", "text", "line"},
	Concurrent: true,
	Notes: []string{
		"A line ends with LF, CRLF or CR, and may be of any length. The header may have 16 MB. Text in UTF-16 goes to failure.",
		"Quotes mean nothing here. For CSV whose fields can hold line ends, use SplitRecord.",
	},
	Properties: []component.Property{
		{Key: "line_split_count", Kind: component.Whole, Required: true, Help: "The lines in a piece, without the header; 0 to go by size alone."},
		{Key: "maximum_fragment_size", Kind: component.Size, Help: "The largest piece, header included. A longer line gets a piece of its own."},
		{Key: "header_line_count", Kind: component.Whole, Default: "0", Help: "How many lines at the start are repeated in every piece."},
		{Key: "header_line_marker_characters", Kind: component.Text, Help: "Instead of a count: the first lines that start with this text are the header."},
		{
			Key: "remove_trailing_newlines", Kind: component.Bool, Default: "true",
			Help: "Leave out the line ends that close a piece, and pieces that hold nothing else. Turn it off to merge the pieces again.",
		},
	},
	Relationships: []component.Relationship{splits, fragment.Original, content.Failure("FlowFiles that could not be split, such as one shorter than its header.")},
	Writes: fragment.Writes(1,
		component.WrittenAttribute{Name: attrLineCount, Help: "The number of lines, without the header and empty lines."},
		component.WrittenAttribute{Name: attrSize, Help: "The size of the piece in bytes."},
	),
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		t := &textRules{
			lines: config.Count("line_split_count"), maxSize: math.MaxInt64, headerLines: config.Count("header_line_count"),
			marker: []byte(config.Text("header_line_marker_characters")), trim: config.Bool("remove_trailing_newlines"),
		}
		if config.Has("maximum_fragment_size") {
			t.maxSize = config.Size("maximum_fragment_size")
		} else if t.lines == 0 {
			return nil, component.Invalid("line_split_count", "can be 0 only with a maximum_fragment_size")
		}
		if t.headerLines > 0 && len(t.marker) > 0 {
			return nil, component.Invalid("header_line_marker_characters", "cannot be used with header_line_count; remove one")
		} else if len(t.marker) > maxMarker {
			return nil, component.Invalid("header_line_marker_characters", "is longer than %d bytes", maxMarker)
		}
		return newCutter(true, t.find), nil
	},
}

type textRules struct {
	lines, headerLines int
	maxSize            int64
	marker             []byte
	trim               bool
}

// nextLine measures a line and its end. Both are 0 after the last line.
func nextLine(in *bufio.Reader) (text, end int64, err error) {
	for {
		chunk, err := buffered(in, 1)
		if len(chunk) == 0 {
			return text, 0, err
		}
		n := 0
		for n < len(chunk) && (chunk[n] > '\r' || chunk[n] != '\n' && chunk[n] != '\r') {
			n++
		}
		if text += int64(n); n == len(chunk) {
			_, _ = in.Discard(n)
			continue
		}
		last := chunk[n]
		if _, _ = in.Discard(n + 1); last == '\n' {
			return text, 1, nil
		}
		if chunk, err = buffered(in, 1); len(chunk) == 0 || chunk[0] != '\n' {
			return text, 1, err
		}
		_, _ = in.Discard(1)
		return text, 2, nil
	}
}

const byteOrderMark = "\ufeff"

// header measures the header, with and without its last line end.
func (t *textRules) header(in *bufio.Reader) (size, bare int64, err error) {
	for n := 0; n < t.headerLines || len(t.marker) > 0; n++ {
		start, err := buffered(in, len(byteOrderMark)+len(t.marker))
		if err != nil || !bytes.HasPrefix(bytes.TrimPrefix(start, []byte(byteOrderMark)), t.marker) {
			return size, bare, err
		}
		text, end, err := nextLine(in)
		switch size, bare = size+text+end, size+text; {
		case err != nil || size == 0:
			return 0, 0, err
		case text+end == 0:
			return 0, 0, fmt.Errorf("header_line_count is %d, but the text has only %d lines", t.headerLines, n)
		case size > min(t.maxSize, maxHeader):
			return 0, 0, errors.New("the header is larger than maximum_fragment_size or 16 MB")
		}
	}
	return size, bare, nil
}

func (t *textRules) find(in *bufio.Reader, found func(span) error) error {
	if start, err := buffered(in, 2); err != nil {
		return err
	} else if bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff")) {
		return errors.New("the text is UTF-16, which cannot be split by bytes; save it as UTF-8, or use SplitRecord")
	}
	header, bareHeader, err := t.header(in)
	if err != nil {
		return err
	}
	piece, taken, bare := span{header: header, offset: header}, 0, int64(0)
	flush := func() error {
		done := piece
		if t.trim {
			if done.size = bare; bare == 0 {
				done.header = bareHeader
			}
		}
		piece, taken, bare = span{header: header, offset: piece.offset + piece.size}, 0, 0
		if done.header+done.size == 0 {
			return nil
		}
		return found(done)
	}
	for {
		text, end, err := nextLine(in)
		if err == nil && text+end == 0 {
			break
		}
		if err == nil && taken > 0 && (taken == t.lines || header+piece.size+text+end > t.maxSize) {
			err = flush()
		}
		if err != nil {
			return err
		}
		if text > 0 {
			bare = piece.size + text
			piece.lines++
		}
		piece.size += text + end
		taken++
	}
	return flush()
}
