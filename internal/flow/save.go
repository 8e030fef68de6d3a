package flow

// Save returns the new text of each file that must change for a flow to go from before to after.
// Before is what Load gave for path, and has the Sources that it was read from.
func Save(path string, _, after *Flow) (files map[string][]byte, err error) {
	return map[string][]byte{path: Marshal(after)}, nil
}
