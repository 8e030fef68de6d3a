package wide

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// cost is what a process took.
type cost struct {
	cpu  time.Duration
	peak int64
}

// shell runs a script of cases.yaml in dir, with its output in the file out/printed.
func (b *bench) shell(dir, script string, rows, size int) (cost, error) {
	if err := os.MkdirAll(filepath.Join(dir, "out"), 0o755); err != nil {
		return cost{}, err
	}
	var problems bytes.Buffer
	cmd := exec.Command("bash", "-o", "pipefail", "-ec", b.Shell+"\nexec >out/printed\n"+script)
	cmd.Dir, cmd.Stderr = dir, &lastWrite{&problems}
	cmd.Env = append(os.Environ(), "N="+strconv.Itoa(rows), "INPUTS="+b.inputs(size), "PENSTOCK="+b.Penstock, "DUCKDB="+b.DuckDB, "ROOT="+b.Root)
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%w: %.1000s", err, &problems)
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak <<= 10
	}
	return cost{cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak}, nil
}

// lastWrite keeps a long log out of this process, whose peak memory its children inherit.
type lastWrite struct{ kept *bytes.Buffer }

func (w *lastWrite) Write(text []byte) (int, error) {
	if w.kept.Len() > 1<<16 {
		w.kept.Reset()
	}
	return w.kept.Write(text)
}

func (b *bench) inputs(size int) string { return filepath.Join(b.Dir, "inputs"+strconv.Itoa(size)) }

// input makes an input, after those that its script names, and returns its folder.
func (b *bench) input(name string, size int) (string, error) {
	dir, in := filepath.Join(b.inputs(size), name), b.Inputs[name]
	if _, missing := os.Stat(dir); missing == nil {
		return dir, nil
	}
	for other := range b.Inputs {
		if bytes.Contains([]byte(in.Make), []byte("$INPUTS/"+other+"/")) {
			if _, err := b.input(other, size); err != nil {
				return "", err
			}
		}
	}
	scratch := dir + ".making"
	defer os.RemoveAll(scratch)
	if _, err := b.shell(scratch, in.Make, in.Rows*size, size); err != nil {
		return "", fmt.Errorf("making %s: %w", name, err)
	}
	if info, err := os.Stat(filepath.Join(scratch, "out", "printed")); err == nil && info.Size() == 0 {
		_ = os.Remove(filepath.Join(scratch, "out", "printed")) // the script made files of its own
	}
	return dir, os.Rename(filepath.Join(scratch, "out"), dir)
}

// measure runs a case and checks its output. With no name it runs the flow that only moves the case's input.
func (b *bench) measure(name string, t *trial, size int) (cost, error) {
	in, err := b.input(t.In, size)
	if err != nil {
		return cost{}, err
	}
	script, work, rows := "penstock run flow.yaml --once >summary", filepath.Join(b.Dir, "work"), b.Inputs[t.In].Rows*size
	flow, err := b.flow(typeOf(name), t, rows)
	if name != "" && t.Run != "" {
		script = t.Run
	}
	if err := errors.Join(err, os.RemoveAll(work), os.Mkdir(work, 0o755), os.Symlink(in, filepath.Join(work, "in")),
		os.WriteFile(filepath.Join(work, "flow.yaml"), flow, 0o644)); err != nil {
		return cost{}, err
	}
	spent, err := b.shell(work, script, rows, size)
	if err != nil || name == "" {
		return spent, err
	}
	return spent, check(filepath.Join(work, "out"), t.Want, rows)
}

func check(dir string, want map[string]string, rows int) error {
	for text, formula := range want {
		wanted, err := count(formula, rows)
		found := &counter{text: []byte(text)}
		if err := errors.Join(err, found.readAll(dir)); err != nil {
			return err
		} else if found.times != wanted {
			return fmt.Errorf("the output has %q %d times, not %d", text, found.times, wanted)
		}
	}
	return nil
}

// counter counts a text in what is written to it.
type counter struct {
	text, window []byte
	times        int
}

func (c *counter) Write(next []byte) (int, error) {
	c.window = append(c.window, next...)
	c.times += bytes.Count(c.window, c.text)
	c.window = append(c.window[:0], c.window[max(0, len(c.window)+1-len(c.text)):]...)
	return len(next), nil
}

func (c *counter) readAll(dir string) error {
	files, err := os.ReadDir(dir)
	for i := 0; i < len(files) && err == nil; i++ {
		var file *os.File
		if file, err = os.Open(filepath.Join(dir, files[i].Name())); err == nil {
			c.window = c.window[:0]
			_, err = io.Copy(c, file)
			file.Close()
		}
	}
	return err
}
