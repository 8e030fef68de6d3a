// Package servers installs and runs the real servers that Penstock connects to,
// for tests, benchmarks and examples. They listen on loopback only.
package servers

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

// Every server that has users knows this one, who may do anything. Those that have databases have this one.
const (
	User     = "penstock"
	Password = "sluice-gate-7291"
	Database = "penstock"
)

// nobody is the user and the group that root becomes in asOrdinaryUser.
const nobody = 65534

// Options say how to start a server.
type Options struct {
	// Dir takes the data, configuration and logs. It must be empty or missing.
	Dir string
	// Port is the port of Addr; 0 picks a free one.
	Port int
	// Proxied puts a Proxy behind Addr.
	Proxied bool
	// Benchmark gives Java its full compiler and a large heap, and databases larger caches.
	Benchmark bool
}

// Server is what all servers have in common. Its methods are for one goroutine at a time.
type Server struct {
	// Addr is the host and port for clients.
	Addr string
	// DirectAddr is like Addr, but never leads through the Proxy.
	DirectAddr string
	// Proxy is nil unless Options.Proxied is set.
	Proxy *Proxy
	// Certificates are made anew for each server.
	Certificates Certificates

	options   Options
	processes []*process
	// awaitUsable, if set, waits for more than the processes' logs can tell.
	awaitUsable func() error
	// litter has the files that the server makes outside its directory.
	litter []string
}

// ForTest starts a server in a temporary directory, and stops it when the test ends.
func ForTest[S interface{ Stop() }](t testing.TB, start func(Options) (S, error), options Options) S {
	t.Helper()
	options.Dir = t.TempDir()
	server, err := start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}

// open makes the directory, certificates and proxy, then calls launch. If anything fails, nothing is left running.
func (s *Server) open(options Options, launch func() error) (err error) {
	defer func() {
		if err != nil {
			s.Stop()
		}
	}()
	if options.Dir == "" {
		return errors.New("a server needs a directory")
	}
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return err
	}
	s.options = options
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return err
	}
	if s.Certificates, err = NewCertificates(options.Dir); err != nil {
		return err
	}
	if s.Addr = address(options.Port); options.Port == 0 {
		s.Addr = freeAddress()
	} else if err := checkFree(s.Addr); err != nil {
		return err
	}
	if s.DirectAddr = s.Addr; options.Proxied {
		s.DirectAddr, s.Proxy = freeAddress(), newProxy()
		if err := s.Proxy.forward(s.Addr, s.DirectAddr); err != nil {
			return err
		}
	}
	return launch()
}

func (s *Server) path(name string) string { return filepath.Join(s.options.Dir, name) }

// Kill ends the server with SIGKILL.
func (s *Server) Kill() {
	for _, p := range s.processes {
		p.kill()
	}
}

// Restart kills the server if it runs, starts it on the same ports and data, and waits until it serves.
func (s *Server) Restart() error {
	s.Kill()
	for _, p := range s.processes {
		if err := p.start(); err != nil {
			return err
		}
	}
	for _, p := range s.processes {
		if err := p.awaitReady(); err != nil {
			return err
		}
	}
	if s.awaitUsable != nil {
		return s.awaitUsable()
	}
	return nil
}

// Pause freezes the server: connections stay open and nothing is answered.
func (s *Server) Pause() {
	for _, p := range s.processes {
		p.signal(syscall.SIGSTOP)
	}
}

// Resume follows Pause.
func (s *Server) Resume() {
	for _, p := range s.processes {
		p.signal(syscall.SIGCONT)
	}
}

// Stop ends the server and its proxy for good.
func (s *Server) Stop() {
	for _, p := range slices.Backward(s.processes) {
		p.stop()
	}
	for _, path := range s.litter {
		_ = os.Remove(path)
	}
	if s.Proxy != nil {
		s.Proxy.Close()
	}
}
