package mail

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"html"
	"io"
	"mime"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/textproto"
	"golang.org/x/text/encoding"

	"penstock/component"
)

// composer makes a letter of a FlowFile.
type composer struct {
	processorID                        string
	from, to, cc, bcc, replyTo         addressList
	subject, mailer, contentType, body *component.Template
	asHeaders                          *component.Pattern
	contentAsBody, attach, attributes  bool
	// charset is that of the content, or nil for UTF-8.
	charset encoding.Encoding
}

// letter is all of a message but the content, which is read as it is sent.
type letter struct {
	sender     string
	recipients []string
	header     message.Header
	// The body is text, or else the content; and then the footer.
	bodyType, text, footer string
	// leastSize is a lower bound of the bytes to send.
	leastSize int64
}

// maxHeader is above what servers take.
const maxHeader = 100 << 10

func (c *composer) compose(f *component.FlowFile) (l *letter, err error) {
	l = &letter{}
	// The library writes the last header first.
	for _, add := range []func(*letter, *component.FlowFile) error{c.addAttributeHeaders, c.addTexts, c.addAddresses, c.addBody} {
		if err := add(l, f); err != nil {
			return nil, err
		}
	}
	l.header.Set("Message-ID", c.messageID(f, l.sender))
	l.header.Set("Date", time.Now().Format(time.RFC1123Z))
	size := 0
	for fields := l.header.Fields(); fields.Next(); {
		size += len(fields.Key()) + len(fields.Value())
	}
	if size > maxHeader {
		return nil, fmt.Errorf("the headers have %d bytes, and %d is the most; put long text in the message", size, maxHeader)
	}
	if c.attach {
		l.leastSize += f.Content.Size / 57 * 78 // a line of base64
	}
	if c.contentAsBody && c.charset == nil {
		l.leastSize += f.Content.Size
	}
	l.leastSize += int64(len(l.text))
	return l, textproto.WriteHeader(io.Discard, l.header.Header)
}

// messageID is the same for a repeat, but not for a FlowFile that comes round again changed.
func (c *composer) messageID(f *component.FlowFile, sender string) string {
	digest := sha256.New()
	fmt.Fprintf(digest, "%q %d %d", c.processorID, f.Content.Size, f.Content.Checksum)
	for _, name := range slices.Sorted(slices.Values(f.Names())) {
		if name != component.AttrErrorMessage && !strings.HasPrefix(name, "retry.count.") {
			fmt.Fprintf(digest, " %q %q", name, f.Get(name))
		}
	}
	return fmt.Sprintf("<%s.%x%s>", f.ID, digest.Sum(nil)[:6], sender[strings.LastIndexByte(sender, '@'):])
}

func (c *composer) addAddresses(l *letter, f *component.FlowFile) error {
	for _, field := range []struct {
		name string
		list addressList
	}{{"Reply-To", c.replyTo}, {"Bcc", c.bcc}, {"Cc", c.cc}, {"To", c.to}, {"From", c.from}} {
		addresses, err := field.list.render(f)
		if err != nil {
			return err
		}
		var spelt, bare []string
		for _, a := range addresses {
			spelt, bare = append(spelt, a.String()), append(bare, a.Address)
		}
		if len(addresses) == 0 {
			continue
		}
		switch field.name {
		case "From":
			if l.sender = bare[0]; len(bare) > 1 {
				l.header.Set("Sender", (&mail.Address{Address: l.sender}).String())
			}
		case "To", "Cc", "Bcc":
			l.recipients = append(bare, l.recipients...)
		}
		if field.name != "Bcc" {
			l.header.Set(field.name, strings.Join(spelt, ", "))
		}
	}
	if l.sender == "" {
		return errors.New("from gives no address for this FlowFile")
	} else if len(l.recipients) == 0 {
		return errors.New("to, cc and bcc give no address for this FlowFile")
	}
	return nil
}

func (c *composer) addTexts(l *letter, f *component.FlowFile) error {
	mailer, mailerErr := render(c.mailer, "smtp_x_mailer_header", f)
	subject, subjectErr := render(c.subject, "subject", f)
	l.header.SetText("X-Mailer", oneLine(mailer))
	l.header.SetText("Subject", oneLine(subject))
	return cmp.Or(subjectErr, mailerErr)
}

func render(t *component.Template, key string, f *component.FlowFile) (string, error) {
	text, err := t.Render(f)
	if err != nil {
		return "", fmt.Errorf("%s: %w", key, err)
	}
	return text, nil
}

// reserved knows the headers that name people or say how to read the message.
func reserved(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "content-") || strings.HasPrefix(name, "resent-") || slices.Contains([]string{
		"from", "sender", "to", "cc", "bcc", "reply-to", "return-path", "errors-to", "return-receipt-to", "disposition-notification-to",
		"mail-followup-to", "mail-reply-to", "subject", "date", "message-id", "mime-version",
	}, name)
}

func (c *composer) addAttributeHeaders(l *letter, f *component.FlowFile) error {
	if c.asHeaders == nil {
		return nil
	}
	for _, name := range f.Names() {
		matched, err := c.asHeaders.Matches(name)
		if err != nil {
			return err
		} else if !matched || reserved(name) {
			continue
		}
		if name == "" || len(name) > 70 || strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c > '~' || c == ':' }) {
			return fmt.Errorf("the attribute %.100q cannot name a header; narrow attributes_to_send_as_headers_regular_expression", name)
		}
		l.header.SetText(name, oneLine(f.Get(name)))
	}
	return nil
}

func parseBodyType(text string) (string, error) {
	mediaType, parameters, err := mime.ParseMediaType(text)
	if err != nil || !isLeaf(mediaType) {
		return "", fmt.Errorf("%.100q is not a type of text, such as text/plain or text/html", text)
	}
	parameters["charset"] = "utf-8"
	return mime.FormatMediaType(mediaType, parameters), nil
}

// isLeaf is false of the types that have parts of their own, and so may not be encoded.
func isLeaf(mediaType string) bool {
	kind, _, found := strings.Cut(mediaType, "/")
	return found && kind != "multipart" && kind != "message"
}

func (c *composer) addBody(l *letter, f *component.FlowFile) (err error) {
	if l.bodyType, err = render(c.contentType, "content_type", f); err != nil {
		return err
	}
	if l.bodyType, err = parseBodyType(l.bodyType); err != nil {
		return fmt.Errorf("content_type: %w", err)
	}
	mediaType, _, _ := strings.Cut(l.bodyType, ";")
	markup := strings.Contains(mediaType, "html") || strings.HasSuffix(mediaType, "xml")
	if c.attributes {
		if l.footer = listAttributes(f); markup {
			l.footer = "<pre>" + html.EscapeString(l.footer) + "</pre>"
		}
	}
	switch {
	case c.contentAsBody || c.body == nil:
	case markup:
		l.text, err = renderMarkup(c.body, f)
	default:
		l.text, err = render(c.body, "message", f)
	}
	l.text = strings.ToValidUTF8(l.text, "\uFFFD")
	return err
}

// renderMarkup escapes each value that its expression has not. Inside a tag, where there may be no quotes, blanks are escaped too.
func renderMarkup(t *component.Template, f *component.FlowFile) (string, error) {
	var out strings.Builder
	inTag := false
	for _, part := range t.Parts {
		if part.Expression == nil {
			if at := strings.LastIndexAny(part.Text, "<>"); at >= 0 {
				inTag = part.Text[at] == '<'
			}
			out.WriteString(part.Text)
			continue
		}
		value, _, err := part.Expression.Evaluate(f)
		if err != nil {
			return "", fmt.Errorf("message: %w", err)
		}
		special := `<>"'&`
		if last := strings.TrimSpace(part.Text[strings.LastIndexByte(part.Text, ':')+1:]); strings.HasPrefix(last, "escapeHtml") || strings.HasPrefix(last, "escapeXml") {
			special = `<>"'`
		}
		if inTag {
			special += " \t\r\n\f"
		}
		for _, c := range value {
			if strings.ContainsRune(special, c) {
				fmt.Fprintf(&out, "&#%d;", c)
			} else {
				out.WriteRune(c)
			}
		}
	}
	return out.String(), nil
}

func listAttributes(f *component.FlowFile) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n\n%s\n\nStandard FlowFile Metadata:\n\tid = '%s'\n\tentryDate = '%s'\n\tfileSize = '%d'\nFlowFile Attributes:\n",
		strings.Repeat("-", 50), f.ID, javaDate(time.UnixMilli(f.Born)), f.Content.Size)
	for _, name := range slices.Sorted(slices.Values(f.Names())) {
		fmt.Fprintf(&out, "\t%s = '%s'\n", name, f.Get(name))
	}
	return strings.ToValidUTF8(out.String(), "\uFFFD")
}
