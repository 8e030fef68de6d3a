package tryout

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"penstock/component"
	"penstock/internal/live"
	"penstock/internal/server/rest"
	"penstock/sqlproc"
)

const (
	defaultRows = 100
	maxRows     = 1000
	maxQueries  = 64
	maxValue    = 1 << 20
	queriesKey  = "queries"
)

// Reading says how records are read, and how many are shown.
type Reading struct {
	Setting
	// Format takes the place of the processor's reader. With neither, it is guessed.
	Format string `json:"format,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}

func (r Reading) session(t *trial) *session {
	return &session{specimen: t.specimen, limit: min(cmp.Or(max(r.Limit, 0), defaultRows), maxRows)}
}

// RecordsRequest asks for some of the records of a content.
type RecordsRequest struct {
	Reading
	Offset uint32 `json:"offset,omitempty"`
}

// Records is a content as a table. Format is empty if a processor's reader read it.
type Records struct {
	Table
	Format   string   `json:"format,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Error    string   `json:"error,omitempty"`
}

func (a *api) records(ctx context.Context, _ rest.User, in *RecordsRequest) (*Records, error) {
	t, err := a.newTrial(ctx, sqlproc.ConvertRecord, in.Setting)
	if err != nil {
		return nil, err
	}
	if t.format = in.Format; t.node != nil {
		own := trial{spec: t.node.Spec, settings: t.node.Component.Properties}
		if reader := own.take(readerKey); reader != "" {
			t.set(component.Setting{Key: readerKey, Value: reader})
		}
	}
	out := &Records{Table: Table{Columns: []Column{}, Rows: [][]*string{}}}
	_, processor, problems := t.build()
	if len(problems) > 0 {
		out.Error = problems[0].Error()
		return out, nil
	}
	s := in.session(t)
	s.skip = int(in.Offset)
	result := a.step(ctx, processor, s)
	if out.Format, out.Warnings = t.format, result.warnings; result.failure != nil {
		out.Error = result.failure.Error()
	} else {
		out.Table = result.routes[0].Table
	}
	return out, nil
}

// QueryRequest asks for a step of a QueryRecord, with some of its properties replaced.
type QueryRequest struct {
	Reading
	Queries map[string]string `json:"queries,omitempty"`
	// Properties names an entry of a map as in tables.NAME. An empty value removes one. They need an admin.
	Properties map[string]string `json:"properties,omitempty"`
}

// Route is what goes to one relationship.
type Route struct {
	Name string `json:"name"`
	Table
}

// ReferenceTable is a table that the queries may join.
type ReferenceTable struct {
	Name    string   `json:"name"`
	Columns []Column `json:"columns"`
}

// Problem is why the processor would be invalid. Route is set if one query is to blame.
type Problem struct {
	Route   string `json:"route,omitempty"`
	Message string `json:"message"`
}

// QueryResult has Routes only if it has no Problems and no Error.
type QueryResult struct {
	Routes   []Route          `json:"routes"`
	Tables   []ReferenceTable `json:"tables"`
	Warnings []string         `json:"warnings"`
	Problems []Problem        `json:"problems"`
	// Error is why the FlowFile would go to failure.
	Error  string `json:"error,omitempty"`
	Format string `json:"format,omitempty"`
	Millis int64  `json:"millis"`
}

func (a *api) query(ctx context.Context, user rest.User, in *QueryRequest) (*QueryResult, error) {
	started := time.Now()
	t, err := a.newTrial(ctx, sqlproc.QueryRecord, in.Setting)
	if err == nil {
		err = a.adjust(t, user, in)
	}
	if err != nil {
		return nil, err
	}
	out := &QueryResult{Routes: []Route{}, Tables: []ReferenceTable{}, Warnings: []string{}, Problems: []Problem{}}
	config, processor, problems := t.build()
	for _, entry := range config.Entries("tables") {
		// The step reports a table that cannot be read.
		if fields, err := sqlproc.TableFields(ctx, entry.Value); err == nil {
			out.Tables = append(out.Tables, ReferenceTable{entry.Name, columnsOf(fields)})
		}
	}
	for _, problem := range problems {
		if route, ofQuery := strings.CutPrefix(problem.Key, queriesKey+"."); ofQuery {
			out.Problems = append(out.Problems, Problem{route, problem.Err.Error()})
		} else {
			out.Problems = append(out.Problems, Problem{Message: problem.Error()})
		}
	}
	if len(problems) == 0 {
		result := a.step(ctx, processor, in.session(t))
		if out.Routes, out.Warnings = append(out.Routes, result.routes...), append(out.Warnings, result.warnings...); result.failure != nil {
			out.Error = result.failure.Error()
		}
	}
	out.Format, out.Millis = t.format, time.Since(started).Milliseconds()
	return out, nil
}

// adjust gives a trial the properties of its processor, and then those of the request.
func (a *api) adjust(t *trial, user rest.User, in *QueryRequest) error {
	switch {
	case t.node != nil && t.node.Spec != t.spec:
		return rest.Errorf(http.StatusBadRequest, "%s is a %s, not a %s", t.node.Key, t.node.Spec.Type, t.spec.Type)
	case len(in.Properties) > 0 && !user.May(rest.Administer):
		return rest.Errorf(http.StatusForbidden, "only an admin may try other properties, as they can name files; send only queries")
	case len(in.Queries) > maxQueries:
		return rest.Errorf(http.StatusBadRequest, "a tryout takes at most %d queries", maxQueries)
	case t.node != nil:
		t.settings = t.node.Component.Properties
	}
	t.format = in.Format
	for _, key := range slices.Sorted(maps.Keys(in.Properties)) {
		t.change(key, a.serviceKey(in.Properties[key]))
	}
	if in.Queries != nil {
		t.take(queriesKey)
		for _, name := range slices.Sorted(maps.Keys(in.Queries)) {
			t.setEntry(queriesKey, name, &component.Setting{Key: name, Value: in.Queries[name]})
		}
	}
	return nil
}

// serviceKey turns the UUID of a service into its name in the flow, and leaves any other value alone.
func (a *api) serviceKey(value string) string {
	if item := a.service.Now().Item(value); item != nil && item.Is(live.ControllerService) {
		return item.Component.Key
	}
	return value
}

// ExpressionRequest has text with ${}, as in a property.
type ExpressionRequest struct {
	Setting
	Expression string `json:"expression"`
}

// ExpressionResult has a Value unless it has an Error.
type ExpressionResult struct {
	Value string `json:"value"`
	Error string `json:"error,omitempty"`
}

const expressionKey = "expression"

var expressionSpec = &component.Spec{Properties: []component.Property{{Key: expressionKey, Kind: component.Expression}}}

func (a *api) expression(ctx context.Context, _ rest.User, in *ExpressionRequest) (*ExpressionResult, error) {
	t, err := a.newTrial(ctx, expressionSpec, in.Setting)
	if err != nil {
		return nil, err
	}
	t.set(component.Setting{Key: expressionKey, Value: in.Expression})
	unfilled := t.fill()
	config, problems := t.spec.Configure(t.settings, nil)
	if problems = append(unfilled, problems...); len(problems) > 0 {
		return &ExpressionResult{Error: problems[0].Err.Error()}, nil
	}
	value, err := config.Template(expressionKey).Render(&t.file)
	if err == nil && len(value) > maxValue {
		err = errors.New("the result is too long to show, at more than 1 MB")
	}
	if err != nil {
		return &ExpressionResult{Error: err.Error()}, nil
	}
	return &ExpressionResult{Value: value}, nil
}
