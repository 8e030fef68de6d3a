package javatime

import (
	"strconv"
	"strings"
	"time"
)

// Format prints t in its own location.
func (p *Pattern) Format(t time.Time) string { return string(p.Append(make([]byte, 0, 64), t)) }

// Append is Format onto out.
func (p *Pattern) Append(out []byte, t time.Time) []byte { return appendItems(out, p.items, t) }

func appendItems(out []byte, items []item, t time.Time) []byte {
	for i := range items {
		switch it := &items[i]; it.letter {
		case 0:
			if len(it.text) == 1 {
				out = append(out, it.text[0])
			} else {
				out = appendItems(append(out, it.text...), it.optional, t)
			}
		case 'z':
			out = appendZoneName(out, t)
		case 'V':
			if name := t.Location().String(); name != "" && name != "Local" {
				out = append(out, name...)
			} else {
				out = t.AppendFormat(out, "Z07:00")
			}
		case 'Z', 'X', 'x', 'O':
			out = it.appendOffset(out, t)
		default:
			if !it.numeric {
				out = append(out, it.name(t)...)
				break
			}
			n := it.number(t)
			if it.count > 3 && n >= powers[it.count] && strings.IndexByte("yuY", it.letter) >= 0 {
				out = append(out, '+')
			}
			out = appendPadded(out, n, it.count)
		}
	}
	return out
}

var (
	eras         = []string{"BC", "AD"}
	longEras     = []string{"Before Christ", "Anno Domini"}
	quarters     = []string{"Q1", "Q2", "Q3", "Q4"}
	longQuarters = []string{"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}
	halves       = []string{"AM", "PM"}
	weekdays     = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
	months       = []string{"January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"}
	powers       = [...]int{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}
)

func (it *item) name(t time.Time) string {
	var short, long string
	switch it.letter {
	case 'a':
		return halves[t.Hour()/12]
	case 'G':
		era := min(max(t.Year(), 0), 1)
		short, long = eras[era], longEras[era]
	case 'Q', 'q':
		quarter := (t.Month() - 1) / 3
		short, long = quarters[quarter], longQuarters[quarter]
	case 'M', 'L':
		long = months[t.Month()-1]
		short = long[:3]
	default:
		long = weekdays[t.Weekday()]
		short = long[:3]
	}
	switch {
	case it.count < 4:
		return short
	case it.count == 5:
		return long[:1]
	}
	return long
}

// week counts as Java does in the United States: weeks begin on Sunday, and the first has 1 January.
func week(t time.Time) (year, week int) {
	saturday := time.Date(t.Year(), 1, t.YearDay()+6-int(t.Weekday()), 0, 0, 0, 0, time.UTC)
	return saturday.Year(), (saturday.YearDay() + 6) / 7
}

func sinceMidnight(t time.Time) time.Duration {
	hour, minute, second := t.Clock()
	return time.Duration(3600*hour+60*minute+second)*time.Second + time.Duration(t.Nanosecond())
}

func (it *item) number(t time.Time) int {
	switch it.letter {
	case 'y', 'u', 'Y':
		year := t.Year()
		if it.letter == 'Y' {
			year, _ = week(t)
		}
		if it.letter == 'y' && year < 1 {
			year = 1 - year
		}
		if it.count == 2 {
			return (year%100 + 100) % 100
		}
		return year
	case 'w':
		_, n := week(t)
		return n
	case 'W':
		return (t.Day() + 12 - int(t.Weekday())) / 7
	case 'F':
		return (t.Day() + 6) / 7
	case 'e', 'c':
		return int(t.Weekday()) + 1
	case 'A':
		return int(sinceMidnight(t).Milliseconds())
	case 'N':
		return int(sinceMidnight(t))
	case 'Q', 'q':
		return (int(t.Month()) + 2) / 3
	case 'M', 'L':
		return int(t.Month())
	case 'd':
		return t.Day()
	case 'D':
		return t.YearDay()
	case 'H':
		return t.Hour()
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'K':
		return t.Hour() % 12
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	case 's':
		return t.Second()
	case 'S':
		return t.Nanosecond() / powers[9-it.count]
	default:
		return t.Nanosecond()
	}
}

func appendPadded(out []byte, n, width int) []byte {
	switch u := uint(n); {
	case width == 2 && u < 100:
		return append(out, '0'+byte(u/10), '0'+byte(u%10))
	case width == 4 && u < 10000:
		return append(out, '0'+byte(u/1000), '0'+byte(u/100%10), '0'+byte(u/10%10), '0'+byte(u%10))
	case n < 0:
		out, n = append(out, '-'), -n
	}
	for ; width > 1 && n < powers[width-1]; width-- {
		out = append(out, '0')
	}
	return strconv.AppendInt(out, int64(n), 10)
}

func (it *item) appendOffset(out []byte, t time.Time) []byte {
	_, offset := t.Zone()
	layout := "-0700"
	switch {
	case offset == 0 && (it.letter == 'X' || it.letter == 'Z' && it.count > 4):
		layout = "Z"
	case it.letter == 'O' && it.count == 1 && offset != 0:
		clock := strings.TrimSuffix(t.Format("-07:00"), ":00")
		return append(out, "GMT"+clock[:1]+strings.TrimPrefix(clock[1:], "0")...)
	case it.letter == 'O', it.letter == 'Z' && it.count == 4:
		if out, layout = append(out, "GMT"...), "-07:00"; offset == 0 {
			return out
		}
	case it.count > 4, it.letter != 'Z' && it.count == 3:
		layout = "-07:00"
	case it.letter != 'Z' && it.count == 1 && offset%3600 == 0:
		layout = "-07"
	}
	return t.AppendFormat(out, layout)
}

func appendZoneName(out []byte, t time.Time) []byte {
	// The zone database gives many regions a number for a name.
	if name, _ := t.Zone(); name != "" && (isLetter(name[0]) || name == t.Location().String()) {
		return append(out, name...)
	}
	return (&item{letter: 'O', count: 4}).appendOffset(out, t)
}
