package mail

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"strings"

	"github.com/emersion/go-message"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"penstock/component"
)

// write streams the message.
func (c *composer) write(to io.Writer, l *letter, s component.Session, f *component.FlowFile) error {
	outer := l.header.Copy()
	if !c.attach {
		return c.writeBody(func(h message.Header) (*message.Writer, error) { return message.CreateWriter(to, h) }, outer, l, s, f)
	}
	outer.Set("Content-Type", "multipart/mixed")
	whole, err := message.CreateWriter(to, outer)
	if err != nil {
		return err
	}
	if err := c.writeBody(whole.CreatePart, message.Header{}, l, s, f); err != nil {
		return err
	}
	attachment, err := whole.CreatePart(attachmentHeader(f))
	if err != nil {
		return err
	}
	if err := copyContent(attachment, s, f, nil); err != nil {
		return err
	}
	return cmp.Or(attachment.Close(), whole.Close())
}

func (c *composer) writeBody(create func(message.Header) (*message.Writer, error), h message.Header, l *letter, s component.Session, f *component.FlowFile) error {
	h.Set("Content-Transfer-Encoding", "quoted-printable")
	h.Set("Content-Type", l.bodyType)
	body, err := create(h)
	if err != nil {
		return err
	}
	if c.contentAsBody {
		decoder := encoding.UTF8Validator
		if c.charset != nil {
			decoder = c.charset.NewDecoder()
		}
		if err := copyContent(body, s, f, decoder); errors.Is(err, encoding.ErrInvalidUTF8) {
			return errors.New("the content is not UTF-8; set input_character_set, or send it with attach_file")
		} else if err != nil {
			return err
		}
	}
	_, err = io.WriteString(body, l.text+l.footer)
	return cmp.Or(err, body.Close())
}

func copyContent(to io.Writer, s component.Session, f *component.FlowFile, decoder transform.Transformer) error {
	content, err := s.Open(f.Content)
	if err != nil {
		return err
	}
	defer content.Close()
	var from io.Reader = content
	if decoder != nil {
		from = transform.NewReader(content, decoder)
	}
	_, err = io.Copy(to, from)
	return err
}

func attachmentHeader(f *component.FlowFile) (h message.Header) {
	mediaType, _, err := mime.ParseMediaType(f.Get(component.AttrMimeType))
	if err != nil || !isLeaf(mediaType) || len(mediaType) > 255 {
		mediaType = "application/octet-stream"
	}
	name := oneLine(f.Get(component.AttrFilename))
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	// As in a file system. The end is kept, for the extension.
	name = cmp.Or(strings.ToValidUTF8(name[max(0, len(name)-255):], ""), f.ID.String())
	h.Set("Content-Transfer-Encoding", "base64")
	h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	h.SetContentType(mediaType, map[string]string{"name": name})
	return h
}
