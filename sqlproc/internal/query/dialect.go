package query

import (
	"penstock/records"
	"penstock/sqlproc/internal/calcite"
	"penstock/sqlproc/internal/duck"
)

// Dialect is the SQL that a statement is written in.
type Dialect string

// A statement in NiFi's dialect is translated for each schema, and is then planned like any other.
const (
	DuckDB Dialect = "duckdb"
	NiFi   Dialect = "nifi"
)

// translate returns DuckDB's form of sql. The schema, and the fields of a table, are nil if they are not known.
func (d Dialect) translate(sql string, schema *records.Schema, tables Tables) (string, error) {
	if d != NiFi {
		return sql, nil
	}
	parsed, err := parseNiFi(sql)
	if err != nil {
		return "", err
	}
	catalog := calcite.Catalog{}
	if schema != nil {
		catalog[duck.TableName] = schema.Fields
	}
	for name, table := range tables {
		if table.Fields != nil {
			catalog[name] = table.Fields
		}
	}
	return parsed.Translate(catalog)
}

func parseNiFi(sql string) (*calcite.Statement, error) {
	var spans []calcite.Span
	for _, t := range newCode(sql).tokens {
		spans = append(spans, calcite.Span{Start: t.start, End: t.end})
	}
	return calcite.Parse(sql, spans)
}

// nameParameters returns the parameters of sql that stand for columns. root is the tree of its translation.
func (d Dialect) nameParameters(sql string, root node) (names []string) {
	if d == NiFi {
		parsed, _ := parseNiFi(sql) // it has been translated
		return parsed.Names
	}
	root.visit(func(n node) {
		for _, place := range namePlaces(n) {
			if place.text("class") == "PARAMETER" && place.text("alias") == "" {
				names = append(names, place.text("identifier"))
			}
		}
	})
	return names
}

// readsByUse reports whether a column is read according to its use. A translation has settled the types itself,
// except for the arguments of RPATH and for equalities with reference tables.
func (s *statement) readsByUse(r *reference) bool {
	return s.dialect != NiFi || r.use == useRecord || r.partner != nil && !r.ordered && (r.lookup != nil || r.partner.lookup != nil)
}
