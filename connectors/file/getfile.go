package file

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

// GetFile declares GetFile.
var GetFile = &component.Spec{
	Type:    "GetFile",
	NiFi:    origins["GetFile"],
	Summary: "Takes the files of a directory into the flow, oldest first, and removes each once it is safely stored.",
	Tags:    []string{"file", "source", "ingest"},
	Source:  true,
	Notes: []string{
		"Guarantee: exactly once. What was taken is recorded in the same commit as its FlowFile, and the file is removed only after that is on disk.",
		"A file that a program has open for writing is left until it is closed. Linux tells this for files that Penstock's user owns " +
			"(or all files, with CAP_LEASE) on a local disk. Any other file is taken once it has not changed for 5 seconds, and removed, " +
			"by this run or a later one, once it has not changed for 5 minutes. Bytes added to a file after it was taken become a further FlowFile with the same name.",
		"Symbolic links are not followed. The data directory and PutFile's unfinished files are never taken.",
	},
	Properties: slices.Concat([]component.Property{
		{Key: "input_directory", Kind: component.Text, Required: true, Help: "The directory to take files from. It must exist."},
	}, filterProperties, []component.Property{
		{Key: "keep_source_file", Kind: component.Bool, Default: "false", Help: "Leave each file in place. It is taken again, whole, only when it changes."},
		{
			Key: "polling_interval", Kind: component.Duration, Default: "30 sec",
			Help: "How often to list the directory when the system reports no change, as on a network share. Local changes are seen at once.",
		},
		{Key: "batch_size", Kind: component.Count, Default: "256", Help: "The most files to take in one step, within a quarter of the limit on open files."},
	}),
	Relationships: []component.Relationship{{Name: component.Success, Help: "A FlowFile for each file."}},
	Writes:        fileAttributes,
	NewProcessor:  newGetFile,
}

var fileAttributes = []component.WrittenAttribute{
	{Name: component.AttrFilename, Help: "The file's name."},
	{Name: "path", Help: "Its directory below the input directory, such as `a/b/`, or `./`."},
	{Name: "absolute.path", Help: "Its directory in full."},
	{Name: "file.lastModifiedTime", Help: "When it was last changed, as `2024-01-31T09:30:00+0000`."},
	{Name: "file.lastAccessTime", Help: "When it was last read."},
	{Name: "file.creationTime", Help: "When it was made, if the file system says."},
	{Name: "file.owner", Help: "Its owner."},
	{Name: "file.group", Help: "Its group."},
	{Name: "file.permissions", Help: "Its permissions, as `rw-r--r--`."},
}

// recheck is how soon a file that is being written is looked at again.
const recheck = 100 * time.Millisecond

type getFile struct {
	lister
	keep      bool
	batchSize int
	interval  time.Duration

	root *os.Root
	// waiting is listed and not yet taken; unready was not ready when its turn came.
	waiting, unready []string
	listed           bool
	nextListing      time.Time
	// taken is the files of the last step, until they are acknowledged; lingering is removed files that may still grow.
	taken, lingering []*source
	// finished has the state keys of files that are gone for good.
	finished []string
	// leftUntil says, for files that were taken and not removed, when to try again.
	leftUntil      map[string]time.Time
	explainLeaving sync.Once
	problems       []error
}

func newGetFile(config *component.Config) (component.Processor, error) {
	filter, err := newFilter(config)
	if err != nil {
		return nil, err
	}
	return &getFile{
		lister: lister{dir: filter.Dir, filter: filter},
		keep:   config.Bool("keep_source_file"), batchSize: config.Count("batch_size"),
		interval: max(config.Duration("polling_interval"), recheck),
	}, nil
}

func (g *getFile) Start(env component.Env) error {
	var err error
	if g.root, err = os.OpenRoot(g.dir); err != nil {
		return fmt.Errorf("input_directory: %w; create it, or name another", err)
	}
	g.leftUntil = map[string]time.Time{}
	// The files of a step stay open until they are removed.
	var openFiles syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &openFiles) == nil {
		g.batchSize = int(min(uint64(g.batchSize), max(1, openFiles.Cur/4)))
	}
	return g.start(env)
}

func (g *getFile) Stop() {
	g.stop()
	g.Reset()
	for _, src := range g.lingering {
		_ = src.file.Close()
	}
}

// Reset forgets a step that was not committed. Its files are still there, to be listed again.
func (g *getFile) Reset() {
	for _, src := range g.taken {
		if src.removed.IsZero() {
			_ = src.file.Close()
		}
	}
	if g.root != nil {
		_ = g.root.Close()
	}
	g.root, g.taken, g.waiting, g.listed = nil, nil, nil, false
}

func (g *getFile) Process(ctx context.Context, s component.Session) error {
	for _, key := range g.finished {
		s.SetState(key, nil)
	}
	for _, problem := range g.problems {
		g.Report(s, problem)
	}
	g.finished, g.problems = nil, nil
	if err := g.takeTails(ctx, s); err != nil {
		return err
	}
	if len(g.waiting) == 0 {
		if err := g.refill(s); err != nil {
			return component.Outage(err)
		}
	}
	if err := g.takeBatch(ctx, s); err != nil {
		return err
	}
	if len(g.taken) > 0 {
		s.OnDurable(g.acknowledge)
	}
	g.scheduleNext(s)
	return nil
}

func (g *getFile) refill(s component.Session) error {
	due := !g.env.Once && (g.changed.Load() || !time.Now().Before(g.nextListing)) && time.Since(g.listedAt) >= g.pause
	if g.listed && !due && !g.truncated {
		g.waiting, g.unready = g.unready, nil
		return nil
	}
	// Opened anew, as the directory may have been replaced.
	root, err := os.OpenRoot(g.dir)
	if err != nil {
		return err
	}
	if g.root != nil {
		_ = g.root.Close()
	}
	g.root, g.unready = root, nil
	var ripens time.Duration
	if g.waiting, ripens, err = g.list(s, g.isTaken); err != nil {
		return err
	}
	g.listed, g.nextListing = true, time.Now().Add(min(g.interval, ripens))
	g.forgetVanished(s)
	return nil
}

func (g *getFile) takeBatch(ctx context.Context, s component.Session) error {
	count, bytes := s.Room()
	count, bytes = min(count, g.batchSize), min(bytes, filesys.BatchBytes)
	for len(g.waiting) > 0 && len(g.taken) < count && bytes > 0 {
		name := g.waiting[0]
		g.waiting = g.waiting[1:]
		size, err := g.take(ctx, s, name)
		if err != nil && (ctx.Err() != nil || component.IsOutage(err)) {
			return err
		} else if err != nil {
			g.Report(s, fmt.Errorf("%s is left in place: %w", filepath.Join(g.dir, name), err))
		}
		bytes -= size
	}
	return nil
}

func (g *getFile) scheduleNext(s component.Session) {
	switch {
	case len(g.waiting) > 0 || len(g.taken) > 0 || g.truncated:
		s.WakeAfter(0)
	case len(g.unready) > 0 || g.tailExpected():
		s.WakeAfter(recheck)
	case g.env.Once:
	case g.changed.Load():
		s.WakeAfter(g.pause - time.Since(g.listedAt))
	default:
		s.WakeAfter(time.Until(g.nextListing))
	}
}
