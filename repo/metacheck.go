package repo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"
	"syscall"
)

// errNeedsRepair marks damage that keeps a directory from being opened.
var errNeedsRepair = errors.New("run 'penstock repair' on it")

func needsRepair(cause error) error { return fmt.Errorf("%w; %w", cause, errNeedsRepair) }

func withoutAdvice(err error) string {
	return strings.NewReplacer("; "+errNeedsRepair.Error(), "", "\n", "; ").Replace(err.Error())
}

// showsDamage is false for a system call that failed for a reason that says nothing about what is stored, as a write's does.
func showsDamage(err error) bool {
	var errno syscall.Errno
	var call *fs.PathError
	if !errors.As(err, &errno) {
		return err != nil
	}
	return errno == syscall.ENOENT || errno == syscall.EIO && errors.As(err, &call) && (call.Op == "read" || call.Op == "open")
}

const restored = "a damaged or missing file was restored from its copy; check the disk"

// report tells of damage that Open has dealt with.
func (r *Repo) report(file, what string) {
	r.reported = append(r.reported, Damage{File: file, What: what})
	r.log.Error(what, "file", file)
}

// checkMeta compares Pebble's files and their copies with the seals, and restores either from the other.
func (r *Repo) checkMeta() error {
	var lists [2][]string
	for i, dir := range []string{r.path(metaDir), r.path(copiesDir)} {
		if err := r.fs.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		listed, err := r.fs.List(dir)
		if err != nil {
			return err
		}
		for _, name := range listed {
			lists[i] = append(lists[i], strings.TrimSuffix(name, copySuffix))
		}
	}
	if hasOwnManifest(lists[0], lists[1]) && hasOwnManifest(lists[1], lists[0]) {
		return fmt.Errorf("%s and %s are from different times; if you have restored a backup, remove %[2]s, and otherwise %[1]s", r.path(metaDir), r.path(copiesDir))
	}
	names := slices.Sorted(slices.Values(slices.Concat(lists[:]...)))
	var problems []error
	for _, name := range slices.Compact(names) {
		if isCopied(name) {
			problems = append(problems, r.checkMetaFile(name))
		} else if strings.HasPrefix(name, "OPTIONS-") {
			// Pebble would only compare this with options that never change, and has no checksum for it.
			_ = r.fs.Remove(r.path(metaDir, name))
		}
	}
	return errors.Join(problems...)
}

// hasOwnManifest looks for a marker of Pebble's current manifest that others lack. Each start makes a new one.
func hasOwnManifest(names, others []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.HasPrefix(name, "marker.manifest.") && isCopied(name) && !slices.Contains(others, name)
	})
}

func (r *Repo) checkMetaFile(name string) error {
	original, second := r.path(metaDir, name), r.copyPath(name)
	want, sealed := r.readSeal(second)
	if !sealed {
		r.copyAnew(original, second)
		return nil
	}
	harm, copyHarm := r.compare(original, 0, want), r.compare(second, sealSize, want)
	switch {
	case harm == nil:
		if copyHarm != nil {
			r.copyAnew(original, second)
		}
		return nil
	case !showsDamage(harm):
		return harm
	case showsDamage(copyHarm):
		return needsRepair(fmt.Errorf("%s is damaged or missing, and so is its copy", original))
	case copyHarm != nil:
		return copyHarm
	}
	err := r.patiently(func() error {
		return r.replaceFile(r.path(metaDir), name, func(out io.Writer) error {
			err := r.copyRange(out, second, sealSize, want.size)
			// What the seal is behind by, if it is there.
			if rest := r.copyRange(out, original, want.size, math.MaxInt64); !showsDamage(rest) {
				return errors.Join(err, rest)
			}
			return err
		})
	})
	if err == nil {
		r.report(original, restored)
	}
	return err
}

func (r *Repo) readSeal(path string) (s seal, sealed bool) {
	var text bytes.Buffer
	if _ = r.copyRange(&text, path, 0, sealSize); text.Len() < sealSize {
		return s, false
	}
	s = seal{int64(binary.LittleEndian.Uint64(text.Bytes())), binary.LittleEndian.Uint32(text.Bytes()[8:])}
	return s, bytes.Equal(s.encode(), text.Bytes())
}

func (r *Repo) compare(path string, offset int64, want seal) error {
	var found seal
	if err := r.copyRange(&found, path, offset, want.size); err != nil || found == want {
		return err
	}
	return errDamaged
}

// copyRange stops at the file's end.
func (r *Repo) copyRange(out io.Writer, path string, offset, size int64) error {
	file, err := r.fs.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(out, io.NewSectionReader(file, offset, size))
	return err
}

// copyAnew may fail, which leaves the file without a copy.
func (r *Repo) copyAnew(original, second string) {
	err := syncPath(r.fs.Open(original))
	if errors.Is(err, fs.ErrNotExist) {
		_ = r.fs.Remove(second) // a power cut took the file before it was synced
	}
	if err != nil || syncPath(r.fs.OpenDir(r.path(metaDir))) != nil || r.reserve.isSpent() {
		return
	}
	file, err := r.fs.Create(second, category)
	if err != nil {
		return
	}
	defer file.Close()
	var copied seal
	if r.copyRange(io.MultiWriter(&copied, io.NewOffsetWriter(file, sealSize)), original, 0, math.MaxInt64) == nil {
		_, _ = file.WriteAt(copied.encode(), 0)
	}
}
