package pack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"time"

	"golang.org/x/text/encoding"

	"penstock/component"
	"penstock/component/fragment"
	"penstock/processors/internal/content"
	"penstock/records"
)

// UnpackContent declares UnpackContent.
var UnpackContent = &component.Spec{
	Type:       "UnpackContent",
	NiFi:       origins["UnpackContent"],
	Summary:    "Makes a FlowFile of each file in a zip or tar archive.",
	Tags:       []string{"unpack", "archive", "zip", "tar"},
	Concurrent: true,
	Notes: []string{
		"An archive is unpacked whole or not at all. It goes to failure if it is damaged or encrypted, has no file that the filter chooses, " +
			"has more than 1,000,000 entries, or if a chosen entry is a link or a device or has a name that leads out of the archive.",
		"When `mime.type` chooses the format, a FlowFile without it goes to failure, and one with a type that is not an archive goes to success unchanged. " +
			"A .tar.gz needs CompressContent first.",
	},
	Properties: []component.Property{
		{Key: "packaging_format", Kind: component.Choice, Default: byMimeType, Choices: []string{byMimeType, "zip", "tar"}, Help: "The format."},
		{Key: "file_filter", Kind: component.Regexp, Help: "Unpack only the entries in whose name, with its folders, this is found."},
		namesProperty(), ratioProperty, expandedSizeProperty,
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "The files, in the archive's order."}, fragment.Original, content.Failure("Archives that could not be unpacked."),
	},
	Writes: fragment.Writes(1,
		component.WrittenAttribute{Name: component.AttrFilename, Help: "The entry's name."},
		component.WrittenAttribute{Name: "path", Help: "Its folder in the archive, such as `a/b/` or `./`."},
		component.WrittenAttribute{Name: component.AttrMimeType, Help: octetStream + "."},
		component.WrittenAttribute{Name: "file.size", Help: "Its size in bytes."},
		component.WrittenAttribute{Name: "file.lastModifiedTime", Help: "When it was changed."},
		component.WrittenAttribute{Name: "file.permissions", Help: "Such as `rw-r--r--`."},
		component.WrittenAttribute{Name: "file.owner", Help: "Its owner, in a tar archive."},
		component.WrittenAttribute{Name: "file.group", Help: "Its group, in a tar archive."},
	),
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		return &unpackContent{
			format: config.Text("packaging_format"), filter: config.Pattern("file_filter"),
			names: records.Charset(config.Text("filename_character_set")), limits: configuredLimits(config), buffer: make([]byte, 4*bufferSize),
		}, nil
	},
}

func namesProperty() component.Property {
	p := records.CharsetProperty("The character set of names that the archive does not mark as UTF-8. Windows writes IBM437 or IBM850.")
	p.Key, p.OlderKeys = "filename_character_set", nil
	return p
}

const maxEntries = 1_000_000

var formatByMimeType = map[string]string{
	"application/zip": "zip", "application/x-zip-compressed": "zip", "application/x-tar": "tar", "application/tar": "tar",
}

type unpackContent struct {
	format, scratch string
	filter          *component.Pattern
	names           encoding.Encoding
	limits          expansionLimits
	buffer          []byte
}

// entry is one member of an archive.
type entry struct {
	name string
	// unicode says that the archive marks the name as UTF-8.
	unicode  bool
	mode     fs.FileMode
	size     int64
	modified time.Time
	owners   []component.Attribute
	// refusal says why the entry cannot be read.
	refusal string
	open    func() (io.ReadCloser, error)
}

// walker visits the entries of an archive in order.
type walker func(visit func(*entry) error) error

func (p *unpackContent) Start(env component.Env) error {
	p.scratch = env.ScratchDir
	return nil
}

func (p *unpackContent) Process(ctx context.Context, s component.Session) error {
	return fragment.Each(s, func(f *component.FlowFile) (*fragment.Pieces, error) {
		format := p.format
		if mimeType, set := f.Lookup(component.AttrMimeType); format == byMimeType && set {
			format = formatByMimeType[mimeType]
		}
		walk, done := tarEntries(s, f.Content), func() {}
		var err error
		switch format {
		case "":
			s.Transfer(f, component.Success)
			return nil, nil
		case byMimeType:
			err = errors.New("there is no mime.type attribute to choose the format by; set packaging_format")
		case "zip":
			walk, done, err = zipEntries(s, f.Content, p.scratch)
		}
		defer done()
		count := 0
		if err == nil {
			count, err = p.survey(walk, p.limits.of(f))
		}
		if err != nil {
			return nil, content.Reject(ctx, s, f, err)
		}
		pieces := fragment.Begin(s, f, component.Success, 1, count,
			component.Attribute{Name: component.AttrMimeType, Value: octetStream},
			component.Attribute{Name: fragment.AttrOriginalFilename, Value: trimExtension(f.Get(component.AttrFilename), "."+format)},
		)
		budget := p.limits.of(f)
		return pieces, p.eachChosen(walk, func(e *entry) error { return p.extract(ctx, s, e, budget, pieces) })
	})
}

// survey counts the files, and finds what is wrong with them short of reading them.
func (p *unpackContent) survey(walk walker, budget *budget) (count int, err error) {
	err = p.eachChosen(walk, func(e *entry) error {
		count++
		return budget.spend(e.size)
	})
	if err == nil && count == 0 {
		err = errors.New("the archive has no file, or none that file_filter chooses")
	}
	return count, err
}

func (p *unpackContent) eachChosen(walk walker, visit func(*entry) error) error {
	seen := 0
	return walk(func(e *entry) (err error) {
		if seen++; seen > maxEntries {
			return fmt.Errorf("the archive has more than %d entries", maxEntries)
		}
		if e.mode.IsDir() {
			return nil
		}
		if e.name, err = decodeName(e, p.names); err != nil {
			return err
		}
		if p.filter != nil {
			if chosen, err := p.filter.Find(e.name); !chosen {
				return err
			}
		}
		if !e.mode.IsRegular() || e.refusal != "" {
			return fmt.Errorf("entry %q is %s; leave it out with file_filter", e.name, cmp.Or(e.refusal, "a link or a device"))
		}
		if e.name, err = localName(e.name); err != nil {
			return err
		}
		return visit(e)
	})
}

func (p *unpackContent) extract(ctx context.Context, s component.Session, e *entry, budget *budget, pieces *fragment.Pieces) error {
	data, err := content.Write(s, func(out io.Writer) error {
		in, err := e.open()
		if err != nil {
			return err
		}
		defer in.Close()
		_, err = io.CopyBuffer(metered{ctx, budget, out}, struct{ io.Reader }{in}, p.buffer)
		return err
	})
	if err != nil {
		return fmt.Errorf("entry %q: %w", e.name, err)
	}
	pieces.Send(data, append(e.owners,
		component.Attribute{Name: component.AttrFilename, Value: path.Base(e.name)},
		component.Attribute{Name: "path", Value: path.Dir(e.name) + "/"},
		component.Attribute{Name: "file.size", Value: strconv.FormatInt(data.Size, 10)},
		component.Attribute{Name: "file.lastModifiedTime", Value: e.modified.Format(fileTime)},
		component.Attribute{Name: "file.permissions", Value: e.mode.Perm().String()[1:]},
	)...)
	return nil
}
