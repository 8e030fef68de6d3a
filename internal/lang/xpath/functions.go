package xpath

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"penstock/internal/lang/pattern"
)

// function is one of the language's functions. Where its only argument may be left out, that is the current node.
type function struct {
	fewest, most int
	// ofNodes says that the first argument must be a node set, and searches that the second is a pattern.
	ofNodes, searches bool
	build             func(args []expression) expression
}

var functions = map[string]function{
	"position": counter(func(_ *evaluation, at focus) float64 { return float64(at.position) }),
	"last":     counter(func(_ *evaluation, at focus) float64 { return float64(at.size) }),
	"count":    total(func(*evaluation, Node) float64 { return 1 }),
	"sum":      total(func(e *evaluation, n Node) float64 { return parseNumber(e.value(n)) }),

	"name":          naming((*evaluation).name),
	"local-name":    naming(func(e *evaluation, n Node) string { _, local := e.splitName(n); return local }),
	"namespace-uri": naming((*evaluation).namespace),
	"lang":          {fewest: 1, most: 1, build: lang},

	"string":           {most: 1, build: func(args []expression) expression { return ofText(args[0].text) }},
	"string-length":    {most: 1, build: stringLength},
	"normalize-space":  mapping(0, func(text string) string { return strings.Join(strings.FieldsFunc(text, isBlank), " ") }),
	"lower-case":       mapping(1, strings.ToLower),
	"concat":           {fewest: 2, most: math.MaxInt, build: concat},
	"string-join":      {fewest: 2, most: 2, build: stringJoin},
	"starts-with":      textTest(strings.HasPrefix),
	"ends-with":        textTest(strings.HasSuffix),
	"contains":         textTest(strings.Contains),
	"substring-before": cutting(func(before, _ string) string { return before }),
	"substring-after":  cutting(func(_, after string) string { return after }),
	"substring":        {fewest: 2, most: 3, build: substring},
	"translate":        {fewest: 3, most: 3, build: translate},
	"matches":          {fewest: 2, most: 2, searches: true, build: matches},
	"replace":          {fewest: 3, most: 3, searches: true, build: replace},

	"true":    {build: func([]expression) expression { return ofTruth(func(*evaluation, focus) bool { return true }) }},
	"false":   {build: func([]expression) expression { return ofTruth(func(*evaluation, focus) bool { return false }) }},
	"boolean": {fewest: 1, most: 1, build: func(args []expression) expression { return ofTruth(args[0].truth) }},
	"not": {fewest: 1, most: 1, build: func(args []expression) expression {
		return ofTruth(func(e *evaluation, at focus) bool { return !args[0].truth(e, at) })
	}},

	"number":  {most: 1, build: func(args []expression) expression { return ofNumber(args[0].number) }},
	"floor":   rounding(math.Floor),
	"ceiling": rounding(math.Ceil),
	"round":   rounding(round),
}

func counter(number numberFunc) function {
	return function{build: func([]expression) expression {
		x := ofNumber(number)
		x.counts = true
		return x
	}}
}

func total(amount func(*evaluation, Node) float64) function {
	return function{fewest: 1, most: 1, ofNodes: true, build: func(args []expression) expression {
		return ofNumber(func(e *evaluation, at focus) (sum float64) {
			for _, n := range e.take(args[0].nodes, at) {
				sum += amount(e, n)
			}
			return sum
		})
	}}
}

func naming(name func(*evaluation, Node) string) function {
	return function{most: 1, ofNodes: true, build: func(args []expression) expression {
		return ofText(func(e *evaluation, at focus) string {
			if nodes := e.take(args[0].nodes, at); len(nodes) > 0 {
				return e.read(name(e, nodes[0]))
			}
			return ""
		})
	}}
}

func (e *evaluation) namespace(at Node) string {
	if prefix, _ := e.splitName(at); (prefix != "" || e.nodes[at].kind == elementNode) && e.spend(searchWork) {
		return e.scope(at).Resolve(prefix)
	}
	return ""
}

func lang(args []expression) expression {
	stated := path(ownOrigin, []*step{newStep(ancestorOrSelf, nodeTest{kinds: elementNode}), newStep(attribute, nodeTest{kinds: attributeNode, name: "xml:lang"})})
	return ofTruth(func(e *evaluation, at focus) bool {
		wanted := strings.ToLower(args[0].text(e, at))
		nodes := e.take(stated, at)
		return len(nodes) > 0 && strings.HasPrefix(strings.ToLower(e.value(nodes[len(nodes)-1]))+"-", wanted+"-")
	})
}

func stringLength(args []expression) expression {
	return ofNumber(func(e *evaluation, at focus) float64 { return float64(utf8.RuneCountInString(args[0].text(e, at))) })
}

func mapping(fewest int, change func(string) string) function {
	return function{fewest: fewest, most: 1, build: func(args []expression) expression {
		return ofText(func(e *evaluation, at focus) string { return change(args[0].text(e, at)) })
	}}
}

var errTooLong = errors.New("the text would be longer than 512 MB")

// join fails on more text than a document can have, which repeating the parts of one would soon make.
func (e *evaluation) join(parts []string, separator string) string {
	size := 0
	for _, part := range parts {
		size += len(part) + len(separator)
	}
	if size > maxDocument {
		e.fail(errTooLong)
		return ""
	}
	return strings.Join(parts, separator)
}

func concat(args []expression) expression {
	return ofText(func(e *evaluation, at focus) string {
		parts := make([]string, 0, 8)
		for _, arg := range args {
			parts = append(parts, arg.text(e, at))
		}
		return e.join(parts, "")
	})
}

func stringJoin(args []expression) expression {
	if args[0].nodes == nil {
		return ofText(args[0].text)
	}
	return ofText(func(e *evaluation, at focus) string {
		var parts []string
		for _, n := range e.take(args[0].nodes, at) {
			parts = append(parts, e.value(n))
		}
		return e.join(parts, args[1].text(e, at))
	})
}

func textTest(test func(text, part string) bool) function {
	return function{fewest: 2, most: 2, build: func(args []expression) expression {
		return ofTruth(func(e *evaluation, at focus) bool { return test(args[0].text(e, at), args[1].text(e, at)) })
	}}
}

func cutting(choose func(before, after string) string) function {
	return function{fewest: 2, most: 2, build: func(args []expression) expression {
		return ofText(func(e *evaluation, at focus) string {
			if before, after, found := strings.Cut(args[0].text(e, at), args[1].text(e, at)); found {
				return choose(before, after)
			}
			return ""
		})
	}}
}

// substring counts characters from 1. No position compares with NaN, which thus gives nothing.
func substring(args []expression) expression {
	return ofText(func(e *evaluation, at focus) string {
		text, first, limit := args[0].text(e, at), round(args[1].number(e, at)), math.Inf(1)
		if len(args) > 2 {
			limit = first + round(args[2].number(e, at))
		}
		start, position := len(text), 0.0
		for offset := range text {
			if position++; position >= first && position < limit {
				start = min(start, offset)
			} else if start < offset {
				return text[start:offset]
			}
		}
		return text[start:]
	})
}

func translate(args []expression) expression {
	return ofText(func(e *evaluation, at focus) string {
		from, to := []rune(args[1].text(e, at)), []rune(args[2].text(e, at))
		return strings.Map(func(c rune) rune {
			if !e.spend(len(from) / 8) {
				return -1
			}
			switch i := slices.Index(from, c); {
			case i < 0:
				return c
			case i < len(to):
				return to[i]
			}
			return -1
		}, args[0].text(e, at))
	})
}

// searching gives apply the pattern that an argument spells, which is compiled when it differs from the last.
func searching[T any](source expression, apply func(*evaluation, focus, *pattern.Pattern) (T, error)) func(*evaluation, focus) T {
	var last atomic.Pointer[pattern.Pattern]
	return func(e *evaluation, at focus) (result T) {
		var err error
		p, text := last.Load(), source.text(e, at)
		if p == nil || p.String() != text {
			p, err = pattern.Compile(strings.Clone(text))
			last.Store(p)
		}
		if err == nil && e.spend(searchWork) {
			result, err = apply(e, at, p)
		}
		e.fail(err)
		return result
	}
}

func matches(args []expression) expression {
	return ofTruth(searching(args[1], func(e *evaluation, at focus, p *pattern.Pattern) (bool, error) { return p.Find(args[0].text(e, at)) }))
}

func replace(args []expression) expression {
	return ofText(searching(args[1], func(e *evaluation, at focus, p *pattern.Pattern) (string, error) {
		return p.ReplaceAll(args[0].text(e, at), args[2].text(e, at))
	}))
}

func rounding(round func(float64) float64) function {
	return function{fewest: 1, most: 1, build: func(args []expression) expression {
		return ofNumber(func(e *evaluation, at focus) float64 { return round(args[0].number(e, at)) })
	}}
}

// round takes a half upwards.
func round(n float64) float64 {
	if floor := math.Floor(n); n-floor < 0.5 {
		return floor
	}
	return math.Ceil(n)
}
