package remote

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"github.com/pkg/sftp"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

const quietNote = "A server does not tell whether a file is still open. So a file is left until its size and time have stayed the same for `quiet_period`, " +
	"unless its time is more than a day ago. Symbolic links and names that start with `.penstock-` are left too."

const stallNote = "A file is removed from its place only when its time is a minute old, in case its upload has merely stalled. That does not apply with `--once`, a `quiet_period` of 0, or after a `listing_strategy` of `none`."

var (
	quietPeriod = component.Property{
		Key: "quiet_period", Kind: component.Duration, Default: "5 sec",
		Help: "How long a file must stay unchanged to count as finished. Raise it if uploads stall for longer; `0 sec` suits files that appear by renaming and never change.",
	}

	sourceProperties = slices.Concat([]component.Property{
		{Key: "remote_path", Kind: component.Text, Default: ".", Help: "The directory. A relative path starts where the login does."},
		{Key: "search_recursively", Kind: component.Bool, Default: "false", Help: "Look in subdirectories too."},
		{Key: "file_filter_regex", Kind: component.Regexp, Help: "Take only files whose whole name matches."},
		{Key: "path_filter_regex", Kind: component.Regexp, Help: "Of the subdirectories, take only from those whose whole relative path matches."},
		{Key: "ignore_dotted_files", Kind: component.Bool, Default: "true", Help: "Leave files and directories whose name starts with a dot."},
		quietPeriod,
	}, filesys.AgeProperties, filesys.SizeProperties)
)

func (p *protocol) fileAttributes(others ...component.WrittenAttribute) []component.WrittenAttribute {
	all := append([]component.WrittenAttribute{
		{Name: component.AttrFilename, Help: "The file's name."},
		{Name: "file.size", Help: "Its size in bytes."},
		{Name: "file.lastModifiedTime", Help: "When it was last changed."},
	}, others...)
	if p.owners {
		all = append(all, component.WrittenAttribute{Name: "file.owner", Help: "The number of its owner."},
			component.WrittenAttribute{Name: "file.group", Help: "The number of its group."},
			component.WrittenAttribute{Name: "file.permissions", Help: "Its permissions, as `rw-r--r--`."})
	}
	return all
}

func describe(full string, info fs.FileInfo, others ...component.Attribute) []component.Attribute {
	all := append([]component.Attribute{
		{Name: component.AttrFilename, Value: path.Base(full)},
		{Name: "file.size", Value: strconv.FormatInt(info.Size(), 10)},
		{Name: "file.lastModifiedTime", Value: info.ModTime().Local().Format(filesys.TimeLayout)},
	}, others...)
	if details, known := info.Sys().(*sftp.FileStat); known {
		all = append(all, component.Attribute{Name: "file.owner", Value: fmt.Sprint(details.UID)},
			component.Attribute{Name: "file.group", Value: fmt.Sprint(details.GID)},
			component.Attribute{Name: "file.permissions", Value: filesys.FormatPermissions(info.Mode())})
	}
	return all
}

// source is what listing and getting share.
type source struct {
	*server
	filesys.Listing
}

func (p *source) configure(protocol *protocol, config *component.Config) (err error) {
	if p.server, err = newServer(protocol, config); err != nil {
		return err
	}
	if p.Filter, err = filesys.NewFilterBy(p.server, config, "remote_path", "search_recursively"); err != nil {
		return err
	}
	p.Files, p.SkipHidden = filesys.NameMatches(config.Pattern("file_filter_regex")), config.Bool("ignore_dotted_files")
	if paths := config.Pattern("path_filter_regex"); paths != nil {
		if p.Holders = paths.Matches; !p.Recurse {
			return component.Invalid("path_filter_regex", "has no effect unless search_recursively is true")
		}
	}
	p.Watch, p.wantsHidden = &filesys.Watch{Period: config.Duration(quietPeriod.Key)}, !p.SkipHidden
	return p.LimitSize(config)
}

func (p *source) Start(env component.Env) error {
	p.Env, p.awaitsStalls = env, mayStall(env, p.Watch.Period)
	return nil
}

func listSpec(p *protocol) *component.Spec {
	return &component.Spec{
		Type:     "List" + p.name,
		NiFi:     p.origin("List", nifiList),
		Summary:  fmt.Sprintf("Makes an empty FlowFile for each new or changed file on an %s server, oldest first, for Fetch%[1]s to read.", p.name),
		Tags:     []string{p.scheme, "remote", "source", "list"},
		Source:   true,
		External: true,
		Poll:     "1 min",
		Notes:    []string{filesys.ListGuarantee, "A version is a size and a time in seconds.", quietNote, p.note},
		Properties: p.allProperties(sourceProperties, []component.Property{{
			Key: "listing_strategy", Kind: component.Choice, Default: "entities", Choices: []string{"entities|timestamps|time-window", "none"},
			Help: fmt.Sprintf("With `none`, nothing is recorded: each run lists every file (at most %d) under a new `uuid`.", filesys.ListLimit),
		}}),
		Relationships: []component.Relationship{{Name: component.Success, Help: "A FlowFile for each file."}},
		Writes: p.fileAttributes(
			component.WrittenAttribute{Name: "path", Help: "Its directory: `remote_path` and any subdirectories."},
			component.WrittenAttribute{Name: p.scheme + ".remote.host", Help: "The `hostname`."},
			component.WrittenAttribute{Name: p.scheme + ".remote.port", Help: "The `port`."},
			component.WrittenAttribute{Name: p.scheme + ".listing.user", Help: "The `username`."}),
		NewProcessor: func(config *component.Config) (component.Processor, error) {
			l := &lister{}
			l.Untracked = config.Text("listing_strategy") == "none"
			return l, l.configure(p, config)
		},
	}
}

type lister struct{ source }

// Offers lets the flow fetch the files that are listed, and attributes choose the account.
func (p *lister) Offers() []string {
	offers := []string{p.URL(p.Dir), p.voucher}
	if p.Untracked {
		offers = append(offers, p.relisted())
	}
	return offers
}

// relisted is offered by a listing that would name a fetched file again for as long as it stayed.
func (s *server) relisted() string { return "relisted " + s.URL("") }

func (p *lister) Process(ctx context.Context, s component.Session) error {
	return p.during(ctx, func(l *link) error { return p.List(s, l, p.describe) })
}

func (p *lister) describe(full, _ string) (filesys.Version, []component.Attribute, error) {
	info := p.Watch.Info(full)
	return versionOf(info), describe(full, info, append(p.whereabouts(full), component.Attribute{Name: p.scheme + ".listing.user", Value: p.user})...), nil
}

func (s *server) whereabouts(full string) []component.Attribute {
	return []component.Attribute{
		{Name: "path", Value: asWritten(path.Dir(full))},
		{Name: s.scheme + ".remote.host", Value: s.host},
		{Name: s.scheme + ".remote.port", Value: strconv.Itoa(s.port)},
	}
}

func getSpec(p *protocol) *component.Spec {
	return &component.Spec{
		Type:     "Get" + p.name,
		NiFi:     p.origin("Get", nifiGet),
		Summary:  fmt.Sprintf("Takes the files of a directory on an %s server into the flow, oldest first, and deletes each once it is safely stored.", p.name),
		Tags:     []string{p.scheme, "remote", "source", "ingest"},
		Source:   true,
		External: true,
		Poll:     "1 min",
		Notes: []string{
			"Guarantee: each version of a file is taken exactly once. That is recorded in the same commit as its FlowFile, and the file is deleted only after " +
				"that is on disk, if its size and time are unchanged. One that has changed is taken again, whole, " +
				"as is one not yet deleted when `hostname`, `port` or `username` is changed.",
			stallNote,
			quietNote, p.note,
		},
		Properties: p.allProperties(sourceProperties, []component.Property{
			{Key: "delete_original", Kind: component.Bool, Default: "true", Help: "If false, each file stays in place, and is taken again only when it changes."},
			{Key: "max_selects", Kind: component.Count, Default: "100", Help: "The most files to take in one step."},
		}),
		Relationships: []component.Relationship{{Name: component.Success, Help: "A FlowFile for each file."}},
		Writes: p.fileAttributes(
			component.WrittenAttribute{Name: "path", Help: "Its directory: `remote_path` and any subdirectories, and a slash."},
			component.WrittenAttribute{Name: "absolute.path", Help: "The same."},
			component.WrittenAttribute{Name: "get" + p.scheme + ".remote.source", Help: "The `hostname`."}),
		NewProcessor: func(config *component.Config) (component.Processor, error) {
			g := &getter{}
			g.getter = filesys.Getter{
				Listing: &g.Listing, Keep: !config.Bool("delete_original"), KeepHint: "set delete_original to false",
				BatchSize: config.Count("max_selects"), AtOnce: p.atOnce, Describe: g.describe,
			}
			return g, g.configure(p, config)
		},
	}
}

type getter struct {
	source
	getter filesys.Getter
}

func (p *getter) Reset() { p.getter.Reset() }

func (p *getter) Process(ctx context.Context, s component.Session) error {
	return p.during(ctx, func(l *link) error {
		return p.getter.Step(ctx, s, func(work func(filesys.Source) error) error { return work(l) })
	})
}

func (p *getter) describe(relative string) []component.Attribute {
	full := path.Join(p.Dir, relative)
	dir := asWritten(path.Dir(full))
	if dir != "/" {
		dir += "/"
	}
	return describe(full, p.Watch.Info(full), component.Attribute{Name: "path", Value: dir}, component.Attribute{Name: "absolute.path", Value: dir},
		component.Attribute{Name: "get" + p.scheme + ".remote.source", Value: p.host})
}
