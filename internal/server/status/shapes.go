package status

import (
	"math"

	"penstock/internal/monitor"
	"penstock/repo"
)

// Rate is per second, over the last few seconds.
type Rate struct {
	FlowFilesIn  float64 `json:"flowFilesIn"`
	BytesIn      float64 `json:"bytesIn"`
	FlowFilesOut float64 `json:"flowFilesOut"`
	BytesOut     float64 `json:"bytesOut"`
}

// Throughput covers the last five minutes.
type Throughput struct {
	FlowFilesIn  int64  `json:"flowFilesIn"`
	BytesIn      int64  `json:"bytesIn"`
	Input        string `json:"input"`
	FlowFilesOut int64  `json:"flowFilesOut"`
	BytesOut     int64  `json:"bytesOut"`
	Output       string `json:"output"`
	Rate         Rate   `json:"rate"`
}

func throughput(in, out monitor.Activity) Throughput {
	rate := func(a monitor.Activity, m monitor.Measure) float64 { return math.Round(a.PerSecond(m)*100) / 100 }
	t := Throughput{
		FlowFilesIn: in.Window[monitor.In], BytesIn: in.Window[monitor.InBytes],
		FlowFilesOut: out.Window[monitor.Out], BytesOut: out.Window[monitor.OutBytes],
		Rate: Rate{rate(in, monitor.In), rate(in, monitor.InBytes), rate(out, monitor.Out), rate(out, monitor.OutBytes)},
	}
	t.Input, t.Output = formatLoad(t.FlowFilesIn, t.BytesIn), formatLoad(t.FlowFilesOut, t.BytesOut)
	return t
}

// Backlog is what is queued now.
type Backlog struct {
	FlowFilesQueued int64  `json:"flowFilesQueued"`
	BytesQueued     int64  `json:"bytesQueued"`
	Queued          string `json:"queued"`
	QueuedCount     string `json:"queuedCount"`
	QueuedSize      string `json:"queuedSize"`
}

func backlog(load repo.Load) Backlog {
	return Backlog{load.Count, load.Bytes, formatLoad(load.Count, load.Bytes), formatCount(load.Count), formatSize(load.Bytes)}
}

// Counts are of the processors and ports in a group, at any depth.
type Counts struct {
	RunningCount  int `json:"runningCount"`
	StoppedCount  int `json:"stoppedCount"`
	InvalidCount  int `json:"invalidCount"`
	DisabledCount int `json:"disabledCount"`
}

// Identity names a component.
type Identity struct {
	ID      string `json:"id"`
	GroupID string `json:"groupId,omitempty"`
	Name    string `json:"name"`
}

// LooseQueue is a queue that is no connection.
type LooseQueue struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	Relationship string `json:"relationship"`
	FlowFiles    int64  `json:"flowFiles"`
	Bytes        int64  `json:"bytes"`
}

// Waiting is why a running processor does nothing. Reason is OUTAGE or BACK_PRESSURE.
type Waiting struct {
	Reason string `json:"reason"`
	Detail string `json:"detail"`
}

// PortSnapshot is NiFi's PortStatusSnapshotDTO.
type PortSnapshot struct {
	Identity
	Throughput
	RunStatus         string   `json:"runStatus"`
	ActiveThreadCount int      `json:"activeThreadCount"`
	Waiting           *Waiting `json:"waiting,omitempty"`
}

// ProcessorSnapshot is NiFi's ProcessorStatusSnapshotDTO.
type ProcessorSnapshot struct {
	PortSnapshot
	Type               string       `json:"type"`
	ExecutionNode      string       `json:"executionNode"`
	TaskCount          int64        `json:"taskCount"`
	Tasks              string       `json:"tasks"`
	TasksDurationNanos int64        `json:"tasksDurationNanos"`
	TasksDuration      string       `json:"tasksDuration"`
	FlowFilesFailed    int64        `json:"flowFilesFailed"`
	FlowFilesQueued    int64        `json:"flowFilesQueued"`
	FlowFilesParked    int64        `json:"flowFilesParked"`
	Parked             []LooseQueue `json:"parked,omitempty"`
}

// Ends are those of a connection.
type Ends struct {
	SourceID        string `json:"sourceId"`
	SourceName      string `json:"sourceName"`
	DestinationID   string `json:"destinationId"`
	DestinationName string `json:"destinationName"`
}

// ConnectionSnapshot is NiFi's ConnectionStatusSnapshotDTO. The percentages are those of its fullest queue.
type ConnectionSnapshot struct {
	Identity
	Ends
	Throughput
	Backlog
	PercentUseCount int  `json:"percentUseCount"`
	PercentUseBytes int  `json:"percentUseBytes"`
	BackPressure    bool `json:"backPressure"`
}

// GroupSnapshot is NiFi's ProcessGroupStatusSnapshotDTO. In and out are through its ports.
type GroupSnapshot struct {
	Identity
	Throughput
	Backlog
	Counts
	ActiveThreadCount int   `json:"activeThreadCount"`
	FlowFilesParked   int64 `json:"flowFilesParked"`

	Processors  []ProcessorEntry  `json:"processorStatusSnapshots,omitzero"`
	Connections []ConnectionEntry `json:"connectionStatusSnapshots,omitzero"`
	InputPorts  []PortEntry       `json:"inputPortStatusSnapshots,omitzero"`
	OutputPorts []PortEntry       `json:"outputPortStatusSnapshots,omitzero"`
	Groups      []GroupEntry      `json:"processGroupStatusSnapshots,omitzero"`
}

// Entry starts each element of a GroupSnapshot's lists.
type Entry struct {
	ID      string `json:"id"`
	CanRead bool   `json:"canRead"`
}

// ProcessorEntry is NiFi's ProcessorStatusSnapshotEntity.
type ProcessorEntry struct {
	Entry
	Snapshot *ProcessorSnapshot `json:"processorStatusSnapshot"`
}

// ConnectionEntry is NiFi's ConnectionStatusSnapshotEntity.
type ConnectionEntry struct {
	Entry
	Snapshot *ConnectionSnapshot `json:"connectionStatusSnapshot"`
}

// PortEntry is NiFi's PortStatusSnapshotEntity.
type PortEntry struct {
	Entry
	Snapshot *PortSnapshot `json:"portStatusSnapshot"`
}

// GroupEntry is NiFi's ProcessGroupStatusSnapshotEntity.
type GroupEntry struct {
	Entry
	Snapshot *GroupSnapshot `json:"processGroupStatusSnapshot"`
}

// Heading starts the status of one component.
type Heading struct {
	Identity
	StatsLastRefreshed string `json:"statsLastRefreshed"`
}

// Processor is NiFi's ProcessorStatusDTO.
type Processor struct {
	Heading
	Type      string             `json:"type"`
	RunStatus string             `json:"runStatus"`
	Snapshot  *ProcessorSnapshot `json:"aggregateSnapshot"`
}

// Connection is NiFi's ConnectionStatusDTO.
type Connection struct {
	Heading
	Ends
	Snapshot *ConnectionSnapshot `json:"aggregateSnapshot"`
}

// Port is NiFi's PortStatusDTO.
type Port struct {
	Heading
	RunStatus string        `json:"runStatus"`
	Snapshot  *PortSnapshot `json:"aggregateSnapshot"`
}

// Group is NiFi's ProcessGroupStatusDTO.
type Group struct {
	Heading
	Snapshot *GroupSnapshot `json:"aggregateSnapshot"`
}

// Controller is NiFi's ControllerStatusDTO.
type Controller struct {
	Backlog
	Counts
	ActiveThreadCount int   `json:"activeThreadCount"`
	FlowFilesParked   int64 `json:"flowFilesParked"`
	// Snapshot grows with each change of the flow.
	Snapshot int64 `json:"snapshot"`
	// FileProblems is why the flow file, as it is on disk, is not the flow that runs.
	FileProblems   []string     `json:"fileProblems"`
	OrphanedQueues []LooseQueue `json:"orphanedQueues"`
}
