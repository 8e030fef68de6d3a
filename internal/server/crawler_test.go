package server_test

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"penstock/internal/live"
	"penstock/internal/server/rest"
	"penstock/internal/server/servertest"
)

// crawler calls every route of the table with ids that exist, and with bodies that work.
type crawler struct {
	s       *servertest.Server
	client  *servertest.Client
	inspect func(call, reply string)
	// learned has the ids in replies, under each segment of their routes.
	learned map[string][]string
	// last is the latest failure of each route that has not succeeded.
	last map[string]string
}

func newCrawler(s *servertest.Server, client *servertest.Client, inspect func(call, reply string)) *crawler {
	c := &crawler{s, client, inspect, map[string][]string{}, map[string]string{}}
	for _, route := range s.Routes() {
		if !skipped.MatchString(nameOf(route)) {
			c.last[nameOf(route)] = nameOf(route) + ": no id is known"
		}
	}
	return c
}

// skipped would end the crawl, or need a cluster.
var skipped = regexp.MustCompile(`^POST /access/token$|^DELETE /access/logout$| /controller/cluster`)

// rounds go from what leaves the flow alone to what destroys it. A route is called in each that it matches.
var rounds = []string{
	`^GET`, `^POST.*/(listing-requests|provenance|lineage|query|expression|records|snippets)$`, `^GET`,
	`example$`, `^PUT`, `^POST.*[^yp]$`, `^POST.*(-requests/.*|retry|drop)$`, `^GET`,
	`^DELETE /snippets`, `^POST.*/restore$`, `^DELETE.*(requests|provenance|threads)`, `^DELETE /versions`, `^DELETE /connections`, `^DELETE.*(ports|funnels|labels|services|processors)/`,
	`^DELETE`, `^GET`,
}

func (c *crawler) crawl() (unreached []string) {
	for _, round := range rounds {
		round := regexp.MustCompile(round)
		for _, route := range c.s.Routes() {
			if round.MatchString(nameOf(route)) && !skipped.MatchString(nameOf(route)) {
				c.visit(route, route.Path, "")
			}
		}
	}
	return slices.Sorted(maps.Values(c.last))
}

var kinds = map[string]live.Kind{
	"process-groups": live.Group, "processors": live.Processor, "latest": live.Processor, "input-ports": live.InputPort, "output-ports": live.OutputPort,
	"funnels": live.Funnel, "labels": live.Label, "controller-services": live.ControllerService, "connections": live.Connection, "flowfile-queues": live.Connection,
}

// fixed are the values of variables, by the segment before them or by their own name.
var fixed = map[string][]string{
	"history": {"1", "2", "3", "4", "5", "6"}, "examples": {"sales"}, "{file}": {"sales.csv"},
	"registries": {"local"}, "branches": {"main"}, "buckets": {"bucket"}, "flows": {"flow"},
	"{group}": {"any"}, "{artifact}": {"any"}, "any": {"any", "InvokeHTTP", "CSVReader"},
}

// enough keeps the crawl short where many ids give alike replies.
var enough = map[string]int{"process-groups": 3, "connections": 3, "listing-requests": 1, "drop-requests": 1, "verification-requests": 2}

func (c *crawler) candidates(segment, name string) (ids []string) {
	if segment == "flow" {
		return c.learned["{version}"] // it is the stored flow's name, not the /flow of other routes
	}
	for _, item := range c.s.Live().Now().Items {
		if item.Kind == kinds[segment] {
			ids = append(ids, item.UUID)
		}
	}
	if strings.HasSuffix(segment, "queues") {
		for _, q := range c.s.Live().Repo().Queues() {
			if load, _ := q.Load(); load.Count > 0 {
				ids = append(ids, live.QueueUUID(q.ID))
			}
		}
	}
	for _, ids := range [][]string{ids, fixed[name], fixed[segment], c.learned[segment]} {
		if len(ids) > 0 {
			// The oldest are those that were planted, and the newest are free to be deleted.
			oldest := min(len(ids), cmp.Or(enough[segment], 10))
			return slices.Concat(ids[:oldest], ids[max(oldest, len(ids)-1):])
		}
	}
	return nil
}

// visit fills in the first variable that is left. id is the value of the route's first.
func (c *crawler) visit(route rest.Route, at, id string) {
	if span := variable.FindStringIndex(at); span != nil {
		for _, value := range c.candidates(path.Base(at[:span[0]]), at[span[0]:span[1]]) {
			c.visit(route, at[:span[0]]+value+at[span[1]:], cmp.Or(id, value))
		}
		return
	}
	revision := "0"
	if item := c.s.Live().Now().Item(id); item != nil {
		revision = fmt.Sprint(item.Revision)
	} else if route.Method != http.MethodGet && id != "" {
		revision = c.revisionAt(at[:strings.Index(at, id)+len(id)])
	}
	for _, query := range c.queries(route, revision) {
		for _, body := range c.bodies(route, at, id, revision) {
			c.call(route, at+query, body)
		}
	}
}

func (c *crawler) revisionAt(at string) string {
	if reply := c.s.Admin.Do("GET", c.s.URL+at, nil); reply.Status == http.StatusOK && reply.At("revision.version") != nil {
		return reply.Text("revision.version")
	}
	return "0"
}

func (c *crawler) queries(route rest.Route, revision string) []string {
	switch {
	case route.Method == http.MethodDelete:
		return []string{"?version=" + revision}
	case slices.Contains(route.Query, "q"):
		return []string{"?q=secre", "?q=password", "?q=privat"}
	case slices.Contains(route.Query, "propertyName"):
		return []string{"?propertyName=request_password", "?propertyName=keystore_password"}
	case len(route.Query) > 0:
		return []string{"?count=1000&recursive=true&includeDescendantGroups=true&includeReferencedServices=true"}
	}
	return []string{""}
}

func (c *crawler) call(route rest.Route, at, body string) {
	contentType := "application/json"
	if strings.HasPrefix(body, "--part") {
		contentType = "multipart/form-data; boundary=part"
	}
	response := c.client.Open(route.Method, c.s.URL+at, body, "Content-Type", contentType)
	defer response.Body.Close()
	var reply []byte
	if response.Header.Get("Content-Type") == "text/event-stream" {
		reply = readOpening(response.Body)
	} else {
		reply, _ = io.ReadAll(response.Body)
	}
	c.inspect(route.Method+" "+at, fmt.Sprint(response.Header, string(reply)))
	if response.StatusCode/100 == 2 {
		delete(c.last, nameOf(route))
		c.learn(route, reply)
	} else if _, unreached := c.last[nameOf(route)]; unreached {
		c.last[nameOf(route)] = fmt.Sprintf("%s: %d %s", nameOf(route), response.StatusCode, reply)
	}
}

// readOpening reads the first events of a stream, up to the bulletins.
func readOpening(stream io.Reader) (events []byte) {
	for done := regexp.MustCompile(`(?s)event: bulletin.*\n\n`); !done.Match(events); {
		more := make([]byte, 1<<20)
		n, err := stream.Read(more)
		if events = append(events, more[:n]...); err != nil {
			break
		}
	}
	return events
}

var idField = regexp.MustCompile(`"(id|requestId|uuid|eventId|version)":("[\w.-]+"|\d+)`)

func (c *crawler) learn(route rest.Route, reply []byte) {
	add := func(segment, id string) {
		if !slices.Contains(c.learned[segment], id) {
			c.learned[segment] = append(c.learned[segment], id)
		}
	}
	for i, match := range idField.FindAllStringSubmatch(string(reply), -1) {
		switch id := strings.Trim(match[2], `"`); {
		case match[1] == "uuid" && strings.Contains(route.Path, "listing"):
			add("flowfiles", id)
		case match[1] == "eventId":
			add("provenance-events", id)
		case match[1] == "version":
			if strings.Contains(string(reply), `"flowId":"flow"`) && id != match[2] {
				add("{version}", id)
			}
		case i < 2:
			for _, segment := range []string{path.Base(route.Path), path.Base(path.Dir(path.Dir(route.Path)))} {
				add(segment, id)
			}
		}
	}
}

// bodyFor has what to send to the routes that a pattern matches. Any other PUT gets what a GET gives.
var bodyFor = []struct {
	pattern string
	bodies  []string
}{
	{`^POST /controller/registry-clients$`, []string{`{"component": {"name": "team", "properties": {"url": "$REMOTE/team.git", "password": "secret-entered-for-git"}}}`}},
	{`buckets$`, []string{`{"bucket": {"name": "other"}}`}},
	{`^POST /versions/`, []string{`{"processGroupRevision": {"version": $NUMBER}, "versionControlInformation": {"version": "$VERSION"}, ` +
		`"versionedFlow": {"registryId": "local", "bucketId": "bucket", "flowName": "$FLOW"}}`}},
	{`run-status$|references$|^PUT /flow/`, []string{`{$REVISION, "id": "$ID", "state": "STOPPED"}`, `{$REVISION, "id": "$ID", "state": "ENABLED"}`}},
	{`verification-requests$`, []string{`{"request": {"componentId": "$ID"}}`}},
	{`validation$|^POST /parameter-contexts/.*/update-requests$`, []string{`{$REVISION, "component": {"id": "$ID"}}`}},
	{`^POST .*/processors$`, []string{`{$NEW, "component": {"type": "InvokeHTTP", "config": {"properties": {"Request Password": "secret-entered-at-creation"}}}}`}},
	{`^POST .*/controller-services$`, []string{`{$NEW, "component": {"type": "StandardSSLContextService", "properties": {"keystore_password": "secret-entered-at-creation"}}}`}},
	{`^POST .*/connections$`, []string{`{$NEW, "component": {"source": {"id": "$LITERAL"}, "destination": {"id": "$HELD"}, "selectedRelationships": ["failure"]}}`}},
	{`^POST /parameter-contexts$`, []string{`{$NEW, "component": {"name": "$NAME", "parameters": [{"parameter": {"name": "p", "sensitive": true, "value": "secret-entered-in-a-context"}}]}}`}},
	{`^POST .*/(funnels|labels|input-ports|output-ports|process-groups)$`, []string{`{$NEW, "component": {"name": "$NAME", "label": "text"}}`}},
	{`^POST /snippets$`, []string{`{"snippet": {"parentGroupId": "root", "processors": {"$SPARE": {}}}}`, `{"snippet": {"parentGroupId": "root", "processors": {"$LITERAL": {}}}}`}},
	{`^PUT /snippets`, []string{`{"snippet": {"id": "$ID", "parentGroupId": "$INNER"}}`}},
	{`snippet-instance$`, []string{`{"snippetId": "$SNIPPET"}`}},
	{`positions$`, []string{`{"positions": {"$HELD": {"x": 1, "y": 2}}}`}},
	{`example$`, []string{`{"name": "move-files"}`}},
	{`(query|records|expression)$`, []string{
		`{$SAMPLE, "queries": {"a": "select 1"}, "expression": "${a}"}`,
		`{$SAMPLE, "queries": {"a": "select '#{from_env}', '#{entered}'"}, "expression": "#{from_env}"}`,
		`{$SAMPLE, "queries": {"a": "select * from read_text('secret.txt')"}, "expression": "${literal('x'):append(#{entered})} ${PLANTED}"}`,
		`{$SAMPLE, "properties": {"record_reader": "#{from_file}"}, "format": "#{from_file}", "expression": "#{$STORED}"}`,
	}},
	{`^POST /provenance$`, []string{`{"provenance": {"request": {"maxResults": 100}}}`}},
	{`lineage$`, []string{`{"lineage": {"request": {"lineageRequestType": "FLOWFILE", "eventId": $EVENT}}}`}},
	{`replays$`, []string{`{"eventId": $EVENT, "componentId": "$LITERAL"}`}},
	{`/(retry|drop)$`, []string{`{"uuids": ["$FLOWFILE"]}`, `{}`}},
	{`import$`, []string{`{"groupName": "$NAME", "flowSnapshot": $DEFINITION}`}},
	{`upload$`, []string{"--part\r\nContent-Disposition: form-data; name=file; filename=flow.json\r\n\r\n$DEFINITION\r\n--part--\r\n"}},
}

func (c *crawler) bodies(route rest.Route, at, id, revision string) (filled []string) {
	if strings.Contains(route.Path, "/bulletins/clear") {
		return []string{`{"fromTimestamp": "2020-01-01T00:00:00Z"}`} // spares those that readOpening waits for
	}
	if route.Method == http.MethodGet || route.Method == http.MethodDelete {
		return []string{""}
	}
	first := func(segment string) string { return append(slices.Clone(c.learned[segment]), "0")[0] }
	uuid := func(path string) string { return cmp.Or(c.s.Live().Now().ByPath(path), &live.Item{}).UUID }
	flow, _ := os.ReadFile(c.s.FlowPath)
	fill := strings.NewReplacer(
		"$REVISION", `"revision": {"version": `+revision+`}`, "$NEW", `"revision": {"version": 0}`, "$ID", id,
		"$REMOTE", c.s.Live().Options().Overrides["url"], "$NUMBER", revision, "$VERSION", first("{version}"), "$FLOW", cmp.Or(map[string]string{uuid("inner"): "flow"}[id], id),
		"$NAME", fmt.Sprint("n", c.s.Live().Now().Number), "$LITERAL", uuid("literal"), "$HELD", uuid("held"), "$SPARE", uuid("spare"), "$INNER", uuid("inner"),
		"$SNIPPET", first("snippets"), "$EVENT", first("provenance-events"), "$FLOWFILE", first("flowfiles"), "$STORED", regexp.MustCompile(`stored:\w+`).FindString(string(flow)),
		"$SAMPLE", `"processorId": "`+uuid("count")+`", "source": {"text": "a\n1\n"}`,
		"$DEFINITION", `{"flowContents": {"name": "imported", "processors": [{"identifier": "a", "name": "call", "type": "org.apache.nifi.processors.standard.InvokeHTTP", `+
			`"properties": {"Request Password": "secret-entered-in-a-definition"}}]}}`,
	)
	for _, entry := range bodyFor {
		if regexp.MustCompile(entry.pattern).MatchString(nameOf(route)) {
			for _, body := range entry.bodies {
				filled = append(filled, fill.Replace(body))
			}
			return filled
		}
	}
	if route.Method == http.MethodPut {
		return []string{c.client.Do("GET", c.s.URL+at, nil).Body}
	}
	return []string{"{}"}
}
