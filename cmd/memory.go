package cmd

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// returnMemory gives the system back what a burst of work has left, once the process is quiet. Go would keep twice the live heap.
func returnMemory(ctx context.Context) {
	const (
		period       = 5 * time.Second
		quiet, burst = 2 << 20, 32 << 20
	)
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var last, returned uint64
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(period):
		}
		metrics.Read(allocated)
		now := allocated[0].Value.Uint64()
		if now-last < quiet && now-returned > burst {
			runtime.GC() // pools outlive one collection
			debug.FreeOSMemory()
			returned = now
		}
		last = now
	}
}
