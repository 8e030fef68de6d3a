package cells

import (
	"bytes"

	"penstock/internal/lang/jsontext"
	"penstock/records"
)

// Select implements records.Selective.
func (b *Block) Select(out, rows []int32, test *records.Test) ([]int32, bool) {
	spans := b.spans(&test.Field)
	switch {
	case b.body == nil:
		return nil, false // a fed block has its own idea of a column
	case spans == nil && test.Passes&records.Missing != 0:
		return append(out, rows...), true
	case spans == nil:
		return out, true
	case test.Field.Kind == records.Text:
		return b.selectText(out[:len(rows)], rows, spans, test), true
	}
	return b.selectNumbers(out[:len(rows)], rows, spans, test)
}

// count is 1 or 0. Adding it spares a branch that cannot be predicted.
func count(passes bool) int {
	if passes {
		return 1
	}
	return 0
}

func outcome(order int) records.Outcome { return records.Less << (order + 1) }

func (b *Block) selectText(out, rows []int32, spans []Span, test *records.Test) []int32 {
	constant, kept := []byte(test.Text), 0
	spelled := constant
	if b.json {
		spelled = jsontext.AppendQuoted(nil, constant)
	}
	short := jsontext.NewShort(spelled)
	unequal := test.Passes & (records.Less | records.Greater)
	quick := len(spelled) <= jsontext.ShortSize && (unequal == 0 || unequal == records.Less|records.Greater)
	for i := 0; i < len(rows); i++ {
		if quick {
			var done int
			if kept, done = b.selectShort(out, kept, rows[i:], spans, &short, test.Passes); i+done == len(rows) {
				break
			}
			i += done
		}
		cell, found := spans[int(rows[i])*b.Stride], records.Missing
		switch value := b.Text[cell.Start:cell.End]; {
		case cell.End == 0 || b.json && value[0] == 'n':
		case b.json:
			b.tidied = jsontext.AppendPlain(b.tidied[:0], value)
			found = outcome(bytes.Compare(b.tidied, constant))
		default:
			found = outcome(bytes.Compare(value, constant))
		}
		out[kept], kept = rows[i], kept+count(found&test.Passes != 0)
	}
	return out[:kept]
}

// selectShort tests for equality for as long as the spelling of the values settles that.
func (b *Block) selectShort(out []int32, kept int, rows []int32, spans []Span, constant *jsontext.Short, passes records.Outcome) (_, done int) {
	text, stride, json := b.Text[:cap(b.Text)], b.Stride, b.json
	for i, row := range rows {
		cell := spans[int(row)*stride]
		window := (*[jsontext.ShortSize]byte)(text[cell.Start:])
		if json && (window[0] != '"' || jsontext.HasBackslash(window)) {
			return kept, i
		}
		equal := count(constant.Differs(window)|uint64(int(cell.End-cell.Start)^constant.Size) == 0)
		out[kept], kept = row, kept+int(passes>>((equal|3*count(cell.End == 0))&3))&1
	}
	return kept, len(rows)
}

func (b *Block) selectNumbers(out, rows []int32, spans []Span, test *records.Test) ([]int32, bool) {
	scale, kept := max(test.Field.Scale, test.Scale), 0
	if scale > 10 || max(test.Number, -test.Number) >= powers[18-(scale-test.Scale)] {
		return nil, false
	}
	text, constant := b.Text[:cap(b.Text)], test.Number*powers[scale-test.Scale]
	for _, row := range rows {
		cell := spans[int(row)*b.Stride]
		n, ok := shortInt(text, cell)
		if n *= powers[scale]; !ok {
			n, ok = shortScaled(text, cell, test.Field.Scale, scale)
		}
		if !ok {
			value := text[cell.Start:cell.End]
			if len(value) == 0 || b.json && value[0] == 'n' {
				out[kept], kept = row, kept+count(test.Passes&records.Missing != 0)
				continue
			} else if n, ok = parseScaled(value, test.Field.Scale, scale); !ok {
				return nil, false
			}
		}
		out[kept], kept = row, kept+int(test.Passes>>((count(n >= constant)+count(n > constant))&3))&1
	}
	return out[:kept], true
}
