package calcite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

// kind is a class of types that behave alike. Numbers, and then dates and timestamps, come in the order in which they widen.
type kind int

const (
	// unknown is the kind of NULL, of a column with no values, and of all columns before there is a schema.
	unknown kind = iota
	whole
	decimal
	double
	date
	timestamp
	clock
	boolean
	text
	// loose is a JSON value, which is read according to its use.
	loose
	// Intervals are whole numbers of months or milliseconds, as in Calcite.
	months
	millis
	array
	record
	binary
)

func (k kind) String() string {
	return [...]string{
		"NULL", "a whole number", "a decimal", "a double", "a date", "a timestamp", "a time", "a boolean", "text",
		"a nested value", "an interval", "an interval", "an array", "a record", "bytes",
	}[k]
}

func (k kind) numeric() bool  { return k == whole || k == decimal || k == double }
func (k kind) temporal() bool { return k == date || k == timestamp || k == clock }
func (k kind) textual() bool  { return k == text || k == loose }
func (k kind) interval() bool { return k == months || k == millis }

type dataType struct {
	kind kind
	// readAs is set where the stored value must be cast to be of its kind: numeric text such as 007, or an instant.
	readAs string
	// fixed marks CHAR(width), which is also the type of a string literal.
	fixed bool
	width int
	// floating marks a decimal that NiFi would hold as a float or a double.
	floating bool
	// unit is the size of an interval's last field.
	unit int64
	// members are the fields of a record, or the one element of an array.
	members []column
}

type column struct {
	name string
	dataType
}

// value is a translated expression. Its SQL needs no further parentheses.
type value struct {
	sql string
	dataType
	// literal is the number, string or NULL that it was written as, if any.
	literal *node
	// reference marks a column of a reference table.
	reference bool
}

var kinds = map[records.Kind]kind{
	records.Bool: boolean, records.Text: text, records.Mixed: text, records.Date: date, records.Time: clock, records.Timestamp: timestamp,
	records.Instant: timestamp, records.Binary: binary, records.List: array, records.Struct: record,
}

func columnsOf(fields []records.Field) []column {
	columns := make([]column, len(fields))
	for i, name := range duck.Names(fields) {
		columns[i] = column{name, typeOf(&fields[i].Type)}
	}
	return columns
}

func typeOf(t *records.Type) dataType {
	switch {
	case t.IsJSON():
		return dataType{kind: loose}
	case t.Kind == records.Instant:
		return dataType{kind: timestamp, readAs: "TIMESTAMP"}
	case !t.LooksNumeric():
		return dataType{kind: kinds[t.Kind], members: columnsOf(t.Fields)}
	}
	d := dataType{kind: double, readAs: "DOUBLE"}
	if id := new(t.AsNumber()).Arrow().ID(); id == arrow.INT64 {
		d = dataType{kind: whole, readAs: "BIGINT"}
	} else if id == arrow.DECIMAL128 && t.Scale == 0 {
		d = dataType{kind: whole, readAs: "HUGEINT"}
	} else if id == arrow.DECIMAL128 {
		d = dataType{kind: decimal, readAs: duck.DecimalName(records.MaxDigits, t.Scale), floating: !t.Stated}
	}
	if t.Arrow().ID() != arrow.STRING && d.readAs != "HUGEINT" {
		d.readAs = ""
	}
	return d
}

var placeholder = regexp.MustCompile(`\$[1-9]`)

// maxSize bounds a translation, as some repeat their operands.
const maxSize = 4 << 20

// fill puts operands in the places $1, $2... of a pattern.
func fill(pattern string, operands ...string) string {
	size := len(pattern)
	return placeholder.ReplaceAllStringFunc(pattern, func(place string) string {
		operand := operands[place[1]-'1']
		if size += len(operand); size > maxSize {
			refuse("the query is too complex for the nifi dialect; compute part of it in a subquery")
		}
		return operand
	})
}

func sqlOf(values []value) []string {
	return each(values, func(v value) string { return v.sql })
}

func each[From, To any](items []From, f func(From) To) []To {
	results := make([]To, len(items))
	for i, it := range items {
		results[i] = f(it)
	}
	return results
}

// compute makes a value of a kind from a pattern.
func compute(k kind, pattern string, operands ...value) value {
	floating := k == decimal && slices.ContainsFunc(operands, func(v value) bool { return v.floating })
	return value{sql: fill(pattern, sqlOf(operands)...), dataType: dataType{kind: k, floating: floating}}
}

// like makes a value of v's type from a pattern, in which v is $1.
func (v value) like(pattern string, others ...value) value {
	return value{sql: compute(v.kind, pattern, append([]value{v}, others...)...).sql, dataType: v.dataType}
}

// read returns the value in the form to compute with.
func (v value) read() value {
	if v.readAs != "" {
		v.sql, v.readAs = "CAST("+v.sql+" AS "+v.readAs+")", ""
	}
	return v
}

func (v value) isLiteral(op string) bool { return v.literal != nil && v.literal.op == op }

func textLiteral(s string) value { return stringValue(&node{op: opString, text: s}) }

func stringValue(n *node) value {
	return value{sql: duck.QuoteText(n.text), dataType: dataType{kind: text, fixed: true, width: len([]rune(n.text))}, literal: n}
}

func numberValue(n *node) value {
	v := value{sql: "(" + n.text + ")", dataType: dataType{kind: whole}, literal: n}
	if strings.ContainsAny(n.text, "eE") {
		v.kind = double
	} else if strings.Contains(n.text, ".") {
		v.kind = decimal
	}
	return v
}

func constant(n int64) value { return numberValue(&node{op: opNumber, text: fmt.Sprint(n)}) }

var numeral = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)$`)

// label names a value in a message about its content.
func (v value) label() value {
	if len(v.sql) > 60 || strings.Contains(v.sql, "(") {
		return textLiteral("a computed value")
	}
	return textLiteral(v.sql)
}

// to converts as Calcite does where one kind is given and another is needed.
func (v value) to(k kind) value {
	if k == text {
		return v.text()
	}
	switch v = v.read(); {
	case v.kind == k || v.kind == unknown || k == unknown:
		return v
	case v.kind == loose && k == whole:
		return v.to(decimal).to(whole)
	case v.kind == loose:
		return v.text().to(k)
	case v.kind == text:
		return v.parsed(k)
	case v.kind.numeric() && k == whole:
		return compute(k, "CAST(trunc($1) AS BIGINT)", v)
	case v.kind.numeric() && k == double:
		return compute(k, "CAST($1 AS DOUBLE)", v)
	case v.kind.numeric() && k == decimal:
		return v
	case v.kind.numeric() && k == boolean:
		return compute(k, "($1 <> 0)", v)
	case v.kind == date && k == timestamp, v.kind == timestamp && k.temporal():
		return compute(k, "CAST($1 AS "+temporalNames[k]+")", v)
	}
	refuse("%s is used where %s is needed", v.kind, k)
	return v
}

var temporalNames = map[kind]string{date: "DATE", timestamp: "TIMESTAMP", clock: "TIME"}

func (v value) parsed(k kind) value {
	switch {
	case k.numeric() && v.isLiteral(opString) && numeral.MatchString(v.literal.text) && (k != whole || !strings.Contains(v.sql, ".")):
		return numberValue(v.literal).to(k)
	case k == whole:
		return compute(k, `CASE WHEN NOT regexp_full_match($1, '\s*[-+]?\d+\s*')
			THEN error('the query uses ' || $2 || ' as a whole number, but it holds ''' || left($1, 80) || '''') ELSE CAST($1 AS BIGINT) END`, v, v.label())
	case k == decimal:
		return compute(k, "penstock_number($1, $2)", v, v.label())
	case k == double:
		return compute(k, "CAST($1 AS DOUBLE)", v)
	case k == boolean:
		return compute(k, `CASE WHEN lower(trim($1)) NOT IN ('true', 'false')
			THEN error('the query uses ' || $2 || ' as a boolean, but it holds ''' || left($1, 80) || '''') ELSE lower(trim($1)) = 'true' END`, v, v.label())
	case !k.temporal():
		refuse("text is used where %s is needed", k)
	}
	return compute(k, "CAST($1 AS "+temporalNames[k]+")", v)
}

// text spells a value as Calcite does. Numeric text stays as it is.
func (v value) text() value {
	pattern := "CAST($1 AS VARCHAR)"
	switch {
	case v.kind == text || v.kind == unknown && v.isLiteral(opParameter):
		return v
	case v.kind.numeric() && v.readAs != "":
	case v.kind == loose:
		pattern = "($1 ->> '$')"
	case v.kind == boolean:
		pattern = "upper(CAST($1 AS VARCHAR))"
	case v.floating:
		pattern = "CAST(CAST($1 AS DOUBLE) AS VARCHAR)"
	case v.kind == decimal:
		pattern = `regexp_replace(CAST($1 AS VARCHAR), '^(-?)0\.', '\1.')`
	case v.kind == timestamp:
		v, pattern = v.read(), "strftime($1, '%Y-%m-%d %H:%M:%S')"
	case v.kind > loose:
		refuse("the nifi dialect cannot make text of %s", v.kind)
	}
	return compute(text, pattern, v)
}

// number makes a number of text, and leaves any number as it is.
func (v value) number() value { return v.to(decimal) }
