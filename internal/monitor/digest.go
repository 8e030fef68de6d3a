package monitor

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"penstock/internal/engine"
	"penstock/repo"
)

// Digest is one node's Reading, for another to add to its own. It leaves out what is idle.
type Digest struct {
	Node       string
	Processors []*engine.ProcessorStatus
	Queues     []QueueDigest
	Activities []ActivityDigest
	Bulletins  []Bulletin
}

// QueueDigest is one queue of a Digest.
type QueueDigest struct {
	ID repo.QueueID
	repo.Traffic
}

// ActivityDigest is the Activity of one subject.
type ActivityDigest struct {
	Subject
	Activity
}

// Digest describes a reading of this node alone.
func (r *Reading) Digest() (d Digest) {
	note := func(subject Subject) {
		if a := r.Activity(subject); a != (Activity{}) {
			d.Activities = append(d.Activities, ActivityDigest{subject, a})
		}
	}
	for id, p := range r.own.Processors {
		if note(Subject{Processor: id}); p.Counters != (engine.Counters{}) || p.Queued.Count+p.Parked.Count > 0 || p.Active > 0 {
			d.Processors = append(d.Processors, p)
		}
	}
	for id, traffic := range r.own.Queues {
		note(Subject{Queue: id})
		d.Queues = append(d.Queues, QueueDigest{id, traffic})
	}
	return d
}

func plus(a, b repo.Load) repo.Load {
	return repo.Load{Count: a.Count + b.Count, Bytes: a.Bytes + b.Bytes}
}

// Join adds other nodes to the reading, and the FlowFiles of balanced connections that are between nodes.
func (r *Reading) Join(others []Digest, between map[repo.QueueID]int64) {
	r.Sample = Sample{Processors: maps.Clone(r.own.Processors), Queues: maps.Clone(r.own.Queues)}
	r.elsewhere, r.between = map[Subject]Activity{}, between
	for _, d := range others {
		for _, theirs := range d.Processors {
			if ours := r.Processors[theirs.ID]; ours != nil {
				p := *ours
				p.Active, p.Queued, p.Parked = p.Active+theirs.Active, plus(p.Queued, theirs.Queued), plus(p.Parked, theirs.Parked)
				if r.Processors[p.ID] = &p; theirs.Outage != "" {
					p.Outage = cmp.Or(p.Outage, "on "+d.Node+": "+theirs.Outage)
				}
			}
		}
		node := Sample{Queues: map[repo.QueueID]repo.Traffic{}}
		for _, theirs := range d.Queues {
			q := r.Queues[theirs.ID]
			q.Queued, q.Held = plus(q.Queued, theirs.Queued), plus(q.Held, theirs.Held)
			r.Queues[theirs.ID], node.Queues[theirs.ID] = q, theirs.Traffic
		}
		for _, a := range d.Activities {
			r.elsewhere[a.Subject] = r.elsewhere[a.Subject].plus(a.Activity)
		}
		r.others = append(r.others, node)
	}
	for id, count := range between {
		q, a := r.Queues[id], r.elsewhere[Subject{Queue: id}]
		q.Queued.Count, a.Window[Queued] = q.Queued.Count+count, a.Window[Queued]+count
		r.Queues[id], r.elsewhere[Subject{Queue: id}] = q, a
		if p := r.Processors[id.To]; p != nil {
			more := *p
			more.Queued.Count += count
			r.Processors[id.To] = &more
		}
	}
}

// Fill is that of the node where the queue is fullest, or of what waits between nodes.
func (r *Reading) Fill(id repo.QueueID, limit repo.Load) (count, bytes float64) {
	count, bytes = r.own.Fill(id, limit)
	for _, node := range r.others {
		ofCount, ofBytes := node.Fill(id, limit)
		count, bytes = max(count, ofCount), max(bytes, ofBytes)
	}
	return max(count, float64(r.between[id])/float64(max(limit.Count, 1))), bytes
}

// JoinHistory adds another node's history to one whose last point has all nodes already. Each point takes the nearest of theirs.
func JoinHistory(history, theirs []Past) {
	for i := 0; i < len(history)-1 && len(theirs) > 0; i++ {
		distance := func(p Past) time.Duration { return p.Time.Sub(history[i].Time).Abs() }
		if nearest := slices.MinFunc(theirs, func(a, b Past) int { return cmp.Compare(distance(a), distance(b)) }); distance(nearest) <= Window/2 {
			history[i].Window = history[i].Window.Plus(nearest.Window)
		}
	}
}
