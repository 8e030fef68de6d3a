package cells

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"penstock/internal/lang/jsontext"
	"penstock/records"
)

// inference gives equal schemas one identity, which lets small contents be handled together.
type inference struct {
	columns []inferred
	scratch records.Schema
	key     []byte
	tidier
	// treated has an entry for each column while respelled rows are inferred.
	treated []treatment
	known   map[string]*records.Schema
	// outlined has schemas by the outline of a row, for as long as the table's Names last.
	outlined map[string]*records.Schema
	outline  []byte
}

type inferred struct {
	records.Field
	first uint32
}

// infer finds the schema of the rows from firstRow on.
func (b *Block) infer(firstRow int, empty bool) *records.Schema {
	if firstRow > 0 && firstRow == b.Rows-1 && !empty && b.reader.Times == nil && !b.reader.AllText && len(b.treated) == 0 {
		return b.inferRow()
	}
	return b.inferRows(firstRow, empty)
}

func (b *Block) inferRows(firstRow int, empty bool) *records.Schema {
	open := b.json || empty && len(b.Names) == 0
	columns, inOrder := b.columns[:0], true
	for column, name := range b.Names {
		c := inferred{Field: records.Field{Name: name}}
		cells := b.Cells[min(firstRow*b.Stride+column, len(b.Cells)):]
		if b.json {
			// A field belongs to these records if one of them has it, in the order in which they show them.
			for len(cells) > 0 && cells[0].End == 0 {
				cells = cells[min(b.Stride, len(cells)):]
			}
			if len(cells) == 0 {
				continue
			}
			c.first = cells[0].Start
		}
		if c.Type = b.inferColumn(cells); b.reader.Times != nil && !c.Stated {
			c.Type = b.inferTimes(c.Type, cells)
		}
		if column < len(b.treated) {
			c.Type = b.treated[column].apply(c.Type)
		}
		inOrder = inOrder && (len(columns) == 0 || columns[len(columns)-1].first <= c.first)
		columns = append(columns, c)
	}
	if !inOrder {
		slices.SortStableFunc(columns, func(x, y inferred) int { return cmp.Compare(x.first, y.first) })
	}
	b.columns = columns

	b.scratch.Fields, b.scratch.Open = b.scratch.Fields[:0], open
	for i := range columns {
		b.scratch.Fields = append(b.scratch.Fields, columns[i].Field)
	}
	return b.Identify(&b.scratch)
}

func appendKey(key []byte, f *records.Field) []byte {
	var flags byte
	for i, set := range [...]bool{f.Ragged, f.Exponent, f.Huge, f.Precise, f.Nested, f.Numeric, f.Respelled} {
		if set {
			flags |= 1 << i
		}
	}
	for _, n := range [...]int{len(f.Name), f.Digits, f.Scale, len(f.Fields)} {
		key = binary.AppendUvarint(key, uint64(n))
	}
	key = append(append(append(key, f.Name...), f.Kind...), flags)
	key = append(append(key, f.Resembles...), 0)
	for i := range f.Fields {
		key = appendKey(key, &f.Fields[i])
	}
	return key
}

// inferColumn looks at every Stride-th cell.
func (b *Block) inferColumn(cells []Span) (t records.Type) {
	untypedText := records.Type{Kind: records.Text, Untyped: true}
	if b.reader.AllText {
		return records.Type{Kind: records.Text, Stated: true}
	}
	var short shapes
	var quoted, loose bool
	text, stride := b.Text[:cap(b.Text)], b.Stride
	for i := 0; ; i += stride {
		if i = short.add(text, cells, short.addMany(text, cells, i, stride), stride); i >= len(cells) {
			break
		}
		cell := cells[i]
		switch value := text[cell.Start:cell.End]; {
		case b.json && value[0] == '"':
			quoted, i = true, skipStrings(text, cells, i, stride)-stride
		case b.json:
			b.observeJSON(&t, value)
		case jsontext.SkipNumber(value, 0) == len(value):
			observeNumber(&t, value)
		case isBool(value):
			observe(&t, records.Bool)
		default:
			if b.tidied = tidyNumber(b.tidied[:0], value); b.tidied == nil {
				untypedText.Resembles = b.resembles(cells[i:], short != 0 || t.Kind == records.Number)
				return untypedText
			}
			observeNumber(&t, b.tidied)
			loose = true
		}
	}
	if quoted {
		if observe(&t, records.Text); t.Kind == records.Text {
			t.Resembles = b.resembles(cells, false)
		}
	}
	if short != 0 && t.Kind == records.Null {
		t = short.numberType()
	} else if short != 0 {
		t = t.Widen(short.numberType())
	}
	if !b.json && t.Kind == records.Mixed {
		return untypedText
	}
	if t.Untyped = !b.json && t.Kind != records.Null; loose {
		return t.AsText()
	}
	if t.Fields != nil {
		return limitAll(t)
	}
	return t
}

// tidyNumber appends the plain form of a number such as 007, +1 or .5, or returns nil for other text.
func tidyNumber(out, value []byte) []byte {
	sign := value[:0]
	if value[0] == '-' {
		sign = value[:1]
	}
	if value[0] == '-' || value[0] == '+' {
		value = value[1:]
	}
	if len(value) == 0 || value[0] != '.' && value[0]-'0' > 9 || bytes.ContainsAny(value, "eE-:/ ") {
		return nil
	}
	out = append(out, sign...)
	if value = bytes.TrimLeft(value, "0"); len(value) == 0 || value[0]-'0' > 9 {
		out = append(out, '0')
	}
	if out = append(out, value...); jsontext.SkipNumber(out, 0) != len(out) {
		return nil
	}
	return out
}

func limitAll(t records.Type) records.Type {
	for i := range t.Fields {
		t.Fields[i].Type = limitAll(t.Fields[i].Type)
	}
	return t.Limited()
}

func isBool(value []byte) bool {
	return len(value) == 4 && bytes.EqualFold(value, []byte("true")) || len(value) == 5 && bytes.EqualFold(value, []byte("false"))
}

func observe(t *records.Type, kind records.Kind) {
	if t.Kind == records.Null {
		t.Kind = kind
	} else if t.Kind != kind {
		*t = t.Widen(records.Type{Kind: kind})
	}
}

// observeJSON widens t, in place, to hold a value of a jsontext.Descent, and returns what that is to Pass.
func (b *tidier) observeJSON(t *records.Type, value []byte) (size int) {
	switch value[0] {
	case 'n':
	case '"':
		b.observeString(t, value)
	case 't', 'f':
		observe(t, records.Bool)
	case '[':
		if observe(t, records.List); t.Kind != records.List {
			return 0
		}
		if t.Fields == nil {
			t.Fields = make([]records.Field, 1)
		}
		items := jsontext.Descend(value)
		for items.Next() {
			items.Pass(b.observeJSON(&t.Fields[0].Type, items.Value))
		}
		return items.Size()
	case '{':
		observe(t, records.Struct)
		at, items := -1, jsontext.Descend(value)
		for t.Kind == records.Struct && items.Next() {
			name := items.Name()
			if at = records.FieldIndex(t.Fields, view(name), at+1); at < 0 {
				at, t.Fields = len(t.Fields), append(t.Fields, records.Field{Name: string(name)})
			}
			if items.Pass(b.observeJSON(&t.Fields[at].Type, items.Value)); len(t.Fields) > records.MaxMembers {
				*t = records.Type{Kind: records.Mixed, Nested: true}
			}
		}
		return items.Size()
	default:
		observeNumber(t, value)
	}
	return 0
}

// numeral is the parts of a valid number.
type numeral struct {
	negative        bool
	whole, fraction []byte
	exponent        bool
}

func splitNumber(value []byte) (n numeral) {
	if n.negative = value[0] == '-'; n.negative {
		value = value[1:]
	}
	point := -1
	for i, c := range value {
		if c == '.' {
			point = i
		} else if c|0x20 == 'e' {
			value, n.exponent = value[:i], true
			break
		}
	}
	if n.whole = value; point >= 0 {
		n.whole, n.fraction = value[:point], value[point+1:]
	}
	return n
}

// doubleDigits is how many digits every double keeps.
const doubleDigits = 15

func observeNumber(t *records.Type, value []byte) {
	n := splitNumber(value)
	if t.Kind == records.Null {
		t.Kind, t.Scale = records.Number, len(n.fraction)
	} else if observe(t, records.Number); t.Kind != records.Number {
		return
	}
	t.Ragged = t.Ragged || t.Scale != len(n.fraction)
	t.Digits, t.Scale, t.Exponent = max(t.Digits, len(n.whole)), max(t.Scale, len(n.fraction)), t.Exponent || n.exponent
	if len(n.whole) > 18 && !t.Huge {
		_, fits := ParseInt(value)
		t.Huge = !fits
	}
	if (n.exponent || len(n.whole)+len(n.fraction) > doubleDigits) && !t.Precise {
		t.Precise = !survivesDouble(value, n)
	}
}

// survivesDouble reports whether a number has the same digits after a trip through a double.
func survivesDouble(value []byte, n numeral) bool {
	f, err := strconv.ParseFloat(string(value), 64)
	if err != nil {
		return false
	}
	var printed, before, after [32]byte
	back := splitNumber(strconv.AppendFloat(printed[:0], f, 'e', -1, 64))
	significant := func(scratch []byte, n numeral) string {
		return strings.Trim(string(append(append(scratch, n.whole...), n.fraction...)), "0")
	}
	return significant(before[:0], n) == significant(after[:0], back)
}
