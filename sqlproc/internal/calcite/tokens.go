// Package calcite translates NiFi's SQL, which is Apache Calcite's, into DuckDB SQL that gives the same answers.
//
// What an operator means depends on the types of its operands, so a statement is parsed once and
// translated for each schema. Nothing is passed through unread: what is not known here is refused.
package calcite

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Span is where a token is. The caller does the lexing, so that it and this package agree on what is quoted.
type Span struct{ Start, End int }

// refusal unwinds the parser and the translator.
type refusal struct{ error }

func refuse(format string, arguments ...any) { panic(refusal{fmt.Errorf(format, arguments...)}) }

func catch(err *error) {
	if cause := recover(); cause != nil {
		refused, ours := cause.(refusal)
		if !ours {
			panic(cause)
		}
		*err = refused.error
	}
}

type token struct {
	// key is the text in upper case.
	text, key string
	start     int
}

// compound matches the tokens that span several of the caller's.
var compound = regexp.MustCompile(`^(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|<>|<=|>=|!=|\|\||\$\w+)`)

type parser struct {
	sql       string
	tokens    []token
	at, depth int
	names     []string
}

func newParser(sql string, spans []Span) *parser {
	p, end := &parser{sql: sql}, 0
	for _, span := range append(slices.Clip(spans), Span{len(sql), len(sql)}) {
		if span.Start < end {
			if span.End > end {
				refuse("a number runs into a word in %q", sql[p.tokens[len(p.tokens)-1].start:span.End])
			}
			continue
		}
		if between := sql[end:span.Start]; strings.Count(between, "/*") > 1 && nestedComment.MatchString(between) {
			refuse("a comment has /* inside it")
		}
		end = max(span.End, span.Start+len(compound.FindString(sql[span.Start:])))
		p.tokens = append(p.tokens, token{sql[span.Start:end], strings.ToUpper(sql[span.Start:end]), span.Start})
	}
	return p
}

var nestedComment = regexp.MustCompile(`/\*(?:[^*]|\*+[^*/])*/\*`)

// peek looks ahead. The last token is empty.
func (p *parser) peek(ahead int) token { return p.tokens[min(p.at+ahead, len(p.tokens)-1)] }

func (p *parser) next() token {
	t := p.peek(0)
	p.at++
	return t
}

func (p *parser) is(keys ...string) bool { return slices.Contains(keys, p.peek(0).key) }

// take passes over a phrase, if it comes next.
func (p *parser) take(phrase string) bool {
	count := 0
	for key := range strings.FieldsSeq(phrase) {
		if p.peek(count).key != key {
			return false
		}
		count++
	}
	p.at += count
	return true
}

// takeAny returns the first of the phrases that it can take, or "".
func (p *parser) takeAny(phrases ...string) string {
	if at := slices.IndexFunc(phrases, p.take); at >= 0 {
		return phrases[at]
	}
	return ""
}

func (p *parser) expect(phrases ...string) string {
	taken := p.takeAny(phrases...)
	if taken == "" {
		p.unexpected(strings.Join(phrases, " or "))
	}
	return taken
}

func (p *parser) unexpected(wanted string) {
	t, found := p.peek(0), "the end"
	if t.text != "" {
		found = fmt.Sprintf("%.40q", t.text)
	}
	if before := []rune(strings.Join(strings.Fields(p.sql[:t.start]), " ")); len(before) > 0 {
		found += fmt.Sprintf(" after %q", string(before[max(0, len(before)-30):]))
	}
	refuse("the nifi dialect expects %s, but finds %s", wanted, found)
}

// nest bounds the depth of the tree. Its caller restores the depth.
func (p *parser) nest() {
	if p.depth++; p.depth > 900 {
		refuse("the query is nested too deeply")
	}
}

func (p *parser) restore(depth int) { p.depth = depth }

// list parses items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.take(",") {
		items = append(items, item())
	}
	return items
}

func enclosed[T any](p *parser, inside func() T) T {
	p.expect("(")
	result := inside()
	p.expect(")")
	return result
}

func enclosedList[T any](p *parser, item func() T) []T {
	return enclosed(p, func() []T { return list(p, item) })
}

var (
	word   = regexp.MustCompile(`^[\pL_][\pL\pN_$]*$`)
	number = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	// reserved has only the words that would be ambiguous as names. Calcite reserves many more.
	reserved = strings.Fields(`ALL AND AS ASC BETWEEN BY CASE CROSS DESC DISTINCT ELSE END ESCAPE EXCEPT FETCH FOR FROM FULL GROUP HAVING
		IN INNER INTERSECT IS JOIN LEFT LIKE LIMIT MATCH_RECOGNIZE MINUS NATURAL NOT NULL OFFSET ON OR ORDER OUTER PIVOT QUALIFY RIGHT
		SELECT SIMILAR TABLESAMPLE THEN UNION UNPIVOT USING WHEN WHERE WINDOW WITH ASOF`)
)

func (t token) isName() bool {
	return strings.HasPrefix(t.text, `"`) || word.MatchString(t.text) && !slices.Contains(reserved, t.key)
}

func (t token) isString() bool { return strings.HasPrefix(t.text, "'") }

func (t token) unquoted() string {
	quote := t.text[:1]
	if quote != `"` && quote != "'" {
		return t.text
	}
	if strings.Count(t.text, quote)%2 != 0 {
		refuse("the quote in %.40s is not closed", t.text)
	}
	return strings.ReplaceAll(t.text[1:len(t.text)-1], quote+quote, quote)
}

func (p *parser) name() string {
	if !p.peek(0).isName() {
		p.unexpected(`a name (one that has blanks or is a keyword needs "double quotes")`)
	}
	return p.next().unquoted()
}

func (p *parser) alias() string {
	if p.take("AS") || p.peek(0).isName() {
		return p.name()
	}
	return ""
}
