package control

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// longestPath is what every system allows for a socket.
const longestPath = 100

// atSocket calls use with a path of the socket that is short enough. The socket lies in the scratch
// directory, which only its owner may enter and which each start empties.
func atSocket[T any](dir string, use func(path string) (T, error)) (none T, _ error) {
	const name = "control.sock"
	scratch, err := filepath.Abs(filepath.Join(dir, "scratch"))
	if err != nil {
		return none, err
	}
	if len(scratch)+len(name) < longestPath {
		return use(filepath.Join(scratch, name))
	}
	parent := os.TempDir()
	if len(parent) > longestPath/2 {
		parent = "/tmp"
	}
	private, err := os.MkdirTemp(parent, "penstock-")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(private)
	link := filepath.Join(private, "d")
	if err := os.Symlink(scratch, link); err != nil {
		return none, err
	}
	return use(filepath.Join(link, name))
}

func dial(ctx context.Context, dir string) (net.Conn, error) {
	return atSocket(dir, func(path string) (net.Conn, error) {
		return (&net.Dialer{Timeout: patience}).DialContext(ctx, "unix", path)
	})
}

// Listen takes commands from other processes until stop is called, which must precede closing the repository.
// If the file system has no sockets, it says so in the log.
func Listen(host Host, log *slog.Logger) (stop func()) {
	listener, err := atSocket(host.Repo.Dir(), func(path string) (net.Listener, error) { return net.Listen("unix", path) })
	if err != nil {
		log.Warn("the commands queue, lineage and provenance cannot reach this process", "error", err)
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				running.Go(func() { serve(ctx, host, conn) })
			} else if ctx.Err() == nil {
				time.Sleep(100 * time.Millisecond) // as when out of file descriptors
			}
		}
	})
	return func() {
		cancel()
		_ = listener.Close()
		running.Wait()
	}
}

func serve(ctx context.Context, host Host, conn net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	in, out, last := gob.NewDecoder(conn), frameWriter{gob.NewEncoder(conn)}, frame{Last: true}
	var name string
	if in.Decode(&name) != nil {
		return
	}
	err := fmt.Errorf("the running Penstock is another release, and does not know this %s command", name)
	if read := commands[name]; read != nil {
		if run, unreadable := read(in); unreadable == nil {
			go func() {
				_, _ = io.Copy(io.Discard, conn) // until the caller has gone
				cancel()
			}()
			err = contained(ctx, run, host, out)
		}
	}
	if err != nil {
		last.Error = err.Error()
	}
	_ = out.Encode(last)
}

// contained keeps a fault in a command from ending the flow.
func contained(ctx context.Context, run work, host Host, out io.Writer) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return run(ctx, host, out)
}

type frameWriter struct{ *gob.Encoder }

func (w frameWriter) Write(data []byte) (int, error) {
	if err := w.Encode(frame{Output: data}); err != nil {
		return 0, err
	}
	return len(data), nil
}
