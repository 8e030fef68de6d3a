// Package provenance answers questions about what happened to FlowFiles: searches, lineage and replay.
package provenance

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"penstock/component"
	"penstock/repo"
)

// ErrUnknown says that no kept event fits.
var ErrUnknown = errors.New("provenance has no such event or FlowFile; it may have passed provenance_max_age or provenance_max_size")

// into makes a visitor that keeps the first event.
func into(found **repo.Event) repo.Visitor {
	return func(e *repo.Event) error {
		*found = new(e.Detached())
		return repo.ErrStop
	}
}

// Get returns the event that has an id.
func Get(h *repo.History, id int64) (found *repo.Event, err error) {
	if id > 0 && id < 1<<53 {
		err = h.Scan(repo.Span{After: id - 1, Before: id + 1}, nil, into(&found))
	}
	if err == nil && found == nil {
		err = errors.Join(ErrUnknown, h.Damage)
	}
	return found, err
}

// Birth returns the first event that is kept of a FlowFile, or nil.
func Birth(h *repo.History, of component.ID) (found *repo.Event, err error) {
	err = h.Find(repo.Subject, of, repo.Span{}, into(&found))
	return found, err
}

func previous(h *repo.History, of component.ID, before int64) (found *repo.Event, err error) {
	err = h.Find(repo.Subject, of, repo.Span{Before: before, NewestFirst: true}, into(&found))
	return found, err
}

// Input returns the event that left the FlowFile, or its parent, as e's step found it.
// It is nil for data that entered the flow at e, for the result of a merge, and if that event is no longer kept.
func Input(h *repo.History, e *repo.Event) (*repo.Event, error) {
	switch parent := repo.Parent.Who(&e.File); {
	case e.File.Event.Kind == component.EventReplay:
		return e, nil
	case parent != component.ID{}:
		return parentAsFound(h, parent, e)
	case e.File.Event.Kind == component.EventCreate:
		return nil, nil
	}
	before, err := previous(h, e.File.ID, e.ID)
	// A source that delivers data again may give it the same id.
	if before == nil || before.Ended || before.Component == e.Component && before.File.Event == e.File.Event && e.File.Event.Kind == component.EventReceive {
		return nil, err
	}
	return before, nil
}

// parentAsFound has to pass over the parent's own event of the step that made child, which may have been written before or after it.
func parentAsFound(h *repo.History, parent component.ID, child *repo.Event) (*repo.Event, error) {
	var after *repo.Event
	before, err := previous(h, parent, child.ID)
	if err = errors.Join(err, h.Find(repo.Subject, parent, repo.Span{After: child.ID}, into(&after))); err != nil {
		return nil, err
	}
	here := func(e *repo.Event) bool {
		return e != nil && e.Component == child.Component && e.File.Event.Kind != component.EventReplay
	}
	// In a loop both may be from this component.
	sameStep := here(before) && (before.Ended || !here(after) || child.Time.Sub(before.Time).Abs() <= after.Time.Sub(child.Time).Abs())
	switch {
	case sameStep:
		return Input(h, before)
	case before == nil && here(after):
		return Input(h, after)
	}
	return before, nil
}

// Change is an attribute before and after an event. A nil value is not set.
type Change struct {
	Name          string
	Before, After *string
}

// Compare lists by name every attribute of an event or of its input, which may be nil.
func Compare(input, e *repo.Event) (changes []Change) {
	var before *component.Attributes
	if input != nil {
		before = input.File.Attributes
	}
	value := func(set *component.Attributes, name string) *string {
		if text, found := set.Lookup(name); found {
			return &text
		}
		return nil
	}
	for _, a := range before.With(e.File.Attributes.All()).All() {
		if a.Name != component.AttrUUID {
			changes = append(changes, Change{a.Name, value(before, a.Name), value(e.File.Attributes, a.Name)})
		}
	}
	return changes
}

// Text makes an attribute fit for JSON and SQL: a byte that is no UTF-8 becomes \xNN.
func Text(value string) string {
	if utf8.ValidString(value) {
		return value
	}
	var text strings.Builder
	for len(value) > 0 {
		r, size := utf8.DecodeRuneInString(value)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&text, `\x%02x`, value[0])
		} else {
			text.WriteString(value[:size])
		}
		value = value[size:]
	}
	return text.String()
}
