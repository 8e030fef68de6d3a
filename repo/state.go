package repo

import (
	"bytes"
	"cmp"
	"maps"

	"penstock/component"
)

func (w *Worker) stateKey(key string) string {
	return string(append(appendString([]byte{statePrefix}, w.component), key...))
}

func (c *changes) setState(values map[string][]byte) {
	if c.state == nil {
		c.state = map[string][]byte{}
	}
	maps.Copy(c.state, values)
}

// State returns a value of the component's state, or nil.
func (t *Txn) State(key string) []byte {
	key = t.worker.stateKey(key)
	t.r.mu.Lock()
	value, set := t.unsyncedState(key)
	t.r.mu.Unlock()
	if set {
		return value
	}
	value, err := t.r.get([]byte(key))
	if err != nil {
		t.Abort(component.Outage(err))
	}
	return value
}

// unsyncedState finds a value, or a deletion, that Pebble does not have yet. The caller holds r.mu.
func (t *Txn) unsyncedState(key string) (value []byte, set bool) {
	t.seen = t.r.commits
	for _, layer := range [...]map[string][]byte{t.state, t.r.pending.state, t.r.syncing.state} {
		if value, set = layer[key]; set {
			break
		}
	}
	return value, set
}

// EachState visits the component's committed state, in order of key.
func (t *Txn) EachState(visit func(key string, value []byte)) {
	t.r.mu.Lock()
	unsynced := len(t.r.pending.state)+len(t.r.syncing.state) > 0
	t.r.mu.Unlock()
	if unsynced {
		t.Abort(t.r.Sync())
	}
	if t.err != nil {
		return
	}
	prefix := []byte(t.worker.stateKey(""))
	if err := t.r.scan(prefix, nil, func(key, value []byte) error {
		visit(string(key[len(prefix):]), bytes.Clone(value))
		return nil
	}); err != nil {
		t.Abort(component.Outage(err))
	}
}

// SetState stores a value at commit. Nil deletes it.
func (t *Txn) SetState(key string, value []byte) {
	if t.state == nil {
		t.state = map[string][]byte{}
	}
	t.state[t.worker.stateKey(key)] = value
}

// depend precedes a Take. For a worker that delivers it starts the sync that Sync will wait for. The caller holds r.mu.
func (t *Txn) depend() {
	if t.seen = t.r.commits; t.worker.Delivers {
		t.r.startSync()
	}
}

// Sync stores intents apart from the transaction, and waits until they are on disk with all that it has seen.
func (t *Txn) Sync(intents map[string][]byte) error {
	if t.err != nil {
		return t.err
	}
	if len(intents) > 0 {
		values := make(map[string][]byte, len(intents))
		for key, value := range intents {
			values[t.worker.stateKey(key)] = value
		}
		t.r.mu.Lock()
		t.r.countCommit()
		t.r.pending.setState(values)
		t.seen = t.r.commits
		t.r.mu.Unlock()
	}
	t.Abort(t.r.SyncTo(cmp.Or(t.seen, latest)))
	return t.err
}

// HasState reports whether a component with an id has stored state on disk.
func (r *Repo) HasState() (found bool) {
	err := r.scan([]byte{statePrefix}, []byte{statePrefix, 1}, func(_, _ []byte) error {
		found = true
		return ErrStop
	})
	return found || err != nil
}
