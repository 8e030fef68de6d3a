package schedule

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gdgvda/cron"
)

// calendar has the times that are in all of its schedules.
type calendar []*cron.DefaultSchedule

func parseCron(text string) (calendar, error) {
	parser, err := cron.NewDefaultParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(text)
	day, weekday := len(fields)-3, len(fields)-1
	fields[weekday] = sundayAsZero(fields[weekday])
	forms := [][]string{fields}
	// With seconds it is NiFi's form, where day and weekday must both match. The library asks for either.
	if len(fields)-strings.Count(text, "TZ=") == 6 {
		forms = append(forms, slices.Clone(fields))
		forms[0][day], forms[1][weekday] = "*", "*"
	}
	c := make(calendar, len(forms))
	for i, form := range forms {
		if c[i], err = parser.Parse(strings.Join(form, " ")); err != nil {
			return nil, err
		}
	}
	return c, nil
}

var (
	weekdays      = []string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}
	leadingSeven  = regexp.MustCompile(`^7\b|^7(L)$`)
	rangeToSunday = regexp.MustCompile(`^([0-6]|MON|TUE|WED|THU|FRI|SAT)-(?:7|SUN)(?:/([1-7]))?$`)
)

// sundayAsZero rewrites the weekdays in which Sunday is the last day of the week.
func sundayAsZero(field string) string {
	var items []string
	for item := range strings.SplitSeq(strings.ToUpper(field), ",") {
		item = leadingSeven.ReplaceAllString(item, "0$1")
		match := rangeToSunday.FindStringSubmatch(item)
		if match == nil {
			items = append(items, item)
			continue
		}
		first, err := strconv.Atoi(match[1])
		if err != nil {
			first = slices.Index(weekdays, match[1])
		}
		for day, step := first, int(cmp.Or(match[2], "1")[0]-'0'); day <= 7; day += step {
			items = append(items, weekdays[day%7])
		}
	}
	return strings.Join(items, ",")
}

// next gives the zero time if there is none before the days and weekdays have been through all their pairings.
func (c calendar) next(after time.Time) time.Time {
	for limit := after.AddDate(28, 0, 0); after.Before(limit); {
		first := c[0].Next(after)
		if first.IsZero() {
			break
		}
		both := c[len(c)-1].Next(first.Add(-time.Second))
		if both.IsZero() || both.Equal(first) {
			return both
		}
		after = both.Add(-time.Second)
	}
	return time.Time{}
}
