package inspect

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"penstock/component"
	"penstock/internal/lang/units"
	"penstock/internal/live"
	"penstock/internal/provenance"
	"penstock/internal/server/nodes"
	"penstock/internal/server/rest"
	"penstock/repo"
)

const (
	mostResults = 1000
	mostTerms   = 50
)

type (
	provenanceEntity struct {
		Provenance provenanceSearch `json:"provenance"`
	}
	provenanceSearch struct {
		Progress
		Request searchRequest  `json:"request"`
		Results *searchResults `json:"results,omitempty"`
	}
	searchRequest struct {
		Terms      map[string]searchValue `json:"searchTerms,omitempty"`
		StartDate  string                 `json:"startDate,omitempty"`
		EndDate    string                 `json:"endDate,omitempty"`
		MinSize    string                 `json:"minimumFileSize,omitempty"`
		MaxSize    string                 `json:"maximumFileSize,omitempty"`
		MaxResults int                    `json:"maxResults"`
		Summarize  bool                   `json:"summarize"`
		// Before, which NiFi lacks, goes on after the last result of an earlier search.
		Before int64 `json:"beforeEventId,omitempty"`
		// Continuation, from the results of an earlier search, does so on all nodes.
		Continuation continuation `json:"continuation,omitempty"`
		NodeID       string       `json:"clusterNodeId,omitempty"`
	}
	searchValue struct {
		Value   string `json:"value"`
		Inverse bool   `json:"inverse"`
	}
	searchResults struct {
		Events []provenanceEvent `json:"provenanceEvents"`
		// Total ends in + if there are more.
		Total       string   `json:"total"`
		TotalCount  int      `json:"totalCount"`
		Generated   string   `json:"generated"`
		OldestEvent string   `json:"oldestEvent,omitempty"`
		TimeOffset  int      `json:"timeOffset"`
		Errors      []string `json:"errors"`
		// Continuation, which NiFi lacks, is set if there are more.
		Continuation continuation `json:"continuation,omitempty"`
	}
	searchOptionsEntity struct {
		Options struct {
			Fields []searchField `json:"searchableFields"`
		} `json:"provenanceOptions"`
	}
	searchField struct {
		ID    string `json:"id"`
		Field string `json:"field"`
		Label string `json:"label"`
		Type  string `json:"type"`

		term provenance.Term
	}
)

// searchFields are NiFi's. Any other term is about the attribute of that name.
var searchFields = []searchField{
	{"EventType", "eventType", "Event Type", "STRING", provenance.Term{Field: provenance.Kind}},
	{"FlowFileUUID", "uuid", "FlowFile UUID", "STRING", provenance.Term{Field: provenance.FlowFile}},
	{"Filename", "filename", "Filename", "STRING", provenance.Term{Field: provenance.Attribute, Name: component.AttrFilename}},
	{"ProcessorID", "processorId", "Component ID", "STRING", provenance.Term{Field: provenance.Component}},
	{"Relationship", "relationship", "Relationship", "STRING", provenance.Term{Field: provenance.Relationship}},
	{"TransitURI", "transitUri", "Transit URI", "STRING", provenance.Term{Field: provenance.Detail}},
	{"Details", "details", "Details", "STRING", provenance.Term{Field: provenance.Detail}},
}

func allowed(user rest.User, term provenance.Term) bool {
	return user.May(rest.ReadData) || term.Field != provenance.Attribute && term.Field != provenance.Detail
}

func (s inspector) searchRoutes() []rest.Route {
	var searches answers[provenanceEntity]
	call := nodes.Offer(s.nodes, "POST /provenance", rest.View, reading(s, s.search))
	return append(searches.routes("/provenance", rest.View, "a provenance search"),
		rest.JSON("GET /provenance/search-options", rest.View, "List the fields to search by, besides attributes", func(r *rest.Request, _ *rest.None) (out searchOptionsEntity, _ error) {
			out.Options.Fields = slices.DeleteFunc(slices.Clone(searchFields), func(f searchField) bool { return !allowed(r.User, f.term) })
			return out, nil
		}),
		rest.JSON("POST /provenance", rest.View, "Search the events, newest first", func(r *rest.Request, in *provenanceEntity) (*provenanceEntity, error) {
			request := &in.Provenance.Request
			if request.MaxResults < 1 || request.MaxResults > mostResults {
				request.MaxResults = mostResults
			}
			members, err := s.nodes.Named(request.NodeID)
			if err != nil {
				return nil, err
			} else if request.Before != 0 && len(members) > 1 {
				return nil, rest.Errorf(http.StatusBadRequest, "Each node numbers its own events; in place of beforeEventId, send the continuation of the last results.")
			}
			parts, err := call.Ask(r, members, request)
			if err != nil {
				return nil, err
			}
			in.Provenance.Progress, in.Provenance.Results = finished(r), mergeFindings(parts, request)
			return searches.keep(r, in.Provenance.Progress, in), nil
		}).Created(),
	)
}

func (s inspector) search(r *rest.Request, request *searchRequest, h *repo.History) (*findings, error) {
	query, err := request.query(s.Now())
	if err != nil {
		return nil, rest.Errorf(http.StatusBadRequest, "%w", err)
	}
	if slices.ContainsFunc(query.Terms, func(term provenance.Term) bool { return !allowed(r.User, term) }) {
		return nil, rest.Errorf(http.StatusForbidden, "Searching by attributes or details needs the right to read data.")
	}
	found := &findings{}
	query.Before = cmp.Or(request.Continuation[s.nodes.Here().NodeID], request.Before)
	found.Events, found.More, err = s.describer(r, h).search(query, request.MaxResults, request.Summarize)
	err = cmp.Or(err, h.Scan(repo.Span{}, nil, func(oldest *repo.Event) error {
		found.Oldest = oldest.Time
		return repo.ErrStop
	}))
	found.Damage = damage(h)
	return found, err
}

func damage(h *repo.History) []string {
	if h.Damage == nil {
		return []string{}
	}
	return []string{h.Damage.Error()}
}

// search also says whether there are more.
func (d describer) search(query provenance.Query, limit int, summarize bool) (events []provenanceEvent, more bool, err error) {
	var found []repo.Event
	room := replyBytes
	if err = provenance.Search(d.history, query, func(e *repo.Event) error {
		if more = len(found) == min(limit, mostResults) || room < 0; more {
			return repo.ErrStop
		}
		kept := *e
		if summarize {
			kept.File.Attributes = e.File.Attributes.Without(func(a component.Attribute) bool { return a.Name != component.AttrFilename })
		}
		for _, a := range kept.File.Attributes.All() {
			room -= len(a.Name) + len(a.Value)
		}
		found = append(found, kept.Detached())
		return nil
	}); err != nil {
		return nil, false, err
	}
	events = make([]provenanceEvent, len(found))
	for i := 0; i < len(found) && err == nil; i++ {
		if summarize {
			events[i] = d.summary(&found[i])
		} else {
			events[i], err = d.whole(&found[i])
		}
	}
	return events, more, err
}

func (request *searchRequest) query(now *live.Snapshot) (q provenance.Query, err error) {
	const longestTerm = 4096
	for name, sought := range request.Terms {
		if len(request.Terms) > mostTerms || len(name)+len(sought.Value) > longestTerm {
			return q, errors.New("a search takes up to 50 terms of 4 KB each")
		}
		term := provenance.Term{Field: provenance.Attribute, Name: name}
		if at := slices.IndexFunc(searchFields, func(f searchField) bool { return name == f.ID || name == f.Field }); at >= 0 {
			term = searchFields[at].term
		}
		if term.Value, term.Inverse = sought.Value, sought.Inverse; term.Field == provenance.Component {
			term.Alias = func(path string) string { return originOf(now, path).ComponentID }
		}
		// NiFi's form sends its empty fields too.
		if term.Value != "" {
			q.Terms = append(q.Terms, term)
		}
	}
	var problems [4]error
	q.From, problems[0] = parseDate(request.StartDate)
	if q.To, problems[1] = parseDate(request.EndDate); !q.To.IsZero() && q.To.Nanosecond() == 0 {
		q.To = q.To.Add(time.Second - 1)
	}
	q.MinSize, problems[2] = units.ParseSize(cmp.Or(request.MinSize, "0 B"))
	if request.MaxSize != "" {
		q.MaxSize = new(int64)
		*q.MaxSize, problems[3] = units.ParseSize(request.MaxSize)
	}
	return q, errors.Join(problems[:]...)
}

const searchDate = "01/02/2006 15:04:05 MST"

func parseDate(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil || text == "" {
		return t, nil
	}
	// Go takes a zone that it does not know for UTC.
	t, err := time.Parse(searchDate, text)
	if zone, _ := t.Zone(); err != nil || zone != "UTC" && zone != "GMT" && t.Location() != time.Local {
		return t, errors.New(strconv.Quote(text) + " is no date like 12/31/2026 23:59:00 UTC, in UTC or the server's zone, or like 2026-12-31T23:59:00+01:00")
	}
	return t, nil
}
