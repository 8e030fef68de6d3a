package mapcache

import (
	"strconv"

	"penstock/component"
)

// starts has, in the processor's state, when each FlowFile began to wait, by its uuid. A FlowFile that is held cannot be given an attribute.
type starts struct {
	// inherited says that some were stored before this instance began. Only then need they be looked up.
	looked, inherited bool
	tidied            bool
}

func (t *starts) find(s component.Session, f *component.FlowFile) (since int64, found bool) {
	if !t.looked {
		t.looked = true
		s.EachState(func(string, []byte) { t.inherited = true })
	}
	if !t.inherited {
		return 0, false
	}
	since, err := strconv.ParseInt(string(s.State(f.ID.String())), 10, 64)
	return since, err == nil
}

func (*starts) note(s component.Session, f *component.FlowFile, since int64) {
	s.SetState(f.ID.String(), strconv.AppendInt(nil, since, 10))
}

func (*starts) forget(s component.Session, f *component.FlowFile) { s.SetState(f.ID.String(), nil) }

// tidy is for when the queue is empty. A start that is overdue then belongs to a FlowFile that somebody took out of the queue.
func (t *starts) tidy(s component.Session, overdue int64) {
	if t.inherited && !t.tidied {
		s.EachState(func(key string, value []byte) {
			if since, _ := strconv.ParseInt(string(value), 10, 64); since < overdue {
				s.SetState(key, nil)
			}
		})
	}
	t.tidied = t.looked
}
