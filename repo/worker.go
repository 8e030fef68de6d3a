package repo

import (
	"slices"

	"penstock/component"
)

// Worker runs one component's transactions, one after another, and keeps the
// FlowFiles that it holds between them.
type Worker struct {
	// Delivers says that what it reads may leave the process, where no rollback reaches.
	Delivers bool

	r         *Repo
	component string
	holdings  map[uint64]*holding
	heldLoad  map[*Queue]Load

	// Reused between transactions.
	decoded     []decodedPage
	leaf        []component.FlowFile
	window      window
	spareWriter *contentWriter
	encoders    []*pageEncoder
}

type holding struct {
	page  *page
	which bitset
	// decodings counts how often resuming has read the page.
	decodings int
	leaves
}

type decodedPage struct {
	page  *page
	files []component.FlowFile
}

// decodedPages is how many pages a worker keeps decoded.
const decodedPages = 4

// Operator is the component id of steps that a person asked for.
const Operator = "penstock queue"

// Worker returns a worker that acts in the name of a component id.
func (r *Repo) Worker(component string) *Worker {
	return &Worker{r: r, component: component, holdings: map[uint64]*holding{}, heldLoad: map[*Queue]Load{}}
}

// Rest frees what is reused between transactions. None may be open.
func (w *Worker) Rest() {
	w.decoded, w.leaf, w.window.data, w.spareWriter, w.encoders = nil, nil, nil, nil, nil
	for _, h := range w.holdings {
		h.leaves = leaves{}
	}
}

// Holding reports whether any FlowFile is held.
func (w *Worker) Holding() bool { return len(w.holdings) > 0 }

// Held is what committed transactions have left with the worker.
func (w *Worker) Held() (held Load) {
	for _, load := range w.heldLoad {
		held.add(load)
	}
	return held
}

// files returns the FlowFiles of p. They are valid until the next call and must not be changed.
func (w *Worker) files(p *page) ([]component.FlowFile, error) {
	for _, d := range slices.Backward(w.decoded) {
		if d.page == p {
			return d.files, nil
		}
	}
	var spare []component.FlowFile
	if len(w.decoded) == decodedPages {
		spare = w.decoded[0].files[:0]
		w.decoded = slices.Delete(w.decoded, 0, 1)
	}
	files, err := w.r.readPage(p, spare)
	if err == nil {
		w.decoded = append(w.decoded, decodedPage{p, files})
	}
	return files, err
}

// releaseHeld returns every held FlowFile to its queue. The caller holds r.mu.
func (w *Worker) releaseHeld() {
	for _, h := range w.holdings {
		h.page.giveBack(h.which)
	}
	for q, load := range w.heldLoad {
		q.held.add(load.negated())
	}
	clear(w.holdings)
	clear(w.heldLoad)
}
