package filesys

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"path"

	"golang.org/x/sync/errgroup"

	"penstock/component"
)

// Source is a connection to a server whose files are taken.
type Source interface {
	Catalogue
	Store
}

// Lender lends a Source for some work. It is called again from within that, by up to AtOnce goroutines.
type Lender func(work func(Source) error) error

// Getter takes the files of a Listing into the flow, and deletes each once that is on disk.
type Getter struct {
	Listing *Listing
	// Keep leaves the files in place. KeepHint tells a user how to have that.
	Keep     bool
	KeepHint string
	// BatchSize is how many files a step takes, and AtOnce how many small ones are worked on together.
	BatchSize, AtOnce int
	Describe          func(relative string) []component.Attribute

	// stored has the files that are in the flow and still to be deleted.
	stored []string
	// onlyDelete says that the next step was asked for to do no more.
	onlyDelete bool
}

func (g *Getter) deleteLater(path string) {
	if !g.Keep {
		g.stored = append(g.stored, path)
	}
}

func (g *Getter) pathOf(full string) Path {
	name, _ := Below(g.Listing.Dir, full)
	return Path{g.Listing.Dir, name}
}

// Reset leaves it to the next listing to find what is still to be deleted.
func (g *Getter) Reset() {
	g.Listing.Reset()
	g.stored, g.onlyDelete = nil, false
}

// Step deletes the files of the last step, and takes a batch.
func (g *Getter) Step(ctx context.Context, s component.Session, use Lender) error {
	if err := g.deleteStored(ctx, s, use); err != nil || g.onlyDelete {
		g.onlyDelete = false
		return err
	}
	l := g.Listing
	l.Known = g.deleteLater
	return use(func(from Source) error {
		if !g.Keep {
			// A file that only looks like one taken from another server must not be deleted unread.
			l.Server = from.URL("/")
		}
		ahead, left := map[string]File{}, g.BatchSize
		err := l.Step(s, from, g.BatchSize, func(relative string) (_ int64, err error) {
			if left--; len(ahead) == 0 && g.AtOnce > 1 {
				if ahead, err = g.readAhead(ctx, use, append([]string{relative}, l.Upcoming(min(left, g.AtOnce-1))...)); err != nil {
					return 0, err
				}
			}
			defer delete(ahead, relative)
			return g.take(ctx, s, from, relative, ahead[relative])
		})
		if len(g.stored) > 0 {
			g.onlyDelete = !l.InProgress()
			s.WakeAfter(0)
		}
		return err
	})
}

// each calls act for 0 to count-1, several at once, until there is an outage.
func (g *Getter) each(ctx context.Context, use Lender, count int, act func(from Source, i int) error) error {
	group, halted := errgroup.WithContext(ctx)
	group.SetLimit(g.AtOnce)
	for i := range count {
		group.Go(func() error {
			if err := halted.Err(); err != nil {
				return err
			}
			return use(func(from Source) error {
				if err := act(from, i); component.IsOutage(err) {
					return err
				}
				return nil
			})
		})
	}
	return group.Wait()
}

// smallFile is a whole file in memory.
type smallFile struct {
	io.ReadCloser
	version Version
}

func (f smallFile) Version() Version { return f.version }

// readAhead reads the small ones of some files together. The others, and those that it cannot read, are nil.
func (g *Getter) readAhead(ctx context.Context, use Lender, names []string) (map[string]File, error) {
	const limit = 512 << 10
	files := make([]File, len(names))
	err := g.each(ctx, use, len(names), func(from Source, i int) error {
		file, err := from.Open(Path{g.Listing.Dir, names[i]})
		if err != nil {
			return err
		}
		defer file.Close()
		if file.Version().Size > limit {
			return nil
		}
		data, err := io.ReadAll(file)
		if err == nil {
			files[i] = smallFile{io.NopCloser(bytes.NewReader(data)), file.Version()}
		}
		return err
	})
	byName := map[string]File{}
	for i, name := range names {
		byName[name] = files[i]
	}
	return byName, err
}

func (g *Getter) deleteStored(ctx context.Context, s component.Session, use Lender) error {
	if len(g.stored) == 0 {
		return nil
	}
	if err := s.Sync(nil); err != nil {
		return err
	}
	versions, outcomes := make([]Version, len(g.stored)), make([]error, len(g.stored))
	for i, full := range g.stored {
		versions[i] = RecordOf(s, full).Version
	}
	if err := g.each(ctx, use, len(g.stored), func(from Source, i int) error {
		outcomes[i] = from.Remove(g.pathOf(g.stored[i]), versions[i])
		return outcomes[i]
	}); err != nil {
		return err
	}
	for i, full := range g.stored {
		if err := outcomes[i]; err == nil || errors.Is(err, fs.ErrNotExist) {
			s.SetState(full, nil)
		} else if !errors.Is(err, ErrBusy) && !errors.Is(err, ErrChanged) {
			g.Listing.Report(s, fmt.Errorf("%s was taken but cannot be deleted: %w; allow that, or %s", full, err, g.KeepHint))
		}
	}
	g.stored = nil
	return nil
}

// take makes a FlowFile of what has not been taken from a file yet. File is nil unless it was read ahead.
func (g *Getter) take(ctx context.Context, s component.Session, from Source, relative string, file File) (int64, error) {
	full := path.Join(g.Listing.Dir, relative)
	record, content, isNew, err := g.read(ctx, s, from, full, file, RecordOf(s, full))
	if err != nil {
		return 0, err
	}
	record.Server = from.URL("/")
	Remember(s, full, record)
	if g.deleteLater(full); !isNew {
		return 0, nil
	}
	f := s.Create()
	f.SetAll(g.Describe(relative))
	f.Content, f.Event = content, component.Event{Kind: component.EventReceive, Detail: from.URL(full)}
	s.Transfer(f, component.Success)
	return content.Size, nil
}

// read passes over the start of a file if that is what was taken before. That needs an ID:
// without one, a file that has grown cannot be told from a new one that starts alike.
func (g *Getter) read(ctx context.Context, s component.Session, from Source, full string, file File, before Record) (now Record, content component.Content, isNew bool, err error) {
	if file == nil {
		if file, err = from.Open(g.pathOf(full)); err != nil {
			return now, content, false, err
		}
	}
	defer file.Close()
	if now.Version = file.Version(); !g.Listing.Watch.vouchesFor(full, now.Version) {
		return now, content, false, ErrBusy
	}
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	resumed := !g.Keep && now.ID != 0 && before.ID == now.ID && before.Size <= now.Size
	if resumed {
		if _, err := Copy(ctx, sum, io.LimitReader(file, before.Size)); err != nil {
			return now, content, false, err
		} else if sum.Sum32() != before.Checksum {
			return g.read(ctx, s, from, full, nil, Record{})
		}
	}
	content, err = Import(ctx, s, io.TeeReader(file, sum))
	now.Checksum = sum.Sum32()
	return now, content, !resumed || content.Size > 0, err
}
