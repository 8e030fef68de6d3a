package kafka

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"penstock/component"
	"penstock/connectors/kafka/internal/client"
	"penstock/internal/lang/suggest"
	"penstock/records"
	"penstock/records/recordio"
)

// cutter makes messages of a FlowFile's content.
type cutter struct {
	strategy   string
	demarcator []byte
	in         *recordio.Input
	out        *recordio.Output
	keyField   string
	limits     *client.Producer

	message    client.Message
	emit       func(*client.Message) error
	key, value []byte
	small      bytes.Reader
}

func (c *cutter) configure(config *component.Config, producer *client.Producer) (err error) {
	if c.strategy, err = chooseStrategy(config); err != nil {
		return err
	}
	c.demarcator, c.keyField, c.limits = []byte(config.Text("message_demarcator")), config.Text("message_key_field"), producer
	c.key, c.value = []byte{}, make([]byte, 0, 64<<10)
	if c.strategy == asRecords {
		c.in, c.out = recordio.NewInput(config.Service("record_reader")), recordio.NewOutput(config.Service("record_writer"))
	} else if c.keyField != "" {
		return component.Invalid("message_key_field", "needs record_reader and record_writer")
	}
	return nil
}

// cut gives each message to emit, with the key, headers and timestamp of common. It is valid during that call.
func (c *cutter) cut(ctx context.Context, s component.Session, f *component.FlowFile, common client.Message, emit func(*client.Message) error) (err error) {
	c.message, c.emit = common, emit
	switch size := f.Content.Size; {
	case (size == 0 || f.Get(records.AttrCount) == "0") && f.Get(attrTombstone) == "true":
		return c.send(nil)
	case c.strategy == asRecords:
		return c.cutRecords(ctx, s, f)
	case c.strategy == demarcated:
		return c.cutPieces(s, f)
	case size > int64(c.limits.MaxSize):
		return c.limits.TooLarge(size)
	case size == 0:
		return c.send([]byte{})
	}
	value, err := s.Bytes(f.Content)
	if err != nil {
		return err
	}
	return c.send(value)
}

func (c *cutter) send(value []byte) error {
	c.message.Value = value
	if err := c.limits.Check(&c.message); err != nil {
		return err
	}
	return c.emit(&c.message)
}

func (c *cutter) cutPieces(s component.Session, f *component.FlowFile) error {
	var content io.Reader = &c.small
	if f.Content.Size <= recordio.SmallContent {
		data, err := s.Bytes(f.Content)
		if err != nil {
			return err
		}
		c.small.Reset(data)
	} else {
		large, err := s.Open(f.Content)
		if err != nil {
			return err
		}
		defer large.Close()
		content = large
	}
	pieces := bufio.NewScanner(content)
	pieces.Buffer(c.value, c.limits.MaxSize+len(c.demarcator)+1)
	pieces.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		if at := bytes.Index(data, c.demarcator); at >= 0 {
			return at + len(c.demarcator), data[:at], nil
		} else if atEnd && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	number := 1
	for ; pieces.Scan() && pieces.Err() == nil; number++ {
		if len(pieces.Bytes()) > 0 {
			if err := c.send(pieces.Bytes()); err != nil {
				return fmt.Errorf("piece %d: %w", number, err)
			}
		}
	}
	if errors.Is(pieces.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("piece %d is larger than max_request_size (%d bytes); raise that and the topic's max.message.bytes, or check message_demarcator", number, c.limits.MaxSize)
	}
	return pieces.Err()
}

func (c *cutter) cutRecords(ctx context.Context, s component.Session, f *component.FlowFile) error {
	all, err := c.in.Open(ctx, s, f)
	if err != nil || all.Count == 0 {
		return err
	}
	keyAt := -1
	if c.keyField != "" {
		if keyAt = slices.Index(all.Schema.Names(), c.keyField); keyAt < 0 {
			return fmt.Errorf("message_key_field: no record has the field %q; %s", c.keyField, suggest.Hint(c.keyField, all.Schema.Names()))
		}
	}
	return all.Each(ctx, func(rows *recordio.Rows) error {
		batch, err := rows.Verbatim()
		if err != nil {
			return err
		}
		encode, err := c.out.Messages(f, batch)
		if err != nil {
			return err
		}
		keyOf := c.keys(batch, keyAt)
		for row := range batch.Rows {
			c.message.Key = keyOf(row)
			if c.value, err = encode(c.value[:0], row); err == nil {
				err = c.send(c.value)
			}
			if err != nil {
				return fmt.Errorf("record %d: %w", rows.First+row+1, err)
			}
		}
		return nil
	})
}

func (c *cutter) keys(batch records.Batch, at int) func(row int) []byte {
	if at < 0 {
		return func(int) []byte { return c.message.Key }
	}
	column := batch.Columns[at]
	isNull, format := records.IsNull(column), records.TextFormat(&batch.Schema.Fields[at].Type, column)
	if binary, isBinary := column.(*array.Binary); isBinary {
		format = func(out []byte, row int) []byte { return append(out, binary.Value(row)...) }
	}
	return func(row int) []byte {
		if isNull(row) {
			return nil
		}
		c.key = format(c.key[:0], row)
		return c.key
	}
}
