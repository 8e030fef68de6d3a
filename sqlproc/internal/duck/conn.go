package duck

import (
	"context"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"penstock/records"
)

// Conn runs one statement at a time.
type Conn struct {
	// Attribute answers attribute(name) for a row of FLOWFILE, or for -1 where the statement has all the rows.
	Attribute func(row int, name string) (string, bool)

	handle mapping.Connection
	db     *DB
	id     mapping.IdxT
	slots  refs
	parser *Statement

	// What the table function serves to the statement under way.
	tables  []Table
	scan    Scan
	cursors []*cursor
	scanErr error
}

// Table is FLOWFILE or a reference table. Name is folded, and SQL knows the fields by their Names.
type Table struct {
	Name   string
	Fields []records.Field
}

// Scan starts a pass over the given columns of one of a statement's tables.
type Scan func(table int, columns []int) Cursor

// Cursor yields typed columns, which may be coded. They are copied before the next call. After the last rows it yields none.
type Cursor interface {
	Next() (columns []arrow.Array, rows int, err error)
	Close()
}

// Connect opens a connection.
func (db *DB) Connect() (*Conn, error) {
	c := &Conn{db: db}
	if mapping.Connect(db.handle, &c.handle) == mapping.StateError {
		return nil, errors.New("cannot connect to the SQL engine")
	}
	var client mapping.ClientContext
	mapping.ConnectionGetClientContext(c.handle, &client)
	c.id = connectionID(client)
	db.conns.Store(c.id, c)
	// After a long IN list, which becomes a join, a filter would let large chunks overtake small ones.
	if err := c.exec("set enable_caching_operators = false"); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// connectionID also frees client.
func connectionID(client mapping.ClientContext) mapping.IdxT {
	defer mapping.DestroyClientContext(&client)
	return mapping.ClientContextGetConnectionId(client)
}

// Close closes the connection. Its statements must be closed first.
func (c *Conn) Close() {
	if c.parser != nil {
		c.parser.Close()
	}
	mapping.Disconnect(&c.handle)
	c.db.conns.Delete(c.id)
	c.slots.free()
}

func (c *Conn) exec(sql string) error {
	var result mapping.Result
	defer mapping.DestroyResult(&result)
	if mapping.Query(c.handle, sql, &result) == mapping.StateError {
		return describe(mapping.ResultError(&result))
	}
	return nil
}

// SyntaxTree returns DuckDB's JSON form of sql, or of its syntax error.
func (c *Conn) SyntaxTree(sql string) (tree []byte, err error) {
	if c.parser == nil {
		if c.parser, err = c.Prepare("select json_serialize_sql(?::varchar, skip_null := true, skip_empty := true)::varchar", nil); err != nil {
			return nil, err
		}
	}
	if mapping.BindVarcharLength(c.parser.handle, 1, sql, mapping.IdxT(len(sql))) == mapping.StateError {
		return nil, errors.New("the query is not valid UTF-8 text")
	}
	err = c.parser.Run(context.Background(), nil, func(columns []arrow.Array, _ int) error {
		tree = []byte(columns[0].ValueStr(0))
		return nil
	})
	return tree, err
}

// Statement is a prepared SELECT.
type Statement struct {
	Columns []Column
	conn    *Conn
	handle  mapping.PreparedStatement
	tables  []Table
}

// Prepare binds sql to tables.
func (c *Conn) Prepare(sql string, tables []Table) (*Statement, error) {
	s := &Statement{conn: c, tables: tables}
	c.tables = tables
	if mapping.Prepare(c.handle, sql, &s.handle) == mapping.StateError {
		defer s.Close()
		return nil, describe(mapping.PrepareError(s.handle))
	}
	if mapping.PreparedStatementType(s.handle) != mapping.StatementTypeSelect {
		s.Close()
		return nil, errors.New("only a SELECT can be run")
	}
	for i := range mapping.PreparedStatementColumnCount(s.handle) {
		s.Columns = append(s.Columns, newColumn(mapping.PreparedStatementColumnName(s.handle, i), mapping.PreparedStatementColumnLogicalType(s.handle, i)))
	}
	return s, nil
}

// Close frees the statement.
func (s *Statement) Close() { mapping.DestroyPrepare(&s.handle) }

// Run streams the result to emit. No column may need a cast.
func (s *Statement) Run(ctx context.Context, scan Scan, emit func(columns []arrow.Array, rows int) error) error {
	c := s.conn
	c.tables, c.scan, c.scanErr = s.tables, scan, nil
	defer c.closeCursors()
	defer c.interruptOn(ctx)()

	var result mapping.Result
	defer mapping.DestroyResult(&result)
	state := bindings.ExecutePreparedStreaming(s.handle, &result)
	for state != mapping.StateError {
		chunk := mapping.FetchChunk(result)
		if chunk.Ptr == nil {
			break
		}
		if err := readChunk(chunk, s.Columns, emit); err != nil {
			return err
		}
	}
	switch message := mapping.ResultError(&result); {
	case c.scanErr != nil:
		return c.scanErr
	case ctx.Err() != nil:
		return ctx.Err()
	case message != "" || state == mapping.StateError:
		return describe(message)
	}
	return nil
}

// interruptOn stops the running statement when ctx ends, until the returned function is called.
func (c *Conn) interruptOn(ctx context.Context) func() {
	var interrupting sync.WaitGroup
	interrupting.Add(1)
	stop := context.AfterFunc(ctx, func() {
		defer interrupting.Done()
		mapping.Interrupt(c.handle)
	})
	return func() {
		if !stop() {
			interrupting.Wait()
		}
	}
}

func (c *Conn) closeCursors() {
	for _, cur := range c.cursors {
		cur.close()
	}
	c.cursors, c.scan = nil, nil
}
