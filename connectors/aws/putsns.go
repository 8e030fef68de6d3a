package aws

import (
	"context"
	"slices"
	"strconv"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sns/types"

	"penstock/component"
	"penstock/records"
)

// PutSNS declares PutSNS.
var PutSNS = &component.Spec{
	Type:       "PutSNS",
	NiFi:       origins["PutSNS"],
	Summary:    "Publishes each FlowFile as a notification in SNS.",
	Tags:       []string{"aws", "sns", "topic", "put", "destination"},
	External:   true,
	Concurrent: true,
	SerialWhen: keepsOrder,
	Notes:      []string{sendGuarantee, sendNote + " So does one over the topic's own limit, by default 256 KB.", outageNote},
	Properties: slices.Concat([]component.Property{
		{Key: "amazon_resource_name", OlderKeys: []string{"Amazon Resource Name (ARN)"}, Kind: component.Expression, Required: true, Help: "The topic or target."},
		{Key: "arn_type", Kind: component.Choice, Default: "Topic ARN", Choices: []string{"Topic ARN", "Target ARN"}, Help: "Which of them it is. A target takes one message in a request."},
	}, connectionProperties, []component.Property{
		records.CharsetProperty("That of the content."),
		{Key: "use_json_structure", Kind: component.Bool, Default: "false", Help: "The content is a JSON object with a message for each protocol, and one named `default`."},
		{Key: "e_mail_subject", Kind: component.Expression, Help: "The subject."},
	}, messageProperties),
	Relationships: sendRelationships,
	Writes:        []component.WrittenAttribute{{Name: "sns.message.id", Help: "The message's ID."}},
	NewProcessor:  newPutSNS,
}

type publisher struct {
	client    *sns.Client
	structure *string
}

func newPutSNS(config *component.Config) (component.Processor, error) {
	p, err := newSender(config, "amazon_resource_name", "sns.message.id")
	if err != nil {
		return nil, err
	}
	to := &publisher{client: sns.NewFromConfig(p.Config)}
	if config.Bool("use_json_structure") {
		to.structure = sdk.String("json")
	}
	p.subject, p.charset, p.post = config.Template("e_mail_subject"), records.Charset(config.Text("character_set")), to.topic
	if config.Text("arn_type") == "Target ARN" {
		p.perRequest, p.post = 1, to.target
	}
	return p, nil
}

func notificationAttributes(m *message) (attributes map[string]types.MessageAttributeValue) {
	for name, value := range m.attributes {
		if attributes == nil {
			attributes = map[string]types.MessageAttributeValue{}
		}
		attributes[name] = types.MessageAttributeValue{DataType: sdk.String("String"), StringValue: &value}
	}
	return attributes
}

func (p *publisher) topic(ctx context.Context, r request) error {
	in := &sns.PublishBatchInput{TopicArn: &r[0].to}
	for i, m := range r {
		in.PublishBatchRequestEntries = append(in.PublishBatchRequestEntries, types.PublishBatchRequestEntry{
			Id: sdk.String(strconv.Itoa(i)), Message: &m.body, MessageAttributes: notificationAttributes(m), MessageStructure: p.structure,
			Subject: m.subject, MessageGroupId: m.group, MessageDeduplicationId: m.repeatedBy,
		})
	}
	out, err := p.client.PublishBatch(ctx, in)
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

func (p *publisher) target(ctx context.Context, r request) error {
	m := r[0]
	out, err := p.client.Publish(ctx, &sns.PublishInput{
		TargetArn: &m.to, Message: &m.body, MessageAttributes: notificationAttributes(m), MessageStructure: p.structure,
		Subject: m.subject, MessageGroupId: m.group, MessageDeduplicationId: m.repeatedBy,
	})
	if err == nil {
		m.id = sdk.ToString(out.MessageId)
	}
	return err
}
