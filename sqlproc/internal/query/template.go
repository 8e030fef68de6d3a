// Package query checks, plans and runs the SELECT statements of QueryRecord.
package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"penstock/internal/lang/expr"
	"penstock/sqlproc/internal/duck"
)

// Template is a statement with ${} holes. A value put in a hole is always
// quoted for the place, so it can never become SQL.
type Template struct {
	dialect Dialect
	parts   []expr.Part
	// places has an entry for each part that is a hole.
	places []place
	// tables are the names that it takes for reference tables.
	tables []string
}

type place int

const (
	inComment place = iota
	inString
	inName
	asValue
	asName
)

// unquotedMark precedes text that the author did not put in quotes, and so may have meant for a number.
const unquotedMark = "/*${}*/"

// holeSample fills the holes of a statement that is only checked.
const holeSample = "penstock_hole"

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// keptConn is a connection for checking statements, kept for the life of the process.
type keptConn struct {
	sync.Mutex
	connect func() (*duck.Conn, error)
}

// parser reads syntax, and checker can also bind.
var (
	parser  = keptConn{connect: sync.OnceValues(duck.ConnectParser)}
	checker = keptConn{connect: sync.OnceValues(func() (*duck.Conn, error) {
		db, err := duck.Open(duck.Options{Memory: 64 << 20})
		if err != nil {
			return nil, err
		}
		return db.Connect()
	})}
)

func (k *keptConn) with(use func(*duck.Conn) error) error {
	k.Lock()
	defer k.Unlock()
	conn, err := k.connect()
	if err != nil {
		return err
	}
	return use(conn)
}

// withParser turns to the checker if a running query has all the memory of the parser's database.
func withParser(use func(*duck.Conn) error) error {
	if err := parser.with(use); !duck.IsExhausted(err) {
		return err
	}
	return checker.with(use)
}

// Compile checks that source is one SELECT that reads nothing but tables.
func Compile(source *expr.Template, dialect Dialect) (*Template, error) {
	t := &Template{dialect: dialect, parts: source.Parts, places: make([]place, len(source.Parts))}
	if err := t.placeHoles(); err != nil {
		return nil, err
	}
	return t, withParser(t.analyse)
}

func (t *Template) analyse(conn *duck.Conn) error {
	holes := map[string]int{}
	rendered, _ := t.render(func(i int) (string, error) {
		if t.places[i] != asValue {
			return t.quote(i, holeSample), nil
		}
		name := "penstock_" + strconv.Itoa(i)
		holes[name] = i
		return "($" + name + ")", nil
	})
	translated, err := t.dialect.translate(rendered.SQL, nil, nil)
	if err != nil {
		return err
	}
	root, err := parse(conn, t.dialect, translated, func(parameter string) bool { _, ours := holes[parameter]; return ours })
	if err != nil {
		return err
	}
	defined := definedTables(root)
	root.visit(func(n node) {
		if name := n.text("table_name"); n.text("type") == "BASE_TABLE" && !defined[duck.Fold(name)] {
			t.tables = append(t.tables, name)
		}
	})
	for _, name := range t.dialect.nameParameters(rendered.SQL, root) {
		t.places[holes[name]] = asName
	}
	return newUsage(root, nil).checkCalls()
}

var aggregates = words(`count sum avg mean min max median mode mad product first last any_value arbitrary list array_agg
	string_agg listagg group_concat stddev stddev_pop stddev_samp variance var_pop var_samp bool_and bool_or
	approx_count_distinct approx_quantile quantile quantile_cont quantile_disc histogram`)

// namePlaces returns the children of n where a lone value would be of no use, so that a hole is a column's name.
func namePlaces(n node) []node {
	places := slices.Concat(n.list("select_list"), n.list("group_expressions"), n.list("partitions"), n.list("distinct_on_targets"))
	for _, order := range n.list("orders") {
		places = append(places, order.child("expression"))
	}
	operands := operandsOf(n)
	if function := n.text("function_name"); strings.HasPrefix(n.text("type"), "OPERATOR_IS_") || strings.Contains(function, "~~") || aggregates[function] {
		operands = n.list("children")
	}
	if len(operands) > 0 && !slices.ContainsFunc(operands, func(o node) bool { return o.text("class") != "CONSTANT" && o.text("class") != "PARAMETER" }) {
		places = append(places, operands[0])
	}
	return places
}

// placeHoles lexes the statement with a marker for each hole.
func (t *Template) placeHoles() error {
	const marker = "?"
	offsets := make([]int, len(t.parts))
	var marked strings.Builder
	for i, part := range t.parts {
		if offsets[i] = marked.Len(); part.Expression != nil {
			part.Text = marker
		}
		marked.WriteString(part.Text)
	}
	c := newCode(marked.String())
	for i, part := range t.parts {
		offset := offsets[i]
		at := slices.IndexFunc(c.tokens, func(tok token) bool { return tok.start <= offset && offset < tok.end })
		if part.Expression == nil || at < 0 {
			continue
		}
		touches := func(pos int) bool {
			return pos >= 0 && pos < len(c.sql) && (isWordByte(c.sql[pos]) || c.sql[pos] == marker[0])
		}
		switch kind := c.tokens[at].kind; {
		case kind == plainString:
			t.places[i] = inString
		case kind == quotedName:
			t.places[i] = inName
		case kind == otherString:
			return fmt.Errorf("%s is inside a string with a prefix or dollar quotes; use a plain '...' string", part.Text)
		case touches(offset-1) || touches(offset+1):
			return fmt.Errorf(`%s is part of a word; put the whole word in "..." for a name or '...' for text`, part.Text)
		case c.is(at-1, "as") || c.is(at-1, ".") || c.is(at+1, "."):
			t.places[i] = asName
		default:
			t.places[i] = asValue
		}
	}
	return nil
}

func (t *Template) quote(hole int, value string) string {
	switch t.places[hole] {
	case inString:
		return strings.ReplaceAll(value, "'", "''")
	case inName:
		return strings.ReplaceAll(value, `"`, `""`)
	case asName:
		return " " + duck.QuoteName(value) + " "
	case asValue:
		if !plainNumber.MatchString(value) {
			value = unquotedMark + duck.QuoteText(value)
		}
		return "(" + value + ")"
	default:
		return " "
	}
}

// holeKinds has the places that a shape can stand for. A translation may look at any value, and so has none.
var holeKinds = map[place]tokenKind{inString: plainString, asValue: word}

func (t *Template) render(fill func(hole int) (string, error)) (r Rendered, err error) {
	if len(t.parts) == 1 && t.parts[0].Expression == nil {
		return Rendered{SQL: t.parts[0].Text}, nil
	}
	var sql strings.Builder
	for i, part := range t.parts {
		text := part.Text
		if part.Expression != nil {
			if text, err = fill(i); err != nil {
				return Rendered{}, err
			} else if kind, varies := holeKinds[t.places[i]]; varies && t.dialect != NiFi {
				r.holes = append(r.holes, token{kind, sql.Len(), sql.Len() + len(text)})
			}
		}
		sql.WriteString(text)
	}
	r.SQL = sql.String()
	return r, nil
}

// Render returns the statement for one FlowFile.
func (t *Template) Render(attributes expr.Attributes) (Rendered, error) {
	return t.render(func(i int) (string, error) {
		value, set, err := t.parts[i].Expression.Evaluate(attributes)
		switch {
		case t.places[i] == inComment:
		case err != nil:
			return "", err
		case !set && t.places[i] != inString:
			return "", fmt.Errorf("%s is not set on this FlowFile", t.parts[i].Text)
		case strings.ContainsRune(value, 0) || !utf8.ValidString(value):
			return "", errors.New(t.parts[i].Text + " has a NUL or bytes that are not text, which SQL cannot hold")
		}
		return t.quote(i, value), nil
	})
}
