package duck

/*
#cgo CFLAGS: -fexceptions
#include <stdlib.h>

#include "scan.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"runtime/cgo"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"penstock/records"
)

const (
	// TableName is the table of the records, in any case.
	TableName    = "flowfile"
	scanFunction = "penstock_scan"
	chunkRows    = 2048
	// The planner gets a fixed, large estimate, as one plan serves contents of every size.
	estimatedRows = 1 << 20
	// A join keeps the smaller side in memory, which must be the reference table.
	estimatedReferenceRows = 1 << 10
)

func (db *DB) registerTable(conn mapping.Connection) error {
	function := mapping.CreateTableFunction()
	defer mapping.DestroyTableFunction(&function)
	mapping.TableFunctionSetName(function, scanFunction)
	mapping.TableFunctionSetExtraInfo(function, db.refs.add(db), nil)
	withType(mapping.TypeVarchar, func(name mapping.LogicalType) { mapping.TableFunctionAddParameter(function, name) })
	mapping.TableFunctionSupportsProjectionPushdown(function, true)
	mapping.TableFunctionSetBind(function, C.penstockBind)
	mapping.TableFunctionSetInit(function, C.penstockInit)
	mapping.TableFunctionSetFunction(function, C.penstock_scan)
	if mapping.RegisterTableFunction(conn, function) == mapping.StateError {
		return errors.New("cannot register the FLOWFILE table")
	}
	mapping.AddReplacementScan(db.handle, C.penstockReplace, nil, nil)
	return nil
}

// refs stand for Go values in C memory, where DuckDB may keep them.
type refs []unsafe.Pointer

func (r *refs) add(value any) unsafe.Pointer {
	cell := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(cell), *r = cgo.NewHandle(value), append(*r, cell)
	return cell
}

func (r refs) free() {
	for _, cell := range r {
		(*cgo.Handle)(cell).Delete()
		C.free(cell)
	}
}

func deref[T any](cell unsafe.Pointer) T { return (*cgo.Handle)(cell).Value().(T) }

// slot is a place among the tables of whichever statement a connection has under way.
type slot struct {
	*Conn
	table int
}

// IsTableName matches the names that a table may have. DuckDB takes others for files.
var IsTableName = regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString

//export penstockReplace
func penstockReplace(pointer unsafe.Pointer, name *C.char, _ unsafe.Pointer) {
	if info := (mapping.ReplacementScanInfo{Ptr: pointer}); IsTableName(C.GoString(name)) {
		value := mapping.CreateVarchar(Fold(C.GoString(name)))
		defer mapping.DestroyValue(&value)
		mapping.ReplacementScanSetFunctionName(info, scanFunction)
		mapping.ReplacementScanAddParameter(info, value)
	}
}

//export penstockBind
func penstockBind(pointer unsafe.Pointer) {
	info := mapping.BindInfo{Ptr: pointer}
	var client mapping.ClientContext
	mapping.TableFunctionGetClientContext(info, &client)
	caller, _ := deref[*DB](mapping.BindGetExtraInfo(info)).conns.Load(connectionID(client))
	c, value := caller.(*Conn), mapping.BindGetParameter(info, 0)
	defer mapping.DestroyValue(&value)
	wanted := mapping.GetVarchar(value)
	at := slices.IndexFunc(c.tables, func(t Table) bool { return t.Name == wanted })
	if at < 0 {
		mapping.BindSetError(info, "there is no table "+wanted)
		return
	}
	for i, name := range Names(c.tables[at].Fields) {
		logical := logicalType(&c.tables[at].Fields[i].Type)
		mapping.BindAddResultColumn(info, name, logical)
		mapping.DestroyLogicalType(&logical)
	}
	if wanted == TableName {
		mapping.BindSetCardinality(info, estimatedRows, false)
	} else {
		mapping.BindSetCardinality(info, estimatedReferenceRows, false)
	}
	for len(c.slots) <= at {
		c.slots.add(slot{c, len(c.slots)})
	}
	mapping.BindSetBindData(info, c.slots[at], nil)
}

//export penstockInit
func penstockInit(pointer unsafe.Pointer) {
	info := mapping.InitInfo{Ptr: pointer}
	c := deref[slot](mapping.InitGetBindData(info))
	cur := &cursor{}
	for i := range mapping.InitGetColumnCount(info) {
		if column := mapping.InitGetColumnIndex(info, i); column < mapping.IdxT(len(c.tables[c.table].Fields)) {
			cur.columns, cur.vectors = append(cur.columns, int(column)), append(cur.vectors, i)
		}
	}
	cur.dictionaries = make([]dictionary, len(cur.columns))
	number := (*int64)(C.malloc(C.sizeof_int64_t))
	*number = int64(len(c.cursors))
	c.cursors = append(c.cursors, cur)
	mapping.InitSetInitData(info, unsafe.Pointer(number), C.free)
}

// penstockStep fills a chunk, unless it first sets next to memory that the chunk needs and returns true.
//
//export penstockStep
func penstockStep(pointer, chunk unsafe.Pointer, next *C.penstock_allocation) (more C.bool) {
	info := mapping.FunctionInfo{Ptr: pointer}
	c := deref[slot](mapping.FunctionGetBindData(info))
	defer func() {
		// A panic must not unwind through DuckDB's frames.
		if cause := recover(); cause != nil {
			c.scanErr = fmt.Errorf("internal error (panic): %v", cause)
		}
		if c.scanErr != nil {
			more = false
			mapping.FunctionSetError(info, "reading failed")
		}
	}()
	cur := c.cursors[*(*int64)(mapping.FunctionGetInitData(info))]
	if !cur.filling && c.scanErr == nil {
		c.scanErr = cur.start(c.scan, c.table, mapping.DataChunk{Ptr: chunk})
	}
	if len(cur.needs) == 0 {
		cur.fill(mapping.DataChunk{Ptr: chunk})
		return false
	}
	need := cur.needs[0]
	if cur.needs = cur.needs[1:]; need.text != nil {
		cur.pinned.Pin(need.text)
	}
	next.vector, next.text, next.size = need.vector.Ptr, unsafe.Pointer(need.text), C.uint64_t(need.size)
	return true
}

// cursor cuts the batches of one scan into chunks.
type cursor struct {
	columns      []int
	vectors      []mapping.IdxT
	dictionaries []dictionary

	source      Cursor
	ended       bool
	batch       []arrow.Array
	offset, end int

	filling bool
	needs   []allocation
	pinned  runtime.Pinner
}

func (cur *cursor) rows() int { return min(cur.end-cur.offset, chunkRows) }

func (cur *cursor) start(scan Scan, table int, chunk mapping.DataChunk) (err error) {
	if cur.offset == cur.end && !cur.ended {
		if cur.source == nil {
			cur.source = scan(table, cur.columns)
		}
		cur.offset = 0
		if cur.batch, cur.end, err = cur.source.Next(); err != nil || cur.end == 0 {
			cur.close()
		}
	}
	for i, values := range cur.batch {
		vector := mapping.DataChunkGetVector(chunk, cur.vectors[i])
		if coded, ok := values.(*records.Coded); ok {
			cur.needs = cur.dictionaries[i].allocations(cur.needs, vector, coded.Values)
		} else {
			cur.needs = allocations(cur.needs, vector, values, cur.offset, cur.rows())
		}
	}
	cur.filling = true
	return err
}

func (cur *cursor) fill(chunk mapping.DataChunk) {
	cur.pinned.Unpin()
	for i, values := range cur.batch {
		vector := mapping.DataChunkGetVector(chunk, cur.vectors[i])
		if coded, ok := values.(*records.Coded); ok {
			cur.dictionaries[i].point(vector, coded, cur.offset, cur.rows())
		} else {
			fillVector(vector, values, cur.offset, cur.rows())
		}
	}
	mapping.DataChunkSetSize(chunk, mapping.IdxT(cur.rows()))
	cur.offset, cur.filling = cur.offset+cur.rows(), false
}

func (cur *cursor) close() {
	if cur.source != nil {
		cur.source.Close()
	}
	cur.pinned.Unpin()
	for i := range cur.dictionaries {
		cur.dictionaries[i].close()
	}
	*cur = cursor{ended: true}
}
