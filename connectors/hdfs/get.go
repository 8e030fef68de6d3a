package hdfs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path"
	"slices"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

// GetHDFS declares GetHDFS.
var GetHDFS = &component.Spec{
	Type:     "GetHDFS",
	NiFi:     origins["GetHDFS"],
	Summary:  "Takes the files of a directory in HDFS into the flow, oldest first, and deletes each once it is safely stored.",
	Tags:     []string{"hdfs", "hadoop", "source", "ingest"},
	Source:   true,
	External: true,
	Poll:     "5 sec",
	Notes: []string{
		"Guarantee: exactly once. What was taken is recorded in the same commit as its FlowFile, and the file is deleted only after that is on disk, " +
			"if it is closed and unchanged. Bytes appended before then become a further FlowFile with the same name.",
		unfinishedNote, clusterNote,
	},
	Properties: slices.Concat([]component.Property{
		{Key: "directory", Kind: component.Text, Required: true, Help: "The directory to take files from."},
	}, clusterProperties, []component.Property{
		filesys.Recurse,
		{Key: "keep_source_file", Kind: component.Bool, Default: "false", Help: "Leave each file in place. It is taken again, whole, only when it changes."},
		{Key: "file_filter_regex", Kind: component.Regexp, Help: "Take only files whose whole name matches."},
		{Key: "filter_match_name_only", Kind: component.Bool, Default: "true", Help: "If false, take also those whose path below `directory` matches."},
		{Key: "ignore_dotted_files", Kind: component.Bool, Default: "true", Help: "Leave files and directories whose name starts with a dot."},
		{Key: "batch_size", Kind: component.Count, Default: "100", Help: "The most files to take in one step."},
	}, filesys.AgeProperties),
	Relationships: []component.Relationship{{Name: component.Success, Help: "A FlowFile for each file."}},
	Writes: []component.WrittenAttribute{
		{Name: component.AttrFilename, Help: "The file's name."},
		{Name: "path", Help: "Its directory below `directory`, such as `a/b`, or `./`."},
	},
	NewProcessor: newGetHDFS,
}

type getHDFS struct {
	source
	keep      bool
	batchSize int
	// stored has the files that are in the flow and still to be deleted.
	stored []string
	// listNext is false when a step is asked for only to delete.
	listNext bool
}

func newGetHDFS(config *component.Config) (component.Processor, error) {
	p := &getHDFS{keep: config.Bool("keep_source_file"), batchSize: config.Count("batch_size"), listNext: true}
	if err := p.configure(config); err != nil {
		return nil, err
	}
	pattern := config.Pattern("file_filter_regex")
	p.Files, p.SkipHidden = filesys.NameMatches(pattern), config.Bool("ignore_dotted_files")
	if pattern != nil && !config.Bool("filter_match_name_only") {
		p.Files = func(relative string) (bool, error) { return matchesEither(pattern, path.Base(relative), relative) }
	}
	p.Known = p.deleteLater
	return p, nil
}

func (p *getHDFS) deleteLater(path string) {
	if !p.keep {
		p.stored = append(p.stored, path)
	}
}

// Reset leaves it to the next listing to find what is still to be deleted.
func (p *getHDFS) Reset() {
	p.Listing.Reset()
	p.stored, p.listNext = nil, true
}

func (p *getHDFS) Process(ctx context.Context, s component.Session) error {
	others := p.newLinks(ctx)
	defer others.close()
	if err := p.deleteStored(s, others); err != nil || !p.listNext {
		p.listNext = true
		return err
	}
	return p.during(ctx, func(l *link) error {
		ahead, left := map[string]filesys.File{}, p.batchSize
		err := p.Step(s, l, p.batchSize, func(relative string) (_ int64, err error) {
			if left--; len(ahead) == 0 {
				if ahead, err = p.readAhead(others, append([]string{relative}, p.Upcoming(min(left, atOnce-1))...)); err != nil {
					return 0, err
				}
			}
			defer delete(ahead, relative)
			return p.take(ctx, s, l, relative, ahead[relative])
		})
		if len(p.stored) > 0 {
			p.listNext = p.InProgress()
			s.WakeAfter(0)
		}
		return err
	})
}

// smallFile is a whole file in memory.
type smallFile struct {
	io.ReadCloser
	version filesys.Version
}

func (f smallFile) Version() filesys.Version { return f.version }

// readAhead reads the small ones of some files together. The others, and those that it cannot read, are nil.
func (p *getHDFS) readAhead(through *links, names []string) (map[string]filesys.File, error) {
	const limit = 512 << 10
	files := make([]filesys.File, len(names))
	err := through.each(len(names), func(l *link, i int) error {
		file, err := l.Open(filesys.Path{Base: p.Dir, Name: names[i]})
		if err == nil {
			defer file.Close()
			if file.Version().Size > limit {
				return nil
			}
			var data []byte
			if data, err = io.ReadAll(file); err == nil {
				files[i] = smallFile{io.NopCloser(bytes.NewReader(data)), file.Version()}
			}
		}
		return ifOutage(err)
	})
	byName := map[string]filesys.File{}
	for i, name := range names {
		byName[name] = files[i]
	}
	return byName, err
}

func ifOutage(err error) error {
	if component.IsOutage(err) {
		return err
	}
	return nil
}

func (p *getHDFS) deleteStored(s component.Session, through *links) error {
	if len(p.stored) == 0 {
		return nil
	}
	if err := s.Sync(nil); err != nil {
		return err
	}
	versions, outcomes := make([]filesys.Version, len(p.stored)), make([]error, len(p.stored))
	for i, full := range p.stored {
		versions[i] = filesys.RecordOf(s, full).Version
	}
	if err := through.each(len(p.stored), func(l *link, i int) error {
		outcomes[i] = l.Remove(filesys.Path{Name: p.stored[i]}, versions[i])
		return ifOutage(outcomes[i])
	}); err != nil {
		return err
	}
	for i, full := range p.stored {
		if err := outcomes[i]; err == nil || errors.Is(err, fs.ErrNotExist) {
			s.SetState(full, nil)
		} else if !errors.Is(err, filesys.ErrBusy) && !errors.Is(err, filesys.ErrChanged) {
			p.Report(s, fmt.Errorf("%s was taken but cannot be deleted: %w; allow that, or set keep_source_file", full, err))
		}
	}
	p.stored = nil
	return nil
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// take makes a FlowFile of what has not been taken from a file yet. File is nil unless it was read ahead.
func (p *getHDFS) take(ctx context.Context, s component.Session, l *link, relative string, file filesys.File) (int64, error) {
	full := path.Join(p.Dir, relative)
	record, content, isNew, err := p.read(ctx, s, l, full, file, filesys.RecordOf(s, full))
	if err != nil {
		return 0, err
	}
	filesys.Remember(s, full, record)
	if p.deleteLater(full); !isNew {
		return 0, nil
	}
	dir := path.Dir(relative)
	if dir == "." {
		dir = "./"
	}
	f := s.Create()
	f.SetAll([]component.Attribute{{Name: component.AttrFilename, Value: path.Base(full)}, {Name: "path", Value: dir}})
	f.Content, f.Event = content, component.Event{Kind: component.EventReceive, Detail: p.URL(full)}
	s.Transfer(f, component.Success)
	return content.Size, nil
}

// read passes over the start of a file if that is what was taken before.
func (p *getHDFS) read(ctx context.Context, s component.Session, l *link, full string, file filesys.File, before filesys.Record) (now filesys.Record, content component.Content, isNew bool, err error) {
	if file == nil {
		if file, err = l.Open(filesys.Path{Name: full}); err != nil {
			return now, content, false, err
		}
	}
	defer file.Close()
	now.Version = file.Version()
	sum := crc32.New(castagnoli)
	resumed := !p.keep && before.ID == now.ID && before.Size <= now.Size
	if resumed {
		if _, err := filesys.Copy(ctx, sum, io.LimitReader(file, before.Size)); err != nil {
			return now, content, false, err
		} else if sum.Sum32() != before.Checksum {
			return p.read(ctx, s, l, full, nil, filesys.Record{})
		}
	}
	content, err = filesys.Import(ctx, s, io.TeeReader(file, sum))
	now.Checksum = sum.Sum32()
	return now, content, !resumed || content.Size > 0, err
}
