package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"penstock/records"
	"penstock/records/recordpath"
	"penstock/sqlproc/internal/duck"
	"penstock/sqlproc/internal/rpath"
)

// attribute() gives text and RPATH() gives JSON, whatever the value is. Like a column, each is read by its use.
const attributeFunction, rpathFunction = "attribute", "rpath"

func isLoose(n node) bool {
	name := duck.Fold(n.text("function_name"))
	return n.text("class") == "FUNCTION" && (name == attributeFunction || name == rpathFunction)
}

// checkCall refuses a call of Penstock's own functions that cannot work.
func checkCall(c code, dialect Dialect, call node) error {
	name, arguments := duck.Fold(call.text("function_name")), call.list("children")
	at := c.tokenAt(call.number("query_location"))
	plain := call["schema"] == nil && (c.is(at, name) || c.is(at, duck.QuoteName(name))) && c.is(at+1, "(") && !c.is(at-1, ".")
	switch {
	case strings.HasPrefix(name, "penstock_") && dialect != NiFi: // a translation has only calls of its own making
		return fmt.Errorf("there is no function %s", name)
	case name == attributeFunction && (!plain || len(arguments) != 1):
		return errors.New("attribute takes the name of one attribute, as in attribute('filename')")
	case rpath.Types[name] == "":
		return nil
	case !plain || len(arguments) != 2:
		return fmt.Errorf("%s takes a nested value and a RecordPath, as in %[1]s(address, '/city')", strings.ToUpper(name))
	}
	path, constant := stringValue(arguments[1])
	if !constant || path == holeSample {
		return nil
	} else if strings.Contains(path, holeSample) {
		return fmt.Errorf("a ${} in the path of %s could change its syntax; compare the result with the attribute instead", strings.ToUpper(name))
	} else if _, err := recordpath.Compile(path); err != nil {
		return fmt.Errorf("the path %s: %w", path, err)
	}
	return nil
}

// compareLoosely gives one use to all the operands of a comparison that has a loose call among them.
func (u *usage) compareLoosely(kind string, direct bool, operands []node) {
	r, _ := against(operands)
	r = reference{use: r.use, direct: direct, compared: true, loose: true}
	if at := slices.IndexFunc(operands, isColumn); at >= 0 {
		r.partner = u.referenceTo(operands[at], reference{direct: direct})
	}
	switch {
	case r.use == useNumber:
	case !orderings[kind]:
		r.use = useText
	case !slices.ContainsFunc(operands, func(n node) bool { _, isString := stringValue(n); return !isString && !isLoose(n) && !isColumn(n) }):
		r.use = useRank
	default:
		r.use = useOther
	}
	for _, operand := range operands {
		if _, isString := stringValue(operand); isString && r.use == useRank {
			r.location = operand.number("query_location")
			u.calls = append(u.calls, r)
		}
		u.walk(operand, r)
	}
}

// checkCalls refuses the uses of RPATH that would quietly treat numbers as text.
func (u *usage) checkCalls() error {
	for _, r := range u.calls {
		if slices.Equal(r.names, []string{rpathFunction}) && (r.use == useOrder || r.use == useExtreme || r.interpolated) {
			return errors.New("the result of RPATH has no one type to be ordered by; use RPATH_DOUBLE, RPATH_LONG or RPATH_STRING")
		}
	}
	return nil
}

func (t *table) adaptCalls(e *edits, rowWise bool) {
	done := map[int]bool{}
	for i := range t.calls {
		r := &t.calls[i]
		m := mention{t, e, r, t.tokenAt(r.location), t.tokenAt(r.location)}
		if m.first < 0 || done[m.first] {
			continue
		}
		if done[m.first] = true; r.names != nil {
			m.last = t.closing(m.first + 1)
		}
		if slices.Equal(r.names, []string{attributeFunction}) && rowWise {
			e.instead[m.last] = ", " + rowNumber + ")"
		} else if slices.Equal(r.names, []string{rpathFunction}) && (r.compared || r.use == useText || r.use == useSpelling || r.use == useNumber) {
			m.enclose("json")
		}
		if kind := m.partnerKind(); kind.Temporal() {
			m.enclose("type", "NULL::"+temporalTypes[kind])
		} else if r.use == useNumber {
			m.enclose("number", duck.QuoteText(m.source()))
		} else if r.use == useRank {
			m.enclose("rank")
		}
	}
}

var temporalTypes = map[records.Kind]string{records.Date: "DATE", records.Time: "TIME", records.Timestamp: "TIMESTAMP", records.Instant: "TIMESTAMPTZ"}

// partnerKind is the kind of the column in a loose comparison.
func (m mention) partnerKind() records.Kind {
	if m.loose && m.partner != nil {
		if column, _ := m.table.resolve(m.partner); column != nil {
			return column.Kind
		}
	}
	return records.Null
}

// adaptRecord hands RPATH a column as it was spelled, so that the types of other rows play no part.
func (m mention) adaptRecord(column *records.Type) {
	if at := fieldOf(&m.table.Type, column); at >= 0 && column.Compound() {
		if !slices.Contains(m.table.spelled, at) {
			m.table.spelled = append(m.table.spelled, at)
		}
		m.enclose("spelling", spelledName(slices.Index(m.table.spelled, at)))
	}
}

func spelledName(i int) string { return rowNumber + "_" + strconv.Itoa(i) }

// enclose is wrap for the macros whose last argument only marks their end.
func (m mention) enclose(macro string, arguments ...string) {
	m.wrap("of_"+macro, strings.Join(append(arguments, "'penstock'"), ", "))
}

var enclosure = regexp.MustCompile(`penstock_of_\w+\(|(, '(?:[^']|'')*'|, CAST\(NULL AS [\w "]+\)|, ` + rowNumber + `_\d+)?, 'penstock'\)|, ` + rowNumber)

// guardResemblance fails on a value such as 115,5, which would otherwise pass for text.
func (m mention) guardResemblance(column *records.Type) {
	if column != nil && guards[column.Resembles] != "" {
		m.wrap(guards[column.Resembles], duck.QuoteText(m.source()))
	}
}
