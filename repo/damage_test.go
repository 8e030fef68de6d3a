package repo

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"penstock/component"
)

var seed = flag.Uint64("damage-seed", 1, "decides where files are damaged")

// image is a data directory with every kind of file, and what it holds.
type image struct {
	fs     *vfs.MemFS
	queued model
}

func (m image) clone() *vfs.MemFS {
	return m.fs.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(0, 0))})
}

func (m image) isSealed(path string) bool {
	r := &Repo{fs: m.fs, dir: "data"}
	_, sealed := r.readSeal(r.copyPath(path))
	return sealed && strings.HasPrefix(path, "data/meta/")
}

// images returns a directory as a kill leaves it, and as a stop does.
func images(t *testing.T) map[string]image {
	fs := vfs.NewCrashableMem()
	r := open(t, fs, "data")
	produce(t, r, queueB, "parked early")
	for i := range 40 {
		produce(t, r, queueA, slices.Repeat([]string{fmt.Sprint("filler ", i)}, 300)...)
		consume(t, r, queueA, 300)
	}
	produce(t, r, queueB, "parked late")
	r.sweep(Retention{})
	check(t, r.Close())

	r = open(t, fs, "data")
	for i := range 12 {
		produce(t, r, queueA, fmt.Sprint("first of ", i), fmt.Sprint("second of ", i), fmt.Sprint("third of ", i))
		txn := r.Worker("test").Begin()
		txn.SetState("position", fmt.Append(nil, i))
		check(t, errors.Join(txn.Commit(), r.Sync()))
	}
	consume(t, r, queueA, 4)
	produce(t, r, queueA, strings.Repeat("large ", packedSize/5))
	live := image{fs, model{queueA: contents(t, r, queueA), queueB: contents(t, r, queueB)}}
	killed := image{live.clone(), live.queued}
	check(t, r.Close())
	return map[string]image{"killed": killed, "stopped": live}
}

func filesBelow(fs vfs.FS, path string) (files []string) {
	if info, err := fs.Stat(path); err == nil && !info.IsDir() {
		return []string{path}
	}
	names, _ := fs.List(path)
	for _, name := range slices.Sorted(slices.Values(names)) {
		files = append(files, filesBelow(fs, fs.PathJoin(path, name))...)
	}
	return files
}

var harms = []string{"a bit flipped", "a stretch zeroed", "a stretch overwritten", "cut short", "emptied", "removed"}

// harm spares the first bytes of a file, and reports whether it changed any.
func harm(t *testing.T, fs vfs.FS, path, how string, spared int, random *rand.Rand) bool {
	file, err := fs.Open(path)
	check(t, err)
	before, err := io.ReadAll(file)
	check(t, errors.Join(err, file.Close()))
	data := slices.Clone(before)
	if used := len(bytes.TrimRight(data, "\x00")); used > spared {
		at := spared + random.IntN(used-spared)
		stretch := data[at:min(at+1+random.IntN(200), used)]
		switch how {
		case "a bit flipped":
			data[at] ^= 1 << random.IntN(8)
		case "a stretch zeroed":
			clear(stretch)
		case "a stretch overwritten":
			for i := range stretch {
				stretch[i] = byte(random.Uint32())
			}
		case "cut short":
			data = data[:at]
		case "emptied":
			data = data[:spared]
		}
	}
	if check(t, fs.Remove(path)); how == "removed" {
		return true
	}
	changed := !bytes.Equal(data, before)
	file, err = fs.Create(path, category)
	check(t, err)
	_, err = file.Write(data)
	check(t, errors.Join(err, file.Close()))
	return changed
}

// readable returns what a processor gets of a queue.
func readable(t *testing.T, r *Repo, id QueueID) (all []string) {
	txn := r.Worker("test").Begin()
	defer txn.Rollback()
	for _, f := range take(txn, id, 1e6) {
		if content, err := txn.Bytes(f.Content.Claim); err == nil {
			all = append(all, string(content))
		} else if !errors.Is(err, errDamaged) {
			t.Fatal(err)
		}
	}
	check(t, txn.Err())
	return all
}

func (m image) expectWhole(t *testing.T, r *Repo) {
	for id, want := range m.queued {
		if got := contents(t, r, id); !slices.Equal(got, want) {
			t.Fatalf("%s has %.20q", id, got)
		}
	}
	if position := r.Worker("test").Begin().State("position"); string(position) != "11" {
		t.Fatalf("the state is %q", position)
	}
	h, err := r.History(t.Context())
	check(t, err)
	defer h.Close()
	check(t, r.Queue(queueA).Each(func(f *component.FlowFile) error {
		events := 0
		if check(t, h.Find(Subject, f.ID, Span{}, func(*Event) error { events++; return nil })); events != 1 {
			return fmt.Errorf("%s has %d events", f.ID, events)
		}
		return nil
	}))
}

// repairFully returns all contents that are queued afterwards, and the report.
func repairFully(t *testing.T, fs vfs.FS) (all []string, report string) {
	repaired, err := Repair(t.Context(), "data", Options{FS: fs}, false)
	check(t, err)
	if again, err := Repair(t.Context(), "data", Options{FS: fs}, false); err != nil || len(again.Damage) > 0 {
		t.Fatalf("after %v a second repair says %v, %v", repaired.Damage, again.Damage, err)
	}
	r := open(t, fs, "data")
	defer r.Close()
	r.sweep(Retention{})
	for _, q := range r.Queues() {
		all = append(all, contents(t, r, q.ID)...)
	}
	return all, fmt.Sprint(repaired.Damage)
}

// expectAccounted wants no wrong byte, and each FlowFile either whole or counted in the report.
func (m image) expectAccounted(t *testing.T, fs vfs.FS, path string) {
	r, whole, all := open(t, fs, "data"), 0, slices.Concat(m.queued[queueA], m.queued[queueB])
	for id, want := range m.queued {
		got := readable(t, r, id)
		if whole += len(got); !slices.Equal(got, slices.DeleteFunc(slices.Clone(want), func(c string) bool { return !slices.Contains(got, c) })) {
			t.Fatalf("%s has %.20q", id, got)
		}
	}
	r.sweep(Retention{Events: Limit{1 << 60, 1 << 60}})
	check(t, r.Close())

	after, report := repairFully(t, fs)
	lost := strings.Count(report, "the content of")
	for _, counts := range regexp.MustCompile(`with (\d+) FlowFiles.*?; (\d+) of them`).FindAllStringSubmatch(report, -1) {
		damaged, _ := strconv.Atoi(counts[1])
		salvaged, _ := strconv.Atoi(counts[2])
		lost += damaged - salvaged
	}
	if len(after) < whole || len(after)+lost != len(all) || whole < len(all) && !strings.Contains(report, strings.TrimSuffix(path, keptSuffix)) {
		t.Fatalf("of %d FlowFiles %d were readable, and %d are after %s", len(all), whole, len(after), report)
	}
	for _, content := range after {
		if !slices.Contains(all, content) {
			t.Fatalf("%.40q came of %s", content, report)
		}
	}
}

func TestDamageToAnyFileIsMendedOrAccountedFor(t *testing.T) {
	for state, m := range images(t) {
		files := filesBelow(m.fs, "data")
		for _, kind := range []string{".sst", ".log", "MANIFEST", "marker.", keptSuffix, copySuffix, map[string]string{"killed": redoFile, "stopped": indexSuffix}[state]} {
			if !slices.ContainsFunc(files, func(path string) bool { return strings.Contains(path, kind) }) {
				t.Fatalf("no %s among %s", kind, files)
			}
		}
		for i, path := range files {
			for j, how := range harms {
				t.Run(fmt.Sprint(state, " ", path, " ", how), func(t *testing.T) {
					fs := m.clone()
					changed := harm(t, fs, path, how, 0, rand.New(rand.NewPCG(*seed, uint64(i*len(harms)+j))))
					if regexp.MustCompile(`/(content|journal)/\d+(\.kept)?$`).MatchString(path) {
						m.expectAccounted(t, fs, path)
						return
					}
					r, err := Open(t.Context(), "data", Options{FS: fs})
					if path == "data/"+formatFile && err != nil {
						if strings.Contains(err.Error(), "newer release") {
							return
						}
						if repaired, _ := Repair(t.Context(), "data", Options{FS: fs}, false); !errors.Is(err, errNeedsRepair) || len(repaired.Damage) != 1 {
							t.Fatal(err, repaired)
						}
						r, err = Open(t.Context(), "data", Options{FS: fs})
					}
					check(t, err)
					defer r.Close()
					m.expectWhole(t, r)
					// After a kill, the end of a log need not have been synced.
					mattered := changed && (path == r.redoPath() || m.isSealed(path))
					if reported := slices.Contains(r.reported, Damage{path, restored}); reported != mattered && (reported || state != "killed" || !strings.HasSuffix(path, ".log")) {
						t.Fatalf("reported %v", r.reported)
					}
				})
			}
		}
	}
}

func filesWithContents(t *testing.T, fs vfs.FS) map[string]string {
	files := map[string]string{}
	for _, path := range filesBelow(fs, "data") {
		var content strings.Builder
		check(t, (&Repo{fs: fs}).copyRange(&content, path, 0, math.MaxInt64))
		files[path] = content.String()
	}
	return files
}

func TestADryRunFindsWhatARepairDoesAndChangesNothing(t *testing.T) {
	all := images(t)
	// After a power cut, the segments' ends are only in the redo log.
	cut := vfs.NewCrashableMem()
	r := open(t, cut, "data")
	for i := range 12 {
		produce(t, r, queueA, fmt.Sprint("logged ", i))
		check(t, r.Sync())
	}
	all["cut"] = image{fs: cut.CrashClone(vfs.CrashCloneCfg{})}
	check(t, r.Close())
	for state, m := range all {
		for i, path := range filesBelow(m.fs, "data") {
			if name := m.fs.PathBase(path); name == formatFile || name == lockFile {
				continue
			}
			fs, random := m.clone(), rand.New(rand.NewPCG(*seed, uint64(i)))
			harm(t, fs, path, harms[random.IntN(len(harms))], 0, random)
			before := filesWithContents(t, fs)
			before["data/"+lockFile] = ""
			dry, err := Repair(t.Context(), "data", Options{FS: fs}, true)
			if !maps.Equal(before, filesWithContents(t, fs)) {
				t.Fatalf("%s, %s: a dry run changed the directory", state, path)
			} else if errors.Is(err, errNeedsRepair) {
				continue
			}
			repaired, failed := Repair(t.Context(), "data", Options{FS: fs}, false)
			if check(t, errors.Join(err, failed)); !slices.EqualFunc(dry.Damage, repaired.Damage, func(a, b Damage) bool { return a.File == b.File }) {
				t.Errorf("%s, %s: a dry run found %v, and a repair %v", state, path, dry.Damage, repaired.Damage)
			}
		}
	}
}

func TestMetadataThatCannotBeRestoredIsSalvagedFromTheJournal(t *testing.T) {
	for state, m := range images(t) {
		harmers := map[string]func(*testing.T, vfs.FS){"all removed": func(t *testing.T, fs vfs.FS) {
			check(t, errors.Join(fs.RemoveAll("data/meta"), fs.RemoveAll("data/copies")))
		}}
		for i, path := range filesBelow(m.fs, "data/meta") {
			if name := m.fs.PathBase(path); m.isSealed(path) && !strings.HasPrefix(name, "marker.") {
				harmers[path] = func(t *testing.T, fs vfs.FS) {
					random := rand.New(rand.NewPCG(*seed, uint64(i)))
					harm(t, fs, path, harms[random.IntN(len(harms))], 0, random)
					harm(t, fs, "data/copies/"+name+copySuffix, "emptied", sealSize, random)
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(harmers)) {
			t.Run(state+" "+name, func(t *testing.T) {
				fs := m.clone()
				harmers[name](t, fs)
				r, err := Open(t.Context(), "data", Options{FS: fs})
				if err == nil { // the harm came after what was synced
					defer r.Close()
					m.expectWhole(t, r)
					return
				} else if !errors.Is(err, errNeedsRepair) {
					t.Fatal(err)
				}
				after, report := repairFully(t, fs)
				want := slices.Concat(m.queued[queueA], m.queued[queueB])
				for _, content := range want {
					if !slices.Contains(after, content) {
						t.Errorf("%.20q is lost: %s", content, report)
					}
				}
				if state == "stopped" && len(after) != len(want) {
					t.Errorf("%d FlowFiles became %d: %s", len(want), len(after), report)
				}
			})
		}
	}
}

func TestNothingComesOfADamagedContentThatIsReadInPart(t *testing.T) {
	fs := vfs.NewMem()
	r := open(t, fs, "data")
	defer r.Close()
	produce(t, r, queueA, "precious data")
	harm(t, fs, r.content.path(1), "a bit flipped", 0, rand.New(rand.NewPCG(1, 1)))
	for _, delivers := range []bool{false, true} {
		w := r.Worker("test")
		w.Delivers = delivers
		txn := w.Begin()
		f := take(txn, queueA, 1)[0]
		in, err := txn.Open(f.Content.Claim)
		if !delivers {
			_, err = in.Read(make([]byte, 8))
			check(t, errors.Join(err, in.Close()))
			txn.Put(f, Destination{})
			err = txn.Commit()
		}
		if txn.Rollback(); !errors.Is(err, errDamaged) {
			t.Errorf("delivers %v: %v", delivers, err)
		}
	}
}

func TestDamageDoesNotKeepOtherSegmentsFromBeingRewritten(t *testing.T) {
	for _, path := range []string{"data/journal/" + segmentName(1), "data/content/" + segmentName(1)} {
		fs := vfs.NewMem()
		for range 2 {
			r := open(t, fs, "data")
			produce(t, r, queueA, strings.Repeat("x", 2*worthKeeping))
			consume(t, r, queueA, 1)
			produce(t, r, queueB, "parked")
			check(t, r.Close())
		}
		r := open(t, fs, "data")
		harm(t, fs, path, "emptied", 0, rand.New(rand.NewPCG(1, 1)))
		r.sweep(Retention{})
		if files := filesBelow(fs, "data/content"); !slices.Equal(files, []string{r.content.path(1), r.content.path(2) + keptSuffix}) {
			t.Errorf("after damage to %s there are %s", path, files)
		}
		check(t, r.Close())
	}
}

func TestATableDamagedDuringARunEndsItAndIsRestored(t *testing.T) {
	dir := t.TempDir()
	r := open(t, vfs.Default, dir)
	txn := r.Worker("test").Begin()
	for i := range 2000 {
		txn.SetState(fmt.Sprint(i), fmt.Append(nil, rand.New(rand.NewPCG(uint64(i), 0)).Uint64()))
	}
	check(t, errors.Join(txn.Commit(), r.Sync(), r.db.Flush()))
	tables, _ := filepath.Glob(dir + "/meta/*.sst")
	table, err := os.OpenFile(tables[0], os.O_WRONLY, 0)
	check(t, err)
	_, err = table.WriteAt([]byte("harm"), 20_000)
	check(t, errors.Join(err, table.Close()))

	count := func(r *Repo) (values int) {
		r.Worker("test").Begin().EachState(func(string, []byte) { values++ })
		return values
	}
	count(r)
	if err := r.Close(); err == nil || !strings.Contains(err.Error(), "the next start restores it") {
		t.Fatal(err)
	}
	check(t, errors.Join(r.db.Close(), r.lock.Close())) // as the end of the process would
	r = open(t, vfs.Default, dir)
	defer r.Close()
	if values := count(r); values != 2000 || len(r.reported) != 1 {
		t.Fatalf("%d values, and %v", values, r.reported)
	}
}
