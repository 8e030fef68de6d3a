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

func measureHTTP(b *bench) (ours samples, peers []peer, err error) {
	flow, config := filepath.Join(b.root, "bench", "flows", "http.yaml"), filepath.Join(b.root, "bench", "flows", "benthos-http.yaml")
	peers = []peer{{name: "Benthos"}}
	for run := 0; run < b.runs && err == nil; run++ {
		err = sampleHTTP(b.dir, &ours, func(port string) (server, finish *exec.Cmd) {
			args := []string{"run", flow, "--param", "port=" + port}
			return exec.Command(b.penstock, args...), exec.Command(b.penstock, append(args, "--once")...)
		})
		if err == nil {
			err = sampleHTTP(b.dir, &peers[0].samples, func(port string) (server, finish *exec.Cmd) {
				server = exec.Command(b.benthos, "run", config)
				server.Env = append(os.Environ(), "PORT="+port)
				return server, nil
			})
		}
	}
	return ours, peers, err
}

// sampleHTTP times from the first request to the last reply. Finish, if there is one, writes out what the server left queued, and its time counts too.
func sampleHTTP(dir string, into *samples, commands func(port string) (server, finish *exec.Cmd)) error {
	work := filepath.Join(dir, "work")
	defer os.RemoveAll(work)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := free.Addr().(*net.TCPAddr)
	if err := errors.Join(free.Close(), os.MkdirAll(work, 0o755)); err != nil {
		return err
	}
	syscall.Sync()
	var output bytes.Buffer
	server, finish := commands(strconv.Itoa(address.Port))
	server.Dir, server.Stdout, server.Stderr = work, &output, &output
	if err := server.Start(); err != nil {
		return err
	}
	took, err := postAll(address.String())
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
	return checkBodies(filepath.Join(work, "out"))
}

var httpFiller = strings.Repeat("penstock ", httpBodySize)[:httpBodySize-8]

func appendBody(to []byte, n int) []byte { return append(fmt.Appendf(to, "%08d", n), httpFiller...) }

// postAll writes requests by hand, to leave the cores to the server. Each client waits for a reply before its next request.
func postAll(address string) (time.Duration, error) {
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
			for n := next.Add(1) - 1; n < int64(httpRequests) && err == nil; n = next.Add(1) - 1 {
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
func checkBodies(dir string) error {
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
			if seen[n] || n >= httpRequests || !bytes.Equal(lines.Bytes(), appendBody(nil, n)) {
				err = fmt.Errorf("%s has a wrong or repeated line: %.40q", path, lines.Bytes())
			}
			seen[n] = true
		}
		if err := errors.Join(err, lines.Err(), file.Close()); err != nil {
			return err
		}
	}
	if err == nil && len(seen) != httpRequests {
		err = fmt.Errorf("%d of %d bodies were written", len(seen), httpRequests)
	}
	return err
}
