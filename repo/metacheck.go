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
	r.copiesMu.Lock()
	defer r.copiesMu.Unlock()
	if r.hasRebuiltMeta() {
		return needsRepair(errors.New("a repair was interrupted"))
	}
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
	if r.fromDifferentRuns(lists[0], lists[1]) {
		return fmt.Errorf("%s and %s are from different times; if you have restored a backup, remove %[2]s, and otherwise %[1]s", r.path(metaDir), r.path(copiesDir))
	}
	names := slices.Sorted(slices.Values(slices.Concat(lists[:]...)))
	var problems []error
	if len(r.journal.segments) > 0 && !slices.ContainsFunc(names, isLog) {
		// Pebble always leaves one, and would open without what it held.
		problems = append(problems, needsRepair(fmt.Errorf("%s has lost its .log files, and there are no copies of them", r.path(metaDir))))
	}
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

// fromDifferentRuns goes by the marker of Pebble's manifest, which each start makes anew. A crash
// can leave a marker without a copy, but never a sealed copy without its marker.
func (r *Repo) fromDifferentRuns(originals, copies []string) bool {
	missingFrom := func(others []string, name string) bool {
		return strings.HasPrefix(name, "marker.manifest.") && !slices.Contains(others, name)
	}
	return slices.ContainsFunc(originals, func(name string) bool { return missingFrom(copies, name) }) &&
		slices.ContainsFunc(copies, func(name string) bool {
			if !missingFrom(originals, name) {
				return false
			}
			_, sealed := r.readSeal(r.copyPath(name))
			return sealed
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
	} else {
		_ = r.fs.Remove(second) // it may have filled the disk
	}
}
