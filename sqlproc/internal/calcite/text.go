package calcite

import (
	"regexp"
	"strconv"
	"strings"
)

// initialCapitals takes only ASCII letters and digits for parts of a word, as Calcite does.
const initialCapitals = `array_to_string(list_transform(regexp_extract_all($1, '[A-Za-z0-9]+|[^A-Za-z0-9]*'), lambda "a word":
	CASE WHEN regexp_matches("a word", '^[A-Za-z0-9]') THEN upper(left("a word", 1)) || lower(substr("a word", 2)) ELSE "a word" END), '')`

func concatenate(_ *node, args []value) value {
	a, b := args[0].text(), args[1].text()
	v := compute(text, "($1 || $2)", a, b)
	if a.fixed && b.fixed {
		v.fixed, v.width = true, a.width+b.width
	}
	return v
}

// filler is a code point that Unicode keeps for a program's own use.
const filler = "\uffff"

// inUnits puts a filler after each character that Java counts as two, such as an emoji, so that lengths and places are Calcite's.
func inUnits(v value) value {
	const marked = `regexp_replace($1, '[\x{10000}-\x{10FFFF}]', '\0` + filler + `', 'g')`
	if v = v.text(); v.isLiteral(opString) && !strings.ContainsFunc(v.sql, func(r rune) bool { return r > 0xffff }) {
		return v
	} else if len(v.sql) > 100 {
		return compute(text, marked, v)
	}
	return compute(text, "CASE WHEN strlen($1) = length($1) THEN $1 ELSE "+marked+" END", v)
}

func fromUnits(pattern string, operands ...value) value {
	return compute(text, "replace("+pattern+", '"+filler+"', '')", operands...)
}

func length(_ *node, args []value) value { return compute(whole, "length($1)", inUnits(args[0])) }

// substring counts the places before the first character too, where DuckDB counts a negative start from the end.
func substring(_ *node, args []value) value {
	subject, start := inUnits(args[0]), args[1].to(whole)
	const first = "CASE WHEN $2 < 1 THEN 1 ELSE $2 END"
	if len(args) == 2 {
		return fromUnits("substr($1, "+first+")", subject, start)
	}
	return fromUnits("substr($1, "+first+`, CASE WHEN $3 < 0 THEN error('the length in SUBSTRING is negative')
		WHEN $2 >= 1 THEN $3 WHEN $2 + $3 < 1 THEN 0 ELSE $2 + $3 - 1 END)`, subject, start, args[2].to(whole))
}

func position(_ *node, args []value) value {
	sought, subject := inUnits(args[0]), inUnits(args[1])
	if len(args) == 2 {
		return compute(whole, "instr($2, $1)", sought, subject)
	}
	from := args[2].to(whole)
	if from.isLiteral(opNumber) && from.literal.text[0] == '-' {
		refuse("the nifi dialect has no POSITION that searches backwards")
	}
	return compute(whole, `CASE WHEN $3 < 1 THEN error('POSITION must start at 1 or later')
		WHEN instr(substr($2, $3), $1) = 0 THEN 0 ELSE instr(substr($2, $3), $1) + $3 - 1 END`, sought, subject, from)
}

func overlay(_ *node, args []value) value {
	count := length(nil, args[1:])
	if len(args) == 4 {
		count = args[3].to(whole)
	}
	return fromUnits(`(CASE WHEN $3 < 1 THEN error('OVERLAY must start at 1 or later') ELSE left($1, $3 - 1) END || $2 || substr($1, $3 + $4))`,
		inUnits(args[0]), args[1].text(), args[2].to(whole), count)
}

func trim(n *node, args []value) value {
	unwanted := textLiteral(" ")
	if len(args) == 2 {
		unwanted = args[0].text()
	}
	return compute(text, map[string]string{"LEADING": "l", "TRAILING": "r"}[n.text]+"trim($1, $2)", args[len(args)-1].text(), unwanted)
}

func like(_ *node, args []value) value {
	pattern := "($1 LIKE $2)"
	if len(args) == 3 {
		pattern = "($1 LIKE $2 ESCAPE $3)"
	}
	return compute(boolean, pattern, each(args, value.text)...)
}

// written returns the text of an argument that must be known when the query is translated.
func written(v value, what string) string {
	if !v.isLiteral(opString) {
		refuse("in the nifi dialect, %s must be a 'string'", what)
	}
	return v.literal.text
}

var namedClass = regexp.MustCompile(`\[:[A-Za-z]+:\]`)

func similar(_ *node, args []value) value {
	var escape string
	if len(args) == 3 {
		escape = written(args[2], "the escape of SIMILAR TO")
	}
	source := namedClass.ReplaceAllStringFunc(written(args[1], "the pattern of SIMILAR TO"), func(class string) string {
		return strings.Replace(strings.ToLower(class), "whitespace", "space", 1)
	})
	var pattern strings.Builder
	escaped, depth := false, 0
	for _, r := range source {
		c := string(r)
		switch {
		case escaped:
			c, escaped = regexp.QuoteMeta(c), false
		case c == escape:
			c, escaped = "", true
		case r == '\\' || r == '$':
			c = `\` + c
		case r == '[':
			depth++
		case r == ']':
			depth--
		case depth == 0 && r == '%':
			c = "(?s:.*)"
		case depth == 0 && r == '_':
			c = "."
		}
		pattern.WriteString(c)
	}
	if _, err := regexp.Compile(pattern.String()); err != nil {
		refuse("the pattern of SIMILAR TO: %w", err)
	}
	return compute(boolean, "regexp_full_match($1, $2)", args[0].text(), textLiteral(pattern.String()))
}

var (
	pathMode = regexp.MustCompile(`(?i)^\s*(lax|strict)\s+`)
	pathStep = regexp.MustCompile(`^(?:\.([\pL\pN_-]+)|\.?\['([^'"\\]*)'\]|(\[\d+\]))`)
)

// jsonPath declares a function of a JSON text and a path to one value in it. Text that is not JSON has no values.
func jsonPath(result kind, pattern string) function {
	return function{2, 2, func(n *node, args []value) value {
		source := written(args[1], "the path of "+n.op)
		rest, rooted := strings.CutPrefix(pathMode.ReplaceAllString(source, ""), "$")
		path := "$"
		for step := pathStep.FindStringSubmatch(rest); step != nil; step = pathStep.FindStringSubmatch(rest) {
			if rest, path = rest[len(step[0]):], path+step[3]; step[3] == "" {
				path += `."` + step[1] + step[2] + `"`
			}
		}
		if !rooted || rest != "" {
			refuse("in the nifi dialect, the path of %s may have only names and indexes, as in $.items[0].price; it is %s", n.op, strconv.Quote(source))
		}
		subject := args[0].text()
		return compute(result, "CASE WHEN $3 IS NOT NULL THEN "+pattern+" END", subject.like("TRY_CAST($1 AS JSON)"), textLiteral(path), subject)
	}}
}

func jsonObject(_ *node, args []value) value {
	return compute(text, "CAST(json_object($1) AS VARCHAR)", value{sql: strings.Join(sqlOf(args), ", ")})
}

// jsonArray leaves out nulls.
func jsonArray(_ *node, args []value) value {
	elements := each(args, func(v value) string { return fill("CAST(to_json($1) AS VARCHAR)", v.sql) })
	return compute(text, "('[' || concat_ws(',', $1) || ']')", value{sql: strings.Join(append(elements, "NULL"), ", ")})
}
