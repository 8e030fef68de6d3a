package database

import (
	"context"

	"penstock/component"
	"penstock/connectors/database/internal/db"
	"penstock/connectors/database/internal/sqltext"
)

// PutSQL declares PutSQL.
var PutSQL = &component.Spec{
	Type:     "PutSQL",
	NiFi:     origins["PutSQL"],
	Summary:  "Runs SQL that changes a database, for each FlowFile.",
	Tags:     []string{"database", "sql", "destination", "insert", "update"},
	External: true,
	Notes: []string{
		atLeastOnce,
		"The statements of a FlowFile are one transaction, as far as the server can roll them back. Many FlowFiles share one commit, and a bad one fails alone.",
		sqlNote,
		"A `?` or `${}` that goes straight into a column, in VALUES or SET, fails the FlowFile if the column would cut or round it.",
	},
	Properties: []component.Property{
		poolProperty(jdbcPoolKey),
		{Key: "sql_statement", OlderKeys: []string{"putsql-sql-statement"}, Kind: component.Expression, Help: "The statements, with semicolons between. The default is the content."},
		{
			Key: "support_fragmented_transactions", Kind: component.Bool, Default: "true",
			Help: "Wait for all `fragment.count` FlowFiles of a `fragment.identifier`, and run them in the order of `fragment.index`. They succeed or fail together.",
		},
		{Key: "transaction_timeout", Kind: component.Duration, Default: "10 min", Help: "How long to wait for the next fragment before failing those that have come."},
		{Key: "batch_size", Kind: component.Count, Default: "4096", Help: "The most FlowFiles to take for one commit."},
		{Key: "obtain_generated_keys", Kind: component.Bool, Default: "false", Help: "Set `sql.generated.key`. Each statement then takes its own round trip."},
		rollbackProperty,
	},
	Relationships: destinationRelationships("FlowFiles whose statements are committed."),
	Writes: append([]component.WrittenAttribute{
		{Name: "sql.generated.key", Help: "The number that an INSERT gave its first row, or on PostgreSQL the first value of its own RETURNING."},
	}, refusalAttributes...),
	NewProcessor: newPutSQL,
}

type putSQL struct {
	dispatcher
	scripts   scripts
	fragments *fragments
	batch     int
	wantKeys  bool

	session component.Session
	// keys has one for each FlowFile of the last attempt, if they are wanted.
	keys []string
}

func newPutSQL(config *component.Config) (_ component.Processor, err error) {
	p := &putSQL{
		dispatcher: newWriter(newPooled(config.Service(jdbcPoolKey), 0), config),
		batch:      config.Count("batch_size"), wantKeys: config.Bool("obtain_generated_keys"),
	}
	if config.Bool("support_fragmented_transactions") {
		p.fragments = &fragments{timeout: config.Duration("transaction_timeout"), groups: map[string]*group{}}
	}
	p.scripts, err = newScripts(config, "sql_statement", p.client.Dialect)
	return p, err
}

func (p *putSQL) Reset() {
	if p.dispatcher.Reset(); p.fragments != nil {
		clear(p.fragments.groups)
	}
}

func (p *putSQL) Process(ctx context.Context, s component.Session) error {
	p.session = s
	return p.dispatch(ctx, s, p, func() ([]job, error) {
		if p.fragments == nil {
			return jobsOf(s.Take(p.batch)), nil
		}
		return p.fragments.gather(s, s.Take(p.batch))
	})
}

func (p *putSQL) manner(conn *db.Conn, j job) manner {
	most := shared
	if err := j.each(p.session, func(f *component.FlowFile) error {
		script, err := p.scripts.of(p.session, f)
		most = max(most, mannerOf(conn, script, f))
		return err
	}); err != nil || most == bare && j.file == nil {
		return alone
	}
	return most
}

func (p *putSQL) attempt(_ context.Context, conn *db.Conn, jobs []job) error {
	p.keys = nil
	line := pipeline{conn: conn}
	run := func(f *component.FlowFile) error {
		script, err := p.scripts.of(p.session, f)
		if err != nil {
			return err
		} else if p.wantKeys {
			return p.runForKey(conn, script, f)
		}
		return line.add(script, f)
	}
	for _, j := range jobs {
		if err := j.each(p.session, run); err != nil {
			return err
		}
	}
	return line.flush()
}

func (p *putSQL) runForKey(conn *db.Conn, script []*sqltext.Statement, f *component.FlowFile) error {
	var key string
	for _, statement := range script {
		bound, err := bind(conn, statement, f)
		if err != nil {
			return err
		}
		inserts := statement.Verb == "insert" || statement.Verb == "replace"
		if table, _ := tableOf(conn, statement, f); table != nil && inserts && !statement.Returns && conn.Dialect == sqltext.Postgres {
			for _, c := range table.Columns {
				if c.Counter {
					bound.SQL += " RETURNING " + conn.Dialect.Name(c.Name)
					break
				}
			}
		}
		outcomes, err := conn.Exec([]sqltext.Bound{bound})
		if err != nil {
			return err
		} else if inserts && key == "" {
			key = outcomes[0].Key
		}
	}
	p.keys = append(p.keys, key)
	return nil
}

func (p *putSQL) succeed(f *component.FlowFile) {
	if p.wantKeys {
		if p.keys[0] != "" {
			f.Set("sql.generated.key", p.keys[0])
		}
		p.keys = p.keys[1:]
	}
	p.sent(p.session, f)
}

func (p *putSQL) fail(f *component.FlowFile, cause error) { failWithState(p.session, f, cause) }
