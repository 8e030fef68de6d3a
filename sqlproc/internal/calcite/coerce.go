package calcite

import (
	"fmt"
	"slices"
	"strings"

	"penstock/records"
)

// compared converts values to a kind in which they can be compared with each other.
func compared(equality bool, values ...value) []value {
	target := unknown
	for _, v := range values {
		switch k := v.kind; {
		case k == unknown || k.textual() && target != unknown:
		case target == unknown || target.textual(), k == boolean && target.numeric(),
			k.numeric() && target.numeric() && k > target, k == timestamp && target == date:
			target = k
		}
	}
	has := func(test func(value) bool) bool { return slices.ContainsFunc(values, test) }
	switch {
	case equality && len(values) == 2 && has(func(v value) bool { return v.reference }) && !has(func(v value) bool { return !strings.HasSuffix(v.sql, `"`) }):
		return values // reference tables have their own rules, and an index that follows them
	case target.textual():
		target = text
	case target.numeric() && equality && has(func(v value) bool { return v.kind == text }) && has(func(v value) bool {
		return v.kind.numeric() && v.readAs != "" || v.isLiteral(opString) && !numeral.MatchString(v.literal.text)
	}):
		target = text // NiFi fails here. A code such as 007 or X7 is surely meant.
	case target == whole:
		target = decimal
	case target == date && has(func(v value) bool { return v.kind.textual() && v.width != len("2024-01-31") }):
		target = timestamp
	}
	blankPadded := !has(func(v value) bool { return !v.fixed }) && has(func(v value) bool { return v.width != values[0].width })
	return each(values, func(v value) value {
		if blankPadded {
			return v.like("rtrim($1, ' ')")
		}
		return v.to(target)
	})
}

// common is the type of a result that may be any of the values, as in CASE or UNION.
func common(values []value) dataType {
	values = slices.DeleteFunc(slices.Clone(values), func(v value) bool { return v.isLiteral("NULL") })
	if len(values) == 0 {
		return dataType{}
	}
	t := values[0].dataType
	for _, v := range values[1:] {
		t.fixed, t.width, t.floating = t.fixed && v.fixed, max(t.width, v.width), t.floating || v.floating
		switch {
		case v.kind == unknown:
			continue
		case t.kind == unknown:
			t, t.fixed = v.dataType, false
		case v.kind == t.kind:
		case v.kind.numeric() && t.kind.numeric(), min(v.kind, t.kind) == date && max(v.kind, t.kind) == timestamp:
			t.kind = max(t.kind, v.kind)
		case v.kind.textual() && t.kind.temporal():
		case t.kind.textual() && v.kind.temporal():
			t.kind = v.kind
		case v.kind == text || t.kind == text:
			t.kind = text
		case t.kind == loose:
			t.kind = v.kind
		case v.kind != loose:
			refuse("%s and %s are mixed in one result", t.kind, v.kind)
		}
		if t.readAs != v.readAs {
			t.readAs = ""
		}
	}
	t.scale = scaleOf(values...)
	if t.floating = t.floating && t.kind == decimal; !t.fixed {
		t.width = 0
	}
	return t
}

// as converts a value to the common type of its alternatives. Calcite pads the shorter of two string literals.
func (v value) as(t dataType) value {
	switch {
	case v.kind == unknown || t.readAs != "":
		return v
	case t.fixed && v.width < t.width:
		return v.like(fmt.Sprintf("rpad($1, %d, ' ')", t.width))
	}
	return v.to(t.kind)
}

// alternatives converts values to their common type.
func alternatives(values []value) ([]string, dataType) {
	t := common(values)
	return each(values, func(v value) string { return v.as(t).sql }), t
}

// cast is CAST. Unlike NiFi's, it fails on a number that is too large, and keeps the digits that a REAL or a bare DECIMAL would lose.
func cast(v value, target *typeName) value {
	size := func(otherwise int) int {
		if target.sizes != nil {
			return target.sizes[0]
		}
		return otherwise
	}
	switch name := target.name; name {
	case "TINYINT", "SMALLINT", "INT", "INTEGER", "BIGINT":
		return compute(whole, "CAST(CAST($1 AS "+name+") AS BIGINT)", v.counted().to(whole))
	case "DOUBLE", "DOUBLE PRECISION", "FLOAT", "REAL":
		return compute(double, "CAST($1 AS DOUBLE)", v.counted().to(double))
	case "DECIMAL", "DEC", "NUMERIC":
		return castToDecimal(v.counted().number(), target.sizes)
	case "BOOLEAN":
		return compute(boolean, "CAST($1 AS BOOLEAN)", v.to(boolean))
	case "VARCHAR", "CHARACTER VARYING", "CHAR VARYING":
		if target.sizes == nil {
			return compute(text, "CAST($1 AS VARCHAR)", v.text())
		}
		return compute(text, fmt.Sprintf("left($1, %d)", size(0)), v.text())
	case "CHAR", "CHARACTER":
		v = compute(text, fmt.Sprintf("rpad($1, %d, ' ')", size(1)), v.text())
		v.fixed, v.width = true, size(1)
		return v
	case "DATE":
		if v.kind.numeric() {
			return compute(date, "(DATE '1970-01-01' + CAST($1 AS INTEGER))", v.to(whole))
		}
		return compute(date, "CAST($1 AS DATE)", v.to(date))
	case "TIME":
		return compute(clock, "CAST($1 AS TIME)", v.to(clock))
	case "TIMESTAMP":
		if v.kind.numeric() {
			return compute(timestamp, "epoch_ms(CAST($1 AS BIGINT))", v.to(whole))
		} else if v.kind.textual() && size(0) == 0 {
			return compute(timestamp, "date_trunc('second', $1)", v.to(timestamp))
		}
		return compute(timestamp, "CAST($1 AS TIMESTAMP)", v.to(timestamp))
	}
	refuse("the nifi dialect cannot cast to %s", target.name)
	return v
}

// counted is the number that Calcite holds for a date, a time or an interval. Other values stay as they are.
func (v value) counted() value {
	switch {
	case v.kind == date:
		return compute(whole, "($1 - DATE '1970-01-01')", v)
	case v.kind.temporal():
		return compute(whole, "epoch_ms($1)", v.read())
	case v.kind.interval():
		return compute(whole, "($1 // $2)", v, constant(v.unit))
	}
	return v
}

func castToDecimal(v value, sizes []int) value {
	if sizes == nil {
		if v.kind != double {
			v.kind = decimal
		}
		return v.like("$1")
	}
	if sizes = append(slices.Clip(sizes), 0); sizes[0] > records.MaxDigits || sizes[1] > sizes[0] {
		refuse("there is no DECIMAL(%d, %d)", sizes[0], sizes[1])
	}
	if v.kind == double {
		v = compute(decimal, "CAST(CAST($1 AS VARCHAR) AS DECIMAL(38, 18))", v)
	}
	if v.kind == decimal {
		v = v.like(fmt.Sprintf("trunc($1, %d)", sizes[1]))
	}
	return value{sql: fmt.Sprintf("CAST(%s AS DECIMAL(%d, %d))", v.sql, sizes[0], sizes[1]), dataType: dataType{kind: decimal, scale: sizes[1]}}
}
