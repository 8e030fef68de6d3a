package versions

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"penstock/internal/flow"
)

const (
	// DefaultBucket is in every registry.
	DefaultBucket = "default"
	// maxListed bounds the lists of buckets, flows and versions.
	maxListed = 1000
	// timeout is that of one call of a Store.
	timeout = 30 * time.Second

	extension          = ".yaml"
	descriptionTrailer = "\n\nDescription: "
)

// repository is where a Store's branch is.
type repository interface {
	// latest returns the objects and the head of the branch, which is zero before the first commit.
	latest(ctx context.Context, toWrite bool) (storer.EncodedObjectStorer, plumbing.Hash, error)
	// advance moves the branch, unless it is no longer at from. Added are the objects that to has brought.
	advance(ctx context.Context, from, to plumbing.Hash, added []plumbing.Hash) error
}

// Store is a branch of a git repository, in which a bucket is a directory and a flow is a file. Each call sees its latest state.
type Store struct {
	Name, Branch string
	repository   repository
	turn         chan struct{}
}

// Commit is one version of a flow.
type Commit struct {
	ID, Author, Message string
	// Description is of the flow as a whole, if the commit gave one.
	Description string
	Time        time.Time
}

// view is a Store at one moment. Its head is nil before the first commit.
type view struct {
	objects storer.EncodedObjectStorer
	head    *object.Commit
}

// unavailable is the error of a repository, as opposed to one of the request.
type unavailable struct{ error }

// IsUnavailable reports whether an error is that a registry could not be read or written.
func IsUnavailable(err error) bool { return errors.As(err, new(unavailable)) }

func (s *Store) use(ctx context.Context, work func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
		err = work(ctx)
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil && !errors.As(err, new(*Refusal)) {
		return unavailable{fmt.Errorf("registry %s: %w", s.Name, err)}
	}
	return err
}

func (s *Store) latest(ctx context.Context, toWrite bool) (v view, err error) {
	var head plumbing.Hash
	if v.objects, head, err = s.repository.latest(ctx, toWrite); err == nil && !head.IsZero() {
		v.head, err = object.GetCommit(v.objects, head)
	}
	return v, err
}

func read[T any](ctx context.Context, s *Store, look func(view) (T, error)) (result T, err error) {
	err = s.use(ctx, func(ctx context.Context) error {
		v, err := s.latest(ctx, false)
		if err == nil {
			result, err = look(v)
		}
		return err
	})
	return result, err
}

// entries lists a directory of a commit; one that is not there has none.
func entries(commit *object.Commit, dir string) ([]object.TreeEntry, error) {
	if commit == nil {
		return nil, nil
	}
	tree, err := commit.Tree()
	if err == nil && dir != "" {
		tree, err = tree.Tree(dir)
	}
	if errors.Is(err, object.ErrDirectoryNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return tree.Entries, nil
}

// blob names the content of a file in a commit. It is zero if there is no such file.
func blob(commit *object.Commit, bucket, file string) (plumbing.Hash, error) {
	all, err := entries(commit, bucket)
	if at := slices.IndexFunc(all, func(e object.TreeEntry) bool { return e.Name == file }); at >= 0 {
		return all[at].Hash, nil
	}
	return plumbing.ZeroHash, err
}

// Buckets lists the buckets by name.
func (s *Store) Buckets(ctx context.Context) ([]string, error) {
	return read(ctx, s, func(v view) ([]string, error) {
		all, err := entries(v.head, "")
		names := []string{DefaultBucket}
		for _, entry := range all {
			if entry.Mode == filemode.Dir && entry.Name != DefaultBucket && checkName(entry.Name) == nil && len(names) < maxListed {
				names = append(names, entry.Name)
			}
		}
		slices.Sort(names)
		return names, err
	})
}

// Flows lists the flows of a bucket by name.
func (s *Store) Flows(ctx context.Context, bucket string) ([]string, error) {
	return read(ctx, s, func(v view) (names []string, err error) {
		if err := checkName(bucket); err != nil {
			return nil, err
		}
		all, err := entries(v.head, bucket)
		if err == nil && len(all) == 0 && bucket != DefaultBucket {
			return nil, missing("registry %s has no bucket %s", s.Name, bucket)
		}
		for _, entry := range all {
			if name, found := strings.CutSuffix(entry.Name, extension); found && entry.Mode.IsFile() && checkName(name) == nil && len(names) < maxListed {
				names = append(names, name)
			}
		}
		return names, err
	})
}

// History lists the versions of a flow, the latest first.
func (s *Store) History(ctx context.Context, bucket, name string) ([]Commit, error) {
	return read(ctx, s, func(v view) ([]Commit, error) { return s.history(v, bucket, name, maxListed) })
}

// history follows first parents, so what a merge brought is one version.
func (s *Store) history(v view, bucket, name string, limit int) (commits []Commit, err error) {
	if err := checkName(bucket, name); err != nil {
		return nil, err
	}
	content, err := blob(v.head, bucket, name+extension)
	if err == nil && content.IsZero() {
		return nil, missing("registry %s has no flow %s", s.Name, path.Join(bucket, name))
	}
	for commit := v.head; err == nil && commit != nil && len(commits) < limit; {
		var parent *object.Commit
		if commit.NumParents() > 0 {
			if parent, err = commit.Parent(0); err != nil {
				break
			}
		}
		var before plumbing.Hash
		if before, err = blob(parent, bucket, name+extension); before != content && !content.IsZero() {
			message, description, _ := strings.Cut(strings.TrimSpace(commit.Message), descriptionTrailer)
			commits = append(commits, Commit{commit.Hash.String(), commit.Author.Name, message, description, commit.Committer.When})
		}
		commit, content = parent, before
	}
	return commits, err
}

// Stored is one version of a flow.
type Stored struct {
	// Version has the commit's whole id.
	Version flow.Version
	Text    string
	// Stale says that the latest version is another.
	Stale bool
}

// Read returns a version. Its commit may be the start of an id, or empty for the latest.
func (s *Store) Read(ctx context.Context, at flow.Version) (*Stored, error) {
	return read(ctx, s, func(v view) (*Stored, error) {
		commit, err := s.resolve(v, at)
		if err != nil {
			return nil, err
		}
		file, err := commit.File(path.Join(at.Bucket, at.Flow+extension))
		if errors.Is(err, object.ErrFileNotFound) {
			return nil, missing("commit %s has no flow %s", Short(at.Commit), at.Flow)
		} else if err != nil {
			return nil, err
		} else if file.Size > flow.MaxFileSize {
			return nil, refuse("%s is larger than the limit of %d MB", file.Name, flow.MaxFileSize>>20)
		}
		latest, err := blob(v.head, at.Bucket, at.Flow+extension)
		if err != nil {
			return nil, err
		}
		at.Registry, at.Commit = s.Name, commit.Hash.String()
		text, err := file.Contents()
		return &Stored{at, text, latest != file.Hash}, err
	})
}

func (s *Store) resolve(v view, at flow.Version) (*object.Commit, error) {
	limit := maxListed
	if at.Commit == "" || plumbing.IsHash(at.Commit) {
		limit = 1
	}
	commits, err := s.history(v, at.Bucket, at.Flow, limit)
	if err != nil {
		return nil, err
	}
	if !plumbing.IsHash(at.Commit) {
		if commits = slices.DeleteFunc(commits, func(c Commit) bool { return !strings.HasPrefix(c.ID, at.Commit) }); len(commits) > 1 {
			return nil, refuse("several versions start with %s; give more of the id", at.Commit)
		} else if len(commits) == 1 {
			at.Commit = commits[0].ID
		}
	}
	commit, err := object.GetCommit(v.objects, plumbing.NewHash(at.Commit))
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return nil, missing("flow %s in registry %s has no version %s", path.Join(at.Bucket, at.Flow), s.Name, at.Commit)
	}
	return commit, err
}

// Short abbreviates the id of a commit.
func Short(id string) string { return id[:min(len(id), 8)] }
