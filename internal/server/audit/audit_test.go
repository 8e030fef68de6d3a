package audit

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
)

func open(t *testing.T, dir string) *Trail {
	trail, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return trail
}

func add(t *testing.T, trail *Trail, kind Kind, record Record) {
	if err := trail.Append(kind, record); err != nil {
		t.Error(err)
	}
}

func search(t *testing.T, trail *Trail, q Query) ([]Record, int) {
	page, total, err := trail.Search(q)
	if err != nil {
		t.Fatal(err)
	}
	return page, total
}

func TestSeveralWritersShareOneSequence(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i, kind := range Kinds {
		trail := open(t, dir)
		writers.Go(func() {
			for n := range 20 {
				add(t, trail, kind, Record{User: fmt.Sprint(i), Value: strings.Repeat("\n\x00", n*n*20)})
			}
		})
	}
	writers.Wait()
	page, total := search(t, open(t, dir), Query{Kinds: Kinds, Offset: 5, Count: 10})
	for i, r := range page {
		if r.ID != int64(55-i) || len(r.Value) > maxText+3 {
			t.Errorf("record %d has id %d and %d bytes", i, r.ID, len(r.Value))
		}
	}
	if _, ofOne := search(t, open(t, dir), Query{Kinds: Kinds, User: "1"}); len(page) != 10 || total != 60 || ofOne != 20 {
		t.Errorf("got %d of %d, and %d of one user", len(page), total, ofOne)
	}
}

func TestAFloodPushesOutOnlyItsOwnKind(t *testing.T) {
	trail := open(t, t.TempDir())
	trail.fileSize = 1000
	add(t, trail, Change, Record{User: "admin"})
	for range 100 {
		add(t, trail, Login, Record{})
	}
	page, total := search(t, trail, Query{Kinds: Kinds, Count: 100})
	if total > 30 || page[0].ID != 101 || page[total-1].User != "admin" {
		t.Errorf("got %v", page)
	}
}

func TestATornLineCostsNoOther(t *testing.T) {
	trail := open(t, t.TempDir())
	add(t, trail, Change, Record{User: "first"})
	add(t, trail, Change, Record{User: "torn"})
	path := trail.files(Change)[1]
	if info, err := os.Stat(path); err != nil || os.Truncate(path, info.Size()-9) != nil {
		t.Fatal("cannot cut the file")
	}
	add(t, trail, Change, Record{User: "last"})
	if page, _ := search(t, trail, Query{Kinds: Kinds, Count: 9}); len(page) != 2 || page[0].User != "last" || page[1].User != "first" {
		t.Errorf("got %v", page)
	}
}
