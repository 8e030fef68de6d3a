package datum

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"penstock/records"
)

// ErrShort says that the bytes end inside a value.
var ErrShort = errors.New("the data ends inside a value; is it complete, and is this its schema?")

// maxExpansion bounds the text that the nested values of one table stand for, as a null takes no bytes and a name none.
const maxExpansion = 256 << 20

var (
	errExpansion = fmt.Errorf("the values of one block stand for more than the limit of %d MB", maxExpansion>>20)
	errNesting   = fmt.Errorf("values are nested deeper than the limit of %d levels", records.MaxNesting)
)

// Long reads a number and returns its size, which is 0 if data ends first and negative if it is no number.
func Long(data []byte) (n int64, size int) {
	if len(data) > 0 && data[0] < 0x80 {
		return int64(data[0]>>1) ^ -int64(data[0]&1), 1
	}
	return binary.Varint(data)
}

// walker checks encoded values.
type walker struct {
	data      []byte
	expansion int
	err       error
}

// fail returns the position that stands for an error.
func (w *walker) fail(err error) int {
	w.err = err
	return -1
}

func (w *walker) misfit(format string, args ...any) int {
	return w.fail(fmt.Errorf(format+"; the data is damaged or has another schema", args...))
}

func (w *walker) long(pos int) (n int64, end int) {
	n, size := Long(w.data[pos:])
	if size > 0 {
		return n, pos + size
	} else if size == 0 {
		return 0, w.fail(ErrShort)
	}
	return 0, w.misfit("a number has more than 64 bits")
}

func (w *walker) span(pos int, size int64) int {
	if size < 0 {
		return w.misfit("a length is negative")
	} else if size > int64(len(w.data)-pos) {
		return w.fail(ErrShort)
	}
	return pos + int(size)
}

func (w *walker) text(pos int) int {
	size, start := w.long(pos)
	if start < 0 {
		return -1
	}
	end := w.span(start, size)
	if end >= 0 && !utf8.Valid(w.data[start:end]) {
		return w.misfit("a string is not UTF-8")
	}
	return end
}

// skip returns the end of the value at pos, or -1.
func (w *walker) skip(n *node, pos, depth int) int {
	switch n.kind {
	case null:
		return pos
	case text:
		return w.text(pos)
	case float:
		return w.span(pos, 4)
	case double:
		return w.span(pos, 8)
	case fixed:
		return w.bytes(n, pos, int64(n.size))
	case boolean:
		if pos < len(w.data) && w.data[pos] > 1 {
			return w.misfit("a boolean is neither 0 nor 1")
		}
		return w.span(pos, 1)
	case record, list, dictionary:
		return w.nested(n, pos, depth+1)
	}
	value, end := w.long(pos)
	switch {
	case end < 0:
	case n.kind == union && uint64(value) < uint64(len(n.branches)):
		return w.skip(n.branches[value], end, depth)
	case n.kind == binaries:
		return w.bytes(n, end, value)
	case n.kind == enum && uint64(value) < uint64(len(n.symbols)):
		return w.expand(len(n.symbols[value]), end)
	case n.kind == union, n.kind == enum:
		return w.misfit("the %.200s has no choice number %d", n, value)
	case n.kind == int32s && value != int64(int32(value)), n.temporal == records.Time && uint64(value) >= uint64(24*time.Hour/n.unit):
		return w.misfit("%d is out of range for the type %s", value, n)
	}
	return end
}

func (w *walker) bytes(n *node, pos int, size int64) int {
	if n.logical == decimal && size > maxPrecision {
		return w.misfit("a decimal has %d bytes", size)
	}
	return w.expand(n.scale, w.span(pos, size))
}

func (w *walker) expand(size, pos int) int {
	if w.expansion += size; w.expansion > maxExpansion {
		return w.fail(errExpansion)
	}
	return pos
}

func (w *walker) nested(n *node, pos, depth int) int {
	const punctuation = 8
	if depth >= records.MaxNesting {
		return w.fail(errNesting)
	}
	for i := 0; i < len(n.fields) && pos >= 0; i++ {
		pos = w.expand(len(n.fields[i].name)+punctuation, w.skip(n.fields[i].node, pos, depth))
	}
	for n.kind != record && pos >= 0 {
		var count int64
		if count, pos = w.long(pos); count == 0 {
			break
		} else if count < 0 {
			count = -count
			_, pos = w.long(pos) // the size of the items, for those who skip them
		}
		if uint64(count) > maxExpansion/punctuation {
			return w.fail(errExpansion)
		}
		for ; count > 0 && pos >= 0; count-- {
			if n.kind == dictionary {
				if pos = w.text(pos); pos < 0 {
					break
				}
			}
			pos = w.expand(punctuation, w.skip(n.items, pos, depth))
		}
	}
	return pos
}

// Whole returns the size and number of the records that data starts with, up to about most
// cells. The error is about the record after those.
func (s *Schema) Whole(data []byte, most int) (size, count int, err error) {
	w := walker{data: data}
	for ; size < len(data) && count*len(s.root.fields) <= most; count++ {
		pos := w.record(s.root, size)
		if pos < 0 {
			return size, count, w.err
		}
		if pos == size {
			return size, count, errors.New("records of this schema take no bytes, so it is not the schema of this data")
		}
		size = pos
	}
	return size, count, nil
}

// First returns the size of the record that data starts with.
func (s *Schema) First(data []byte) (size int, err error) {
	w := walker{data: data}
	size = w.record(s.root, 0)
	return size, w.err
}

func (w *walker) record(root *node, pos int) int {
	for i := range root.fields {
		if pos = w.skip(root.fields[i].node, pos, 0); pos < 0 {
			return w.fail(&FieldError{root.fields[i].name, w.err})
		}
	}
	return pos
}

// FieldError is a fault in one field. Path has dots between the names of nested fields.
type FieldError struct {
	Path string
	Err  error
}

func (e *FieldError) Error() string { return "field " + e.Path + ": " + e.Err.Error() }

func (e *FieldError) Unwrap() error { return e.Err }

// inField puts a name, or an index in brackets, before the path of err.
func inField(name string, err error) error {
	inner, nested := errors.AsType[*FieldError](err)
	if !nested {
		return &FieldError{name, err}
	} else if inner.Path != "" && inner.Path[0] == '[' {
		return &FieldError{name + inner.Path, inner.Err}
	}
	return &FieldError{name + "." + inner.Path, inner.Err}
}

// Explain takes an error apart into its field, if it has one, and its cause.
func Explain(err error) (path, cause string) {
	if inField, ok := errors.AsType[*FieldError](err); ok {
		return inField.Path, inField.Err.Error()
	}
	return "", err.Error()
}
