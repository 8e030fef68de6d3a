package query

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"penstock/internal/lang/suggest"
	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

// Setting is what is known of a query's surroundings before any data comes.
type Setting struct {
	// Schema is that of FLOWFILE, or nil if it is not stated. A table has no Fields if they are not.
	Schema *records.Schema
	Tables Tables
	// RowWise, if set, says why the query must be row-wise.
	RowWise string
}

// Check finds what would make the query fail on every FlowFile.
func (t *Template) Check(setting Setting) error {
	for _, name := range t.tables {
		if setting.Tables[duck.Fold(name)] == nil {
			known := append(slices.Sorted(maps.Keys(setting.Tables)), "FLOWFILE")
			return fmt.Errorf("there is no table %q; %s", name, suggest.Hint(name, known))
		}
	}
	if setting.Schema == nil && setting.RowWise == "" {
		return nil
	}
	rendered, _ := t.render(func(i int) (string, error) { return t.quote(i, holeSample), nil })
	sql, err := t.dialect.translate(rendered.SQL, setting.Schema, setting.Tables)
	if err != nil {
		return err
	}
	return checker.with(func(conn *duck.Conn) error {
		s, err := newStatement(conn, t.dialect, sql, setting.Tables)
		if err != nil {
			return err
		}
		if setting.RowWise != "" && (!s.rowWise || s.aggregates(conn)) {
			return fmt.Errorf("is not row-wise, %s; it may filter, compute and join reference tables, but not aggregate, sort, limit or read FLOWFILE twice", setting.RowWise)
		}
		for name := range s.mentions {
			if setting.Tables[name].Fields == nil {
				return nil
			}
		}
		if setting.Schema == nil {
			return nil
		}
		return s.checkBinding(conn, setting.Schema, strings.Contains(sql, holeSample))
	})
}

// aggregates asks DuckDB about each function in the select list, as only it knows which are aggregates, or macros of them.
func (s *statement) aggregates(conn *duck.Conn) (found bool) {
	for _, item := range s.items {
		item.visitOutside(isSubquery, func(n node) {
			if n.text("class") != "FUNCTION" || n["is_operator"] == true || found {
				return
			}
			arguments := strings.Join(slices.Repeat([]string{"null"}, len(n.list("children"))), ", ")
			probe, err := conn.Prepare(fmt.Sprintf("select 1 where %s(%s) is null", duck.QuoteName(n.text("function_name")), arguments), nil)
			if err == nil {
				probe.Close()
			}
			found = err != nil && strings.Contains(err.Error(), "cannot contain aggregates")
		})
	}
	return found
}

// checkBinding leaves types alone if the statement has holes, as their values have a say.
func (s *statement) checkBinding(conn *duck.Conn, schema *records.Schema, holes bool) error {
	p, err := s.bind(conn, schema, Options{})
	if err == nil {
		p.prepared.Close()
		return nil
	}
	t, missed := s.newTable(schema.Fields), missedName(err)
	switch message := strings.TrimPrefix(unwrap(err.Error()), "Binder Error: "); {
	case strings.Contains(missed, holeSample) || strings.Contains(message, `no column "`+holeSample):
		return nil
	case missed != "":
		return t.unknownField(missed, message)
	case holes && !strings.Contains(message, "does not exist") && !strings.Contains(message, "has no column"):
		return nil
	case strings.Contains(message, "cast"):
		return errors.New(strings.TrimSuffix(message, ".") + t.describeColumns())
	default:
		return errors.New(message)
	}
}

func (t *table) unknownField(name, message string) error {
	for i := range t.references {
		if at, rest := t.descend(&t.references[i]); len(rest) > 0 && strings.EqualFold(rest[0], name) && at.Kind == records.Struct {
			candidates := duck.Names(at.Fields)
			for _, l := range t.all {
				if at == &t.Type {
					candidates = append(candidates, duck.Names(l.Fields)...)
				}
			}
			return fmt.Errorf("the schema has no field %q; %s", name, suggest.Hint(name, candidates))
		}
	}
	return errors.New(message)
}

// describeColumns gives the types of the columns that the statement computes on.
func (t *table) describeColumns() string {
	var columns []string
	for i := range t.references {
		r := &t.references[i]
		if at, _ := t.resolve(r); at != nil && r.use != usePassed {
			if column := strings.Join(r.names, ".") + " is " + duck.TypeName(at); !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
		}
	}
	if columns == nil {
		return ""
	}
	return "; by the schema, " + strings.Join(columns, ", ") + "; convert a value with cast(x as TYPE)"
}
