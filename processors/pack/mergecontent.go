package pack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"penstock/component"
	"penstock/component/bins"
	"penstock/component/fragment"
	"penstock/processors/internal/content"
)

// MergeContent declares MergeContent.
var MergeContent = &component.Spec{
	Type:    "MergeContent",
	NiFi:    origins["MergeContent"],
	Summary: "Merges many FlowFiles into one: end to end, as a zip or tar archive, or as one Avro file.",
	Tags:    []string{"merge", "bin", "defragment", "zip", "tar", "avro"},
	Notes: []string{
		bins.PackingNote,
		"No bin passes a maximum, except for a single FlowFile that is larger. A bin is merged below its minimums when the next FlowFile would not fit.",
		bins.DefragmentNote,
		"In an archive, a FlowFile whose name is already in the bin, or leads out of the archive, goes to failure. " +
			"Avro files with another schema, codec or, by default, metadata go to another bin; their blocks are copied as they are.",
	},
	Properties: []component.Property{
		bins.StrategyProperty,
		{
			Key: "merge_format", Kind: component.Choice, Default: "binary_concatenation", Choices: []string{"binary_concatenation|concatenation", "zip", "tar", "avro"},
			Help: "What the merged content is.",
		},
		{Key: "correlation_attribute_name", Kind: component.Expression, Help: "Only FlowFiles with the same value of this attribute share a bin."},
		bins.AttributeStrategyProperty,
		{Key: "minimum_number_of_entries", Kind: component.Count, Default: "1", Help: "The fewest FlowFiles in a bin."},
		{Key: "maximum_number_of_entries", Kind: component.Count, Help: "The most FlowFiles in a bin. If not set, 1,000 or the minimum, whichever is more."},
		{Key: "minimum_group_size", Kind: component.Size, Default: "0 B", Help: "The smallest size of a bin."},
		{Key: "maximum_group_size", Kind: component.Size, Help: "The largest size of a bin."},
		bins.AgeProperty,
		{Key: "maximum_number_of_bins", Kind: component.Count, Default: "5", Help: "How many bins may wait at once."},
		{Key: "bin_termination_check", Kind: component.Expression, Help: "A FlowFile for which this is true closes its bin."},
		{
			Key: "flowfile_insertion_strategy", Kind: component.Choice, Default: "last_in_bin", Choices: []string{"last_in_bin", "first_in_new_bin", "isolated"},
			Help: "Where the FlowFile that closes a bin goes.",
		},
		{Key: "header", OlderKeys: []string{"Header File"}, Kind: component.Expression, Help: "For concatenation: what comes first. It is evaluated on the first FlowFile, as the next two are."},
		{Key: "demarcator", OlderKeys: []string{"Demarcator File"}, Kind: component.Expression, Help: `For concatenation: what goes between FlowFiles, such as "\n".`},
		{Key: "footer", OlderKeys: []string{"Footer File"}, Kind: component.Expression, Help: "For concatenation: what comes last."},
		{
			Key: "delimiter_strategy", Kind: component.Choice, Default: "text", Choices: []string{"text", "filename", "none|Do Not Use Delimiters"},
			Help: "Whether those three are text, or the fixed names of files that hold it.",
		},
		{Key: "keep_path", Kind: component.Bool, Default: "false", Help: "For archives: put the `path` attribute before each name."},
		levelProperty("For zip: from 0 (none) to 9 (smallest)."),
		{Key: "tar_modified_time", Kind: component.Expression, Default: "${file.lastModifiedTime}", Help: "For tar: each entry's time, in ISO 8601. If empty, the present."},
		{
			Key: "metadata_strategy", OlderKeys: []string{"mergecontent-metadata-strategy"}, Kind: component.Choice, Default: "do_not_merge_uncommon_metadata",
			Choices: []string{"do_not_merge_uncommon_metadata", "use_first_metadata", "keep_only_common_metadata", "ignore_metadata"},
			Help:    "For Avro: what becomes of the files' own metadata.",
		},
	},
	Relationships: []component.Relationship{bins.Merged, bins.Original, content.Failure("FlowFiles that could not be merged.")},
	Writes: bins.Writes(
		component.WrittenAttribute{Name: component.AttrFilename, Help: "That of a lone FlowFile, else the first one's `segment.original.filename`, else a unique name; with .zip or .tar for an archive."},
		component.WrittenAttribute{Name: component.AttrMimeType, Help: "That of the format, or the one that all the FlowFiles have."},
		component.WrittenAttribute{Name: "merge.reason", Help: "Why the bin was merged, such as TIMEOUT."},
	),
	NewProcessor: newMergeContent,
}

// mergeFormat is one kind of merged content.
type mergeFormat interface {
	// inspect finds what the bin needs to know of f. An error fails f.
	inspect(s component.Session, f *component.FlowFile) (member, error)
	// begin starts the content of a bin.
	begin(s component.Session, out io.Writer, all *members) (mergeWriter, error)
}

type mergeWriter interface {
	add(f *component.FlowFile) error
	Close() error
}

type member struct {
	// shape is the same for all members of a bin. Name, if set, differs for all.
	shape, name string
	metadata    map[string]string
}

// members sums up a bin.
type members struct {
	first member
	names map[string]bool
	// common is the metadata on which all agree.
	common map[string]string
}

type mergeContent struct {
	*bins.Set[members]
	format                   mergeFormat
	mimeType, extension      string
	correlation, termination *component.Template
	insertion                string
}

func newMergeContent(config *component.Config) (component.Processor, error) {
	settings, err := bins.Configure(config, "number_of_entries", "group_size")
	if err != nil {
		return nil, err
	}
	m := &mergeContent{
		correlation: config.Template("correlation_attribute_name"), termination: config.Template("bin_termination_check"),
		insertion: config.Text("flowfile_insertion_strategy"),
	}
	if m.Set = bins.NewSet(settings, m.merge); m.Defragment && m.termination != nil {
		return nil, component.Invalid("bin_termination_check", "cannot be used with defragment")
	}
	if m.termination != nil && len(m.termination.Parts) == 1 {
		if err := m.termination.Parts[0].CheckCondition(); err != nil {
			return nil, component.Invalid("bin_termination_check", "%w", err)
		}
	}
	if m.format, err = newConcatenation(config); err != nil {
		return nil, err
	}
	switch names := (entryNames{keepPath: config.Bool("keep_path")}); config.Text("merge_format") {
	case "zip":
		m.format, m.mimeType, m.extension = &zipFormat{entryNames: names, level: config.Count("compression_level")}, "application/zip", ".zip"
	case "tar":
		m.format, m.mimeType, m.extension = &tarFormat{names, config.Template("tar_modified_time")}, "application/tar", ".tar"
	case "avro":
		m.format, m.mimeType = newAvroFormat(config.Text("metadata_strategy")), "application/avro-binary"
	}
	return m, nil
}

func (m *mergeContent) Process(ctx context.Context, s component.Session) error {
	return m.Step(ctx, s, m.place)
}

// classify finds the bin for f, and whether f closes it.
func (m *mergeContent) classify(s component.Session, f *component.FlowFile) (it member, key bins.Key, closes bool, err error) {
	if m.correlation != nil {
		name, err := m.correlation.Render(f)
		if err != nil {
			return it, key, false, fmt.Errorf("correlation_attribute_name: %w", err)
		}
		key.Correlation = f.Get(name)
	}
	if m.termination != nil {
		answer, err := m.termination.Render(f)
		if closes = strings.EqualFold(answer, "true"); err == nil && !closes && answer != "" && !strings.EqualFold(answer, "false") {
			err = fmt.Errorf("%q is neither true nor false", answer)
		}
		if err != nil {
			return it, key, false, fmt.Errorf("bin_termination_check: %w", err)
		}
	}
	it, err = m.format.inspect(s, f)
	key.Shape = it.shape
	return it, key, closes, err
}

func (m *mergeContent) place(ctx context.Context, s component.Session, f *component.FlowFile) error {
	it, key, closes, err := m.classify(s, f)
	if err != nil {
		return content.Reject(ctx, s, f, err)
	}
	size := f.Content.Size
	switch b := m.Find(f, key); {
	case b == nil:
	case closes && m.insertion != "last_in_bin":
		err = m.Complete(ctx, s, b, bins.Terminated)
	case !m.Defragment && b.Bytes+size > m.MaxBytes:
		err = m.Complete(ctx, s, b, bins.FullBySize)
	case b.Summary.names[it.name]:
		return content.Reject(ctx, s, f, fmt.Errorf("the archive already has an entry %q; give each FlowFile its own filename", it.name))
	case b.Summary.first.shape != it.shape:
		return content.Reject(ctx, s, f, errors.New("its schema, codec or metadata is not that of the other fragments"))
	}
	if err != nil {
		return err
	}
	b, err := m.Add(ctx, s, f, key)
	if b == nil {
		return err
	}
	b.Summary.add(it, b.Files == 1)
	b.Count, b.Bytes = b.Files, b.Bytes+size
	switch {
	case closes && m.insertion != "first_in_new_bin":
		return m.Complete(ctx, s, b, bins.Terminated)
	case !m.Defragment && b.Count == m.MaxCount:
		return m.Complete(ctx, s, b, bins.FullByCount)
	default:
		return m.CompleteIfFull(ctx, s, b)
	}
}

func (all *members) add(it member, first bool) {
	if first {
		all.first, all.common, all.names = it, maps.Clone(it.metadata), map[string]bool{}
	}
	if it.name != "" {
		all.names[it.name] = true
	}
	for key, value := range all.common {
		if other, has := it.metadata[key]; !has || other != value {
			delete(all.common, key)
		}
	}
}

func (m *mergeContent) merge(_ context.Context, s component.Session, b *bins.Bin[members], reason bins.Reason) error {
	var merged *component.FlowFile
	var name, mimeType string
	first := true
	data, err := content.Write(s, func(out io.Writer) error {
		w, err := m.format.begin(s, out, &b.Summary)
		if err != nil {
			return err
		}
		if merged, err = m.Join(s, b, reason, func(f *component.FlowFile) error {
			if own := f.Get(component.AttrMimeType); first {
				first, mimeType, name = false, own, f.Get(fragment.AttrOriginalFilename)
			} else if own != mimeType {
				mimeType = ""
			}
			if b.Files == 1 && (name == "" || !m.Defragment) {
				name = f.Get(component.AttrFilename)
			}
			return w.add(f)
		}); err != nil {
			return err
		}
		return w.Close()
	})
	if err != nil {
		return err
	}
	merged.Content = data
	merged.SetAll([]component.Attribute{
		{Name: component.AttrFilename, Value: cmp.Or(name, merged.ID.String()) + m.extension},
		{Name: component.AttrMimeType, Value: cmp.Or(m.mimeType, mimeType, octetStream)},
		{Name: "merge.reason", Value: reason.Code},
	})
	s.Transfer(merged, bins.Merged.Name)
	return nil
}
