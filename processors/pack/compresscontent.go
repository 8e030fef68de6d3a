package pack

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"penstock/component"
	"penstock/processors/internal/content"
)

const byMimeType = "use_mime_type_attribute"

func levelProperty(help string) component.Property {
	return component.Property{Key: "compression_level", Kind: component.Whole, Default: "1", Help: help, Check: func(level string) error {
		if len(strings.TrimSpace(level)) > 1 {
			return errors.New("goes from 0 to 9")
		}
		return nil
	}}
}

// CompressContent declares CompressContent.
var CompressContent = &component.Spec{
	Type:       "CompressContent",
	NiFi:       origins["CompressContent"],
	Summary:    "Compresses or decompresses content of any size.",
	Tags:       []string{"compress", "decompress", "gzip", "zstd", "bzip2", "xz"},
	Concurrent: true,
	Notes: []string{
		"When `mime.type` chooses the format, a FlowFile without it goes to failure, and one with a type that is not a compression goes to success unchanged.",
		"Content that is cut short, damaged or followed by other bytes goes to failure. Snappy has no end mark, so a cut between its blocks goes unseen.",
	},
	Properties: []component.Property{
		{Key: "mode", Kind: component.Choice, Default: "compress", Choices: []string{"compress", "decompress"}, Help: "Which way."},
		{
			Key: "compression_format", Kind: component.Choice, Default: byMimeType, Help: "The format.",
			Choices: []string{byMimeType, "gzip", "deflate", "zstd", "bzip2", "xz_lzma2|xz", "lzma", "snappy_framed", "lz4_framed|lz4", "brotli"},
		},
		levelProperty("From 0 (fastest) to 9 (smallest). Snappy and LZ4 have one level."),
		{Key: "update_filename", Kind: component.Bool, Default: "false", Help: "Add or remove the format's extension, such as .gz."},
		ratioProperty, expandedSizeProperty,
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "The FlowFile with its new content."},
		content.Failure("FlowFiles that could not be compressed or decompressed."),
	},
	Writes: []component.WrittenAttribute{{Name: component.AttrMimeType, Help: "That of the format; removed on decompressing."}},
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		return &compressContent{
			decompress: config.Text("mode") == "decompress", format: config.Text("compression_format"), level: config.Count("compression_level"),
			rename: config.Bool("update_filename"), limits: configuredLimits(config),
			writers: map[*codec]io.WriteCloser{}, readers: map[*codec]io.Reader{}, in: bufio.NewReaderSize(nil, bufferSize), buffer: make([]byte, 4*bufferSize),
		}, nil
	},
}

type compressContent struct {
	decompress, rename bool
	format             string
	level              int
	limits             expansionLimits

	// writers and readers are reused, as making one costs more than compressing a small FlowFile.
	writers map[*codec]io.WriteCloser
	readers map[*codec]io.Reader
	in      *bufio.Reader
	buffer  []byte
}

func (p *compressContent) Process(ctx context.Context, s component.Session) error {
	return content.Each(ctx, s, func(f *component.FlowFile) (string, error) {
		mimeType, set := f.Lookup(component.AttrMimeType)
		if p.format == byMimeType && !set {
			return "", errors.New("there is no mime.type attribute to choose the format by; set compression_format")
		}
		at := slices.IndexFunc(codecs, func(c *codec) bool {
			return c.name == p.format || p.format == byMimeType && slices.Contains(c.mimeTypes, mimeType)
		})
		if at < 0 {
			return component.Success, nil
		}
		c := codecs[at]
		data, err := content.Write(s, func(out io.Writer) error {
			if p.decompress {
				return p.expand(s, f, c, metered{ctx, p.limits.of(f), out})
			}
			return p.compress(s, f, c, out)
		})
		if err == nil {
			f.Content = data
			p.label(f, c)
		}
		return component.Success, err
	})
}

// Idle implements component.Idler.
func (p *compressContent) Idle() {
	clear(p.writers)
	clear(p.readers)
}

func (p *compressContent) compress(s component.Session, f *component.FlowFile, c *codec, out io.Writer) (err error) {
	w := p.writers[c]
	if reusable, ok := w.(interface{ Reset(io.Writer) }); ok {
		reusable.Reset(out)
	} else if w, err = c.writer(out, p.level); err != nil {
		return err
	}
	p.writers[c] = w
	return errors.Join(content.Copy(s, f.Content, w), w.Close())
}

func (p *compressContent) expand(s component.Session, f *component.FlowFile, c *codec, out io.Writer) error {
	in, err := content.Open(s, f.Content)
	if err != nil {
		return err
	}
	defer in.Close()
	p.in.Reset(in)
	r, err := p.reader(c)
	if err == nil {
		// Hidden, so that a reader's own WriteTo does not set up another buffer.
		_, err = io.CopyBuffer(out, struct{ io.Reader }{r}, p.buffer)
	}
	if rest, _ := p.in.Peek(1); err == nil && len(rest) > 0 {
		err = errors.New("other bytes follow the compressed data")
	}
	// Some readers take no bytes at all for a stream, though only Snappy writes that.
	if f.Content.Size == 0 && c.name != "snappy_framed" || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errors.New("the content ends too soon; is the file complete?")
	}
	if err != nil {
		delete(p.readers, c)
		return fmt.Errorf("decompressing as %s: %w", c.name, err)
	}
	return nil
}

func (p *compressContent) reader(c *codec) (r io.Reader, err error) {
	switch last := p.readers[c].(type) {
	case interface{ Reset(io.Reader) error }:
		return p.readers[c], last.Reset(p.in)
	case interface{ Reset(io.Reader) }:
		last.Reset(p.in)
		return p.readers[c], nil
	}
	if r, err = c.reader(p.in); err == nil {
		p.readers[c] = r
	}
	return r, err
}

func (p *compressContent) label(f *component.FlowFile, c *codec) {
	name := f.Get(component.AttrFilename)
	if p.decompress {
		f.Attributes = f.Attributes.Without(func(a component.Attribute) bool { return a.Name == component.AttrMimeType })
		name = trimExtension(name, c.extension)
	} else {
		f.Set(component.AttrMimeType, c.mimeTypes[0])
		name += c.extension
	}
	if p.rename {
		f.Set(component.AttrFilename, name)
	}
}

func trimExtension(name, extension string) string {
	if stem := len(name) - len(extension); stem > 0 && strings.EqualFold(name[stem:], extension) {
		return name[:stem]
	}
	return name
}
