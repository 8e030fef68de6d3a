package mapcache

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"penstock/component"
)

// batchSize is how many FlowFiles a step takes.
const batchSize = 2048

// user is what every processor of a cache has.
type user struct {
	*client
	id, passesName string
	// stride is how many FlowFiles one update is tried with. It shrinks while their entries are too large.
	stride int
	// update is reused.
	update update
}

func userOf(config *component.Config) user {
	return user{client: config.Service(cacheService.Key).(*client), stride: batchSize}
}

func (u *user) Start(env component.Env) error {
	u.id, u.passesName = env.ID, passesPrefix+env.ID
	return nil
}

func (u *user) Idle() { u.update = update{} }

// passesPrefix starts the attribute that tells a FlowFile that has come round a loop from one that is replayed.
const passesPrefix = "cache.passes."

var passesWritten = component.WrittenAttribute{Name: passesPrefix + "ID", Help: "How often the FlowFile has passed this processor, if its route may bring it back."}

func (u *user) passes(f *component.FlowFile) uint64 {
	text, found := f.Attributes.Lookup(u.passesName)
	if !found {
		return 0
	}
	passes, _ := strconv.ParseUint(text, 10, 64)
	return passes
}

// visit is the same each time that one coming of a FlowFile to this processor is repeated.
func (u *user) visit(f *component.FlowFile) (visit [16]byte) {
	id := f.ID.Derive(u.id, u.passes(f))
	binary.BigEndian.PutUint64(visit[:], id.Origin)
	binary.BigEndian.PutUint64(visit[8:], id.Serial)
	return visit
}

func (u *user) owner(f *component.FlowFile) uint64 {
	visit := u.visit(f)
	return xxhash.Sum64(visit[:])
}

// pass ends a visit that may have changed the cache.
func (u *user) pass(s component.Session, f *component.FlowFile, to exit) {
	if to.course == component.LeadsAround || to.course == component.LeadsBack {
		f.Set(u.passesName, strconv.FormatUint(u.passes(f)+1, 10))
	}
	s.Transfer(f, to.name)
}

// exit is a relationship as one step sees it.
type exit struct {
	name   string
	course component.Course
}

func exitOf(s component.Session, name string) exit { return exit{name, s.Course(name)} }

// job is what one FlowFile wants of the cache.
type job struct {
	f   *component.FlowFile
	key string
	// others are further keys to read.
	others []string
	// counted asks for a receipt, if the FlowFile could come twice.
	counted bool

	// entry and receipt, which may be nil, are set for each update.
	entry, receipt *component.CacheEntry
	// err sends the FlowFile to failure.
	err error
}

func (j *job) base() *job { return j }

// update is the entries of some jobs.
type update struct {
	entries []component.CacheEntry
	// places has the index of each key. Receipts are apart, as any text can be a key.
	places, receipts map[string]int
	now              int64
}

func (u *update) reset(room int) {
	if u.places == nil {
		u.places, u.receipts = map[string]int{}, map[string]int{}
	}
	clear(u.places)
	clear(u.receipts)
	if clear(u.entries); cap(u.entries) < room {
		u.entries = make([]component.CacheEntry, 0, room)
	}
	u.entries = u.entries[:0]
}

// add stays within the room of entries, so that jobs can point into them.
func (u *update) add(key string, receipt bool) *component.CacheEntry {
	places := u.places
	if receipt {
		places = u.receipts
	}
	at, known := places[key]
	if !known {
		at = len(u.entries)
		places[key], u.entries = at, append(u.entries, component.CacheEntry{Key: key, Receipt: receipt})
	}
	return &u.entries[at]
}

func (u *user) store(e *component.CacheEntry, value []byte, owner uint64) {
	e.Found, e.Changed, e.Value, e.Owner, e.Stored, e.Life = true, true, value, owner, u.update.now, u.life
}

// work is how a processor deals with its kind of job.
type work[J any] struct {
	// decide changes the entries of some jobs, and notes their outcomes in them. It may be called again
	// for the same jobs, so it leaves the FlowFiles alone. It is nil if they only read.
	decide func([]J)
	// settle passes on the FlowFile of a job that has no err.
	settle func(J) error
	// fail, if set, does so for one that has.
	fail func(J)
}

// perform does jobs in order, in as few updates as the cache allows.
func perform[J interface{ base() *job }](ctx context.Context, s component.Session, u *user, jobs []J, w work[J]) error {
	if w.fail == nil {
		w.fail = func(j J) { s.Fail(j.base().f, j.base().err) }
	}
	sound := jobs[:0]
	for _, j := range jobs {
		if j.base().err != nil {
			w.fail(j)
		} else {
			sound = append(sound, j)
		}
	}
	for u.stride = min(2*u.stride, math.MaxInt32); len(sound) > 0; {
		cache := s.Cache(u.name)
		some := gather(u, cache, sound[:min(len(sound), u.stride)])
		var change func()
		if w.decide != nil {
			change = func() {
				for _, j := range some {
					j.base().err = nil
				}
				u.update.now = time.Now().UnixMilli()
				w.decide(some)
			}
		}
		switch err := cache.Update(ctx, u.update.entries, change); {
		case errors.Is(err, component.ErrTooLarge) && len(some) > 1:
			u.stride = len(some) / 2
			continue
		case errors.Is(err, component.ErrTooLarge):
			some[0].base().err = err
		case err != nil:
			return err
		}
		for _, j := range some {
			if j.base().err != nil {
				w.fail(j)
			} else if err := w.settle(j); err != nil {
				return err
			}
		}
		sound = sound[len(some):]
	}
	return nil
}

// gather makes an update of the first jobs, as many as the cache takes, and returns those.
func gather[J interface{ base() *job }](u *user, cache component.Cache, jobs []J) []J {
	room, most := 0, cache.MostEntries()
	for _, j := range jobs[:min(len(jobs), most)] {
		room += 2 + len(j.base().others)
	}
	u.update.reset(room)
	for i := range jobs {
		j := jobs[i].base()
		// Locally a crash undoes the change with the step, so only a source can bring a FlowFile twice.
		receipt, wanted := j.counted && (cache.Shared() || j.f.ID.Derived()), 1+len(j.others)
		if receipt {
			wanted++
		}
		if i > 0 && len(u.update.entries)+wanted > min(most, room) {
			return jobs[:i]
		}
		j.entry, j.receipt = u.update.add(j.key, false), nil
		for _, key := range j.others {
			u.update.add(key, false)
		}
		if receipt {
			visit := u.visit(j.f)
			// If it comes again with another key, such as one made of the date, it has yet to count there.
			binary.BigEndian.PutUint64(visit[:], binary.BigEndian.Uint64(visit[:])^xxhash.Sum64String(j.key))
			j.receipt = u.update.add(string(visit[:]), true)
		}
	}
	return jobs
}

// take makes a job of each FlowFile of a batch. What prepare returns is the job's err.
func take[T any, J interface {
	*T
	base() *job
}](batch []*component.FlowFile, prepare func(J) error) []J {
	slab, jobs := make([]T, len(batch)), make([]J, len(batch))
	for i, f := range batch {
		jobs[i] = &slab[i]
		j := jobs[i].base()
		j.f = f
		j.err = prepare(jobs[i])
	}
	return jobs
}
