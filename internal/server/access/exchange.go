package access

import (
	"bytes"
	"os"
	"time"
)

// Text is the store as it is on disk.
func (s *Store) Text() ([]byte, error) { return os.ReadFile(s.dir.Path(stateFile)) }

// Exchange replaces the store's text with what exchange makes of it, while nothing else changes it.
func (s *Store) Exchange(exchange func(text []byte) ([]byte, error)) error {
	return s.dir.Locked(func() error {
		text, err := s.Text()
		if err != nil {
			return err
		}
		next, err := exchange(text)
		if err != nil || bytes.Equal(next, text) {
			return err
		}
		if err := s.dir.Replace(stateFile, next); err != nil {
			return err
		}
		if st, err := s.read(); err == nil && !st.Users[FirstUser].Generated {
			s.removeLeftPassword()
		}
		return os.Chtimes(s.dir.Path(stateFile), time.Time{}, time.Now())
	})
}
