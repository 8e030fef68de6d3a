package mapcache

import (
	"context"
	"time"

	"penstock/component"
)

const (
	waiting       = "wait"
	expired       = "expired"
	attrWaitStart = "wait.start.timestamp"
)

// Wait declares Wait.
var Wait = &component.Spec{
	Type:    "Wait",
	NiFi:    origins["Wait"],
	Summary: "Holds FlowFiles until Notify has given their signal.",
	Tags:    []string{"signal", "release", "cache", "hold", "gate"},
	Notes: []string{
		"FlowFiles wait in their queue on disk, and are looked at again only when their signal changes. Those that wait for the same thing leave in the order in which they came.",
		"A release and its use of the signal are one: after a crash neither is lost or repeated. The time waited counts across restarts.",
		"`run --once` ends when nothing else can move, and leaves what still waits for the next run. In `penstock test` that expires at the end. " + seeGuide,
	},
	Properties: []component.Property{
		signalIdentifier,
		{
			Key: "target_signal_count", Kind: component.Expression, Default: "1", Check: component.IfConstant(parseWhole),
			Help: "The count to wait for, such as `${fragment.count}`. A release takes it from the signal.",
		},
		{Key: "signal_counter_name", Kind: component.Expression, Help: "The counter to watch. By default, the total of all."},
		{
			Key: "releasable_flowfile_count", Kind: component.Expression, Default: "1", Check: component.IfConstant(parseWhole),
			Help: "How many FlowFiles go on each time that the count is reached. With 0 all do and the count stays, which makes a gate.",
		},
		{Key: "expiration_duration", Kind: component.Duration, Default: "10 min", Help: "How long a FlowFile waits."},
		cacheService,
		{
			Key: "attribute_copy_mode", Kind: component.Choice, Default: "keep_original", Choices: []string{"keep_original", "replace|Replace if present"},
			Help: "Whether the attributes of the signal replace those that the FlowFile has.",
		},
		{
			Key: "wait_mode", Kind: component.Choice, Default: "wait", Choices: []string{"wait|Transfer to wait relationship", "keep|Keep in the upstream connection"},
			Help: "With `keep`, nothing goes to `wait` even if that has a route.",
		},
		{
			Key: "wait_penalty_duration", Kind: component.Duration, Default: "1 sec",
			Help: "If `wait` leads back here through other processors, how long a FlowFile waits here between its rounds.",
		},
		{
			Key: "maximum_waiting", Kind: component.Count, Default: "1000000",
			Help: "How many FlowFiles may wait at once, at about 250 bytes of memory each. Further ones are not looked at, and cause back pressure.",
		},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "FlowFiles whose signal has come."},
		{Name: waiting, Unrouted: component.Parks, Help: "FlowFiles whose signal has not come yet. With no route, or one straight back, they simply wait."},
		{Name: expired, Unrouted: component.Parks, Help: "FlowFiles whose signal has not come in time."},
		failure("FlowFiles whose key is blank or whose counts are no numbers."),
	},
	Writes: []component.WrittenAttribute{
		{Name: counterPrefix + "NAME", Help: "Each counter of the signal, and `total`, as they were before this release."},
		{Name: attrWaitStart, Help: "On `wait`, when the FlowFile first came, in Unix milliseconds."},
		passesWritten,
	},
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		w := &wait{
			user: userOf(config), key: expressionOf(config, signalIdentifier.Key), counter: expressionOf(config, "signal_counter_name"),
			target: expressionOf(config, "target_signal_count"), releases: expressionOf(config, "releasable_flowfile_count"),
			patience: config.Duration("expiration_duration").Milliseconds(), round: config.Duration("wait_penalty_duration").Milliseconds(),
			replaces: config.Text("attribute_copy_mode") == "replace", keeps: config.Text("wait_mode") == "keep", most: config.Count("maximum_waiting"),
		}
		w.Reset()
		return w, nil
	},
}

type wait struct {
	user
	key, counter, target, releases expression
	// patience and round are in milliseconds.
	patience, round int64
	replaces, keeps bool
	most            int

	lobby  lobby
	starts starts
	// givingUp says that all that wait are to expire.
	givingUp     bool
	stopWatching func()
}

func (w *wait) Start(env component.Env) error {
	w.stopWatching = env.WatchCache(w.name, func(keys []string) {
		if w.lobby.hear(keys) {
			env.Wake()
		}
	})
	return w.user.Start(env)
}

func (w *wait) Stop() { w.stopWatching() }

func (w *wait) Reset() {
	w.lobby.empty()
	w.starts = starts{}
}

// Sated implements component.Waiter.
func (w *wait) Sated() bool { return len(w.lobby.byDue) >= w.most }

func (w *wait) Process(ctx context.Context, s component.Session) error {
	step := &waitStep{
		wait: w, s: s, now: time.Now().UnixMilli(), success: exitOf(s, component.Success), expiry: exitOf(s, expired), course: s.Course(waiting),
	}
	if w.keeps || step.course == component.LeadsNowhere {
		step.course = component.LeadsBack
	}
	w.givingUp = w.givingUp || s.Draining()
	room, _ := s.Room()
	room = min(room, batchSize)
	// Those that wait get most of the room, and the queue the rest, so that neither starves.
	jobs, err := step.recall(room - room/4)
	if err != nil {
		return err
	}
	wanted := min(max(room-len(jobs), 1), w.most-len(w.lobby.byDue))
	jobs = append(jobs, take(s.Take(wanted), step.admit)...)
	if len(jobs) == 0 && wanted > 0 {
		w.starts.tidy(s, step.now-w.patience)
	}
	if err := perform(ctx, s, &w.user, jobs, work[*trial]{decide: step.decide, settle: step.settle, fail: step.fail}); err != nil {
		return err
	}
	switch l := &w.lobby; {
	case len(l.byDue) == 0:
		w.givingUp = false
	case len(l.calls) > 0 || w.givingUp:
		s.WakeAfter(0)
	default:
		s.WakeAfter(time.Until(time.UnixMilli(l.byDue[0].due)))
	}
	return nil
}
