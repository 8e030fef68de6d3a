package records

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Coding is a Block that may hold a field as a dictionary.
type Coding interface {
	// Coded is Column, but may give a *Coded.
	Coded(field *Field, rows []int32) (arrow.Array, error)
}

// Coded is a column that has, for each row, the place of its value among Values. Only those can be null.
type Coded struct {
	*array.Int32
	// Values are scalars, and are the same array for many batches.
	Values arrow.Array
}

// NewCoded copies nothing.
func NewCoded(codes []int32, values arrow.Array) *Coded {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(codes))}
	return &Coded{array.NewInt32Data(array.NewData(arrow.PrimitiveTypes.Int32, len(codes), buffers, nil, 0, 0)), values}
}
