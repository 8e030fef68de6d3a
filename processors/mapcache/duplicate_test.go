package mapcache

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"penstock/component"
)

const roomy = "{to: seen, back_pressure: {count: 1000000}}"

func detect(name, settings, properties string) string {
	return fmt.Sprintf(`
  %s:
    type: DetectDuplicate
    properties: {%s cache_entry_identifier: "${key}", flowfile_description: "${n}"}
    routes: {non-duplicate: %s, duplicate: %[3]s}
    %s`, name, properties, roomy, settings)
}

func TestOnlyTheFirstOfAKeyIsNoDuplicate(t *testing.T) {
	r := newRig(t)
	r.feed("d", "key=a n=1", "key=b n=2", "key=a n=3", "n=4", "n=5 key="+strings.Repeat("k", keyBytes+1))
	r.once(detect("d", "", ""))
	r.reopen()
	r.feed("d", "key=b n=6", "key=c n=7")
	r.once(detect("d", "", ""))
	r.expect("d/non-duplicate", "1 2 7", "n")
	r.expect("d/duplicate", "3,1 6,2", "n", attrDescription)
	r.expectFailures("d", "cache_entry_identifier comes out blank", "use a hash of it")

	r.must(r.store.Caches().Clear(t.Context(), defaultCache, "a"))
	r.feed("d", "key=a n=8", "key=b n=9")
	r.once(detect("d", "", ""))
	r.must(r.store.Caches().Clear(t.Context(), defaultCache, ""))
	r.feed("d", "key=b n=10")
	r.once(detect("d", "", ""))
	r.expect("d/non-duplicate", "1 2 7 8 10", "n")
}

func TestOnOneNodeASecondDeliveryIsADuplicate(t *testing.T) {
	r := newRig(t)
	r.feed("d", "key=a n=1 at=x", "key=a n=2 at=x", "key=a n=3 at=y")
	r.once(detect("d", "", ""))
	r.feed("d", "key=a n=4 at=x", "key=a n=5 at=y")
	r.feed("e", "key=a n=6 at=x")
	r.once(detect("d", "", "") + detect("e", "", ""))
	r.expect("d/non-duplicate", "1", "n")
	r.expect("d/duplicate", "2 3 4 5", "n")
	r.expect("e/duplicate", "6", "n")
}

func TestInAClusterARepeatedStepFindsNoDuplicate(t *testing.T) {
	d, entry := &detector{user: user{client: &client{}}, stores: true, shared: true}, &component.CacheEntry{}
	var repeats []bool
	for _, serial := range []uint64{1, 1, 2} {
		j := &sighting{job: job{f: &component.FlowFile{ID: component.ID{Serial: serial}}, entry: entry}}
		d.decide([]*sighting{j})
		repeats = append(repeats, j.repeats)
	}
	if !slices.Equal(repeats, []bool{false, false, true}) {
		t.Fatal(repeats)
	}
}

func TestAFlowFileThatComesRoundALoopIsADuplicate(t *testing.T) {
	r := newRig(t)
	r.feed("d", "key=a at=x", "key=b")
	r.once(`
  d: {type: DetectDuplicate, properties: {cache_entry_identifier: "${key}"}, routes: {non-duplicate: d, duplicate: seen}}`)
	r.expect("d/duplicate", "1 1", "cache.passes.d")
}

func TestRacersOnOneKeyGiveOneWinner(t *testing.T) {
	const keys = 6000
	r := newRig(t)
	for _, name := range []string{"d", "e", "d", "e", "apart"} {
		r.feed(name, numbered(keys, "key=#")...)
	}
	r.once(detect("d", "concurrent_tasks: 3", "") + detect("e", "concurrent_tasks: 3", "own: same,") + detect("apart", "", "own: other,"))
	winners := slices.Sorted(slices.Values(slices.Concat(r.values("d/non-duplicate", "key"), r.values("e/non-duplicate", "key"))))
	if all := len(winners); all != keys || len(slices.Compact(winners)) != keys || r.count("apart/non-duplicate") != keys {
		t.Fatalf("%d winners, and %d in the other cache", all, r.count("apart/non-duplicate"))
	}
	if names, _ := r.store.Caches().Names(t.Context()); !slices.Equal(names, []string{defaultCache, "localhost:4558"}) {
		t.Fatal(names)
	}
}

func TestEntriesAgeOffAndLeaveTheDisk(t *testing.T) {
	for _, properties := range []string{"age_off_duration: 1 ms,", "own: brief,"} {
		r := newRig(t)
		r.feed("d", "key=lasting")
		r.once(detect("d", "", ""))
		for round := range 10 {
			r.feed("d", append(numbered(100, fmt.Sprint("key=", round, "-#")), "key=again")...)
			r.once(detect("d", "", properties))
			r.must(r.store.Sync())
			time.Sleep(3 * time.Millisecond)
		}
		if kept := r.stored("\x00cache " + defaultCache); r.count("d/duplicate") != 0 || r.entries() != 1 || kept > 250 {
			t.Fatalf("%s %d duplicates, %d entries and %d on disk", properties, r.count("d/duplicate"), r.entries(), kept)
		}
	}
}

func TestSweepingSparesAnEntryThatWasStoredAgain(t *testing.T) {
	r := newRig(t)
	r.feed("d", numbered(50, "key=#")...)
	r.once(detect("d", "", "own: brief,"))
	r.must(r.store.Sync())
	time.Sleep(3 * time.Millisecond)
	r.start(detect("d", "", "age_off_duration: 1 hour,"))
	for i := range 50 {
		r.feed("d", fmt.Sprint("key=", 49-i))
		r.awaitCount("d/non-duplicate", 51+i)
	}
	if r.entries() != 50 {
		t.Fatal(r.entries())
	}
}

const values = `
  put: {type: PutDistributedMapCache, properties: {cache_entry_identifier: "${key}", max_cache_size: 20 MB}, routes: {success: seen}}
  keep: {type: PutDistributedMapCache, properties: {cache_entry_identifier: "${key}", cache_update_strategy: keeporiginal, max_cache_size: 5 B}, routes: {success: seen}}
  fetch: {type: FetchDistributedMapCache, properties: {cache_entry_identifier: "${key}"}, routes: {success: seen}}
  label:
    type: FetchDistributedMapCache
    properties: {cache_entry_identifier: "${key}", put_cache_value_in_attribute: v, max_length_to_put_in_attribute: 3}
    routes: {success: seen}
  latin:
    type: FetchDistributedMapCache
    properties: {cache_entry_identifier: "${key}", put_cache_value_in_attribute: v, character_set: ISO-8859-1}
    routes: {success: seen}`

func TestValuesArePutAndFetched(t *testing.T) {
	r := newRig(t)
	r.feed("put", "key=a content=old", "key=a content=äöü", "key=long content=four", "key=raw content=\xe9", "key=empty", "key=x,y content=comma", "key=p,q content=one")
	r.feed("keep", "key=b content=1 at=x", "key=b content=2", "key=b content=1 at=x", "key=c content=toolong")
	r.once(values)
	r.expectFailures("put", "the content is empty")
	r.expect("keep/success", "1,true 1,true", "content", attrCached)
	r.expect("keep/failure", "toolong,false 2,false", "content", attrCached)

	r.feed("fetch", "key=a content=own", "key=none content=own", "key=x,y")
	r.feed("label", "key=a", "key=b,a,b", "key=a,none", "key=long", "key=raw", "key=,", "key=p,q")
	r.feed("latin", "key=raw")
	r.feed("d", "key=b n=1", "key=new n=2", "key=new n=3")
	r.once(values + detect("d", "", "cache_the_entry_identifier: false,"))
	r.expect("fetch/success", "äöü comma", "content")
	r.expect("fetch/not-found", "own", "content")
	r.expect("label/success", "äöü,, ,äöü,1 one,,", "v", "v.a", "v.b")
	r.expect("label/not-found", ",", "v", "v.a")
	r.expectFailures("label", "a blank key", "has 4 characters", "not valid text")
	r.expect("latin/success", "é", "v")
	r.expect("d/non-duplicate", "2 3", "n")
}

func TestLargeValuesAreFetchedAFewAtATime(t *testing.T) {
	r := newRig(t)
	r.feed("put", numbered(4, "key=# content="+strings.Repeat("x", 9<<20))...)
	r.once(values)
	r.reopen()
	r.feed("fetch", numbered(4, "key=#")...)
	r.once(values)
	r.expect("fetch/success", "0,9437184 1,9437184 2,9437184 3,9437184", "key", "fileSize")
}
