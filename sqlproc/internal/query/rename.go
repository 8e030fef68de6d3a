package query

import (
	"cmp"
	"slices"

	"penstock/sqlproc/internal/duck"
)

// ReplaceTables returns sql with a table or subquery in the place of each table that has one of the names, which are in lower case.
// What cannot be parsed is returned as it is, for Compile to say why.
func ReplaceTables(sql, with string, names ...string) string {
	_ = withParser(func(conn *duck.Conn) error {
		root, err := parse(conn, DuckDB, sql, func(string) bool { return false })
		if err != nil {
			return err
		}
		var tables []node
		defined := definedTables(root)
		root.visit(func(n node) {
			if name := duck.Fold(n.text("table_name")); n.text("type") == "BASE_TABLE" && slices.Contains(names, name) && !defined[name] {
				tables = append(tables, n)
			}
		})
		place := func(table node) int { return max(0, table.number("query_location")) }
		slices.SortFunc(tables, func(a, b node) int { return cmp.Compare(place(b), place(a)) })
		for _, table := range tables {
			name, at := table.text("table_name"), place(table)
			for _, written := range []string{name, `"` + name + `"`} {
				if end := at + len(written); end <= len(sql) && sql[at:end] == written {
					replacement := with
					if table.text("alias") == "" {
						replacement += " AS " + written
					}
					sql = sql[:at] + replacement + sql[end:]
					break
				}
			}
		}
		return nil
	})
	return sql
}
