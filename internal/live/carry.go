package live

import (
	"cmp"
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

// noState is an id under which nothing is ever stored.
const noState = "\x00"

// renewed has, for each processor of the next flow whose state is replaced, the id that it is taken from.
// Were a new processor to inherit the state of a deleted one, it could skip data.
func (d *Draft) renewed(next *Snapshot) map[string]string {
	sources := map[string]string{}
	for _, node := range next.Graph.Nodes {
		if from := d.states[node.ID]; from != node.ID && (from != "" || !d.Before.hasNode(node.ID)) {
			sources[node.ID] = cmp.Or(from, noState)
		}
	}
	return sources
}

// stateEnds lists the processors that must rest while states are replaced.
func (d *Draft) stateEnds() (ids []string) {
	for to, from := range d.states {
		ids = append(ids, from, to)
	}
	return ids
}

// replaceStates reads all before it writes any, as one id may be both a source and replaced.
func (s *Service) replaceStates(sources map[string]string) error {
	values, changed := map[string]map[string][]byte{}, false
	for id, from := range sources {
		source := s.repo.Worker(from).Begin()
		values[id] = map[string][]byte{}
		source.EachState(func(key string, value []byte) { values[id][key] = value })
		err := source.Err()
		if source.Rollback(); err != nil {
			return err
		}
	}
	for id, state := range values {
		txn := s.repo.Worker(id).Begin()
		txn.EachState(func(key string, _ []byte) { txn.SetState(key, nil); changed = true })
		for key, value := range state {
			txn.SetState(key, value)
			changed = true
		}
		if err := txn.Commit(); err != nil {
			txn.Rollback()
			return err
		}
	}
	if !changed {
		return nil
	}
	return s.repo.Sync()
}

// ClearState makes a processor forget all that it remembers. In a cluster that is an edition, so that it reaches nodes that are away too.
func (s *Service) ClearState(user, id string) error {
	if s.options.Cluster == nil {
		return s.engine.Aside(id, func() error { return s.replaceStates(map[string]string{id: noState}) })
	}
	_, err := s.Edit(user, func(d *Draft) error { d.MoveState(noState, id); return nil })
	return err
}
