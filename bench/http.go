package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	httpClients  = 64
	httpBodySize = 1024
)

var httpRequests = scaled(200_000)

func init() { serverJobs = append(serverJobs, job{"http", httpRequests, measureHTTP}) }

// measureHTTP also reports a floor: the CPU time of the clients, spread over all cores.
func measureHTTP(b *bench) (ours samples, peers []peer, err error) {
	flow, config := filepath.Join(b.root, "bench", "flows", "http.yaml"), filepath.Join(b.root, "bench", "flows", "benthos-http.yaml")
	peers = []peer{{name: "Benthos"}, {name: "clients' CPU"}}
	for run := 0; run < b.runs && err == nil; run++ {
		err = sampleHTTP(b.dir, &ours, &peers[1].samples, func(port string) (server, finish *exec.Cmd) {
			args := []string{"run", flow, "--param", "port=" + port}
			return exec.Command(b.penstock, args...), exec.Command(b.penstock, append(args, "--once")...)
		})
		if err == nil {
			err = sampleHTTP(b.dir, &peers[0].samples, new(samples), func(port string) (server, finish *exec.Cmd) {
				server = exec.Command(b.benthos, "run", config)
				server.Env = append(os.Environ(), "PORT="+port)
				return server, nil
			})
		}
	}
	if err == nil {
		peers, err = b.addNiFi(peers, httpRequests, httpInNiFi)
	}
	return ours, peers, err
}

// httpInNiFi times from the first request until the last body is in a file.
func httpInNiFi(n *nifi, requests int) (once func() (time.Duration, error), err error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	return func() (time.Duration, error) {
		defer os.RemoveAll(n.out())
		n.awaitQuiet()
		took, err := postAll(address.String(), requests)
		if err != nil {
			return 0, err
		}
		replied := time.Now()
		n.awaitQuiet()
		err = eventually(func() error { return checkBodies(n.out(), requests) })
		return took + max(lastWritten(n.out()).Sub(replied), 0), err
	}, n.start("http", "port", strconv.Itoa(address.Port))
}

func lastWritten(dir string) (last time.Time) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

func freeAddress() (*net.TCPAddr, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return free.Addr().(*net.TCPAddr), free.Close()
}

// sampleHTTP times from the first request to the last reply. Finish, if there is one, writes out what the server left queued, and its time counts too.
func sampleHTTP(dir string, into, clients *samples, commands func(port string) (server, finish *exec.Cmd)) error {
	work := filepath.Join(dir, "work")
	defer os.RemoveAll(work)
	address, err := freeAddress()
	if err := errors.Join(err, os.MkdirAll(work, 0o755)); err != nil {
		return err
	}
	syscall.Sync()
	var output bytes.Buffer
	server, finish := commands(strconv.Itoa(address.Port))
	server.Dir, server.Stdout, server.Stderr = work, &output, &output
	if err := server.Start(); err != nil {
		return err
	}
	before := ownCPU()
	took, err := postAll(address.String(), httpRequests)
	clients.times = append(clients.times, (ownCPU()-before)/time.Duration(runtime.NumCPU()))
	if err := errors.Join(err, server.Process.Signal(syscall.SIGTERM), server.Wait()); err != nil {
		return fmt.Errorf("%s: %w\n%s", server.Path, err, &output)
	}
	if finish != nil {
		var last samples
		if finish.Dir = work; last.run(finish) != nil {
			return fmt.Errorf("%s failed", finish)
		}
		took += last.median()
	}
	into.add(took, server.ProcessState)
	return checkBodies(filepath.Join(work, "out"), httpRequests)
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

var httpFiller = strings.Repeat("penstock ", httpBodySize)[:httpBodySize-8]

func appendBody(to []byte, n int) []byte { return append(fmt.Appendf(to, "%08d", n), httpFiller...) }

// postAll writes requests by hand, to leave the cores to the server. Each client waits for a reply before its next request.
func postAll(address string, requests int) (time.Duration, error) {
	var connections []net.Conn
	for deadline := time.Now().Add(time.Minute); len(connections) < httpClients; {
		if connection, err := net.Dial("tcp", address); err == nil {
			defer connection.Close() //nolint:errcheck // every reply has been read
			connections = append(connections, connection)
		} else if time.Sleep(10 * time.Millisecond); time.Now().After(deadline) {
			return 0, err
		}
	}
	head := fmt.Appendf(nil, "POST /in HTTP/1.1\r\nHost: %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n", address, httpBodySize)
	var next atomic.Int64
	var clients errgroup.Group
	started := time.Now()
	for _, connection := range connections {
		clients.Go(func() error {
			err := connection.SetDeadline(started.Add(10 * time.Minute))
			replies, request := bufio.NewReader(connection), bytes.Clone(head)
			for n := next.Add(1) - 1; n < int64(requests) && err == nil; n = next.Add(1) - 1 {
				request = appendBody(request[:len(head)], int(n))
				err = post(connection, replies, request)
			}
			return err
		})
	}
	err := clients.Wait()
	return time.Since(started), err
}

func post(to io.Writer, replies *bufio.Reader, request []byte) error {
	if _, err := to.Write(request); err != nil {
		return err
	}
	return answered(http.ReadResponse(replies, nil))
}

// checkBodies wants each body once, whole, on a line of its own.
func checkBodies(dir string, requests int) error {
	paths, err := filepath.Glob(filepath.Join(dir, "*"))
	seen := map[int]bool{}
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		lines := bufio.NewScanner(file)
		for lines.Scan() && err == nil {
			n, _ := strconv.Atoi(string(lines.Bytes()[:min(8, len(lines.Bytes()))]))
			if seen[n] || n >= requests || !bytes.Equal(lines.Bytes(), appendBody(nil, n)) {
				err = fmt.Errorf("%s has a wrong or repeated line: %.40q", path, lines.Bytes())
			}
			seen[n] = true
		}
		if err := errors.Join(err, lines.Err(), file.Close()); err != nil {
			return err
		}
	}
	if err == nil && len(seen) != requests {
		err = fmt.Errorf("%d of %d bodies were written", len(seen), requests)
	}
	return err
}
