package calcite

import (
	"regexp"
	"strings"
)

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

// javaDouble spells very large and very small numbers as Java does, 1.25E7, and zero as Calcite does.
const javaDouble = `CASE WHEN $1 = 0 THEN '0E0' WHEN abs($1) >= 1e-3 AND abs($1) < 1e7 OR NOT isfinite($1) THEN CAST($1 AS VARCHAR)
	ELSE regexp_replace(regexp_replace(replace(CAST($1 AS VARCHAR), '.', ''), '^(-?)0*(\d)(\d*?)0*(e.*)?$', '\1\2.\3'), '\.$', '.0')
		|| 'E' || CAST(split_part(printf('%.15e', $1), 'e', 2) AS INTEGER) END`

// text spells a value as Calcite does. Numeric text stays as it is.
func (v value) text() value {
	pattern := "CAST($1 AS VARCHAR)"
	switch {
	case v.kind == text:
		return v
	case v.kind.numeric() && v.readAs != "":
	case v.kind == loose:
		pattern = "($1 ->> '$')"
	case v.kind == boolean:
		pattern = "upper(CAST($1 AS VARCHAR))"
	case v.quotient:
		pattern = `regexp_replace(regexp_replace(CAST($1 AS VARCHAR), '\.0$', ''), '^(-?)0\.', '\1.')`
	case v.floating || v.kind == double:
		v, pattern = v.to(double), javaDouble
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
