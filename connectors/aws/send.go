package aws

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"penstock/component"
	"penstock/internal/lang/units"
)

// The limits of SQS and SNS. A queue or topic may have a lower one for a message, and then says so itself.
const (
	maxMessageSize  = 1 << 20
	maxRequestCount = 10
	maxRequestSize  = 256 << 10
)

const (
	sendGuarantee = "Guarantee: at least once. A FlowFile goes to `success` when the server has accepted its message; after a crash or an outage, up to 160 are sent again. " +
		"A FIFO queue or topic drops such repeats within five minutes if `deduplication_message_id` is `${uuid}`."
	sendNote = "Messages go ten in a request: in order if the name ends in `.fifo`, and otherwise several requests at once. " +
		"One that the server turns down while it accepts the rest of the request loses its place. " +
		"A FlowFile that is empty, is not text or is over 1 MB goes to `failure`."
)

var (
	messageProperties = []component.Property{
		{Key: "message_group_id", Kind: component.Expression, Help: "The group whose order is kept. FIFO needs it."},
		{Key: "deduplication_message_id", Kind: component.Expression, Help: "What tells a message from a repeat. FIFO needs it, unless it is set up to compare contents."},
		{Key: "message_attributes", Kind: component.Expression, Map: true, Help: "The message's attributes, by name. Empty values are left out."},
	}
	sendRelationships = []component.Relationship{{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles whose message was accepted."}, failureRelationship}
)

func keepsOrder(config *component.Config) bool { return config.Has("message_group_id") }

// message is one FlowFile on its way to a queue or a topic.
type message struct {
	errand
	to, body                   string
	subject, group, repeatedBy *string
	attributes                 map[string]string
	size                       int
	// id is the server's, once it has accepted the message.
	id string
}

// request is messages for one place. An entry's ID is its index.
type request []*message

func (r request) entry(id *string) *message {
	if id != nil {
		if i, err := strconv.Atoi(*id); err == nil && i >= 0 && i < len(r) {
			return r[i]
		}
	}
	return &message{}
}

// rejected takes the server's answer on one entry.
func (m *message) rejected(code, text string, ours bool) {
	if m.err = fmt.Errorf("sending to %s: %w", m.to, &refusal{code: code, message: text}); !ours || isPassing(code) {
		m.err = component.Outage(m.err)
	}
}

// sender is what PutSQS and PutSNS share.
type sender struct {
	*connection
	to, subject, group, repeatedBy *component.Template
	attributes                     []component.Entry
	// charset is nil for UTF-8.
	charset     encoding.Encoding
	perRequest  int
	idAttribute string
	// post sets the id of each message, or calls rejected.
	post func(context.Context, request) error
}

func newSender(config *component.Config, toKey, idAttribute string) (p *sender, err error) {
	p = &sender{
		to: config.Template(toKey), group: config.Template("message_group_id"), repeatedBy: config.Template("deduplication_message_id"),
		attributes: config.Entries("message_attributes"), perRequest: maxRequestCount, idAttribute: idAttribute,
	}
	p.connection, err = connect(config, 0)
	return p, err
}

func (p *sender) Process(ctx context.Context, s component.Session) error {
	var batch []*message
	var unreadable error
	takeWhile(s, inFlight*maxRequestCount, inFlight*maxRequestSize, func(f *component.FlowFile) int64 {
		m, err := p.compose(s, f)
		batch, unreadable = append(batch, m), cmp.Or(unreadable, err)
		return int64(m.size)
	})
	if len(batch) == 0 || unreadable != nil {
		return unreadable
	}
	if err := s.Sync(nil); err != nil {
		return err
	}
	if err := inParallel(ctx, inFlight, p.lanes(batch), func(lane []request) error { return p.send(ctx, lane) }); err != nil {
		return err
	}
	for _, m := range batch {
		if m.err != nil {
			s.Fail(m.file, m.err)
			continue
		}
		m.file.Set(p.idAttribute, m.id)
		m.file.Event = component.Event{Kind: component.EventSend, Detail: m.to}
		s.Transfer(m.file, component.Success)
	}
	return nil
}

func (p *sender) compose(s component.Session, f *component.FlowFile) (*message, error) {
	m := &message{errand: errand{file: f}}
	m.to, m.attributes = m.render(p.to), m.renderAll(p.attributes)
	m.subject, m.group, m.repeatedBy = optional(m.render(p.subject)), optional(m.render(p.group)), optional(m.render(p.repeatedBy))
	switch size := f.Content.Size; {
	case m.to == "":
		m.refuse("the name of the queue or topic is empty")
	case size == 0:
		m.refuse("a message cannot be empty")
	case size > maxMessageSize:
		m.refuse("the content has %s, and a message can have 1 MB at most; split it, or store it in S3 and send its key", units.FormatSize(size))
	}
	if m.err != nil {
		return m, nil
	}
	content, err := s.Bytes(f.Content)
	if err == nil && p.charset != nil {
		content, err = p.charset.NewDecoder().Bytes(content)
	}
	// The SDK would replace other bytes without a word.
	if m.body, m.size = string(content), len(content); !utf8.Valid(content) {
		m.refuse("the content is not text in UTF-8, which a message must be; encode it, for example in Base64")
	}
	for name, value := range m.attributes {
		if m.size += len(name) + len("String") + len(value); !utf8.ValidString(value) {
			m.refuse("the message's attribute %s is not text in UTF-8", name)
		}
	}
	return m, err
}

// lanes packs messages into requests. Those of one lane must be sent in turn.
func (p *sender) lanes(batch []*message) (lanes [][]request) {
	type opening struct{ lane, size int }
	open := map[string]opening{}
	for _, m := range batch {
		if m.err != nil {
			continue
		}
		at, found := open[m.to]
		if found {
			if last := &lanes[at.lane][len(lanes[at.lane])-1]; len(*last) < p.perRequest && at.size+m.size <= maxRequestSize {
				*last, open[m.to] = append(*last, m), opening{at.lane, at.size + m.size}
				continue
			}
		}
		if !found || !strings.HasSuffix(m.to, ".fifo") {
			at.lane, lanes = len(lanes), append(lanes, nil)
		}
		lanes[at.lane], open[m.to] = append(lanes[at.lane], request{m}), opening{at.lane, m.size}
	}
	return lanes
}

func (p *sender) send(ctx context.Context, lane []request) error {
	_, fixed := p.to.Prefix()
	for _, r := range lane {
		err := p.explain("sending to "+r[0].to, fixed, p.post(ctx, r))
		if component.IsOutage(err) {
			return err
		}
		for _, m := range r {
			switch {
			case err != nil && len(r) > 1:
				// One bad message can have the whole request refused.
				if outage := p.send(ctx, []request{{m}}); outage != nil {
					return outage
				}
			case err == nil && m.err == nil && m.id == "":
				return component.Outage(fmt.Errorf("sending to %s: the server's answer left a message out", m.to))
			case m.settle(cmp.Or(err, m.err)) != nil:
				return m.err
			}
		}
	}
	return nil
}
