package tryout

import (
	"errors"
	"io"
	"strconv"
	"sync"

	"penstock/component"
	"penstock/records"
	"penstock/records/recordio"
)

// specimen is the FlowFile that something is tried on.
type specimen struct {
	file component.FlowFile
	open recordio.Opener
}

// session gives a record processor one FlowFile, and keeps an excerpt of each result. It has no way to the queues.
type session struct {
	// Session is nil: a record processor calls only the methods below.
	component.Session
	specimen
	skip, limit int

	mu       sync.Mutex
	taken    bool
	excerpts []*excerpt
	routes   []Route
	failure  error
	// bad counts the rows that the reader left out.
	bad string
}

func (s *session) Take(int) []*component.FlowFile {
	if s.taken {
		return nil
	}
	s.taken = true
	f := s.file
	return []*component.FlowFile{&f}
}

func (s *session) Open(component.Content) (io.ReadCloser, error) { return s.open() }

func (s *session) Bytes(component.Content) ([]byte, error) {
	content, err := s.open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func (s *session) NewContent() component.ContentWriter {
	return &excerpt{skip: s.skip, limit: s.limit, finish: func(e *excerpt) component.Content {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.excerpts = append(s.excerpts, e)
		return component.Content{Claim: component.Claim{Offset: int64(len(s.excerpts) - 1)}}
	}}
}

func (*session) Fork(parent *component.FlowFile) *component.FlowFile {
	child := parent.Child(parent.ID)
	return &child
}

func (s *session) Transfer(f *component.FlowFile, relationship string) {
	if bad := f.Get(records.AttrBad); bad != s.file.Get(records.AttrBad) {
		s.bad = bad
	}
	if relationship == component.Original {
		return
	}
	count, countErr := strconv.Atoi(f.Get(records.AttrCount))
	table, err := s.excerpts[f.Content.Offset].table(count)
	s.routes, s.failure = append(s.routes, Route{relationship, table}), errors.Join(s.failure, countErr, err)
}

func (s *session) Fail(_ *component.FlowFile, cause error) { s.failure = cause }
