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

// checkEmpty refuses an edit that would leave FlowFiles behind.
func (s *Service) checkEmpty(d *Draft, lost []repo.QueueID) error {
	isLost := map[repo.QueueID]bool{}
	for _, id := range lost {
		isLost[id] = true
	}
	for _, q := range s.repo.Queues() {
		_, moved := d.queues[q.ID]
		if !moved && (isLost[q.ID] || q.ID.Parked() && isLost[repo.RetryQueue(q.ID.From)]) {
			load, _ := q.Load()
			return Refuse("The flow is not changed, since queue %s would go and it holds %d FlowFiles; let it drain, or empty it first.", q.ID, load.Count)
		}
	}
	return nil
}

// moveQueues runs while nothing takes from the queues that go.
func (s *Service) moveQueues(moves map[repo.QueueID]repo.QueueID) error {
	for from, to := range moves {
		source, worker := s.repo.Queue(from), s.repo.Worker(repo.Operator)
		source.SetOrder(nil)
		for more := true; more; {
			txn := worker.Begin()
			batch, _ := txn.Take(source, nil, repo.Load{Count: 2048, Bytes: math.MaxInt64}, math.MaxInt64)
			for _, f := range batch {
				txn.Put(f, repo.Destination{Relationship: "moved", Queue: s.repo.Queue(to)})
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
