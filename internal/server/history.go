package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"penstock/internal/live"
	"penstock/internal/nifi"
	"penstock/internal/server/audit"
	"penstock/internal/server/rest"
)

const (
	maxHistoryCount  = 1000
	maxHistoryOffset = 100_000
	historyTime      = "01/02/2006 15:04:05"
)

// record lets the request go on if the disk fails, since a request may be what frees it.
func (s *Server) record(kind audit.Kind, records ...audit.Record) {
	if err := s.trail.Append(kind, records...); err != nil {
		for _, r := range records {
			s.log.Error("missing from the audit trail", "user", r.User, "address", r.Address, "operation", r.Operation, "source", r.SourceID, "name", r.Name, "error", err)
		}
	}
}

// recordRequest leaves out the query and the body, which may hold data or secrets.
func (s *Server) recordRequest(kind audit.Kind, r *http.Request, operation string) {
	c := callOf(r)
	record := audit.Record{User: c.session.Name, Address: c.client.String(), Operation: operation, SourceID: r.PathValue("id"), Name: r.Method + " " + r.URL.Path}
	if item := s.live.Now().Item(record.SourceID); item != nil {
		describe(&record, item)
	}
	s.record(kind, record)
}

func describe(record *audit.Record, item *live.Item) {
	record.SourceID, record.SourceName, record.SourceType = item.UUID, cmp.Or(item.Name(), item.Key), strings.ReplaceAll(cases.Title(language.Und, cases.NoLower).String(string(item.Kind)), " ", "")
}

// recordChanges makes a record of each value that changed, as NiFi does.
func (s *Server) recordChanges(user string, changes []live.Change) {
	var records []audit.Record
	for _, change := range changes {
		record := audit.Record{User: user, Operation: string(change.Operation)}
		if describe(&record, change.Item); len(change.Details) == 0 {
			records = append(records, record)
		}
		for _, detail := range change.Details {
			record.Name, record.Previous, record.Value = detail.Name, nifi.Masked(detail.Before), nifi.Masked(detail.After)
			records = append(records, record)
		}
	}
	s.record(audit.Change, records...)
}

func (s *Server) historyRoutes() []rest.Route {
	return []rest.Route{
		rest.JSON("GET /flow/history", rest.View, "Search the audit trail", s.history).
			WithQuery("offset", "count", "sortColumn", "sortOrder", "startDate", "endDate", "userIdentity", "sourceId", "kind"),
		rest.JSON("GET /flow/history/{id}", rest.View, "Get one record of the audit trail", s.action),
	}
}

// HistoryEntity is a page of the audit trail.
type HistoryEntity struct {
	History struct {
		Total         int            `json:"total"`
		LastRefreshed string         `json:"lastRefreshed"`
		Actions       []ActionEntity `json:"actions"`
	} `json:"history"`
}

// ActionEntity is a record of the audit trail.
type ActionEntity struct {
	ID        int64     `json:"id"`
	Timestamp string    `json:"timestamp"`
	SourceID  string    `json:"sourceId"`
	CanRead   bool      `json:"canRead"`
	Action    ActionDTO `json:"action"`
}

// ActionDTO is NiFi's, with the last three fields added.
type ActionDTO struct {
	ID           int64            `json:"id"`
	Timestamp    string           `json:"timestamp"`
	UserIdentity string           `json:"userIdentity"`
	SourceID     string           `json:"sourceId"`
	SourceName   string           `json:"sourceName"`
	SourceType   string           `json:"sourceType"`
	Operation    string           `json:"operation"`
	Details      ActionDetailsDTO `json:"actionDetails,omitzero"`

	Kind    audit.Kind `json:"kind"`
	Address string     `json:"address,omitempty"`
	Time    string     `json:"time"`
}

// ActionDetailsDTO is the value that was set, or the request that was made.
type ActionDetailsDTO struct {
	Name          string `json:"name"`
	PreviousValue string `json:"previousValue,omitempty"`
	Value         string `json:"value,omitempty"`
}

func actionEntity(r audit.Record) ActionEntity {
	timestamp := r.Time.Local().Format(historyTime + " MST")
	return ActionEntity{r.ID, timestamp, r.SourceID, true, ActionDTO{
		r.ID, timestamp, r.User, r.SourceID, r.SourceName, r.SourceType, r.Operation, ActionDetailsDTO{r.Name, r.Previous, r.Value},
		r.Kind, r.Address, r.Time.Format(time.RFC3339Nano),
	}}
}

// visibleTo selects all that the user may see.
func visibleTo(user rest.User) audit.Query {
	if user.May(rest.Administer) {
		return audit.Query{Kinds: audit.Kinds}
	}
	return audit.Query{Kinds: []audit.Kind{audit.Change}, NotOfType: audit.UserType}
}

func (s *Server) history(r *rest.Request, _ *rest.None) (e HistoryEntity, _ error) {
	q := visibleTo(r.User)
	if err := narrow(&q, r.URL.Query()); err != nil {
		return e, rest.Errorf(http.StatusBadRequest, "%w", err)
	}
	page, total, err := s.trail.Search(q)
	e.History.Total, e.History.LastRefreshed, e.History.Actions = total, time.Now().Format("15:04:05 MST"), []ActionEntity{}
	for _, record := range page {
		e.History.Actions = append(e.History.Actions, actionEntity(record))
	}
	return e, err
}

var historyColumns = map[string]func(audit.Record) string{
	"timestamp":    func(audit.Record) string { return "" },
	"sourceName":   func(r audit.Record) string { return r.SourceName },
	"sourceType":   func(r audit.Record) string { return r.SourceType },
	"operation":    func(r audit.Record) string { return r.Operation },
	"userIdentity": func(r audit.Record) string { return r.User },
}

func narrow(q *audit.Query, values url.Values) (err error) {
	q.User, q.SourceID = values.Get("userIdentity"), values.Get("sourceId")
	if q.Offset, err = strconv.Atoi(cmp.Or(values.Get("offset"), "0")); err != nil || q.Offset < 0 || q.Offset > maxHistoryOffset {
		return fmt.Errorf("offset must be from 0 to %d; narrow the search by date", maxHistoryOffset)
	}
	if q.Count, err = strconv.Atoi(cmp.Or(values.Get("count"), "100")); err != nil || q.Count < 1 || q.Count > maxHistoryCount {
		return fmt.Errorf("count must be from 1 to %d", maxHistoryCount)
	}
	for name, limit := range map[string]*time.Time{"startDate": &q.From, "endDate": &q.To} {
		if text := values.Get(name); text != "" {
			if *limit, err = time.ParseInLocation(historyTime, text, time.Local); err != nil {
				return fmt.Errorf("%s must be like 12/31/2030 23:59:59, in the service's time zone", name)
			}
		}
	}
	if !q.To.IsZero() {
		q.To = q.To.Add(time.Second - 1)
	}
	if kind := audit.Kind(values.Get("kind")); slices.Contains(audit.Kinds, kind) {
		q.Kinds = slices.DeleteFunc(slices.Clone(q.Kinds), func(other audit.Kind) bool { return other != kind })
	} else if kind != "" {
		return fmt.Errorf("kind must be one of %s", audit.Kinds)
	}
	column := historyColumns[cmp.Or(values.Get("sortColumn"), "timestamp")]
	direction := map[string]int{"asc": 1, "desc": -1, "": -1}[strings.ToLower(values.Get("sortOrder"))]
	if column == nil || direction == 0 {
		return fmt.Errorf("sortColumn must be timestamp, sourceName, sourceType, operation or userIdentity, and sortOrder asc or desc")
	}
	q.Compare = func(a, b audit.Record) int {
		return direction * cmp.Or(strings.Compare(column(a), column(b)), cmp.Compare(a.ID, b.ID))
	}
	return nil
}

func (s *Server) action(r *rest.Request, _ *rest.None) (e ActionEntity, err error) {
	q := visibleTo(r.User)
	var page []audit.Record
	if q.ID, _ = strconv.ParseInt(r.PathValue("id"), 10, 64); q.ID > 0 {
		q.Count = 1
		if page, _, err = s.trail.Search(q); err != nil {
			return e, err
		}
	}
	if len(page) == 0 {
		return e, rest.Errorf(http.StatusNotFound, "Unable to find action with id '%s'.", r.PathValue("id"))
	}
	return actionEntity(page[0]), nil
}
