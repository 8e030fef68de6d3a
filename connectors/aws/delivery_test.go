//go:build integration

package aws_test

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"penstock/internal/deliverytest"
	"penstock/internal/servers"
)

func deliverTo(processor, properties, endpoint, secret string) string {
	return fmt.Sprintf("processors:\n  deliver: {type: %s, properties: {%s, communications_timeout: 1 sec, %s}}\n", processor, properties, connection(endpoint, secret))
}

func TestPutS3ObjectDelivery(t *testing.T) {
	t.Parallel()
	server := servers.ForTest(t, servers.StartS3, servers.Options{Proxied: true})
	deliverytest.Run(t, deliverytest.Destination{
		NewTarget: func(t *testing.T) deliverytest.Target {
			b := bucketOn(t, server)
			return deliverytest.Target{Flow: deliverTo("PutS3Object", "bucket: "+b.name, b.endpoint, "#{password}"), IDs: func() (ids []string, err error) {
				objects, err := b.Objects(b.name)
				for _, content := range objects {
					some, err := deliverytest.IDsInCSV(content)
					if ids = append(ids, some...); err != nil {
						return nil, err
					}
				}
				return ids, err
			}}
		},
		Kill: server.Kill, Restart: server.Restart, Cut: server.Proxy.Cut, Stall: server.Proxy.Stall, Heal: server.Proxy.Heal, Password: servers.Password,
	})
}

// deliverMessages leaves out the cases that moto cannot stage: it checks no password, and forgets its queues when it is killed.
func deliverMessages(t *testing.T, flow func(*queue) string) {
	t.Parallel()
	server := servers.ForTest(t, servers.StartMoto, servers.Options{Proxied: true})
	deliverytest.Run(t, deliverytest.Destination{
		NewTarget: func(t *testing.T) deliverytest.Target {
			q := queueOn(t, server, "")
			var ids []string
			return deliverytest.Target{Flow: flow(q), IDs: func() ([]string, error) {
				for {
					out, err := q.client.ReceiveMessage(t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &q.url, MaxNumberOfMessages: 10, VisibilityTimeout: 3600})
					if err != nil || len(out.Messages) == 0 {
						return ids, err
					}
					for _, m := range out.Messages {
						some, err := deliverytest.IDsInCSV(*m.Body)
						must(t, err)
						ids = append(ids, some...)
					}
				}
			}}
		},
		MayRepeat: true, Cut: server.Proxy.Cut, Stall: server.Proxy.Stall, Heal: server.Proxy.Heal, OversizedPayload: 1 << 20,
	})
}

func TestPutSQSDelivery(t *testing.T) {
	deliverMessages(t, func(q *queue) string {
		return deliverTo("PutSQS", fmt.Sprintf("queue_url: %q", q.url), q.endpoint, servers.Password)
	})
}

func TestPutSNSDelivery(t *testing.T) {
	deliverMessages(t, func(q *queue) string {
		return deliverTo("PutSNS", fmt.Sprintf("amazon_resource_name: %q", q.topic(true)), q.endpoint, servers.Password)
	})
}

func written(w *deliverytest.Workspace) (names []string) {
	entries, _ := os.ReadDir(w.Path("out"))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}

func TestGetSQSKilled(t *testing.T) {
	q := newQueue(t, "")
	w := deliverytest.NewWorkspace(t)
	w.Write("flow.yaml", fmt.Sprintf(`processors:
  get: {type: GetSQS, properties: {queue_url: %q, batch_size: 2, visibility_timeout: 2 secs, %s}, routes: {success: put}}
  put: {type: PutFile, properties: {directory: out}}
`, q.url, connection(q.endpoint, servers.Password)))
	var want []string
	for round := range 4 {
		for i := range 15 {
			want = append(want, fmt.Sprint(round, "-", i))
		}
		q.send(want[15*round:]...)
		before, p := len(written(w)), w.Start("run", "flow.yaml")
		p.Await("a message", func() bool { return len(written(w)) > before })
		p.Kill()
	}
	p := w.Start("run", "flow.yaml")
	p.Await("an empty queue", func() bool {
		a := q.attributes()
		return a["ApproximateNumberOfMessages"]+a["ApproximateNumberOfMessagesNotVisible"] == "00"
	})
	p.Stop(0)
	w.Run(0, "run", "flow.yaml", "--once")
	var got []string
	for _, name := range written(w) {
		content, err := os.ReadFile(w.Path("out/" + name))
		must(t, err)
		got = append(got, string(content))
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got %q", got)
	}
}

// A large object is uploaded by a process that is killed on the way, and fetched back.
func TestLargeObjectInFlatMemory(t *testing.T) {
	const size = 400 << 20
	b := newBucket(t)
	w := deliverytest.NewWorkspace(t)
	w.Write("in/large", "first")
	must(t, os.Truncate(w.Path("in/large"), size))
	w.Write("flow.yaml", fmt.Sprintf(`processors:
  get: {type: GetFile, properties: {input_directory: in}, routes: {success: put}}
  put: {type: PutS3Object, properties: {bucket: %s, %s}, routes: {success: fetch}}
  fetch: {type: FetchS3Object, properties: {%[2]s}, routes: {success: write}}
  write: {type: PutFile, properties: {directory: out}}
`, b.name, connection(b.endpoint, servers.Password)))
	p := w.Start("run", "flow.yaml")
	p.Await("the upload to start", func() bool {
		open, err := b.Client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &b.name})
		return err == nil && len(open.Uploads) > 0
	})
	p.Kill()
	p = w.Start("run", "flow.yaml")
	p.Await("the object to come back", func() bool { return len(written(w)) > 0 })
	if peak := p.PeakMemory(); peak > size/2 {
		t.Errorf("the process took %d MB", peak>>20)
	}
	p.Stop(0)
	b.expectOpenUploads(0)
	file, err := os.Open(w.Path("out/large"))
	must(t, err)
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 5))
	if end, _ := file.Seek(0, io.SeekEnd); end != size || string(start) != "first" {
		t.Errorf("%d bytes came back, starting with %q", end, start)
	}
}
