package hdfs

import (
	"context"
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
	getter filesys.Getter
}

func newGetHDFS(config *component.Config) (component.Processor, error) {
	p := &getHDFS{}
	if err := p.configure(config); err != nil {
		return nil, err
	}
	pattern := config.Pattern("file_filter_regex")
	p.Files, p.SkipHidden = filesys.NameMatches(pattern), config.Bool("ignore_dotted_files")
	if pattern != nil && !config.Bool("filter_match_name_only") {
		p.Files = func(relative string) (bool, error) { return matchesEither(pattern, path.Base(relative), relative) }
	}
	p.getter = filesys.Getter{
		Listing: &p.Listing, Keep: config.Bool("keep_source_file"), KeepHint: "set keep_source_file",
		BatchSize: config.Count("batch_size"), AtOnce: atOnce, Describe: describeTaken,
	}
	return p, nil
}

func describeTaken(relative string) []component.Attribute {
	dir := path.Dir(relative)
	if dir == "." {
		dir = "./"
	}
	return []component.Attribute{{Name: component.AttrFilename, Value: path.Base(relative)}, {Name: "path", Value: dir}}
}

func (p *getHDFS) Reset() { p.getter.Reset() }

func (p *getHDFS) Process(ctx context.Context, s component.Session) error {
	pool := p.newLinks(ctx)
	defer pool.close()
	return p.getter.Step(ctx, s, func(work func(filesys.Source) error) error {
		return pool.use(func(l *link) error { return work(l) })
	})
}
