package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/smtp"
	"net/textproto"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"penstock/component"
)

// encryption is how a connection comes to use TLS.
type encryption int

const (
	ifOffered encryption = iota
	startTLS
	implicitTLS
	noTLS
)

// server says how to reach one.
type server struct {
	address        string
	user, password string
	encryption     encryption
	tls            *tls.Config
	timeout        time.Duration
}

// connection has greeted the server and logged in.
type connection struct {
	*smtp.Client
	wire *wire
}

// wire gives each exchange a deadline, and bounds what the server may answer.
type wire struct {
	net.Conn
	timeout time.Duration
	// heard counts the bytes since the last write.
	heard int
	// broken tells a fault of the network from one of the content.
	broken bool
}

const maxReply = 1 << 20

func (w *wire) Write(p []byte) (n int, err error) {
	w.heard = 0
	if err = w.SetDeadline(time.Now().Add(w.timeout)); err == nil {
		n, err = w.Conn.Write(p)
	}
	w.broken = w.broken || err != nil
	return n, err
}

func (w *wire) Read(p []byte) (int, error) {
	if w.heard > maxReply {
		return 0, errors.New("the server's reply does not end")
	}
	n, err := w.Conn.Read(p)
	w.heard += n
	return n, err
}

// abortWith closes the connection if ctx ends before stop is called.
func (w *wire) abortWith(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = w.Close() })
}

func (s *server) dial(ctx context.Context) (*connection, error) {
	conn, err := (&net.Dialer{Timeout: s.timeout}).DialContext(ctx, "tcp", s.address)
	if err != nil {
		return nil, err
	}
	c := &connection{wire: &wire{Conn: conn, timeout: s.timeout}}
	defer c.wire.abortWith(ctx)()
	_ = conn.SetDeadline(time.Now().Add(s.timeout)) // fails only if it is closed
	if err := s.open(c); err != nil {
		_ = conn.Close()
		if errors.As(err, new(*tls.CertificateVerificationError)) {
			err = fmt.Errorf("%w; name its authority in an ssl_context_service, and the host as its certificate does", err)
		}
		return nil, err
	}
	return c, nil
}

func (s *server) open(c *connection) (err error) {
	var conn net.Conn = c.wire
	if s.encryption == implicitTLS {
		conn = tls.Client(conn, s.tls)
	}
	if c.Client, err = smtp.NewClient(conn, s.tls.ServerName); errors.Is(err, os.ErrDeadlineExceeded) && s.encryption != implicitTLS {
		return fmt.Errorf("no greeting: %w; a port that starts with TLS needs smtp_implicit_tls", err)
	} else if err != nil {
		return err
	}
	name, _ := os.Hostname()
	if err := c.Hello(cmp.Or(name, "localhost")); err != nil {
		return err
	}
	switch offered, _ := c.Extension("STARTTLS"); {
	case s.encryption == implicitTLS || s.encryption == noTLS:
	case offered:
		if err := c.StartTLS(s.tls); err != nil {
			return fmt.Errorf("STARTTLS: %w", err)
		}
	case s.encryption == startTLS:
		return errors.New("it does not offer STARTTLS, so nothing was sent; use a port that does, often 587, or set smtp_start_tls: false")
	}
	if s.user == "" {
		return nil
	}
	return s.logIn(c)
}

func (s *server) logIn(c *connection) error {
	_, offered := c.Extension("AUTH")
	mechanisms := strings.Fields(strings.ToUpper(offered))
	var auth smtp.Auth
	switch {
	case slices.Contains(mechanisms, "PLAIN"):
		auth = &scripted{mechanism: "PLAIN", first: []byte("\x00" + s.user + "\x00" + s.password)}
	case slices.Contains(mechanisms, "LOGIN"):
		auth = &scripted{mechanism: "LOGIN", answers: []string{s.user, s.password}}
	case slices.Contains(mechanisms, "CRAM-MD5"):
		auth = smtp.CRAMMD5Auth(s.user, s.password)
	default:
		return fmt.Errorf("it offers no login by password (AUTH %s); remove smtp_username if it needs none", cmp.Or(offered, "is absent"))
	}
	err := c.Auth(auth)
	if reply := replyIn(err); reply != nil {
		// Its text may quote what was sent.
		return fmt.Errorf("the login was refused with code %d; check smtp_username and smtp_password", reply.Code)
	}
	return err
}

// scripted is a login that does not depend on the server's challenges. Whether it may be in clear has been decided before.
type scripted struct {
	mechanism string
	first     []byte
	answers   []string
}

func (a *scripted) Start(*smtp.ServerInfo) (string, []byte, error) { return a.mechanism, a.first, nil }

func (a *scripted) Next(_ []byte, more bool) (answer []byte, _ error) {
	if !more {
		return nil, nil
	} else if len(a.answers) == 0 {
		return nil, errors.New("the server asks for more than a name and a password")
	}
	answer, a.answers = []byte(a.answers[0]), a.answers[1:]
	return answer, nil
}

func replyIn(err error) (reply *textproto.Error) {
	errors.As(err, &reply)
	return reply
}

// errStale is an outage before anything of the message was sent.
var errStale = errors.New("the connection broke")

// send delivers to all recipients or to none. After an error, which is an outage unless the message is at fault,
// the connection must be closed; that is what makes the server discard an unfinished message.
func (c *connection) send(ctx context.Context, l *letter, write func(io.Writer) error) error {
	defer c.wire.abortWith(ctx)()
	if err := c.admits(l); err != nil {
		return err
	}
	if err := c.Mail(l.sender); err != nil {
		if reply := replyIn(err); reply == nil || reply.Code == 421 {
			return component.Outage(fmt.Errorf("%w: %w", errStale, err))
		}
		return judge(err, "the sender "+l.sender)
	}
	for i, recipient := range l.recipients {
		if slices.Contains(l.recipients[:i], recipient) {
			continue
		}
		err := c.Rcpt(recipient)
		if reply := replyIn(err); reply != nil && reply.Code == 452 && i > 0 && (strings.HasPrefix(reply.Msg, "4.5.3") || strings.Contains(strings.ToLower(reply.Msg), "too many")) {
			return fmt.Errorf("it takes only %d recipients for one message, so none got it: %w", i, err)
		} else if err != nil {
			return judgeMail(err, "the recipient "+recipient+", so none got the message")
		}
	}
	data, err := c.Data()
	if err != nil {
		return judge(err, "the message")
	}
	if err := write(data); err != nil && c.wire.broken {
		return component.Outage(err)
	} else if err != nil {
		return err
	}
	// A server may scan the message before it answers, and giving up now would send it twice.
	c.wire.timeout *= patienceAtEnd
	defer func() { c.wire.timeout /= patienceAtEnd }()
	return judgeMail(data.Close(), "the message")
}

const patienceAtEnd = 5

func (c *connection) admits(l *letter) error {
	_, text := c.Extension("SIZE")
	if limit, _ := strconv.ParseInt(text, 10, 64); limit > 0 && l.leastSize > limit {
		return fmt.Errorf("it takes messages of up to %d bytes, and this one has more than %d; compress or split the content", limit, l.leastSize)
	}
	if international, _ := c.Extension("SMTPUTF8"); !international && !isASCII(l.sender+strings.Join(l.recipients, "")) {
		return errors.New("it takes only addresses in ASCII")
	}
	return nil
}

// judge takes a permanent refusal for a fault of the message, unless it asks for TLS or a login.
func judge(err error, what string) error {
	reply := replyIn(err)
	switch {
	case err == nil:
		return nil
	case reply == nil:
		return component.Outage(err)
	}
	err = fmt.Errorf("it refused %s: %d %.500s", what, reply.Code, oneLine(reply.Msg))
	if reply.Code/100 != 5 || reply.Code == 530 {
		return component.Outage(err)
	}
	return err
}

// judgeMail is judge for a reply to a recipient or to the message. Only 421 says that the server itself is away.
func judgeMail(err error, what string) error {
	if reply := replyIn(err); reply != nil && reply.Code/100 == 4 && reply.Code != 421 {
		return deferral{judge(err, what)}
	}
	return judge(err, what)
}

// quit takes leave, without waiting long.
func (c *connection) quit() {
	c.wire.timeout = min(c.wire.timeout, time.Second)
	_ = c.Quit()
	_ = c.wire.Close()
}
