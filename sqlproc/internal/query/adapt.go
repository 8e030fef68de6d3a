package query

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

// adapt edits the references that need another type than their column has.
//
// In a row-wise statement every use of a column is in sight, so one that is used as
// text is read as text, exactly as spelled, and its other uses are converted back.
// Elsewhere a column keeps its type, as ORDER BY 1 or an outer query may rely on it.
func (t *table) adapt(rowWise bool) *edits {
	inferred := map[*records.Type]records.Type{}
	for i := range t.references {
		r := &t.references[i]
		if r.lookup != nil {
			continue
		}
		if at, intoJSON := t.resolve(r); at != nil && !intoJSON && rowWise && t.readsByUse(r) && wantsText(at, r) {
			inferred[at] = *at
			t.asText[at] = t.asText[at] || r.use == useText
		} else if at != nil && at.Kind == records.Null && r.use == useList {
			*at = records.Type{Kind: records.List, Fields: make([]records.Field, 1)}
		}
	}
	for at, was := range inferred {
		*at = was.AsText()
	}
	e, done := t.edit(), map[int]bool{}
	if t.dialect != NiFi {
		t.adaptOrder(e, done)
	}
	for i := range t.references {
		r := &t.references[i]
		at, intoJSON := t.resolve(r)
		first, last, written := t.extent(r)
		// The tree repeats the subject of a CASE for each WHEN.
		if _, retyped := inferred[at]; !written || done[first] || !retyped && !t.readsByUse(r) {
			continue
		}
		done[first] = true
		m := mention{t, e, r, first, last}
		if intoJSON {
			m.adaptJSON()
		}
		switch was, retyped := inferred[at]; {
		case m.partnerKind().Temporal():
		case r.use == useRank:
			m.guardResemblance(at)
			m.enclose("rank")
		case at == nil:
		case r.use == useCode:
			m.adaptCode(at)
		case intoJSON:
		case r.use == useRecord && rowWise:
			m.adaptRecord(at)
		case retyped && was.Kind == records.Bool && (r.use == useOther || r.literalsAre(isBoolean)):
			m.cast("BOOLEAN")
		default:
			m.adapt(at, retyped)
		}
	}
	t.adaptCalls(e, rowWise)
	return e
}

// wantsText reports whether a reference uses as text a column that is not.
func wantsText(t *records.Type, r *reference) bool {
	switch {
	case r.use != useText && r.use != useSpelling:
		return false
	case t.Kind == records.Bool:
		return !r.literalsAre(isBoolean)
	case t.Kind == records.Number:
		return !t.Stated || !r.literalsAre(numeral.MatchString)
	default:
		return t.Kind == records.Mixed && len(r.literals) > 0
	}
}

// isBoolean matches the way that SQL itself spells a boolean, whatever case the data has.
func isBoolean(text string) bool { return text == "true" || text == "false" }

// literalsAre reports whether the reference is compared with strings, all of which match. See sampleText before adding a match.
func (r *reference) literalsAre(match func(string) bool) bool {
	return len(r.literals) > 0 && !slices.ContainsFunc(r.literals, func(literal node) bool {
		text, _ := stringValue(literal)
		return !match(text)
	})
}

// mention is a reference at its tokens.
type mention struct {
	table *table
	*edits
	*reference
	first, last int
}

func (m mention) source() string { return m.sql[m.tokens[m.first].start:m.tokens[m.last].end] }

// wrap puts the reference in a call of one of the macros that package duck defines.
func (m mention) wrap(macro, argument string) {
	m.before[m.first], m.after[m.last] = " penstock_"+macro+"("+m.before[m.first], m.after[m.last]+", "+argument+")"
}

func (m mention) cast(typeName string) { m.wrap("as", "NULL::"+typeName) }

func (m mention) adaptJSON() {
	if m.use == useText || m.use == useSpelling || m.use == useNumber || m.use == usePresence || m.use == useRank || m.use == useCode {
		m.wrap("json", "''")
	}
	if m.use == useNumber {
		m.wrap("number", duck.QuoteText(m.source()))
	}
}

// numberType names the type for the numbers of a column. Those that no type holds exactly are ordered and computed as doubles.
func numberType(t *records.Type) string {
	return cmp.Or(map[arrow.Type]string{
		arrow.INT64: "BIGINT", arrow.DECIMAL128: duck.DecimalName(records.MaxDigits, t.Scale),
	}[new(t.AsNumber()).Arrow().ID()], "DOUBLE")
}

func isNumericText(t *records.Type) bool { return t.LooksNumeric() && t.Arrow().ID() == arrow.STRING }

var temporalKinds = []records.Kind{records.Date, records.Time, records.Timestamp, records.Instant}

func (m mention) adapt(column *records.Type, retyped bool) {
	isText := column.Arrow().ID() == arrow.STRING && !column.IsJSON()
	spelled := isNumericText(column)
	switch {
	case m.interpolated && column.LooksNumeric() && m.use != useText && m.use != useSpelling:
		m.cast("DOUBLE")
	case m.guard(column) != "":
		m.wrap(m.guard(column), duck.QuoteText(m.source()))
		return
	case isMixed(column) && m.sorts:
		m.wrap("rank", "0")
	case isMixed(column) && m.use == useOrder && m.partner != nil && m.partnerIsNumeric():
		m.wrap("number", duck.QuoteText(m.source()))
	case (spelled || isMixed(column)) && m.use == useExtreme:
		// The value keeps its spelling.
		function := m.first - 2
		if m.is(m.first-1, "distinct") {
			function--
		}
		if m.is(function+1, "(") && m.is(m.last+1, ")") {
			m.before[function] = "arg_"
			m.after[m.last] = ", " + orderKey(column, m.source())
		}
	case spelled && (m.use == useNumber || m.use == useBound || m.use == useOrder && m.partnerIsNumeric() || retyped && m.use == useOther):
		m.cast(numberType(column))
	case isText && m.use == useNumber:
		m.wrap("number", duck.QuoteText(m.source()))
	case isText && column.Untyped && m.compared && m.literalsAre(isBoolean):
		m.wrap("boolean", duck.QuoteText(m.source()))
	case m.use == useText && len(m.literals) == 0 && slices.Contains(temporalKinds, column.Kind):
		m.wrap("text", "0")
	case isText || !wantsText(column, m.reference):
	case column.IsJSON():
		m.wrap("json", "''")
	case column.Kind == records.Number && m.compared && m.literalsAre(plainNumber.MatchString):
		m.editBounds(column)
	default:
		m.wrap("text", map[bool]string{true: "1", false: "0"}[column.Ragged && column.Arrow().ID() == arrow.DECIMAL128])
	}
	if m.use == useBound {
		m.editBounds(column)
	}
}

func (m mention) partnerIsNumeric() bool {
	if m.partner == nil {
		return true
	}
	partner, _ := m.table.resolve(m.partner)
	return partner != nil && partner.LooksNumeric()
}

// editBounds makes Units > '1' compare numbers for each value that is a number, and text for the others.
func (m mention) editBounds(column *records.Type) {
	numeric, from, to := m.table.edit(), m.first, m.last
	for _, literal := range m.literals {
		text, _ := stringValue(literal)
		at := m.table.tokenAt(literal.number("query_location"))
		if !m.is(at, duck.QuoteText(text)) {
			return
		}
		numeric.instead[at], from, to = "("+text+")", min(from, at), max(to, at)
	}
	if column.LooksNumeric() {
		maps.Copy(m.instead, numeric.instead)
	} else if plain := m.table.edit().text(from, to); (column.Untyped || column.Kind == records.Mixed) && strings.Count(plain, "(") == strings.Count(plain, ")") {
		numeric.before[m.first], numeric.after[m.last] = " try_cast(", " as decimal(38, 12))"
		m.before[from], m.after[to] = " coalesce("+numeric.text(from, to)+", ", ")"
	}
}

var (
	wrapped = regexp.MustCompile(`penstock_(?:as|number|doubtful|text|json|date|boolean|rank)\((.+?), (?:CAST\(NULL AS "?\w+"?(?:\([\d, ]+\))?\)|'(?:[^']|'')*'|[01])\)`)
	extreme = regexp.MustCompile(`arg_(min|max)\([^,()]+, penstock_`)
)

// unwrap removes the edits from the name that DuckDB gives to an expression.
func unwrap(name string) string {
	name = extreme.ReplaceAllString(enclosure.ReplaceAllString(name, ""), "$1(penstock_")
	return wrapped.ReplaceAllString(wrapped.ReplaceAllString(name, "$1"), "$1")
}
