package mapcache

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"penstock/component"
)

const (
	attrNotified   = "notified"
	defaultCounter = "default"
)

var signalIdentifier = component.Property{
	Key: "release_signal_identifier", OlderKeys: []string{"release-signal-id"}, Kind: component.Expression, Required: true,
	Help: "The key of the signal, such as `${fragment.identifier}`.",
}

// Notify declares Notify.
var Notify = &component.Spec{
	Type:    "Notify",
	NiFi:    origins["Notify"],
	Summary: "Adds to a signal, which releases FlowFiles at a Wait.",
	Tags:    []string{"signal", "release", "cache", "wait"},
	Notes:   []string{"A FlowFile counts once, even if it is replayed after a crash or its source delivers it again with the same identity. " + seeGuide},
	Properties: []component.Property{
		signalIdentifier,
		{Key: "signal_counter_name", Kind: component.Expression, Default: defaultCounter, Help: "Which of the signal's counters to change."},
		{
			Key: "signal_counter_delta", Kind: component.Expression, Default: "1", Check: component.IfConstant(parseInteger),
			Help: "What to add to it. 0 clears it, which closes a gate.",
		},
		cacheService,
		{
			Key: "attribute_cache_regular_expression", OlderKeys: []string{"attribute-cache-regex"}, Kind: component.Regexp,
			Help: "The names of the attributes that the signal takes to the FlowFiles that it releases.",
		},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles that have been counted."},
		failure("FlowFiles whose key is blank or whose delta is no number."),
	},
	Writes:     []component.WrittenAttribute{{Name: attrNotified, Help: "`true` or `false`."}, passesWritten},
	Concurrent: true,
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		return &notifier{
			user: userOf(config), key: expressionOf(config, signalIdentifier.Key), counter: expressionOf(config, "signal_counter_name"),
			delta: expressionOf(config, "signal_counter_delta"), carried: config.Pattern("attribute_cache_regular_expression"),
		}, nil
	},
}

type notifier struct {
	user
	key, counter, delta expression
	carried             *component.Pattern
}

type notice struct {
	job
	counter    string
	delta      int64
	attributes []component.Attribute
}

func (n *notifier) Process(ctx context.Context, s component.Session) error {
	success, notified := exitOf(s, component.Success), []component.Attribute{{Name: attrNotified, Value: "true"}}
	return perform(ctx, s, &n.user, take(s.Take(batchSize), n.prepare), work[*notice]{
		decide: n.decide,
		settle: func(j *notice) error {
			j.f.SetAll(notified)
			n.pass(s, j.f, success)
			return nil
		},
		fail: func(j *notice) {
			j.f.Set(attrNotified, "false")
			s.Fail(j.f, j.err)
		},
	})
}

func (n *notifier) prepare(j *notice) (err error) {
	if j.key, err = n.key.cacheKey(j.f); err != nil {
		return err
	}
	if j.counter, err = n.counter.text(j.f); err != nil {
		return err
	} else if !utf8.ValidString(j.counter) {
		return fmt.Errorf("signal_counter_name: %q is not valid UTF-8", j.counter)
	}
	j.counter, j.counted = cmp.Or(j.counter, defaultCounter), true
	if j.delta, err = n.delta.number(j.f, parseInteger); err != nil || n.carried == nil {
		return err
	}
	for _, a := range j.f.Attributes.All() {
		switch wanted, err := n.carried.Matches(a.Name); {
		case err != nil:
			return fmt.Errorf("attribute_cache_regular_expression: %w", err)
		case !wanted || a.Name == component.AttrUUID || isBookkeeping(a.Name):
		case !utf8.ValidString(a.Name) || !utf8.ValidString(a.Value):
			return fmt.Errorf("the attribute %q is not valid UTF-8, so a signal cannot take it; leave it out of attribute_cache_regular_expression", a.Name)
		default:
			j.attributes = append(j.attributes, a)
		}
	}
	return nil
}

// isBookkeeping says that an attribute would mislead a processor if it came from another FlowFile.
func isBookkeeping(name string) bool {
	return name == attrWaitStart || strings.HasPrefix(name, passesPrefix)
}

func (n *notifier) decide(jobs []*notice) {
	all := signals{}
	for _, j := range jobs {
		if j.receipt != nil && j.receipt.Found {
			continue
		}
		var s *signal
		if s, j.err = all.of(j.entry); j.err == nil {
			j.err = s.add(j.counter, j.delta)
		}
		if j.err != nil {
			continue
		}
		if s.Attributes == nil && j.attributes != nil {
			s.Attributes = map[string]string{}
		}
		for _, a := range j.attributes {
			s.Attributes[a.Name] = a.Value
		}
		if j.receipt != nil {
			n.store(j.receipt, nil, 0)
		}
	}
	for e, s := range all {
		if s.changed {
			n.store(e, s.encode(), 0)
		}
	}
}
