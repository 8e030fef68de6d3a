package calcite

import (
	"maps"
	"math"
	"slices"
	"strings"

	"penstock/internal/lang/suggest"
	"penstock/sqlproc/internal/rpath"
)

// function is an operator or a scalar function, with the least and the most arguments that it takes.
type function struct {
	least, most int
	translate   func(n *node, args []value) value
}

const many = math.MaxInt

// simple declares a function by the kinds of its result and its arguments.
func simple(result kind, pattern string, parameters ...kind) function {
	return function{len(parameters), len(parameters), func(_ *node, args []value) value {
		for i, k := range parameters {
			args[i] = args[i].to(k)
		}
		return compute(result, pattern, args...)
	}}
}

// keepingType declares a function whose result has the type of its argument, once that is of the given kind.
func keepingType(pattern string, k kind) function {
	return function{1, 1, func(_ *node, args []value) value { return args[0].to(k).like(pattern) }}
}

const now = "date_trunc('millisecond', CAST(now() AS TIMESTAMP))"

var functions = func() map[string]function {
	all := map[string]function{
		"AND": simple(boolean, "($1 AND $2)", boolean, boolean), "OR": simple(boolean, "($1 OR $2)", boolean, boolean),
		"NOT":  simple(boolean, "(NOT $1)", boolean),
		"TRUE": simple(boolean, "true"), "FALSE": simple(boolean, "false"), "UNKNOWN": simple(boolean, "CAST(NULL AS BOOLEAN)"),
		"IS NULL": {1, 1, func(_ *node, args []value) value { return compute(boolean, "($1 IS NULL)", args[0]) }},
		"IS TRUE": simple(boolean, "($1 IS TRUE)", boolean), "IS FALSE": simple(boolean, "($1 IS FALSE)", boolean),
		"IS UNKNOWN": simple(boolean, "($1 IS NULL)", boolean),
		"COALESCE":   {1, many, coalesce}, "NULLIF": {2, 2, nullIf},
		"CAST": {1, 1, func(n *node, args []value) value { return cast(args[0], n.target) }},

		opNegate: {1, 1, negate}, "ABS": keepingType("abs($1)", decimal),
		"SIGN":  {1, 1, func(_ *node, args []value) value { return args[0].number().like("CAST(sign($1) AS BIGINT)") }},
		"ROUND": {1, 2, rounding("round")}, "TRUNCATE": {1, 2, rounding("trunc")},
		"POWER": simple(double, "pow($1, $2)", double, double), "ATAN2": simple(double, "atan2($1, $2)", double, double),
		"PI": simple(double, "pi()"), "RAND": simple(double, "random()"),
		"RAND_INTEGER": simple(whole, "CAST(floor(random() * $1) AS BIGINT)", whole),

		"||": {2, 2, concatenate}, "UPPER": keepingType("upper(replace($1, 'ß', 'SS'))", text), "LOWER": keepingType("lower($1)", text),
		"INITCAP": keepingType(initialCapitals, text), "ASCII": simple(whole, "CAST(ascii($1) AS BIGINT)", text),
		"REPLACE":     simple(text, "replace($1, $2, $3)", text, text, text),
		"CHAR_LENGTH": {1, 1, length}, "CHARACTER_LENGTH": {1, 1, length}, "OCTET_LENGTH": simple(whole, "octet_length($1)", binary),
		"SUBSTRING": {2, 3, substring}, "POSITION": {2, 3, position}, "OVERLAY": {3, 4, overlay}, "TRIM": {1, 2, trim},
		"LIKE": {2, 3, like}, "SIMILAR TO": {2, 3, similar},

		"CURRENT_TIMESTAMP": simple(timestamp, now), "LOCALTIMESTAMP": simple(timestamp, now), "CURRENT_DATE": simple(date, "CAST("+now+" AS DATE)"),
		"CURRENT_TIME": simple(clock, "CAST("+now+" AS TIME)"), "LOCALTIME": simple(clock, "CAST("+now+" AS TIME)"),
		"LAST_DAY": simple(date, "last_day($1)", date), opInterval: {1, 1, interval}, opElapsed: {2, 2, elapsed},
		"EXTRACT":      {1, 1, func(n *node, args []value) value { return extract(n.text, args[0]) }},
		"TIMESTAMPADD": {2, 2, timestampAdd}, "TIMESTAMPDIFF": {2, 2, timestampDiff},

		"ARRAY": {1, many, arrayOf}, opItem: {2, 2, element},
		"CARDINALITY": simple(whole, "len($1)", array), "IS EMPTY": simple(boolean, "(len($1) = 0)", array),

		"IS JSON": simple(boolean, "json_valid($1)", text), "JSON_OBJECT": {0, many, jsonObject}, "JSON_ARRAY": {0, many, jsonArray},
		"JSON_VALUE":  jsonPath(text, "CASE WHEN json_type($1, $2) NOT IN ('OBJECT', 'ARRAY') THEN $1 ->> $2 END"),
		"JSON_QUERY":  jsonPath(text, "CASE WHEN json_type($1, $2) IN ('OBJECT', 'ARRAY') THEN CAST($1 -> $2 AS VARCHAR) END"),
		"JSON_EXISTS": jsonPath(boolean, "coalesce(json_type($1, $2) <> 'NULL', false)"),

		"ATTRIBUTE": simple(text, "CAST(attribute($1) AS VARCHAR)", text),
	}
	for name := range strings.FieldsSeq("+ - * / % MOD") {
		all[name] = function{2, 2, arithmetic}
	}
	for name := range strings.FieldsSeq("FLOOR CEIL CEILING") {
		all[name] = function{1, 1, floorOrCeiling}
	}
	for name := range strings.FieldsSeq("SQRT CBRT LN LOG10 EXP SIN COS TAN COT ASIN ACOS ATAN DEGREES RADIANS") {
		all[name] = simple(double, name+"($1)", double)
	}
	for name := range strings.FieldsSeq("YEAR QUARTER MONTH WEEK DAYOFYEAR DAYOFMONTH DAYOFWEEK HOUR MINUTE SECOND") {
		all[name] = function{1, 1, func(_ *node, args []value) value { return extract(name, args[0]) }}
	}
	for name, result := range rpath.Types {
		pattern, k := name+"($1, $2)", map[string]kind{"JSON": loose, "VARCHAR": text, "DOUBLE": double}[result]
		if k == unknown {
			pattern, k = "CAST("+pattern+" AS BIGINT)", whole
		}
		all[strings.ToUpper(name)] = simple(k, pattern, unknown, text)
	}
	return all
}()

func (s *scope) call(n *node) value {
	if a, known := aggregates[n.op]; known {
		return s.aggregate(a, n)
	}
	f, known := functions[n.op]
	if !known {
		names := slices.Concat(slices.Collect(maps.Keys(functions)), slices.Collect(maps.Keys(aggregates)))
		hint := "DuckDB's functions need the duckdb dialect"
		if nearest, edits := suggest.Nearest(n.op, slices.Sorted(slices.Values(names))); edits == 1 {
			hint = "did you mean " + nearest + "?"
		}
		refuse("the nifi dialect has no function %s; %s", n.op, hint)
	}
	if n.modifiers != nil {
		refuse("%s is not an aggregate or a window function", n.op)
	}
	checkCount(n, f.least, f.most)
	return f.translate(n, each(n.args, s.value))
}

func checkCount(n *node, least, most int) {
	if len(n.args) < least || len(n.args) > most {
		refuse("in the nifi dialect, %s does not take %d arguments", n.op, len(n.args))
	}
}
