package live

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"penstock/internal/durable"
	"penstock/repo"
)

// intentFile is in the data directory while an edit that takes several writes is carried out.
const intentFile = "edit.json"

// intent is what an edit writes. Once one of its files is saved, the next start finishes the rest.
type intent struct {
	Before, After map[string][]byte
	Moves         []Carry
}

func (s *Service) intentOf(d *Draft, files map[string][]byte, next *Snapshot) *intent {
	in := &intent{Before: map[string][]byte{}, After: map[string][]byte{}}
	for path, text := range files {
		if old := d.Before.Flow.Sources[path]; !bytes.Equal(old, text) {
			in.Before[path], in.After[path] = old, text
		}
	}
	for _, m := range d.queues {
		if next.ByQueue(m.from) == nil {
			in.Moves = append(in.Moves, Carry{From: m.from, To: m.to})
		}
	}
	return in
}

func (s *Service) intentPath() string { return filepath.Join(s.options.DataDir, intentFile) }

func (s *Service) dropIntent() { _ = os.Remove(s.intentPath()) } // most edits have none

// begin saves the files. After an error they are as they were. A cluster's editions need no intent.
func (s *Service) begin(in *intent) error {
	if s.options.Cluster == nil && (len(in.After) > 1 || len(in.Moves) > 0) {
		text, _ := json.Marshal(in) // of types that cannot fail
		if err := durable.WriteFile(s.intentPath(), text, 0o600); err != nil {
			return fmt.Errorf("the flow cannot be saved, so it is not changed: %w", err)
		}
	}
	if err := s.write(in.After); err != nil {
		return errors.Join(err, s.write(replacing(in.After, in.Before)))
	}
	return nil
}

// replacing returns the new texts of the files that have their old ones. A file that is missing has no text.
func replacing(old, texts map[string][]byte) map[string][]byte {
	files := map[string][]byte{}
	for path, text := range texts {
		if now, _ := os.ReadFile(path); text != nil && bytes.Equal(now, old[path]) {
			files[path] = text
		}
	}
	return files
}

// finishEdit completes one that a kill has cut short.
func (s *Service) finishEdit(ctx context.Context) (err error) {
	if _, err := os.Stat(s.intentPath()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// The lock comes first, as the edit may be that of a service that runs.
	if s.repo, err = repo.Open(ctx, s.options.DataDir, repo.Options{Log: s.log}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.repo.Close()) }()
	var in intent
	text, err := os.ReadFile(s.intentPath())
	if err == nil {
		err = json.Unmarshal(text, &in)
	}
	if err == nil && len(replacing(in.After, in.After)) > 0 {
		s.log.Info("finishing the change that was cut short")
		var moves []move
		for _, m := range in.Moves {
			moves = append(moves, move{m.From, m.To})
		}
		if err = s.write(replacing(in.Before, in.After)); err == nil {
			err = s.moveQueues(moves, &Snapshot{Index: &Index{}})
		}
	}
	if err != nil {
		return fmt.Errorf("a change was cut short and cannot be finished: %w; mend that, or delete %s to start without it", err, s.intentPath())
	}
	return os.Remove(s.intentPath())
}
