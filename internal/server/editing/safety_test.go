package editing_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"penstock/internal/server/servertest"
)

func (s *service) showsNo(secret string) {
	s.t.Helper()
	for _, path := range []string{"/flow/process-groups/root", "/flow/parameter-contexts", "/flow/history", "/flow/search-results?q=planted", "/process-groups/root/download"} {
		if body := s.Viewer.Get(path).Body; strings.Contains(body, secret) {
			at := strings.Index(body, secret)
			s.t.Errorf("%s has %s", path, body[max(0, at-100):at+len(secret)])
		}
	}
}

func TestSecretsInAURLAreStoredMaskedAndUsed(t *testing.T) {
	var got atomic.Value
	remote := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		got.Store(fmt.Sprint(r.URL.Path, " ", password, " ", r.FormValue("api_key"), " ", r.FormValue("key")))
	}))
	defer remote.Close()
	s := start(t, `
processors:
  call: {type: InvokeHTTP, state: stopped, properties: {http_url: "http://u:planted-by-hand@127.0.0.1/"}, routes: {response: drop}}
  mark: {type: UpdateAttribute, state: stopped, properties: {attributes: {url: "db://u:planted-too@host/a"}}}
`)
	s.showsNo("planted-")
	setURL := func(format string) *servertest.Reply {
		return s.put("call", `{"config": {"properties": {"HTTP URL": %q}}}`, fmt.Sprintf(format, remote.Listener.Addr()))
	}
	shown := setURL("http://u:planted-password@%s/a?key=id&api_key=planted-key").Expect(200).Text("component.config.properties.HTTP URL")
	if want := fmt.Sprintf("http://u:********@%s/a?key=id&api_key=********", remote.Listener.Addr()); shown != want {
		t.Fatal(shown)
	}
	setURL("http://u:********@%s/b").Expect(400, "send the secrets themselves")
	setURL("http://u:********@%s/b?key=id&api_key=********").Expect(200)
	s.setState("call", "RUN_ONCE").Expect(200)
	servertest.Eventually(t, "the call", func() bool { return got.Load() != nil })
	if got.Load() != "/b planted-password planted-key id" {
		t.Error(got.Load())
	}
	s.Viewer.Get("/process-groups/root/download").Expect(200, "http://u:********@")
	s.put("mark", `{"config": {"properties": {"url": "db://u:********@host/b"}}}`).Expect(200)
	s.put("mark", `{"config": {"properties": {"copy": "db://u:********@host/b"}}}`).Expect(400)
	s.fileHas("!planted-password", "!planted-key", "db://u:planted-too@host/b")
	s.showsNo("planted-")
}

func TestParametersThatHoldSecretsAreKeptSo(t *testing.T) {
	s := start(t, `
parameters: {outer: "#{inner}", inner: planted-in-the-file, plain: "db://u:planted-plain@a"}
processors:
  p: {type: Vaulted, properties: {password: "#{outer}"}}
  mark: {type: UpdateAttribute, state: stopped, properties: {attributes: {url: "#{plain}"}}}
`)
	url := "/parameter-contexts/" + s.Admin.Get("/flow/parameter-contexts").Text("parameterContexts.0.id")
	for round := range 2 {
		for name, value := range map[string]string{"inner": "planted-entered://host", "url": "db://u:planted-entered@host/", "plain": "db://u:********@b"} {
			s.putAt(url, `{"parameters": [{"parameter": {"name": %q, "sensitive": false, "value": "%s%d"}}]}`, name, value, round).Expect(200)
		}
	}
	s.fileHas("!planted-entered", "db://u:planted-plain@b1")
	s.showsNo("planted-")
}

func TestAProcessorThatLosesItsInputDoesNotStartToPoll(t *testing.T) {
	target := httptest.NewServer(http.NotFoundHandler())
	defer target.Close()
	s := start(t, `
processors:
  make: {type: GenerateFlowFile, state: stopped, routes: {success: call}}
  call: {type: InvokeHTTP, properties: {http_url: "`+target.URL+`", http_method: DELETE}, routes: {response: drop}}
`)
	s.delete("make>call").Expect(409, "run by itself")
	s.setState("call", "STOPPED").Expect(200)
	s.delete("make>call").Expect(200)
}

func TestNoPeriodLeavesAPollerItsOwn(t *testing.T) {
	s := start(t, "processors: {list: {type: ListFile, state: stopped, schedule: 5 sec}}")
	has(t, s.put("list", `{"config": {"schedulingPeriod": "0 sec"}}`).Expect(200), "component.config.schedulingPeriod", "1 min")
	s.put("list", `{"config": {"lossTolerant": true}}`).Expect(400, "lossTolerant")
}

func TestBulletinsAreCleared(t *testing.T) {
	s := start(t, "processors: {a: {type: GetFile, properties: {input_directory: none}, routes: {success: drop}}, b: {type: LogAttribute}}")
	servertest.Eventually(t, "a bulletin", func() bool { return s.get("a").Text("bulletins.#") != "0" })
	s.setState("a", "STOPPED").Expect(200)
	const requests = "/bulletins/clear-requests"
	has(t, s.Operator.Post(s.url("b")+requests, `{}`), "bulletinsCleared", "0")
	has(t, s.Operator.Post(s.url("a")+requests, `{"fromTimestamp": "2020-01-01T00:00:00.000Z"}`), "bulletinsCleared", "0")
	has(t, s.Operator.Post("/flow"+s.url("")+requests, `{}`), "bulletins.#", "0")
	has(t, s.get("a"), "bulletins.#", "0")
}

func TestOnlyAdminsSeeWhatIsWrongWithTheFile(t *testing.T) {
	s := start(t, "processors: {p: {type: LogAttribute}}")
	if err := os.WriteFile(s.FlowPath, []byte("processors: {p: {type: Vaulted, properties: {password: half,planted-half}}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	refusal := s.setState("p", "STOPPED").Expect(409, "flow.yaml:1").Body
	s.Admin.Get("/flow/status").Expect(200, "planted-half")
	if seen := refusal + s.Operator.Get("/flow/status").Expect(200, "flow.yaml:1").Body + s.Operator.Get("/flow/bulletin-board").Body; strings.Contains(seen, "planted") {
		t.Error(seen)
	}
}
