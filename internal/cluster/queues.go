package cluster

import (
	"context"
	"sync"
	"time"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/repo"
)

// Queued is a queue of one node that holds FlowFiles.
type Queued struct {
	repo.QueueID
	repo.Load
}

type holdings struct {
	Queues []Queued
	// Shut says that nothing more can come in.
	Shut bool
}

const askQueued = Question[struct{}, holdings]("queued")

func (n *Node) queued(context.Context, struct{}) (all holdings, _ error) {
	all.Shut = n.live.Engine().Shut() && !n.member().Primary
	for id, traffic := range n.live.Repo().Traffic() {
		if traffic.Queued.Count > 0 {
			all.Queues = append(all.Queues, Queued{id, traffic.Queued})
		}
	}
	return all, nil
}

func links(graph *flow.Graph) map[repo.QueueID]component.Link {
	all := map[repo.QueueID]component.Link{}
	for _, node := range graph.Nodes {
		for relationship, exit := range node.Exits {
			for _, c := range exit.Connections {
				if c.Link != nil {
					all[repo.QueueID{From: node.ID, Relationship: relationship, To: c.To.ID}] = *c.Link
				}
			}
		}
	}
	return all
}

// checkNothingIsLeft refuses a change that would strand FlowFiles on another node or in Kafka.
// Where that cannot be known, the change goes ahead: they are kept, for when the route is restored.
func (n *Node) checkNothingIsLeft(p live.Proposal) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	if p.Abandons != nil {
		for _, reply := range askQueued.Ask(ctx, n, n.Others(), struct{}{}) {
			for _, q := range reply.Value.Queues {
				if p.Abandons(q.QueueID) {
					return live.Refuse("The flow is not changed, since queue %s would go and holds %d FlowFiles on node %s; let it drain, or empty it first.", q.QueueID, q.Count, reply.Name)
				}
			}
		}
	}
	next, carrier := links(p.Next.Graph), p.Before.Graph.Carrier
	for id, link := range links(p.Before.Graph) {
		if next[id].Name == link.Name {
			continue
		}
		if count, err := carrier.Waiting(ctx, link); err == nil && count > 0 {
			return live.Refuse("The flow is not changed, since %d FlowFiles wait in Kafka for the balanced connection %s; stop its source and let it drain first.", count, id)
		}
		// Other nodes send until they hear of the change.
		time.AfterFunc(leaseTime, func() { n.reportStranded(carrier, id, link) })
	}
	return nil
}

func (n *Node) reportStranded(carrier component.Carrier, id repo.QueueID, link component.Link) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if count, err := carrier.Waiting(ctx, link); (count > 0 || err != nil) && links(n.live.Now().Graph)[id].Name == "" {
		n.log.Error("FlowFiles may be left in the topic of a connection that is no longer balanced; balance it again to receive them",
			"queue", id, "topic", link.Name, "count", count, "error", err)
	}
}

type lags struct {
	mu     sync.Mutex
	counts map[repo.QueueID]int64
	at     time.Time
}

// Waiting is how many FlowFiles of each balanced connection are in Kafka. It asks at most once a second.
func (n *Node) Waiting(ctx context.Context) map[repo.QueueID]int64 {
	n.lags.mu.Lock()
	defer n.lags.mu.Unlock()
	if time.Since(n.lags.at) < time.Second {
		return n.lags.counts
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	graph, counts := n.live.Now().Graph, map[repo.QueueID]int64{}
	var asking sync.WaitGroup
	var filling sync.Mutex
	for id, link := range links(graph) {
		asking.Go(func() {
			count, err := graph.Carrier.Waiting(ctx, link)
			filling.Lock()
			defer filling.Unlock()
			if counts[id] = count; err != nil {
				counts[id] = n.lags.counts[id]
			}
		})
	}
	asking.Wait()
	n.lags.counts, n.lags.at = counts, time.Now()
	return counts
}
