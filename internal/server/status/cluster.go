package status

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"penstock/internal/cluster"
	"penstock/internal/monitor"
	"penstock/repo"
)

const (
	askDigest  = cluster.Question[struct{}, monitor.Digest]("status")
	askHistory = cluster.Question[[]monitor.Subject, []monitor.Past]("status-history")
	// digestAge lets all who watch share the answers. A node that takes longer than digestPatience is left out.
	digestAge      = 250 * time.Millisecond
	digestPatience = 2 * time.Second
)

// others is the rest of a cluster.
type others struct {
	node *cluster.Node

	mu      sync.Mutex
	digests []monitor.Digest
	between map[repo.QueueID]int64
	at      time.Time
}

// Join makes all status that of the node's whole cluster.
func (r *Reporter) Join(node *cluster.Node) {
	r.others = &others{node: node}
	askDigest.Answer(node, func(context.Context, struct{}) (monitor.Digest, error) {
		digest := r.meter.Read().Digest()
		digest.Bulletins = r.board.After(0)
		return digest, nil
	})
	askHistory.Answer(node, func(_ context.Context, subjects []monitor.Subject) ([]monitor.Past, error) {
		return r.meter.Read().History(subjects...), nil
	})
}

func (o *others) read() ([]monitor.Digest, map[repo.QueueID]int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if time.Since(o.at) < digestAge {
		return o.digests, o.between
	}
	ctx, cancel := context.WithTimeout(context.Background(), digestPatience)
	defer cancel()
	o.digests, o.between = nil, o.node.Waiting(ctx)
	for _, reply := range askDigest.Ask(ctx, o.node, o.node.Others(), struct{}{}) {
		if reply.Value.Node = reply.Name; reply.Err != nil {
			text := "its status is left out, since it does not answer: " + reply.Err.Error()
			reply.Value.Bulletins = []monitor.Bulletin{{ID: time.Now().Truncate(time.Minute).UnixMicro(), Time: time.Now(), Level: slog.LevelWarn, Text: text, Gist: text}}
		}
		o.digests = append(o.digests, reply.Value)
	}
	o.at = time.Now()
	return o.digests, o.between
}

func (r *Reporter) read() *monitor.Reading {
	if r.others == nil {
		return r.meter.Read()
	}
	digests, between := r.others.read()
	reading := r.meter.Read()
	reading.Join(digests, between)
	return reading
}

// bulletinsAfter is the Board's After, for all nodes.
func (r *Reporter) bulletinsAfter(id int64) []monitor.Bulletin {
	all := r.board.After(id)
	if r.others == nil {
		return all
	}
	digests, _ := r.others.read()
	for _, digest := range digests {
		for _, b := range digest.Bulletins {
			if b.Text = digest.Node + ": " + b.Text; b.Gist != "" {
				b.Gist = digest.Node + ": " + b.Gist
			}
			if b.ID > id {
				all = append(all, b)
			}
		}
	}
	slices.SortFunc(all, func(a, b monitor.Bulletin) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

func (r *Report) past(subjects []monitor.Subject) []monitor.Past {
	history := r.reading().History(subjects...)
	if r.others != nil {
		ctx, cancel := context.WithTimeout(context.Background(), digestPatience)
		defer cancel()
		for _, reply := range askHistory.Ask(ctx, r.others.node, r.others.node.Others(), subjects) {
			monitor.JoinHistory(history, reply.Value)
		}
	}
	return history
}

func (r *Reporter) clusterSummary() (summary ClusterSummary) {
	if r.others == nil {
		return summary
	}
	node := r.others.node
	summary = ClusterSummary{Clustered: true, ConnectedToCluster: node.Connected(), TotalNodeCount: len(node.Members())}
	for _, m := range node.Members() {
		if m.Alive {
			summary.ConnectedNodeCount++
		}
	}
	return summary
}
