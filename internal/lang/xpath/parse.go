package xpath

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"penstock/internal/lang/pattern"
	"penstock/internal/lang/suggest"
	"penstock/internal/lang/xmltext"
)

const (
	maxNesting = 200
	// maxLength bounds a chain of operators, each of which takes a level of the stack to evaluate.
	maxLength = 256 << 10
)

// Compile parses a path.
func Compile(source string) (*Path, error) {
	if len(source) > maxLength {
		return nil, fmt.Errorf("the XPath is longer than %d KB", maxLength>>10)
	}
	p := &parser{text: source}
	root := p.binary(0)
	if p.rest() != "" {
		p.fail("expected an operator, or the end of the path")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &Path{source, root}, nil
}

// parser keeps its first error and then stands at the end, so that every loop stops.
type parser struct {
	text       string
	pos, depth int
	err        error
}

func (p *parser) failAt(pos int, format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("column %d of the XPath: %s", utf8.RuneCountInString(p.text[:pos])+1, fmt.Sprintf(format, args...))
	}
	p.pos = len(p.text)
}

func (p *parser) fail(format string, args ...any) { p.failAt(p.pos, format, args...) }

// rest passes white space, and returns what is left.
func (p *parser) rest() string {
	rest := strings.TrimLeft(p.text[p.pos:], xmltext.Blanks)
	p.pos = len(p.text) - len(rest)
	return rest
}

func (p *parser) accept(sign string) bool {
	found := strings.HasPrefix(p.rest(), sign)
	if found {
		p.pos += len(sign)
	}
	return found
}

func (p *parser) expect(sign string) {
	if !p.accept(sign) {
		p.fail("expected %s", sign)
	}
}

// name returns the name with no colon that comes next, if any, and what follows it. It reads neither.
func (p *parser) name() (name, after string) {
	rest := p.rest()
	name = rest
	for i, c := range rest {
		if c < utf8.RuneSelf && !unicode.IsLetter(c) && c != '_' && (i == 0 || !unicode.IsDigit(c) && c != '-' && c != '.') {
			name = rest[:i]
			break
		}
	}
	if !xmltext.IsName([]byte(name)) {
		return "", rest
	}
	return name, strings.TrimLeft(rest[len(name):], xmltext.Blanks)
}

// binary reads operands that are joined by the operators of a level, or by tighter ones.
func (p *parser) binary(level int) expression {
	if level == len(operators) {
		return p.unary()
	}
	for left := p.binary(level + 1); ; {
		word, _ := p.name()
		at := slices.IndexFunc(operators[level], func(o operator) bool { return (word == "" || word == o.sign) && p.accept(o.sign) })
		if at < 0 {
			return left
		}
		right := p.binary(level + 1)
		left = operators[level][at].apply(left, right).madeOf(left, right)
	}
}

func (p *parser) unary() expression {
	defer func() { p.depth-- }()
	if p.depth++; p.depth > maxNesting {
		p.fail("the path is nested deeper than %d levels", maxNesting)
	}
	if p.accept("-") {
		x := p.unary()
		return ofNumber(func(e *evaluation, at focus) float64 { return -x.number(e, at) }).madeOf(x)
	}
	left := p.operand()
	for p.accept("|") {
		nodes := p.nodesOf(left, "what comes before |")
		left = ofNodes(union(nodes, p.nodesOf(p.operand(), "what comes after |")))
	}
	return left
}

func (p *parser) nodesOf(x expression, what string) nodesFunc {
	if x.nodes == nil {
		p.fail("%s must be a path that chooses nodes", what)
	}
	return x.nodes
}

// operand reads a location path, or a value with its predicates and steps.
func (p *parser) operand() expression {
	x, found := p.primary()
	if !found {
		return ofNodes(p.location())
	}
	for _, predicate := range p.predicates() {
		x = ofNodes(filtered(p.nodesOf(x, "what comes before ["), predicate))
	}
	if strings.HasPrefix(p.rest(), "/") {
		x = ofNodes(path(p.nodesOf(x, "what comes before /"), p.steps()))
	}
	return x
}

var numberSyntax = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)

func (p *parser) primary() (x expression, found bool) {
	rest := p.rest()
	switch name, after := p.name(); {
	case name != "" && strings.HasPrefix(after, "(") && kindTests[name] == 0:
		return p.call(name), true
	case p.accept("("):
		x = p.binary(0)
		p.expect(")")
		return x, true
	case p.accept(`"`) || p.accept("'"):
		text, _, closed := strings.Cut(rest[1:], rest[:1])
		if p.pos += len(text) + 1; !closed {
			p.failAt(len(p.text)-len(rest), "this quote is never closed")
		}
		x = ofText(func(*evaluation, focus) string { return text })
	case numberSyntax.MatchString(rest):
		digits := numberSyntax.FindString(rest)
		number := parseNumber(digits)
		x, p.pos = ofNumber(func(*evaluation, focus) float64 { return number }), p.pos+len(digits)
	default:
		return x, false
	}
	x.constant = true
	return x, true
}

func (p *parser) call(name string) expression {
	start := p.pos
	f, known := functions[name]
	if p.pos += len(name); !known {
		p.failAt(start, "there is no function %.40q; %s", name, suggest.Hint(name, slices.Sorted(maps.Keys(functions))))
	}
	var args []expression
	if p.expect("("); !p.accept(")") {
		for more := true; more; more = p.accept(",") {
			args = append(args, p.binary(0))
		}
		p.expect(")")
	}
	if len(args) < f.fewest || len(args) > f.most {
		p.failAt(start, "%s cannot take %d arguments", name, len(args))
	} else if len(args) == 0 {
		args = append(args, ofNodes(ownOrigin))
	} else if f.ofNodes {
		p.nodesOf(args[0], "the argument of "+name)
	} else if f.searches && args[1].constant {
		if _, err := pattern.Compile(args[1].text(nil, focus{})); err != nil {
			p.failAt(start, "%s: %v", name, err)
		}
	}
	if p.err != nil {
		return ofNodes(ownOrigin)
	}
	return f.build(args).madeOf(args...)
}

func (p *parser) predicates() (all []expression) {
	for p.accept("[") {
		all = append(all, p.binary(0))
		p.expect("]")
	}
	return all
}

func (p *parser) location() nodesFunc {
	start := p.pos
	if !p.accept("/") {
		first := p.step()
		return path(ownOrigin, append([]*step{first}, p.steps()...))
	}
	if name, rest := p.name(); name == "" && strings.IndexAny(rest, "/.@*") != 0 {
		return rootOrigin
	}
	p.pos = start
	return path(rootOrigin, p.steps())
}

// steps reads those that come next, each after its slashes.
func (p *parser) steps() (steps []*step) {
	for {
		if p.accept("//") {
			steps = append(steps, everyLevel)
		} else if !p.accept("/") {
			return steps
		}
		steps = append(steps, p.step())
	}
}

func (p *parser) step() *step {
	along := child
	switch name, after := p.name(); {
	case p.accept(".."):
		return newStep(parent, nodeTest{kinds: anyNode}, p.predicates()...)
	case p.accept("."):
		return newStep(self, nodeTest{kinds: anyNode}, p.predicates()...)
	case p.accept("@"):
		along = attribute
	case strings.HasPrefix(after, "::"):
		if named, known := axes[name]; known {
			along, p.pos = named, len(p.text)-len(after)+len("::")
		} else {
			p.fail("the axis %.40q is not supported; %s", name, suggest.Hint(name, slices.Sorted(maps.Keys(axes))))
		}
	}
	test := p.nodeTest(along)
	return newStep(along, test, p.predicates()...)
}

var kindTests = map[string]nodeKind{"node": anyNode, "text": textNode, "comment": commentNode, "processing-instruction": instructionNode}

func (p *parser) nodeTest(along axis) nodeTest {
	name := p.nameOrStar()
	if test := (nodeTest{kinds: kindTests[name]}); test.kinds != 0 && p.accept("(") {
		if test.kinds == instructionNode && strings.IndexAny(p.rest(), `'"`) == 0 {
			target, _ := p.primary()
			test.name = target.text(nil, focus{})
		}
		p.expect(")")
		return test
	}
	test := nodeTest{kinds: elementNode, name: name}
	if along == attribute {
		test.kinds = attributeNode
	}
	if p.accept(":") {
		if local := p.nameOrStar(); name == "" || local == "" {
			test.name, test.prefix, test.local = "", name, local
		} else {
			test.name += ":" + local
		}
	}
	return test
}

// nameOrStar reads a name, or a star for which it returns nothing.
func (p *parser) nameOrStar() string {
	name, _ := p.name()
	if p.pos += len(name); name == "" && !p.accept("*") {
		p.fail("expected a name, * or a value")
	}
	return name
}
