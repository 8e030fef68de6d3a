package editing

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/lang/units"
	"penstock/internal/live"
	"penstock/internal/nifi"
	"penstock/internal/server/editing/form"
)

type timing struct {
	Period   *string `json:"schedulingPeriod"`
	Strategy *string `json:"schedulingStrategy"`
	Tasks    *int64  `json:"concurrentlySchedulableTaskCount"`
	Penalty  *string `json:"penaltyDuration"`
	Yield    *string `json:"yieldDuration"`
	Node     *string `json:"executionNode"`
	// RunMillis only tunes NiFi, whose steps are not batches unless it is set.
	RunMillis    *int64 `json:"runDurationMillis"`
	LossTolerant *bool  `json:"lossTolerant"`
}

type retries struct {
	Retried    []string `json:"retriedRelationships"`
	Times      *int64   `json:"retryCount"`
	Mechanism  *string  `json:"backoffMechanism"`
	MaxBackOff *string  `json:"maxBackoffPeriod"`
}

const (
	timerDriven = "TIMER_DRIVEN"
	cronDriven  = "CRON_DRIVEN"
	penalize    = "PENALIZE_FLOWFILE"
	// noTime is NiFi's way to have no schedule, or no expiry.
	noTime = "0 sec"
)

func settings(spec *component.Spec, written []component.Setting) *form.Form {
	return &form.Form{Spec: spec, Settings: written}
}

// number is nil for a value that is none, such as a #{parameter}.
func number(text string) *int64 {
	if n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil {
		return &n
	}
	return nil
}

func digits(n *int64) *string {
	if n == nil {
		return nil
	}
	return new(strconv.FormatInt(*n, 10))
}

func isNoTime(text string) bool {
	length, err := units.ParseDuration(text)
	return err == nil && length == 0
}

// setSettings changes settings by their keys, and refuses a new value that is not valid.
func setSettings(spec *component.Spec, written *[]component.Setting, given form.Values) error {
	f := settings(spec, *written)
	for _, value := range given {
		if !differs(value.Text, new(f.Text(value.Name))) {
			continue
		}
		if text := *value.Text; text != "" && flow.References(text) == nil {
			if _, problems := spec.Configure([]component.Setting{{Key: value.Name, Value: text}}, nil); problems != nil {
				return badRequest("%v", problems[0])
			}
		}
		if err := f.Set(value.Name, value.Text); err != nil {
			return badRequest("%v", err)
		}
	}
	*written = f.Settings
	return nil
}

func strategyOf(period string) string {
	if len(strings.Fields(period)) >= 5 {
		return cronDriven
	}
	return timerDriven
}

func timingOf(item *live.Item) timing {
	f := settings(flow.Timing, item.Component.Timing)
	period := cmp.Or(f.Text("schedule"), noTime)
	if item.Node != nil && item.Node.Polled && isNoTime(period) {
		period = item.Node.Spec.Poll
	}
	nodes := "ALL"
	if item.Node != nil && item.Node.Primary {
		nodes = "PRIMARY"
	}
	return timing{&period, new(strategyOf(period)), number(f.Text("concurrent_tasks")), new(f.Text("penalty_duration")), new(f.Text("yield_duration")), &nodes, new(int64(0)), new(false)}
}

func setTiming(item *live.Item, given *timing) error {
	shown := timingOf(item)
	if differs(given.Period, shown.Period) {
		given.Period = new(nifi.Cron(*given.Period, false))
	}
	if period := *cmp.Or(given.Period, shown.Period); differs(given.Strategy, new(strategyOf(period))) && flow.References(period) == nil {
		return badRequest("With the schedulingPeriod %q the schedulingStrategy must be %s.", period, strategyOf(period))
	}
	var period *string
	switch {
	case !differs(given.Period, shown.Period) && (item.Node != nil || given.Period == nil):
	case !isNoTime(*given.Period):
		period = given.Period
	default:
		period = new("")
	}
	if err := only("lossTolerant", given.LossTolerant, false); err != nil {
		return err
	}
	var execution *string
	if differs(given.Node, shown.Node) {
		execution = new(strings.ToLower(*given.Node))
	}
	return setSettings(flow.Timing, &item.Component.Timing, form.Values{
		{Name: "schedule", Text: period}, {Name: "execution", Text: execution}, {Name: "concurrent_tasks", Text: digits(given.Tasks)},
		{Name: "penalty_duration", Text: given.Penalty}, {Name: "yield_duration", Text: given.Yield},
	})
}

// retriesOf shows the first rule, as NiFi has one for all relationships.
func retriesOf(item *live.Item) retries {
	rules, first := item.Component.Retries, settings(flow.RetrySettings, nil)
	if len(rules) > 0 {
		first.Settings = rules[0].Settings
	}
	retried := each(rules, func(rule flow.RetryRule) string { return spelled(item, rule.Relationship) })
	return retries{retried, number(first.Text("times")), new(penalize), new(first.Text("max_back_off"))}
}

func setRetries(item *live.Item, given *retries) error {
	c, shown := item.Component, retriesOf(item)
	if given.Retried != nil {
		wanted := each(given.Retried, func(name string) string { return spelled(item, name) })
		c.Retries = slices.DeleteFunc(c.Retries, func(rule flow.RetryRule) bool { return !slices.Contains(wanted, spelled(item, rule.Relationship)) })
		for n, name := range wanted {
			if !slices.Contains(shown.Retried, name) && !slices.Contains(wanted[:n], name) {
				c.Retries = append(c.Retries, flow.RetryRule{Relationship: name})
			}
		}
	}
	for i := range c.Retries {
		rule := &c.Retries[i]
		isNew, values := !slices.Contains(shown.Retried, spelled(item, rule.Relationship)), form.Values{}
		if isNew || differs(given.Times, shown.Times) {
			values = append(values, form.Value{Name: "times", Text: digits(cmp.Or(given.Times, shown.Times))})
		}
		if isNew || differs(given.MaxBackOff, shown.MaxBackOff) {
			values = append(values, form.Value{Name: "max_back_off", Text: cmp.Or(given.MaxBackOff, shown.MaxBackOff)})
		}
		if err := setSettings(flow.RetrySettings, &rule.Settings, values); err != nil {
			return err
		}
		if len(rule.Settings) == 0 && len(values) > 0 { // "failure: 10" reads better than "failure: {}"
			rule.Settings = []component.Setting{{Key: "times", Value: settings(flow.RetrySettings, nil).Text("times")}}
		}
	}
	return only("backoffMechanism", given.Mechanism, penalize)
}
