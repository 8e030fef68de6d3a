package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path"
	"sync/atomic"
	"time"

	"penstock/connectors/internal/filesys"
)

// link is a logged-in connection. Its errors are marked as outages unless they are one file's.
type link struct {
	*server
	client client
	// open ends with hangUp, which closes all of the client's sockets.
	open   context.Context
	hangUp func()
	used   time.Time
	// silent says that a socket has timed out, which the libraries report as a lost connection.
	silent atomic.Bool
}

func (s *server) connect(ctx context.Context) (_ *link, err error) {
	l := &link{server: s}
	l.open, l.hangUp = context.WithCancel(context.Background())
	limit, cancel := context.WithTimeout(ctx, s.connectionTimeout)
	defer cancel()
	spare := context.AfterFunc(limit, l.hangUp)
	if l.client, err = s.login(l.dial); !spare() {
		err = fmt.Errorf("not logged in after the connection_timeout of %s", s.connectionTimeout)
	}
	if err != nil {
		l.hangUp()
		return nil, s.outage(err)
	}
	return l, nil
}

// timedConn lets a transfer take any time while it moves.
type timedConn struct {
	net.Conn
	link    *link
	release func() bool
}

func (l *link) dial(address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: l.connectionTimeout}).DialContext(l.open, "tcp", address)
	if err != nil {
		return nil, err
	}
	return &timedConn{conn, l, context.AfterFunc(l.open, func() { _ = conn.Close() })}, nil
}

// timed renews both deadlines: SSH is reading all the time, and its wait starts anew with each request.
func (c *timedConn) timed(transfer func([]byte) (int, error), buffer []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.link.dataTimeout))
	n, err := transfer(buffer)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.link.silent.Store(true)
		c.link.hangUp()
	}
	return n, err
}

func (c *timedConn) Read(buffer []byte) (int, error)  { return c.timed(c.Conn.Read, buffer) }
func (c *timedConn) Write(buffer []byte) (int, error) { return c.timed(c.Conn.Write, buffer) }

func (c *timedConn) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

func (c *timedConn) Close() error {
	c.release()
	return c.Conn.Close()
}

// refusal is the answer of a working server about one path. Its kind may be nil.
type refusal struct {
	message string
	kind    error
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

var errTaken = refusal{"the name is taken", fs.ErrExist}

func isRefusal(err error) bool { return errors.As(err, new(refusal)) }

// judge is for each error of the client.
func (l *link) judge(err error) error {
	if err == nil || isRefusal(err) {
		return err
	}
	if l.hangUp(); l.silent.Load() {
		err = fmt.Errorf("no answer within the data_timeout of %s", l.dataTimeout)
	}
	return l.outage(err)
}

// onServer turns a resolved path into the server's.
func (l *link) onServer(full string) string {
	if relative, inside := filesys.Below(homeDirectory, full); inside {
		return path.Join(l.client.home(), relative)
	}
	return full
}

func (l *link) stat(full string) (fs.FileInfo, error) {
	info, err := l.client.stat(l.onServer(full))
	return info, l.judge(err)
}

func (l *link) remove(full string) error { return l.judge(l.client.remove(l.onServer(full))) }

func (l *link) checkDirectory(full string) error {
	return l.judge(l.client.checkDirectory(l.onServer(full)))
}

func (l *link) makeDirectories(full string) error {
	err := l.checkDirectory(full)
	if !errors.Is(err, fs.ErrNotExist) || full == "/" || full == homeDirectory {
		return err
	}
	if err := l.makeDirectories(path.Dir(full)); err != nil {
		return err
	}
	// Another may have made it meanwhile.
	if err = l.judge(l.client.mkdir(l.onServer(full))); err != nil && l.checkDirectory(full) != nil {
		return fmt.Errorf("making directory %s: %w", full, err)
	}
	return nil
}

// refuseLinks checks the directories on the way from base to a subdirectory, as far as they exist.
func (l *link) refuseLinks(base, relative string) error {
	if relative == "." {
		return nil
	}
	if err := l.refuseLinks(base, path.Dir(relative)); err != nil {
		return err
	}
	switch info, err := l.stat(path.Join(base, relative)); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		return fmt.Errorf("%s is a symbolic link, which could lead out of %s", path.Join(base, relative), base)
	}
	return nil
}

func (l *link) rename(from, to string, replace bool) error {
	from, to = l.onServer(from), l.onServer(to)
	err := l.client.rename(from, to, replace)
	if !replace || !errors.Is(err, fs.ErrExist) {
		return l.judge(err)
	}
	// The old file is set aside rather than removed, in case the new one cannot take its place.
	aside := path.Join(path.Dir(to), fmt.Sprint(filesys.StagingPrefix, "replaced-", time.Now().UnixNano()))
	if err := l.client.rename(to, aside, false); err != nil {
		return l.judge(err)
	}
	if err = l.client.rename(from, to, false); err != nil {
		_ = l.judge(l.client.rename(aside, to, false))
	} else {
		_ = l.judge(l.client.remove(aside))
	}
	return l.judge(err)
}
