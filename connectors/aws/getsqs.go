package aws

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"penstock/component"
)

// GetSQS declares GetSQS.
var GetSQS = &component.Spec{
	Type:     "GetSQS",
	NiFi:     origins["GetSQS"],
	Summary:  "Makes a FlowFile of each message of a queue in SQS, and then deletes the message.",
	Tags:     []string{"aws", "sqs", "queue", "source", "get"},
	Source:   true,
	External: true,
	Poll:     "1 sec",
	Notes: []string{
		"Guarantee: a message is deleted only after its FlowFile is on disk. What remains to be deleted is recorded in the same commit, so the next run finishes that after a crash. " +
			"If SQS delivers a message again all the same, its FlowFile has the same `uuid`, which derives from the message's ID.",
		"A message that was received and not stored comes back after `visibility_timeout`.",
		"A poll goes on until the queue is empty, with up to 16 requests at once. With `--once`, it ends at the messages that were sent after it began.",
		outageNote,
	},
	Properties: slices.Concat([]component.Property{
		{Key: "queue_url", Kind: component.Text, Required: true, Help: "The queue. Requests go to the region's endpoint, whatever host this names."},
	}, connectionProperties, []component.Property{
		{Key: "batch_size", Kind: component.Count, Default: "10", Help: "How many messages one request asks for, up to 10."},
		{Key: "visibility_timeout", Kind: component.Duration, Default: "15 mins", Help: "How long a received message is hidden from others. With 0, the queue's own setting applies."},
		{Key: "receive_message_wait_time", Kind: component.Duration, Default: "1 sec", Help: "How long a request waits for a message, up to 20 seconds. With 0, SQS may report none while there are some."},
	}),
	Relationships: []component.Relationship{{Name: component.Success, Help: "A FlowFile for each message, in UTF-8."}},
	Writes: []component.WrittenAttribute{
		{Name: attrMessageID, Help: "The message's ID."},
		{Name: "sqs.*", Help: "Its attributes, and those that SQS adds, such as `sqs.SentTimestamp`. A binary one is in Base64."},
		{Name: "hash.value", Help: "The MD5 of its body."},
		{Name: "hash.algorithm", Help: "`md5`."},
	},
	NewProcessor: newGetSQS,
}

// getSQS keeps in its state the receipt of each message that is stored and may not be deleted yet, under the message's ID.
type getSQS struct {
	*connection
	client  *sqs.Client
	queue   string
	request sqs.ReceiveMessageInput
	once    bool
	// began is the server's time at the first answer.
	began time.Time
	// width is how many requests the next step makes: none when a run with --once has had its share.
	width int

	// deleted has the receipts to clear from the state. Unless settled, it may have others, whose messages are still to be deleted.
	deleted []receipt
	settled bool
}

type receipt struct{ id, handle string }

func newGetSQS(config *component.Config) (_ component.Processor, err error) {
	if config.Count("batch_size") > maxRequestCount {
		return nil, component.Invalid("batch_size", "is more than 10")
	}
	p := &getSQS{queue: config.Text("queue_url"), width: 1}
	p.request = sqs.ReceiveMessageInput{
		QueueUrl: &p.queue, MaxNumberOfMessages: int32(config.Count("batch_size")),
		MessageAttributeNames: []string{"All"}, MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
	}
	if p.request.VisibilityTimeout, err = seconds(config, "visibility_timeout", 12*time.Hour); err != nil {
		return nil, err
	}
	if p.request.WaitTimeSeconds, err = seconds(config, "receive_message_wait_time", 20*time.Second); err != nil {
		return nil, err
	}
	// With no time given, the queue's own applies.
	if p.connection, err = connect(config, cmp.Or(config.Duration("receive_message_wait_time"), 20*time.Second)); err != nil {
		return nil, err
	}
	p.client = sqs.NewFromConfig(p.Config)
	return p, nil
}

func (p *getSQS) Start(env component.Env) error {
	p.once = env.Once
	return nil
}

func (p *getSQS) Reset() { p.deleted, p.settled = nil, false }

func (p *getSQS) Process(ctx context.Context, s component.Session) error {
	if !p.settled {
		return p.settle(ctx, s)
	}
	messages, err := p.receive(ctx, s)
	if err != nil {
		return err
	}
	for _, r := range p.deleted {
		s.SetState(r.id, nil)
	}
	receipts, err := p.store(s, messages)
	if p.deleted = nil; err != nil || len(receipts) == 0 {
		return err
	}
	p.settled = false
	s.OnDurable(func() {
		lasting, cancel := withGrace(ctx)
		defer cancel()
		if refused, err := p.delete(lasting, receipts); refused == nil && err == nil {
			p.deleted, p.settled = receipts, true
		}
	})
	s.WakeAfter(0)
	return nil
}

// settle deletes the messages that earlier steps stored, and receives no more until that is done.
func (p *getSQS) settle(ctx context.Context, s component.Session) error {
	var receipts []receipt
	s.EachState(func(id string, handle []byte) { receipts = append(receipts, receipt{id, string(handle)}) })
	if len(receipts) > 0 {
		if err := s.Sync(nil); err != nil {
			return err
		}
	}
	refused, err := p.delete(ctx, receipts)
	if err != nil {
		return component.Outage(err)
	} else if refused != nil {
		s.Report(fmt.Errorf("a stored message could not be deleted, and may come again: %w", refused))
	}
	for _, r := range receipts {
		s.SetState(r.id, nil)
	}
	p.settled = true
	s.WakeAfter(0)
	return nil
}

// delete returns as refused the first answer that a receipt is no good.
func (p *getSQS) delete(ctx context.Context, receipts []receipt) (refused, err error) {
	chunks := slices.Collect(slices.Chunk(receipts, maxRequestCount))
	refusals := make(chan error, len(receipts))
	err = inParallel(ctx, inFlight, chunks, func(chunk []receipt) error {
		in := &sqs.DeleteMessageBatchInput{QueueUrl: &p.queue}
		for i, r := range chunk {
			in.Entries = append(in.Entries, types.DeleteMessageBatchRequestEntry{Id: sdk.String(strconv.Itoa(i)), ReceiptHandle: &r.handle})
		}
		out, err := p.client.DeleteMessageBatch(ctx, in)
		if err != nil {
			return p.explain("deleting from "+p.queue, true, err)
		}
		for _, failed := range out.Failed[:min(len(out.Failed), len(chunk))] {
			cause := &refusal{code: sdk.ToString(failed.Code), message: sdk.ToString(failed.Message)}
			if !failed.SenderFault || isPassing(cause.code) {
				return fmt.Errorf("deleting from %s: %w", p.queue, cause)
			}
			refusals <- cause
		}
		return nil
	})
	close(refusals)
	return <-refusals, err
}

// receive keeps what some requests brought even if others failed, since those messages are hidden now.
func (p *getSQS) receive(ctx context.Context, s component.Session) (messages []types.Message, err error) {
	if p.width == 0 {
		return nil, nil
	}
	room, _ := s.Room()
	answers := make([]*sqs.ReceiveMessageOutput, max(1, min(p.width, room/int(p.request.MaxNumberOfMessages))))
	var group errgroup.Group
	for i := range answers {
		group.Go(func() (err error) {
			request := p.request
			answers[i], err = p.client.ReceiveMessage(ctx, &request)
			return err
		})
	}
	fruitful, err := 0, group.Wait()
	for _, answer := range answers {
		if answer != nil && len(answer.Messages) > 0 {
			if messages, fruitful = append(messages, answer.Messages...), fruitful+1; p.began.IsZero() {
				p.began, _ = awsmiddleware.GetServerTime(answer.ResultMetadata)
			}
		}
	}
	if len(messages) == 0 && err != nil {
		return nil, component.Outage(p.explain("receiving from "+p.queue, true, err))
	}
	// A request that finds nothing holds up the step, so there are more only while all are full.
	if p.width = max(1, fruitful); len(messages) == len(answers)*int(p.request.MaxNumberOfMessages) {
		p.width = min(2*fruitful, inFlight)
	}
	if p.once && len(messages) > 0 && !slices.ContainsFunc(messages, p.sentBefore) {
		p.width = 0
	}
	return messages, nil
}

// sentBefore allows for the server's time being in whole seconds.
func (p *getSQS) sentBefore(m types.Message) bool {
	sent, _ := strconv.ParseInt(m.Attributes[string(types.MessageSystemAttributeNameSentTimestamp)], 10, 64)
	return p.began.IsZero() || sent <= p.began.Add(time.Second).UnixMilli()
}

func (p *getSQS) store(s component.Session, messages []types.Message) (receipts []receipt, err error) {
	stored := map[string]bool{}
	for _, r := range p.deleted {
		stored[r.id] = true
	}
	for _, m := range messages {
		r := receipt{sdk.ToString(m.MessageId), sdk.ToString(m.ReceiptHandle)}
		receipts = append(receipts, r)
		if s.SetState(r.id, []byte(r.handle)); stored[r.id] {
			continue
		}
		stored[r.id] = true
		f := s.CreateAt(p.queue+" "+r.id, xxhash.Sum64String(r.id))
		if f.Content, err = component.Store(s, []byte(sdk.ToString(m.Body))); err != nil {
			return nil, err
		}
		f.SetAll(messageAttributes(m))
		f.Event = component.Event{Kind: component.EventReceive, Detail: p.queue}
		s.Transfer(f, component.Success)
	}
	return receipts, nil
}

// messageAttributes lets none of the sender's take the place of one that SQS adds.
func messageAttributes(m types.Message) []component.Attribute {
	pairs := []string{attrMessageID, sdk.ToString(m.MessageId), "hash.value", sdk.ToString(m.MD5OfBody), "hash.algorithm", "md5"}
	for name, value := range m.Attributes {
		pairs = append(pairs, "sqs."+name, value)
	}
	for name, value := range m.MessageAttributes {
		if _, taken := m.Attributes[name]; !taken && "sqs."+name != attrMessageID {
			pairs = append(pairs, "sqs."+name, cmp.Or(sdk.ToString(value.StringValue), base64.StdEncoding.EncodeToString(value.BinaryValue)))
		}
	}
	return attributesOf(pairs...)
}
