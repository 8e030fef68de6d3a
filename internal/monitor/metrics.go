package monitor

import (
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"penstock/internal/engine"
	"penstock/repo"
)

// metric is one line of /metrics for each T. Its name says whether it is a counter.
type metric[T any] struct {
	name, help string
	value      func(T) float64
}

type processor = *engine.ProcessorStatus

var processorMetrics = []metric[processor]{
	{"flowfiles_in_total", "FlowFiles taken from queues.", func(p processor) float64 { return float64(p.In.Count) }},
	{"bytes_in_total", "Size of the FlowFiles taken.", func(p processor) float64 { return float64(p.In.Bytes) }},
	{"flowfiles_out_total", "FlowFiles sent on or delivered.", func(p processor) float64 { return float64(p.Out.Count) }},
	{"bytes_out_total", "Size of the FlowFiles sent on or delivered.", func(p processor) float64 { return float64(p.Out.Bytes) }},
	{"flowfiles_failed_total", "FlowFiles sent to failure.", func(p processor) float64 { return float64(p.Failed) }},
	{"flowfiles_expired_total", "FlowFiles that expired in the queues before it.", func(p processor) float64 { return float64(p.Expired) }},
	{"problems_total", "Problems that belong to no FlowFile.", func(p processor) float64 { return float64(p.Problems) }},
	{"busy_seconds_total", "Time spent in steps.", func(p processor) float64 { return p.Busy.Seconds() }},
	{"flowfiles_parked", "FlowFiles that it has parked.", func(p processor) float64 { return float64(p.Parked.Count) }},
	{"running", "1 if it is running.", func(p processor) float64 { return oneIf(p.Running) }},
	{"outage", "1 while it waits for an outage to end.", func(p processor) float64 { return oneIf(p.Outage != "") }},
}

var queueMetrics = []metric[repo.Traffic]{
	{"flowfiles_in_total", "FlowFiles that entered.", func(q repo.Traffic) float64 { return float64(q.In.Count) }},
	{"flowfiles_out_total", "FlowFiles that left.", func(q repo.Traffic) float64 { return float64(q.Out.Count) }},
	{"flowfiles", "FlowFiles queued.", func(q repo.Traffic) float64 { return float64(q.Queued.Count) }},
	{"bytes", "Size of the FlowFiles queued.", func(q repo.Traffic) float64 { return float64(q.Queued.Bytes) }},
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// emitter returns a function that sends all the metrics of one T.
func emitter[T any](out chan<- prometheus.Metric, prefix string, metrics []metric[T], labels ...string) func(T, ...string) {
	descriptions := make([]*prometheus.Desc, len(metrics))
	for i, m := range metrics {
		descriptions[i] = prometheus.NewDesc("penstock_"+prefix+"_"+m.name, m.help, labels, nil)
	}
	return func(subject T, values ...string) {
		for i, m := range metrics {
			kind := prometheus.GaugeValue
			if strings.HasSuffix(m.name, "_total") {
				kind = prometheus.CounterValue
			}
			sample, err := prometheus.NewConstMetric(descriptions[i], kind, m.value(subject), values...)
			if err != nil {
				sample = prometheus.NewInvalidMetric(descriptions[i], err)
			}
			out <- sample
		}
	}
}

// flowCollector describes nothing beforehand, as the flow may change.
type flowCollector struct{ Watched }

func (flowCollector) Describe(chan<- *prometheus.Desc) {}

func (c flowCollector) Collect(out chan<- prometheus.Metric) {
	sample := c.Take()
	emitProcessor := emitter(out, "processor", processorMetrics, "processor", "type")
	for id, p := range sample.Processors {
		emitProcessor(p, id, p.Type)
	}
	emitQueue := emitter(out, "queue", queueMetrics, "from", "relationship", "to")
	emitFill := emitter(out, "queue", []metric[float64]{
		{"fill_ratio", "The fuller of count and size, as a share of the limit. At 1 back pressure begins.", func(fill float64) float64 { return fill }},
	}, "from", "relationship", "to")
	limits := Limits(c.Graph())
	for id, limit := range limits {
		emitQueue(sample.Queues[id], id.From, id.Relationship, id.To)
		emitFill(max(sample.Fill(id, limit)), id.From, id.Relationship, id.To)
	}
	for id, traffic := range sample.Queues {
		if _, emitted := limits[id]; !emitted && (traffic.Queued.Count > 0 || id.Parked() && sample.Processors[id.From] != nil) {
			emitQueue(traffic, id.From, id.Relationship, id.To)
		}
	}
	if disk, err := c.Repo.DiskUsage(); err == nil {
		emitter(out, "disk", []metric[repo.DiskUsage]{
			{"free_bytes", "Room on the data directory's disk.", func(d repo.DiskUsage) float64 { return float64(d.AvailBytes) }},
			{"size_bytes", "Size of the data directory's disk.", func(d repo.DiskUsage) float64 { return float64(d.TotalBytes) }},
		})(disk)
	}
}

// Metrics answers Prometheus.
func (w Watched) Metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(flowCollector{w}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: 4})
}
