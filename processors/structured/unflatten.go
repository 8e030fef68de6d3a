package structured

import (
	"fmt"
	"strconv"
	"strings"

	"penstock/internal/lang/jsontree"
)

// keyPart is a name or, unless it is negative, an index.
type keyPart struct {
	name  string
	index int
}

func parseIndex(text string) int {
	if n, err := strconv.ParseUint(text, 10, 31); err == nil && strconv.Itoa(int(n)) == text {
		return int(n)
	}
	return -1
}

// bracketed reads ["name"] or [0] from the start of a key.
func bracketed(key string) (part keyPart, rest string, ok bool) {
	if inner, quoted := strings.CutPrefix(key, `["`); quoted {
		name, rest, closed := strings.Cut(inner, `"]`)
		return keyPart{name, -1}, rest, closed
	}
	inner, opened := strings.CutPrefix(key, "[")
	digits, rest, closed := strings.Cut(inner, "]")
	return keyPart{index: parseIndex(digits)}, rest, opened && closed && parseIndex(digits) >= 0
}

func (fl *flattener) appendParts(parts []keyPart, key string) []keyPart {
	if fl.mode == "dot_notation" {
		for name := range strings.SplitSeq(key, fl.separator) {
			parts = append(parts, keyPart{name, parseIndex(name)})
		}
		return parts
	}
	for len(parts) == 0 || key != "" && len(parts) <= jsontree.MaxDepth {
		if part, rest, ok := bracketed(key); ok {
			parts, key = append(parts, part), rest
			continue
		}
		if len(parts) > 0 {
			key = strings.TrimPrefix(key, fl.separator)
		}
		end := 0
		for ; end < len(key) && !strings.HasPrefix(key[end:], fl.separator); end++ {
			if key[end] != '[' {
				continue
			}
			if _, _, ok := bracketed(key[end:min(len(key), end+4096)]); ok {
				break
			}
		}
		parts, key = append(parts, keyPart{key[:end], -1}), key[end:]
	}
	return parts
}

func (fl *flattener) unflatten(v *jsontree.Value) (*jsontree.Value, error) {
	if !v.IsContainer() {
		return v, nil
	}
	top := jsontree.NewArray(nil)
	for i, member := range v.Members() {
		inner, err := fl.unflatten(member.Value)
		if v.Members()[i].Value = inner; err == nil && v.Kind() == jsontree.Object {
			if err = fl.place(top, fl.appendParts(make([]keyPart, 0, 8), member.Key), inner); err != nil {
				err = fmt.Errorf("the key %.200q %w", member.Key, err)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if v.Kind() != jsontree.Object || v.Len() == 0 {
		return v, nil
	}
	return top.Members()[0].Value, nil
}

// place puts v below the first element of top. A nil value is a gap; a null that was read is not.
func (fl *flattener) place(top *jsontree.Value, parts []keyPart, v *jsontree.Value) error {
	if len(parts) > jsontree.MaxDepth {
		return fmt.Errorf("has more than %d parts", jsontree.MaxDepth)
	}
	const memberSize = 24
	slot := &top.Members()[0].Value
	for _, part := range parts {
		if *slot == nil && part.index >= 0 {
			*slot = jsontree.NewArray()
		} else if *slot == nil {
			*slot = jsontree.NewObject()
		}
		container, position := *slot, part.index
		switch {
		case container.Kind() == jsontree.Array && position >= 0:
			if err := fl.spend(max(0, position-container.Len()) * memberSize); err != nil {
				return fmt.Errorf("has too high an index: %w", err)
			}
			for container.Len() <= position {
				container.Add(nil)
			}
		case container.Kind() == jsontree.Object && (position < 0 || part.name != ""):
			if position = container.Find(part.name); position < 0 {
				position = container.Len()
				container.Put(part.name, nil)
			}
		default:
			return fmt.Errorf("goes through a place where another key has put %s", container.Kind())
		}
		slot = &container.Members()[position].Value
	}
	if *slot != nil {
		return fmt.Errorf("names a place where another key has put %s", (*slot).Kind())
	}
	*slot = v
	return nil
}
