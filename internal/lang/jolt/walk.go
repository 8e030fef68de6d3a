package jolt

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"penstock/internal/lang/jsontree"
)

// level is a key that was matched on the way down.
type level struct {
	key    string
	groups []string
	// matches counts the keys below it that have been matched.
	matches int
	// absent marks a key that the input does not have.
	absent bool
}

type frame struct {
	*level
	input value
}

// walk is the way from the root to the value in hand. It keeps the first error.
type walk struct {
	frames []frame
	// levels has one for each depth, for the key that is being matched there.
	levels []*level
	err    error
}

// walking makes a Transform of a function that walks. It keeps its memory, but nothing of a document, from one to the next.
func walking(run func(w *walk, root value) value) Transform {
	w := &walk{}
	return func(root value) (value, error) {
		w.frames, w.err = w.frames[:0], nil
		w.push(w.next("root"), root)
		result := run(w, root)
		clear(w.frames[:cap(w.frames)])
		for _, at := range w.levels {
			*at = level{}
		}
		return result, w.err
	}
}

// next returns the level of a key that is about to be pushed.
func (w *walk) next(key string) *level {
	for len(w.levels) <= len(w.frames) {
		w.levels = append(w.levels, &level{})
	}
	at := w.levels[len(w.frames)]
	*at = level{key: key}
	return at
}

func (w *walk) push(at *level, input value) { w.frames = append(w.frames, frame{at, input}) }

func (w *walk) pop() { w.frames = w.frames[:len(w.frames)-1] }

func (w *walk) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *walk) up(levels int) (frame, bool) {
	if levels >= len(w.frames) {
		w.fail(fmt.Errorf("a reference goes up %d levels, which is above the root", levels))
		return frame{}, false
	}
	return w.frames[len(w.frames)-1-levels], true
}

// segment gives a key or an index, if it has one at this place.
type segment func(*walk) (string, bool)

var referenceSyntax = regexp.MustCompile(`^.(?:(\d{1,3})|\(\s*(\d{1,3})\s*(?:,\s*(\d{1,3})\s*)?\))?`)

// compileReference reads &, &1 or &(1,2), whatever its first sign, from the start of text.
func compileReference(text string) (_ segment, rest string) {
	parts := referenceSyntax.FindStringSubmatch(text)
	levels, _ := strconv.Atoi(parts[1] + parts[2])
	group, _ := strconv.Atoi(parts[3])
	return func(w *walk) (string, bool) {
		at, ok := w.up(levels)
		switch {
		case !ok:
			return "", false
		case group == 0 || group == 1 && at.groups == nil:
			return at.key, true
		case group >= len(at.groups):
			w.fail(fmt.Errorf("%s: the key %q has no star %d", parts[0], at.key, group))
			return "", false
		}
		return at.groups[group], true
	}, text[len(parts[0]):]
}

// compileName reads text with & references in it.
func compileName(text string) (segment, error) {
	var parts []segment
	for text != "" {
		if text[0] == '&' {
			var reference segment
			reference, text = compileReference(text)
			parts = append(parts, reference)
			continue
		}
		raw := splitTop(text, '&')[0]
		if hasSign(raw, "*$@") {
			return nil, fmt.Errorf(`%q cannot have *, $ or @ here; write \\ before one that is part of a name`, raw)
		}
		literal := unescape(raw)
		parts, text = append(parts, func(*walk) (string, bool) { return literal, true }), text[len(raw):]
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return func(w *walk) (name string, _ bool) {
		for _, part := range parts {
			text, ok := part(w)
			if !ok {
				return "", false
			}
			name += text
		}
		return name, true
	}, nil
}

// lookup finds a value in the input.
type lookup func(*walk) (value, bool)

var lookupSyntax = regexp.MustCompile(`(?s)^@(?:(\d{1,3})|\(\s*(\d{1,3})\s*(?:,\s*(.+))?\)|\((.+)\)|([^(].*))?$`)

// compileLookup reads @, @name, @2 or @(2,a.b).
func compileLookup(text string) (lookup, error) {
	parts := lookupSyntax.FindStringSubmatch(text)
	if parts == nil || strings.Count(text, "@") > 16 {
		return nil, fmt.Errorf("%q is not a look-up such as @(1,name)", text)
	}
	levels, _ := strconv.Atoi(parts[1] + parts[2])
	steps, err := compilePath(parts[3] + parts[4] + parts[5])
	return func(w *walk) (value, bool) {
		at, found := w.up(levels)
		v := at.input
		found = found && !at.absent
		for i := 0; i < len(steps) && found; i++ {
			var key string
			if key, found = steps[i].key(w); found {
				v, found = child(v, key)
			}
		}
		return v, found
	}, err
}

// step is one part of a dotted path.
type step struct {
	key            segment
	array, appends bool
}

func compilePath(text string) (steps []step, err error) {
	if text == "" {
		return nil, nil
	}
	for _, dotted := range splitTop(text, '.') {
		for i, part := range splitTop(dotted, '[') {
			var s step
			switch index, closed := strings.CutSuffix(part, "]"); {
			case i == 0 && part == "" && dotted != "":
				continue
			case i == 0:
				s.key, err = compileSegment(part)
			case !closed:
				err = fmt.Errorf("%q lacks a ]", dotted)
			default:
				s.array, s.appends = true, index == ""
				s.key, err = compileIndex(index)
			}
			if err != nil {
				return nil, err
			}
			steps = append(steps, s)
		}
	}
	return steps, nil
}

func compileSegment(text string) (segment, error) {
	if !strings.HasPrefix(text, "@") {
		return compileName(text)
	}
	find, err := compileLookup(text)
	return func(w *walk) (string, bool) {
		v, found := find(w)
		if !found || v.IsContainer() || v.Kind() == jsontree.Null {
			return "", false
		}
		return v.Text(), true
	}, err
}

func compileIndex(text string) (segment, error) {
	if counted, is := strings.CutPrefix(text, "#"); is {
		levels, err := strconv.ParseUint("0"+counted, 10, 8)
		if err != nil {
			return nil, fmt.Errorf("%q is not a count such as #2", text)
		}
		return func(w *walk) (string, bool) {
			if at, ok := w.up(int(levels)); ok {
				return strconv.Itoa(at.matches), true
			}
			return "", false
		}, nil
	}
	if strings.Trim(text, "0123456789") != "" && !hasSign(text, "&@") {
		return nil, fmt.Errorf("[%s] is not an index; write [], [0], [&1], [#2] or [@(1,name)]", text)
	}
	return compileSegment(text)
}
