package kafka

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"penstock/component"
)

// The first byte of a link's message. The values are stored in topics; add new ones at the end.
const (
	// wholeFlowFile is followed by the head and the content.
	wholeFlowFile = 1
	// inPieces is followed by the first offset of the pieces, the offset after them, and their key. Joined, they are a head and content.
	inPieces = 2
)

var errUnreadable = errors.New("the message is no FlowFile that this release of Penstock can read")

func appendText(out []byte, text string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

// appendHead writes all of a FlowFile but the bytes of its content.
func appendHead(out []byte, f *component.FlowFile) []byte {
	attributes := f.Attributes.All()
	for _, number := range []uint64{f.ID.Origin, f.ID.Serial, uint64(f.Born), uint64(f.Content.Size), uint64(len(attributes))} {
		out = binary.AppendUvarint(out, number)
	}
	out = appendText(out, f.Content.Schema)
	for _, a := range attributes {
		out = appendText(appendText(out, a.Name), a.Value)
	}
	return out
}

// headReader allocates only for bytes that are there, whatever lengths they claim.
type headReader struct {
	*bufio.Reader
	err error
}

func (r *headReader) number() (n uint64) {
	if r.err == nil {
		n, r.err = binary.ReadUvarint(r)
	}
	return n
}

func (r *headReader) text() string {
	var text strings.Builder
	for left := r.number(); r.err == nil && left > 0; {
		var part []byte
		part, r.err = r.Peek(int(min(left, uint64(r.Size()))))
		text.Write(part)
		_, _ = r.Discard(len(part)) // they are buffered
		left -= uint64(len(part))
	}
	return text.String()
}

// readFlowFile returns the FlowFile as it was sent, with its content stored.
func readFlowFile(s component.Session, from *bufio.Reader) (f component.FlowFile, err error) {
	r := &headReader{Reader: from}
	f.ID, f.Born = component.ID{Origin: r.number(), Serial: r.number()}, int64(r.number())
	size, count, schema := r.number(), r.number(), r.text()
	var attributes []component.Attribute
	for ; count > 0 && r.err == nil; count-- {
		attributes = append(attributes, component.Attribute{Name: r.text(), Value: r.text()})
	}
	if f.SetAll(attributes); component.IsOutage(r.err) {
		return f, r.err
	} else if r.err != nil {
		return f, errUnreadable
	}
	w := s.NewContent()
	copied, err := from.WriteTo(w)
	if err == nil && uint64(copied) != size {
		err = fmt.Errorf("%d of the content's %d bytes arrived; were messages of the topic deleted?", copied, size)
	}
	if err != nil {
		w.Discard()
		return f, err
	}
	f.Content, err = w.Finish()
	f.Content.Schema = schema
	return f, err
}
