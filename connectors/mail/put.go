package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"penstock/component"
	"penstock/connectors/tlscontext"
	"penstock/records"
)

// PutEmail declares the processor.
var PutEmail = &component.Spec{
	Type:       "PutEmail",
	NiFi:       nifiPutEmail,
	Summary:    "Sends a mail for each FlowFile, by SMTP.",
	Tags:       []string{"email", "mail", "smtp", "put", "notify"},
	External:   true,
	Concurrent: true,
	Notes: []string{
		"At least once: a mail that was under way at a crash, or when the connection broke, is sent again with the same `Message-ID`.",
		"A mail goes to all of its recipients or to none. A permanent refusal (5xx) fails the FlowFile. After a temporary one (4xx) it stays queued, and others overtake it. After a failed login or a certificate that is not trusted, all stay queued.",
		"A `${}` gives one address at most, cannot start a header line, and is escaped in an HTML `message`. See [mail](../mail.md).",
	},
	Properties: []component.Property{
		{Key: "smtp_hostname", Kind: component.Text, Required: true, Help: "The mail server."},
		{Key: "smtp_port", Kind: component.Count, Default: "25", Help: "Its port."},
		{Key: "smtp_username", Kind: component.Text, TakesSecrets: true, Help: "The user to log in as, by PLAIN, LOGIN or CRAM-MD5."},
		{Key: "smtp_password", Kind: component.Text, Sensitive: true, Help: "The user's password."},
		{Key: "smtp_auth", Kind: component.Bool, Default: "true", Help: "Log in, if there is a user."},
		{
			Key: "smtp_start_tls", OlderKeys: []string{"SMTP TLS"}, Kind: component.Bool,
			Help: "`true` insists on STARTTLS, and `false` never uses it. If not set, it is used when offered, and insisted on for a login or with `ssl_context_service`.",
		},
		{Key: "smtp_implicit_tls", Kind: component.Bool, Help: "Begin the connection with TLS. By default, only on port 465."},
		{Key: "allow_password_in_clear", Kind: component.Bool, Default: "false", Help: "Log in although `smtp_start_tls` is `false`."},
		tlscontext.Property,
		{Key: "timeout", Kind: component.Duration, Default: "1 min", Help: "How long the server may take to answer. For the end of a message it has five times that."},
		{Key: "from", Kind: component.Expression, Required: true, Help: "The sender, as `name@example.org` or `Name <name@example.org>`."},
		{Key: "to", Kind: component.Expression, Help: "Recipients, with commas between them."},
		{Key: "cc", Kind: component.Expression, Help: "Recipients of a copy."},
		{Key: "bcc", Kind: component.Expression, Help: "Recipients whom the message does not name."},
		{Key: "reply_to", Kind: component.Expression, Help: "Where replies go."},
		{Key: "allow_address_lists", Kind: component.Bool, Default: "false", Help: "Let a `${}` that stands alone between commas give several addresses."},
		{Key: "subject", Kind: component.Expression, Default: "Message from Penstock", Help: "The subject. Line ends in it become blanks."},
		{Key: "message", Kind: component.Expression, Help: "The body."},
		{Key: "content_type", Kind: component.Expression, Default: "text/plain", Check: component.IfConstant(parseBodyType), Help: "The type of the body, such as `text/html`. It is sent in UTF-8."},
		{Key: "flowfile_content_as_message", OlderKeys: []string{"email-ff-content-as-message"}, Kind: component.Bool, Default: "false", Help: "The content is the body, unescaped, in place of `message`."},
		inputCharset(),
		{Key: "attach_file", Kind: component.Bool, Default: "false", Help: "Attach the content, with its `filename` and `mime.type`."},
		{Key: "include_all_attributes_in_message", Kind: component.Bool, Default: "false", Help: "List the attributes below the body."},
		{
			Key: "attributes_to_send_as_headers_regular_expression", OlderKeys: []string{"attribute-name-regex"}, Kind: component.Regexp,
			Help: "Attributes whose names match become headers; never `To`, `Bcc` or another that names people, nor `Subject`, `Date`, `Message-ID` or those of MIME.",
		},
		{Key: "smtp_x_mailer_header", Kind: component.Expression, Default: "Penstock", Help: "The header `X-Mailer`."},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "The server has accepted the mail."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "No mail could be made of it, or the server refused it for good."},
	},
	NewProcessor: newSender,
}

func inputCharset() component.Property {
	p := records.CharsetProperty("That of the content, when it is the body.")
	p.Key, p.OlderKeys = "input_character_set", nil
	return p
}

type sender struct {
	composer
	server
	// connection is kept while there is work.
	connection *connection
	backlog    backlog
}

func newSender(config *component.Config) (_ component.Processor, err error) {
	p := &sender{composer: composer{
		subject: config.Template("subject"), mailer: config.Template("smtp_x_mailer_header"),
		contentType: config.Template("content_type"), body: config.Template("message"),
		asHeaders:     config.Pattern("attributes_to_send_as_headers_regular_expression"),
		contentAsBody: config.Bool("flowfile_content_as_message"), attach: config.Bool("attach_file"),
		attributes: config.Bool("include_all_attributes_in_message"), charset: records.Charset(config.Text("input_character_set")),
	}}
	for _, field := range []struct {
		key  string
		list *addressList
	}{{"from", &p.from}, {"to", &p.to}, {"cc", &p.cc}, {"bcc", &p.bcc}, {"reply_to", &p.replyTo}} {
		if *field.list, err = newAddressList(config, field.key); err != nil {
			return nil, err
		}
	}
	if len(p.to.entries)+len(p.cc.entries)+len(p.bcc.entries) == 0 {
		return nil, component.Invalid("to", "is required, unless cc or bcc is set")
	}
	if p.contentAsBody && p.body != nil {
		return nil, component.Invalid("message", "has no effect with flowfile_content_as_message; remove one")
	}
	p.server, err = newServer(config)
	return p, err
}

func newServer(config *component.Config) (s server, err error) {
	host, port := strings.Trim(config.Text("smtp_hostname"), "[] "), config.Count("smtp_port")
	trust := tlscontext.From(config)
	s = server{
		address: net.JoinHostPort(host, strconv.Itoa(port)), timeout: config.Duration("timeout"),
		tls: cmp.Or(trust.Client(), &tls.Config{MinVersion: tls.VersionTLS12}),
	}
	if s.tls.ServerName = host; config.Bool("smtp_auth") {
		s.user, s.password = config.Text("smtp_username"), config.Text("smtp_password")
	}
	switch {
	case config.Bool("smtp_implicit_tls"), port == 465 && !config.Has("smtp_implicit_tls"):
		s.encryption = implicitTLS
	case config.Has("smtp_start_tls") && !config.Bool("smtp_start_tls"):
		s.encryption = noTLS
	case config.Bool("smtp_start_tls"), s.user != "", trust != nil:
		s.encryption = startTLS
	}
	switch {
	case strings.ContainsAny(host, "/ ") || strings.Count(host, ":") == 1:
		err = component.Invalid("smtp_hostname", "%q is not just a host; the port goes in smtp_port", host)
	case port > 65535:
		err = component.Invalid("smtp_port", "%d is not a port", port)
	case s.timeout <= 0:
		err = component.Invalid("timeout", "must be more than 0")
	case s.user == "" && s.password != "":
		err = component.Invalid("smtp_username", "is required with smtp_password")
	case s.user != "" && s.password == "":
		err = component.Invalid("smtp_password", "is required with smtp_username")
	case s.user != "" && s.encryption == noTLS && !config.Bool("allow_password_in_clear"):
		err = component.Invalid("smtp_start_tls", "false would send the password in clear; remove it, or set allow_password_in_clear")
	}
	return s, err
}

func (p *sender) Start(env component.Env) error {
	p.processorID = env.ID
	return nil
}

func (p *sender) Idle() { p.Stop() }

func (p *sender) Stop() {
	if p.connection != nil {
		p.connection.quit()
		p.connection = nil
	}
}

// Sated implements component.Waiter.
func (p *sender) Sated() bool { return p.backlog.full() }

func (p *sender) Reset() { p.backlog = nil }

// Process takes one FlowFile, since a step that is undone would send all the others again.
func (p *sender) Process(ctx context.Context, s component.Session) error {
	f, delay, err := p.backlog.next(s)
	if err == nil && f != nil {
		err = p.try(ctx, s, f, delay)
	}
	p.backlog.wakeWhenDue(s)
	return err
}

func (p *sender) try(ctx context.Context, s component.Session, f *component.FlowFile, waited time.Duration) error {
	l, err := p.compose(f)
	if err != nil {
		s.Fail(f, err)
		return nil
	}
	if err := s.Sync(nil); err != nil {
		return err
	}
	if err = p.deliver(ctx, l, func(w io.Writer) error { return p.write(w, l, s, f) }); err == nil {
		f.Event = component.Event{Kind: component.EventSend, Detail: "mailto:" + l.recipients[0]}
		s.Transfer(f, component.Success)
		return nil
	}
	switch err = fmt.Errorf("sending to the mail server %s: %w", p.address, err); {
	case errors.As(err, new(deferral)):
		s.Report(fmt.Errorf("%w; this mail stays queued, and is tried again in %s", err, p.backlog.add(s, f, waited)))
	case component.IsOutage(err):
		return err
	default:
		s.Fail(f, err)
	}
	return nil
}

func (p *sender) deliver(ctx context.Context, l *letter, write func(io.Writer) error) (err error) {
	kept := p.connection != nil
	if !kept {
		if p.connection, err = p.dial(ctx); err != nil {
			return component.Outage(err)
		}
	}
	if err = p.connection.send(ctx, l, write); err == nil {
		return nil
	}
	_ = p.connection.wire.Close()
	// Servers close a connection that has rested, or has carried many messages.
	if p.connection = nil; kept && errors.Is(err, errStale) {
		return p.deliver(ctx, l, write)
	}
	return err
}
