package flow

import (
	"fmt"

	"penstock/component"
	"penstock/internal/lang/schedule"
	"penstock/internal/lang/units"
)

// The settings that belong to no component type are declared as properties too,
// which gives them the same validation and reference pages.
var (
	// FlowSettings declares the settings section.
	FlowSettings = &component.Spec{Type: "settings", Properties: []component.Property{
		{Key: "sql_memory", Kind: component.Size, Default: "256 MB", Help: "Memory for all queries together. Sorts, joins and groups beyond it spill to the data directory. A change takes effect at the next start.", Check: atLeast(16 << 20)},
		{Key: "provenance_max_age", Kind: component.Duration, Default: "30 days", Help: "How long provenance events are kept."},
		{Key: "provenance_max_size", Kind: component.Size, Default: "1 GB", Help: "How much disk they may take."},
		{Key: "content_archive_max_age", Kind: component.Duration, Default: "3 hours", Help: "How long content that only provenance points to is kept."},
		{Key: "content_archive_max_size", Kind: component.Size, Default: "512 MB", Help: "How much disk it may take."},
		{Key: "balance_through", Kind: component.Service, Role: "Kafka connection", Help: "The Kafka that carries the balanced connections of a [cluster](../cluster.md)."},
		{Key: "balance_partitions", Kind: component.Count, Default: "24", Check: atMost(10_000), Help: "The partitions of a new balanced connection's topic, and so the most nodes that can share it."},
	}}

	// Timing declares the settings that every processor has.
	Timing = &component.Spec{Type: "a processor", Properties: []component.Property{
		{
			Key: "schedule", Kind: component.Text, Check: func(text string) error { _, err := schedule.Parse(text); return err },
			Help: "When to run: a period such as `30 sec`, or a cron expression such as `0 0 6 * * MON-FRI` (seconds are optional; local time). " +
				"Day and weekday must both match, as in NiFi; without seconds either will do, as in cron. " +
				"Sunday is 0 or 7. A day may be `L` (the last), `L-2`, `LW` or `15W` (the nearest Monday to Friday), and a weekday `FRIL` or `FRI#2`. " +
				"A run lasts until there is nothing to do. If not set, the processor runs whenever it has work, or as its page says. With `--once` it does not wait.",
		},
		{
			Key: "concurrent_tasks", Kind: component.Count, Default: "1", Check: atMost(256),
			Help: "How many steps may run at once, for a processor whose page allows it. With more than one, FlowFiles can overtake each other.",
		},
		{
			Key: "execution", OlderKeys: []string{"execution node"}, Kind: component.Choice, Choices: []string{"all", "primary"},
			Help: "Which nodes of a [cluster](../cluster.md) run a processor that takes no input. If not set: the primary if it lists or polls a server, else all.",
		},
		{Key: "penalty_duration", Kind: component.Duration, Default: "30 sec", Help: "How long a FlowFile waits after a failure whose route can lead back to this processor."},
		{Key: "yield_duration", Kind: component.Duration, Default: "1 sec", Help: "The pause after an outage. It doubles, up to 8 times this, while the outage lasts."},
	}}

	// RetrySettings declares the rule for one relationship under retry.
	RetrySettings = &component.Spec{Type: "retry", Properties: []component.Property{
		{Key: "times", OlderKeys: []string{"retry count"}, Kind: component.Count, Default: "10", Help: "How often a FlowFile is tried again before it goes to the relationship."},
		{Key: "back_off", Kind: component.Duration, Help: "The wait before the first retry; it doubles for each further one. If not set, the processor's `penalty_duration`."},
		{Key: "max_back_off", Kind: component.Duration, Default: "10 min", Help: "Where the doubling stops."},
	}}

	// QueueSettings declares what a route may say beside its to.
	QueueSettings = &component.Spec{Type: "a route", Properties: []component.Property{
		{
			Key: "order", Kind: component.Choice, Default: string(FirstIn),
			Choices: []string{"fifo|FirstInFirstOutPrioritizer", "newest|NewestFlowFileFirstPrioritizer", "oldest|OldestFlowFileFirstPrioritizer", "priority|PriorityAttributePrioritizer"},
			Help: "Which FlowFile leaves first. Age counts from when its data entered the flow. The `priority` attribute ranks numbers, lowest first, then text, then FlowFiles without it. " +
				"Of a longer queue, the first 50,000 are ordered, or as many as have 64 MB of attributes.",
		},
		{Key: "expiry", Kind: component.Duration, Help: "The age at which a FlowFile is dropped from this queue, with a warning and a provenance event. A piece is as old as its parent, and a merged FlowFile as its oldest member."},
		{
			Key: "balance", Kind: component.Choice, Default: string(component.NoBalance),
			Choices: []string{"none|DO_NOT_LOAD_BALANCE", "round_robin", "by_attribute|PARTITION_BY_ATTRIBUTE", "single_node"},
			Help:    "How FlowFiles are divided among the nodes of a [cluster](../cluster.md). On one node alone they all stay there.",
		},
		{Key: "balance_attribute", Kind: component.Text, Help: "With `by_attribute`, the attribute whose equal values go to one node, in order."},
	}}

	// BackPressure declares the limits of a connection.
	BackPressure = &component.Spec{Type: "back_pressure", Properties: []component.Property{
		{Key: "count", OlderKeys: []string{"object threshold"}, Kind: component.Count, Default: "10000", Help: "The number of queued FlowFiles at which the processor before it pauses."},
		{Key: "size", OlderKeys: []string{"data size threshold"}, Kind: component.Size, Default: "1 GB", Help: "The queued size at which it pauses.", Check: atLeast(1)},
	}}
)

func atLeast(least int64) func(string) error {
	return func(text string) error {
		if size, _ := units.ParseSize(text); size < least {
			return fmt.Errorf("must be at least %s", units.FormatSize(least))
		}
		return nil
	}
}

func atMost(most int) func(string) error {
	return func(text string) error {
		if count, _ := component.ParseCount(text); count > most {
			return fmt.Errorf("must be at most %d", most)
		}
		return nil
	}
}
