package editing_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"penstock/internal/server/servertest"
)

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func TestAParameterMovesThePort(t *testing.T) {
	answers := func(port string) bool {
		client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
		reply, err := client.Get("http://127.0.0.1:" + port + "/sys1/customer?id=7")
		if err != nil {
			return false
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		return strings.Contains(string(body), `"object.id":"7"`)
	}
	first := freePort(t)
	s := start(t, strings.Replace(example(t, "http-api"), "8082", first, 1))
	servertest.Eventually(t, "the first port answers", func() bool { return answers(first) })

	second, url := freePort(t), "/parameter-contexts/"+s.get("").Text("component.parameterContext.id")
	has(t, s.Viewer.Get(url), "component.parameters.1.parameter.referencingComponents.0.id", s.id("request"))
	request := s.Admin.Post(url+"/update-requests", `{"revision": `+s.Viewer.Get(url).Text("revision")+`, "component": {"parameters": [{"parameter": {"name": "port", "value": "`+second+`"}}]}}`)
	has(t, s.Admin.Get(request.Text("request.uri")), "request.complete", "true")
	servertest.Eventually(t, "only the second port answers", func() bool { return answers(second) && !answers(first) })
	s.fileHas("port: " + second)
	s.putAt(url, `{"parameters": [{"parameter": {"name": "port"}}]}`).Expect(409, "not defined")
}

func TestContextsInheritAndKeepSecrets(t *testing.T) {
	s := start(t, `groups: {g: {processors: {p: {type: Vaulted, state: stopped, properties: {password: "#{password}"}}}}}`)
	s.Admin.Post("/parameter-contexts", `{"component": {"name": "base", "parameters": [{"parameter": {"name": "password", "value": "planted-1", "sensitive": true}}]}}`)
	s.Admin.Post("/parameter-contexts", `{"component": {"name": "top", "inheritedParameterContexts": [{"id": "`+s.id("base")+`"}]}}`)
	s.Admin.Do("POST", "/parameter-contexts", `{"component": {"name": "top"}}`).Expect(409, "already")
	s.put("g", `{"parameterContext": {"id": %q}}`, s.id("top")).Expect(200)
	s.setState("g.p", "RUNNING").Expect(200)
	has(t, s.Viewer.Get(s.url("top")+"?includeInheritedParameters=true"),
		"component.parameters.0.parameter.value", "********", "component.parameters.0.parameter.inherited", "true", "component.boundProcessGroups.0.id", s.id("g"))

	s.put("base", `{"parameters": [{"parameter": {"name": "password", "value": "planted-2", "sensitive": false}}]}`).Expect(409, "stays so")
	s.put("base", `{"parameters": [{"parameter": {"name": "password", "value": "other"}}]}`).Expect(409, "is wrong")
	s.put("base", `{"parameters": [{"parameter": {"name": "a}", "value": "b"}}]}`).Expect(400, "cannot be the name")
	s.put("base", `{"inheritedParameterContexts": [{"id": %q}]}`, s.id("top")).Expect(409, "inherits from itself")
	s.put("base", `{"name": "Common", "parameters": [{"parameter": {"name": "password", "description": "why", "sensitive": true}}]}`).Expect(200)
	s.fileHas("inherits: [Common]", "comment: why", "stored:", "!planted")
	s.delete("base").Expect(409, "inherits from it")
	s.delete("top").Expect(409, "not defined")
	s.setState("g.p", "STOPPED").Expect(200)
	s.delete("top").Expect(200)
	s.fileHas("!top:", "!parameter_context:")
}

func TestAGroupFromAFileTakesItsParametersBesideIt(t *testing.T) {
	part := t.TempDir() + "/part.yaml"
	if err := os.WriteFile(part, []byte("parameters: {country: none}\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	s := start(t, fmt.Sprintf("groups:\n  a: {file: %s}\n  b: {file: %[1]s}\n", part))
	own := func(group string) string {
		return "/parameter-contexts/" + s.get(group).Text("component.ownParameters.id")
	}
	has(t, s.putAt(own("a"), `{"parameters": [{"parameter": {"name": "country", "value": "France"}}]}`).Expect(200), "component.parameters.0.parameter.value", "France")
	has(t, s.Viewer.Get(own("b")), "component.parameters.0.parameter.value", "none")
}
