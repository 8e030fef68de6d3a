package recordpath

import (
	"errors"
	"strings"
	"unicode/utf8"

	"penstock/internal/lang/expr"
	"penstock/internal/lang/pattern"
	"penstock/records"
)

var textFunctions = map[string]*function{
	"toLowerCase": mapping(expr.Lower),
	"toUpperCase": mapping(expr.Upper),
	"trim":        mapping(func(s string) string { return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }) }),

	"substring":           {usage: "text, from, to", build: substring},
	"substringAfter":      cutting(strings.Index, true),
	"substringAfterLast":  cutting(strings.LastIndex, true),
	"substringBefore":     cutting(strings.Index, false),
	"substringBeforeLast": cutting(strings.LastIndex, false),

	"replace":      {usage: "text, search, replacement", build: replace},
	"replaceRegex": {usage: "text, pattern, replacement", build: replaceRegex},
	"padLeft":      padding(true),
	"padRight":     padding(false),

	"concat": {usage: "value, ...", build: func(c *call) evaluator { return joining(c, 0) }},
	"join":   {usage: "separator, value, ...", build: func(c *call) evaluator { return joining(c, 1) }},
}

func mapping(change func(string) string) *function {
	return &function{usage: "text", build: func(c *call) evaluator {
		return c.each(keepNull, func(_ *Record, _ *Field, v Value) (Value, error) { return Text(change(v.String())), nil })
	}}
}

// substring counts characters. An end of -1 is the end of the text.
func substring(c *call) evaluator {
	return c.each(dropNull, func(r *Record, at *Field, v Value) (Value, error) {
		text := v.String()
		from, hasFrom := c.whole(r, at, 1)
		to, hasTo := c.whole(r, at, 2)
		length := utf8.RuneCountInString(text)
		if from < 0 {
			from += length + 1
		}
		if to < 0 {
			to += length + 1
		}
		switch to = min(to, length); {
		case !hasFrom || !hasTo || from < 0 || to <= from:
			return Text(""), nil
		case length == len(text):
			return Text(text[from:to]), nil
		}
		return Text(string([]rune(text)[from:to])), nil
	})
}

func cutting(find func(text, search string) int, after bool) *function {
	return &function{usage: "text, search", build: func(c *call) evaluator {
		return c.each(dropNull, func(r *Record, at *Field, v Value) (Value, error) {
			text, search := v.String(), c.first(r, at, 1).String()
			switch i := find(text, search); {
			case i < 0 || search == "":
				return Text(text), nil
			case after:
				return Text(text[i+len(search):]), nil
			default:
				return Text(text[:i]), nil
			}
		})
	}}
}

func replace(c *call) evaluator {
	return c.each(dropNull, func(r *Record, at *Field, v Value) (Value, error) {
		search, replacement := c.first(r, at, 1), c.first(r, at, 2)
		if search.IsNull() || replacement.IsNull() {
			return v, nil
		}
		text, from, to := v.String(), search.String(), replacement.String()
		if len(to) > len(from) && strings.Count(text, from)*(len(to)-len(from)) > records.MaxRecordSize {
			return v, errTooLarge
		}
		return Text(strings.ReplaceAll(text, from, to)), nil
	})
}

// patternAt prepares an argument that is a regular expression, in which a ${} stands for plain text.
func patternAt(c *call, i int) func(*Record, *Field) (*pattern.Pattern, bool, error) {
	if l, ok := c.args[i].(*literal); ok && l.slot != nil {
		l.slot.protect = pattern.Quote
		sample := ""
		for _, part := range l.slot.parts {
			if part.Expression == nil {
				sample += part.Text
				continue
			}
			if quoting, escaping := pattern.Unfinished(sample); quoting || escaping {
				c.reject(l.offset, errors.New(`a ${} is matched as plain text, so it cannot follow a \ or stand inside \Q`))
			}
			sample += "a"
		}
		if _, err := pattern.Compile(sample); err != nil {
			c.reject(l.offset, err)
		}
	}
	return prepared(c, i, pattern.Compile)
}

func replaceRegex(c *call) evaluator {
	search := patternAt(c, 1)
	if l, ok := c.args[2].(*literal); ok && l.slot != nil {
		l.slot.protect = pattern.QuoteReplacement
	}
	return c.each(dropNull, func(r *Record, at *Field, v Value) (Value, error) {
		p, found, err := search(r, at)
		replacement := c.first(r, at, 2)
		if !found || replacement.IsNull() {
			return v, err
		}
		text, err := p.ReplaceAll(v.String(), replacement.String())
		return Text(text), err
	})
}

func padding(left bool) *function {
	return &function{usage: "text, length[, padding]", build: func(c *call) evaluator {
		return c.each(keepNull, func(r *Record, at *Field, v Value) (Value, error) {
			text, pad := v.String(), c.first(r, at, 2).String()
			length, ok := c.whole(r, at, 1)
			missing := length - utf8.RuneCountInString(text)
			switch {
			case !ok:
				return v, errors.New("the length is not a whole number")
			case missing <= 0:
				return Text(text), nil
			case missing > records.MaxRecordSize:
				return v, errTooLarge
			case pad == "":
				pad = "_"
			}
			size := utf8.RuneCountInString(pad)
			fill := strings.Repeat(pad, missing/size) + string([]rune(pad)[:missing%size])
			if left {
				return Text(fill + text), nil
			}
			return Text(text + fill), nil
		})
	}}
}

// joining is concat or, with a separator as the first argument, join, which also takes arrays apart. Both leave out nulls.
func joining(c *call, first int) evaluator {
	return func(r *Record, at *Field) {
		var separator string
		if first > 0 {
			separator = c.first(r, at, 0).String()
		}
		var scratch [128]byte
		j := joiner{r: r, separator: separator, flatten: first > 0}
		out := scratch[:0]
		for _, arg := range c.args[first:] {
			out = j.append(out, r.take(arg, at))
		}
		c.result(r, nil, Text(r.Keep(append(r.Room(), out...))), nil)
	}
}

type joiner struct {
	r                *Record
	separator        string
	flatten, started bool
}

func (j *joiner) append(out []byte, fields []*Field) []byte {
	for _, f := range fields {
		switch {
		case f.value.IsNull() || len(out) > records.MaxRecordSize:
		case j.flatten && f.value.kind == listKind:
			out = j.append(out, j.r.open(f))
		default:
			if j.started {
				out = append(out, j.separator...)
			}
			out, j.started = append(out, j.r.Value(f).String()...), true
		}
	}
	return out
}
