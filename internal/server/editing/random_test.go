package editing_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"penstock/internal/live"
	"penstock/internal/server/servertest"
)

// Nothing here runs but the source, once, so whatever the edits are, the queues must hold the same FlowFiles.
func TestRandomEditsKeepEveryFlowFileInAConnection(t *testing.T) {
	s := start(t, `
processors:
  make: {type: GenerateFlowFile, state: stopped, properties: {batch_size: 5}, routes: {success: [a, b, g]}}
  a: {type: LogAttribute, state: stopped}
  b: {type: LogAttribute, state: stopped}
groups:
  g: {state: stopped, inputs: {in: out}, outputs: [out]}
`)
	s.setState("make", "RUN_ONCE").Expect(200)
	s.awaitQueued(s.url("make>a"), "5")
	random, accepted := rand.New(rand.NewPCG(6, 1)), 0
	pick := func(items []*live.Item, kinds ...live.Kind) *live.Item {
		for _, i := range random.Perm(len(items)) {
			if items[i].Is(kinds...) {
				return items[i]
			}
		}
		return s.item("")
	}
	for range 200 {
		all := s.Live().Now().Items
		group, connection := pick(all, live.Group), pick(all, live.Connection)
		node := func(in *live.Item) string {
			item := pick(in.Children, live.Processor, live.InputPort, live.OutputPort, live.Group)
			if item.Kind == live.Group {
				item = pick(item.Children, live.InputPort, live.OutputPort)
			}
			return item.UUID
		}
		selection := func() string {
			snippet := map[string]any{"parentGroupId": group.UUID}
			for kind, field := range snippetFields {
				chosen := map[string]any{}
				for i, item := range group.Children {
					if item.Kind == kind && (i+accepted)%3 == 0 {
						chosen[item.UUID] = map[string]any{}
					}
				}
				snippet[field] = chosen
			}
			return s.Admin.Post("/snippets", map[string]any{"snippet": snippet}).Text("snippet.id")
		}
		relationships := []string{`["success"]`, `["failure"]`, `["success", "failure"]`}[random.IntN(3)]
		var reply *servertest.Reply
		switch random.IntN(8) {
		case 0:
			reply = s.create(group.Path, []string{"processors", "input-ports", "output-ports", "process-groups"}[random.IntN(4)], `{"type": "LogAttribute"}`)
		case 1, 2:
			reply = s.create(group.Path, "connections", `{"source": {"id": %q}, "destination": {"id": %q}, "selectedRelationships": %s}`, node(group), node(group), relationships)
		case 3, 4:
			reply = s.putAt("/connections/"+connection.UUID, `{"destination": {"id": %q}, "selectedRelationships": %s, "name": "%d"}`, node(connection.Parent), relationships, random.IntN(2))
		case 5:
			url := "/snippets/" + selection()
			if reply = s.Admin.Do("DELETE", url, nil); reply.Status == 200 {
				s.Admin.Post("/penstock"+url+"/restore", nil)
				for _, item := range all {
					if now := s.Live().Now().Item(item.UUID); now == nil || len(now.Queues) != len(item.Queues) {
						t.Fatalf("%s did not come back:\n%s", item.Title(), s.file())
					}
				}
			}
		case 6:
			reply = s.Admin.Do("PUT", "/snippets/"+selection(), fmt.Sprintf(`{"snippet": {"parentGroupId": %q}}`, pick(all, live.Group).UUID))
		default:
			reply = s.Admin.Do("POST", "/process-groups/"+pick(all, live.Group).UUID+"/snippet-instance", fmt.Sprintf(`{"snippetId": %q}`, selection()))
		}
		if reply.Status/100 == 2 {
			accepted++
		} else if reply.Status/100 != 4 {
			reply.Expect(200)
		}
		var queued int64
		for _, queue := range s.Live().Repo().Queues() {
			if load, _ := queue.Load(); s.Live().Now().ByQueue(queue.ID) != nil {
				queued += load.Count
			}
		}
		if queued != 15 {
			t.Fatalf("%d FlowFiles are in connections after %s:\n%s", queued, reply.Body, s.file())
		}
	}
	if accepted < 60 {
		t.Errorf("only %d edits were accepted", accepted)
	}
}
