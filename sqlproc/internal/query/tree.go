package query

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"penstock/sqlproc/internal/duck"
)

// node is an object in DuckDB's syntax tree. Its methods accept nil.
type node map[string]any

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return text
}

func (n node) child(key string) node {
	child, _ := n[key].(map[string]any)
	return child
}

func (n node) list(key string) (children []node) {
	items, _ := n[key].([]any)
	for _, item := range items {
		if child, ok := item.(map[string]any); ok {
			children = append(children, child)
		}
	}
	return children
}

func (n node) texts(key string) (texts []string) {
	items, _ := n[key].([]any)
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

func (n node) number(key string) int {
	if number, ok := n[key].(float64); ok && number < 1<<31 {
		return int(number)
	}
	return -1
}

// children visits the objects directly in n, or in its arrays.
func (n node) children(visit func(key string, child node)) {
	var descend func(key string, value any)
	descend = func(key string, value any) {
		switch v := value.(type) {
		case map[string]any:
			visit(key, v)
		case []any:
			for _, item := range v {
				descend(key, item)
			}
		}
	}
	for key, value := range n {
		descend(key, value)
	}
}

// visit calls f for n and every object below it, in no fixed order.
func (n node) visit(f func(node)) { n.visitOutside(func(node) bool { return false }, f) }

// visitOutside is visit, but does not enter the queries of the subqueries that skip selects.
func (n node) visitOutside(skip func(node) bool, f func(node)) {
	f(n)
	n.children(func(key string, child node) {
		if key != "subquery" || !skip(n) {
			child.visitOutside(skip, f)
		}
	})
}

func (n node) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n[key] != nil })
}

func isSubquery(n node) bool { return n.text("class") == "SUBQUERY" }

func isColumn(n node) bool { return n.text("class") == "COLUMN_REF" }

var errNotOneSelect = errors.New("a query must be exactly one SELECT statement (a PIVOT needs its IN list)")

// parse returns the query node of sql, if that is safe to run.
func parse(conn *duck.Conn, dialect Dialect, sql string, knownParameter func(string) bool) (node, error) {
	if strings.ContainsRune(sql, 0) {
		return nil, errors.New("the query has a NUL character")
	}
	text, err := conn.SyntaxTree(sql)
	if err != nil {
		return nil, err
	}
	var tree node
	if err := json.Unmarshal(text, &tree); err != nil {
		return nil, fmt.Errorf("the query cannot be analysed; is a number in it too large? (%w)", err)
	}
	if tree.text("error_type") == "parser" {
		return nil, syntaxError(sql, tree)
	}
	statements := tree.list("statements")
	if len(statements) != 1 {
		return nil, errNotOneSelect
	}
	for _, parameter := range statements[0].list("named_param_map") {
		if !knownParameter(parameter.text("key")) {
			return nil, errors.New("a query takes no ? or $1 parameters; write ${attribute}")
		}
	}
	root := statements[0].child("node")
	return root, checkReach(newCode(sql), dialect, root)
}

func syntaxError(sql string, tree node) error {
	message := tree.text("error_message")
	if position, err := strconv.Atoi(tree.text("position")); err == nil && position > 0 {
		before := []rune(sql)
		before = before[:min(position, len(before))]
		message += fmt.Sprintf(", after %q", strings.Join(strings.Fields(string(before[max(0, len(before)-30):])), " "))
	}
	return errors.New(message + `; a name that has blanks or is a keyword needs "double quotes"`)
}

// tableFunctions make rows from their arguments alone. The others read files, run SQL text or change settings.
var tableFunctions = []string{"generate_series", "json_each", "json_tree", "range", "repeat", "repeat_row", "unnest"}

// definedTables has the names of FLOWFILE and of a statement's WITH queries.
func definedTables(root node) map[string]bool {
	tables := map[string]bool{duck.TableName: true}
	root.visit(func(n node) {
		for _, cte := range n.child("cte_map").list("map") {
			tables[duck.Fold(cte.text("key"))] = true
		}
	})
	return tables
}

// checkReach refuses what would reach beyond the tables. Template.Check sees whether those exist.
func checkReach(c code, dialect Dialect, root node) (err error) {
	tables := definedTables(root)
	root.visit(func(n node) {
		switch n.text("type") {
		case "FUNCTION":
			err = cmp.Or(err, checkCall(c, dialect, n))
		case "BASE_TABLE":
			if name := n.text("table_name"); !tables[duck.Fold(name)] && !duck.IsTableName(name) || n.text("schema_name") != "" {
				err = fmt.Errorf("there is no table %q, and a query cannot read files; the records are in FLOWFILE, and other files can be reference tables", name)
			}
		case "TABLE_FUNCTION":
			if name := n.child("function").text("function_name"); !slices.Contains(tableFunctions, duck.Fold(name)) {
				err = fmt.Errorf("the table function %s is not allowed, as a query cannot read files or settings; it may use FLOWFILE, %s",
					name, strings.Join(tableFunctions, ", "))
			}
		case "SHOW_REF":
			if n.child("query") == nil {
				err = cmp.Or(err, errNotOneSelect)
			}
		}
	})
	return err
}
