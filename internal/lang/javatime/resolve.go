package javatime

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// abbreviations has minutes from UTC. Names such as IST, with no one usual meaning, are left out.
var abbreviations = map[string]int{
	"EST": -300, "EDT": -240, "CST": -360, "CDT": -300, "MST": -420, "MDT": -360, "PST": -480, "PDT": -420,
	"AKST": -540, "AKDT": -480, "HST": -600, "NST": -210, "NDT": -150,
	"WET": 0, "WEST": 60, "BST": 60, "CET": 60, "CEST": 120, "EET": 120, "EEST": 180, "MSK": 180, "SAST": 120,
	"SGT": 480, "HKT": 480, "JST": 540, "KST": 540,
	"AWST": 480, "ACST": 570, "ACDT": 630, "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780,
}

// resolve returns what was read, and the moment that it names.
func (ps *parser) resolve() (clock, t time.Time, err error) {
	if clock, err = ps.clock(); err != nil {
		return clock, t, err
	}
	t = OnClock(clock, ps.location)
	if ps.abbreviation == "" {
		return clock, t, nil
	} else if name, _ := t.Zone(); ps.abbreviation == name {
		return clock, t, nil
	}
	minutes, known := abbreviations[ps.abbreviation]
	if !known {
		return clock, t, fmt.Errorf("has the zone %s, which is unknown or ambiguous; give the time zone that it stands for", ps.abbreviation)
	}
	return clock, OnClock(clock, time.FixedZone(strings.Clone(ps.abbreviation), 60*minutes)), nil
}

// clock returns the time that was read, as if it were in UTC.
func (ps *parser) clock() (time.Time, error) {
	year, hour, half := ps.year, ps.get('H', 0), ps.get('a', -1)
	if ps.get('G', 1) == 0 {
		year = 1 - year
	}
	if clock := ps.get('h', -1); clock >= 0 && half < 0 {
		return time.Time{}, errors.New("could be before or after noon; write H for hours from 0 to 23, or add a for AM and PM")
	} else if clock >= 0 {
		hour = clock%12 + 12*half
	}
	day := time.Date(year, time.Month(ps.get('M', 3*ps.get('Q', 1)-2)), ps.get('d', 1), 0, 0, 0, 0, time.UTC)
	if ordinal := ps.get('D', 0); ordinal > 0 {
		day = time.Date(year, 1, ordinal, 0, 0, 0, 0, time.UTC)
	}
	weekday := ps.get('E', 0)
	if n := ps.get('w', 0); n > 0 && ps.get('d', ps.get('D', 0)) == 0 {
		first := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		day = first.AddDate(0, 0, 7*(n-1)+max(weekday, 1)-1-int(first.Weekday()))
	}
	actualYear, month, date := day.Date()
	if ps.yearOfWeek {
		actualYear, _ = week(day)
	}
	for _, letter := range []byte("wWF") {
		if n := ps.get(letter, 0); n > 0 && n != (&item{letter: letter}).number(day) {
			return day, errors.New("names a week that does not go with its day")
		}
	}
	switch {
	case actualYear != year || ps.get('M', int(month)) != int(month) || ps.get('d', date) != date:
		return day, errors.New("is not a day in the calendar")
	case ps.get('d', 0) > 0 && weekday > 0 && weekday-1 != int(day.Weekday()):
		return day, fmt.Errorf("names the wrong day of the week for a %s", day.Weekday())
	case hour == 24 && ps.get('m', 0)+ps.get('s', 0)+ps.get('S', 0) > 0:
		return day, errors.New("is later than 24:00, the end of the day")
	case half >= 0 && ps.get('H', -1) >= 0 && hour/12 != half:
		return day, errors.New("has an hour that does not go with its AM or PM; write h for hours from 1 to 12")
	}
	return day.Add(time.Duration(3600*hour+60*ps.get('m', 0)+ps.get('s', 0))*time.Second + time.Duration(ps.get('S', 0))), nil
}
