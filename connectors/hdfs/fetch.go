package hdfs

import (
	"context"
	"errors"
	"slices"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

const commsFailure = "comms.failure"

// FetchHDFS declares FetchHDFS.
var FetchHDFS = &component.Spec{
	Type:     "FetchHDFS",
	NiFi:     origins["FetchHDFS"],
	Summary:  "Replaces a FlowFile's content with that of a file in HDFS, and can then move or delete the file.",
	Tags:     []string{"hdfs", "hadoop", "fetch", "ingest"},
	External: true,
	Notes: []string{
		filesys.FetchGuarantee,
		"A file must be inside the fixed part of `hdfs_filename` (the whole directories before its first `${}`). With no fixed part, as by default, it must be " +
			"inside a directory that a ListHDFS of the flow lists. `base_directory` overrides both.",
		"A cluster that is down is an outage: the FlowFiles stay queued. A file that is open for writing, or changes while it is read, goes to `failure`.",
		clusterNote,
	},
	Properties: slices.Concat([]component.Property{
		{Key: "hdfs_filename", Kind: component.Expression, Default: "${path}/${filename}", Help: "The file's path."},
	}, clusterProperties, filesys.FetchProperties),
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "FlowFiles with their file's content."},
		{Name: commsFailure, Unrouted: component.Parks, Help: "FlowFiles whose file has a missing or corrupt block, which the cluster may yet recover."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "Others that could not be fetched, with the cause in `error.message`."},
	},
	Writes:       []component.WrittenAttribute{urlAttribute, {Name: "hdfs.failure.reason", Help: "The same as `error.message`."}},
	NewProcessor: newFetchHDFS,
}

type fetchHDFS struct {
	*cluster
	*filesys.Fetcher
}

func newFetchHDFS(config *component.Config) (_ component.Processor, err error) {
	p := &fetchHDFS{}
	fixed, _ := config.Template("hdfs_filename").Prefix()
	if p.cluster, err = newCluster(config, fixed); err != nil {
		return nil, err
	}
	if p.Fetcher, err = filesys.NewFetcher(p.cluster, config, "hdfs_filename"); err != nil {
		return nil, err
	}
	p.Describe = func(f *component.FlowFile, url string) { f.Set(attrURL, url) }
	p.Refuse = func(s component.Session, f *component.FlowFile, cause error) {
		if f.Set("hdfs.failure.reason", cause.Error()); errors.Is(cause, errUnreadable) {
			filesys.Divert(s, f, commsFailure, cause)
		} else {
			s.Fail(f, cause)
		}
	}
	return p, nil
}

func (p *fetchHDFS) Process(ctx context.Context, s component.Session) error {
	return p.Step(ctx, s, func(work func(filesys.Store) error) error {
		return p.during(ctx, func(l *link) error { return work(l) })
	})
}
