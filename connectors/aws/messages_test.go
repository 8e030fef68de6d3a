//go:build integration

package aws_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"penstock/component"
	ct "penstock/component/componenttest"
	"penstock/connectors/aws"
	"penstock/internal/servers"
)

// queue is one test's own.
type queue struct {
	t             *testing.T
	server        *servers.Server
	client        *sqs.Client
	url, endpoint string
}

func queueOn(t *testing.T, server *servers.Server, suffix string) *queue {
	q := &queue{t: t, server: server, client: sqs.NewFromConfig(server.AWSConfig()), endpoint: server.URL()}
	in := &sqs.CreateQueueInput{QueueName: sdk.String(newName() + suffix)}
	if suffix == ".fifo" {
		in.Attributes = map[string]string{"FifoQueue": "true"}
	}
	made, err := q.client.CreateQueue(t.Context(), in)
	must(t, err)
	q.url = *made.QueueUrl
	return q
}

func newQueue(t *testing.T, suffix string) *queue {
	t.Parallel()
	return queueOn(t, moto(t), suffix)
}

func (q *queue) runner(spec *component.Spec, properties ct.Properties) *ct.Runner {
	q.t.Helper()
	all := ct.Properties{"queue_url": q.url}
	maps.Copy(all, properties)
	return runner(q.t, spec, q.endpoint, all)
}

func (q *queue) attributes() map[string]string {
	out, err := q.client.GetQueueAttributes(q.t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: &q.url, AttributeNames: []types.QueueAttributeName{"All"}})
	must(q.t, err)
	return out.Attributes
}

func (q *queue) expectCounts(visible, hidden int) {
	q.t.Helper()
	a := q.attributes()
	if got := a["ApproximateNumberOfMessages"] + " " + a["ApproximateNumberOfMessagesNotVisible"]; got != fmt.Sprint(visible, hidden) {
		q.t.Fatalf("visible and hidden messages: %s, want %d %d", got, visible, hidden)
	}
}

// topic makes one that passes its messages to the queue.
func (q *queue) topic(raw bool) string {
	client := sns.NewFromConfig(q.server.AWSConfig())
	made, err := client.CreateTopic(q.t.Context(), &sns.CreateTopicInput{Name: sdk.String(newName())})
	must(q.t, err)
	_, err = client.Subscribe(q.t.Context(), &sns.SubscribeInput{
		TopicArn: made.TopicArn, Protocol: sdk.String("sqs"), Endpoint: sdk.String(q.attributes()["QueueArn"]), Attributes: map[string]string{"RawMessageDelivery": fmt.Sprint(raw)},
	})
	must(q.t, err)
	return *made.TopicArn
}

func (q *queue) send(bodies ...string) {
	put := runner(q.t, aws.PutSQS, q.server.URL(), ct.Properties{"queue_url": q.url})
	for _, body := range bodies {
		put.Enqueue(body)
	}
	put.Run()
}

func (q *queue) take() []ct.Result {
	get := q.runner(aws.GetSQS, nil)
	get.Run()
	return get.Collect(component.Success)
}

func TestQueueRoundTrip(t *testing.T) {
	q := newQueue(t, "")
	put := q.runner(aws.PutSQS, ct.Properties{"message_attributes": map[string]string{"n": "${n}", "unset": "${nothing}", "message.id": "forged"}})
	want := map[string]string{}
	for i := range 45 {
		want[fmt.Sprint(i)] = fmt.Sprintf("<ü & \"%d\">\r\n", i) + strings.Repeat("x", i/42*200<<10)
		put.Enqueue(want[fmt.Sprint(i)], "n", fmt.Sprint(i))
	}
	put.Enqueue("")
	put.Enqueue("\xff")
	put.Enqueue(strings.Repeat("x", 1<<20+1))
	put.Run()
	expectFailures(t, put, "empty", "UTF-8", "1 MB at most")
	ids := map[string]string{}
	for _, sent := range put.Collect(component.Success) {
		ids[sent.Get("n")] = sent.Get("sqs.message.id")
	}
	taken, got := q.take(), map[string]string{}
	for _, m := range taken {
		got[m.Get("sqs.n")] = m.Data
		expectAttributes(t, m, "sqs.message.id", ids[m.Get("sqs.n")], "sqs.ApproximateReceiveCount", "1")
	}
	if len(taken) != len(want) || !maps.Equal(got, want) {
		t.Errorf("%d messages came, and not those that were sent", len(taken))
	}
	q.expectCounts(0, 0)
}

func TestFIFOKeepsOrderAndDropsRepeats(t *testing.T) {
	q := newQueue(t, ".fifo")
	put := q.runner(aws.PutSQS, ct.Properties{"message_group_id": "${group}", "deduplication_message_id": "${uuid}"})
	var bodies []string
	for i := range 35 {
		bodies = append(bodies, fmt.Sprint(i))
		if put.Enqueue(bodies[i], "group", "g"); i == 14 {
			put.Enqueue("in no group")
		}
	}
	put.Run()
	expectFailures(t, put, "MessageGroupId")
	put.Forward(put.Collect(component.Success)...)
	put.Run()
	get := q.runner(aws.GetSQS, nil)
	get.Run()
	get.Expect(component.Success, bodies...)
}

func TestDelayAndMissingQueue(t *testing.T) {
	q := newQueue(t, "")
	put := q.runner(aws.PutSQS, ct.Properties{"queue_url": "${to}", "delay": "10 mins"})
	put.Enqueue("later", "to", q.url)
	put.Enqueue("astray", "to", q.url+"-not")
	put.Run()
	if expectFailures(t, put, "check its name"); q.attributes()["ApproximateNumberOfMessagesDelayed"] != "1" {
		t.Error("the message is not delayed")
	}
	put = q.runner(aws.PutSQS, ct.Properties{"queue_url": q.url + "-not"})
	put.Enqueue("kept")
	expectOutage(t, put, "check its name")
	expectOutage(t, q.runner(aws.GetSQS, ct.Properties{"queue_url": q.url + "-not"}), "check its name")
}

func TestDeletionIsFinishedByTheNextRun(t *testing.T) {
	q := newQueue(t, "")
	q.send("one", "two")
	var mended atomic.Bool
	q.endpoint = meddle(t, q.endpoint, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.Header.Get("X-Amz-Target"), "Delete") && !mended.Load() {
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, r)
	})
	get := q.runner(aws.GetSQS, ct.Properties{"visibility_timeout": "1 sec"})
	expectOutage(t, get, "deleting from")
	first := get.Expect(component.Success, "one", "two")

	// Another data directory gets them again, under the same identities.
	time.Sleep(1100 * time.Millisecond)
	other := q.runner(aws.GetSQS, nil)
	expectOutage(t, other, "deleting from")
	if again := other.Expect(component.Success, "one", "two"); again[0].ID != first[0].ID || first[0].ID == first[1].ID {
		t.Errorf("the identities are %s and %s, and then %s", first[0].ID, first[1].ID, again[0].ID)
	}
	q.expectCounts(0, 2)
	mended.Store(true)
	other.Restart()
	other.Run()
	other.Expect(component.Success)
	q.expectCounts(0, 0)
}

func TestNotifications(t *testing.T) {
	q := newQueue(t, "")
	topic := q.topic(false)
	for _, kind := range []string{"Topic ARN", "Target ARN"} {
		put := runner(t, aws.PutSNS, q.endpoint, ct.Properties{
			"amazon_resource_name": "${to}", "arn_type": kind, "character_set": "ISO-8859-1", "use_json_structure": "true",
			"e_mail_subject": "About ${n}", "message_attributes": map[string]string{"n": "${n}"},
		})
		put.Enqueue("{\"default\": \"Zo\xeb\"}", "n", "7", "to", topic)
		put.Enqueue(`{"default": "astray"}`, "to", topic+"-not")
		put.Run()
		expectFailures(t, put, "check its name")
		var got struct {
			Message, Subject, MessageID string
			MessageAttributes           map[string]struct{ Value string }
		}
		must(t, json.Unmarshal([]byte(q.take()[0].Data), &got))
		want := []string{"Zoë", "About 7", "7", put.Collect(component.Success)[0].Get("sns.message.id")}
		if !slices.Equal([]string{got.Message, got.Subject, got.MessageAttributes["n"].Value, got.MessageID}, want) {
			t.Errorf("%s: got %v, want %q", kind, got, want)
		}
	}
}

func TestAssumedRole(t *testing.T) {
	q := newQueue(t, "")
	var granted, used atomic.Int32
	endpoint := meddle(t, q.endpoint, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if authorization := r.Header.Get("Authorization"); strings.Contains(authorization, "/sts/") {
			granted.Add(1)
		} else if r.Header.Get("X-Amz-Security-Token") != "" && !strings.Contains(authorization, servers.User) {
			used.Add(1)
		}
		server.ServeHTTP(w, r)
	})
	put := runner(t, aws.PutSQS, endpoint, ct.Properties{"queue_url": q.url, "aws_credentials_provider_service": ct.Service(t, aws.Credentials, ct.Properties{
		"access_key_id": servers.User, "secret_access_key": servers.Password,
		"assume_role_arn": "arn:aws:iam::123456789012:role/writer", "assume_role_sts_endpoint_override": endpoint,
	})})
	for range 2 {
		put.Enqueue("message")
		put.Run()
	}
	if q.expectCounts(2, 0); granted.Load() != 1 || used.Load() != 2 {
		t.Errorf("the role was granted %d times and used %d times", granted.Load(), used.Load())
	}
}
