package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"penstock/component"
	"penstock/connectors/database/internal/column"
	"penstock/connectors/database/internal/db"
	"penstock/connectors/database/internal/sqltext"
	"penstock/records"
	"penstock/records/recordio"
)

// ExecuteSQL declares ExecuteSQL.
var ExecuteSQL = executeSpec("ExecuteSQL", "Avro", avroWriter, "dbf-normalize", compressionProperty)

// ExecuteSQLRecord declares ExecuteSQLRecord.
var ExecuteSQLRecord = executeSpec("ExecuteSQLRecord", "records", chosenWriter, "esqlrecord-normalize", withOlderKeys(recordio.WriterProperty, "esqlrecord-record-writer"))

func executeSpec(name, writes string, writer writerOf, normalizeKey string, writerProperty component.Property) *component.Spec {
	return &component.Spec{
		Type:       name,
		NiFi:       origins[name],
		Summary:    "Runs SQL on a database, for each FlowFile or on a schedule, and writes the result as " + writes + ".",
		Tags:       []string{"database", "sql", "query", "select"},
		Poll:       "1 min",
		External:   true,
		Concurrent: true,
		Notes: []string{
			"Results are streamed, whatever their size. They go on once the query has ended and its transaction is committed, so a query that fails midway gives none.",
			sqlNote,
			"Guarantee, for SQL that changes the database: at least once. FlowFiles whose statements only change rows share one commit, and a bad one fails alone.",
		},
		Properties: slices.Concat([]component.Property{
			poolProperty(poolKey),
			{Key: "sql_query", OlderKeys: []string{"SQL select query"}, Kind: component.Expression, Help: "The statements, with semicolons between. The default is the content."},
			{Key: "sql_pre_query", Kind: component.Expression, Help: "Statements to run first, in the same transaction. Their results are dropped."},
			{Key: "sql_post_query", Kind: component.Expression, Help: "The same, to run last."},
			writerProperty,
			timeLimitProperty(),
			{
				Key: "content_output_strategy", Kind: component.Choice, Default: "empty", Choices: []string{"empty", "original"},
				Help: "The content after SQL that has no result, such as an INSERT: no records, or what came in.",
			},
		}, formatProperties("esql-max-rows", normalizeKey)),
		Relationships: []component.Relationship{
			{Name: component.Success, Help: "The results, with the attributes of the incoming FlowFile."},
			{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles whose SQL failed or ran out of time, with the cause in `error.message`."},
		},
		Writes: slices.Concat([]component.WrittenAttribute{
			{Name: "executesql.row.count", Help: "The number of rows in the FlowFile."},
			{Name: "executesql.resultset.index", Help: "The number of the result, from 0."},
			{Name: "executesql.query.duration", Help: "The sum of the next two."},
			{Name: "executesql.query.executiontime", Help: "The milliseconds until the first result began."},
			{Name: "executesql.query.fetchtime", Help: "The milliseconds from then until the last had ended."},
			{Name: "input.flowfile.uuid", Help: "The incoming FlowFile."},
			{Name: "executesql.error.message", Help: "The cause of a failure."},
		}, resultAttributes, refusalAttributes),
		NewProcessor: func(config *component.Config) (component.Processor, error) { return newExecute(config, writer) },
	}
}

const executeBatch = 4096

type execute struct {
	dispatcher
	format        *format
	scripts       scripts
	before, after []*sqltext.Statement
	keepContent   bool

	session component.Session
	// last is what the last attempt returned. FlowFiles that share an attempt have no results.
	last *timedResults
	err  error
}

type timedResults struct {
	results
	start, first, end time.Time
}

func (t *timedResults) Begin(columns []column.Column) error {
	if len(t.sets) == 0 {
		t.first = time.Now()
	}
	return t.results.Begin(columns)
}

func newExecute(config *component.Config, writer writerOf) (component.Processor, error) {
	p := &execute{
		dispatcher:  dispatcher{pooled: newPooled(config.Service(poolKey), config.Duration("max_wait_time")), blocks: func(error) bool { return false }},
		keepContent: config.Text("content_output_strategy") == "original",
	}
	var errs [4]error
	p.format, errs[0] = newFormat(config, writer)
	p.scripts, errs[1] = newScripts(config, "sql_query", p.client.Dialect)
	p.before, errs[2] = parseProperty(config, "sql_pre_query", p.client.Dialect)
	p.after, errs[3] = parseProperty(config, "sql_post_query", p.client.Dialect)
	return p, cmp.Or(errs[:]...)
}

func (p *execute) Start(env component.Env) error {
	if env.Polled && p.scripts.fixed == nil {
		return errors.New("nothing is routed to this processor, so it needs sql_query")
	}
	return p.pooled.Start(env)
}

func (p *execute) Process(ctx context.Context, s component.Session) error {
	p.session, p.err = s, nil
	err := p.dispatch(ctx, s, p, func() ([]job, error) {
		if p.env.Polled {
			// It belongs to no session, and only lends the query its lack of attributes.
			return []job{{file: &component.FlowFile{}}}, nil
		}
		return jobsOf(s.Take(executeBatch)), nil
	})
	return cmp.Or(err, p.err)
}

func (p *execute) manner(conn *db.Conn, j job) manner {
	script, err := p.scripts.of(p.session, j.file)
	if err != nil {
		return alone
	}
	how := mannerOf(conn, script, j.file)
	if len(p.before)+len(p.after) > 0 {
		return max(how, alone)
	}
	return how
}

func (p *execute) attempt(_ context.Context, conn *db.Conn, jobs []job) (err error) {
	r := &timedResults{results: results{format: p.format, session: p.session, attributes: jobs[0].file.Attributes}, start: time.Now()}
	defer r.discard()
	if p.last = r; len(jobs) > 1 {
		err = p.writeAll(conn, jobs)
	} else {
		err = p.query(conn, jobs[0].file, r)
	}
	r.end = time.Now()
	return err
}

func (p *execute) writeAll(conn *db.Conn, jobs []job) error {
	line := pipeline{conn: conn}
	for _, j := range jobs {
		script, err := p.scripts.of(p.session, j.file)
		if err == nil {
			err = line.add(script, j.file)
		}
		if err != nil {
			return err
		}
	}
	return line.flush()
}

func (p *execute) query(conn *db.Conn, f *component.FlowFile, r *timedResults) error {
	script, err := p.scripts.of(p.session, f)
	if err != nil {
		return err
	}
	if err := runScript(conn, p.before, f, db.Discard{}); err != nil {
		return fmt.Errorf("sql_pre_query: %w", err)
	}
	if err := runScript(conn, script, f, r); err != nil {
		return err
	}
	if err := runScript(conn, p.after, f, db.Discard{}); err != nil {
		return fmt.Errorf("sql_post_query: %w", err)
	}
	return r.finish()
}

func (p *execute) succeed(f *component.FlowFile) {
	r, s := p.last, p.session
	if len(r.sets) == 0 {
		p.passOn(f)
		return
	}
	create := func() *component.FlowFile { return s.Fork(f) }
	if p.env.Polled {
		create = p.received(s)
	}
	for i, set := range r.sets {
		shared := append(r.durations(), component.Attribute{Name: "executesql.resultset.index", Value: strconv.Itoa(i)})
		if !p.env.Polled {
			shared = append(shared, component.Attribute{Name: "input.flowfile.uuid", Value: f.ID.String()})
		}
		p.err = cmp.Or(p.err, r.emit(set, create, "executesql.row.count", shared))
	}
	if !p.env.Polled {
		s.Remove(f)
	}
}

func (p *pooled) received(s component.Session) func() *component.FlowFile {
	return func() *component.FlowFile {
		f := s.Create()
		f.Event = component.Event{Kind: component.EventReceive, Detail: p.client.Location}
		return f
	}
}

var noFields = &records.Schema{}

// passOn follows SQL that had no result.
func (p *execute) passOn(f *component.FlowFile) {
	if p.env.Polled {
		f = p.session.Create()
	}
	if !p.keepContent {
		// The change is committed, so a writer that cannot say "no records" must not fail the FlowFile.
		f.Content = component.Content{}
		if sink, err := p.format.output.Begin(p.session, f, noFields); err == nil {
			p.err = cmp.Or(p.err, sink.Finish())
			sink.Discard()
		}
	}
	f.SetAll(append(p.last.durations(), component.Attribute{Name: "executesql.row.count", Value: "0"}))
	p.sent(p.session, f)
}

func (t *timedResults) durations() []component.Attribute {
	running, fetching := t.end.Sub(t.start).Milliseconds(), int64(0)
	if len(t.sets) > 0 {
		running, fetching = t.first.Sub(t.start).Milliseconds(), t.end.Sub(t.first).Milliseconds()
	}
	return []component.Attribute{
		{Name: "executesql.query.duration", Value: strconv.FormatInt(running+fetching, 10)},
		{Name: "executesql.query.executiontime", Value: strconv.FormatInt(running, 10)},
		{Name: "executesql.query.fetchtime", Value: strconv.FormatInt(fetching, 10)},
	}
}

func (p *execute) fail(f *component.FlowFile, cause error) {
	if p.env.Polled {
		p.session.Report(cause)
		return
	}
	f.Set("executesql.error.message", cause.Error())
	failWithState(p.session, f, cause)
}
