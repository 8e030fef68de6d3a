// Package duck is the bridge between Arrow batches and embedded DuckDB.
//
// The driver's Arrow views give wrong answers, so FLOWFILE is a table function
// with projection and a cursor for each scan. Values are copied in both
// directions: DuckDB never holds a pointer into Go's memory.
package duck

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"penstock/component"
	"penstock/sqlproc/headstart"
)

// Options limit a database. With no SpillDir, a query must fit in Memory.
type Options struct {
	SpillDir string
	Memory   int64
}

// DB is an in-memory database that can reach no file and load no extension.
type DB struct {
	options Options
	handle  mapping.Database
	refs    refs
	users   int
	// lasting is set for the first, which stays open for ConnectParser.
	lasting bool
	define  func() error
	// conns finds the Conn that a callback is for, by DuckDB's id for it.
	conns sync.Map
}

func newDB(handle unsafe.Pointer, lasting bool) *DB {
	db := &DB{handle: mapping.Database{Ptr: handle}, lasting: lasting}
	db.define = sync.OnceValue(db.addDefinitions)
	return db
}

// first parses queries before any options are known, and then serves the first Open, which spares opening a second.
var first = sync.OnceValues(func() (*DB, error) {
	handle, err := headstart.First()
	return newDB(handle, true), err
})

// ConnectParser returns a connection that is only good for SyntaxTree.
func ConnectParser() (*Conn, error) {
	db, err := first()
	if err != nil {
		return nil, fmt.Errorf("starting the SQL engine: %w", err)
	}
	go db.define() //nolint:errcheck // Open gets the error
	return db.Connect()
}

// Processors with the same options share a database, and so one memory limit.
var (
	sharedMu   sync.Mutex
	shared     = map[Options]*DB{}
	firstTaken bool
)

// Open returns the database for options. Each Open needs a Close.
func Open(options Options) (db *DB, err error) {
	sharedMu.Lock()
	defer sharedMu.Unlock()
	if db = shared[options]; db == nil {
		if db, err = start(options); err != nil {
			return nil, fmt.Errorf("starting the SQL engine: %w", err)
		}
		shared[options] = db
	}
	db.users++
	return db, nil
}

func start(options Options) (db *DB, err error) {
	if firstTaken {
		var handle unsafe.Pointer
		handle, err = headstart.Open()
		db = newDB(handle, false)
	} else {
		db, err = first()
	}
	if firstTaken = true; err != nil {
		return nil, err
	}
	if db.options, err = options, db.define(); err == nil {
		err = db.withConn(func(conn *Conn) error {
			return conn.exec(fmt.Sprintf(confinement, options.Memory, QuoteText(options.SpillDir)))
		})
	}
	if err != nil {
		db.stop()
	}
	return db, err
}

// Close gives up one use of the database.
func (db *DB) Close() {
	sharedMu.Lock()
	defer sharedMu.Unlock()
	if db.users--; db.users == 0 {
		delete(shared, db.options)
		db.stop()
	}
}

func (db *DB) stop() {
	if !db.lasting {
		mapping.Close(&db.handle)
		db.refs.free()
	}
}

// setup runs once. The macros are what package query rewrites references to. With no
// swapping of join sides, a test against a subquery keeps the rows in order. Text takes 50 times as long
// to become a decimal of more than 18 digits as a shorter one, so common numbers go another way.
const setup = `
create macro penstock_as(x, example) as cast_to_type(x, example);
create macro penstock_text(x, trimmed) as case when trimmed then rtrim(rtrim(x::varchar, '0'), '.') else x::varchar end;
create macro penstock_json(x, unused) as x ->> '$';
create macro penstock_is_number(x) as regexp_full_match(x::varchar, '\s*[-+]?(\d{1,26}(\.\d{0,12})?|\.\d{1,12})\s*');
create macro penstock_number(x, name) as case
	when regexp_full_match(x::varchar, '-?\d{1,12}(\.\d{1,6})?') then x::varchar::decimal(18, 6)::decimal(38, 12)
	when x is null or penstock_is_number(x) then x::varchar::decimal(38, 12)
	else error('the query uses ' || name || ' as a number, but it holds ''' || left(x::varchar, 80) ||
		'''; set the reader''s decimal_separator or null_values, or write try_cast(' || name || ' as double), or ' || name || '::varchar for text') end;
create macro penstock_doubtful(x, name) as case when regexp_matches(x::varchar, '[.,]')
	then error('the query uses ' || name || ' as a number, but ' || x ||
		' is one number with a decimal point and another with a decimal comma; set the reader''s decimal_separator to "." or ",", or write ' || name || '::varchar for text')
	else penstock_number(x, name) end;
create macro penstock_date(x, name) as case when x is null or regexp_matches(x::varchar, '^\d{4}-\d\d-\d\d') then x::varchar
	else error('the query uses ' || name || ' as a date, but it holds ''' || left(x::varchar, 80) ||
		'''; set the reader''s date_format or timestamp_format, or convert it with strptime, or write ' || name || '::varchar for text') end;
create macro penstock_boolean(x, name) as case when lower(x) in ('yes', 'no', 'y', 'n', 't', 'f', '1', '0')
	then error('the query uses ' || name || ' as a boolean, but it holds ''' || x || '''; set the CSV reader''s true_values and false_values') else lower(x) end;
create macro penstock_rank(x, unused) as case when x is not null then row(try_cast(x as double), x) end;
create macro penstock_of_json(x, mark) as x ->> '$';
create macro penstock_of_number(x, name, mark) as penstock_number(x, name);
create macro penstock_of_type(x, example, mark) as cast_to_type(x, example);
create macro penstock_of_spelling(unused, x, mark) as x;
create macro penstock_of_code(x, mark) as case when regexp_full_match(x::varchar, '-?\d{1,18}') then x::varchar::bigint::varchar
	when penstock_is_number(x) then penstock_text(penstock_number(x, ''), true) else x::varchar end;
create macro penstock_of_rank(x, mark) as case when abs(try_cast(x::varchar as double)) < 1e15 then row(x::varchar::double, 0::hugeint, '')
	when isfinite(try_cast(x::varchar as double)) then row(x::varchar::double, try_cast(x::varchar as hugeint), '')
	when x is not null then row('inf'::double, 0::hugeint, x::varchar) end;
set global TimeZone = 'UTC';
set global disabled_optimizers = 'build_side_probe_side'`

const confinement = `
set global memory_limit = '%dB';
set global temp_directory = %s;
set global allowed_configs = ['enable_caching_operators'];
set global enable_external_access = false;
set global lock_configuration = true`

func (db *DB) withConn(use func(*Conn) error) error {
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(conn)
}

func (db *DB) addDefinitions() error {
	return db.withConn(func(conn *Conn) error {
		err := db.registerTable(conn.handle)
		for i := range functions {
			err = cmp.Or(err, db.registerFunction(conn.handle, &functions[i]))
		}
		if err != nil {
			return err
		}
		return conn.exec(functionMacros() + setup)
	})
}

const outOfMemory = "Out of Memory Error"

// IsExhausted reports whether err is for want of memory, or of disk to spill to.
func IsExhausted(err error) bool {
	return err != nil && (strings.HasPrefix(err.Error(), outOfMemory) || component.IsOutage(err))
}

// describe drops the excerpt that DuckDB adds, which shows SQL that the user did not write.
func describe(message string) error {
	message, _, _ = strings.Cut(message, "\n\nLINE ")
	message, _, _ = strings.Cut(message, "\n\tCandidate functions:")
	if strings.HasPrefix(message, outOfMemory) {
		message, _, _ = strings.Cut(message, "\n")
		if strings.Contains(message, "failed to offload") {
			return component.Outage(errors.New("no space left for a query's temporary files"))
		}
		message += "; raise sql_memory under settings in the flow, or --memory for penstock query"
	}
	if strings.Contains(message, "Overflow in multiplication of DECIMAL(38)") || strings.Contains(message, "Needed scale") {
		message = "an exact product has more than 38 digits; cast a factor, as in x::double * y"
	}
	err := errors.New(strings.Join(strings.Fields(message), " "))
	if strings.HasPrefix(message, "IO Error") {
		return component.Outage(err)
	}
	return err
}
