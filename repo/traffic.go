package repo

import "github.com/cockroachdb/pebble/v2/vfs"

// Traffic is what has entered and left a queue since the repository was opened, and what it holds.
type Traffic struct {
	In, Out Load
	// Held is the part of Queued that does not count towards back pressure.
	Queued, Held Load
}

// Traffic describes, at one moment, every queue that holds or has held FlowFiles.
func (r *Repo) Traffic() map[QueueID]Traffic {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := map[QueueID]Traffic{}
	for id, q := range r.queues {
		if q.load.Count > 0 || q.left.Count > 0 {
			t := Traffic{In: q.load, Out: q.left, Queued: q.load, Held: q.held}
			t.In.add(q.left)
			t.In.add(q.found.negated())
			all[id] = t
		}
	}
	return all
}

// DiskUsage describes a whole file system.
type DiskUsage = vfs.DiskUsage

// DiskUsage describes the data directory's disk.
func (r *Repo) DiskUsage() (DiskUsage, error) { return r.fs.GetDiskUsage(r.dir) }
