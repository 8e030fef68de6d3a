package inspect

import (
	"cmp"
	"encoding/base64"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"penstock/component"
	"penstock/internal/engine"
	"penstock/internal/lang/units"
	"penstock/internal/live"
	"penstock/internal/provenance"
	"penstock/internal/server/nodes"
	"penstock/internal/server/rest"
	"penstock/repo"
)

// mostParents bounds the parentUuids of a merge. A lineage has the rest.
const mostParents = 100

type (
	// Origin is a component that the flow may no longer have.
	Origin struct {
		ComponentID   string `json:"componentId"`
		ComponentName string `json:"componentName"`
		ComponentType string `json:"componentType,omitempty"`
		GroupID       string `json:"groupId,omitempty"`
	}
	provenanceEvent struct {
		ID             string `json:"id"`
		EventID        int64  `json:"eventId"`
		EventType      string `json:"eventType"`
		EventTime      string `json:"eventTime"`
		EventTimestamp string `json:"eventTimestamp"`
		Origin
		nodes.Home
		FlowFileUUID    string   `json:"flowFileUuid"`
		FileSize        string   `json:"fileSize"`
		FileSizeBytes   int64    `json:"fileSizeBytes"`
		LineageDuration int64    `json:"lineageDuration"`
		Relationship    string   `json:"relationship,omitempty"`
		ParentUUIDs     []string `json:"parentUuids"`
		ChildUUIDs      []string `json:"childUuids"`
		Details         string   `json:"details,omitempty"`
		TransitURI      string   `json:"transitUri,omitempty"`
		// NiFi lacks these two. Ended says that the FlowFile left the flow here.
		Filename string `json:"filename,omitempty"`
		Ended    bool   `json:"ended"`
		*EventDetails
	}
	// EventDetails is what a summary lacks.
	EventDetails struct {
		Attributes        []attribute `json:"attributes"`
		InputAvailable    bool        `json:"inputContentAvailable"`
		InputSize         string      `json:"inputContentClaimFileSize,omitempty"`
		InputSizeBytes    *int64      `json:"inputContentClaimFileSizeBytes,omitempty"`
		OutputAvailable   bool        `json:"outputContentAvailable"`
		OutputSize        string      `json:"outputContentClaimFileSize"`
		OutputSizeBytes   int64       `json:"outputContentClaimFileSizeBytes"`
		ContentEqual      bool        `json:"contentEqual"`
		SourceConnection  string      `json:"sourceConnectionIdentifier,omitempty"`
		ReplayAvailable   bool        `json:"replayAvailable"`
		ReplayExplanation string      `json:"replayExplanation,omitempty"`
	}
	attribute struct {
		Name          string  `json:"name"`
		Value         *string `json:"value"`
		PreviousValue *string `json:"previousValue"`
		// Binary is, in Base64, a value that is no UTF-8.
		Binary string `json:"binaryValue,omitempty"`
	}
)

const connectionType = "Connection"

func originOf(now *live.Snapshot, path string) Origin {
	if item := now.ByPath(path); item != nil && item.Node != nil {
		return Origin{item.UUID, item.Name(), item.Node.Spec.Type, item.Parent.UUID}
	}
	if role := engine.RoleOf(path); role != "" {
		for _, item := range now.Items {
			for _, q := range item.Queues {
				if strings.HasPrefix(path, q.From) && engine.EndOf(q, role) == path {
					name := cmp.Or(item.Name(), item.From.Name()+" to "+item.To.Name())
					return Origin{item.UUID, name + " (" + role + ")", connectionType, item.Parent.UUID}
				}
			}
		}
	}
	return Origin{ComponentID: live.UUIDOf(live.Processor, path), ComponentName: path}
}

// describer tells a user as much of events as that user may know.
type describer struct {
	now     *live.Snapshot
	history *repo.History
	here    nodes.Home
	// readsData is needed for details too, as they name files and quote errors.
	readsData bool
}

func (s inspector) describer(r *rest.Request, h *repo.History) describer {
	return describer{s.Now(), h, s.nodes.Here(), r.User.May(rest.ReadData)}
}

// kin returns the parent and the child that an event names.
func kin(f *component.FlowFile) (parents, children []string) {
	self := []string{f.ID.String()}
	switch related := f.Event.Related; {
	case related == component.ID{} && f.Event.Kind == component.EventJoin:
		return []string{}, self
	case related == component.ID{}:
		return []string{}, []string{}
	case f.Event.Kind == component.EventJoin:
		return self, []string{related.String()}
	default:
		return []string{related.String()}, self
	}
}

func (d describer) summary(e *repo.Event) provenanceEvent {
	f := &e.File
	out := provenanceEvent{
		ID: strconv.FormatInt(e.ID, 10), EventID: e.ID, EventType: f.Event.Kind.String(), EventTime: timestamp(e.Time),
		EventTimestamp: e.Time.UTC().Format("2006-01-02T15:04:05.000Z"), Origin: originOf(d.now, e.Component), Home: d.here, FlowFileUUID: f.ID.String(),
		FileSize: units.FormatSize(f.Content.Size), FileSizeBytes: f.Content.Size, LineageDuration: max(0, e.Time.Sub(time.UnixMilli(f.Born)).Milliseconds()),
		Relationship: e.Relationship, Ended: e.Ended,
	}
	if out.ParentUUIDs, out.ChildUUIDs = kin(f); !d.readsData {
		return out
	}
	out.Filename = shortened(f.Get(component.AttrFilename))
	if f.Event.Kind == component.EventReceive || f.Event.Kind == component.EventSend {
		out.TransitURI = shortened(f.Event.Detail)
	} else {
		out.Details = shortened(f.Event.Detail)
	}
	return out
}

func (d describer) whole(e *repo.Event) (provenanceEvent, error) {
	out, size := d.summary(e), e.File.Content.Size
	input, err := provenance.Input(d.history, e)
	out.EventDetails = &EventDetails{Attributes: d.attributes(input, e), OutputAvailable: d.kept(e), OutputSize: out.FileSize, OutputSizeBytes: size}
	if input != nil {
		before := input.File.Content
		out.InputAvailable, out.InputSize, out.InputSizeBytes = d.kept(input), units.FormatSize(before.Size), &before.Size
		out.ContentEqual = before.Claim == e.File.Content.Claim
		if connection := d.now.ByQueue(provenance.SourceQueue(e, input)); connection != nil {
			out.SourceConnection = connection.UUID
		}
	}
	_, obstacle := provenance.PlanReplay(d.history.Repo(), d.now.Graph, e, input)
	if out.ReplayAvailable = obstacle == nil; obstacle != nil {
		out.ReplayExplanation = obstacle.Error()
	}
	if len(out.ParentUUIDs) == 0 && e.File.Event.Kind == component.EventJoin {
		err = cmp.Or(err, d.history.Find(repo.Merged, e.File.ID, repo.Span{}, func(member *repo.Event) error {
			if len(out.ParentUUIDs) == mostParents {
				return repo.ErrStop
			}
			out.ParentUUIDs = append(out.ParentUUIDs, member.File.ID.String())
			return nil
		}))
	}
	return out, err
}

func (d describer) kept(e *repo.Event) bool {
	content, err := d.history.Repo().OpenKept(e.File.Content.Claim)
	return err == nil && content.Close() == nil
}

func (d describer) attributes(input, e *repo.Event) []attribute {
	if !d.readsData {
		return []attribute{}
	}
	text := func(value *string) *string {
		if value == nil {
			return nil
		}
		return new(provenance.Text(*value))
	}
	uuid := attribute{Name: component.AttrUUID, Value: new(e.File.ID.String())}
	if input != nil {
		uuid.PreviousValue = new(input.File.ID.String())
	}
	all := []attribute{uuid}
	for _, c := range provenance.Compare(input, e) {
		a := attribute{Name: provenance.Text(c.Name), Value: text(c.After), PreviousValue: text(c.Before)}
		if c.After != nil && !utf8.ValidString(*c.After) {
			a.Binary = base64.StdEncoding.EncodeToString([]byte(*c.After))
		}
		all = append(all, a)
	}
	return all
}
