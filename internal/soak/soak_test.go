//go:build soak

package soak

import (
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"text/tabwriter"
	"time"

	"penstock/internal/deliverytest"
	"penstock/internal/servers"
)

var (
	duration = flag.Duration("duration", 20*time.Minute, "how long records are fed")
	seed     = flag.Uint64("seed", 0, "decides the records' amounts, the faults and the edits; 0 picks one")
)

const (
	// stormShare of the time has kills. One process then lives to the end, which shows its leaks.
	stormShare = 0.35
	// patience bounds every wait. It is long because the machine may be busy.
	patience = 5 * time.Minute
	dataDir  = "disk/data"
)

type soak struct {
	*deliverytest.Workspace
	t              *testing.T
	disk           disk
	servers        []server
	lanes          []*lane
	badFiles       []string
	parameters     []string
	address, token string

	penstock *deliverytest.Process
	starts   atomic.Int64
	// squeezed is set while the disk is full, and calm once the last start is over.
	squeezed, calm atomic.Bool

	mu     sync.Mutex
	counts map[string]int
	diary  *os.File
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect is check for any goroutine.
func (s *soak) expect(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Error(err)
	}
}

// note counts an event for the report, and logs it for whoever looks into a failure.
func (s *soak) note(event string, detail any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[event]++
	fmt.Fprintln(s.diary, time.Now().Format("15:04:05.000"), event, detail)
}

func newSoak(t *testing.T) *soak {
	s := &soak{Workspace: deliverytest.NewWorkspace(t), t: t, address: servers.FreeAddress(), counts: map[string]int{}}
	var err error
	s.Dir, err = os.MkdirTemp("", "soak")
	check(t, err)
	t.Cleanup(func() {
		if !t.Failed() {
			os.RemoveAll(s.Dir)
		}
	})
	s.diary, err = os.Create(s.Path("faults.log"))
	check(t, err)
	s.disk = mountDisk(t, s.Path("disk"))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the logs (.output-*), faults.log and the data are kept in", s.Dir, os.CopyFS(s.Path("data"), os.DirFS(s.Path(dataDir))))
		}
	})
	s.startLanes()

	s.Run(0, "users", "add", "editor", "--role", "admin", "--no-password", "--data", dataDir)
	s.token = strings.TrimSpace(s.Run(0, "users", "token", "editor", "--data", dataDir))
	flow, err := os.ReadFile("flow.yaml")
	check(t, err)
	check(t, os.WriteFile(s.Path(dataDir+"/flow.yaml"), flow, 0o600))
	s.Run(0, append([]string{"check", dataDir + "/flow.yaml"}, s.parameters...)...)
	return s
}

func (s *soak) start() {
	s.starts.Add(1)
	s.penstock = s.Start(append([]string{"serve", "--data", dataDir, "--listen", s.address, "--plain-http"}, s.parameters...)...)
}

func (s *soak) healthy() bool {
	_, err := s.measure()
	return err == nil
}

// watch takes a sample each second, and fails if Penstock ends by itself.
func (s *soak) watch(period time.Duration) (samples []sample) {
	for end := time.Now().Add(period); time.Now().Before(end); {
		if s.penstock.EndsWithin(min(time.Until(end), time.Second)) {
			s.t.Fatalf("Penstock ended by itself:\n%s", s.lastOutput())
		}
		if values, err := s.measure(); err == nil && !s.squeezed.Load() {
			samples = append(samples, values)
		}
	}
	return samples
}

func (s *soak) lastOutput() string {
	output := s.penstock.Output()
	return output[max(0, len(output)-6000):]
}

func TestSoak(t *testing.T) {
	if *seed == 0 {
		*seed = 1 + rand.Uint64N(1e6)
	}
	s := newSoak(t)
	fmt.Printf("Soaking for %s with seed %d in %s\n", *duration, *seed, s.Dir)
	s.start()
	s.penstock.Await("the first start", s.healthy)

	ctx, stop := context.WithTimeout(t.Context(), *duration)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	actors := []func(context.Context, *rand.Rand){s.causeOutages, s.fillDisk, s.editFlow, s.feedBadFiles}
	for _, l := range s.lanes {
		actors = append(actors, l.feed)
	}
	for i, act := range actors {
		running.Go(func() { act(ctx, rand.New(rand.NewPCG(*seed, uint64(i+1)))) })
	}
	end, _ := ctx.Deadline()
	s.storm(time.Now().Add(time.Duration(stormShare*float64(*duration))), rand.New(rand.NewPCG(*seed, 0)))
	s.penstock.Await("the last start", s.healthy)
	s.calm.Store(true)
	samples := s.watch(time.Until(end))
	running.Wait()
	s.drain()

	report := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer func() { _ = report.Flush() }()
	fmt.Fprintln(report, "\nFAULT\tTIMES")
	for _, event := range slices.Sorted(maps.Keys(s.counts)) {
		fmt.Fprintf(report, "%s\t%d\n", event, s.counts[event])
	}
	s.judgeLanes(report)
	s.judgeParked(report)
	s.judgeLogs()
	s.judgeLevels(report, samples)
}

// drain has the process that went through the faults catch up by itself.
func (s *soak) drain() {
	s.expect(s.startAll())
	lacks := func(l *lane) bool {
		arrived, err := l.arrived(s.t.Context())
		return err != nil || len(l.balance(arrived).lost) > 0
	}
	for began := time.Now(); ; s.watch(3 * time.Second) {
		values, err := s.measure()
		if parked := values["penstock_processor_flowfiles_parked"]; err == nil && values["penstock_queue_flowfiles"] == parked &&
			int(parked) >= len(s.badFiles) && !slices.ContainsFunc(s.lanes, lacks) {
			break
		}
		if time.Since(began) > patience {
			s.t.Errorf("the flow has not caught up:\n%s\n%s", s.Run(0, "queue", "list", "--data", dataDir), s.lastOutput())
			break
		}
	}
	s.watch(5 * time.Second) // for repeats that are still on their way
	s.penstock.Stop(0)
}

func (s *soak) judgeLanes(report io.Writer) {
	fmt.Fprintln(report, "\nRECORDS\tPROMISE\tCONFIRMED\tARRIVED\tLOST\tALTERED\tREPEATED")
	for _, l := range s.lanes {
		arrived, err := l.arrived(s.t.Context())
		s.expect(err)
		b := l.balance(arrived)
		faults, promise := map[string][]string{"lost": b.lost, "altered": b.wrong}, "at least once"
		if !l.mayRepeat {
			faults["repeated"], promise = b.repeated, "exactly once"
		}
		fmt.Fprintf(report, "%s\t%s\t%d\t%d\t%d\t%d\t%d\n", l.path, promise, b.confirmed, b.arrived, len(b.lost), len(b.wrong), len(b.repeated))
		for fault, ids := range faults {
			if len(ids) > 0 {
				s.t.Errorf("%s: %d records were %s, such as %s", l.name, len(ids), fault, ids[:min(len(ids), 10)])
			}
		}
		if b.confirmed == 0 {
			s.t.Errorf("%s: nothing could be sent", l.name)
		}
	}
}

// judgeParked wants each bad file once and whole, and nothing else.
func (s *soak) judgeParked(report io.Writer) {
	listing := s.Run(0, "queue", "show", "--limit", "0", "--data", dataDir)
	var parked []string
	for _, uuid := range regexp.MustCompile(`(?m)^[0-9a-f-]{36}`).FindAllString(listing, len(s.badFiles)+1) {
		parked = append(parked, s.Run(0, "queue", "show", uuid, "--content", "--data", dataDir))
	}
	fmt.Fprintf(report, "bad files\tparked whole\t%d\t%d\t\t\t\n", len(s.badFiles), len(parked))
	if slices.Sort(parked); !slices.Equal(parked, slices.Sorted(slices.Values(s.badFiles))) {
		s.t.Errorf("%d bad files were fed, and these are parked:\n%.6000s", len(s.badFiles), listing)
	}
}

// judgeLogs looks for what a fault from outside must not cause.
func (s *soak) judgeLogs() {
	logs, _ := filepath.Glob(s.Path(".output-*"))
	for _, path := range logs {
		log, err := os.ReadFile(path)
		s.expect(err)
		if line := regexp.MustCompile(`.*(panic|damaged|cannot be written).*`).Find(log); line != nil {
			s.t.Errorf("%s: %s", path, line)
		}
	}
}
