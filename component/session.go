package component

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"
)

// Processor does a component's work, one atomic step at a time.
type Processor interface {
	// Process runs a step. When it returns nil, all that it did in the session is
	// committed; otherwise nothing is. After an Outage the step is tried again
	// later. After another error or a panic its FlowFiles are tried one by one,
	// and the one that fails alone goes to failure.
	Process(ctx context.Context, s Session) error
}

// Starter is a processor that opens something before its first step.
type Starter interface {
	Start(env Env) error
}

// Stopper is a processor that closes something after its last step.
type Stopper interface {
	Stop()
}

// Resetter is a processor that remembers things between steps. Reset follows a
// step that was not committed; by then its held FlowFiles are back in their queues.
type Resetter interface {
	Reset()
}

// Offerer is a processor that lets the others of its flow, by Env.Offered, use something of its own, such as the
// directory that it lists. That holds for as long as the flow has it, running or stopped.
type Offerer interface {
	Offers() []string
}

// Idler is a processor with large buffers. Idle is the time to free them, after a few seconds with no step.
type Idler interface {
	Idle()
}

// Env is a running processor's surroundings.
type Env struct {
	Log *slog.Logger
	// ID is the processor's id in the flow. It stays the same from run to run.
	ID string
	// DataDir holds the repositories. ScratchDir, inside it, is emptied at each start.
	DataDir, ScratchDir string
	// SQLMemory limits the memory of all SQL queries together, in bytes.
	SQLMemory int64
	// Once asks a source to take what is there now and then rest.
	Once bool
	// Polled says that a processor with a Spec.Poll has no incoming route. It gets one step
	// at each time of its schedule, or one in all with Once, and more if it calls WakeAfter.
	Polled bool
	// Wake asks for a step. Any goroutine may call it.
	Wake func()
	// Full reports whether back pressure is holding the processor up. Any goroutine may call it.
	Full func() bool
	// Offered reports whether an Offerer of the flow now offers something.
	Offered func(offer string) bool
	// Stopping is closed when the processor is to stop after its step, for a step that might otherwise never end.
	Stopping <-chan struct{}
	// Fate tells, during a step, what would become of a taken FlowFile that was sent to a relationship.
	Fate func(f *FlowFile, relationship string) Fate
	// WatchCache calls changed with the keys that have been stored in a cache, or with nil if any may have been. It must be quick.
	WatchCache func(name string, changed func(keys []string)) (stop func())
}

// Fate is what the flow does with a FlowFile that a processor transfers.
type Fate int

// One that is Parked or Retried may come to the processor again, as input.
const (
	Routed Fate = iota
	Parked
	Retried
)

// Session is one step's view of the repositories. Every FlowFile that is taken,
// resumed or made must be transferred, failed, removed or held before the step
// ends. Apart from readers returned by Open, it is for one goroutine at a time.
type Session interface {
	// Take returns up to limit queued FlowFiles: fewer when there is less room downstream.
	Take(limit int) []*FlowFile
	// Room is how much a source may produce before it meets back pressure.
	Room() (count int, bytes int64)
	// Create makes a FlowFile with no parent.
	Create() *FlowFile
	// CreateAt is Create for a source that may deliver the same data again, such as a Kafka partition
	// at an offset. The FlowFile and its descendants then get the IDs that they had before.
	CreateAt(stream string, position uint64) *FlowFile
	// Fork makes an empty FlowFile with the attributes of parent.
	Fork(parent *FlowFile) *FlowFile

	// Transfer sends f, as it is now, to a relationship.
	Transfer(f *FlowFile, relationship string)
	// Fail sends f to failure, with the cause in error.message.
	Fail(f *FlowFile, cause error)
	// Remove ends f.
	Remove(f *FlowFile)
	// Hold sets a taken FlowFile aside, unchanged, for a later step. It stays in
	// its queue on disk and no longer counts towards back pressure. Held again
	// after Resume, it has the same ticket.
	Hold(f *FlowFile) Ticket
	// Resume takes back a held FlowFile.
	Resume(t Ticket) (*FlowFile, error)

	// Open streams content, and the reader may also be an io.ReaderAt. For an External processor the checksum
	// is verified first. For others it is as the last byte is read, or else before the step commits.
	Open(c Content) (io.ReadCloser, error)
	// Bytes returns small content whole. The slice is valid until the next call.
	Bytes(c Content) ([]byte, error)
	// NewContent starts writing content.
	NewContent() ContentWriter
	// Link makes content of a local file without copying it, if the file system allows.
	// The caller is about to remove the file's only other name, and nobody is writing it.
	// If the file turns out to keep a name, detach makes the copy after all.
	Link(path string) (c Content, detach func() error, ok bool)

	// State returns a value that this component stored, or nil.
	State(key string) []byte
	// EachState visits the values committed by earlier steps.
	EachState(visit func(key string, value []byte))
	// SetState stores a value when the step commits. Nil deletes it.
	SetState(key string, value []byte)
	// Cache returns the cache that has a name. A step may use only one.
	Cache(name string) Cache
	// Course says where a relationship leads.
	Course(relationship string) Course

	// Sync waits until the FlowFiles in hand are on disk; call it before
	// delivering them. Intents are state that is on disk by then too, and stays
	// even if the step fails.
	Sync(intents map[string][]byte) error
	// OnDurable calls f once this step is on disk: the time to acknowledge a source. The next step waits for that, unless Spec.RunsAhead.
	OnDurable(f func())

	// WakeAfter asks for another step after d, even if no FlowFile arrives.
	WakeAfter(d time.Duration)
	// Pause puts off the next step for d, whatever is queued, and then asks for one. A run with Once waits for it.
	Pause(d time.Duration)
	// Draining reports that no more input will come in this run, so held FlowFiles should go on.
	Draining() bool
	// Report tells the operator of a problem that belongs to no FlowFile.
	Report(problem error)
}

// Ticket stands for a held FlowFile. Neighbours in a queue mostly have consecutive
// tickets, so many can be remembered as a range.
type Ticket uint64

// ContentWriter writes one content. Finish or Discard ends its use.
type ContentWriter interface {
	io.Writer
	Finish() (Content, error)
	Discard()
}

// Store writes data as one content.
func Store(s Session, data []byte) (Content, error) {
	w := s.NewContent()
	if _, err := w.Write(data); err != nil {
		w.Discard()
		return Content{}, err
	}
	return w.Finish()
}

type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// Outage marks err as trouble with the surroundings and not with the data, such
// as a full disk or a server that is down.
func Outage(err error) error { return outage{err} }

// IsOutage reports whether err was marked by Outage.
func IsOutage(err error) bool {
	_, is := errors.AsType[outage](err)
	return is
}
