package records

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"sync"
)

// Source is a content that can be read more than once.
type Source struct {
	Open    func() (io.ReadCloser, error)
	Carried *Schema
	// Known is the schema that an earlier scan found, or nil.
	Known *Schema
	// Counted, if set, is called at the end of a scan that has no Known schema and does not fail.
	Counted func(Omitted)
}

// again returns the source for a scan beside the one that has opened it. That may start on any goroutine, so it avoids Open if it can.
func (s Source) again(opened io.Reader) Source {
	open := s.Open
	if at, ok := opened.(io.ReaderAt); ok {
		open = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(at, 0, math.MaxInt64)), nil }
	}
	return Source{Open: open, Carried: s.Carried}
}

// Rescan reads the content of a scan from its start, with another reader, while that scan waits.
type Rescan func(Reader, func(*Visit) error) error

// Rescanning is a Stream whose blocks may need to know about all of the content.
type Rescanning interface {
	SetRescan(Rescan)
}

// Lanes is the most blocks that a scan works on at once. One more than the cores
// keeps them busy while a lane waits for its turn.
var Lanes = min(runtime.GOMAXPROCS(0)+1, 8)

// Scanner reads contents on all cores, reusing its blocks. It runs one scan at a time.
type Scanner struct {
	reader Reader
	blocks []Block
}

// NewScanner returns a Scanner for the format of reader.
func NewScanner(reader Reader) *Scanner {
	s := &Scanner{reader: reader}
	for range Lanes {
		s.blocks = append(s.blocks, reader.NewBlock())
	}
	return s
}

// Visit is one decoded block in a scan.
type Visit struct {
	Block
	Part
	// Lane is below Lanes, and no two visits under way share one.
	Lane int
	// Number counts the blocks of the content from 0. Every scan cuts the same blocks.
	Number int

	scan *scan
}

// Turn waits until the visits to all earlier blocks have returned. From then on
// this visit is the only one past its Turn. An error means that the scan has failed.
func (v *Visit) Turn() error {
	s := v.scan
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.finished != v.Number && s.err == nil {
		s.advanced.Wait()
	}
	return s.err
}

// Admit lets the visits to later blocks start, though this one may be the first.
func (v *Visit) Admit() { v.scan.admit() }

// Recycler is Recycling.Recycler for any block.
func (v *Visit) Recycler() func() {
	if block, ok := v.Block.(Recycling); ok {
		return block.Recycler()
	}
	return func() {}
}

type scan struct {
	admit func()
	visit func(*Visit) error
	known *Schema

	readMu sync.Mutex
	stream Stream
	filled int
	ended  bool

	mu       sync.Mutex
	advanced sync.Cond
	finished int
	err      error
	omitted  Omitted
}

// Scan calls visit for each block: for the first alone, unless that calls Admit, then concurrently. It
// returns the error that comes first in the content.
func (s *Scanner) Scan(ctx context.Context, source Source, visit func(*Visit) error) error {
	content, err := source.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	plain, done, err := Expanding(content, source.Carried)
	if err != nil {
		return err
	}
	defer done()
	sc := &scan{stream: s.reader.Open(plain, source.Carried), visit: visit, known: source.Known}
	sc.advanced.L = &sc.mu
	if stream, ok := sc.stream.(Rescanning); ok {
		stream.SetRescan(func(reader Reader, visit func(*Visit) error) error {
			return NewScanner(reader).Scan(ctx, source.again(content), visit)
		})
	}
	var lanes sync.WaitGroup
	start := func(lane int) {
		lanes.Go(func() {
			for more := true; more; {
				more = sc.step(ctx, lane, s.blocks[lane])
			}
		})
	}
	sc.admit = sync.OnceFunc(func() {
		for lane := 1; lane < len(s.blocks); lane++ {
			start(lane)
		}
	})
	if sc.step(ctx, 0, s.blocks[0]) {
		sc.admit()
		start(0)
	}
	lanes.Wait()
	if sc.err == nil && source.Known == nil && source.Counted != nil {
		source.Counted(sc.omitted)
	}
	return sc.err
}

// step handles one block and reports whether there may be more.
func (s *scan) step(ctx context.Context, lane int, block Block) bool {
	s.readMu.Lock()
	if s.ended {
		s.readMu.Unlock()
		return false
	}
	v := &Visit{Block: block, Lane: lane, scan: s, Number: s.filled}
	var last bool
	err := ctx.Err()
	if err == nil {
		err = contain(func() (err error) {
			last, err = s.stream.Fill(block)
			return err
		})
	}
	s.filled, s.ended = s.filled+1, last || err != nil
	s.readMu.Unlock()

	if err == nil {
		err = contain(func() (err error) {
			if v.Part, err = block.Decode(s.known); err != nil {
				return err
			}
			return s.visit(v)
		})
	}
	if v.Turn() != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finished, s.err = s.finished+1, err
	s.omitted.Add(v.Omitted)
	s.advanced.Broadcast()
	return err == nil && !last
}

// contain keeps a panic on a lane's goroutine from ending the process.
func contain(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error (panic): %v", cause)
		}
	}()
	return f()
}

// Survey checks a whole content, and returns its schema, record count and size as one Part.
func (s *Scanner) Survey(ctx context.Context, source Source) (whole Part, err error) {
	err = s.Scan(ctx, source, func(v *Visit) error {
		if err := v.Turn(); err != nil {
			return err
		}
		return whole.Extend(v.Part)
	})
	return whole, err
}

// Extend adds the records of next to a running total.
func (p *Part) Extend(next Part) error {
	p.To, p.Bytes, p.Schema = p.To+next.Len(), p.Bytes+next.Bytes, p.Schema.Widen(next.Schema)
	p.Add(next.Omitted)
	if len(p.Schema.Fields) > MaxFields {
		return fmt.Errorf("the records have more than %d different fields; nest the names that vary in an object", MaxFields)
	}
	return nil
}
