package nifi

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/internal/credential"
	"penstock/internal/flow"
	"penstock/internal/lang/units"
)

var (
	releaseNumber = regexp.MustCompile(`^(\d+)\.(\d+)`)
	datePattern   = regexp.MustCompile(`:\s*(?:format|formatInstant|toDate|toInstant)\s*\(\s*(?:"[^"]*"|'[^']*')`)
	// ages is a period that people write to have one run at each start.
	ages = regexp.MustCompile(`^\d{4,}\s*(?i:millis|ms|s|sec|second|m|min|minute|h|hr|hour|d|day|w|wk|week)s?$`)
	// weekdayNumber leaves out steps, and the n of an nth weekday.
	weekdayNumber = regexp.MustCompile(`(^|[,-])\d+`)
)

// century stands for a period too long to count.
const century = "36500 days"

// before reports whether a component was exported by a release older than this. The oldest name no version.
func (e *extension) before(major, minor int) bool {
	match := releaseNumber.FindStringSubmatch(e.Bundle.Version)
	if match == nil {
		return e.Bundle.Version == ""
	}
	x, _ := strconv.Atoi(match[1])
	y, _ := strconv.Atoi(match[2])
	return x < major || x == major && y < minor
}

// Cron rewrites one of NiFi's cron expressions. NiFi 1 has Quartz's, where Sunday is 1 and a year may follow; in NiFi 2 Sunday is 0 or 7.
func Cron(text string, quartz bool) string {
	named := map[string]string{
		"@hourly": "0 0 * * * *", "@daily": "0 0 0 * * *", "@midnight": "0 0 0 * * *", "@weekly": "0 0 0 * * 0",
		"@monthly": "0 0 0 1 * *", "@yearly": "0 0 0 1 1 *", "@annually": "0 0 0 1 1 *",
	}
	fields := strings.Fields(text)
	if len(fields) == 7 && (fields[6] == "*" || fields[6] == "?") {
		fields, quartz = fields[:6], true
	}
	if len(fields) != 6 {
		return cmp.Or(named[text], text)
	}
	fields[5] = weekdayNumber.ReplaceAllStringFunc(fields[5], func(match string) string {
		lead := strings.TrimRight(match, "0123456789")
		switch day, _ := strconv.Atoi(match[len(lead):]); {
		case quartz:
			return lead + strconv.Itoa(day-1)
		case day == 7 && lead == "-" && !strings.Contains(fields[5], "/"):
			return "-6,0"
		case day == 7 && lead != "-":
			return lead + "0"
		}
		return match
	})
	return strings.Join(fields, " ")
}

func isConcurrent(c *flow.Component, spec *component.Spec) bool {
	if spec.SerialWhen == nil {
		return spec.Concurrent
	}
	config, _ := spec.Configure(c.Properties, func(string, string) (any, error) { return nil, errors.ErrUnsupported })
	return !spec.SerialWhen(config)
}

// time carries over when a processor runs, and what it retries. A placeholder has no Spec.
func (s *scope) time(e *extension, c *flow.Component, spec *component.Spec) {
	placeholder, subject := spec == nil, s.name(c)
	if placeholder {
		spec = &component.Spec{Concurrent: true}
	}
	polled := spec.Poll != "" && !s.fed[c]
	period := s.references(e.Period, nil, false)
	if ages.MatchString(period) {
		if _, err := units.ParseDuration(period); err != nil {
			period = century
		}
	}
	switch duration := (&component.Property{Kind: component.Duration}); {
	case e.Strategy == "CRON_DRIVEN":
		set(&c.Timing, flow.Timing, "schedule", Cron(s.references(e.Period, nil, false), e.before(2, 0)))
	case e.Strategy == "EVENT_DRIVEN" || period == "" || isZero(period):
		if polled && e.Own == nil {
			s.Report.add(Differs, subject, "Runs each %s, where NiFi runs it without pause; set its schedule.", spec.Poll)
		}
	case !polled || !same(duration, period, spec.Poll):
		if set(&c.Timing, flow.Timing, "schedule", period); !spec.Source && !polled && !placeholder && e.Own == nil {
			s.Report.add(Differs, subject, "Each scheduled run takes all that waits, not one batch. To limit the rate, use ControlRate.")
		}
	}
	if e.Tasks > 1 && (polled || !isConcurrent(c, spec)) {
		s.Report.add(LeftOut, subject, "Concurrent Tasks, as this processor is always one task.")
	} else if e.Tasks > 1 {
		set(&c.Timing, flow.Timing, "concurrent_tasks", strconv.Itoa(e.Tasks))
	}
	set(&c.Timing, flow.Timing, "penalty_duration", e.Penalty)
	set(&c.Timing, flow.Timing, "yield_duration", e.Yield)
	primary := e.Node == "PRIMARY" || e.Strategy == "PRIMARY_NODE_ONLY"
	switch usual := flow.OnPrimary(spec, polled, ""); {
	case primary && !usual && (spec.Source || polled):
		set(&c.Timing, flow.Timing, "execution", "primary")
	case primary && !usual:
		s.Report.add(LeftOut, subject, "Running on the primary node only, which is for processors that take no input.")
	case e.Node == "ALL" && usual && e.Own != nil:
		set(&c.Timing, flow.Timing, "execution", "all")
	}
	if e.RunMillis > 0 || e.Bulletins != "" && e.Bulletins != "WARN" {
		s.Report.add(LeftOut, subject, "Run Duration and Bulletin Level.")
	}

	times := *cmp.Or(e.RetryCount, new(10))
	if len(e.Retried) == 0 || times <= 0 {
		return
	} else if spec.Source || polled {
		s.Report.add(Differs, subject, "Takes no input, so it has no retry; it tries again at its next run.")
		return
	}
	names, _ := relationships(spec, c)
	for _, written := range slices.Compact(slices.Sorted(slices.Values(e.Retried))) {
		if name, found := flow.Spelling(written, names); found || placeholder {
			rule := flow.RetryRule{Relationship: name, Settings: []component.Setting{{Key: "times", Value: strconv.Itoa(times)}}}
			set(&rule.Settings, flow.RetrySettings, "max_back_off", e.MaxBackOff)
			c.Retries = append(c.Retries, rule)
		}
	}
	slices.SortFunc(c.Retries, func(a, b flow.RetryRule) int { return strings.Compare(a.Relationship, b.Relationship) })
	if e.BackOff == "YIELD_PROCESSOR" {
		s.Report.add(Differs, subject, "Only the FlowFile waits for its retry, so others can overtake it.")
	}
}

// calendarYear mends a date pattern that has the year of a week but no week, which is wrong around New Year.
func (s *scope) calendarYear(c *flow.Component, pattern string) string {
	parts := strings.Split(pattern, "'")
	for n := 0; n < len(parts); n += 2 {
		if strings.Contains(parts[n], "w") || !credential.Constant(pattern) {
			return pattern
		}
		parts[n] = strings.ReplaceAll(parts[n], "Y", "y")
	}
	mended := strings.Join(parts, "'")
	if mended != pattern {
		s.Report.add(Differs, s.name(c), "In a date pattern, Y (the year of a week) has become y (the year).")
	}
	return mended
}
