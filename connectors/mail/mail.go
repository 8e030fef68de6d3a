// Package mail sends mail, and reads the headers of messages.
package mail

import (
	"strings"
	"time"

	"penstock/component"
)

// Specs declares the components of this package.
var Specs = []*component.Spec{PutEmail, ExtractEmailHeaders}

// javaDate prints a time as NiFi's attributes and messages have it.
func javaDate(t time.Time) string { return t.Local().Format("Mon Jan 02 15:04:05 MST 2006") }

// listScanner finds the commas that divide a list of addresses: those outside quotes, comments and angle brackets.
type listScanner struct {
	// closer is what ends the stretch that is open.
	closer  byte
	escaped bool
}

// split goes on from where the last call ended, so its first piece continues the last piece of that.
func (s *listScanner) split(text string) (pieces []string) {
	start := 0
	for i := range len(text) {
		switch c := text[i]; {
		case s.escaped:
			s.escaped = false
		case c == '\\':
			s.escaped = true
		case s.closer != 0:
			if c == s.closer {
				s.closer = 0
			}
		case strings.IndexByte(`"(<`, c) >= 0:
			s.closer = `")>`[strings.IndexByte(`"(<`, c)]
		case c == ',' || c == ';':
			pieces, start = append(pieces, text[start:i]), i+1
		}
	}
	return append(pieces, text[start:])
}
