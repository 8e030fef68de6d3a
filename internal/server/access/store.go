// Package access knows who the users are, logs them in, and checks their tokens.
package access

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"penstock/internal/server/privatedir"
)

const stateFile = "users.json"

// Store keeps the users in the data directory. Several processes may use it at once.
type Store struct {
	dir privatedir.Dir

	mu       sync.Mutex
	cached   *state
	cachedAs fs.FileInfo
}

type state struct {
	// Key signs the tokens.
	Key   []byte             `json:"key"`
	Users map[string]Account `json:"users"`
	// Logouts are by user, LDAP's too.
	Logouts map[string]logouts `json:"logouts"`
}

// logouts tell which tokens of a user have been ended.
type logouts struct {
	// Expiries are by token id.
	Expiries map[string]time.Time `json:"expiries,omitempty"`
	// Era is in each token. A new one ends them all.
	Era int `json:"era,omitempty"`
}

// OpenStore opens the store in a data directory, or creates it.
func OpenStore(dataDir string) (*Store, error) {
	dir, err := privatedir.Open(dataDir, "access")
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir}
	if _, err = s.current(); errors.Is(err, fs.ErrNotExist) {
		err = s.update(func(*state) error { return nil })
	}
	return s, err
}

// current is shared and must not be changed. The file is read again whenever it has been replaced.
func (s *Store) current() (*state, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := os.Stat(s.dir.Path(stateFile))
	if err != nil {
		return nil, err
	}
	if s.cached == nil || !os.SameFile(info, s.cachedAs) || !info.ModTime().Equal(s.cachedAs.ModTime()) || info.Size() != s.cachedAs.Size() {
		fresh, err := s.read()
		if err != nil {
			return nil, err
		}
		s.cached, s.cachedAs = fresh, info
	}
	return s.cached, nil
}

func newState() *state { return &state{Users: map[string]Account{}, Logouts: map[string]logouts{}} }

func (s *Store) read() (*state, error) {
	text, err := os.ReadFile(s.dir.Path(stateFile))
	if err != nil {
		return nil, err
	}
	st := newState()
	if json.Unmarshal(text, st) != nil || len(st.Key) < 32 || st.Users == nil || st.Logouts == nil {
		return nil, fmt.Errorf("%s is damaged; restore it, or remove it and add the users again", s.dir.Path(stateFile))
	}
	return st, nil
}

func (s *Store) update(change func(*state) error) error {
	return s.dir.Locked(func() error {
		st, err := s.read()
		if errors.Is(err, fs.ErrNotExist) {
			st = newState()
			st.Key = []byte(rand.Text() + rand.Text())
		} else if err != nil {
			return err
		}
		if err := change(st); err != nil {
			return err
		}
		text, err := json.MarshalIndent(st, "", "  ")
		if err != nil {
			return err
		}
		if err := s.dir.Replace(stateFile, text); err != nil {
			return err
		}
		if !st.Users[FirstUser].Generated {
			s.removeLeftPassword()
		}
		// Inodes are used again and the file system's clock is coarse, so current could miss a change without this.
		return os.Chtimes(s.dir.Path(stateFile), time.Time{}, time.Now())
	})
}
