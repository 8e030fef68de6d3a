package duck

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"penstock/records"
)

// dictionary is DuckDB's copy of the values of a coded column. A chunk refers to it, and has only the codes.
type dictionary struct {
	values arrow.Array
	vector mapping.Vector
	codes  mapping.SelectionVector
	filled bool
}

// allocations makes room for values, unless it has them, and appends what point will need.
func (d *dictionary) allocations(needs []allocation, like mapping.Vector, values arrow.Array) []allocation {
	if d.values == values {
		return needs
	}
	d.close()
	logical := mapping.VectorGetColumnType(like)
	defer mapping.DestroyLogicalType(&logical)
	// With room for less than a chunk, the mask of nulls would be shorter than DuckDB takes it to be.
	d.values, d.vector, d.codes = values, mapping.CreateVector(logical, mapping.IdxT(max(values.Len(), chunkRows))), mapping.CreateSelectionVector(chunkRows)
	return allocations(needs, d.vector, values, 0, values.Len())
}

// point makes vector the values at codes.
func (d *dictionary) point(vector mapping.Vector, column *records.Coded, offset, rows int) {
	if !d.filled {
		fillVector(d.vector, d.values, 0, d.values.Len())
		d.filled = true
	}
	copy(unsafe.Slice((*int32)(unsafe.Pointer(mapping.SelectionVectorGetDataPtr(d.codes))), rows), column.Int32Values()[offset:])
	mapping.VectorReferenceVector(vector, d.vector)
	mapping.SliceVector(vector, d.codes, mapping.IdxT(rows))
}

// close leaves the memory to the vectors that still refer to it.
func (d *dictionary) close() {
	mapping.DestroyVector(&d.vector)
	mapping.DestroySelectionVector(&d.codes)
	*d = dictionary{}
}
