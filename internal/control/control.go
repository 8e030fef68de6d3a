// Package control runs commands on a data directory: in the process that has it open, or else in this one.
package control

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"time"

	"penstock/internal/engine"
	"penstock/internal/live"
	"penstock/repo"
)

// Host is what a command works on.
type Host struct {
	Repo *repo.Repo
	// Engine is nil if no flow is running, and Service unless it is served.
	Engine  *engine.Engine
	Service *live.Service
}

// Command is work that is asked for with a Request, which must suit encoding/gob, and that prints its result.
type Command[Request any] struct {
	name string
	run  func(context.Context, Host, *Request, io.Writer) error
}

// work is a command with its request.
type work func(context.Context, Host, io.Writer) error

var commands = map[string]func(*gob.Decoder) (work, error){}

// Declare makes a command known to the socket. Call it while packages are initialized.
func Declare[Request any](name string, run func(context.Context, Host, *Request, io.Writer) error) Command[Request] {
	commands[name] = func(in *gob.Decoder) (work, error) {
		request := new(Request)
		return func(ctx context.Context, host Host, out io.Writer) error { return run(ctx, host, request, out) }, in.Decode(request)
	}
	return Command[Request]{name, run}
}

// Client reaches a data directory. It must be closed.
type Client struct {
	dir string
	// own is set if no other process has the directory open.
	own *repo.Repo
}

// patience covers a process that is starting or stopping, and another short command.
const patience = 5 * time.Second

// Connect finds the process that has a data directory open, or else opens it.
func Connect(ctx context.Context, dir string) (*Client, error) {
	if !repo.Exists(dir) {
		return nil, fmt.Errorf("there is no data directory at %s that this user can read; name it with --data", dir)
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		if conn, err := dial(ctx, dir); err == nil {
			return &Client{dir: dir}, conn.Close()
		}
		own, err := repo.Open(ctx, dir, repo.Options{Log: slog.New(slog.NewTextHandler(os.Stderr, nil))})
		if err == nil {
			return &Client{dir: dir, own: own}, nil
		} else if !errors.Is(err, repo.ErrInUse) || time.Now().After(deadline) {
			return nil, err
		}
	}
}

// Close releases the directory.
func (c *Client) Close() error {
	if c.own == nil {
		return nil
	}
	return c.own.Close()
}

// Once is Call with a Client of its own.
func (c Command[Request]) Once(ctx context.Context, dir string, request *Request, out io.Writer) error {
	client, err := Connect(ctx, dir)
	if err != nil {
		return err
	}
	return errors.Join(c.Call(ctx, client, request, out), client.Close())
}

// Call runs the command.
func (c Command[Request]) Call(ctx context.Context, client *Client, request *Request, out io.Writer) error {
	if client.own != nil {
		return c.run(ctx, Host{Repo: client.own}, request, out)
	}
	conn, err := dial(ctx, client.dir)
	if err != nil {
		return fmt.Errorf("reaching the running Penstock: %w", err)
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	send := gob.NewEncoder(conn)
	_ = errors.Join(send.Encode(c.name), send.Encode(request)) // the reply, or its lack, says more
	return receive(conn, out)
}

// frame is a piece of a command's output, or its end.
type frame struct {
	Output []byte
	Last   bool
	Error  string
}

func receive(conn net.Conn, out io.Writer) error {
	in := gob.NewDecoder(conn)
	for f := (frame{}); ; f.Output = f.Output[:0] {
		switch err := in.Decode(&f); {
		case err != nil:
			return errors.New("the command was broken off before the running Penstock had answered")
		case f.Error != "":
			return errors.New(f.Error)
		case f.Last:
			return nil
		}
		if _, err := out.Write(f.Output); err != nil {
			return err
		}
	}
}
