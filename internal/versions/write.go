package versions

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"penstock/internal/flow"
)

// Note goes with a commit.
type Note struct {
	Author, Message, Description string
	// Force adds a version after the latest although it was made from an earlier one. That stays in the history.
	Force bool
}

// Put adds a version after base, whose commit is empty for a new flow, and returns its id.
func (s *Store) Put(ctx context.Context, base flow.Version, text []byte, note Note) (id string, err error) {
	if err := checkName(base.Bucket, base.Flow); err != nil {
		return "", err
	}
	file, content := base.Flow+extension, plumbing.ComputeHash(plumbing.BlobObject, text)
	return s.write(ctx, base.Bucket, file, text, note, func(v view) (done string, err error) {
		latest, err := blob(v.head, base.Bucket, file)
		if err != nil || latest.IsZero() && (base.Commit == "" || note.Force) {
			return "", err
		}
		commits, err := s.history(v, base.Bucket, base.Flow, 1)
		switch {
		case err != nil:
			return "", err
		case latest == content:
			// So a commit can be repeated after a crash or a lost reply.
			return commits[0].ID, nil
		case note.Force:
			return "", nil
		case base.Commit == "":
			return "", refuse("bucket %s already has a flow %s; choose another name, or import that one", base.Bucket, base.Flow)
		}
		from, err := s.resolve(v, base)
		if err != nil {
			return "", err
		}
		was, err := blob(from, base.Bucket, file)
		if err == nil && was != latest {
			err = refuse("nothing is committed: the group is at version %s, and %s has since committed %s (%s); revert and change to that version, or force the commit to supersede it",
				Short(base.Commit), commits[0].Author, Short(commits[0].ID), commits[0].Message)
		}
		return "", err
	})
}

// AddBucket makes an empty bucket. Put makes one too, if need be.
func (s *Store) AddBucket(ctx context.Context, bucket, author string) error {
	if err := checkName(bucket); err != nil {
		return err
	}
	_, err := s.write(ctx, bucket, ".keep", nil, Note{Author: author, Message: "Add bucket " + bucket}, func(v view) (string, error) {
		all, err := entries(v.head, bucket)
		if len(all) > 0 {
			return v.head.Hash.String(), nil
		}
		return "", err
	})
	return err
}

// write commits a file, unless check fails or names a commit that has done so. If another writer comes first, it starts over.
func (s *Store) write(ctx context.Context, bucket, file string, text []byte, note Note, check func(view) (done string, err error)) (id string, err error) {
	err = s.use(ctx, func(ctx context.Context) error {
		var failure error
		var from plumbing.Hash
		for stuck := 0; ; {
			v, err := s.latest(ctx, true)
			if err != nil {
				return err
			}
			if id, err = check(v); id != "" || err != nil {
				return err
			}
			w := &writer{view: v}
			// A failure while the branch stood still is no race, though the winner of one may not have finished.
			if failure != nil && w.parent() == from {
				if stuck++; stuck == 4 {
					return failure
				}
			}
			from = w.parent()
			to, err := w.commit(bucket, file, text, note)
			if err != nil {
				return err
			}
			if failure = s.repository.advance(ctx, from, to, w.added); failure == nil || ctx.Err() != nil {
				id = to.String()
				return failure
			}
			time.Sleep(rand.N(100*time.Millisecond) << stuck)
		}
	})
	return id, err
}

// writer makes the objects of one commit. It stops at its first error.
type writer struct {
	view
	added []plumbing.Hash
	err   error
}

func (w *writer) parent() plumbing.Hash {
	if w.head == nil {
		return plumbing.ZeroHash
	}
	return w.head.Hash
}

func (w *writer) add(encode func(plumbing.EncodedObject) error) (hash plumbing.Hash) {
	encoded := &plumbing.MemoryObject{}
	if w.err = cmp.Or(w.err, encode(encoded)); w.err == nil {
		hash, w.err = w.objects.SetEncodedObject(encoded)
		w.added = append(w.added, hash)
	}
	return hash
}

// with adds a directory that is the head's, but for one entry.
func (w *writer) with(dir string, entry object.TreeEntry) plumbing.Hash {
	all, err := entries(w.head, dir)
	w.err = cmp.Or(w.err, err)
	tree := &object.Tree{Entries: []object.TreeEntry{entry}}
	for _, other := range all {
		if other.Name != entry.Name {
			tree.Entries = append(tree.Entries, other)
		} else if other.Mode.IsFile() != entry.Mode.IsFile() || other.Mode == filemode.Submodule {
			w.err = refuse("the repository has something else named %s; choose another name", entry.Name)
		}
	}
	// Git sorts a directory as if its name ended in a slash.
	key := func(e object.TreeEntry) string {
		if e.Mode == filemode.Dir {
			return e.Name + "/"
		}
		return e.Name
	}
	slices.SortFunc(tree.Entries, func(a, b object.TreeEntry) int { return cmp.Compare(key(a), key(b)) })
	return w.add(tree.Encode)
}

var signatureSyntax = strings.NewReplacer("<", "", ">", "", "\n", " ", "\x00", "")

func (w *writer) commit(bucket, file string, text []byte, note Note) (plumbing.Hash, error) {
	content := w.add(func(o plumbing.EncodedObject) error {
		o.SetType(plumbing.BlobObject)
		_, err := o.(*plumbing.MemoryObject).Write(text)
		return err
	})
	dir := w.with(bucket, object.TreeEntry{Name: file, Mode: filemode.Regular, Hash: content})
	who := object.Signature{Name: cmp.Or(strings.TrimSpace(signatureSyntax.Replace(note.Author)), "penstock"), Email: "penstock@localhost", When: time.Now()}
	message := cmp.Or(strings.TrimSpace(note.Message), "Save "+strings.TrimSuffix(file, extension))
	if note.Description != "" {
		message += descriptionTrailer + note.Description
	}
	commit := &object.Commit{
		Author: who, Committer: who, Message: strings.ReplaceAll(message, "\x00", "") + "\n",
		TreeHash: w.with("", object.TreeEntry{Name: bucket, Mode: filemode.Dir, Hash: dir}),
	}
	if w.head != nil {
		commit.ParentHashes = []plumbing.Hash{w.head.Hash}
	}
	id := w.add(commit.Encode)
	return id, w.err
}
