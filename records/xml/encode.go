package xml

import (
	"cmp"
	"fmt"
	"strconv"

	"penstock/internal/lang/jsontext"
	"penstock/internal/lang/xmltext"
	"penstock/records"
)

// isText is empty to every XML reader, and tells Penstock's that the element has text, and not a null or a number.
const isText = "<![CDATA[]]>"

// encoder appends elements to out, and remembers the first error.
type encoder struct {
	*writer
	out, value []byte
	depth      int
	err        error
}

func (w *writer) Encoder(batch records.Batch) records.Encoder {
	type column struct {
		*records.Field
		name        []byte
		open, close string
		isNull      func(int) bool
		format      records.Format
	}
	columns := make([]column, len(batch.Columns))
	for i, values := range batch.Columns {
		f := &batch.Schema.Fields[i]
		columns[i] = column{f, []byte(f.Name), "<" + f.Name + ">", "</" + f.Name + ">", records.IsNull(values), records.TextFormat(&f.Type, values)}
		if f.Compound() {
			columns[i].format = records.JSONFormat(&f.Type, values, false)
		}
	}
	e, tag := &encoder{writer: w}, []byte(cmp.Or(w.record, w.layout(batch.Schema), "record"))
	return func(out []byte, from, to int) ([]byte, error) {
		if e.out, e.err, e.depth = out, nil, 0; w.root != "" {
			e.depth = 1
		}
		for row := from; row < to; row++ {
			e.open(tag)
			for i := range columns {
				switch c := &columns[i]; {
				case c.isNull(row):
					e.member(c.name, &c.Type, []byte("null"))
				case c.Compound():
					e.value = c.format(e.value[:0], row)
					e.member(c.name, &c.Type, e.value)
				default:
					e.value = c.format(e.value[:0], row)
					e.indent()
					e.out = append(e.out, c.open...)
					e.text(e.value)
					e.out = append(e.out, c.close...)
					e.endLine()
				}
				if e.err != nil {
					return nil, fmt.Errorf("field %s: %w", columns[i].Name, e.err)
				}
			}
			e.close(tag)
		}
		return w.encode(e.out, len(out)), nil
	}
}

func (e *encoder) indent() {
	for i := 0; e.pretty && i < e.depth; i++ {
		e.out = append(e.out, "  "...)
	}
}

func (e *encoder) endLine() {
	if e.pretty {
		e.out = append(e.out, '\n')
	}
}

func (e *encoder) line(before string, name []byte, after string) {
	e.indent()
	e.out = append(append(append(e.out, before...), name...), after...)
	e.endLine()
}

func (e *encoder) open(name []byte) {
	e.line("<", name, ">")
	e.depth++
}

func (e *encoder) close(name []byte) {
	e.depth--
	e.line("</", name, ">")
}

func (e *encoder) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// text writes white space at either end as a reference, which no reader trims.
func (e *encoder) text(text []byte) {
	if len(text) == 0 {
		e.out = append(e.out, isText...)
		return
	}
	if xmltext.IsBlank(text[0]) {
		e.out, text = appendReference(e.out, text[0]), text[1:]
	}
	last := len(text)
	if last > 0 && xmltext.IsBlank(text[last-1]) {
		last--
	}
	var err error
	if e.out, err = xmltext.AppendEscaped(e.out, text[:last]); err != nil {
		e.fail(err)
	} else if last < len(text) {
		e.out = appendReference(e.out, text[last])
	}
}

func appendReference(out []byte, c byte) []byte {
	return append(strconv.AppendInt(append(out, "&#"...), int64(c), 10), ';')
}

// member writes a field, whose value is JSON of type t. Values come from a jsontext.Descent, which is to Pass the size.
func (e *encoder) member(name []byte, t *records.Type, value []byte) (size int) {
	switch {
	case value[0] == 'n' && e.omitNulls:
	case value[0] != '[':
		size = e.element(name, t, value)
	case e.dialect.ItemTag != "":
		size = e.list(name, t, value)
	case e.dialect.ListTag != "":
		e.open([]byte(e.dialect.ListTag))
		size = e.items(name, t, value)
		e.close([]byte(e.dialect.ListTag))
	default:
		size = e.items(name, t, value)
	}
	return size
}

// list writes an element that holds the items.
func (e *encoder) list(name []byte, t *records.Type, value []byte) (size int) {
	e.open(name)
	size = e.items([]byte(cmp.Or(e.dialect.ItemTag, innerItem)), t, value)
	e.close(name)
	return size
}

// items repeats an element, after a mark if the type would not tell the list from a null or from one value.
func (e *encoder) items(name []byte, t *records.Type, list []byte) (size int) {
	item, items := &anything, jsontext.Descend(list)
	if t.Kind == records.List {
		item = &t.Fields[0].Type
	}
	switch ahead := items; {
	case !ahead.Next():
		if !e.omitNulls {
			e.line("<?"+listMark+" ", name, "?>")
		}
	case (t.Kind != records.List || ahead.Value[0] == 'n') && !ahead.Next():
		e.line("<?"+listMark+" ", name, "?>")
	}
	for items.Next() {
		items.Pass(e.element(name, item, items.Value))
	}
	return items.Size()
}

func (e *encoder) element(name []byte, t *records.Type, value []byte) (size int) {
	switch {
	case value[0] == 'n':
		e.line("<", name, "/>")
		return 0
	case value[0] == '[' && (t.Kind == records.List || e.dialect.ItemTag != ""):
		return e.list(name, t, value)
	case value[0] == '{':
		if size = e.object(name, t, value); size > 0 {
			return size
		}
	}
	e.indent()
	e.out = append(append(append(e.out, '<'), name...), '>')
	switch text := jsontext.Plain(jsontext.Cut(value)); {
	case value[0] == '{':
		e.out = append(e.out, objectMark...)
	case value[0] == '"' && t.Kind == records.Mixed && isLiteral(text, true):
		e.out = append(e.out, isText...)
		fallthrough
	default:
		e.text(text)
	}
	e.out = append(append(append(e.out, "</"...), name...), '>')
	e.endLine()
	return 0
}

// object writes nothing, and returns 0, if no member would be written.
func (e *encoder) object(name []byte, t *records.Type, value []byte) (size int) {
	start := len(e.out)
	e.open(name)
	empty, members := len(e.out), jsontext.Descend(value)
	for guess := 0; members.Next(); guess++ {
		key := jsontext.Plain(members.Key)
		if err := e.checkField(key); err != nil {
			e.fail(err)
		}
		members.Pass(e.member(key, memberType(t.Fields, string(key), guess), members.Value))
	}
	if len(e.out) == empty {
		e.out, e.depth = e.out[:start], e.depth-1
		return 0
	}
	e.close(name)
	return members.Size()
}
