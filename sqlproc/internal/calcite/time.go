package calcite

import (
	"regexp"
	"slices"
	"strings"
)

const millisInDay = 86_400_000

// units has the kind and size of an interval of each unit.
var units = map[string]dataType{
	"YEAR": {kind: months, unit: 12}, "QUARTER": {kind: months, unit: 3}, "MONTH": {kind: months, unit: 1},
	"WEEK": {kind: millis, unit: 7 * millisInDay}, "DAY": {kind: millis, unit: millisInDay}, "HOUR": {kind: millis, unit: 3_600_000},
	"MINUTE": {kind: millis, unit: 60_000}, "SECOND": {kind: millis, unit: 1000}, "MILLISECOND": {kind: millis, unit: 1},
}

func unitNamed(name string) dataType {
	if units[name].unit == 0 {
		refuse("the nifi dialect has no unit %s here", name)
	}
	return units[name]
}

// times is an interval of count units.
func times(count value, unit dataType) value {
	return value{sql: compute(whole, "CAST(trunc($1 * CAST($2 AS BIGINT)) AS BIGINT)", count.number(), constant(unit.unit)).sql, dataType: unit}
}

var fieldSeparator = regexp.MustCompile(`[-: ]`)

func interval(n *node, args []value) value {
	if n.names[0] == n.names[1] {
		return times(args[0], units[n.names[0]])
	}
	fields := []string{"YEAR", "MONTH", "", "DAY", "HOUR", "MINUTE", "SECOND"}
	first, last := slices.Index(fields, n.names[0]), slices.Index(fields, n.names[1])
	source, minus := strings.CutPrefix(written(args[0], "an INTERVAL of several fields"), "-")
	counts := fieldSeparator.Split(source, -1)
	if first < 0 || last-first+1 != len(counts) || units[n.names[0]].kind != units[n.names[1]].kind {
		refuse("%s is not an INTERVAL of the form %s TO %s", args[0].sql, n.names[0], n.names[1])
	}
	total := value{sql: "0", dataType: units[n.names[1]]}
	for i, count := range counts {
		total = total.like("($1 + $2)", times(textLiteral(count), units[fields[first+i]]))
	}
	if minus {
		return total.like("(- $1)")
	}
	return total
}

// moment takes text for a timestamp.
func (v value) moment() value {
	if v.kind.temporal() {
		return v.read()
	}
	return compute(timestamp, "CAST($1 AS TIMESTAMP)", v.to(timestamp))
}

// shift adds an interval. A date stays a date, so less than a day does not move it.
func shift(at, by value) value {
	switch at = at.moment(); {
	case by.kind == months:
		return at.like("CAST($1 + to_months(CAST($2 AS INTEGER)) AS "+temporalNames[at.kind]+")", by)
	case at.kind == date:
		return at.like("($1 + CAST($2 // $3 AS INTEGER))", by, constant(millisInDay))
	}
	return at.like("($1 + to_microseconds($2 * 1000))", by)
}

func timeArithmetic(operator string, a, b value) value {
	additive := operator == "+" || operator == "-"
	if a.kind.interval() && !b.kind.interval() && operator == "+" || b.kind.interval() && operator == "*" {
		a, b = b, a
	}
	switch {
	case a.kind.interval() && additive && a.kind == b.kind:
		a.unit = min(a.unit, b.unit)
		return a.like("($1 "+operator+" $2)", b)
	case a.kind.interval() && (operator == "*" || operator == "/"):
		return a.like("CAST(trunc($1 "+operator+" $2) AS BIGINT)", b.number())
	case b.kind.interval() && additive:
		return shift(a, b.like("("+operator+" $1)"))
	case a.kind == unknown || b.kind == unknown:
		return compute(unknown, "($1 "+operator+" $2)", a, b)
	}
	refuse("%s %s %s has no meaning in NiFi's SQL; use an INTERVAL, TIMESTAMPADD or TIMESTAMPDIFF", a.kind, operator, b.kind)
	return a
}

func timestampAdd(n *node, args []value) value {
	unit, at := unitNamed(n.text), args[1].moment()
	if at.kind == date && unit.kind == millis && unit.unit < millisInDay {
		at = at.to(timestamp)
	}
	return shift(at, times(args[0], unit))
}

// monthsBetween counts the months whose day has come again, and then, as Calcite does even
// backwards in time, takes one off if the day is the same and the time is earlier.
const monthsBetween = `(date_diff('month', $1, $2) + CASE
	WHEN day($2) = day($1) THEN -CAST(CAST($2 AS TIME) < CAST($1 AS TIME) AS INTEGER)
	WHEN $1 < $2 THEN -CAST(day($2) < day($1) AS INTEGER) ELSE CAST(day($2) > day($1) AS INTEGER) END)`

// between is the interval from one moment to another.
func between(from, to value, unit dataType) value {
	pattern := "(epoch_ms($2) - epoch_ms($1))"
	if from, to = from.moment(), to.moment(); unit.kind == months {
		from, to, pattern = from.to(timestamp), to.to(timestamp), monthsBetween
	}
	return value{sql: fill(pattern, from.sql, to.sql), dataType: unit}
}

func timestampDiff(n *node, args []value) value {
	return between(args[0], args[1], unitNamed(n.text)).counted()
}

func elapsed(n *node, args []value) value { return between(args[1], args[0], units[n.names[1]]) }

// parts has what EXTRACT gives. Sunday is day 1.
var parts = func() map[string]string {
	all := map[string]string{
		"DOW": "(dayofweek($1) + 1)", "DOY": "dayofyear($1)", "DAYOFMONTH": "day($1)", "EPOCH": "(epoch_ms($1) // 1000)",
		"MICROSECOND": "(millisecond($1) * 1000)", "NANOSECOND": "(millisecond($1) * 1000000)",
	}
	all["DAYOFWEEK"], all["DAYOFYEAR"] = all["DOW"], all["DOY"]
	for name := range strings.FieldsSeq("MILLENNIUM CENTURY DECADE YEAR ISOYEAR QUARTER MONTH WEEK DAY ISODOW HOUR MINUTE SECOND MILLISECOND") {
		all[name] = "date_part('" + name + "', $1)"
	}
	return all
}()

func extract(part string, from value) value {
	if from.kind.interval() {
		cycle, known := map[string]string{"YEAR": "", "MONTH": " % 12", "DAY": "", "HOUR": " % 24", "MINUTE": " % 60", "SECOND": " % 60"}[part]
		if !known || units[part].kind != from.kind {
			refuse("the nifi dialect cannot extract %s from this interval", part)
		}
		return compute(whole, "($1 // $2"+cycle+")", from, constant(units[part].unit))
	}
	if parts[part] == "" {
		refuse("the nifi dialect cannot extract %s", part)
	}
	return compute(whole, parts[part], from.moment())
}

// truncateTime is FLOOR or CEIL to a unit. A week starts on Sunday.
func truncateTime(at value, name string, up bool) value {
	unit, pattern := unitNamed(name), "date_trunc('"+name+"', $1)"
	if at = at.moment(); name == "WEEK" {
		pattern = "date_trunc('week', $1 + INTERVAL 1 DAY) - INTERVAL 1 DAY"
	} else if at.kind == clock {
		pattern = "date_trunc('" + name + "', DATE '1970-01-01' + $1)"
	}
	floor := at.like("CAST(" + pattern + " AS " + temporalNames[at.kind] + ")")
	if !up {
		return floor
	}
	return at.like("CASE WHEN $1 = $2 THEN $1 ELSE $3 END", floor, shift(floor, times(constant(1), unit)))
}
