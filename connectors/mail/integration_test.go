//go:build integration

package mail_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/connectors/mail"
	"penstock/connectors/tlscontext"
	"penstock/internal/deliverytest"
	"penstock/internal/servers"
)

type postOffice struct {
	*servers.SMTP
	t    *testing.T
	seen int
}

func newPostOffice(t *testing.T, options servers.Options) *postOffice {
	t.Parallel()
	return &postOffice{SMTP: servers.ForTest(t, servers.StartSMTP, options), t: t}
}

// sender has a login and trusts the server. A nil value removes a property.
func (o *postOffice) sender(address string, more properties) *componenttest.Runner {
	host, port, _ := net.SplitHostPort(address)
	all := properties{
		"smtp_hostname": host, "smtp_port": port, "smtp_username": servers.User, "smtp_password": servers.Password,
		"ssl_context_service": componenttest.Service(o.t, tlscontext.Service, properties{"truststore_filename": o.Certificates.Authority}),
		"from":                "flow@example.org", "to": "ann@example.org",
	}
	maps.Copy(all, more)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	return componenttest.New(o.t, mail.PutEmail, all)
}

// expect returns the mails that have arrived since the last call.
func (o *postOffice) expect(count int) []servers.Mail {
	o.t.Helper()
	all, err := o.Mails()
	if err != nil || len(all)-o.seen != count {
		o.t.Fatalf("%d mails arrived, not %d: %v", len(all)-o.seen, count, err)
	}
	o.seen = len(all)
	return all[len(all)-count:]
}

func (o *postOffice) send(r *componenttest.Runner, content string, attributes ...string) servers.Mail {
	o.t.Helper()
	r.Enqueue(content, attributes...)
	r.Run()
	r.Expect("success", content)
	return o.expect(1)[0]
}

func (o *postOffice) expectFailure(r *componenttest.Runner, cause, content string, attributes ...string) {
	o.t.Helper()
	r.Enqueue(content, attributes...)
	r.Run()
	contains(o.t, r.Expect("failure", content)[0].Get("error.message"), cause)
	o.expect(0)
}

func (o *postOffice) expectOutage(r *componenttest.Runner, cause string) {
	o.t.Helper()
	r.Enqueue("")
	err := r.TryRun()
	if !component.IsOutage(err) {
		o.t.Fatalf("want an outage, got %v", err)
	}
	contains(o.t, err.Error(), cause)
	o.expect(0)
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("got %.300q, want %.300q", got, want)
	}
}

func TestMessages(t *testing.T) {
	o := newPostOffice(t, servers.Options{})
	content := make([]byte, 300_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	subject := strings.Repeat("Größe 大小 ", 20) + "end"
	m := o.send(o.sender(o.Addr, properties{
		"to": `"Doe, Jo" <jo@example.org>, ${name} <${user}@bücher.example>`, "cc": "jo@example.org", "bcc": "hidden@example.org", "reply_to": "help@example.org",
		"subject": "${subject}", "message": "Hello ${name}\n.\n.. bye", "attach_file": "true",
	}), string(content), "subject", subject, "name", "Zoë, B.", "user", "zoe", "filename", "dir/Übersicht 1.bin", "mime.type", "image/png")
	equal(t, m.Recipients, []string{"jo@example.org", "zoe@xn--bcher-kva.example", "hidden@example.org"})
	equal(t, m.Headers["to"][0], `"Doe, Jo" <jo@example.org>, "Zoë, B." <zoe@xn--bcher-kva.example>`)
	equal(t, m.Headers["subject"][0], subject)
	equal(t, m.Headers["reply-to"][0], "help@example.org")
	equal(t, m.Parts[0].Content, "Hello Zoë, B.\r\n.\r\n.. bye")
	equal(t, []string{m.Parts[1].Type, m.Parts[1].Filename, string(m.Parts[1].Content)}, []string{"image/png", "Übersicht 1.bin", string(content)})
	if strings.Contains(string(m.Raw), "hidden") {
		t.Error("the message names a blind copy")
	}

	r := componenttest.New(t, mail.ExtractEmailHeaders, nil)
	r.Enqueue(string(m.Raw))
	r.Run()
	back := r.Expect("success", string(m.Raw))[0]
	equal(t, []string{back.Get("email.headers.subject"), back.Get("email.headers.to.1")}, []string{subject, `"Zoë, B." <zoe@xn--bcher-kva.example>`})

	m = o.send(o.sender(o.Addr, properties{"flowfile_content_as_message": "true", "input_character_set": "ISO-8859-1"}), "caf\xe9"+strings.Repeat("x", 5000)+"\n")
	equal(t, m.Parts[0].Content, "café"+strings.Repeat("x", 5000)+"\r\n")
	o.expectFailure(o.sender(o.Addr, properties{"flowfile_content_as_message": "true"}), "set input_character_set", strings.Repeat("x", 50_000)+"\xe9")
}

func TestDataStaysData(t *testing.T) {
	o := newPostOffice(t, servers.Options{})
	const value = "<b a='1'>\r\nBcc: eve@example.org\r\n.\r\nRCPT TO:<eve@example.org>"
	m := o.send(o.sender(o.Addr, properties{
		"subject": "${v}", "to": "${v} <ann@example.org>", "smtp_x_mailer_header": "${v}", "attributes_to_send_as_headers_regular_expression": "v|bcc|Content-Type",
		"content_type": "text/html", "message": "<p title=${short}>${v} ${short:escapeHtml4()}</p>", "include_all_attributes_in_message": "true", "attach_file": "true",
	}), "", "v", value, "short", "a &b", "bcc", "eve@example.org", "Content-Type", "text/x-other", "filename", value, "mime.type", value)
	equal(t, m.Recipients, []string{"ann@example.org"})
	equal(t, slices.Sorted(maps.Keys(m.Headers)), strings.Fields("content-type date from message-id mime-version subject to v x-mailer"))
	equal(t, m.Headers["subject"][0], "<b a='1'> Bcc: eve@example.org . RCPT TO:<eve@example.org>")
	body := string(m.Parts[0].Content)
	contains(t, body, "<p title=a&#32;&#38;b>&#60;b a=&#39;1&#39;&#62;")
	if contains(t, body, " a &amp;b</p><pre>"); strings.Count(body, "<") != 4 {
		t.Errorf("markup got through: %s", body)
	}
}

func TestEncryption(t *testing.T) {
	o := newPostOffice(t, servers.Options{})
	stranger := properties{"smtp_username": nil, "smtp_password": nil}
	bare := properties{"smtp_username": nil, "smtp_password": nil, "ssl_context_service": nil}
	for _, c := range []struct {
		address   string
		more      properties
		encrypted bool
	}{
		{o.Addr, nil, true},
		{o.TLSAddr, properties{"smtp_implicit_tls": "true"}, true},
		{o.OpenAddr, stranger, true},
		{o.ClearAddr, bare, false},
		{o.ClearAddr, properties{"smtp_start_tls": "false", "allow_password_in_clear": "true"}, false},
	} {
		if o.send(o.sender(c.address, c.more), "").Encrypted != c.encrypted {
			t.Errorf("%v: encrypted is not %v", c.more, c.encrypted)
		}
	}
	o.expectOutage(o.sender(o.ClearAddr, properties{"ssl_context_service": nil}), "does not offer STARTTLS")
	o.expectOutage(o.sender(o.Addr, properties{"ssl_context_service": nil}), "name its authority")
	o.expectOutage(o.sender(o.OpenAddr, bare), "name its authority")
	o.expectOutage(o.sender(o.TLSAddr, properties{"timeout": "200 ms"}), "smtp_implicit_tls")
	o.expectOutage(o.sender(o.Addr, stranger), "530")
	o.expectOutage(o.sender(o.TLSAddr, properties{"smtp_implicit_tls": "true", "smtp_password": "wrong"}), "code 535")
}

func TestRefusals(t *testing.T) {
	o := newPostOffice(t, servers.Options{})
	r := o.sender(o.Addr, properties{"to": "ann@example.org, ${to}", "allow_address_lists": "true", "attach_file": "true"})
	o.expectFailure(r, "recipient unknown@example.org, so none got the message: 550", "", "to", "unknown@example.org")
	o.expectFailure(r, "only addresses in ASCII", "", "to", "zoë@example.org")
	o.expectFailure(r, "takes messages of up to", strings.Repeat("x", servers.SMTPSizeLimit))
	var many []string
	for i := range 100 {
		many = append(many, fmt.Sprintf("u%d@example.org", i))
	}
	o.expectFailure(r, "only 100 recipients", "", "to", strings.Join(many, ","))
	// Only the encoding makes this one too large.
	o.expectFailure(o.sender(o.Addr, properties{"flowfile_content_as_message": "true"}), "552", strings.Repeat("é", servers.SMTPSizeLimit/5))

	if err := o.Restart(); err != nil {
		t.Fatal(err)
	}
	r = o.sender(o.Addr, nil)
	o.send(r, "before")
	if err := o.Restart(); err != nil {
		t.Fatal(err)
	}
	o.send(r, "on a new connection, with no outage")
}

func TestADeferredMailHoldsUpNoOther(t *testing.T) {
	o := newPostOffice(t, servers.Options{})
	host, port, _ := net.SplitHostPort(o.ClearAddr)
	w := deliverytest.NewWorkspace(t)
	w.Write("flow.yaml", fmt.Sprintf(`
processors:
  read: {type: GetFile, properties: {input_directory: in}, routes: {success: send}}
  send:
    type: PutEmail
    properties: {smtp_hostname: %s, smtp_port: %s, from: flow@example.org, to: "${filename}@example.org"}
`, host, port))
	w.Write("in/full", "a")
	contains(t, w.Run(1, "run", "flow.yaml", "--once"), "452 4.2.2")
	w.Write("in/ann", "b")
	w.Run(1, "run", "flow.yaml", "--once")
	equal(t, o.expect(1)[0].Recipients, []string{"ann@example.org"})

	w.Write("in/greylisted", "c")
	p := w.Start("run", "flow.yaml")
	p.Await("the second try", func() bool { mails, _ := o.Mails(); return len(mails) > 1 })
	p.Stop(0)
	equal(t, o.expect(1)[0].Recipients, []string{"greylisted@example.org"})
	if waiting, parked := w.Queues(); waiting < 1 || parked != 0 {
		t.Errorf("%d wait and %d are parked", waiting, parked)
	}
}

func TestARepeatHasTheSameID(t *testing.T) {
	o := newPostOffice(t, servers.Options{})
	r := o.sender(o.Addr, nil)
	r.Enqueue("a")
	r.Enqueue("a")
	r.Run()
	sent := r.Collect("success")[0]
	r.Restart()
	r.Forward(sent)
	sent.Set("reminder", "1")
	r.Forward(sent)
	r.Run()
	var ids []string
	for _, m := range o.expect(4) {
		ids = append(ids, m.Headers["message-id"][0])
	}
	if ids[0] != ids[2] || ids[0] == ids[1] || ids[0] == ids[3] {
		t.Errorf("the ids are %s", ids)
	}
}

func TestDelivery(t *testing.T) {
	o := newPostOffice(t, servers.Options{Proxied: true})
	host, port, _ := net.SplitHostPort(o.Addr)
	mailboxes := 0
	deliverytest.Run(t, deliverytest.Destination{
		Kill: o.Kill, Restart: o.Restart, Cut: o.Proxy.Cut, Stall: o.Proxy.Stall, Heal: o.Proxy.Heal,
		Password: servers.Password, OversizedPayload: servers.SMTPSizeLimit,
		NewTarget: func(*testing.T) deliverytest.Target {
			mailboxes++
			mailbox := fmt.Sprintf("case%d@example.org", mailboxes)
			return deliverytest.Target{
				Flow: fmt.Sprintf(`
services:
  trust: {type: StandardSSLContextService, properties: {truststore_filename: %q}}
processors:
  deliver:
    type: PutEmail
    properties: {smtp_hostname: %s, smtp_port: %s, smtp_username: %s, smtp_password: "#{password}", ssl_context_service: trust,
      timeout: 2 sec, from: flow@example.org, to: %s, attach_file: true}
`, o.Certificates.Authority, host, port, servers.User, mailbox),
				IDs: func() (all []string, err error) {
					mails, err := o.Mails()
					// Repeats count once by their Message-ID, which leaves any other repeat to show.
					seen := map[string]bool{}
					for _, m := range mails {
						if id := m.Headers["message-id"][0]; m.Recipients[0] == mailbox && !seen[id] {
							ids, err := deliverytest.IDsInCSV(string(m.Parts[1].Content))
							if err != nil {
								return nil, err
							}
							all, seen[id] = append(all, ids...), true
						}
					}
					return all, err
				},
			}
		},
	})
}
