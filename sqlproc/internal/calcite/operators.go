package calcite

import (
	"slices"
	"strings"
)

func (s *scope) condition(n *node) string { return s.value(n).to(boolean).sql }

// row gives the values of (a, b), or the one of anything else.
func (s *scope) row(n *node) []value {
	if n.op == opRow && len(n.args) > 0 {
		return each(n.args, s.value)
	}
	return []value{s.value(n)}
}

func (s *scope) value(n *node) value {
	switch n.op {
	case opColumn:
		return s.resolve(n.names)
	case opNumber:
		return numberValue(n)
	case opString:
		return stringValue(n)
	case opParameter:
		return value{sql: "(" + n.text + ")"}
	case "NULL":
		return value{sql: "NULL", literal: n}
	case opRow:
		refuse("the nifi dialect takes a row such as (a, b) only in =, <>, IN and VALUES")
	case opSubquery:
		r := s.query(n.query)
		v := value{sql: fill("($1)", r.sql)}
		if len(r.columns) == 1 {
			v.dataType = r.columns[0].dataType
		}
		return v
	case "EXISTS":
		if n.query != nil {
			return compute(boolean, "(EXISTS ($1))", value{sql: s.query(n.query).sql})
		}
	case "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM":
		if len(n.args) == 2 {
			return compare(n.op, s.row(n.args[0]), s.row(n.args[1]))
		}
	case "ANY", "ALL":
		return s.quantified(n)
	case "CASE":
		return s.cases(n.args)
	}
	return s.call(n)
}

func compare(operator string, left, right []value) value {
	joiner := map[string]string{"=": " AND ", "<>": " OR ", "IS DISTINCT FROM": " OR "}[operator]
	if len(left) != len(right) || len(left) > 1 && joiner == "" {
		refuse("rows can only be compared with =, <> and IN, and must have the same length")
	}
	tests := make([]string, len(left))
	for i := range left {
		tests[i] = compute(boolean, "$1 "+operator+" $2", compared(joiner != "", left[i], right[i])...).sql
	}
	return compute(boolean, "($1)", value{sql: strings.Join(tests, joiner)})
}

// quantified is IN, ANY or ALL.
func (s *scope) quantified(n *node) value {
	left, isIn := s.row(n.args[0]), n.op == "ANY" && n.text == "="
	if n.query != nil {
		r := s.query(n.query)
		if !r.open && len(r.columns) == len(left) {
			r.convert(func(i int, v value) value {
				v.reference = r.columns[i].reference
				pair := compared(n.text == "=" || n.text == "<>", left[i], v)
				left[i] = pair[0]
				return pair[1]
			})
		}
		operator := n.text + " " + n.op
		if isIn {
			operator = "IN"
		}
		return compute(boolean, "(($1) "+operator+" ($2))", value{sql: strings.Join(sqlOf(left), ", ")}, value{sql: r.sql})
	}
	rows := each(n.args[1:], s.row)
	if all := slices.Concat(left, slices.Concat(rows...)); isIn && len(rows) > 1 && len(all) == len(n.args) {
		sql := sqlOf(compared(true, all...))
		return compute(boolean, "($1 IN ($2))", value{sql: sql[0]}, value{sql: strings.Join(sql[1:], ", ")})
	}
	tests := each(rows, func(right []value) string { return compare(n.text, left, right).sql })
	return compute(boolean, "($1)", value{sql: strings.Join(tests, map[string]string{"ANY": " OR ", "ALL": " AND "}[n.op])})
}

func (s *scope) cases(args []*node) value {
	var conditions []string
	var results []value
	for i, n := range args {
		if i%2 == 0 && i < len(args)-1 {
			conditions = append(conditions, s.condition(n))
		} else {
			results = append(results, s.value(n))
		}
	}
	converted, t := alternatives(results)
	for i := range conditions {
		conditions[i] = "WHEN " + conditions[i] + " THEN " + converted[i]
	}
	return value{sql: fill("CASE $1 ELSE $2 END", strings.Join(conditions, " "), converted[len(conditions)]), dataType: t}
}

// operands makes numbers of both sides of arithmetic. Text takes the type of the other side.
func operands(a, b value) (_, _ value, result kind) {
	convert := func(v, other value) value {
		if v.kind == text && other.kind.numeric() {
			return v.to(other.kind)
		}
		return v.number()
	}
	a, b = convert(a, b), convert(b, a)
	return a, b, max(a.kind, b.kind)
}

func arithmetic(n *node, args []value) value {
	if slices.ContainsFunc(args, func(v value) bool { return v.kind.temporal() || v.kind.interval() }) {
		return timeArithmetic(n.op, args[0].read(), args[1].read())
	}
	a, b, result := operands(args[0], args[1])
	if result == whole && a.literal != nil && len(a.sql) <= len("(-2147483648)") {
		a = a.like("CAST($1 AS BIGINT)") // DuckDB would compute in 32 bits
	}
	switch {
	case n.op == "%" || n.op == "MOD":
		return divide(result, "%", a, b)
	case n.op != "/":
		v := compute(result, "($1 "+n.op+" $2)", a, b)
		if v.scale = scaleOf(a, b); n.op == "*" && v.scale > 0 {
			v.scale = a.scale + b.scale
		}
		return v
	case result == whole:
		return divide(whole, "//", a, b)
	case result == double || a.floating || b.floating:
		return compute(double, "($1 / $2)", a, b)
	}
	v := divide(double, "/", a, b)
	v.quotient = true
	return v
}

// scaleOf is the largest scale of the values, or 0 if that of any is left to the data.
func scaleOf(values ...value) (scale int) {
	for _, v := range values {
		if v.kind != whole && v.scale == 0 {
			return 0
		}
		scale = max(scale, v.scale)
	}
	return scale
}

// divide fails on a divisor of zero, where DuckDB would give NULL or infinity.
func divide(result kind, operator string, a, b value) value {
	if b.isLiteral(opNumber) && strings.Trim(b.literal.text, "-0.") != "" {
		return compute(result, "($1 "+operator+" $2)", a, b)
	}
	return compute(result, "CASE WHEN $2 = 0 AND $1 IS NOT NULL THEN error('division by zero') ELSE $1 "+operator+" $2 END", a, b)
}

func negate(_ *node, args []value) value {
	if args[0].kind.interval() {
		return args[0].like("(- $1)")
	}
	return args[0].number().like("(- $1)")
}

// rounding works on the shortest decimal form of a double, so that 1.005 rounds to 1.01.
func rounding(function string) func(*node, []value) value {
	return func(_ *node, args []value) value {
		x, places := args[0].number(), constant(0)
		if len(args) > 1 {
			places = args[1].to(whole)
		}
		pattern := function + "($1, CAST($2 AS INTEGER))"
		switch {
		case x.kind == decimal && places.literal == nil:
			return compute(double, pattern, x.to(double), places)
		case x.kind == double && places.literal != nil && len(args) > 1:
			pattern = "coalesce(CAST(" + function + "(TRY_CAST(CAST($1 AS VARCHAR) AS DECIMAL(38, 18)), CAST($2 AS INTEGER)) AS DOUBLE), $1)"
		}
		return x.like(pattern, places)
	}
}

func floorOrCeiling(n *node, args []value) value {
	if n.text != "" {
		return truncateTime(args[0], n.text, n.op != "FLOOR")
	}
	x := args[0].number()
	if x.kind == whole {
		return x
	}
	return x.like(strings.ToLower(n.op) + "($1)")
}

func element(_ *node, args []value) value {
	if from, key := args[0], args[1]; from.kind == loose && key.kind == text {
		return compute(loose, `($1 -> ('/' || replace(replace($2, '~', '~0'), '/', '~1')))`, from, key)
	} else if from.kind == record && key.isLiteral(opString) {
		return from.member([]string{key.literal.text})
	} else if from.kind == unknown {
		return from.like("$1[$2]", key)
	}
	return value{sql: fill("list_extract($1, greatest($2, 0))", args[0].sql, args[1].to(whole).sql), dataType: args[0].element()}
}

func arrayOf(_ *node, args []value) value {
	elements, t := alternatives(args)
	return value{sql: listed("list_value(", elements) + ")", dataType: dataType{kind: array, members: []column{{dataType: t}}}}
}

func coalesce(_ *node, args []value) value {
	converted, t := alternatives(args)
	return value{sql: listed("coalesce(", converted) + ")", dataType: t}
}

func nullIf(_ *node, args []value) value {
	return args[0].like("CASE WHEN $2 THEN NULL ELSE $1 END", compare("=", args[:1], args[1:]))
}
