package versions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/memory"
)

// disk is a bare repository, which other processes and git itself may use meanwhile.
type disk struct {
	dir    string
	branch plumbing.ReferenceName
}

// latest opens the repository anew, since git may have repacked it.
func (d *disk) latest(_ context.Context, toWrite bool) (storer.EncodedObjectStorer, plumbing.Hash, error) {
	if _, err := os.Stat(d.dir); errors.Is(err, fs.ErrNotExist) {
		if !toWrite {
			return memory.NewStorage(), plumbing.ZeroHash, nil
		}
		if err := d.create(); err != nil {
			return nil, plumbing.ZeroHash, err
		}
	}
	r, err := git.PlainOpen(d.dir)
	if err != nil {
		return nil, plumbing.ZeroHash, fmt.Errorf("%s: %w; name a bare repository, or a path that does not exist yet", d.dir, err)
	}
	if config, err := r.Config(); err != nil || !config.Core.IsBare {
		return nil, plumbing.ZeroHash, errors.Join(err, fmt.Errorf("%s is not a bare repository; make one with git clone --bare", d.dir))
	}
	head, err := r.Reference(d.branch, true)
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return r.Storer, plumbing.ZeroHash, nil
	} else if err != nil {
		return nil, plumbing.ZeroHash, err
	}
	return r.Storer, head.Hash(), nil
}

// create makes the repository aside, so that nobody sees half of one.
func (d *disk) create() error {
	aside, err := os.MkdirTemp(filepath.Dir(d.dir), ".versions-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(aside)
	made := filepath.Join(aside, "git")
	if _, err := git.PlainInitWithOptions(made, &git.PlainInitOptions{Bare: true, InitOptions: git.InitOptions{DefaultBranch: d.branch}}); err != nil {
		return err
	}
	if err := flush(filepath.Join(made, "HEAD"), filepath.Join(made, "config"), made); err != nil {
		return err
	}
	if err := os.Rename(made, d.dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return flush(filepath.Dir(d.dir))
}

// advance takes git's own lock, and flushes the objects before the branch names them; go-git does neither.
func (d *disk) advance(ctx context.Context, from, to plumbing.Hash, added []plumbing.Hash) error {
	objects := filepath.Join(d.dir, "objects")
	for _, hash := range added {
		dir := filepath.Join(objects, hash.String()[:2])
		if err := flush(filepath.Join(dir, hash.String()[2:]), dir, objects); err != nil {
			return err
		}
	}
	ref := filepath.Join(d.dir, d.branch.String())
	if err := os.MkdirAll(filepath.Dir(ref), 0o777); err != nil {
		return err
	}
	lock, err := os.OpenFile(ref+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s.lock exists; remove it if nothing is writing to the repository", ref)
	} else if err != nil {
		return err
	}
	_, head, err := d.latest(ctx, false)
	if err == nil && head != from {
		err = errors.New("the branch has moved")
	}
	if err == nil {
		_, err = fmt.Fprintln(lock, to)
	}
	if err = errors.Join(err, lock.Sync(), lock.Close()); err == nil {
		err = os.Rename(lock.Name(), ref)
	}
	if err != nil {
		return errors.Join(err, os.Remove(lock.Name()))
	}
	return flush(filepath.Dir(ref))
}

func flush(paths ...string) error {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
