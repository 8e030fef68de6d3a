package status

import (
	"slices"
	"time"

	"penstock/internal/live"
	"penstock/internal/monitor"
)

// History is NiFi's StatusHistoryDTO.
type History struct {
	Generated        string            `json:"generated"`
	ComponentDetails map[string]string `json:"componentDetails"`
	FieldDescriptors []Field           `json:"fieldDescriptors"`
	Snapshots        []Point           `json:"aggregateSnapshots"`
}

// Field is one line of a chart.
type Field struct {
	Field       string `json:"field"`
	Label       string `json:"label"`
	Description string `json:"description"`
	Formatter   string `json:"formatter"`

	measure monitor.Measure
}

// Point has a value for each Field.
type Point struct {
	Timestamp time.Time        `json:"timestamp"`
	Metrics   map[string]int64 `json:"statusMetrics"`
}

const durationFormatter = "DURATION"

var (
	inFields = []Field{
		{"inputCount", "FlowFiles In (5 mins)", "FlowFiles that came in during five minutes", "COUNT", monitor.In},
		{"inputBytes", "Bytes In (5 mins)", "The size of what came in during five minutes", "DATA_SIZE", monitor.InBytes},
	}
	outFields = []Field{
		{"outputCount", "FlowFiles Out (5 mins)", "FlowFiles that went out during five minutes", "COUNT", monitor.Out},
		{"outputBytes", "Bytes Out (5 mins)", "The size of what went out during five minutes", "DATA_SIZE", monitor.OutBytes},
	}
	queueFields = []Field{
		{"queuedCount", "Queued Count", "FlowFiles queued at the time", "COUNT", monitor.Queued},
		{"queuedBytes", "Queued Bytes", "The size of what was queued at the time", "DATA_SIZE", monitor.QueuedBytes},
	}
	workFields = []Field{
		{"taskCount", "Tasks (5 mins)", "Steps during five minutes", "COUNT", monitor.Steps},
		{"taskMillis", "Total Task Duration (5 mins)", "Time spent in steps during five minutes", durationFormatter, monitor.BusyNanos},
		{"failedCount", "FlowFiles Failed (5 mins)", "FlowFiles sent to failure during five minutes", "COUNT", monitor.Failed},
	}
)

func descendants(group *live.Item, kind live.Kind) []*live.Item {
	found := childrenOf(group, kind)
	for _, inner := range childrenOf(group, live.Group) {
		found = append(found, descendants(inner, kind)...)
	}
	return found
}

func (r *Report) history(item *live.Item) *History {
	id := identity(item)
	h := &History{Generated: formatClock(r.reading().Time), ComponentDetails: map[string]string{"Id": id.ID, "Group Id": id.GroupID, "Name": id.Name}}
	var lines []line
	switch item.Kind {
	case live.Group:
		lines = []line{
			{inFields, childrenOf(item, live.InputPort)}, {outFields, childrenOf(item, live.OutputPort)},
			{queueFields, descendants(item, live.Connection)}, {workFields, descendants(item, live.Processor)},
		}
	case live.Connection:
		h.ComponentDetails["Source Name"], h.ComponentDetails["Destination Name"] = item.From.Name(), item.To.Name()
		lines = []line{{slices.Concat(inFields, outFields, queueFields), []*live.Item{item}}}
	default:
		h.ComponentDetails["Type"] = item.Node.Spec.Type
		lines = []line{{slices.Concat(inFields, outFields, workFields), []*live.Item{item}}}
	}
	for _, l := range lines {
		h.add(l.fields, r.past(subjects(l.items...)))
	}
	return h
}

// line is fields, with the items that they add up.
type line struct {
	fields []Field
	items  []*live.Item
}

func (h *History) add(fields []Field, history []monitor.Past) {
	h.FieldDescriptors = append(h.FieldDescriptors, fields...)
	for i, past := range history {
		if i == len(h.Snapshots) {
			h.Snapshots = append(h.Snapshots, Point{past.Time.Truncate(time.Millisecond), map[string]int64{}})
		}
		for _, field := range fields {
			value := past.Window[field.measure]
			if field.Formatter == durationFormatter {
				value = time.Duration(value).Milliseconds()
			}
			h.Snapshots[i].Metrics[field.Field] = value
		}
	}
}
