package mail_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"penstock/component/componenttest"
	"penstock/connectors/mail"
)

type properties = componenttest.Properties

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("want %q in %q", want, got)
	}
}

func extract(t *testing.T, p properties, message string) *componenttest.Runner {
	t.Helper()
	r := componenttest.New(t, mail.ExtractEmailHeaders, p)
	r.Enqueue(message, "email.headers.to.7", "of an earlier mail")
	r.Run()
	return r
}

func TestHeaders(t *testing.T) {
	const from = "From: a@x.org\n"
	noon := time.Date(2026, 3, 3, 12, 0, 0, 0, time.UTC).Local().Format("Mon Jan 02 15:04:05 MST 2006")
	for _, c := range []struct{ message, name, want string }{
		{from, "from.0", "a@x.org"},
		{from, "to.7", ""},
		{"\xef\xbb\xbfFrom a@x.org Tue Mar  3 12:00:00 2026\r\nFROM : A <a@x.org>\r\n\r\n", "from.0", "A <a@x.org>"},
		{"From: root (Cron Daemon)\n", "from.0", "root (Cron Daemon)"},
		{"From: Mail System <MAILER-DAEMON>\n", "from.0", "Mail System <MAILER-DAEMON>"},
		{"From: [ALERT] a@x.org <a@x.org>\n", "from.0", "[ALERT] a@x.org <a@x.org>"},
		{"Sender: s@x.org\n", "from.0", "s@x.org"},
		{"From: =?iso-8859-2?Q?Dvo=F8=E1k=2C_A?= <a@x.org>\n", "from.0", `"Dvořák, A" <a@x.org>`},
		{"From: \"=?utf-8?B?Wm/Dqw==?=\" <a@x.org>\n", "from.0", "Zoë <a@x.org>"},
		{from + "To: undisclosed-recipients:;\n", "to.0", ""},
		{from + "To: team: b@x.org,\n\tc@x.org;\n", "to.1", "c@x.org"},
		{from + "Cc: b@x.org; \"C; D\" <c@x.org>,\n", "cc.1", `"C; D" <c@x.org>`},
		{from + "Bcc: b@x.org\nBcc: c@x.org\n", "bcc.1", "c@x.org"},
		{from + "Subject: =?UTF-8?Q?Gr=C3?=\n =?UTF-8?Q?=BC=C3=9Fe?= all\n", "subject", "Grüße all"},
		{from + "Subject: =?ISO-2022-JP?B?GyRCRnxLXBsoQg==?=\n", "subject", "日本"},
		{from + "Subject: =?ks_c_5601-1987?B?x9Gx2w==?=\n", "subject", "한글"},
		{from + "Subject: =?x-none?Q?a?=\n", "subject", "=?x-none?Q?a?="},
		{from + "Subject: 5 \x80\n", "subject", "5 €"},
		{from + "Subject: \xc4\xc1\nContent-Type: text/plain; charset=koi8-r\n", "subject", "да"},
		{from + "Subject: a\nthe body, with no empty line\n", "subject", "a"},
		{from + "Message-Id: <1@x.org>\n", "message-id", "<1@x.org>"},
		{from + "X-Mailer: first\nx-mailer: last\n", "x-mailer", "last"},
		{from + "Date: Tue, 3 Mar 2026 13:00:00 +0100 (CET)\n", "sent_date", noon},
		{from + "Date: 3 Mar 26 04:00 PST\n", "sent_date", noon},
		{from + "Date: yesterday\n", "sent_date", ""},
	} {
		if got := extract(t, nil, c.message).Expect("success", c.message)[0].Get("email.headers." + c.name); got != c.want {
			t.Errorf("%q: %s is %q, want %q", c.message, c.name, got, c.want)
		}
	}
}

const nested = `From: a@x.org
Content-Type: multipart/mixed; boundary=----=_a

------=_a
Content-Type: multipart/alternative;
 boundary="b"

--b

text
--b
Content-Type: text/html

<p>text
--b--
------=_a
Content-Disposition: attachment

data
------=_a--
`

func TestAttachmentCount(t *testing.T) {
	for message, want := range map[string]string{
		nested: "3", nested[:len(nested)-14]: "3", strings.Replace(nested, "data", strings.Repeat("data", 1<<20), 1): "3",
		"From: a@x.org\n\ntext": "0", "From: a@x.org\nContent-Disposition: Attachment; filename=a\n\ndata": "1",
	} {
		if got := extract(t, nil, message).Expect("success", message)[0].Get("email.attachment_count"); got != want {
			t.Errorf("%.300q: got %s, want %s", message, got, want)
		}
	}
}

func TestWhatIsNoMail(t *testing.T) {
	const odd = "From: a@x.org\nTo: b@@x, c@x.org\n"
	deep := "From: a@x.org\n"
	for i := range 60 {
		deep += fmt.Sprintf("Content-Type: multipart/mixed; boundary=b%dx\n\n--b%[1]dx\n", i)
	}
	for message, want := range map[string]string{
		"": "not a mail", "id,name\n1,a\n": "not a mail", odd: "lenient", deep: "nested",
		"From: a@x.org\nSubject: " + strings.Repeat("x", 2<<20): "more than",
	} {
		contains(t, extract(t, nil, message).Expect("failure", message)[0].Get("error.message"), want)
	}
	f := extract(t, properties{"email_address_parsing": "false"}, odd).Expect("success", odd)[0]
	contains(t, f.Get("email.headers.to.0")+"|"+f.Get("email.headers.to.1"), "b@@x|c@x.org")
}

func FuzzExtract(f *testing.F) {
	f.Add(nested)
	f.Add("From: =?gbk?b?xA==?= <a@x.org>\nTo: g: \"a\"@b (c);\nDate: 3 Mar 26 04:00 PST\nSubject: \xff\n")
	f.Fuzz(func(t *testing.T, message string) {
		for _, result := range extract(t, properties{"email_address_parsing": "lenient"}, message).Collect("success") {
			for _, a := range result.Attributes.All() {
				if !utf8.ValidString(a.Value) {
					t.Errorf("%s is %q", a.Name, a.Value)
				}
			}
		}
	})
}
