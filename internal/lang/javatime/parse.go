package javatime

import (
	"fmt"
	"strings"
	"time"
)

// parser is what has been read so far. Copying it saves a place to go back to.
type parser struct {
	rest string
	// values has a number for each letter that was read, plus 1.
	values     [len(slots)]int
	year       int
	yearOfWeek bool
	location   *time.Location
	// abbreviation is a zone's short name, whose meaning depends on the date.
	abbreviation string
}

// slots are the letters that have a place in parser.values.
const slots = "GQMwWFdDEaHhmsS"

var slotOf = func() (places [256]uint8) {
	for place, letter := range []byte(slots) {
		places[letter] = uint8(place)
	}
	return places
}()

func (ps *parser) set(letter byte, value int) { ps.values[slotOf[letter]] = value + 1 }

func (ps *parser) get(letter byte, otherwise int) int {
	if value := ps.values[slotOf[letter]]; value > 0 {
		return value - 1
	}
	return otherwise
}

// Parse reads all of text, in any case. A time with no zone is in location, and what the pattern
// lacks is taken from 1970-01-01 00:00. A date that does not exist is an error.
func (p *Pattern) Parse(text string, location *time.Location) (time.Time, error) {
	ps := parser{rest: text, year: 1970, location: location}
	if !ps.items(p.items) || ps.rest != "" {
		return time.Time{}, fmt.Errorf("%.80q does not match the pattern %s at character %d", text, p.source, len(text)-len(ps.rest)+1)
	}
	_, t, err := ps.resolve()
	if err != nil {
		return t, fmt.Errorf("%.80q, read by the pattern %s, %w", text, p.source, err)
	}
	return t, nil
}

// Valid reports whether text can be parsed, and is not a time that the clocks skip.
func (p *Pattern) Valid(text string, location *time.Location) bool {
	// A leap year, so that a pattern with no year admits 29 February.
	ps := parser{rest: text, year: 2000, location: location}
	if !ps.items(p.items) || ps.rest != "" {
		return false
	}
	clock, t, err := ps.resolve()
	timed := ps.get('H', ps.get('h', -1)) >= 0
	return err == nil && (!timed || t.Hour() == clock.Hour() && t.Minute() == clock.Minute())
}

func (ps *parser) items(items []item) bool {
	for i := range items {
		it := &items[i]
		if it.optional != nil {
			if saved := *ps; !ps.items(it.optional) {
				*ps = saved
			}
		} else if !ps.item(it) {
			return false
		}
	}
	return true
}

func (ps *parser) item(it *item) bool {
	switch it.letter {
	case 0:
		return ps.skip(it.text)
	case 'G':
		return ps.name('G', eras, 0) || ps.name('G', longEras, 0)
	case 'E', 'e', 'c':
		if it.numeric {
			return ps.number(it, 'E', 1, 7, 1)
		}
		return ps.name('E', weekdays, 1)
	case 'w':
		return ps.number(it, 'w', 1, 53, 2)
	case 'W', 'F':
		return ps.number(it, it.letter, 1, 6, 1)
	case 'A':
		return ps.sinceMidnight(ps.width(it, 8), time.Millisecond)
	case 'N':
		return ps.sinceMidnight(ps.width(it, 14), time.Nanosecond)
	case 'a':
		return ps.name('a', halves, 0)
	case 'z', 'V':
		return ps.zone()
	case 'Z', 'X', 'x', 'O':
		return ps.offset()
	case 'y', 'u', 'Y':
		ps.yearOfWeek = it.letter == 'Y'
		return ps.readYear(it)
	case 'S':
		n, size := ps.digits(1, ps.width(it, 9))
		ps.set('S', n*powers[9-size])
		return size > 0
	case 'n':
		return ps.number(it, 'S', 0, 999_999_999, 9)
	case 'M', 'L':
		if it.count > 2 {
			return ps.name('M', months, 1)
		}
		return ps.number(it, 'M', 1, 12, 2)
	case 'Q', 'q':
		if it.count > 2 {
			return ps.name('Q', quarters, 1) || ps.name('Q', longQuarters, 1)
		}
		return ps.number(it, 'Q', 1, 4, 1)
	case 'd':
		return ps.number(it, 'd', 1, 31, 2)
	case 'D':
		return ps.number(it, 'D', 1, 366, 3)
	case 'H':
		return ps.number(it, 'H', 0, 24, 2)
	case 'k':
		found := ps.number(it, 'H', 1, 24, 2)
		ps.set('H', ps.get('H', 0)%24)
		return found
	case 'K':
		return ps.number(it, 'h', 0, 11, 2)
	case 'h':
		return ps.number(it, 'h', 1, 12, 2)
	default:
		return ps.number(it, it.letter, 0, 59, 2)
	}
}

// width is the most digits to read.
func (ps *parser) width(it *item, usual int) int {
	switch {
	case !it.packed:
		return max(usual, it.count)
	case it.count == 1 && !it.joined:
		// As in Hmm, it has the digits that the others leave.
		return min(usual, len(ps.rest)-len(strings.TrimLeft(ps.rest, "0123456789"))-it.reserved)
	}
	return it.count
}

func (ps *parser) sinceMidnight(width int, unit time.Duration) bool {
	n, size := ps.digits(1, width)
	d := time.Duration(n) * unit
	ps.set('H', int(d/time.Hour))
	ps.set('m', int(d/time.Minute%60))
	ps.set('s', int(d/time.Second%60))
	ps.set('S', int(d%time.Second))
	return size > 0 && d < 24*time.Hour
}

func (ps *parser) skip(text string) (found bool) {
	if found = len(ps.rest) >= len(text) && strings.EqualFold(ps.rest[:len(text)], text); found {
		ps.rest = ps.rest[len(text):]
	}
	return found
}

// digits reads a number. Its size is 0 if there is none.
func (ps *parser) digits(least, most int) (n, size int) {
	for ; size < min(most, len(ps.rest)) && ps.rest[size]-'0' < 10; size++ {
		n = 10*n + int(ps.rest[size]-'0')
	}
	if size < least {
		return 0, 0
	}
	ps.rest = ps.rest[size:]
	return n, size
}

func (ps *parser) number(it *item, slot byte, least, most, width int) bool {
	before, fewest := ps.rest, 1
	// Among packed numbers, one that is short would shift the others.
	if it.packed || it.joined {
		fewest = it.count
	}
	n, size := ps.digits(fewest, ps.width(it, width))
	if size == 0 || n < least || n > most {
		ps.rest = before
		return false
	}
	ps.set(slot, n)
	return true
}

func (ps *parser) readYear(it *item) bool {
	negative := it.letter == 'u' && ps.skip("-")
	var size int
	if it.count == 2 {
		if ps.year, size = ps.digits(2, ps.width(it, 4)); size == 2 {
			ps.year += 2000
		}
	} else if ps.year, size = ps.digits(it.count, ps.width(it, 4)); negative {
		ps.year = -ps.year
	}
	return size > 0 && (it.count != 2 || size != 3)
}

// name reads a name, whole or its first three letters, in any case.
func (ps *parser) name(slot byte, names []string, first int) bool {
	for i, name := range names {
		for _, form := range [...]string{name, name[:min(3, len(name))]} {
			if ps.skip(form) {
				ps.set(slot, first+i)
				return true
			}
		}
	}
	return false
}
