package repo

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// errNeedsRepair marks damage that keeps a directory from being opened.
var errNeedsRepair = errors.New("run 'penstock repair' on it")

func needsRepair(cause error) error { return fmt.Errorf("%w; %w", cause, errNeedsRepair) }

func withoutAdvice(err error) string {
	return strings.NewReplacer("; "+errNeedsRepair.Error(), "", "\n", "; ").Replace(err.Error())
}

const restored = "a damaged or missing file was restored from its copy; check the disk"

// report tells of damage that Open has dealt with.
func (r *Repo) report(file, what string) {
	r.reported = append(r.reported, Damage{File: file, What: what})
	r.log.Error(what, "file", file)
}

// checkMeta compares Pebble's files and their copies with the seals, and restores either from the other.
func (r *Repo) checkMeta() error {
	var names []string
	for _, dir := range []string{r.path(metaDir), r.path(copiesDir)} {
		if err := r.fs.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		listed, err := r.fs.List(dir)
		if err != nil {
			return err
		}
		for _, name := range listed {
			names = append(names, strings.TrimSuffix(name, copySuffix))
		}
	}
	slices.Sort(names)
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

func (r *Repo) checkMetaFile(name string) error {
	original, second := r.path(metaDir, name), r.copyPath(name)
	want, sealed := r.readSeal(second)
	switch copied := sealed && r.matches(second, sealSize, want); {
	case sealed && !r.matches(original, 0, want):
		if !copied {
			return needsRepair(fmt.Errorf("%s is damaged or missing, and so is its copy", original))
		}
		err := r.replaceFile(r.path(metaDir), name, func(out io.Writer) error {
			err := r.copyRange(out, second, sealSize, want.size)
			_ = r.copyRange(out, original, want.size, math.MaxInt64) // what the seal is behind by, if it is there
			return err
		})
		if err == nil {
			r.report(original, restored)
		}
		return err
	case !copied:
		r.copyAnew(original, second)
	}
	return nil
}

func (r *Repo) readSeal(path string) (s seal, sealed bool) {
	var text bytes.Buffer
	if _ = r.copyRange(&text, path, 0, sealSize); text.Len() < sealSize {
		return s, false
	}
	s = seal{int64(binary.LittleEndian.Uint64(text.Bytes())), binary.LittleEndian.Uint32(text.Bytes()[8:])}
	return s, bytes.Equal(s.encode(), text.Bytes())
}

func (r *Repo) matches(path string, offset int64, want seal) bool {
	var found seal
	return r.copyRange(&found, path, offset, want.size) == nil && found == want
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
	if errors.Join(syncPath(r.fs.Open(original)), syncPath(r.fs.OpenDir(r.path(metaDir)))) != nil || r.reserve.isSpent() {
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
