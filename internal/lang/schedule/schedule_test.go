package schedule

import (
	"testing"
	"time"
)

func TestFirstAndNextRuns(t *testing.T) {
	friday := time.Date(2024, 3, 1, 7, 0, 0, 0, time.Local)
	for text, want := range map[string]string{
		"90 sec": "Fri 07:00:00, Fri 07:01:30", "0 0 6 ? * MON-FRI": "Mon 06:00:00, Tue 06:00:00",
		"0 0 6 1-7 * MON": "Mon 06:00:00, Mon 06:00:00", "0 6 1-7 * MON": "Sat 06:00:00, Sun 06:00:00",
		"*/15 * * * *": "Fri 07:15:00, Fri 07:30:00", "0/20 * * * * ?": "Fri 07:00:20, Fri 07:00:40",
	} {
		s, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		first := s.First(friday)
		if got := first.Format("Mon 15:04:05, ") + s.Next(first).Format("Mon 15:04:05"); got != want {
			t.Errorf("%s: %s", text, got)
		}
	}
	for text, want := range map[string]string{
		"0 0 6 L * ?": "Mar 31, Apr 30", "0 0 6 L-1 * ?": "Mar 30, Apr 29", "0 0 6 LW * ?": "Mar 29, Apr 30", "0 0 6 16W * ?": "Mar 15, Apr 16",
		"0 0 6 ? * 5L": "Mar 29, Apr 26", "0 0 6 ? * 7L": "Mar 31, Apr 28", "0 0 6 ? * tue#2": "Mar 12, Apr 9", "0 0 6 ? * 7#1": "Mar 3, Apr 7",
		"0 6 * * 7": "Mar 3, Mar 10", "0 0 6 * * 6-7": "Mar 2, Mar 3", "0 0 6 * * SAT-SUN": "Mar 2, Mar 3", "0 0 6 * * 1-7/2": "Mar 3, Mar 4",
		"0 0 6 13 * FRI": "Sep 13, Dec 13", "TZ=UTC 0 0 12 L * SUN": "Mar 31, Jun 30",
	} {
		s, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		first := s.First(friday)
		if got := first.Format("Jan 2, ") + s.Next(first).Format("Jan 2"); got != want {
			t.Errorf("%s: %s", text, got)
		}
	}
	for _, text := range []string{"", "daily", "0 0 6 * * 8", "0 0 6 20 * MON#1", "0 0 30 2 *", "61 * * * *", "* * * * * * * *"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
