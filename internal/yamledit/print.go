package yamledit

import (
	"strconv"
	"strings"
)

// Print writes a document.
func Print(document Map) []byte {
	var out strings.Builder
	block(&out, document, "")
	return []byte(out.String())
}

func block(out *strings.Builder, m Map, indent string) {
	for _, entry := range m {
		out.WriteString(indent + strconv.Quote(entry.Key) + ":")
		if inner, isMap := entry.Value.(Map); isMap && len(inner) > 0 {
			out.WriteString("\n")
			block(out, inner, indent+"  ")
		} else {
			out.WriteString(" " + inline(entry.Value) + "\n")
		}
	}
}

func inline(node Node) string {
	var parts []string
	switch n := node.(type) {
	case Text:
		return strconv.Quote(string(n))
	case List:
		for _, item := range n {
			parts = append(parts, inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		for _, entry := range n {
			parts = append(parts, strconv.Quote(entry.Key)+": "+inline(entry.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return "null"
	}
}
