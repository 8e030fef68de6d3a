package repo

// StateWatcher hears of a value of a component's state once it is on disk. Nil is a deletion.
type StateWatcher func(component, key string, value []byte)

// WatchState calls watch for every change from now on, before those who wait for its sync go on. It must be quick.
func (r *Repo) WatchState(watch StateWatcher) { r.stateWatcher.Store(&watch) }

func (r *Repo) tellState(state map[string][]byte) {
	watch := r.stateWatcher.Load()
	if watch == nil {
		return
	}
	for key, value := range state {
		w := wire{data: []byte(key[1:])}
		component := w.string()
		(*watch)(component, string(w.data[w.at:]), value)
	}
}
