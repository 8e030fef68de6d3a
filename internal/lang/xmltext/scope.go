package xmltext

import (
	"slices"
	"strings"
)

// Prolog starts a document in UTF-8.
const Prolog = `<?xml version="1.0" encoding="UTF-8"?>`

// Scope is the namespaces that an element or those around it declare, the innermost first. Nil has none.
type Scope struct {
	// attribute is xmlns, or xmlns: and a prefix.
	attribute, uri string
	outer          *Scope
}

// Enter returns the scope of the element that x has just started.
func (s *Scope) Enter(x *Scanner) *Scope {
	for i := len(x.Attrs) - 1; i >= 0; i-- {
		if a := &x.Attrs[i]; a.Declares() {
			s = &Scope{string(a.Name), string(a.AppendValue(nil)), s}
		}
	}
	return s
}

// Resolve returns the URI that a prefix stands for.
func (s *Scope) Resolve(prefix string) string {
	if prefix == "xml" {
		return "http://www.w3.org/XML/1998/namespace"
	}
	for ; s != nil; s = s.outer {
		if strings.TrimPrefix(s.attribute[len("xmlns"):], ":") == prefix {
			return s.uri
		}
	}
	return ""
}

var attributeEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", "\t", "&#9;", "\n", "&#10;", "\r", "&#13;")

// AppendStandalone starts a document with the text of an element, which gains the namespaces that it has inherited.
func AppendStandalone(out, written []byte, own, inherited *Scope) []byte {
	afterName := slices.IndexFunc(written, func(c byte) bool { return c == '/' || c == '>' || IsBlank(c) })
	out = append(append(out, Prolog...), written[:afterName]...)
	seen := map[string]bool{}
	for ; own != inherited; own = own.outer {
		seen[own.attribute] = true
	}
	for s := inherited; s != nil; s = s.outer {
		if !seen[s.attribute] {
			seen[s.attribute] = true
			out = append(append(append(out, ' '), s.attribute...), `="`...)
			out = append(append(out, attributeEscapes.Replace(s.uri)...), '"')
		}
	}
	return append(out, written[afterName:]...)
}
