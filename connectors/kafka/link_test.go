//go:build integration

package kafka

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/connectors/kafka/internal/client"
	"penstock/internal/servers"
)

func TestALinkCarriesFlowFilesAndTrimsOnlyWhatHasArrived(t *testing.T) {
	broker := servers.ForTest(t, servers.StartKafka, servers.Options{})
	carrier := componenttest.Service(t, Connection, componenttest.Properties{"bootstrap_servers": broker.Addr}).(*connection)
	l := component.Link{Name: "link", Balance: component.SingleNode, Partitions: 2, Count: 100, Bytes: 1 << 30}
	runner := func(source bool, build func(component.Link) component.Processor) *componenttest.Runner {
		return componenttest.New(t, &component.Spec{
			Type: "end", Source: source, Relationships: []component.Relationship{{Name: component.Success}, {Name: component.Failure}},
			NewProcessor: func(*component.Config) (component.Processor, error) { return build(l), nil },
		}, nil)
	}
	large, sender := strings.Repeat(rand.Text(), 100_000), runner(false, carrier.Sender)
	sender.Enqueue("small", "raw", "\xff\x00")
	sender.Enqueue(large)
	sender.Enqueue("", "huge", large)
	sender.Run()
	sent, topics := sender.Collect(component.Success), carrier.link(l)
	defer topics.cluster.Close()
	trimmedLater := func(after time.Duration) (messages, pieces int64) {
		err := topics.trim(t.Context(), time.Now().Add(after))
		starts, _ := topics.cluster.Offsets(t.Context(), l.Name, client.AtStart)
		pieceStarts, _ := topics.cluster.Offsets(t.Context(), topics.pieces(), client.AtStart)
		if err != nil {
			t.Fatal(err)
		}
		return starts[0], pieceStarts[0]
	}
	if messages, pieces := trimmedLater(1000 * time.Hour); messages+pieces != 0 {
		t.Fatalf("%d messages and %d pieces were deleted while they waited", messages, pieces)
	}
	if waiting, err := carrier.Waiting(t.Context(), l); waiting != 3 {
		t.Fatal(waiting, err)
	}

	receiver := runner(true, carrier.Receiver)
	receiver.Run()
	got := receiver.Expect(component.Success, "small", large, "")
	if got[0].Get("raw") != "\xff\x00" || got[2].Get("huge") != large || got[1].Event.Related != sent[1].ID || got[1].Born != sent[1].Born || !got[1].ID.Derived() {
		t.Errorf("%.200v", got[1].FlowFile)
	}
	receiver.Restart()
	if messages, pieces := trimmedLater(time.Hour); messages != 3 || pieces != 0 {
		t.Errorf("after an hour: %d messages and %d pieces deleted", messages, pieces)
	}
	if _, pieces := trimmedLater(25 * time.Hour); pieces != 10 {
		t.Errorf("after a day: %d pieces deleted", pieces)
	}
}
