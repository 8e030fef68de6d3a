package query

import (
	"slices"
	"strconv"
	"strings"

	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

// statement is a SELECT that is safe to run, and what is known of it without a schema.
type statement struct {
	code
	*usage
	*lookups
	root node
	// dialect is what it was translated from.
	dialect   Dialect
	available Tables
	// joined are the reference tables whose columns a row-wise statement adds to those of FLOWFILE.
	joined []*lookup
	// rowWise says that each row of the result seems to come from one row of FLOWFILE. Only binding
	// shows an aggregate, which the syntax does not tell from a function.
	rowWise bool
	// plain says that the select list repeats columns of FLOWFILE untouched, unless they are in computedOn.
	plain bool
	items []node
	// alias is that of FLOWFILE in a plain or row-wise statement.
	alias string
	// computedOn has the names of the columns whose values a plain statement may look at.
	computedOn map[string]bool
	// samples are the locations of those in a shape.
	samples []int
}

func newStatement(conn *duck.Conn, dialect Dialect, sql string, tables Tables) (*statement, error) {
	root, err := parse(conn, dialect, sql, func(string) bool { return false })
	if err != nil {
		return nil, err
	}
	l := newLookups(root, tables)
	s := &statement{
		code: newCode(sql), usage: newUsage(root, l.owners), lookups: l, root: root, dialect: dialect,
		available: tables, items: root.list("select_list"), computedOn: map[string]bool{},
	}
	// It is going to be put in parentheses.
	for s.is(0, ";") {
		s.tokens = s.tokens[1:]
	}
	for s.is(len(s.tokens)-1, ";") {
		s.tokens = s.tokens[:len(s.tokens)-1]
	}
	if plainer, changed := s.withoutUsing(); changed {
		return newStatement(conn, dialect, plainer, tables)
	}
	s.classify(root)
	for i := range s.references {
		r := &s.references[i]
		// In Units > ${least}, a value that is no number must fail, and not turn Units into text.
		if r.use == useText && r.ordered && slices.ContainsFunc(r.literals, func(literal node) bool {
			at := s.tokenAt(literal.number("query_location"))
			return at >= 0 && strings.HasSuffix(sql[:s.tokens[at].start], unquotedMark)
		}) {
			r.use = useOther
		}
		if r.use != usePassed || len(r.names) > 1 {
			for _, name := range slices.Concat(r.names, s.renamed[duck.Fold(r.names[0])]) {
				s.computedOn[duck.Fold(name)] = true
			}
		} else if renamed := s.renamed[duck.Fold(r.names[0])]; renamed != nil {
			s.computedOn[duck.Fold(renamed[len(renamed)-1])] = true
		}
	}
	return s, nil
}

func (s *statement) classify(root node) {
	from := root.child("from_table")
	if root.text("type") != "SELECT_NODE" || !isFlowFile(from) && !s.extendsRows(from) || root.text("aggregate_handling") != "STANDARD_HANDLING" ||
		root.has("cte_map", "group_expressions", "group_sets", "having") {
		return
	}
	chain := joins(from)
	for _, join := range chain {
		if !onlyFilters(join) {
			s.joined = append(s.joined, s.lookupAt(join.child("right")))
		}
	}
	isTable := func(name string) bool {
		return s.tables[duck.Fold(name)] || slices.ContainsFunc(s.joined, func(l *lookup) bool { return l.alias == duck.Fold(name) })
	}
	looksUp := func(n node) bool { return isSubquery(n) && s.onlyLooksUp(n.child("subquery"), s.joined) }
	s.rowWise = from["sample"] == nil && root["sample"] == nil && root["modifiers"] == nil && root["qualify"] == nil
	// Whatever uses columns without naming them would see the hidden row number, and text where it expects a type.
	stars, joins, named := 0, 0, true
	root.visitOutside(looksUp, func(n node) {
		switch names := n.texts("column_names"); n.text("class") {
		case "STAR":
			stars++
		case "SUBQUERY", "WINDOW":
			s.rowWise = s.rowWise && looksUp(n)
		case "FUNCTION":
			// The sort that follows a join would not keep the order of a list's items.
			s.rowWise = s.rowWise && (len(s.mentions) == 0 || duck.Fold(n.text("function_name")) != "unnest")
		case "POSITIONAL_REFERENCE":
			named = false
		case "COLUMN_REF":
			named = named && (len(names) > 1 || !isTable(names[0]))
		}
		byPosition := n["null_order"] != nil && n.child("expression").text("class") == "CONSTANT"
		named = named && !byPosition && n.text("type") != "DISTINCT_MODIFIER" && !n.has("column_name_alias", "using_columns")
		if n.text("type") == "JOIN" {
			joins++
		}
	})
	for _, item := range s.items {
		if table := duck.Fold(item.text("relation_name")); item.text("class") == "STAR" && item["columns"] != true && item["expr"] == nil &&
			(item["qualified_exclude_list"] == nil || chain != nil) && (table == "" || isTable(table)) && (s.rowWise || item["rename_list"] == nil) {
			stars--
		}
	}
	traced := named && stars == 0 && joins == len(chain)
	if s.plain, s.rowWise = traced && chain == nil, traced && s.rowWise; chain != nil {
		from = chain[0].child("left")
	}
	s.alias = aliasOf(from)
}

// signature is equal for schemas that one plan serves.
func (s *statement) signature(schema *records.Schema, rowWise bool) string {
	key := strconv.AppendBool(strconv.AppendBool(nil, rowWise), schema.Open)
	for i, name := range duck.Names(schema.Fields) {
		field := &schema.Fields[i]
		if key = strconv.AppendQuote(key, field.Name); !rowWise || s.computedOn[duck.Fold(name)] {
			key = appendTypeKey(key, &field.Type, !rowWise)
		}
	}
	return string(key)
}

func appendTypeKey(key []byte, t *records.Type, withStyle bool) []byte {
	key = append(append(append(key, '('), t.Kind...), t.Resembles...)
	if len(t.Fields) == 0 {
		key = append(key, t.Arrow().Fingerprint()...)
	}
	if t.Numeric {
		key = append(key, new(t.AsNumber()).Arrow().Fingerprint()...)
	}
	for _, flag := range []bool{t.Stated, t.Untyped, t.Nested, t.Numeric, t.Ragged && withStyle} {
		key = strconv.AppendBool(key, flag)
	}
	for i := range t.Fields {
		key = appendTypeKey(strconv.AppendQuote(key, t.Fields[i].Name), &t.Fields[i].Type, withStyle)
	}
	return append(key, ')')
}

// extent returns the first and last token of a reference, if it is written as the tree has it.
func (s *statement) extent(r *reference) (first, last int, ok bool) {
	if first = s.tokenAt(r.location); first < 0 {
		return 0, 0, false
	}
	for i, name := range r.names {
		last = first + 2*i
		if !s.is(last, name) && !s.is(last, duck.QuoteName(name)) || i > 0 && !s.is(last-1, ".") {
			return 0, 0, false
		}
	}
	return first, last, true
}

// edits changes a statement token by token.
type edits struct {
	code
	before, after, instead map[int]string
}

func (s *statement) edit() *edits {
	return &edits{code: s.code, before: map[int]string{}, after: map[int]string{}, instead: map[int]string{}}
}

// text returns the tokens first..last, edited, with the blanks between them.
func (e *edits) text(first, last int) string {
	var out strings.Builder
	for i := first; i <= last; i++ {
		t := e.tokens[i]
		if i > first {
			out.WriteString(e.sql[e.tokens[i-1].end:t.start])
		}
		text, replaced := e.instead[i]
		if !replaced {
			text = e.sql[t.start:t.end]
		}
		out.WriteString(e.before[i] + text + e.after[i])
	}
	return out.String()
}

func (e *edits) String() string { return e.text(0, len(e.tokens)-1) }
