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
	// scale is the number of decimals that literals and casts fix, or 0.
	scale int
	// quotient marks a double that NiFi would hold as a decimal.
	quotient bool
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
	} else if _, decimals, found := strings.Cut(n.text, "."); found {
		v.kind, v.scale = decimal, len(decimals)
	}
	return v
}

func constant(n int64) value { return numberValue(&node{op: opNumber, text: fmt.Sprint(n)}) }
