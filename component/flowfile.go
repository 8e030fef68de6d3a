// Package component is the API that processors and services are written against.
package component

import (
	"strconv"
	"time"
)

// Attributes that many components read or write.
const (
	AttrUUID         = "uuid"
	AttrFilename     = "filename"
	AttrMimeType     = "mime.type"
	AttrErrorMessage = "error.message"
)

// Claim locates immutable bytes in a repository. The zero Claim is empty.
type Claim struct {
	Segment      uint64
	Offset, Size int64
	Checksum     uint32 // CRC-32C
}

// Content is a FlowFile's bytes.
type Content struct {
	Claim
	// Schema describes the records in these very bytes, so it goes when they are replaced.
	Schema string
}

// EventKind says what a step did to a FlowFile.
type EventKind uint8

// The values are stored; add new kinds at the end.
const (
	EventRoute EventKind = iota
	EventCreate
	EventReceive
	EventSend
	EventFork
	EventJoin
	EventClone
	EventContentModified
	EventAttributesModified
	EventDrop
	EventExpire
	EventReplay
)

var eventNames = [...]string{
	"ROUTE", "CREATE", "RECEIVE", "SEND", "FORK", "JOIN", "CLONE", "CONTENT_MODIFIED", "ATTRIBUTES_MODIFIED", "DROP", "EXPIRE", "REPLAY",
}

// String is NiFi's name for the kind.
func (k EventKind) String() string {
	if int(k) >= len(eventNames) {
		return "UNKNOWN"
	}
	return eventNames[k]
}

// Event is the provenance of one FlowFile in one step.
type Event struct {
	Kind EventKind
	// Related is the parent of a fork, clone or replay, or the FlowFile that this one was joined into.
	Related ID
	// Detail says where data came from or went. It must hold no secret.
	Detail string
}

// FlowFile is content with attributes. A processor may change one that it
// holds until it transfers it.
type FlowFile struct {
	ID         ID
	Attributes *Attributes
	Content    Content
	// Born is when the oldest ancestor entered the flow, in Unix milliseconds.
	Born int64
	// Event is recorded on transfer. Left alone, it is derived from what changed.
	Event Event
	// Penalized makes the next processor wait for the penalty duration.
	Penalized bool
	// Receipt belongs to the session that handed out the FlowFile.
	Receipt any
}

// Lookup returns an attribute or, failing that, the property fileSize, lineageStartDate or entryDate.
func (f *FlowFile) Lookup(name string) (string, bool) {
	if name == AttrUUID {
		return f.ID.String(), true
	}
	switch value, found := f.Attributes.Lookup(name); {
	case !found && name == "fileSize":
		return strconv.FormatInt(f.Content.Size, 10), true
	case !found && (name == "lineageStartDate" || name == "entryDate"):
		return strconv.FormatInt(f.Born, 10), true
	default:
		return value, found
	}
}

// Names lists the attributes.
func (f *FlowFile) Names() []string {
	names := []string{AttrUUID}
	for _, attribute := range f.Attributes.All() {
		if attribute.Name != AttrUUID {
			names = append(names, attribute.Name)
		}
	}
	return names
}

// Get returns an attribute, or "" when it is not set.
func (f *FlowFile) Get(name string) string {
	value, _ := f.Lookup(name)
	return value
}

// Set sets one attribute.
func (f *FlowFile) Set(name, value string) { f.Attributes = f.Attributes.withOne(name, value) }

// SetAll sets attributes with distinct names. It keeps the slice, so one slice
// can serve many FlowFiles but must not be changed afterwards.
func (f *FlowFile) SetAll(attributes []Attribute) { f.Attributes = f.Attributes.With(attributes) }

// NewFlowFile is for implementations of Session: an empty FlowFile, named after its ID.
func NewFlowFile(id ID) FlowFile { return new(Arena).NewFlowFile(id, time.Now()) }

// NewFlowFile is the function of that name, for one of many.
func (a *Arena) NewFlowFile(id ID, born time.Time) FlowFile {
	name, layer := id.text(), a.Layer(1)
	layer[0] = Attribute{AttrFilename, a.Text(name[:])}
	return FlowFile{ID: id, Attributes: a.With(nil, layer), Born: born.UnixMilli(), Event: Event{Kind: EventCreate}}
}

// Child is for implementations of Session: an empty FlowFile with f's attributes.
func (f *FlowFile) Child(id ID) FlowFile {
	return FlowFile{ID: id, Attributes: f.Attributes, Born: f.Born, Event: Event{Kind: EventFork, Related: f.ID}}
}
