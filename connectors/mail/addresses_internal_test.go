package mail

import (
	"maps"
	"strings"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
)

func configured(more componenttest.Properties) (*sender, error) {
	properties := componenttest.Properties{"smtp_hostname": "mail.invalid", "from": "flow@example.org", "to": "ann@example.org"}
	maps.Copy(properties, more)
	config, err := componenttest.Configure(PutEmail, properties)
	if err != nil {
		return nil, err
	}
	p, err := newSender(config)
	if err != nil {
		return nil, err
	}
	return p.(*sender), nil
}

func composed(t testing.TB, properties componenttest.Properties, value string) (*letter, error) {
	t.Helper()
	p, err := configured(properties)
	if err != nil {
		t.Fatal(err)
	}
	f := &component.FlowFile{}
	f.Set("v", value)
	return p.compose(f)
}

func TestRecipients(t *testing.T) {
	for _, c := range []struct{ to, value, want string }{
		{"a@x.org; B <b@x.org>,", "", "a@x.org b@x.org"},
		{"${v}", `"Doe, Jo" <jo@x.org>`, "jo@x.org"},
		{"a@x.org, ${v}", "", "a@x.org"},
		{"${v}", "", "give no address"},
		{"${v}", "a@x.org, eve@y.org", "allow_address_lists"},
		{"${v}", "list: a@x.org, eve@y.org;", "allow_address_lists"},
		{"${v}", "a@x.org\r\nBcc: eve@y.org", "not an address"},
		{"${v}", `"a> NOTIFY=x <b"@x.org`, "not an address"},
		{"${v}@x.org", "jo.doe+1", "jo.doe+1@x.org"},
		{"${v}@x.org", "eve@y.org, a", "not an address"},
		{"${v}@x.org", "eve%y.org", "not an address"},
		{"${v}@x.org (staff)", "eve@y.org (", "not an address"},
		{`"Doe, ${v}" <jo@x.org>`, `" <eve@y.org>, "`, "jo@x.org"},
		{"Jo <${v}>", "a@x.org>, <eve@y.org", "not an address"},
	} {
		l, err := composed(t, componenttest.Properties{"to": c.to}, c.value)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && strings.Join(l.recipients, " ") != c.want {
			t.Errorf("%s with %q: got %v, %v; want %s", c.to, c.value, l, err, c.want)
		}
	}
}

func TestSettingsThatAreRefused(t *testing.T) {
	for want, properties := range map[string]componenttest.Properties{
		"password in clear":  {"smtp_username": "a", "smtp_password": "b", "smtp_start_tls": "false"},
		"is not an address":  {"cc": "nobody"},
		"unless cc or bcc":   {"to": " "},
		"port goes in":       {"smtp_hostname": "mail.invalid:25"},
		"does not take ${}":  {"smtp_hostname": "${host}"},
		"not a type of text": {"content_type": "multipart/mixed"},
		"required with":      {"smtp_username": "a"},
	} {
		if _, err := configured(properties); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzAValueAddsNoRecipient(f *testing.F) {
	f.Add("jo")
	f.Add(`"a\"b" <a@b.org>`)
	f.Add("=?utf-8?q?a=0D=0Ab?= <a@b.org>")
	f.Fuzz(func(t *testing.T, value string) {
		for to, suffix := range map[string]string{"${v}": "", "${v}@x.org": "@x.org", "${v} <a@x.org>": "a@x.org"} {
			l, err := composed(t, componenttest.Properties{"to": to, "subject": "${v}"}, value)
			if err == nil && (len(l.recipients) != 1 || !strings.HasSuffix(l.recipients[0], suffix) || strings.ContainsAny(l.recipients[0], "<> \r\n")) {
				t.Errorf("%s gives %q", to, l.recipients)
			}
		}
	})
}
