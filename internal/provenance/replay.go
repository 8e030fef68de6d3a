package provenance

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/repo"
)

// Replay is what replaying an event would do.
type Replay struct {
	event *repo.Event
	// source has the attributes and content that go into the queues.
	source *repo.Event
	Queues []repo.QueueID
}

// PlanReplay puts the input of an event before its component again. Data that entered the flow at the event goes
// where it went then. Input is the result of Input. An error says why the event cannot be replayed in this flow.
func PlanReplay(store *repo.Repo, graph *flow.Graph, e, input *repo.Event) (*Replay, error) {
	find := func(id string) *flow.Node {
		if at := slices.IndexFunc(graph.Nodes, func(n *flow.Node) bool { return n.ID == id }); at >= 0 {
			return graph.Nodes[at]
		}
		return nil
	}
	r, node, kind := &Replay{event: e, source: input}, find(e.Component), e.File.Event.Kind
	switch {
	case node == nil:
		return nil, fmt.Errorf("%q is no processor of the flow", e.Component)
	case input == nil && kind == component.EventJoin && e.File.Event.Related == component.ID{}:
		return nil, errors.New("a merge has many inputs; replay the next event of the merged FlowFile, or those of its members")
	case input == nil && (kind == component.EventCreate || kind == component.EventReceive) || node.Spec.Source:
		r.source = e
		if r.Queues = exits(node, e.Relationship); len(r.Queues) == 0 {
			return nil, fmt.Errorf("%s of %q leads to no processor", e.Relationship, e.Component)
		}
	case input == nil:
		return nil, errors.New("the event before this one, which has its input, is no longer kept")
	default:
		r.Queues = []repo.QueueID{repo.RetryQueue(node.ID)}
		if q := SourceQueue(e, input); slices.Contains(exits(find(q.From), q.Relationship), q) {
			r.Queues[0] = q
		}
	}
	content, err := store.OpenKept(r.source.File.Content.Claim)
	if err != nil {
		return nil, err
	}
	return r, content.Close()
}

// SourceQueue is the connection through which an event's input came, if it came through one.
func SourceQueue(e, input *repo.Event) repo.QueueID {
	return repo.QueueID{From: input.Component, Relationship: input.Relationship, To: e.Component}
}

// exits lists the queues of a relationship. The node may be nil.
func exits(node *flow.Node, relationship string) (queues []repo.QueueID) {
	if node != nil && node.Exits[relationship] != nil {
		for _, c := range node.Exits[relationship].Connections {
			queues = append(queues, repo.QueueID{From: node.ID, Relationship: relationship, To: c.To.ID})
		}
	}
	return queues
}

// Run queues a new FlowFile, which no destination takes for a repeat, with a REPLAY event.
// The content is copied, and so checked: the old one may be on its way out.
func (r *Replay) Run(store *repo.Repo, user string) (id component.ID, err error) {
	old := &r.source.File
	if old.Content.Size >= store.Intake() {
		return id, repo.ErrNoRoom
	}
	in, err := store.OpenKept(old.Content.Claim)
	if err != nil {
		return id, err
	}
	defer in.Close()
	txn := store.Worker(r.event.Component).Begin()
	out := txn.NewContent()
	_, err = io.Copy(out, in)
	txn.Abort(err)
	content, _ := out.Finish() // Commit reports it
	content.Schema = old.Content.Schema
	now := time.Now()
	attributes := old.Attributes.Without(func(a component.Attribute) bool { return strings.HasPrefix(a.Name, "retry.count.") }).
		With([]component.Attribute{{Name: "flowfile.replay", Value: "true"}, {Name: "flowfile.replay.timestamp", Value: now.UTC().Format(time.RFC3339)}})
	for _, q := range r.Queues {
		id = store.NewID()
		txn.Put(txn.Adopt(component.FlowFile{
			ID: id, Attributes: attributes, Content: content, Born: now.UnixMilli(),
			Event: component.Event{Kind: component.EventReplay, Related: old.ID, Detail: fmt.Sprintf("event %d, replayed by %s", r.event.ID, user)},
		}), repo.Destination{Relationship: "replay", Queue: store.Queue(q)})
	}
	if err := txn.Commit(); err != nil {
		txn.Rollback()
		return id, err
	}
	return id, store.Sync()
}
