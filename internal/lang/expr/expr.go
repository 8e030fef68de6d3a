// Package expr compiles and evaluates NiFi's Expression Language: property values that hold ${...}.
package expr

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	maxNesting = 64
	maxResult  = 64 << 20
)

var errTooLarge = fmt.Errorf("the result would be larger than %d MB", maxResult>>20)

// Attributes is what an expression is evaluated against. It may also have the methods
// Names() []string, for the functions that match names, and
// StateValue(name string) (string, bool), for getStateValue.
type Attributes interface {
	Lookup(name string) (value string, ok bool)
}

// Template is literal text interleaved with expressions. It is safe for concurrent use.
type Template struct {
	Parts []Part
}

// Part is literal text or, when Expression is set, one ${...} and its source.
type Part struct {
	Text       string
	Expression Expression
}

// CheckCondition refuses an expression that ends with a function other than a test. A bare value may hold true or false.
func (p Part) CheckCondition() error {
	if n, ok := p.Expression.(*node); ok && n.computed && n.kind != boolean {
		return fmt.Errorf("%s gives %s, not true or false; end it with a test such as :equals('true')", p.Text, kindNames[n.kind])
	}
	return nil
}

// Expression is one compiled ${...}. A false ok is the language's null.
type Expression interface {
	Evaluate(Attributes) (value string, ok bool, err error)
}

// Error is a fault in an expression, found when it is compiled or evaluated.
// Line and Column count characters from 1; Line is 0 in a source of one line.
type Error struct {
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	if e.Line > 0 {
		return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
	}
	return fmt.Sprintf("column %d: %s", e.Column, e.Message)
}

// Compile parses source. Before a brace, $$ stands for one literal dollar sign.
func Compile(source string) (*Template, error) { return compile(&parser{source: source}) }

// CompileSecret is Compile for a source that holds a secret: errors say where, but quote no value.
func CompileSecret(source string) (*Template, error) {
	return compile(&parser{source: source, secret: true})
}

func compile(p *parser) (*Template, error) {
	pieces, err := p.template()
	if err != nil {
		return nil, err
	}
	t := &Template{Parts: make([]Part, len(pieces))}
	for i, piece := range pieces {
		if t.Parts[i].Text = piece.text; piece.node != nil {
			t.Parts[i] = Part{Text: asWritten(piece.text), Expression: piece.node}
		}
	}
	return t, nil
}

// Prefix returns the text before the first expression, and whether that is all there is.
func (t *Template) Prefix() (text string, constant bool) {
	if len(t.Parts) == 0 {
		return "", true
	}
	if t.Parts[0].Expression != nil {
		return "", false
	}
	return t.Parts[0].Text, len(t.Parts) == 1
}

// Render evaluates the template. A null expression contributes nothing.
func (t *Template) Render(attributes Attributes) (string, error) {
	if text, constant := t.Prefix(); constant {
		return text, nil
	}
	if len(t.Parts) == 1 {
		text, _, err := t.Parts[0].Expression.Evaluate(attributes)
		return text, err
	}
	out, err := t.Append(make([]byte, 0, 128), attributes)
	return string(out), err
}

// Append is Render onto out.
func (t *Template) Append(out []byte, attributes Attributes) (_ []byte, err error) {
	for i := range t.Parts {
		text, expression := t.Parts[i].Text, t.Parts[i].Expression
		if expression != nil {
			if text, _, err = expression.Evaluate(attributes); err != nil {
				return nil, err
			}
		}
		out = append(out, text...)
	}
	return out, nil
}

// Parameter spells a parameter for use in a template, inside ${...} or not. Whatever the value
// holds, it is read as literal text, and errors count columns as if #{name} stood there.
func Parameter(name, value string) string {
	return "#{" + unsafeInName.ReplaceAllString(name, "_") + "=0x" + hex.EncodeToString([]byte(value)) + "}"
}

var (
	unsafeInName     = regexp.MustCompile(`[{}'"\\=$]`)
	spelledParameter = regexp.MustCompile(`(#\{[^{}=]*)=0x((?:[0-9a-f]{2})*)\}`)
)

func asWritten(source string) string { return spelledParameter.ReplaceAllString(source, "$1}") }

// cutParameter reads what Parameter wrote from the start of text. Its size is 0 if there is none.
func cutParameter(text string) (value string, size int) {
	if !strings.HasPrefix(text, "#{") {
		return "", 0
	}
	text = text[:2+strings.IndexAny(text[2:], "{}")+1]
	match := spelledParameter.FindStringSubmatch(text)
	if match == nil {
		return "", 0
	}
	decoded, _ := hex.DecodeString(match[2])
	return string(decoded), len(text)
}

// place is a position in a source. It becomes a column only when there is an error to report.
type place struct {
	parser *parser
	offset int
}

func (at place) errorf(format string, args ...any) error {
	p, offset := at.parser, at.offset
	for ; p.outer != nil; p = p.outer {
		offset = p.outerOffset(offset)
	}
	before := asWritten(p.source[:offset])
	e := &Error{Column: utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1, Message: fmt.Sprintf(format, args...)}
	if strings.Contains(strings.TrimRight(p.source, "\n"), "\n") {
		e.Line = strings.Count(before, "\n") + 1
	}
	return e
}

// blame gives a function's error its place, unless it has one.
func (at place) blame(function string, err error) error {
	switch {
	case errors.As(err, new(*Error)):
		return err
	case at.parser.secret:
		return at.errorf("%s failed; the cause is withheld because this value holds a secret", function)
	}
	return at.errorf("%s: %v", function, err)
}
