package flow

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"maps"
	"strings"

	y "penstock/internal/yamledit"
)

// SharedFileError refuses a change to one of several groups that take their contents from the same file.
type SharedFileError struct {
	File   string
	Groups []string
}

func (e *SharedFileError) Error() string {
	return fmt.Sprintf("the groups %s all have their contents in %s, so one cannot change alone; edit that file, or give the group a file of its own",
		strings.Join(e.Groups, ", "), e.File)
}

// Save returns the new text of each file that must change for a flow to go from before to after.
// Before is what Load gave for path, and has the Sources that it was read from.
// Only the text of what differs is changed, and saved is the result read back.
func Save(path string, before, after *Flow) (files map[string][]byte, saved *Flow, err error) {
	wanted, err := fileTrees(path, after)
	if err != nil {
		return nil, nil, err
	}
	old, err := fileTrees(path, before)
	if err != nil {
		return nil, nil, err
	}
	changed, depth := map[string]*y.Document{}, 0
	for file, tree := range wanted {
		if was, known := old[file]; known && !y.Equal(was, tree) {
			if changed[file], err = y.Parse(before.Sources[file]); err != nil {
				return nil, nil, fmt.Errorf("cannot save to %s: %w", file, err)
			}
			depth = max(depth, depthOf(tree))
		}
	}
	var tried map[string][]byte
	for caution := range cautions(depth) {
		files = map[string][]byte{}
		for file, document := range changed {
			files[file] = document.Rewrite(merge(document.Tree(), old[file], wanted[file], caution, 0).(y.Map), caution)
		}
		if len(files) > 0 && maps.EqualFunc(files, tried, bytes.Equal) {
			continue
		}
		if saved, err = readBack(path, before.Sources, files, wanted); err == nil {
			return files, saved, nil
		}
		tried = files
	}
	return nil, nil, fmt.Errorf("cannot save this change to %s: %w", path, err)
}

// cautions are the ways to write a change, from the closest to one that replaces whole sections.
func cautions(depth int) iter.Seq[y.Caution] {
	return func(yield func(y.Caution) bool) {
		for level := depth + 1; level > 0; level-- {
			if !yield(y.Caution{Depth: level}) || !yield(y.Caution{Depth: level, NoLiterals: true}) {
				return
			}
		}
	}
}

func depthOf(node y.Node) (depth int) {
	switch n := node.(type) {
	case y.Map:
		for _, entry := range n {
			depth = max(depth, depthOf(entry.Value))
		}
	case y.List:
		for _, item := range n {
			depth = max(depth, depthOf(item))
		}
	}
	return depth + 1
}

// fileTrees returns what each file of a flow is to say.
func fileTrees(path string, f *Flow) (map[string]y.Map, error) {
	trees, users, torn := map[string]y.Map{path: Tree(f)}, map[string][]string{}, ""
	var visit func(g *Group, prefix string)
	visit = func(g *Group, prefix string) {
		for _, child := range g.Groups {
			if child.File != "" {
				tree := child.ContentTree()
				if other, shared := trees[child.File]; shared && !y.Equal(other, tree) {
					torn = child.File
				}
				trees[child.File], users[child.File] = tree, append(users[child.File], prefix+child.Key)
			}
			visit(child, prefix+child.Key+".")
		}
	}
	if visit(&f.Group, ""); torn != "" {
		return nil, &SharedFileError{torn, users[torn]}
	}
	return trees, nil
}

func readBack(path string, sources, files map[string][]byte, wanted map[string]y.Map) (*Flow, error) {
	texts := maps.Clone(sources)
	maps.Copy(texts, files)
	f, problems := ParseFiles(path, texts)
	if len(problems) > 0 {
		return nil, errors.New(problems[0].Message)
	}
	got, err := fileTrees(path, f)
	if err == nil && !maps.EqualFunc(got, wanted, func(a, b y.Map) bool { return y.Equal(a, b) }) {
		err = errors.New("the file would not read back as the same flow")
	}
	return f, err
}
