package server_test

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"penstock/internal/server/rest"
	"penstock/internal/server/servertest"
)

var variable = regexp.MustCompile(`\{[^}]*\}`)

// audiences are the headings of testdata/open.txt.
var audiences = map[string][]string{
	"anybody":      {"no token", "an ended token", "viewer", "operator", "admin", "viewer+data", "operator+data", "admin+data"},
	"users":        {"viewer", "operator", "admin", "viewer+data", "operator+data", "admin+data"},
	"operators":    {"operator", "admin", "operator+data", "admin+data"},
	"data readers": {"viewer+data", "operator+data", "admin+data"},
	"":             {"admin", "admin+data"},
}

func nameOf(route rest.Route) string {
	return route.Method + " " + strings.TrimPrefix(route.Path, rest.Prefix)
}

func readAudiences(t *testing.T) map[string]string {
	text, err := os.ReadFile("testdata/open.txt")
	if err != nil {
		t.Fatal(err)
	}
	listed, audience := map[string]string{}, ""
	for line := range strings.SplitSeq(string(text), "\n") {
		if heading, is := strings.CutSuffix(line, ":"); is {
			audience = heading
		} else if line != "" && line[0] != '#' {
			listed[strings.TrimSpace(line)] = audience
		}
	}
	return listed
}

func TestEveryRouteIsOpenOnlyToWhomItShouldBe(t *testing.T) {
	t.Parallel()
	s, listed := start(t), readAudiences(t)
	ended := s.As("admin+data", rest.Admin, true)
	ended.Delete("/access/logout")
	// Each call has a new token, since one of them logs out.
	client := func(caller string) (c *servertest.Client, refusal int) {
		if c := map[string]*servertest.Client{"no token": s.Anonymous, "an ended token": ended}[caller]; c != nil {
			return c, http.StatusUnauthorized
		}
		role, data := strings.CutSuffix(caller, "+data")
		return s.As("only "+caller, rest.Role(role), data), http.StatusForbidden
	}
	for _, route := range s.Routes() {
		allowed, methods := audiences[listed[nameOf(route)]], []string{route.Method}
		if delete(listed, nameOf(route)); route.Method == http.MethodGet {
			methods = append(methods, http.MethodHead)
		}
		for _, caller := range audiences["anybody"] {
			for _, method := range methods {
				c, refusal := client(caller)
				response := c.Open(method, s.URL+variable.ReplaceAllString(route.Path, "unknown"), "{}", "Connection", "close")
				response.Body.Close()
				status := response.StatusCode
				if !slices.Contains(allowed, caller) && status != refusal {
					t.Errorf("%s is open to %s: %s gave %d; see testdata/open.txt", nameOf(route), caller, method, status)
				} else if slices.Contains(allowed, caller) && slices.Contains([]int{401, 403, 405, 500}, status) {
					t.Errorf("%s does not work for %s: %s gave %d", nameOf(route), caller, method, status)
				}
			}
		}
	}
	for name := range listed {
		t.Errorf("testdata/open.txt lists %s, which is no route", name)
	}
	s.Admin.Get("/flow/history?kind=login&userIdentity=only+viewer").Expect(200, `"operation":"Refused"`)
	s.Admin.Get("/flow/history?kind=request&userIdentity=only+viewer%2Bdata").Expect(200, "POST /nifi-api/penstock/query")
}

func TestOddPathsLeadPastNoCheck(t *testing.T) {
	s := start(t)
	for _, path := range []string{
		"//nifi-api/flow/about", "/nifi-api//flow/about", "/nifi-api/access/token/../../flow/about", "/nifi-api/access/token/%2e%2e/%2e%2e/flow/about",
		"/nifi-api/flow%2Fabout", "/NIFI-API/flow/about", "/nifi-api/flow/about;/health", "/nifi-api/flow/about/", "/metrics/", "/debug/pprof/",
		"/access/users.json", "/%2e%2e/data/access/users.json", "/flow.yaml",
	} {
		if reply := s.Anonymous.Do("GET", s.URL+path, nil); reply.Status < 300 {
			t.Errorf("%s gave %d: %s", path, reply.Status, reply.Body)
		}
	}
}
