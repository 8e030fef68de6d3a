// Package schedule reads when a processor runs: a period, or a cron expression.
package schedule

import (
	"fmt"
	"strings"
	"time"

	"penstock/internal/lang/units"
)

// Schedule gives the times of a processor's runs.
type Schedule struct {
	period time.Duration
	cron   calendar
}

// Parse reads a duration, or five cron fields, or six with seconds first. A duration of zero is no schedule, and gives nil.
func Parse(text string) (*Schedule, error) {
	if len(strings.Fields(text)) < 5 {
		period, err := units.ParseDuration(text)
		if err != nil {
			return nil, fmt.Errorf("%w, or a cron expression such as 0 0 6 * * MON-FRI", err)
		}
		if period == 0 {
			return nil, nil
		}
		return &Schedule{period: period}, nil
	}
	times, err := parseCron(text)
	if err != nil {
		return nil, fmt.Errorf("%w; the fields are second (optional), minute, hour, day, month and weekday (0 to 7 or SUN to SAT)", err)
	}
	if times.next(time.Now()).IsZero() {
		return nil, fmt.Errorf("%q names a day that never comes", text)
	}
	return &Schedule{cron: times}, nil
}

// First is the first run of a processor that starts now.
func (s *Schedule) First(now time.Time) time.Time {
	if s.cron == nil {
		return now
	}
	return s.Next(now)
}

// Next is the run that follows one which began now.
func (s *Schedule) Next(now time.Time) time.Time {
	if s.cron == nil {
		return now.Add(s.period)
	}
	return s.cron.next(now)
}
