package inspect

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"penstock/component"
	"penstock/internal/engine"
	"penstock/internal/live"
	"penstock/internal/provenance"
	"penstock/internal/queues"
	"penstock/internal/server/nodes"
	"penstock/internal/server/rest"
	"penstock/repo"
)

// listed is NiFi's number of FlowFiles in a listing.
const listed = 100

type (
	listingRequestEntity struct {
		Request listingRequest `json:"listingRequest"`
	}
	listingRequest struct {
		Progress
		State              string            `json:"state"`
		LastUpdated        string            `json:"lastUpdated"`
		FailureReason      string            `json:"failureReason,omitempty"`
		MaxResults         int               `json:"maxResults"`
		QueueSize          queueSize         `json:"queueSize"`
		SourceRunning      bool              `json:"sourceRunning"`
		DestinationRunning bool              `json:"destinationRunning"`
		Summaries          []flowFileSummary `json:"flowFileSummaries"`
		// InKafka, which NiFi lacks, is the part of QueueSize that is between nodes, and is not listed.
		InKafka int64 `json:"waitingInKafka,omitempty"`
	}
	queueSize struct {
		Count int64 `json:"objectCount"`
		Bytes int64 `json:"byteCount"`
	}
	flowFileSummary struct {
		UUID             string `json:"uuid"`
		URI              string `json:"uri"`
		Position         int    `json:"position,omitempty"`
		Filename         string `json:"filename"`
		MimeType         string `json:"mimeType,omitempty"`
		Size             int64  `json:"size"`
		QueuedDuration   int64  `json:"queuedDuration"`
		LineageDuration  int64  `json:"lineageDuration"`
		Penalized        bool   `json:"penalized"`
		PenaltyExpiresIn int64  `json:"penaltyExpiresIn"`
		nodes.Home
		// NiFi lacks these. EventID is the event that queued it.
		Relationship string `json:"relationship"`
		ErrorMessage string `json:"errorMessage,omitempty"`
		EventID      int64  `json:"eventId"`
	}
	flowFileEntity struct {
		FlowFile flowFile `json:"flowFile"`
	}
	flowFile struct {
		flowFileSummary
		Attributes map[string]string `json:"attributes"`
		// Binary has, in Base64, the attributes that are no UTF-8.
		Binary map[string]string `json:"binaryAttributes,omitempty"`
	}
)

func (s inspector) listingRoutes() []rest.Route {
	const path = "/flowfile-queues/{id}/listing-requests"
	var listings answers[listingRequestEntity]
	find := func(r *rest.Request) (*repo.Queued, error) {
		return s.queued(r.Context(), r.PathValue("id"), r.PathValue("uuid"))
	}
	place := func(r *rest.Request) nodes.Place {
		return nodes.Place{Queue: r.PathValue("id"), FlowFile: r.PathValue("uuid")}
	}
	return append(listings.routes(path, rest.ReadData, "a listing"),
		nodes.Each(s.nodes, "POST "+path, rest.ReadData, "List the first 100 FlowFiles of a queue", s.list,
			func(r *rest.Request, _ *rest.None, parts nodes.Replies[listingRequest]) (*listingRequestEntity, error) {
				listing := s.mergeListings(r, parts)
				return listings.keep(r, listing.Progress, &listingRequestEntity{listing}), nil
			}),
		s.atNode(rest.JSON("GET /flowfile-queues/{id}/flowfiles/{uuid}", rest.ReadData, "Get a queued FlowFile's attributes", func(r *rest.Request, _ *rest.None) (*flowFileEntity, error) {
			queued, err := find(r)
			if err != nil {
				return nil, err
			}
			return &flowFileEntity{s.describe(r, queued)}, nil
		}), place),
		s.atNode(s.contentRoute("GET /flowfile-queues/{id}/flowfiles/{uuid}/content", "Download a queued FlowFile's content", func(r *rest.Request) (*component.FlowFile, error) {
			return Queued(r.Context(), s.Service, r.PathValue("id"), r.PathValue("uuid"))
		}), place),
	)
}

// queuesNamed returns those of a connection, or the one that has a live.QueueUUID.
func (s inspector) queuesNamed(uuid string) (found []*repo.Queue, _ error) {
	now := s.Now()
	var ids []repo.QueueID
	if item := now.Item(uuid); item != nil && item.Is(live.Connection) {
		ids = item.Queues
	} else {
		others := s.queuesBeside(now.Root)
		for _, q := range s.Repo().Queues() {
			others = append(others, q.ID)
		}
		at := slices.IndexFunc(others, func(id repo.QueueID) bool { return live.QueueUUID(id) == uuid })
		if at < 0 {
			return nil, rest.Errorf(http.StatusNotFound, "Unable to find connection with id '%s'.", uuid)
		}
		ids = others[at : at+1]
	}
	for _, id := range ids {
		found = append(found, s.Repo().Queue(id))
	}
	return found, nil
}

// queuesBeside lists where the processors in a group keep their retries and park FlowFiles.
func (inspector) queuesBeside(group *live.Item) (ids []repo.QueueID) {
	group.Walk(func(item *live.Item) {
		if item.Node == nil {
			return
		}
		ids = append(ids, repo.RetryQueue(item.Path))
		for name, exit := range item.Node.Exits {
			if exit.Parks {
				ids = append(ids, repo.QueueID{From: item.Path, Relationship: name})
			}
		}
	})
	return ids
}

func (s *queueSize) add(more queueSize) { s.Count, s.Bytes = s.Count+more.Count, s.Bytes+more.Bytes }

// inKafka counts what waits between nodes for the queues.
func (s inspector) inKafka(r *rest.Request, among []*repo.Queue) (count int64) {
	if node := s.nodes.Node(); node != nil {
		waiting := node.Waiting(r.Context())
		for _, q := range among {
			count += waiting[q.ID]
		}
	}
	return count
}

func sizeOf(queues []*repo.Queue) (size queueSize) {
	for _, q := range queues {
		load, _ := q.Load()
		size.add(queueSize(load))
	}
	return size
}

func (s inspector) list(r *rest.Request, _ *rest.None) (listingRequest, error) {
	queues, err := s.queuesNamed(r.PathValue("id"))
	if err != nil {
		return listingRequest{}, err
	}
	running := func(path string) bool {
		item := s.Now().ByPath(path)
		return item != nil && item.Node != nil && item.Node.Tasks > 0
	}
	listing := listingRequest{QueueSize: sizeOf(queues), SourceRunning: running(queues[0].ID.From), DestinationRunning: running(queues[0].ID.To)}
	var lines [][]repo.Queued
	for _, q := range queues {
		line, failed := q.First(r.Context(), listed)
		lines, err = append(lines, line), errors.Join(err, failed)
	}
	for _, queued := range inTurns(lines, listed) {
		listing.Summaries = append(listing.Summaries, s.summarize(r, &queued))
	}
	if err != nil {
		listing.FailureReason = err.Error()
	}
	return listing, nil
}

// inTurns takes from each line in turn, so that every queue and node is seen.
func inTurns[T any](lines [][]T, most int) []T {
	taken := []T{}
	for i := range most {
		for _, line := range lines {
			if i < len(line) && len(taken) < most {
				taken = append(taken, line[i])
			}
		}
	}
	return taken
}

func (s inspector) mergeListings(r *rest.Request, parts nodes.Replies[listingRequest]) listingRequest {
	queues, _ := s.queuesNamed(r.PathValue("id")) // an orphaned queue may be unknown here
	listing := listingRequest{Progress: finished(r), LastUpdated: clock(time.Now()), MaxResults: listed, InKafka: s.inKafka(r, queues)}
	listing.QueueSize.Count = listing.InKafka
	var lines [][]flowFileSummary
	for i, part := range parts.Values {
		listing.QueueSize.add(part.QueueSize)
		listing.SourceRunning, listing.DestinationRunning, lines = part.SourceRunning, part.DestinationRunning, append(lines, part.Summaries)
		if part.FailureReason != "" {
			parts.Note(i, part.FailureReason)
		}
	}
	listing.Summaries = inTurns(lines, listed)
	for i := range listing.Summaries {
		listing.Summaries[i].Position = i + 1
	}
	listing.State, listing.FailureReason = outcome(parts.Failures), parts.Failure()
	return listing
}

func outcome(failures []string) string {
	if len(failures) > 0 {
		return "Failed"
	}
	return "Completed successfully"
}

// shortened keeps one line of a list from being as long as an attribute may be.
func shortened(text string) string {
	const longest = 4200
	if text = provenance.Text(text); len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return text
}

func (s inspector) summarize(r *rest.Request, q *repo.Queued) flowFileSummary {
	f, now := &q.File, time.Now()
	return flowFileSummary{
		UUID: f.ID.String(), URI: r.Base + "/flowfile-queues/" + r.PathValue("id") + "/flowfiles/" + f.ID.String(),
		Filename: shortened(f.Get(component.AttrFilename)), MimeType: shortened(f.Get(component.AttrMimeType)), Size: f.Content.Size,
		QueuedDuration: now.Sub(q.Time).Milliseconds(), LineageDuration: now.UnixMilli() - f.Born,
		Penalized: q.NotBefore.After(now), PenaltyExpiresIn: max(0, q.NotBefore.Sub(now).Milliseconds()),
		Relationship: q.Relationship, ErrorMessage: shortened(causeOf(q)), EventID: q.ID, Home: s.nodes.Here(),
	}
}

// causeOf is why a FlowFile failed, or waits for a retry.
func causeOf(q *repo.Queued) string {
	if q.Relationship == engine.RetryRelationship {
		return q.File.Event.Detail
	}
	return q.File.Get(component.AttrErrorMessage)
}

func (s inspector) describe(r *rest.Request, q *repo.Queued) flowFile {
	f := flowFile{flowFileSummary: s.summarize(r, q), Attributes: map[string]string{}, Binary: map[string]string{}}
	for _, name := range q.File.Names() {
		value := q.File.Get(name)
		if f.Attributes[provenance.Text(name)] = provenance.Text(value); !utf8.ValidString(value) {
			f.Binary[provenance.Text(name)] = base64.StdEncoding.EncodeToString([]byte(value))
		}
	}
	return f
}

func (s inspector) queued(ctx context.Context, queueUUID, uuid string) (*repo.Queued, error) {
	among, err := s.queuesNamed(queueUUID)
	if id, valid := component.ParseID(uuid); valid {
		for _, q := range among {
			found, failed := queues.Find(ctx, q, id)
			if err = cmp.Or(err, failed); found != nil {
				return found, nil
			}
		}
	}
	return nil, cmp.Or(err, rest.Errorf(http.StatusNotFound, "The FlowFile with UUID %s is no longer in the queue.", uuid))
}

// Queued returns a FlowFile of a connection or another queue. Open its content with Repo.OpenKept.
func Queued(ctx context.Context, service *live.Service, queueUUID, uuid string) (*component.FlowFile, error) {
	found, err := inspector{Service: service}.queued(ctx, queueUUID, uuid)
	if err != nil {
		return nil, err
	}
	return &found.File, nil
}
