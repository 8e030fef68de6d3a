package hdfs

import (
	"context"
	"path"
	"slices"
	"strconv"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

const (
	everyName, filesOnly, fullPath = "Directories and Files", "Files Only", "Full Path"

	unfinishedNote = "A file that is open for writing is left until it is closed. So are PutHDFS's unfinished files, names that end in `._COPYING_`, and directories named `_temporary`."
)

// ListHDFS declares ListHDFS.
var ListHDFS = &component.Spec{
	Type:     "ListHDFS",
	NiFi:     origins["ListHDFS"],
	Summary:  "Makes an empty FlowFile for each new or changed file of a directory in HDFS, oldest first, for FetchHDFS to read.",
	Tags:     []string{"hdfs", "hadoop", "source", "list"},
	Source:   true,
	External: true,
	Poll:     "1 min",
	Notes:    []string{filesys.ListGuarantee, unfinishedNote, clusterNote},
	Properties: slices.Concat([]component.Property{
		{Key: "directory", Kind: component.Text, Required: true, Help: "The directory to list."},
	}, clusterProperties, []component.Property{
		filesys.Recurse,
		{Key: "file_filter", Kind: component.Regexp, Default: `[^\.].*`, Help: "List only what matches whole."},
		{
			Key: "file_filter_mode", Kind: component.Choice, Default: everyName,
			Choices: []string{everyName + "|filter-mode-directories-and-files", filesOnly + "|filter-mode-files-only", fullPath + "|filter-mode-full-path"},
			Help:    "What must match: the name of a file and of each subdirectory above it, only the file's, or its absolute path or URL.",
		},
	}, filesys.AgeProperties),
	Relationships: []component.Relationship{{Name: component.Success, Help: "A FlowFile for each file."}},
	Writes: []component.WrittenAttribute{
		{Name: component.AttrFilename, Help: "The file's name."},
		{Name: "path", Help: "Its directory in full."},
		{Name: "hdfs.owner", Help: "Its owner."},
		{Name: "hdfs.group", Help: "Its group."},
		{Name: "hdfs.lastModified", Help: "When it was last changed, in Unix milliseconds."},
		{Name: "hdfs.length", Help: "Its size in bytes."},
		{Name: "hdfs.replication", Help: "How many copies are kept."},
		{Name: "hdfs.permissions", Help: "Its permissions, as `rw-r--r--`."},
	},
	NewProcessor: newListHDFS,
}

// source is what ListHDFS and GetHDFS share.
type source struct {
	*cluster
	filesys.Listing
}

func (p *source) configure(config *component.Config) (err error) {
	if p.cluster, err = newCluster(config, config.Text("directory")); err == nil {
		p.Filter, err = filesys.NewFilter(p.cluster, config, "directory")
	}
	return err
}

func (p *source) Start(env component.Env) error {
	p.Env = env
	return nil
}

type listHDFS struct{ source }

func newListHDFS(config *component.Config) (component.Processor, error) {
	p := &listHDFS{}
	if err := p.configure(config); err != nil {
		return nil, err
	}
	pattern := config.Pattern("file_filter")
	switch p.Files = filesys.NameMatches(pattern); config.Text("file_filter_mode") {
	case everyName:
		p.Directories = p.Files
	case fullPath:
		p.Files = func(relative string) (bool, error) {
			return matchesEither(pattern, path.Join(p.Dir, relative), p.URL(path.Join(p.Dir, relative)))
		}
	}
	return p, nil
}

// Offers lets FetchHDFS and DeleteHDFS use the files that are listed.
func (p *listHDFS) Offers() []string { return []string{p.URL(p.Dir)} }

func matchesEither(pattern *component.Pattern, one, other string) (bool, error) {
	if matches, err := pattern.Matches(one); matches || err != nil {
		return matches, err
	}
	return pattern.Matches(other)
}

func (p *listHDFS) Process(ctx context.Context, s component.Session) error {
	return p.during(ctx, func(l *link) error { return p.List(s, l, l.describe) })
}

func (l *link) describe(full, _ string) (filesys.Version, []component.Attribute, error) {
	info, err := l.statClosed(full)
	if err != nil {
		return filesys.Version{}, nil, err
	}
	return versionOf(info), []component.Attribute{
		{Name: component.AttrFilename, Value: path.Base(full)},
		{Name: "path", Value: path.Dir(full)},
		{Name: "hdfs.owner", Value: info.Owner()},
		{Name: "hdfs.group", Value: info.OwnerGroup()},
		{Name: "hdfs.lastModified", Value: strconv.FormatInt(info.ModTime().UnixMilli(), 10)},
		{Name: "hdfs.length", Value: strconv.FormatInt(info.Size(), 10)},
		{Name: "hdfs.replication", Value: strconv.Itoa(info.Replication())},
		{Name: "hdfs.permissions", Value: filesys.FormatPermissions(info.Mode())},
	}, nil
}
