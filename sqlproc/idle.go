package sqlproc

// Idle frees the last block, its results and the plans, which refer to both.
func (t *transformer) Idle() {
	for lane, planner := range t.planners {
		if planner != nil {
			planner.Close()
		}
		t.planners[lane] = nil
		clear(t.buffers[lane])
	}
	clear(t.tallies)
	t.formats, t.batch, t.alone = newFormats(t.Reader, t.writer), batch{}, nil
}
