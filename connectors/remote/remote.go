// Package remote reads and writes the files of FTP and SFTP servers.
package remote

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"penstock/component"
	"penstock/component/origin"
	"penstock/connectors/internal/filesys"
)

// The components, each of which is the same for both protocols.
var (
	GetFTP    = getSpec(ftpProtocol)
	GetSFTP   = getSpec(sftpProtocol)
	ListFTP   = listSpec(ftpProtocol)
	ListSFTP  = listSpec(sftpProtocol)
	FetchFTP  = fetchSpec(ftpProtocol)
	FetchSFTP = fetchSpec(sftpProtocol)
	PutFTP    = putSpec(ftpProtocol)
	PutSFTP   = putSpec(sftpProtocol)

	// Specs declares the components of this package.
	Specs = []*component.Spec{GetFTP, GetSFTP, ListFTP, ListSFTP, FetchFTP, FetchSFTP, PutFTP, PutSFTP}
)

// protocol is what sets FTP and SFTP apart.
type protocol struct {
	name, scheme, port string
	// atOnce is how many files one connection can work on together.
	atOnce int
	// owners says that files have an owner and permissions.
	owners bool
	note   string
	// properties are read by newLogin.
	properties []component.Property
	nifi       origin.Rule
	newLogin   func(*server, *component.Config) (login, error)
}

// login makes a client of the connections that dial gives it.
type login func(dial func(address string) (net.Conn, error)) (client, error)

// client is one connection. Its paths are the server's. An error that is no refusal ends it.
type client interface {
	// home is where relative paths start.
	home() string
	ping() error
	list(dir string) ([]fs.DirEntry, error)
	// stat does not follow a symbolic link if it can tell one. It may take a directory for missing.
	stat(path string) (fs.FileInfo, error)
	checkDirectory(path string) error
	mkdir(path string) error
	syncDirectory(path string) error
	read(path string, size int64, out io.Writer) error
	write(path string, in io.Reader, m metadata) error
	// rename fails with fs.ErrExist if the name is taken, and is not to be replaced or cannot be in one step.
	rename(from, to string, replace bool) error
	remove(path string) error
}

func (p *protocol) allProperties(own ...[]component.Property) []component.Property {
	return slices.Concat([]component.Property{
		{Key: "hostname", Kind: component.Text, Required: true, Help: "The server's name or address."},
		{Key: "port", Kind: component.Count, Default: p.port, Help: "Its port."},
		{Key: "username", Kind: component.Text, Required: true, Help: "Who to log in as."},
		{Key: "password", Kind: component.Text, Sensitive: true, Help: "That user's password."},
	}, slices.Concat(own...), p.properties, []component.Property{
		{Key: "connection_timeout", Kind: component.Duration, Default: "30 sec", Help: "How long connecting and logging in may take."},
		{Key: "data_timeout", Kind: component.Duration, Default: "30 sec", Help: "How long the server may be silent before that counts as an outage."},
	})
}

// server is one account, and the connection to it that is kept from step to step.
type server struct {
	*protocol
	host, user                     string
	port                           int
	connectionTimeout, dataTimeout time.Duration
	// voucher is offered by a listing of the account with the same password.
	voucher string
	login   login
	link    *link
	// wantsHidden says that listings must have the names that start with a dot.
	wantsHidden bool
	// awaitsStalls keeps a file in its place until it is longestStall old.
	awaitsStalls bool
}

func newServer(p *protocol, config *component.Config) (*server, error) {
	return newServerAt(p, config, config.Text("hostname"), config.Count("port"), config.Text("username"))
}

func newServerAt(p *protocol, config *component.Config, host string, port int, user string) (_ *server, err error) {
	s := &server{
		protocol: p, host: strings.Trim(host, "[]"), port: port, user: user,
		connectionTimeout: config.Duration("connection_timeout"), dataTimeout: config.Duration("data_timeout"),
	}
	s.voucher = fmt.Sprintf("%x %s", sha256.Sum256([]byte(config.Text("password"))), s.URL(""))
	switch {
	case strings.ContainsAny(s.host, "/@ ") || strings.Count(s.host, ":") == 1:
		return nil, component.Invalid("hostname", "must be only a name or an address, with no scheme, user, port or path")
	case s.port > 65535:
		return nil, component.Invalid("port", "must be at most 65535")
	case s.connectionTimeout <= 0:
		return nil, component.Invalid("connection_timeout", "must be more than 0")
	case s.dataTimeout <= 0:
		return nil, component.Invalid("data_timeout", "must be more than 0")
	}
	s.login, err = p.newLogin(s, config)
	return s, err
}

func (s *server) address() string { return net.JoinHostPort(s.host, strconv.Itoa(s.port)) }

// homeDirectory stands for the directory that a login starts in, as in curl's URLs. Only the server knows its path.
const homeDirectory = "/~"

// Resolve takes a relative path to start at the home directory.
func (s *server) Resolve(name string) (string, error) {
	full := path.Clean(name)
	switch {
	case strings.Contains(name, "\x00") || s.scheme == "ftp" && strings.ContainsAny(name, "\r\n"):
		return "", fmt.Errorf("%q has a character that %s cannot carry in a path", name, s.name)
	case slices.Contains(strings.Split(strings.ReplaceAll(full, `\`, "/"), "/"), ".."):
		// A server on Windows takes a backslash for a slash.
		return "", fmt.Errorf("%q leads out of its directory; give the path from / instead", name)
	case path.IsAbs(full):
		return full, nil
	case full == "~" || strings.HasPrefix(full, "~/"):
		return "/" + full, nil
	}
	return path.Join(homeDirectory, full), nil
}

// asWritten undoes Resolve.
func asWritten(full string) string {
	relative, inside := filesys.Below(homeDirectory, full)
	switch {
	case !inside:
		return full
	case relative == "~" || strings.HasPrefix(relative, "~/"):
		return "~/" + relative
	}
	return relative
}

// URL has the user in it, since each may see other files.
func (s *server) URL(path string) string { return s.scheme + "://" + s.user + "@" + s.address() + path }

// trustedFor is how long after its last use a connection is taken to be open without asking.
const trustedFor = time.Second

// during lends the connection for one step, and makes it if need be.
func (s *server) during(ctx context.Context, step func(*link) error) (err error) {
	if l := s.link; l != nil {
		defer context.AfterFunc(ctx, l.hangUp)()
		if l.open.Err() != nil || time.Since(l.used) > trustedFor && l.client.ping() != nil {
			s.Idle()
		}
	}
	if s.link == nil {
		if s.link, err = s.connect(ctx); err != nil {
			return err
		}
		defer context.AfterFunc(ctx, s.link.hangUp)()
	}
	err = step(s.link)
	s.link.used = time.Now()
	return err
}

// Idle closes the connection, as servers allow each user only a few.
func (s *server) Idle() {
	if s.link != nil {
		s.link.hangUp()
		s.link = nil
	}
}

func (s *server) Stop() { s.Idle() }

// outage keeps only the text of its cause, which must not pass for the state of a file.
func (s *server) outage(cause error) error {
	return component.Outage(fmt.Errorf("%s: %s", s.URL(""), cause.Error()))
}
