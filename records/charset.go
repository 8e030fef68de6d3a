package records

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"penstock/component"
)

// CharsetProperty declares character_set.
func CharsetProperty(help string) component.Property {
	return component.Property{
		Key: "character_set", OlderKeys: []string{"csvutils-character-set"}, Help: help, Kind: component.Text, Default: "UTF-8",
		Check: func(name string) error {
			if e, err := ianaindex.IANA.Encoding(standardName(name)); err != nil || e == nil {
				return fmt.Errorf("%q is not a known character set; use a name such as UTF-8, UTF-16LE, windows-1252 or ISO-8859-1", name)
			}
			return nil
		},
	}
}

var javaNames = strings.NewReplacer("UTF8", "UTF-8", "UTF16", "UTF-16", "CP125", "windows-125", "ISO8859_", "ISO-8859-", "ISO8859-", "ISO-8859-")

// standardName knows the commonest of Java's own names.
func standardName(name string) string {
	if name = strings.ToUpper(name); name == "ASCII" {
		return "US-ASCII"
	}
	return javaNames.Replace(name)
}

// Charset returns the encoding that has a valid name, or nil for UTF-8.
func Charset(name string) encoding.Encoding {
	if e, _ := ianaindex.IANA.Encoding(standardName(cmp.Or(name, "UTF-8"))); e != unicode.UTF8 {
		return e
	}
	return nil
}
