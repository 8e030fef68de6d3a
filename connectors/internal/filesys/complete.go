package filesys

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"penstock/component"
)

// completion is what is still to be done with a fetched file.
type completion struct {
	Server  string  `json:"server,omitempty"`
	From    Path    `json:"from"`
	Version Version `json:"version"`
	// To is nil for a file that is to be deleted. Spare is the name there if its own is taken.
	To       *Path  `json:"to,omitempty"`
	Conflict string `json:"conflict,omitempty"`
	Spare    string `json:"spare,omitempty"`
}

func (c *completion) key() string { return c.Server + c.From.String() }

func (p *Fetcher) planMove(store Store, f *component.FlowFile, c *completion) error {
	dir, name, err := p.destination.Locate(f, path.Base(c.From.Name))
	if err != nil {
		return err
	}
	extension := path.Ext(name)
	c.To, c.Conflict = &Path{p.destination.Base, path.Join(dir, name)}, p.conflict
	c.Spare = path.Join(dir, strings.TrimSuffix(name, extension)+"-"+f.ID.String()+extension)
	if c.To.String() == c.From.String() {
		return fmt.Errorf("%s is in move_destination_directory already", c.From)
	}
	if p.conflict != "Fail" {
		return nil
	}
	taken, err := store.Exists(*c.To)
	if taken {
		return fmt.Errorf("%s already exists; remove it, or set move_conflict_strategy", c.To)
	}
	return err
}

func (p *Fetcher) findDue(s component.Session) error {
	if !p.recovered {
		s.EachState(func(_ string, value []byte) {
			var c completion
			if json.Unmarshal(value, &c) == nil {
				p.due = append(p.due, c)
			}
		})
		if err := s.Sync(nil); err != nil {
			return err
		}
		p.recovered = true
	}
	if time.Now().After(p.retryAt) {
		p.due, p.deferred, p.retryAt = append(p.deferred, p.due...), nil, time.Now().Add(retryBusy)
	}
	if len(p.deferred) > 0 {
		s.WakeAfter(time.Until(p.retryAt))
	}
	return nil
}

func (p *Fetcher) completeDue(ctx context.Context, s component.Session, servers Servers) error {
	used := map[string]bool{}
	for _, c := range p.due {
		// A later version of the file may have been fetched since.
		var stored completion
		if _ = json.Unmarshal(s.State(c.key()), &stored); stored.Version != c.Version {
			continue
		}
		err := servers.Use(ctx, c.Server, func(_ Namespace, store Store) error {
			used[c.Server] = true
			return c.run(store)
		})
		switch {
		case component.IsOutage(err):
			return err
		case errors.Is(err, ErrBusy):
			p.deferred = append(p.deferred, c)
			s.WakeAfter(time.Until(p.retryAt))
			continue
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			s.Report(fmt.Errorf("%s was fetched but is left in place: %w", c.From, err))
		}
		s.SetState(c.key(), nil)
	}
	p.due = nil
	for server := range used {
		if err := servers.Use(ctx, server, func(_ Namespace, store Store) error { return store.Sync() }); err != nil {
			return err
		}
	}
	return nil
}

func (c *completion) run(store Store) error {
	if c.To == nil {
		return store.Remove(c.From, c.Version)
	}
	switch err := store.Move(c.From, c.Version, *c.To, c.Conflict == overwrite); {
	case errors.Is(err, fs.ErrExist) && c.Conflict == rename:
		return store.Move(c.From, c.Version, Path{c.To.Base, c.Spare}, false)
	case errors.Is(err, fs.ErrExist) && c.Conflict == keepOlder:
		return store.Remove(c.From, c.Version)
	case err != nil:
		return fmt.Errorf("moving it to %s: %w", c.To, err)
	}
	return nil
}
