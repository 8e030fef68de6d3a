//go:build soak

package soak

import (
	"context"
	"math/rand/v2"
	"os"
	"time"

	"penstock/internal/servers"
)

type server struct {
	name string
	*servers.Server
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// pause reports whether to go on.
func pause(ctx context.Context, random *rand.Rand, least, most time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(between(random, least, most)):
		return true
	}
}

// causeOutages takes one server away at a time, for less or more than the flow's timeouts.
func (s *soak) causeOutages(ctx context.Context, random *rand.Rand) {
	type outage struct {
		name       string
		begin, end func()
	}
	for pause(ctx, random, 5*time.Second, 20*time.Second) {
		victim := pick(random, s.servers...)
		o := pick(random,
			outage{"server killed", victim.Kill, func() { s.expect(victim.Restart()) }},
			outage{"connections cut", victim.Proxy.Cut, victim.Proxy.Heal},
			outage{"connections stalled", victim.Proxy.Stall, victim.Proxy.Heal},
		)
		s.note(o.name, victim.name)
		o.begin()
		pause(ctx, random, 0, 14*time.Second)
		o.end()
	}
}

// fillDisk leaves little room or none, and at times also takes whatever Penstock frees.
func (s *soak) fillDisk(ctx context.Context, random *rand.Rand) {
	for pause(ctx, random, 20*time.Second, 70*time.Second) {
		leave := pick[int64](random, 0, 100<<10, 2<<20)
		s.note("disk filled", leave)
		s.squeezed.Store(true)
		s.expect(s.disk.fill(leave))
		greedy := random.IntN(2) == 0
		for range 20 + random.IntN(40) {
			if pause(ctx, random, 0, 500*time.Millisecond) && greedy {
				s.expect(s.disk.fill(leave))
			}
		}
		s.expect(os.Remove(s.disk.ballast()))
		s.squeezed.Store(false)
	}
}

// storm ends Penstock again and again, at times while it is still starting.
func (s *soak) storm(until time.Time, random *rand.Rand) {
	for time.Now().Before(until) {
		s.watch(between(random, 0, pick(random, 2*time.Second, 20*time.Second, 20*time.Second)))
		// On a full disk a stop may fail to sync, which its status would tell.
		if random.IntN(5) == 0 && !s.squeezed.Load() && s.healthy() {
			s.note("Penstock stopped", "")
			s.penstock.Terminate()
		} else {
			s.note("Penstock killed", "")
			s.penstock.Kill()
		}
		s.start()
	}
}
