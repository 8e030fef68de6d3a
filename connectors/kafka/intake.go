package kafka

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/connectors/kafka/internal/client"
	"penstock/records/recordio"
)

// The values of processing_strategy.
const (
	perMessage = "flow_file"
	demarcated = "demarcator"
	asRecords  = "record"
)

// intake makes FlowFiles of messages.
type intake struct {
	strategy   string
	demarcator []byte
	in         *recordio.Input
	out        *recordio.Output
	byKey      bool

	keyEncoding  string
	headerNames  *nameFilter
	headerPrefix string
	hexHeaders   bool
	uri          func(topic string) string

	// origin is where the messages in hand come from.
	origin  common
	scratch []byte
	arena   component.Arena
}

// common is what the FlowFiles of a partition have in common.
type common struct {
	*client.Source
	attributes *component.Attributes
	event      component.Event
}

// chooseStrategy goes by the properties that are set, and refuses those that would have no effect.
func chooseStrategy(config *component.Config) (strategy string, err error) {
	reads, writes, demarcates := config.Has("record_reader"), config.Has("record_writer"), config.Text("message_demarcator") != ""
	switch {
	case reads && !writes:
		return "", component.Invalid("record_writer", "is required with record_reader")
	case writes && !reads:
		return "", component.Invalid("record_reader", "is required with record_writer")
	case reads && demarcates:
		return "", component.Invalid("message_demarcator", "cannot be used with record_reader; remove one")
	case reads:
		return asRecords, nil
	case demarcates:
		return demarcated, nil
	}
	return perMessage, nil
}

func (t *intake) configure(config *component.Config) (err error) {
	if t.strategy, err = chooseStrategy(config); err != nil {
		return err
	}
	if stated := config.Text("processing_strategy"); stated != "" && stated != t.strategy {
		return component.Invalid("processing_strategy", "is %s, so %s", stated, map[string]string{
			perMessage: "remove message_demarcator, record_reader and record_writer",
			demarcated: "set message_demarcator, and no record_reader or record_writer",
			asRecords:  "set record_reader and record_writer, and no message_demarcator",
		}[stated])
	}
	if t.strategy == asRecords {
		t.in, t.out = recordio.NewInput(config.Service("record_reader")), recordio.NewOutput(config.Service("record_writer"))
	}
	t.demarcator, t.byKey = []byte(config.Text("message_demarcator")), config.Bool("separate_by_key")
	t.keyEncoding, t.uri = config.Text("key_attribute_encoding"), connectionOf(config).uri
	t.headerNames, t.headerPrefix = newNameFilter(config.Pattern("header_name_pattern")), config.Text("header_name_prefix")
	t.hexHeaders = config.Text("header_format") == asHex
	return nil
}

func (t *intake) take(ctx context.Context, s component.Session, lease *client.Lease, count int, size int64) error {
	defer func() { t.arena = component.Arena{} }()
	if t.strategy == perMessage {
		return lease.Read(count, size, func(source *client.Source, m *client.Message) error {
			t.turnTo(source)
			return t.single(s, m, nil)
		})
	}
	// A step has several stretches of a partition, with those of others between them.
	var sources []*client.Source
	messages := map[*client.Source][]client.Message{}
	var current *client.Source
	var run []client.Message
	_ = lease.Read(count, size, func(source *client.Source, m *client.Message) error {
		if source != current {
			messages[current] = run
			if current, run = source, messages[source]; run == nil {
				sources = append(sources, source)
			}
		}
		run = append(run, *m)
		return nil
	})
	messages[current] = run
	for _, source := range sources {
		t.turnTo(source)
		if err := t.bundleAll(ctx, s, messages[source]); err != nil {
			return err
		}
	}
	return nil
}

func (t *intake) turnTo(source *client.Source) {
	if source != t.origin.Source {
		t.origin = common{
			Source: source, event: component.Event{Kind: component.EventReceive, Detail: t.uri(source.Topic)},
			attributes: (*component.Attributes)(nil).With([]component.Attribute{
				{Name: attrTopic, Value: source.Topic}, {Name: attrPartition, Value: strconv.Itoa(int(source.Index))},
			}),
		}
	}
}

// single makes a FlowFile of one message. With a cause, it is a parse failure.
func (t *intake) single(s component.Session, m *client.Message, cause error) (err error) {
	f, relationship := s.CreateAt(t.origin.Stream, uint64(m.Offset)), component.Success
	if f.Content, err = component.Store(s, m.Value); err != nil {
		return err
	}
	f.Attributes, f.Event = t.describe(m, f.Get(component.AttrFilename)), t.origin.event
	if cause != nil {
		relationship = parseFailure
		f.Set(component.AttrErrorMessage, fmt.Sprintf("%s, offset %d: %.2000s", t.origin.Partition, m.Offset, cause))
	}
	s.Transfer(f, relationship)
	return nil
}

// describe returns the attributes of a message.
func (t *intake) describe(m *client.Message, filename string) *component.Attributes {
	// The values are cut from one string, to allocate less.
	text := strconv.AppendInt(t.scratch[:0], m.Offset, 10)
	offsetEnd := len(text)
	text = strconv.AppendInt(text, m.Timestamp, 10)
	timestampEnd := len(text)
	switch t.keyEncoding {
	case asHex:
		text = hex.AppendEncode(text, m.Key)
	case asText:
		text = append(text, m.Key...)
	}
	keyEnd := len(text)
	t.scratch = appendHeaders(text, m.Headers)
	values := t.arena.Text(t.scratch)

	layer := t.arena.Layer(5)[:0]
	layer = append(layer,
		component.Attribute{Name: component.AttrFilename, Value: filename},
		component.Attribute{Name: attrOffset, Value: values[:offsetEnd]},
		component.Attribute{Name: attrTimestamp, Value: values[offsetEnd:timestampEnd]})
	if m.Key != nil && (t.keyEncoding == asHex || t.keyEncoding == asText) {
		layer = append(layer, component.Attribute{Name: attrKey, Value: values[timestampEnd:keyEnd]})
	}
	if m.Headers.Count > 0 {
		layer = append(layer, component.Attribute{Name: attrHeaders, Value: values[keyEnd:]})
	}
	if m.Value == nil {
		layer = append(layer, component.Attribute{Name: attrTombstone, Value: "true"})
	}
	return t.arena.With(t.origin.attributes, layer).With(t.chosenHeaders(m))
}

// chosenHeaders are those that become attributes of their own. The last of a name counts.
func (t *intake) chosenHeaders(m *client.Message) (chosen []component.Attribute) {
	if t.headerNames == nil {
		return nil
	}
	places := map[string]int{}
	for name, value := range m.Headers.All() {
		// A name that is too slow to match is still in kafka.headers.
		if matched, _ := t.headerNames.matches(string(name)); !matched || value == nil {
			continue
		}
		a := component.Attribute{Name: t.headerPrefix + string(name), Value: string(value)}
		if t.hexHeaders {
			a.Value = hex.EncodeToString(value)
		}
		if at, seen := places[a.Name]; seen {
			chosen[at] = a
		} else if a.Name != "" && a.Name != component.AttrUUID && !strings.HasPrefix(a.Name, attrPrefix) {
			places[a.Name], chosen = len(chosen), append(chosen, a)
		}
	}
	return chosen
}

func sameKey(a, b *client.Message) bool {
	return bytes.Equal(a.Key, b.Key) && (a.Key == nil) == (b.Key == nil)
}

func sameHeaders(a, b *client.Message) bool { return bytes.Equal(a.Headers.Data, b.Headers.Data) }

// together reports whether two neighbours may share a FlowFile.
func (t *intake) together(a, b *client.Message) bool {
	return a.Value != nil && b.Value != nil && (!t.byKey || sameKey(a, b)) &&
		(t.headerNames == nil || sameHeaders(a, b) || slices.Equal(t.chosenHeaders(a), t.chosenHeaders(b)))
}
