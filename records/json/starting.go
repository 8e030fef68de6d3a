package json

import (
	"errors"
	"fmt"

	"golang.org/x/text/transform"

	"penstock/component"
	"penstock/records/internal/cells"
)

const (
	startingStrategyKey = "starting_field_strategy"
	startingNameKey     = "starting_field_name"
)

var startingProperties = []component.Property{
	{Key: startingStrategyKey, Kind: component.Choice, Choices: []string{"root_node", "nested_field"}, Help: "Where the records are. If not set, it follows from `" + startingNameKey + "`."},
	{
		Key: startingNameKey, Kind: component.Text,
		Help: "Read the array or object in the first field of this name, at any depth, and in later ones at that depth. The rest is passed over. Content with no such field fails.",
	},
}

func startAtField(config *component.Config, text *cells.Reader) error {
	name, strategy := config.Text(startingNameKey), config.Text(startingStrategyKey)
	switch {
	case name == "" && strategy == "nested_field":
		return component.Invalid(startingNameKey, "is required for nested_field")
	case name != "" && strategy == "root_node":
		return component.Invalid(startingNameKey, "is not used under root_node; remove one")
	case name != "":
		text.Narrow = func() transform.Transformer { return &narrower{name: name} }
	}
	return nil
}

// narrower puts blanks for all but the values of one field, so that a fault in those keeps its line.
type narrower struct {
	name string
	scan
}

type scan struct {
	// level is the depth of the field, once it is found.
	depth, level             int
	inString, escaped, begun bool
	// text is the start of the last string that was passed over.
	text []byte
	// awaited says that the field's value comes next, and keeping that it is open.
	awaited, keeping bool
}

func (n *narrower) Reset() { n.scan = scan{} }

func (n *narrower) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) && read < len(dst) {
		c := src[read]
		keep, err := n.step(c)
		if err != nil {
			return read, read, err
		} else if !keep && c != '\n' {
			c = ' '
		}
		dst[read] = c
		read++
	}
	switch {
	case read < len(src):
		err = transform.ErrShortDst
	case !atEOF:
	case n.depth != 0 || n.inString:
		err = errors.New("the JSON ends before its last bracket or quote is closed")
	case n.level == 0 && n.begun:
		err = fmt.Errorf("the JSON has no field %q; check %s", n.name, startingNameKey)
	}
	return read, read, err
}

// step reports whether a byte belongs to the field's value.
func (n *narrower) step(c byte) (keep bool, err error) {
	switch keep = n.keeping; {
	case n.inString:
		n.inString, n.escaped = n.escaped || c != '"', !n.escaped && c == '\\'
		if n.inString && !keep && len(n.text) <= len(n.name) {
			n.text = append(n.text, c)
		}
		return keep, nil
	case c == ' ' || c == '\n' || c == '\r' || c == '\t':
		return keep, nil
	case n.awaited && c != '{' && c != '[' && c != 'n':
		return false, fmt.Errorf("the field %q holds neither an array nor an object; check %s", n.name, startingNameKey)
	}
	awaited := n.awaited
	n.awaited, n.begun = false, true
	switch c {
	case '"':
		n.inString, n.text = true, n.text[:0]
	case ':':
		if !keep && string(n.text) == n.name && (n.level == 0 || n.level == n.depth) {
			n.awaited, n.level = true, n.depth
		}
	case '{', '[':
		n.depth, n.keeping = n.depth+1, keep || awaited
		return n.keeping, nil
	case '}', ']':
		n.depth--
		n.keeping = keep && n.depth > n.level
	}
	return keep, nil
}
