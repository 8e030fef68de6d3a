package live

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"penstock/internal/durable"
	"penstock/internal/engine"
	"penstock/internal/flow"
	"penstock/repo"
)

// Edition is one version of a cluster's flow, with all that another node needs to follow.
type Edition struct {
	Number int64
	// Mark tells apart editions that got the same number, after the cluster had lost one.
	Mark string
	User string
	// Files are by their path from the directory of the flow's own, which is MainFile.
	Files     map[string][]byte
	Revisions map[string]int64
	// Carried has what the latest editions took from one queue or id to another, oldest first.
	Carried []Carry
	// Secrets are values for the vault, by key. They are not stored with the rest.
	Secrets map[string]string `json:"-"`
}

// Carry is a Draft's MoveQueue or, with only the To of each side set and State, its MoveState.
type Carry struct {
	Number   int64
	From, To repo.QueueID
	State    bool
}

// MainFile is the flow's own file in an Edition.
const MainFile = "flow.yaml"

// carriedKept is how many moves a node may miss. After that, FlowFiles stay in their old queue, which is reported.
const carriedKept = 5000

// ErrOvertaken says that another node has changed the flow first.
var ErrOvertaken = Refuse("The flow has just been changed on another node; try again.")

// Cluster is the other nodes that run the flow.
type Cluster interface {
	// ID tells the cluster from others.
	ID() string
	// Later returns the cluster's edition unless that is the one that this node runs under that number, and then nil.
	Later(number int64) (*Edition, error)
	// Publish makes an edition the cluster's, if it follows that directly.
	Publish(*Edition, Proposal) error
	// Keep notes that this node is about to run an edition.
	Keep(*Edition) error
	// Caches are those that all nodes share.
	Caches() engine.Caches
}

// Proposal is what an edition changes for the nodes.
type Proposal struct {
	Before, Next *Snapshot
	// Abandons reports whether FlowFiles in a queue would be left behind. It may be nil.
	Abandons func(repo.QueueID) bool
	// Fresh lists the processors that do not go on from a state under their id.
	Fresh []string
}

// FirstEdition reads a flow file, to seed a cluster with.
func FirstEdition(options Options) (*Edition, error) {
	path := options.Path
	model, problems, missing, err := readFirst(path)
	if err != nil {
		return nil, err
	} else if missing && options.Strict {
		return nil, fmt.Errorf("the cluster has no flow yet, and there is no file %s to give it one", path)
	} else if len(problems) > 0 {
		return nil, &Unusable{path, problems}
	}
	files, err := relativeFiles(path, model.Sources)
	return &Edition{Number: time.Now().Unix(), User: FileUser, Files: files}, err
}

func relativeFiles(main string, sources map[string][]byte) (map[string][]byte, error) {
	files := map[string][]byte{MainFile: sources[main]}
	for path, text := range sources {
		name, _ := filepath.Rel(filepath.Dir(main), path)
		if path == main {
			continue
		} else if !filepath.IsLocal(name) || name == MainFile {
			return nil, Refuse("A cluster's flow is copied to each node, so the files that it names must lie below its directory and not be called %s; move %s.", MainFile, path)
		}
		files[name] = text
	}
	return files, nil
}

// parse reads an edition as if it lay at the flow's path.
func (s *Service) parse(e *Edition) (*flow.Flow, flow.Problems) {
	texts := map[string][]byte{}
	for name, text := range e.Files {
		if filepath.IsLocal(name) {
			texts[filepath.Join(filepath.Dir(s.options.Path), name)] = text
		}
	}
	return flow.ParseFiles(s.options.Path, texts)
}

// stored looks among values that are not yet in the vault first.
func (s *Service) stored(coming map[string]string) func(string) (string, error) {
	return func(key string) (string, error) {
		if value, isNew := coming[key]; isNew {
			return value, nil
		}
		return s.vault.Get(key)
	}
}

// overwrite writes an edition's files. What someone else has put there, and so is not among known, is kept beside them.
func (s *Service) overwrite(files, known map[string][]byte) error {
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if old, err := os.ReadFile(path); err == nil && !bytes.Equal(old, text) && !bytes.Equal(old, known[path]) {
			if err := durable.WriteFile(path+".replaced", old, 0o600); err != nil {
				return err
			}
			s.log.Warn("the cluster's flow has replaced an edit of this file", "file", path, "kept", path+".replaced")
		}
	}
	return s.write(files)
}

// share makes an edit the cluster's, if there is one.
func (s *Service) share(user string, d *Draft, next *Snapshot, abandons func(repo.QueueID) bool) (err error) {
	if s.options.Cluster == nil {
		return nil
	}
	e := &Edition{Number: next.Number, User: user, Secrets: d.secrets, Revisions: map[string]int64{}}
	e.Carried = slices.Clone(s.edition.Carried[max(0, len(s.edition.Carried)-carriedKept):])
	if e.Files, err = relativeFiles(s.options.Path, next.Flow.Sources); err != nil {
		return err
	}
	compare(d.Before, next, s.options.Registry)
	proposal := Proposal{Before: d.Before, Next: next, Abandons: abandons}
	for _, item := range next.Items {
		e.Revisions[item.UUID] = item.Revision
	}
	for _, move := range d.queues {
		e.Carried = append(e.Carried, Carry{Number: e.Number, From: move.from, To: move.to})
	}
	// A node that misses a processor's deletion must learn that the one under its id is another.
	for to, from := range d.renewed(next) {
		proposal.Fresh = append(proposal.Fresh, to)
		e.Carried = append(e.Carried, Carry{e.Number, repo.RetryQueue(from), repo.RetryQueue(to), true})
	}
	for id, from := range d.states {
		if from == id {
			e.Carried = append(e.Carried, Carry{e.Number, repo.RetryQueue(id), repo.RetryQueue(id), true})
		}
	}
	if err := s.options.Cluster.Publish(e, proposal); err != nil {
		return err
	}
	return s.keep(e)
}

func (s *Service) keep(e *Edition) error {
	s.edition = e
	return s.options.Cluster.Keep(e)
}

// CatchUp takes the cluster's flow, if that is later.
func (s *Service) CatchUp() error {
	s.editing.Lock()
	defer s.editing.Unlock()
	return s.catchUp()
}

func (s *Service) catchUp() error {
	if s.options.Cluster == nil {
		return nil
	}
	e, err := s.options.Cluster.Later(s.Now().Number)
	if e == nil {
		return err
	}
	d := s.newDraft()
	model, problems := s.parse(e)
	var next *Snapshot
	if len(problems) == 0 {
		next, problems = s.build(model, d.Before, s.stored(e.Secrets))
	}
	if fatal := ofWholeFlow(problems); len(fatal) > 0 || next == nil {
		return Refuse("This node cannot run the cluster's flow, and runs on as it was:\n%v", &Unusable{s.options.Path, problems})
	}
	var ends []string
	for _, c := range e.Carried {
		if c.Number > d.Before.Number && c.State {
			d.MoveState(c.From.To, c.To.To)
		} else if c.Number > d.Before.Number {
			d.MoveQueue(c.From, c.To)
			ends = append(ends, c.From.From, c.From.To)
		}
	}
	d.secrets, next.Number, next.revisions = maps.Clone(e.Secrets), e.Number, e.Revisions
	err = s.engine.AsideAll(append(ends, d.stateEnds()...), func() error {
		return s.commit(d, next, func() error {
			return errors.Join(s.overwrite(model.Sources, d.Before.Flow.Sources), s.keep(e))
		})
	})
	if err != nil {
		return fmt.Errorf("taking the cluster's flow: %w", err)
	}
	s.publish(e.User, next)
	s.reportBlocked(d.Before)
	s.reportOrphans()
	return nil
}
