package processors

import (
	"context"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
	"time"

	"penstock/component"
	"penstock/internal/lang/units"
)

const (
	rateExceeded = "rate exceeded"
	holdFlowFile = "hold_flowfile"

	byData        = "data_rate"
	byCount       = "flowfile_count"
	byAttribute   = "attribute_value"
	byDataOrCount = "data_rate_or_flowfile_count"

	// maxHeld bounds how far back pressure is evaded in looking for other groups.
	maxHeld   = 10_000
	maxGroups = 100_000
	// maxAmount keeps sums from overflowing.
	maxAmount = math.MaxInt64 / 8
)

// ControlRate declares ControlRate.
var ControlRate = &component.Spec{
	Type:    "ControlRate",
	NiFi:    origins["ControlRate"],
	Summary: "Limits how many FlowFiles or bytes pass in a period.",
	Tags:    []string{"rate", "throttle", "limit"},
	Notes: []string{
		"The period slides: no span of that length sees more FlowFiles than the limit. One that takes a size or a sum past the limit still passes, and the excess counts against the following periods. The count starts afresh at each start.",
		"Held FlowFiles keep their order within a group. A group at its limit does not delay the others until 10,000 FlowFiles are held or 100,000 groups are active.",
	},
	Properties: []component.Property{
		{Key: "rate_control_criteria", Kind: component.Choice, Default: byData, Choices: []string{byData, byCount, byAttribute, byDataOrCount}, Help: "What is counted: bytes, FlowFiles, the sum of an attribute, or both of the first two."},
		{Key: "maximum_rate", Kind: component.Text, Help: "The limit: a size for `data_rate`, a number for `flowfile_count` and `attribute_value`."},
		{Key: "time_duration", Kind: component.Duration, Default: "1 min", Help: "The period."},
		{Key: "maximum_data_rate", Kind: component.Text, Help: "The limit on size for `data_rate_or_flowfile_count`."},
		{Key: "maximum_flowfile_rate", Kind: component.Text, Help: "The limit on FlowFiles for `data_rate_or_flowfile_count`."},
		{Key: "rate_controlled_attribute", Kind: component.Text, Help: "The attribute that `attribute_value` sums, such as `record.count`."},
		{Key: "grouping_attribute", Kind: component.Text, Help: "Each value of this attribute has a limit of its own."},
		{
			Key: "rate_exceeded_strategy", Kind: component.Choice, Default: holdFlowFile, Choices: []string{holdFlowFile, "route_to_rate_exceeded|Route to 'rate exceeded'"},
			Help: "Whether a FlowFile beyond the limit waits.",
		},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "FlowFiles within the limit."},
		{Name: rateExceeded, When: routesExcess, Help: "FlowFiles beyond it, under `route_to_rate_exceeded`."},
		failure("FlowFiles whose `rate_controlled_attribute` is not a whole number of 0 or more."),
	},
	NewProcessor: newControlRate,
}

func routesExcess(config *component.Config) bool {
	return config.Has("rate_exceeded_strategy") && config.Text("rate_exceeded_strategy") != holdFlowFile
}

type controlRate struct {
	// fresh is a group that has passed nothing.
	fresh             rateGroup
	summed, groupedBy string
	routeExcess       bool
	holdLimit         int

	started   time.Time
	nextSweep time.Duration
	groups    map[string]*rateGroup
	waiting   map[*rateGroup][]component.Ticket
	held      int
	draining  bool
}

type rateGroup struct{ bytes, count window }

func (g *rateGroup) wait(now time.Duration) time.Duration {
	return max(g.bytes.wait(now), g.count.wait(now))
}

func newControlRate(config *component.Config) (_ component.Processor, err error) {
	period, criteria := config.Duration("time_duration"), config.Text("rate_control_criteria")
	if period <= 0 {
		return nil, component.Invalid("time_duration", "must be more than 0")
	}
	limit := func(key string, parse func(string) (int64, error)) int64 {
		n, problem := parse(config.Text(key))
		if !config.Has(key) || problem == nil && n == 0 {
			err = component.Invalid(key, "needs a value above 0 for %s", criteria)
		} else if problem != nil {
			err = component.Invalid(key, "%w (rate_control_criteria is %s)", problem, criteria)
		}
		return min(n, maxAmount)
	}
	count := func(text string) (int64, error) {
		n, err := component.ParseCount(text)
		return int64(n), err
	}
	unlimited := window{limit: maxAmount, period: period}
	c := &controlRate{
		fresh: rateGroup{unlimited, unlimited}, groupedBy: config.Text("grouping_attribute"), routeExcess: routesExcess(config), holdLimit: 1,
		started: time.Now(), groups: map[string]*rateGroup{}, waiting: map[*rateGroup][]component.Ticket{},
	}
	switch criteria {
	case byData:
		c.fresh.bytes.limit = limit("maximum_rate", parseDataRate)
	case byDataOrCount:
		c.fresh.bytes.limit, c.fresh.count.limit = limit("maximum_data_rate", parseDataRate), limit("maximum_flowfile_rate", count)
	case byAttribute:
		if c.summed = config.Text("rate_controlled_attribute"); c.summed == "" {
			return nil, component.Invalid("rate_controlled_attribute", "is required for %s", criteria)
		}
		fallthrough
	default:
		c.fresh.count.limit = limit("maximum_rate", count)
	}
	if c.groupedBy != "" {
		c.holdLimit = maxHeld
	}
	return c, err
}

// parseDataRate wants a unit, as a bare number was probably meant to count FlowFiles.
func parseDataRate(text string) (int64, error) {
	if _, err := component.ParseCount(text); err == nil {
		return 0, fmt.Errorf("%s is not a size; add B, KB or MB, or count FlowFiles with %s", text, byCount)
	}
	return units.ParseSize(text)
}

func (c *controlRate) Reset() {
	clear(c.waiting)
	c.held = 0
}

func (c *controlRate) Process(_ context.Context, s component.Session) error {
	now := time.Since(c.started)
	c.sweep(now)
	room, _ := s.Room()
	room, err := c.release(s, now, min(room, takeLimit))
	if err != nil {
		return err
	}
	// One at a time, so that what must wait stays in the queue, where it counts towards back pressure.
	for ; room > 0 && !c.full(); room-- {
		batch := s.Take(1)
		if len(batch) == 0 {
			break
		}
		c.admit(s, batch[0], now)
	}
	c.draining = c.held > 0 && (c.draining || s.Draining())
	wait := c.nextSweep - now
	for g := range c.waiting {
		wait = min(wait, g.wait(now))
	}
	if c.full() || c.draining {
		s.Pause(max(wait, 1))
	} else if c.held > 0 {
		s.WakeAfter(wait)
	}
	return nil
}

func (c *controlRate) full() bool { return c.held >= c.holdLimit || len(c.groups) >= maxGroups }

// sweep forgets the groups that have been idle for a period.
func (c *controlRate) sweep(now time.Duration) {
	if now >= c.nextSweep {
		c.nextSweep = now + c.fresh.count.period
		maps.DeleteFunc(c.groups, func(_ string, g *rateGroup) bool {
			return g.wait(now) == 0 && g.bytes.sum+g.count.sum == 0 && c.waiting[g] == nil
		})
	}
}

// release passes held FlowFiles whose turn has come, and returns the room that is left.
func (c *controlRate) release(s component.Session, now time.Duration, room int) (int, error) {
	for g, tickets := range c.waiting {
		for ; room > 0 && len(tickets) > 0 && g.wait(now) == 0; room, tickets = room-1, tickets[1:] {
			f, err := s.Resume(tickets[0])
			if err != nil {
				return 0, err
			}
			amount, _ := c.amount(f) // checked before it was held
			c.held--
			g.pass(s, f, amount, now)
		}
		if c.waiting[g] = tickets; len(tickets) == 0 {
			delete(c.waiting, g)
		}
	}
	return room, nil
}

func (c *controlRate) admit(s component.Session, f *component.FlowFile, now time.Duration) {
	amount, err := c.amount(f)
	if err != nil {
		s.Fail(f, err)
		return
	}
	name := f.Get(c.groupedBy)
	g := c.groups[name]
	if g == nil {
		g = new(c.fresh)
		c.groups[strings.Clone(name)] = g
	}
	switch {
	case c.waiting[g] == nil && g.wait(now) == 0:
		g.pass(s, f, amount, now)
	case c.routeExcess:
		s.Transfer(f, rateExceeded)
	default:
		c.waiting[g] = append(c.waiting[g], s.Hold(f))
		c.held++
	}
}

func (c *controlRate) amount(f *component.FlowFile) (int64, error) {
	if c.summed == "" {
		return 1, nil
	}
	text := f.Get(c.summed)
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%s is %.40q, not a whole number of 0 or more", c.summed, text)
	}
	return min(n, maxAmount), nil
}

func (g *rateGroup) pass(s component.Session, f *component.FlowFile, amount int64, now time.Duration) {
	g.bytes.add(now, f.Content.Size)
	g.count.add(now, amount)
	s.Transfer(f, component.Success)
}
