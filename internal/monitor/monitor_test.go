package monitor

import (
	"errors"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"penstock/internal/engine"
	"penstock/repo"
)

func TestANoisySourceHidesNoOtherAndBulletinsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board := NewBoard()
		log := board.Logger(slog.New(slog.DiscardHandler))
		log.With("processor", "quiet").Warn("sent to failure", "file", "a.csv", "error", errors.New("bad row"))
		log.Info("not a bulletin")
		for range 100 {
			log.With("processor", "noisy").Error(strings.Repeat("é", maxBulletinText))
		}
		all := board.After(0)
		if len(all) != 1+bulletinsPerSource {
			t.Fatalf("%d bulletins", len(all))
		}
		if b := all[0]; b.Source != "quiet" || b.Text != "sent to failure (file a.csv): bad row" || b.Gist != "sent to failure" {
			t.Errorf("%+v", b)
		}
		if b := all[1]; len(b.Text) > maxBulletinText+3 || b.Gist != "" {
			t.Errorf("a text of %d bytes, and a gist of %d", len(b.Text), len(b.Gist))
		}
		if later := board.After(all[len(all)-2].ID); len(later) != 1 {
			t.Errorf("%d bulletins after the last but one", len(later))
		}
		time.Sleep(Window + time.Second)
		log.Warn("another")
		if left := board.After(0); len(left) != 1 || len(board.bySource) != 1 {
			t.Errorf("left: %+v", left)
		}
	})
}

// The model is a list of every increase with its time.
func TestWindowsAndHistoryAgreeWithAModelInBoundedMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		random, busy := rand.New(rand.NewPCG(1, 2)), Subject{Processor: "busy"}
		counts := make(chan repo.Load, 1)
		counts <- repo.Load{}
		m := NewMeter(func() Sample {
			in := <-counts
			counts <- in
			return Sample{Processors: map[string]*engine.ProcessorStatus{"busy": {Counters: engine.Counters{In: in}}, "idle": {}}}
		})
		go m.Run(t.Context())
		var times []time.Time
		time.Sleep(time.Millisecond)
		for time.Since(m.began) < 26*time.Hour {
			time.Sleep(time.Duration(1+random.IntN(20)) * time.Second)
			if random.IntN(500) == 0 {
				time.Sleep(20 * time.Minute)
			}
			counts <- repo.Load{Count: (<-counts).Count + 1}
			times = append(times, time.Now())
		}
		between := func(from, to time.Time) (n int64) {
			for _, when := range times {
				if when.After(from) && !when.After(to) {
					n++
				}
			}
			return n
		}
		history := m.Read().History(busy, Subject{Processor: "idle"})
		if first := time.Since(history[0].Time); len(history) != 23*12+60+1 || first > 24*time.Hour || first < 24*time.Hour-Window {
			t.Errorf("%d points from %s ago", len(history), first)
		}
		for _, past := range history[:len(history)-1] {
			if want := between(past.Time.Add(-Window), past.Time); past.Window[In] != want {
				t.Fatalf("%s ago: %d, want %d", time.Since(past.Time), past.Window[In], want)
			}
		}
		now := time.Now()
		if got := history[len(history)-1].Window[In]; got > between(now.Add(-Window), now) || got < between(now.Add(period-Window), now) {
			t.Errorf("the last window has %d", got)
		}
		if s := m.series[busy]; len(m.series) != 1 || len(s[0])+len(s[1])+len(s[2]) > 430 {
			t.Errorf("%d series; the busy one has %d, %d and %d points", len(m.series), len(s[0]), len(s[1]), len(s[2]))
		}
		if m.Read().Activity(busy).PerSecond(In) == 0 {
			t.Error("no rate just after a FlowFile")
		}
		time.Sleep(2*period + time.Second)
		if a := m.Read().Activity(busy); a.PerSecond(In) != 0 || a.Window[In] == 0 {
			t.Errorf("at rest: %+v", a)
		}
	})
}
