package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

// DeleteHDFS declares DeleteHDFS.
var DeleteHDFS = &component.Spec{
	Type:     "DeleteHDFS",
	NiFi:     origins["DeleteHDFS"],
	Summary:  "Deletes files or directories in HDFS, for each FlowFile or, with no input, on a schedule.",
	Tags:     []string{"hdfs", "hadoop", "delete"},
	External: true,
	Poll:     "1 min",
	Notes: []string{
		"Nothing is deleted until the FlowFile is on disk. There is no trash. A path that does not exist counts as deleted, so after a crash it is deleted again: " +
			"to delete only the very file that was read, use FetchHDFS's `completion_strategy`.",
		"What is deleted must be inside the fixed part of `path` (the whole directories before its first `${}`) or, if there is none, inside a directory that a " +
			"ListHDFS of the flow lists. `base_directory` overrides both. An expression that is empty fails the FlowFile, lest the parent directory be deleted.",
		"`*`, `?` and `[a-z]` are wildcards in the text of `path`, and plain characters in the value of an expression. They match no unfinished file of PutHDFS.",
		clusterNote,
	},
	Properties: slices.Concat([]component.Property{
		{Key: "path", OlderKeys: []string{"file_or_directory"}, Kind: component.Expression, Required: true, Help: "The file or directory to delete."},
		{Key: "recursive", Kind: component.Bool, Default: "true", Help: "If false, a directory that is not empty fails the FlowFile."},
		filesys.BaseDirectory,
	}, clusterProperties),
	Relationships: []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles whose path is gone. With no input, one for each run that deleted something."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles whose path could not be deleted, with the cause in `error.message`."},
	},
	Writes: []component.WrittenAttribute{
		{Name: "hdfs.filename", Help: "The name of what was deleted last."},
		{Name: "hdfs.path", Help: "Its directory."},
		urlAttribute,
		{Name: "hdfs.error.message", Help: "The same as `error.message`."},
	},
	NewProcessor: newDeleteHDFS,
}

const (
	deleteBatch = 256
	wildcards   = `*?[\`
)

var escapeWildcards = strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, `\`, `\\`)

type deleteHDFS struct {
	*cluster
	template          *component.Template
	fence             filesys.Fence
	recursive, polled bool
}

func newDeleteHDFS(config *component.Config) (_ component.Processor, err error) {
	p := &deleteHDFS{template: config.Template("path"), recursive: config.Bool("recursive")}
	fixed, constant := p.template.Prefix()
	if p.cluster, err = newCluster(config, fixed); err != nil {
		return nil, err
	}
	sample := ""
	for _, part := range p.template.Parts {
		if part.Expression != nil {
			part.Text = "x"
		}
		sample += part.Text
	}
	if _, err := path.Match(sample, ""); err != nil || strings.Contains(sample, "{") {
		return nil, component.Invalid("path", "is not a pattern of *, ? and [a-z]; for a brace itself, write ?")
	}
	if at := strings.IndexAny(fixed, wildcards); at >= 0 {
		fixed = fixed[:at] + "*"
		constant = true // so that the directory before the wildcard is the bound, be it the root
	}
	p.fence, err = filesys.NewFence(p.cluster, config, "path", fixed, constant)
	return p, err
}

func (p *deleteHDFS) Start(env component.Env) error {
	p.polled, p.fence.Listed = env.Polled, env.Offered
	return nil
}

func (p *deleteHDFS) Process(ctx context.Context, s component.Session) error {
	var batch []*component.FlowFile
	if p.polled {
		batch = append(batch, s.Create())
	} else if batch = s.Take(deleteBatch); len(batch) == 0 {
		return nil
	} else if err := s.Sync(nil); err != nil {
		return err
	}
	return p.during(ctx, func(l *link) error {
		for _, f := range batch {
			switch deleted, err := p.deleteFor(l, f); {
			case component.IsOutage(err):
				return err
			case err != nil:
				f.Set("hdfs.error.message", err.Error())
				s.Fail(f, err)
			case p.polled && !deleted:
				s.Remove(f)
			default:
				s.Transfer(f, component.Success)
			}
		}
		return nil
	})
}

func (p *deleteHDFS) deleteFor(l *link, f *component.FlowFile) (deleted bool, err error) {
	pattern, err := p.pattern(f)
	if err != nil {
		return false, err
	}
	// Checked before any directory is read, and again for each match.
	if _, _, err := p.fence.Admit(unescape(pattern)); err != nil {
		return false, err
	}
	err = l.glob("/", strings.Split(pattern[1:], "/"), func(full string) error {
		if _, _, err := p.fence.Admit(full); err != nil {
			return err
		}
		existed, err := l.delete(full, p.recursive)
		if err != nil {
			return fmt.Errorf("deleting %s: %w", full, err)
		}
		if deleted = deleted || existed; existed {
			f.SetAll([]component.Attribute{{Name: "hdfs.filename", Value: path.Base(full)}, {Name: "hdfs.path", Value: path.Dir(full)}, {Name: attrURL, Value: p.URL(full)}})
			f.Event.Detail = "deleted " + p.URL(unescape(pattern))
		}
		return nil
	})
	return deleted, err
}

// pattern renders the path so that no value can widen it.
func (p *deleteHDFS) pattern(f *component.FlowFile) (string, error) {
	var pattern strings.Builder
	for _, part := range p.template.Parts {
		if part.Expression == nil {
			pattern.WriteString(part.Text)
			continue
		}
		value, _, err := part.Expression.Evaluate(f)
		if err != nil {
			return "", fmt.Errorf("path: %w", err)
		} else if value == "" || slices.Contains(strings.Split(value, "/"), "..") {
			return "", fmt.Errorf("%s is %q, which could lead to a parent directory", part.Text, value)
		}
		pattern.WriteString(escapeWildcards.Replace(value))
	}
	if text := pattern.String(); len(p.template.Parts) > 0 && p.template.Parts[len(p.template.Parts)-1].Expression != nil &&
		(strings.HasSuffix(text, "//") || path.Base(text) == ".") {
		return "", fmt.Errorf("%q ends in no name, and would lead to a parent directory", text)
	}
	return p.Resolve(pattern.String())
}

// glob visits the paths below dir that match, one name of the pattern for each level.
func (l *link) glob(dir string, pattern []string, visit func(string) error) error {
	if len(pattern) == 0 {
		return visit(dir)
	}
	if name := unescape(pattern[0]); escapeWildcards.Replace(name) == pattern[0] {
		return l.glob(path.Join(dir, name), pattern[1:], visit)
	}
	var failure error
	err := l.eachIn(dir, func(info fs.FileInfo) bool {
		if matches, _ := path.Match(pattern[0], info.Name()); matches && (info.IsDir() || len(pattern) == 1) && !strings.HasPrefix(info.Name(), filesys.StagingPrefix) {
			failure = l.glob(path.Join(dir, info.Name()), pattern[1:], visit)
		}
		return failure == nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return errors.Join(failure, err)
}

var unescape = strings.NewReplacer(`\\`, `\`, `\`, "").Replace
