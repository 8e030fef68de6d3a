package mail

import (
	"cmp"
	"fmt"
	"io"
	"mime"
	"net/mail"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

// decoder makes text of the headers of one message.
type decoder struct {
	words mime.WordDecoder
	// raw is the character set of what is neither encoded nor UTF-8.
	raw encoding.Encoding
}

func newDecoder(contentType string) *decoder {
	d := &decoder{raw: charmap.Windows1252}
	if declared, err := charsetNamed(parameterOf(contentType, "charset")); err == nil && declared != unicode.UTF8 {
		d.raw = declared
	}
	d.words.CharsetReader = func(name string, encoded io.Reader) (io.Reader, error) {
		charset, err := charsetNamed(name)
		if err != nil {
			return nil, err
		}
		return charset.NewDecoder().Reader(encoded), nil
	}
	return d
}

// charsetNamed knows the names that mail programs use. A language may follow a star.
func charsetNamed(name string) (encoding.Encoding, error) {
	name, _, _ = strings.Cut(name, "*")
	charset, err := htmlindex.Get(name)
	if charset == encoding.Replacement {
		return nil, fmt.Errorf("the character set %s is not known", name)
	}
	return charset, err
}

func (d *decoder) unicode(text string) string {
	if !utf8.ValidString(text) {
		text, _ = d.raw.NewDecoder().String(text)
	}
	return text
}

// text leaves the words encoded if their character set is not known.
func (d *decoder) text(header string) string {
	header = d.unicode(header)
	decoded, err := d.words.DecodeHeader(header)
	if err != nil {
		return header
	}
	return d.unicode(decoded)
}

func (d *decoder) addresses(list string, strict bool) (spelt []string, err error) {
	list = d.unicode(list)
	parser := mail.AddressParser{WordDecoder: &d.words}
	pieces := []string{list}
	if _, err := parser.ParseList(list); err != nil {
		pieces = new(listScanner).split(list)
	}
	for _, piece := range pieces {
		piece = strings.TrimSpace(piece)
		addresses, err := parser.ParseList(piece)
		switch {
		case err == nil:
			for _, a := range addresses {
				spelt = append(spelt, d.spell(a))
			}
		case piece == "", strings.HasSuffix(piece, ":"): // an empty group
		case strict && !nearlyAnAddress(piece):
			return nil, fmt.Errorf("%.200q is not an address; set email_address_parsing: lenient to take it as it is", piece)
		default:
			spelt = append(spelt, d.text(piece))
		}
	}
	return spelt, nil
}

// nearlyAnAddress allows what real mail has: a local name as in "root (Cron Daemon)", the "<>" of a bounce, and any name before a good address.
func nearlyAnAddress(text string) bool {
	address, _, _ := strings.Cut(text, " (")
	if at := strings.LastIndexByte(text, '<'); at >= 0 && strings.HasSuffix(text, ">") {
		address = cmp.Or(text[at+1:len(text)-1], "nobody")
	}
	if !strings.Contains(address, "@") {
		address += "@localhost"
	}
	_, err := mail.ParseAddress("<" + address + ">")
	return err == nil
}

// spell gives a form that people can read, and PutEmail too.
func (d *decoder) spell(a *mail.Address) string {
	address := (&mail.Address{Address: a.Address}).String()
	// Many programs put encoded words in quotes, where the standard does not decode them.
	name := d.text(a.Name)
	if name == "" {
		return address[1 : len(address)-1]
	}
	if strings.ContainsAny(name, `()<>[]:;@\,."`) {
		name = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name) + `"`
	}
	return oneLine(name) + " " + address
}

// parseDate knows the offsets of the zones that old mail names, which Go would take for UTC.
func parseDate(text string) (time.Time, bool) {
	text, _, _ = strings.Cut(text, "(")
	words := strings.Fields(text)
	if len(words) == 0 {
		return time.Time{}, false
	}
	if zone := &words[len(words)-1]; strings.Trim(*zone, "+-0123456789") != "" {
		offset, known := map[string]string{
			"UT": "+0000", "UTC": "+0000", "GMT": "+0000", "Z": "+0000", "EDT": "-0400", "EST": "-0500", "CDT": "-0500",
			"CST": "-0600", "MDT": "-0600", "MST": "-0700", "PDT": "-0700", "PST": "-0800", "CET": "+0100", "CEST": "+0200",
		}[strings.ToUpper(*zone)]
		if !known {
			return time.Time{}, false
		}
		*zone = offset
	}
	date, err := mail.ParseDate(strings.Join(words, " "))
	return date, err == nil
}
