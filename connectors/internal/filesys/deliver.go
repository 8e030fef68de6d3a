package filesys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"penstock/component"
)

// PutBatch is how many FlowFiles are delivered together.
const PutBatch = 256

// Destination is a file system that takes files. M is what it sets on a file, such as the owner.
type Destination[M any] interface {
	Metadata(f *component.FlowFile) (M, error)
	// OpenDirectory opens or makes a directory below the Place's Base.
	OpenDirectory(relative string, m M) (Directory[M], error)
	// Explain completes an error that arose in dir, and marks it as an outage if it is not the FlowFile's.
	Explain(dir string, err error) error
}

// Directory is an open output directory.
type Directory[M any] interface {
	// Identity tells this directory from another that later has its path.
	Identity() string
	Lstat(name string) (fs.FileInfo, error)
	// Read copies the content of a file to out.
	Read(ctx context.Context, name string, out io.Writer) error
	// Write makes a file, in the place of any that an earlier attempt left. It is durable by the end of the next Sync. Several may run at once.
	Write(ctx context.Context, name string, content io.Reader, m M) error
	// Rename fails with fs.ErrExist if the name is taken and is not to be replaced.
	Rename(from, to string, replace bool) error
	// Discard removes a file if it can. It works after Close too.
	Discard(name string)
	// Sync makes the files and their names durable.
	Sync() error
	// Describe sets the attributes of a FlowFile whose file is here.
	Describe(f *component.FlowFile, name string)
	Close()
}

// Delivery writes one batch. Each file is staged under a hidden name and synced;
// a note of that is synced to the repository; then it is renamed. So after a
// crash, a note without its staged file means that the file was delivered.
type Delivery[M any] struct {
	To       Destination[M]
	Place    *Place
	Conflict string
	// Writers is how many files are written at once.
	Writers int
	// KeepStaged keeps the files that were staged before an outage, so that a batch gets through a
	// cluster in which some writes fail. Otherwise they are removed, which frees a full disk.
	KeepStaged bool
	// Attempts gives each attempt at a file a staged name of its own, for a server that may
	// yet carry out a request to empty or remove the last one.
	Attempts bool
	// InPlace writes under the final name, for a server that allows no renaming. It needs Attempts and one Writer.
	InPlace bool
	// Taken, if set, routes a FlowFile that is not written because its name is taken.
	Taken func(f *component.FlowFile, cause error)
	// Admit, if set, may refuse one more file in a directory.
	Admit   func(Directory[M]) error
	Session component.Session
	Log     *slog.Logger

	directories map[string]Directory[M]
	// claimed has the paths that the batch is going to use.
	claimed map[string]bool
	// sessionMu lets the writers take turns with the session.
	sessionMu sync.Mutex
}

// parcel is one FlowFile on its way.
type parcel[M any] struct {
	file *component.FlowFile
	key  string
	// wanted is the path of dir, which is nil if it could not be opened.
	wanted   string
	dir      Directory[M]
	name     string
	metadata M
	// attempt counts from 1 if there are Attempts.
	attempt int
	inPlace bool
	// noted says that the repository has a note of the staged file; resumed, that an earlier step made it.
	noted, resumed bool
	// repeat says that the name is taken by the file of an earlier delivery of the same FlowFile.
	delivered, repeat bool
	err               error
}

func (p *parcel[M]) path() string { return path.Join(p.wanted, p.name) }

// note names the target too, so that it does not hold for a flow that has been pointed elsewhere.
func (p *parcel[M]) note() []byte { return []byte(p.dir.Identity() + " " + p.name) }

func (p *parcel[M]) conflict() bool { return errors.Is(p.err, fs.ErrExist) && p.dir != nil }

// checkResumed finds out whether an earlier step got as far as the renaming.
func (p *parcel[M]) checkResumed() error {
	if p.delivered = p.inPlace; p.delivered {
		return nil
	}
	_, err := p.dir.Lstat(p.staged())
	if p.delivered = errors.Is(err, fs.ErrNotExist); p.delivered {
		return nil
	}
	return err
}

// Run delivers and routes the batch.
func (d *Delivery[M]) Run(ctx context.Context, batch []*component.FlowFile) error {
	d.directories, d.claimed = map[string]Directory[M]{}, map[string]bool{}
	defer func() {
		for _, dir := range d.directories {
			dir.Close()
		}
	}()
	// A staged file is named after its FlowFile, which must therefore outlast a crash.
	if err := d.Session.Sync(nil); err != nil {
		return err
	}
	parcels, seen := make([]*parcel[M], len(batch)), map[component.ID]int{}
	for i, f := range batch {
		p := &parcel[M]{file: f, key: f.ID.String(), inPlace: d.InPlace}
		// A source that delivers the same data again gives it the same ID.
		if seen[f.ID]++; seen[f.ID] > 1 {
			p.key += "-" + strconv.Itoa(seen[f.ID])
		}
		parcels[i] = p
		if d.record(p, d.prepare(p)); component.IsOutage(p.err) {
			return p.err
		}
	}
	if err := d.stage(ctx, parcels); err != nil {
		return err
	}
	for _, p := range parcels {
		if p.err == nil && !p.delivered && !p.inPlace {
			if d.record(p, d.rename(p)); component.IsOutage(p.err) {
				return p.err
			}
		}
		if err := d.checkRepeat(ctx, p); component.IsOutage(err) || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
	}
	if err := d.syncDirectories(); err != nil {
		return err
	}
	for _, p := range parcels {
		d.route(p)
	}
	return nil
}

func (d *Delivery[M]) record(p *parcel[M], err error) {
	if err != nil {
		p.err = d.To.Explain(p.wanted, err)
	}
}

func (d *Delivery[M]) prepare(p *parcel[M]) error {
	relative, name, err := d.Place.Locate(p.file, p.file.Get(component.AttrFilename))
	if err != nil {
		return err
	}
	p.wanted = path.Join(d.Place.Base, relative)
	if p.metadata, err = d.To.Metadata(p.file); err != nil {
		return err
	}
	dir := d.directories[relative]
	if dir == nil {
		if dir, err = d.To.OpenDirectory(relative, p.metadata); err != nil {
			return err
		}
		d.directories[relative] = dir
	}
	p.dir, p.name = dir, name
	begun := d.recallAttempt(p)
	if p.resumed = d.recallNote(p); p.resumed {
		p.noted, err = true, p.checkResumed()
		d.claimed[p.path()] = d.claimed[p.path()] || !p.delivered
		return err
	}
	if p.attempt > 0 {
		p.discard()
	}
	if begun && p.inPlace {
		d.claimed[p.path()] = true
		return nil
	}
	return d.claim(p)
}

func (d *Delivery[M]) stage(ctx context.Context, parcels []*parcel[M]) error {
	fresh := slices.DeleteFunc(slices.Clone(parcels), func(p *parcel[M]) bool { return p.err != nil || p.noted })
	if err := d.beginAttempts(fresh); err != nil {
		return err
	}
	group, halted := errgroup.WithContext(ctx)
	group.SetLimit(d.Writers)
	for _, p := range fresh {
		group.Go(func() error {
			if p.err = halted.Err(); p.err != nil {
				return p.err
			}
			if d.record(p, d.write(ctx, p)); p.err != nil {
				p.discard()
			}
			if component.IsOutage(p.err) {
				return p.err
			}
			return nil
		})
	}
	interruption, unsynced := cmp.Or(group.Wait(), ctx.Err()), d.syncDirectories()
	if unsynced != nil || interruption != nil && !d.KeepStaged {
		for _, p := range fresh {
			p.discard()
		}
		return cmp.Or(interruption, unsynced)
	}
	notes := map[string][]byte{}
	for _, p := range fresh {
		if p.noted = p.err == nil; p.noted {
			notes[p.key] = p.note()
		}
	}
	return errors.Join(interruption, d.Session.Sync(notes))
}

func (d *Delivery[M]) write(ctx context.Context, p *parcel[M]) error {
	d.sessionMu.Lock()
	content, err := d.Session.Open(p.file.Content)
	d.sessionMu.Unlock()
	if err != nil {
		return err
	}
	defer content.Close()
	return p.dir.Write(ctx, p.staged(), content, p.metadata)
}

func (d *Delivery[M]) rename(p *parcel[M]) error {
	err := p.dir.Rename(p.staged(), p.name, d.Conflict == Replace)
	if err != nil && p.resumed {
		// Over a network, the earlier step's request may have arrived only now.
		if checkErr := p.checkResumed(); checkErr != nil || p.delivered {
			return checkErr
		}
	}
	return err
}

func (d *Delivery[M]) syncDirectories() error {
	for _, dir := range d.directories {
		if err := dir.Sync(); err != nil {
			return component.Outage(err)
		}
	}
	return nil
}

func (d *Delivery[M]) route(p *parcel[M]) {
	s := d.Session
	if d.Attempts {
		s.SetState(p.attemptKey(), nil)
	}
	if p.noted {
		s.SetState(p.key, nil)
		if p.err != nil {
			// While its note stands, a missing staged file would mean that it was delivered.
			s.OnDurable(p.discard)
		}
	}
	switch conflict := p.conflict(); {
	case p.err == nil || p.repeat:
		p.dir.Describe(p.file, p.name)
		p.file.Event = component.Event{Kind: component.EventSend, Detail: d.Place.names.URL(p.path())}
		s.Transfer(p.file, component.Success)
	case conflict && d.Conflict == Ignore:
		PassOver(s, d.Log, p.file, p.path())
	case conflict && d.Taken != nil:
		d.Taken(p.file, fmt.Errorf("%s already exists", p.path()))
	case conflict:
		s.Fail(p.file, NameTaken(p.path()))
	default:
		s.Fail(p.file, p.err)
	}
}
