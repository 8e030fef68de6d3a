// Package yamledit prints YAML, and changes YAML text while keeping all that was not meant to change.
package yamledit

// Node is Text, a List or a Map. Nil is YAML's null.
type Node interface{ node() }

// Text is a scalar. A reader takes it as written, so 007 needs no quotes.
type Text string

// List is a sequence.
type List []Node

// Map is a mapping that keeps its order.
type Map []Entry

// Entry is one key of a Map.
type Entry struct {
	Key   string
	Value Node
}

func (Text) node() {}
func (List) node() {}
func (Map) node()  {}

// Add appends an entry, unless its value is nil or empty.
func (m *Map) Add(key string, value Node) {
	empty := value == nil
	switch v := value.(type) {
	case Text:
		empty = v == ""
	case List:
		empty = len(v) == 0
	case Map:
		empty = len(v) == 0
	}
	if !empty {
		*m = append(*m, Entry{key, value})
	}
}
