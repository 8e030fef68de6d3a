package provenance

import (
	"cmp"
	"errors"
	"slices"

	"penstock/component"
	"penstock/repo"
)

// Bounds keep the lineage of a split into a million, or of an endless loop, small.
type Bounds struct {
	// Relatives is the most parents, and the most children, of one FlowFile.
	Relatives int
	FlowFiles int
	// Events is the most of one FlowFile.
	Events int
}

// Usual bounds suit a screen.
var Usual = Bounds{Relatives: 20, FlowFiles: 200, Events: 200}

// Direction is a way to follow a lineage.
type Direction int

// Up leads to parents, Down to children.
const (
	Up Direction = iota
	Down
)

// Life is one FlowFile of a lineage.
type Life struct {
	// ID is Printed.
	ID component.ID
	// Events are its own, oldest first. There are none if they are no longer kept.
	Events     []repo.Event
	MoreEvents bool
	// Relatives are its parents and its children, by Direction, as far as they are in the lineage.
	Relatives [2][]*Life
	// More says that it has further relatives in a direction. Expand finds those after Cursor.
	More   [2]bool
	Cursor [2]int64

	// Followed says in which directions its relatives were looked for.
	Followed [2]bool
}

// Lineage is some FlowFiles with their ancestors or descendants.
type Lineage struct {
	// Lives starts with the FlowFile that was asked about.
	Lives []*Life

	h      *repo.History
	bounds Bounds
	byID   map[component.ID]*Life
}

// Trace finds a FlowFile's ancestors and descendants, the nearest first. Its siblings are neither.
func Trace(h *repo.History, id component.ID, bounds Bounds) (*Lineage, error) {
	l := &Lineage{h: h, bounds: bounds, byID: map[component.ID]*Life{}}
	subject, err := l.life(id.Printed())
	if err != nil {
		return nil, err
	}
	return l, cmp.Or(l.grow([2][]*Life{{subject}, {subject}}), l.known())
}

// Resume goes on with a lineage from other nodes, by at most bounds.FlowFiles: up from FlowFiles that
// were sent from here, and down from those that were sent from there.
func Resume(h *repo.History, from [2][]component.ID, bounds Bounds) (*Lineage, error) {
	l := &Lineage{h: h, bounds: bounds, byID: map[component.ID]*Life{}}
	var generations [2][]*Life
	for direction, ids := range from {
		for _, id := range ids {
			birth, err := Birth(h, id)
			if err == nil && (birth != nil) == (Direction(direction) == Up) {
				var life *Life
				life, err = l.life(id)
				generations[direction] = append(generations[direction], life)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	l.bounds.FlowFiles += len(l.Lives)
	return l, l.grow(generations)
}

func (l *Lineage) grow(generations [2][]*Life) error {
	for len(generations[Up])+len(generations[Down]) > 0 {
		for direction, lives := range generations {
			generations[direction] = nil
			for _, life := range lives {
				found, err := l.follow(life, Direction(direction), 0)
				if err != nil {
					return err
				}
				generations[direction] = append(generations[direction], found...)
			}
		}
	}
	return nil
}

// Expand finds one generation of a FlowFile's relatives: those after a Life.Cursor, or from the first with zero.
func Expand(h *repo.History, id component.ID, direction Direction, cursor int64, bounds Bounds) (*Lineage, error) {
	l := &Lineage{h: h, bounds: bounds, byID: map[component.ID]*Life{}}
	subject, err := l.life(id.Printed())
	if err != nil {
		return nil, err
	}
	found, err := l.follow(subject, direction, cursor)
	l.bounds.FlowFiles = 0 // only to learn whether they have more
	for _, life := range found {
		if err == nil {
			_, err = l.follow(life, direction, 0)
		}
	}
	return l, cmp.Or(err, l.known())
}

func (l *Lineage) known() error {
	if len(l.Lives) == 1 && len(l.Lives[0].Events) == 0 {
		return errors.Join(ErrUnknown, l.h.Damage)
	}
	return nil
}

func (l *Lineage) life(id component.ID) (*Life, error) {
	if life := l.byID[id]; life != nil {
		return life, nil
	}
	life := &Life{ID: id}
	l.byID[id], l.Lives = life, append(l.Lives, life)
	return life, l.h.Find(repo.Subject, id, repo.Span{}, func(e *repo.Event) error {
		if life.MoreEvents = len(life.Events) == l.bounds.Events; life.MoreEvents {
			return repo.ErrStop
		}
		life.Events = append(life.Events, e.Detached())
		return nil
	})
}

// kinship says where relatives are named: in the FlowFile's own events, and in theirs.
var kinship = [2]struct{ theirRole, ownRole repo.Role }{
	Up:   {theirRole: repo.Parent, ownRole: repo.Merged},
	Down: {theirRole: repo.Merged, ownRole: repo.Parent},
}

// follow adds the relatives of life in a direction, and returns them.
func (l *Lineage) follow(life *Life, direction Direction, cursor int64) (found []*Life, _ error) {
	if life.Followed[direction] {
		return nil, nil
	}
	life.Followed[direction], life.Cursor[direction] = true, cursor
	var ids []component.ID
	room := l.bounds.FlowFiles - len(l.Lives)
	admit := func(id component.ID) bool {
		if id == (component.ID{}) || slices.Contains(ids, id) {
			return true
		}
		if l.byID[id] == nil {
			room--
		}
		if len(ids) == l.bounds.Relatives || room < 0 && l.byID[id] == nil {
			life.More[direction] = true
			return false
		}
		ids = append(ids, id)
		return true
	}
	for i := range life.Events {
		admit(kinship[direction].theirRole.Who(&life.Events[i].File))
	}
	if err := l.h.Find(kinship[direction].ownRole, life.ID, repo.Span{After: cursor}, func(e *repo.Event) error {
		if !admit(e.File.ID.Printed()) {
			return repo.ErrStop
		}
		life.Cursor[direction] = e.ID
		return nil
	}); err != nil {
		return nil, err
	}
	for _, id := range ids {
		relative, err := l.life(id)
		if err != nil {
			return nil, err
		}
		if found = append(found, relative); !slices.Contains(life.Relatives[direction], relative) {
			life.Relatives[direction] = append(life.Relatives[direction], relative)
			relative.Relatives[1-direction] = append(relative.Relatives[1-direction], life)
		}
	}
	return found, nil
}
