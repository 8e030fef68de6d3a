package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"slices"
	"strconv"
	"strings"

	"github.com/emersion/go-message/textproto"

	"penstock/component"
)

// ExtractEmailHeaders declares the processor.
var ExtractEmailHeaders = &component.Spec{
	Type:       "ExtractEmailHeaders",
	NiFi:       nifiExtractEmailHeaders,
	Summary:    "Makes attributes of the headers of a mail.",
	Tags:       []string{"email", "mail", "headers", "extract"},
	Concurrent: true,
	Notes: []string{
		"Encoded words are decoded, in names too. A header that is not UTF-8 is read in the character set of the message, or else as windows-1252. A first line of the mbox format is passed over.",
		"The headers may have 1 MB, and parts may be nested 50 deep. The attributes that an earlier mail left under `email.headers.` are removed.",
	},
	Properties: []component.Property{
		{
			Key: "additional_header_list", OlderKeys: []string{"CAPTURED_HEADERS"}, Kind: component.Text, Default: "x-mailer",
			Help: "More headers to extract, with colons between their names. Of one that is repeated, the last counts.",
		},
		{
			Key: "email_address_parsing", OlderKeys: []string{"STRICT_ADDRESS_PARSING"}, Kind: component.Choice, Default: "strict",
			Choices: []string{"strict|true|Strict Address Parsing", "lenient|false|Non-Strict Address Parsing"},
			Help:    "Whether an address that is not well formed fails the FlowFile, or is given as it stands.",
		},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "The mail, unchanged, with the attributes."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "What is no mail, or has no `From`."},
	},
	Writes: []component.WrittenAttribute{
		{Name: "email.headers.from.N", Help: "Each author, counted from 0. Likewise `to`, `cc` and `bcc`."},
		{Name: "email.headers.subject", Help: "The subject."},
		{Name: "email.headers.message-id", Help: "The id, with its angle brackets."},
		{Name: "email.headers.sent_date", Help: "The `Date`, if it can be read, in local time as in `Tue Mar 03 14:05:00 UTC 2026`."},
		{Name: "email.headers.NAME", Help: "Each of `additional_header_list`, by its name in lower case."},
		{Name: "email.attachment_count", Help: "The number of parts. As in NiFi, the text of a message that has several counts too."},
	},
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		names := strings.FieldsFunc(strings.ToLower(config.Text("additional_header_list")), func(c rune) bool { return c == ':' || c == ' ' })
		return &extractor{additional: names, strict: config.Text("email_address_parsing") == "strict"}, nil
	},
}

const (
	attributePrefix = "email.headers."
	maxHeaderRead   = 1 << 20
	maxNesting      = 50
)

type extractor struct {
	additional []string
	strict     bool
}

func (p *extractor) Process(ctx context.Context, s component.Session) error {
	for _, f := range s.Take(256) {
		content, err := s.Open(f.Content)
		if err != nil {
			return err
		}
		source := &watched{ctx: ctx, from: content}
		found, err := p.extract(source)
		if content.Close(); source.err != nil {
			return source.err
		} else if err != nil {
			s.Fail(f, err)
			continue
		}
		f.Attributes = f.Attributes.Without(func(a component.Attribute) bool { return strings.HasPrefix(a.Name, attributePrefix) })
		f.SetAll(found)
		s.Transfer(f, component.Success)
	}
	return nil
}

// watched keeps the error of reading content, which a tolerant parser would take for an early end.
type watched struct {
	ctx  context.Context
	from io.Reader
	err  error
}

func (w *watched) Read(p []byte) (n int, err error) {
	if err = w.ctx.Err(); err == nil {
		n, err = w.from.Read(p)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

func (p *extractor) extract(content io.Reader) (found []component.Attribute, err error) {
	header, body, err := readHeader(content)
	if err != nil {
		return nil, err
	}
	d := newDecoder(header.Get("Content-Type"))
	for _, name := range []string{"from", "to", "cc", "bcc"} {
		list := strings.Join(header.Values(name), ",")
		if name == "from" {
			list = cmp.Or(list, header.Get("Sender"))
		}
		addresses, err := d.addresses(list, p.strict)
		if err != nil {
			return nil, fmt.Errorf("the header %s: %w", name, err)
		} else if name == "from" && len(addresses) == 0 {
			return nil, errors.New("it is not a mail, as no header From names an author")
		}
		for i, address := range addresses {
			found = append(found, component.Attribute{Name: attributePrefix + name + "." + strconv.Itoa(i), Value: address})
		}
	}
	add := func(name, value string) {
		if name = attributePrefix + name; value != "" && !slices.ContainsFunc(found, func(a component.Attribute) bool { return a.Name == name }) {
			found = append(found, component.Attribute{Name: name, Value: value})
		}
	}
	add("subject", d.text(header.Get("Subject")))
	add("message-id", d.unicode(header.Get("Message-ID")))
	if date, ok := parseDate(header.Get("Date")); ok {
		add("sent_date", javaDate(date))
	}
	for _, name := range p.additional {
		for _, value := range slices.Backward(header.Values(name)) {
			add(name, d.text(value))
		}
	}
	count, err := countParts(header.Get("Content-Type"), body, 0)
	if disposition, _, _ := strings.Cut(header.Get("Content-Disposition"), ";"); strings.EqualFold(strings.TrimSpace(disposition), "attachment") {
		count = max(count, 1)
	}
	return append(found, component.Attribute{Name: "email.attachment_count", Value: strconv.Itoa(count)}), err
}

// readHeader ends the headers at an empty line, or at the first line that is none, as mail programs do.
func readHeader(content io.Reader) (header textproto.Header, body io.Reader, err error) {
	limited := &io.LimitedReader{R: content, N: maxHeaderRead}
	r := bufio.NewReader(limited)
	const byteOrderMark = "\xef\xbb\xbf"
	if start, _ := r.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = r.Discard(len(byteOrderMark))
	}
	if start, _ := r.Peek(6); bytes.HasPrefix(start, []byte("From ")) && !bytes.HasSuffix(start, []byte(":")) {
		_, _ = r.ReadBytes('\n')
	}
	header, _ = textproto.ReadHeader(r)
	if limited.N == 0 && r.Buffered() == 0 && header.Len() > 0 {
		return header, nil, fmt.Errorf("its headers have more than %d bytes", maxHeaderRead)
	}
	return header, io.MultiReader(r, content), nil
}

// countParts counts the leaves below a multipart. Of one that is cut short, it counts those that begin.
func countParts(contentType string, body io.Reader, depth int) (count int, err error) {
	boundary := ""
	if strings.HasPrefix(strings.ToLower(contentType), "multipart/") {
		boundary = parameterOf(contentType, "boundary")
	}
	if boundary == "" {
		return min(depth, 1), nil
	} else if depth == maxNesting {
		return 0, fmt.Errorf("its parts are nested more than %d deep", maxNesting)
	}
	for parts := multipart.NewReader(body, boundary); ; {
		part, err := parts.NextRawPart()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return count, nil
		} else if err != nil {
			return 0, fmt.Errorf("a part cannot be read: %.200s", err.Error())
		}
		leaves, err := countParts(part.Header.Get("Content-Type"), part, depth+1)
		if err != nil {
			return 0, err
		}
		count += leaves
	}
}

// parameterOf also finds one whose value lacks the quotes that it needs, or whose neighbours are not well formed.
func parameterOf(header, name string) string {
	if _, parameters, err := mime.ParseMediaType(header); err == nil {
		return parameters[name]
	}
	for piece := range strings.SplitSeq(header, ";") {
		if key, value, _ := strings.Cut(piece, "="); strings.EqualFold(strings.TrimSpace(key), name) {
			return strings.Trim(value, `" `)
		}
	}
	return ""
}
