package repo

import (
	"slices"

	"penstock/component"
)

// A processor that merges by an attribute resumes a few FlowFiles from each of many pages, over and over.
// A page that it keeps coming back to is cut into leaves, small pages in memory, so that it is not decoded whole each time.
const (
	leafCount = 8
	// maxLeaves is the memory for one worker's, which is enough for about a million FlowFiles.
	maxLeaves = 64 << 20
)

type leaves struct {
	// data has the leaves end to end, and starts says where each begins and the last ends.
	data   []byte
	starts []int32
}

// held returns a held FlowFile. It is valid until the next call and must not be changed.
func (w *Worker) held(h *holding, index int) (_ *component.FlowFile, err error) {
	if h.data != nil {
		leaf := index / leafCount
		if _, w.leaf, err = decodePage(h.data[h.starts[leaf]:h.starts[leaf+1]], w.leaf[:0]); err != nil {
			return nil, err
		}
		return &w.leaf[index%leafCount], nil
	}
	missed := !slices.ContainsFunc(w.decoded, func(d decodedPage) bool { return d.page == h.page })
	files, err := w.files(h.page)
	if err != nil {
		return nil, err
	}
	if missed {
		if h.decodings++; h.decodings > 2 && w.leavesSize() < maxLeaves {
			h.leaves = cutLeaves(files)
		}
	}
	return &files[index], nil
}

func (w *Worker) leavesSize() (size int) {
	for _, h := range w.holdings {
		size += len(h.data)
	}
	return size
}

func cutLeaves(files []component.FlowFile) (l leaves) {
	var e pageEncoder
	for leaf := range slices.Chunk(files, leafCount) {
		e.start(Step{})
		for i := range leaf {
			e.add(&leaf[i])
		}
		l.starts, l.data = append(l.starts, int32(len(l.data))), append(l.data, e.out...)
	}
	l.starts = append(l.starts, int32(len(l.data)))
	return l
}
