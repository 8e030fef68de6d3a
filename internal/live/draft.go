package live

import (
	"cmp"

	"penstock/internal/flow"
	"penstock/internal/vault"
	"penstock/repo"
)

// Draft is a copy of the flow for an edit to change. Its items have the revisions, nodes and problems of the running flow.
type Draft struct {
	*Index
	// Before is the running flow.
	Before *Snapshot

	secrets map[string]string
	queues  []move
	// states has, for a processor that is new, the id whose state it takes.
	states map[string]string
}

func (s *Service) newDraft() *Draft {
	d := &Draft{Before: s.Now(), secrets: map[string]string{}, states: map[string]string{}}
	d.Index = &Index{Flow: d.Before.Flow.Clone()}
	d.Reindex()
	return d
}

// Reindex makes the index follow what was added to or removed from the flow. Items from before it are out of date.
func (d *Draft) Reindex() {
	d.Index = NewIndex(d.Flow, d.Before.Graph)
	for _, item := range d.Items {
		if old := d.Before.Item(item.UUID); old != nil {
			item.Revision, item.Problems = old.Revision, old.Problems
		}
	}
}

// StoreSecret returns the key under which the vault will have a value. See Reference and flow.Parameter.Stored.
func (d *Draft) StoreSecret(value string) (key string) {
	key = vault.NewKey()
	d.secrets[key] = value
	return key
}

// Reference is the value of a property that is a stored secret.
func Reference(key string) string { return "#{" + flow.StoredPrefix + key + "}" }

type move struct{ from, to repo.QueueID }

// MoveQueue carries the FlowFiles of a queue that the edit removes over to one that the new flow has.
func (d *Draft) MoveQueue(from, to repo.QueueID) {
	if from != to {
		d.queues = append(d.queues, move{from, to})
	}
}

// MoveState gives a processor that the edit adds the state that was stored under the id from. That may be
// its own id, to undo a deletion. Any other new processor starts with no state, even if an earlier one had its id.
func (d *Draft) MoveState(from, to string) { d.states[to] = cmp.Or(d.states[from], from) }
