package program

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
)

// grace is the time between SIGTERM and SIGKILL.
const grace = 2 * time.Second

// child is a running program, which leads a process group of its own.
type child struct {
	// stdout ends when the whole group has closed it, or has been ended.
	stdout *os.File

	cmd     *exec.Cmd
	exited  chan struct{}
	stderr  *os.File
	drained chan struct{}
	untie   func()
	timeout *time.Timer

	mu sync.Mutex
	// cause is why it was ended before its time.
	cause    error
	killing  *time.Timer
	finished bool
}

// start runs a call. The child gets no input if stdin is nil. If stderr is nil, that joins the output.
func start(c call, stdin *os.File, stderr io.Writer, limit time.Duration) (_ *child, err error) {
	path, err := c.locate()
	if err != nil {
		return nil, err
	}
	hideSelf()
	cmd := &exec.Cmd{Path: path, Args: append([]string{c.program}, c.arguments...), Dir: c.directory, Env: c.environment, SysProcAttr: ownSession()}
	ch := &child{cmd: cmd, exited: make(chan struct{}), drained: make(chan struct{})}
	defer func() {
		if err != nil {
			ch.stdout.Close()
			ch.stderr.Close()
		}
	}()
	var outEnd, errEnd *os.File
	if ch.stdout, outEnd, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer outEnd.Close()
	widen(outEnd)
	if ch.stderr, errEnd, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer errEnd.Close()
	if cmd.Stdout, cmd.Stderr = outEnd, errEnd; stderr == nil {
		cmd.Stderr, stderr = outEnd, io.Discard
	}
	if stdin != nil {
		cmd.Stdin = stdin
	}
	if err := ch.launch(); err != nil {
		return nil, err
	}
	go func() {
		defer close(ch.drained)
		_, _ = io.CopyBuffer(stderr, struct{ io.Reader }{ch.stderr}, make([]byte, 4096))
	}()
	if limit > 0 {
		ch.timeout = time.AfterFunc(limit, func() { ch.end(ch.overdue(limit)) })
	}
	return ch, nil
}

func (ch *child) launch() error {
	started := make(chan error)
	go func() {
		// The child is killed when the thread that started it ends, so the thread is held.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := ch.cmd.Start()
		if err == nil {
			if ch.untie, err = tie(ch.cmd.Process.Pid); err != nil {
				ch.signal(syscall.SIGKILL)
				_ = ch.cmd.Wait()
			}
		}
		if started <- err; err == nil {
			awaitExit(ch.cmd)
			close(ch.exited)
		}
	}()
	return <-started
}

// locate searches the PATH that the program gets, and never a relative directory in it.
func (c call) locate() (string, error) {
	if strings.Contains(c.program, "/") {
		return c.program, nil
	}
	var dirs string
	for _, variable := range c.environment {
		if value, found := strings.CutPrefix(variable, "PATH="); found {
			dirs = value
		}
	}
	dirs = cmp.Or(dirs, "/usr/local/bin:/usr/bin:/bin")
	for _, dir := range filepath.SplitList(dirs) {
		if path, err := exec.LookPath(dir + "/" + c.program); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	if strings.Contains(c.program, " ") {
		return "", errors.New("there is no such program; no shell reads the command, so its arguments go in command_arguments")
	}
	return "", fmt.Errorf("there is no such program in %s; install it, or give its full path", dirs)
}

// notStarted words the error of start.
func (c call) notStarted(err error) error {
	hint := ""
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) && pathError.Op == "fork/exec" {
		err = pathError.Err
	}
	if info, dirErr := os.Stat(cmp.Or(c.directory, ".")); dirErr != nil || !info.IsDir() {
		hint = fmt.Sprintf("; working_directory %s is not a directory", c.directory)
	} else if errors.Is(err, syscall.ENOEXEC) {
		hint = "; a script needs a first line such as #!/bin/sh"
	} else if errors.Is(err, syscall.E2BIG) {
		hint = "; pass so much data as content"
	}
	return fmt.Errorf("cannot start %q: %w%s", c.program, err, hint)
}

func (ch *child) overdue(limit time.Duration) error {
	select {
	case <-ch.exited:
		return fmt.Errorf("left a process behind that still had its output open after %s; redirect the output of what it starts in the background", limit)
	default:
		return fmt.Errorf("was ended after %s; raise timeout if it needs longer", limit)
	}
}

func (ch *child) signal(signal syscall.Signal) { _ = syscall.Kill(-ch.cmd.Process.Pid, signal) }

// end begins to end the group. Any goroutine may call it; the first cause counts.
func (ch *child) end(cause error) {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	if ch.finished || ch.cause != nil {
		return
	}
	ch.cause = cause
	ch.signal(syscall.SIGTERM)
	ch.killing = time.AfterFunc(grace, func() {
		ch.mu.Lock()
		defer ch.mu.Unlock()
		if !ch.finished {
			ch.signal(syscall.SIGKILL)
			// One that has left the group may keep the pipe open for ever.
			time.AfterFunc(grace/4, func() { ch.stdout.Close() })
		}
	})
}

// finish follows the reading of stdout. It waits for the program and kills what that has left behind.
// The status of one that a signal ended is 128 more than its number, as in a shell.
func (ch *child) finish() (status int, cause error) {
	ch.stdout.Close()
	<-ch.exited
	ch.mu.Lock()
	ch.finished, cause = true, ch.cause
	for _, timer := range []*time.Timer{ch.timeout, ch.killing} {
		if timer != nil {
			timer.Stop()
		}
	}
	ch.mu.Unlock()
	ch.untie()
	_ = ch.cmd.Wait() // ProcessState has it all
	_ = ch.stderr.SetReadDeadline(time.Now().Add(grace))
	<-ch.drained
	ch.stderr.Close()
	if ch.cmd.ProcessState == nil {
		return -1, cmp.Or(cause, errors.New("ended, but its status is not known"))
	}
	wait := ch.cmd.ProcessState.Sys().(syscall.WaitStatus)
	if wait.Signaled() {
		return 128 + int(wait.Signal()), cause
	}
	return wait.ExitStatus(), cause
}

// pump copies the program's output, to its end or to the deadline of stdout. If that cannot be written, it ends the program and says why.
func (ch *child) pump(to io.Writer, buffer []byte) error {
	for {
		n, readErr := ch.stdout.Read(buffer)
		if _, err := to.Write(buffer[:n]); err != nil {
			ch.end(err)
			return err
		}
		switch {
		case readErr == nil:
		case errors.Is(readErr, io.EOF), errors.Is(readErr, os.ErrClosed):
			return nil
		case errors.Is(readErr, os.ErrDeadlineExceeded):
			return readErr
		default:
			ch.end(readErr)
			return readErr
		}
	}
}

// pumpSize is that of a buffer for pump.
const pumpSize = 256 << 10

func statusError(program string, status int, said string) error {
	return withErrorText(fmt.Errorf("%s ended with status %d", program, status), said)
}

// withErrorText adds the last of what a program wrote to its standard error.
func withErrorText(err error, said string) error {
	const most = 500
	if said = strings.TrimSpace(said); len(said) > most {
		said = "..." + strings.ToValidUTF8(said[len(said)-most:], "")
	}
	if said == "" {
		return err
	}
	return fmt.Errorf("%w; it said: %s", err, said)
}
