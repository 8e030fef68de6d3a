// Package monitor watches a running flow: its warnings, its recent past, its metrics and its health.
package monitor

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
)

// Window is how far back status looks, and how long a bulletin is shown.
const Window = 5 * time.Minute

const (
	bulletinsPerSource = 10
	maxBulletinText    = 4 << 10
	// sourceKey is the attribute with which the engine names a processor.
	sourceKey = "processor"
)

// Bulletin is a warning or an error from the log.
type Bulletin struct {
	ID    int64
	Time  time.Time
	Level slog.Level
	// Source is the key of a processor, or empty.
	Source string
	// Text may quote data. Gist does not, and may be empty.
	Text, Gist string
}

// Board keeps the latest bulletins of each source, so that a noisy one hides no other.
type Board struct {
	mu       sync.Mutex
	bySource map[string][]Bulletin
	lastID   int64
	swept    time.Time
}

// NewBoard returns an empty board. Its ids follow the clock, so that a client's last id holds across restarts and nodes.
func NewBoard() *Board { return &Board{bySource: map[string][]Bulletin{}} }

// Logger returns a logger that writes to log, and posts warnings and errors too.
func (b *Board) Logger(log *slog.Logger) *slog.Logger {
	return slog.New(slog.NewMultiHandler(log.Handler(), &poster{board: b}))
}

func (b *Board) post(bulletin Bulletin) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastID = max(b.lastID+1, time.Now().UnixMicro())
	bulletin.ID = b.lastID
	kept := b.bySource[bulletin.Source]
	b.bySource[bulletin.Source] = append(slices.Delete(kept, 0, max(0, len(kept)+1-bulletinsPerSource)), bulletin)
	if time.Since(b.swept) < Window {
		return
	}
	b.swept = time.Now()
	for source, kept := range b.bySource {
		if time.Since(kept[len(kept)-1].Time) > Window {
			delete(b.bySource, source)
		}
	}
}

// Clear takes down the bulletins that have these ids.
func (b *Board) Clear(ids map[int64]bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for source, kept := range b.bySource {
		if b.bySource[source] = slices.DeleteFunc(kept, func(x Bulletin) bool { return ids[x.ID] }); len(b.bySource[source]) == 0 {
			delete(b.bySource, source)
		}
	}
}

// After lists the bulletins of the last Window that have a higher id, oldest first.
func (b *Board) After(id int64) (found []Bulletin) {
	b.mu.Lock()
	defer b.mu.Unlock()
	oldest := time.Now().Add(-Window)
	for _, kept := range b.bySource {
		for _, bulletin := range kept {
			if bulletin.ID > id && bulletin.Time.After(oldest) {
				found = append(found, bulletin)
			}
		}
	}
	slices.SortFunc(found, func(a, b Bulletin) int { return cmp.Compare(a.ID, b.ID) })
	return found
}

// poster is the slog.Handler of a Board.
type poster struct {
	board  *Board
	source string
	attrs  []slog.Attr
}

func (*poster) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (p *poster) WithGroup(string) slog.Handler { return p }

func (p poster) with(attr slog.Attr) poster {
	if attr.Key == sourceKey {
		p.source = attr.Value.String()
	} else {
		p.attrs = append(slices.Clip(p.attrs), attr)
	}
	return p
}

func (p *poster) WithAttrs(attrs []slog.Attr) slog.Handler {
	wider := *p
	for _, attr := range attrs {
		wider = wider.with(attr)
	}
	return &wider
}

func (p *poster) Handle(_ context.Context, record slog.Record) error {
	all := *p
	record.Attrs(func(attr slog.Attr) bool { all = all.with(attr); return true })
	var details []string
	var cause string
	for _, attr := range all.attrs {
		if value := attr.Value.Resolve().String(); attr.Key == "error" || attr.Key == "problems" {
			cause = ": " + value
		} else {
			details = append(details, attr.Key+" "+value)
		}
	}
	text := record.Message
	if len(details) > 0 {
		text += " (" + strings.Join(details, ", ") + ")"
	}
	bulletin := Bulletin{Time: record.Time, Level: record.Level, Source: all.source, Text: shorten(text + cause)}
	switch {
	case all.source == "" && !slices.ContainsFunc(all.attrs, func(attr slog.Attr) bool { return attr.Key == "problems" }): // those quote the flow file
		bulletin.Gist = bulletin.Text
	case len(all.attrs) > 0: // so the message is fixed text, and what varies is in the attributes
		bulletin.Gist = shorten(record.Message)
	}
	p.board.post(bulletin)
	return nil
}

func shorten(text string) string {
	if len(text) <= maxBulletinText {
		return text
	}
	return strings.ToValidUTF8(text[:maxBulletinText], "") + "..."
}
