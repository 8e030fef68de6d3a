package aws

import (
	"context"
	"slices"
	"strconv"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"penstock/component"
)

const attrMessageID = "sqs.message.id"

// PutSQS declares PutSQS.
var PutSQS = &component.Spec{
	Type:       "PutSQS",
	NiFi:       origins["PutSQS"],
	Summary:    "Sends each FlowFile as a message to a queue in SQS.",
	Tags:       []string{"aws", "sqs", "queue", "put", "destination"},
	External:   true,
	Concurrent: true,
	SerialWhen: keepsOrder,
	Notes:      []string{sendGuarantee, sendNote, outageNote},
	Properties: slices.Concat([]component.Property{
		{Key: "queue_url", Kind: component.Expression, Required: true, Help: "The queue. Requests go to the region's endpoint, whatever host this names."},
	}, connectionProperties, []component.Property{
		{Key: "delay", Kind: component.Duration, Default: "0 secs", Help: "How long a message stays hidden, up to 15 minutes. With 0, the queue's own delay applies."},
	}, messageProperties),
	Relationships: sendRelationships,
	Writes:        []component.WrittenAttribute{{Name: attrMessageID, Help: "The message's ID."}},
	NewProcessor:  newPutSQS,
}

// seconds reads a duration as SQS takes it.
func seconds(config *component.Config, key string, most time.Duration) (int32, error) {
	d := config.Duration(key)
	if d > most || d%time.Second != 0 {
		return 0, component.Invalid(key, "must be whole seconds, and %d at most", most/time.Second)
	}
	return int32(d / time.Second), nil
}

func newPutSQS(config *component.Config) (component.Processor, error) {
	delay, err := seconds(config, "delay", 15*time.Minute)
	if err != nil {
		return nil, err
	}
	p, err := newSender(config, "queue_url", attrMessageID)
	if err != nil {
		return nil, err
	}
	client := sqs.NewFromConfig(p.Config)
	p.post = func(ctx context.Context, r request) error { return sendToQueue(ctx, client, r, delay) }
	return p, nil
}

func sendToQueue(ctx context.Context, client *sqs.Client, r request, delay int32) error {
	in := &sqs.SendMessageBatchInput{QueueUrl: &r[0].to}
	for i, m := range r {
		attributes := map[string]types.MessageAttributeValue{}
		for name, value := range m.attributes {
			attributes[name] = types.MessageAttributeValue{DataType: sdk.String("String"), StringValue: &value}
		}
		in.Entries = append(in.Entries, types.SendMessageBatchRequestEntry{
			Id: sdk.String(strconv.Itoa(i)), MessageBody: &m.body, MessageAttributes: attributes,
			MessageGroupId: m.group, MessageDeduplicationId: m.repeatedBy, DelaySeconds: delay,
		})
	}
	out, err := client.SendMessageBatch(ctx, in)
	if err != nil {
		return err
	}
	for _, sent := range out.Successful {
		r.entry(sent.Id).id = sdk.ToString(sent.MessageId)
	}
	for _, failed := range out.Failed {
		r.entry(failed.Id).rejected(sdk.ToString(failed.Code), sdk.ToString(failed.Message), failed.SenderFault)
	}
	return nil
}
