package access

import (
	"maps"
	"sync"
	"time"
)

// allowance lets a burst of logins fail, and then one in each period.
type allowance struct {
	burst  int
	period time.Duration
}

var (
	// For one user from one address or browser.
	perPair = allowance{5, 30 * time.Second}
	// Against one password tried on many users.
	perAddress = allowance{30, 5 * time.Second}
	// Against many addresses that try one user.
	perUser = allowance{30, 10 * time.Second}
)

const maxCounters = 50_000

// counter is what failures are counted under.
type counter struct {
	allowance
	user, source string
}

// throttle only ever delays: a refused attempt is not counted, and so prolongs nothing.
type throttle struct {
	mu sync.Mutex
	// forgiven is when all failures of a counter will be.
	forgiven map[counter]time.Time
	// familiar has the pairs that have logged in.
	familiar map[counter]struct{}
	now      func() time.Time
}

func newThrottle() *throttle {
	return &throttle{forgiven: map[counter]time.Time{}, familiar: map[counter]struct{}{}, now: time.Now}
}

// counters leaves out those that strangers can fill, if the user has logged in from this browser or address before.
func (t *throttle) counters(user, address, device string) []counter {
	if device != "" {
		return []counter{{perPair, user, device}}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	pair := counter{perPair, user, address}
	if _, familiar := t.familiar[pair]; familiar {
		return []counter{pair}
	}
	return []counter{pair, {perAddress, "", address}, {perUser, user, ""}}
}

// wait is how long it is until the next attempt, if that is positive.
func (t *throttle) wait(counters []counter) (longest time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range counters {
		if forgiven, counted := t.forgiven[c]; counted {
			longest = max(longest, forgiven.Sub(t.now())-time.Duration(c.burst-1)*c.period)
		}
	}
	return longest
}

func (t *throttle) failed(counters []counter) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.now()
	if len(t.forgiven) >= maxCounters {
		maps.DeleteFunc(t.forgiven, func(_ counter, forgiven time.Time) bool { return forgiven.Before(now) })
		shrink(t.forgiven)
	}
	for _, c := range counters {
		t.forgiven[c] = now.Add(max(t.forgiven[c].Sub(now), 0) + c.period)
	}
}

func (t *throttle) succeeded(user, address string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.familiar) >= maxCounters {
		shrink(t.familiar)
	}
	t.familiar[counter{perPair, user, address}] = struct{}{}
}

// shrink drops arbitrary entries until there is room for many.
func shrink[V any](entries map[counter]V) {
	maps.DeleteFunc(entries, func(counter, V) bool { return len(entries) > maxCounters*9/10 })
}
