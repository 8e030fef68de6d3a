package live

import (
	"math"

	"penstock/repo"
)

// lostQueues lists the queues that one flow has and the next has not.
func lostQueues(before, next *Snapshot) (lost []repo.QueueID) {
	for _, item := range before.Items {
		for _, id := range item.Queues {
			if next.ByQueue(id) == nil {
				lost = append(lost, id)
			}
		}
		if item.Node != nil && !next.hasNode(item.Path) {
			lost = append(lost, repo.RetryQueue(item.Path))
		}
	}
	return lost
}

func (x *Index) hasNode(path string) bool {
	return x.ByPath(path) != nil && x.ByPath(path).Kind != Group
}

// abandoning returns the test for a queue whose FlowFiles an edit would leave behind.
func (d *Draft) abandoning(lost []repo.QueueID) func(repo.QueueID) bool {
	isLost, moved := map[repo.QueueID]bool{}, map[repo.QueueID]bool{}
	for _, id := range lost {
		isLost[id] = true
	}
	for _, move := range d.queues {
		moved[move.from] = true
	}
	return func(id repo.QueueID) bool {
		return !moved[id] && (isLost[id] || id.Parked() && isLost[repo.RetryQueue(id.From)])
	}
}

func (s *Service) checkEmpty(abandons func(repo.QueueID) bool) error {
	for _, q := range s.repo.Queues() {
		if abandons(q.ID) {
			load, _ := q.Load()
			return Refuse("The flow is not changed, since queue %s would go and it holds %d FlowFiles; let it drain, or empty it first.", q.ID, load.Count)
		}
	}
	return nil
}

// moveQueues runs while nothing takes from the queues that go.
func (s *Service) moveQueues(moves []move, next *Snapshot) error {
	for _, move := range moves {
		if next.ByQueue(move.from) != nil {
			continue // a later change has brought it back
		}
		source, worker := s.repo.Queue(move.from), s.repo.Worker(repo.Operator)
		source.SetOrder(nil)
		for more := true; more; {
			txn := worker.Begin()
			batch, _ := txn.Take(source, nil, repo.Load{Count: 2048, Bytes: math.MaxInt64}, math.MaxInt64)
			for _, f := range batch {
				txn.Put(f, repo.Destination{Relationship: "moved", Queue: s.repo.Queue(move.to)})
			}
			if err := txn.Commit(); err != nil {
				txn.Rollback()
				return err
			}
			more = len(batch) > 0
		}
	}
	if len(moves) == 0 {
		return nil
	}
	return s.repo.Sync()
}

// seedState gives each new processor its state. Were it to inherit that of a deleted one, it could skip data.
func (s *Service) seedState(d *Draft, next *Snapshot) error {
	for _, node := range next.Graph.Nodes {
		from, inherits := d.states[node.ID]
		if d.Before.hasNode(node.ID) || from == node.ID {
			continue
		}
		txn, changed := s.repo.Worker(node.ID).Begin(), false
		txn.EachState(func(key string, _ []byte) { txn.SetState(key, nil); changed = true })
		if inherits {
			source := s.repo.Worker(from).Begin()
			source.EachState(func(key string, value []byte) { txn.SetState(key, value); changed = true })
			txn.Abort(source.Commit())
		}
		if err := txn.Commit(); err != nil {
			txn.Rollback()
			return err
		}
		if changed {
			if err := s.repo.Sync(); err != nil {
				return err
			}
		}
	}
	return nil
}
