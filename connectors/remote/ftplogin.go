package remote

import (
	"bufio"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"

	"github.com/jlaffaye/ftp"

	"penstock/component"
	"penstock/connectors/tlscontext"
)

const explicitTLS, implicitTLS, noTLS = "explicit", "implicit", "none"

var ftpProperties = []component.Property{
	{
		Key: "tls", Kind: component.Choice, Default: explicitTLS, Choices: []string{explicitTLS, implicitTLS, noTLS},
		Help: "FTPS that starts with `AUTH TLS`; FTPS from the first byte, usually on port 990; or plain FTP, where the password and the files travel in the clear.",
	},
	tlscontext.Property,
}

type ftpLogin struct {
	*server
	password, mode string
	certificates   *tlscontext.Context
	// details outlasts the connections.
	details detailCache
}

func newFTPLogin(s *server, config *component.Config) (login, error) {
	l := &ftpLogin{server: s, password: config.Text("password"), mode: config.Text("tls"), certificates: tlscontext.From(config), details: detailCache{}}
	if l.mode == noTLS && l.certificates != nil {
		return nil, component.Invalid(tlscontext.Property.Key, "has no effect if tls is none")
	}
	return l.login, nil
}

func (l *ftpLogin) login(dial func(string) (net.Conn, error)) (client, error) {
	// Transfers go to the address of the control connection, whichever the server names.
	conn, err := ftp.Dial(l.address(), append(l.transport(dial), ftp.DialWithForceListHidden(l.wantsHidden), ftp.DialWithWritingMDTM(true))...)
	if reply := new(textproto.Error); l.mode == explicitTLS && errors.As(err, &reply) && reply.Code >= 500 {
		return nil, fmt.Errorf("the server does not offer TLS (%w); to send the password and the files in the clear, set tls: none", err)
	}
	if err == nil {
		err = conn.Login(l.user, l.password)
	}
	var reply *textproto.Error
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return nil, fmt.Errorf("%w; hostname must be a name in the server's certificate, and that certificate or its authority's must be "+
			"the system's, or the truststore_filename of an ssl_context_service", err)
	case errors.As(err, &reply) && reply.Code == ftp.StatusNotLoggedIn:
		return nil, fmt.Errorf("the login was refused; check username and password (%w)", err)
	case err != nil:
		return nil, err
	}
	start, err := conn.CurrentDir()
	return &ftpClient{conn: conn, start: start, details: l.details}, err
}

func (l *ftpLogin) transport(dial func(string) (net.Conn, error)) []ftp.DialOption {
	config := cmp.Or(l.certificates.Client(), &tls.Config{MinVersion: tls.VersionTLS12})
	// Servers want each transfer to resume the session of its control connection.
	config.ServerName, config.ClientSessionCache = l.host, tls.NewLRUClientSessionCache(1)
	dialed := false
	options := []ftp.DialOption{ftp.DialWithDialFunc(func(_, address string) (net.Conn, error) {
		isControl := !dialed
		dialed = true
		conn, err := dial(address)
		switch {
		case err != nil || l.mode == noTLS || isControl && l.mode == explicitTLS:
			return conn, err
		case isControl:
			return tls.Client(conn, config), nil
		}
		return &transferConn{Conn: tls.Client(&bufferedConn{conn, bufio.NewReaderSize(conn, 128<<10)}, config), socket: conn}, nil
	})}
	switch l.mode {
	case explicitTLS:
		return append(options, ftp.DialWithExplicitTLS(config))
	case implicitTLS:
		return append(options, ftp.DialWithTLS(config))
	}
	return options
}

// bufferedConn spares TLS a system call for each record.
type bufferedConn struct {
	net.Conn
	in *bufio.Reader
}

func (c *bufferedConn) Read(buffer []byte) (int, error) { return c.in.Read(buffer) }

// transferConn reads what the server has sent, such as session tickets, before it ends an upload.
// Closing with unread bytes resets the connection, and the server loses the end of the file.
type transferConn struct {
	*tls.Conn
	socket     net.Conn
	isDownload bool
}

func (c *transferConn) Read(buffer []byte) (int, error) {
	c.isDownload = true
	return c.Conn.Read(buffer)
}

func (c *transferConn) Close() error {
	if !c.isDownload && c.CloseWrite() == nil {
		if socket, can := c.socket.(interface{ CloseWrite() error }); can {
			_ = socket.CloseWrite()
		}
		_, _ = io.Copy(io.Discard, c.Conn)
	}
	// The server's reply tells how the transfer went, and it may have hung up already.
	_ = c.Conn.Close()
	return nil
}
