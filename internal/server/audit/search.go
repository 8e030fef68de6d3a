package audit

import (
	"cmp"
	"os"
	"slices"
	"time"
)

// Query selects records. What is left empty selects all, apart from Kinds.
type Query struct {
	Kinds          []Kind
	ID             int64
	User, SourceID string
	NotOfType      string
	From, To       time.Time
	// Compare gives the order; by default the newest is first.
	Compare       func(a, b Record) int
	Offset, Count int
}

func (q Query) selects(r Record) bool {
	return (q.ID == 0 || q.ID == r.ID) && (q.User == "" || q.User == r.User) && (q.SourceID == "" || q.SourceID == r.SourceID) &&
		(q.NotOfType == "" || q.NotOfType != r.SourceType) && !r.Time.Before(q.From) && (q.To.IsZero() || !r.Time.After(q.To))
}

// Search returns a page of records, and how many were selected in all.
func (t *Trail) Search(q Query) (page []Record, total int, err error) {
	t.searching.Lock()
	defer t.searching.Unlock()
	var files []*os.File
	if err := t.locked(func() (err error) { files, err = t.open(q.Kinds); return err }); err != nil {
		return nil, 0, err
	}
	defer closeAll(files)
	wanted := q.Offset + q.Count
	trim := func() {
		slices.SortFunc(page, func(a, b Record) int {
			if q.Compare == nil {
				return cmp.Compare(b.ID, a.ID)
			}
			return q.Compare(a, b)
		})
		page = page[:min(len(page), wanted)]
	}
	for _, file := range files {
		for r, err := range decode(file) {
			if err != nil {
				return nil, 0, err
			} else if !q.selects(r) {
				continue
			}
			total++
			if page = append(page, r); len(page) > 2*wanted {
				trim()
			}
		}
	}
	trim()
	return page[min(len(page), q.Offset):], total, nil
}
