package flow

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"penstock/internal/lang/suggest"
)

// MaxFileSize is the largest flow file.
const MaxFileSize = 8 << 20

// document returns the root of a file, or nil if the text is not YAML.
func (p *yamlReader) document(data []byte) ast.Node {
	if len(data) > MaxFileSize {
		p.add(0, "", "the file is larger than the limit of %d MB; is it a flow?", MaxFileSize>>20)
		return nil
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // neither can fail
	source := strings.ReplaceAll(string(text), "\r\n", "\n")
	if !p.checkText(source) {
		return nil
	}
	tokens := lexer.Tokenize(source)
	if !p.checkComments(tokens) {
		return nil
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		var located yaml.Error
		if errors.As(err, &located) {
			p.add(located.GetToken().Position.Line, "", "%s; check the indentation, and put quotes around a value that has : # { or }", located.GetMessage())
		} else {
			p.add(0, "", "%v", err)
		}
		return nil
	}
	docs := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool { return doc.Body == nil || doc.Body.Type() == ast.DirectiveType })
	if len(docs) != 1 {
		p.add(0, "", "a flow file is one YAML document, with a processors section")
		return nil
	}
	ast.Walk(&linker{map[string]ast.Node{}, p.aliases}, docs[0])
	return docs[0].Body
}

// linker gives each alias the value of the last anchor of its name before it.
type linker struct {
	anchors map[string]ast.Node
	aliases map[*ast.AliasNode]ast.Node
}

func (l *linker) Visit(node ast.Node) ast.Visitor {
	switch n := node.(type) {
	case *ast.AnchorNode:
		l.anchors[n.Name.GetToken().Value] = n.Value
	case *ast.AliasNode:
		l.aliases[n] = l.anchors[n.Value.GetToken().Value]
	}
	return l
}

// yamlReader reads one file.
type yamlReader struct {
	*loader
	reporter
	// dir is where the files that it names are; depth is how many groups are open.
	dir     string
	depth   int
	aliases map[*ast.AliasNode]ast.Node
	subject string
}

const (
	maxVisits   = 1 << 20
	maxBrackets = 200
)

// checkText finds what YAML would misread in silence, or take too long over.
func (p *yamlReader) checkText(source string) bool {
	for i, line := range strings.Split(source, "\n") {
		if strings.ToValidUTF8(line, "") != line {
			p.add(i+1, "", "this line is not UTF-8; save the file as UTF-8")
			return false
		}
		if strings.Count(line, "[")+strings.Count(line, "{")-strings.Count(line, "]")-strings.Count(line, "}") > maxBrackets {
			p.add(i+1, "", "brackets are nested deeper than the limit of %d", maxBrackets)
			return false
		}
	}
	return true
}

func (p *yamlReader) checkComments(tokens token.Tokens) bool {
	before := len(p.found)
	for _, tok := range tokens {
		if tok.Type == token.CommentType && strings.HasPrefix(tok.Value, "{") && tok.Prev != nil && tok.Prev.Position.Line == tok.Position.Line {
			p.add(tok.Position.Line, "", `YAML takes this #{...} for a comment; put the whole value in "quotes"`)
		}
	}
	return len(p.found) == before
}

func line(node ast.Node) int { return node.GetToken().Position.Line }

func (p *yamlReader) problem(node ast.Node, format string, args ...any) {
	p.add(line(node), p.subject, format, args...)
}

// plain follows aliases and drops anchors and tags. Null becomes nil.
func (p *yamlReader) plain(node ast.Node) ast.Node {
	for ; p.visits < maxVisits; p.visits++ {
		switch n := node.(type) {
		case *ast.AnchorNode:
			node = n.Value
		case *ast.TagNode:
			node = n.Value
		case *ast.AliasNode:
			if node = p.aliases[n]; node == nil {
				p.problem(n, "this * names no anchor above it; put quotes around a value that starts with *") // which may be a password
			}
		case *ast.NullNode:
			return nil
		default:
			p.visits++
			return node
		}
	}
	if p.visits == maxVisits {
		p.visits++
		p.add(0, "", "the aliases in this file expand without end")
	}
	return nil
}

// text returns a scalar as it is written, so that 007 and 1.10 keep their digits.
func (p *yamlReader) text(node ast.Node) string {
	switch n := p.plain(node).(type) {
	case nil:
		return ""
	case *ast.StringNode:
		return n.Value
	case *ast.LiteralNode:
		return n.Value.Value
	case ast.ScalarNode:
		return n.GetToken().Value
	default:
		p.problem(n, "expected one value here; put quotes around a value that has brackets, braces or a colon")
		return ""
	}
}

type pair struct {
	key   string
	at    ast.Node
	value ast.Node
}

func (p *yamlReader) isMap(node ast.Node) bool {
	_, isMap := p.plain(node).(ast.MapNode)
	return isMap
}

func (p *yamlReader) pairs(node ast.Node) (pairs []pair) {
	node = p.plain(node)
	mapping, isMap := node.(ast.MapNode)
	if !isMap {
		if node != nil {
			p.problem(node, "expected lines of the form name: value here")
		}
		return nil
	}
	for entries := mapping.MapRange(); entries.Next(); {
		if entries.Key().IsMergeKey() {
			p.problem(entries.Key(), "<< is not supported; use an alias for the whole value, or a #{parameter}")
			continue
		}
		pairs = append(pairs, pair{p.text(entries.Key()), entries.Key(), entries.Value()})
	}
	return pairs
}

// fields visits a map whose keys must be among known, giving each its usual spelling.
func (p *yamlReader) fields(node ast.Node, known string, visit func(pair)) {
	keys, seen := strings.Fields(known), map[string]bool{}
	for _, field := range p.pairs(node) {
		at := slices.IndexFunc(keys, func(key string) bool { return suggest.Fold(key) == suggest.Fold(field.key) })
		switch {
		case at < 0:
			p.problem(field.at, "unknown key %q; %s", field.key, suggest.Hint(field.key, keys))
		case seen[keys[at]]:
			p.problem(field.at, "%s is set twice; remove one", keys[at])
		default:
			field.key, seen[keys[at]] = keys[at], true
			visit(field)
		}
	}
}

// items returns the items of a list, or a lone value as a list of one.
func (p *yamlReader) items(node ast.Node) []ast.Node {
	switch n := p.plain(node).(type) {
	case nil:
		return nil
	case *ast.SequenceNode:
		return n.Values
	default:
		return []ast.Node{n}
	}
}

// texts reads a map whose values are plain, and returns the keys that it has.
func (p *yamlReader) texts(node ast.Node, into map[string]*string) (given []string) {
	p.fields(node, strings.Join(slices.Sorted(maps.Keys(into)), " "), func(field pair) {
		*into[field.key], given = p.text(field.value), append(given, field.key)
	})
	return given
}
