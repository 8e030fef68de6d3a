package servers

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

const startLimit = 5 * time.Minute

// process is a program that can be started again and again.
type process struct {
	command func() *exec.Cmd
	logFile string
	// readyLine is what it logs once it serves.
	readyLine string
	// stopSignal, if set, is for a program that SIGKILL would keep from releasing something outside its directory.
	stopSignal syscall.Signal

	running *os.Process
	ended   chan struct{}
	// logStart is where the present run's log begins.
	logStart int64
}

func (p *process) start() error {
	log, err := os.OpenFile(p.logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	if p.logStart, err = log.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	cmd := p.command()
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Dir(p.logFile), log, log
	tieToParent(cmd)
	started, ended := make(chan error), make(chan struct{})
	go func() {
		// The child is killed when the thread that started it ends, so the thread is held.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- cmd.Start()
		_ = cmd.Wait()
		close(ended)
	}()
	err = <-started
	p.running, p.ended = cmd.Process, ended
	return err
}

func (p *process) log() []byte {
	log, _ := os.ReadFile(p.logFile)
	return log[min(p.logStart, int64(len(log))):]
}

func (p *process) awaitReady() error {
	limit := time.After(startLimit)
	for !bytes.Contains(p.log(), []byte(p.readyLine)) {
		select {
		case <-p.ended:
			return fmt.Errorf("the server ended; %s says:\n%s", p.logFile, tail(p.log()))
		case <-limit:
			return fmt.Errorf("the server is not ready after %s; %s says:\n%s", startLimit, p.logFile, tail(p.log()))
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil
}

// signal reaches the children too, which in PostgreSQL have process groups of their own.
func (p *process) signal(signal syscall.Signal) (children []int) {
	if p.running == nil || p.running.Signal(syscall.SIGSTOP) != nil {
		return nil
	}
	children = childrenOf(p.running.Pid)
	for _, child := range children {
		_ = syscall.Kill(child, signal)
	}
	_ = p.running.Signal(signal)
	return children
}

func (p *process) kill() {
	if p.running == nil {
		return
	}
	children := p.signal(syscall.SIGKILL)
	<-p.ended
	p.running = nil
	for slices.ContainsFunc(children, isAlive) {
		time.Sleep(5 * time.Millisecond)
	}
}

func (p *process) stop() {
	if p.running != nil && p.stopSignal != 0 {
		p.signal(syscall.SIGCONT)
		_ = p.running.Signal(p.stopSignal)
		select {
		case <-p.ended:
		case <-time.After(10 * time.Second):
		}
	}
	p.kill()
}

// run runs a command to its end, and puts its output in the error.
func run(cmd *exec.Cmd) error {
	output, err := cmd.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%w; see docs/servers.md for what the servers need", err)
	} else if err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, tail(output))
	}
	return nil
}

func tail(output []byte) []byte { return output[max(0, len(output)-4000):] }
