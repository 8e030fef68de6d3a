package live

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"time"

	"penstock/internal/engine"
	"penstock/internal/flow"
)

// Refusal says why the flow is not changed.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

// Refuse returns a Refusal.
func Refuse(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

func refusal(problems flow.Problems) error {
	var lines []string
	for _, p := range problems[:min(len(problems), 20)] {
		lines = append(lines, strings.TrimPrefix(p.Subject+": "+p.Message, ": "))
	}
	return Refuse("The flow is not changed, since it would not be valid. A component may be unfinished only while it is stopped.\n%s", strings.Join(lines, "\n"))
}

// Try returns what an edit would make of the flow, and changes nothing. The problems are those that Edit would refuse it for.
func (s *Service) Try(change func(*Draft) error) (*Snapshot, flow.Problems, error) {
	d := s.newDraft()
	if err := change(d); err != nil {
		return nil, nil, err
	}
	next, problems := s.build(d.Flow, d.Before, s.stored(d.secrets))
	return next, objections(d.Before, next, problems), nil
}

// Edit lets change work on a draft, and then validates, saves and applies it. After an error the flow is as it was.
func (s *Service) Edit(user string, change func(*Draft) error) (*Snapshot, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	for attempt := 1; ; attempt++ {
		if next, err := s.edit(user, change); !errors.Is(err, ErrOvertaken) || attempt == editAttempts {
			return next, err
		}
		time.Sleep(rand.N(time.Duration(attempt) * 10 * time.Millisecond))
	}
}

// editAttempts is how often an edit starts again because other nodes of a cluster got in first.
const editAttempts = 10

func (s *Service) edit(user string, change func(*Draft) error) (*Snapshot, error) {
	if err := s.catchUp(); err != nil {
		return nil, err
	}
	if s.follow(); s.FileProblems() != "" {
		return nil, Refuse("The flow file has been edited and is not valid. Mend it first, so that the edit is not overwritten.\n%s", Places(s.FileProblems()))
	}
	d := s.newDraft()
	if err := change(d); err != nil {
		return nil, err
	}
	if reflect.DeepEqual(d.Flow, d.Before.Flow) && len(d.states) == 0 {
		return d.Before, nil
	}
	files, next, err := s.prepare(d)
	if err != nil {
		return nil, err
	}
	lost := lostQueues(d.Before, next)
	abandons := d.abandoning(lost)
	if err := s.checkEmpty(abandons); err != nil {
		return nil, err
	}
	// Those who could fill such a queue, or hold FlowFiles of it, rest meanwhile.
	ends := d.stateEnds()
	for _, id := range lost {
		ends = append(ends, id.From, id.To)
	}
	err = s.engine.AsideAll(ends, func() error {
		if err := s.checkEmpty(abandons); err != nil {
			return err
		}
		defer s.dropIntent()
		return s.commit(d, next, func() error {
			if s.stale() {
				return Refuse("The flow file has just been edited; try again.")
			} else if len(lost) == 0 {
				abandons = nil
			}
			if err := s.share(user, d, next, abandons); err != nil {
				return err
			}
			return s.begin(s.intentOf(d, files, next))
		})
	})
	if errors.Is(err, engine.ErrBusy) {
		return nil, Refuse("%v", err)
	} else if err != nil {
		return nil, err
	}
	s.publish(user, next)
	return next, nil
}

// prepare reads the new text back, so that what runs is what the file says.
func (s *Service) prepare(d *Draft) (files map[string][]byte, next *Snapshot, err error) {
	files, model, err := flow.Save(s.options.Path, d.Before.Flow, d.Flow)
	if err != nil {
		return nil, nil, Refuse("%v", err)
	}
	next, problems := s.build(model, d.Before, s.stored(d.secrets))
	if problems = objections(d.Before, next, problems); len(problems) > 0 {
		return nil, nil, refusal(problems)
	}
	for _, node := range next.Graph.Nodes {
		if old := d.Before.ByPath(node.ID); node.Polled && node.Tasks > 0 && old != nil && old.Node != nil && !old.Node.Polled {
			return nil, nil, Refuse("The flow is not changed, since %s would lose its last input and then run by itself, on a schedule; stop it first.", old.Title())
		}
	}
	was, is := parameterValues(d.Before.Index), parameterValues(next.Index)
	for name := range s.options.Overrides {
		if was[name] != nil && !slices.Equal(was[name], is[name]) {
			return nil, nil, Refuse("Parameter %s is set by --param, so a change here would have no effect; start the service without that.", name)
		}
	}
	return files, next, nil
}

// parameterValues has what each name that --param could give stands for in the file.
func parameterValues(x *Index) map[string][]flow.Parameter {
	values := map[string][]flow.Parameter{}
	for _, item := range x.Items {
		for _, p := range item.declaredParameters() {
			name := strings.TrimPrefix(item.Key+"."+p.Name, ".")
			p.Line, p.Comment = 0, ""
			values[name] = append(values[name], p)
		}
	}
	return values
}

// commit stores what the new flow needs before save switches to it, and then applies it.
func (s *Service) commit(d *Draft, next *Snapshot, save func() error) error {
	if err := s.vault.Put(d.secrets); err != nil {
		return err
	}
	if err := s.replaceStates(d.renewed(next)); err != nil {
		return err
	}
	if err := save(); err != nil {
		return err
	}
	if err := s.moveQueues(d.queues, next); err != nil {
		s.log.Error("FlowFiles could not be moved, and are kept in their old queue", "error", err)
	}
	return s.apply(d.Before, next)
}

func (s *Service) apply(before, next *Snapshot) error {
	if next.Graph.Name != before.Graph.Name {
		if err := s.engine.Rename(next.Graph.Name); err != nil {
			return err
		}
	}
	if next.Graph.SQLMemory != before.Graph.SQLMemory {
		s.log.Warn("the new sql_memory takes effect when the service is started again")
	}
	s.repo.SetRetention(next.Graph.Retention)
	s.engine.Apply(next.Graph)
	return nil
}

// blocked reports whether an item should run and cannot. A port or funnel that leads nowhere yet just waits.
func blocked(item *Item) bool {
	return len(item.Problems) > 0 && item.State() == flow.Running && (item.Is(Processor, ControllerService) || len(item.Routes()) > 0)
}

func newlyBlocked(before *Snapshot, item *Item) bool {
	return blocked(item) && !blocked(cmp.Or(before.Item(item.UUID), &Item{}))
}

func ofWholeFlow(problems flow.Problems) flow.Problems {
	return slices.DeleteFunc(slices.Clone(problems), func(p flow.Problem) bool { return p.Owner != nil })
}

// objections are the problems of the whole flow, and of what should run and, unlike before, cannot.
func objections(before, next *Snapshot, problems flow.Problems) flow.Problems {
	found := ofWholeFlow(problems)
	for _, item := range next.Items {
		if !newlyBlocked(before, item) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(problems), func(p flow.Problem) bool { return p.Owner != item.Component })
		if found = append(found, own...); len(own) == 0 {
			found = append(found, flow.Problem{Line: item.Component.Line, Subject: item.Key, Message: item.Problems[0]})
		}
	}
	return found
}
