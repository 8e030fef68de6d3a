package server_test

import (
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"testing"

	"penstock/internal/server"
	"penstock/internal/server/access"
	"penstock/internal/server/rest"
	"penstock/internal/server/servertest"
	"penstock/processors"
)

const (
	password  = "correct horse battery"
	smallFlow = "processors:\n  label:\n    type: UpdateAttribute\n    state: stopped\n    comment: first\n    routes: {success: drop}\n"
)

func start(t *testing.T, trusted ...string) *servertest.Server {
	s := servertest.Start(t, servertest.Options{Flow: smallFlow, Specs: processors.Specs, Adjust: func(o *server.Options) {
		for _, network := range trusted {
			o.TrustedProxies = append(o.TrustedProxies, netip.MustParsePrefix(network))
		}
	}})
	if err := s.Users().Add("kim", password, access.Grant{Role: rest.Operator}); err != nil {
		t.Fatal(err)
	}
	return s
}

func login(s *servertest.Server, name, password string, headers ...string) *servertest.Reply {
	return s.Anonymous.Do("POST", "/access/token", url.Values{"username": {name}, "password": {password}}, headers...)
}

func cookies(reply *servertest.Reply) map[string]*http.Cookie {
	named := map[string]*http.Cookie{}
	for _, cookie := range (&http.Response{Header: reply.Header}).Cookies() {
		named[cookie.Name] = cookie
	}
	return named
}

func TestLoginAndLogout(t *testing.T) {
	s := start(t)
	login(s, "kim", "wrong").Expect(400, "wrong")
	login(s, password, "kim").Expect(400, "wrong")
	login(s, "kim", strings.Repeat("x", 20_000)).Expect(400, "form")
	s.Anonymous.Do("POST", "/access/token?username=kim&password="+url.QueryEscape(password), nil).Expect(400, "form")
	kim := *s.Anonymous
	kim.Token = login(s, "kim", password).Expect(201).Body
	kim.Get("/flow/current-user").Expect(200, `"identity":"kim"`, `"role":"operator"`, `"canReadData":false`)
	kim.Do("GET", "/nothing", nil).Expect(404, "no endpoint")
	kim.Do("PUT", "/flow/current-user", nil).Expect(405, "GET")
	s.Anonymous.Do("GET", "/nothing", nil).Expect(401)
	kim.Delete("/access/logout")
	kim.Do("GET", "/flow/current-user", nil).Expect(401, "log in again")

	s.Stop()
	again := servertest.Start(t, servertest.Options{Dir: s.Dir, Specs: processors.Specs})
	again.Anonymous.Do("GET", "/flow/current-user", nil, "Authorization", "Bearer "+kim.Token).Expect(401)
	trail := again.Anonymous.Do("GET", "/flow/history?kind=login&sortOrder=asc", nil, "Authorization", "Bearer "+s.Admin.Token).Expect(200)
	for i, want := range []string{"kim Failed login", "(unknown) Failed login", "kim Login", "kim Logout"} {
		at := "history.actions." + string(rune('0'+i)) + ".action."
		if got := trail.Text(at+"userIdentity") + " " + trail.Text(at+"operation"); got != want {
			t.Errorf("record %d: got %q, want %q", i, got, want)
		}
	}
	if strings.Contains(trail.Body+s.Log(), password) {
		t.Error("a password that was typed as a name has been kept")
	}
}

func TestCookiesAndOtherSites(t *testing.T) {
	s := start(t)
	login(s, "kim", password, "Sec-Fetch-Site", "cross-site").Expect(403)
	for _, c := range []struct {
		status int
		header []string
	}{
		{403, nil},
		{403, []string{"Request-Token", "guess"}},
		{403, []string{"Sec-Fetch-Site", "same-site"}},
		{403, []string{"Origin", "http://127.0.0.1:1"}},
		{403, []string{"Origin", "null"}},
		{403, []string{"Origin", "http://other.example", "X-Forwarded-Host", "other.example"}},
		{200, []string{"Sec-Fetch-Site", "same-origin"}},
		{200, []string{"Origin", s.URL}},
	} {
		cookie := []string{"Cookie", "Authorization-Bearer=" + s.As("kim", "", false).Token}
		s.Anonymous.Do("GET", "/flow/current-user", nil, cookie...).Expect(200)
		s.Anonymous.Do("DELETE", "/access/logout", nil, append(cookie, c.header...)...).Expect(c.status)
	}
	set := cookies(login(s, "kim", password))
	if bearer := set["Authorization-Bearer"]; !bearer.HttpOnly || bearer.SameSite != http.SameSiteStrictMode || bearer.Path != "/nifi-api" {
		t.Errorf("got %v", bearer)
	}
	out := s.Anonymous.Do("DELETE", "/access/logout", nil, "Cookie", "Authorization-Bearer="+set["Authorization-Bearer"].Value, "Request-Token", set["Request-Token"].Value)
	if cookies(out.Expect(200))["Authorization-Bearer"].MaxAge >= 0 || !strings.Contains(out.Header.Get("Content-Security-Policy"), "sandbox") {
		t.Errorf("got %v", out.Header)
	}
	if page := s.Anonymous.Get(s.URL + "/"); !strings.Contains(page.Header.Get("Content-Security-Policy"), "default-src 'self'") {
		t.Errorf("the canvas has %v", page.Header)
	}
	if to := s.Anonymous.Do("GET", s.URL+"/nifi/", nil).Expect(302).Header.Get("Location"); to != "./../" {
		t.Errorf("/nifi/ leads to %s", to)
	}
}

func TestOnlyATrustedProxyIsBelieved(t *testing.T) {
	forwarded := []string{"X-Forwarded-Proto", "https", "X-Forwarded-Host", "flows.example", "X-Forwarded-Port", "443", "X-ProxyContextPath", "/penstock/"}
	behind, open := start(t, "127.0.0.0/8", "10.0.0.0/8"), start(t, "10.0.0.0/8")
	behind.Anonymous.Do("GET", "/authentication/configuration", nil, forwarded...).Expect(200, `"https://flows.example/penstock/nifi-api/access/token"`)
	behind.Anonymous.Do("GET", "/authentication/configuration", nil, "X-ProxyHost", "a/b", "X-Forwarded-Prefix", "/../x;").Expect(200, behind.URL+"/nifi-api/")
	open.Anonymous.Do("GET", "/authentication/configuration", nil, forwarded...).Expect(200, open.URL+"/nifi-api/")
	if bearer := cookies(login(behind, "kim", password, forwarded...))["__Secure-Authorization-Bearer"]; !bearer.Secure || bearer.Path != "/penstock/nifi-api" {
		t.Errorf("got %v", bearer)
	}
	for s, afterwards := range map[*servertest.Server]int{behind: 201, open: 429} {
		for i := range 5 {
			login(s, "kim", "wrong", "X-Forwarded-For", "192.0.2."+string(rune('1'+i))+", 198.51.100.7, 10.1.1.1").Expect(400)
		}
		if reply := login(s, "kim", password, "X-Forwarded-For", "198.51.100.7").Expect(429, "try again in"); reply.Header.Get("Retry-After") == "" {
			t.Error("no Retry-After")
		}
		login(s, "kim", password, "X-Forwarded-For", "198.51.100.8").Expect(afterwards)
	}
}

func TestEditsOfTheFileAreInTheTrail(t *testing.T) {
	s := start(t)
	login(s, "kim", password)
	if err := os.WriteFile(s.FlowPath, []byte(strings.Replace(smallFlow, "first", "second", 1)), 0o644); err != nil {
		t.Fatal(err)
	}
	servertest.Eventually(t, "the edit is recorded", func() bool { return s.Viewer.Get("/flow/history").Text("history.total") == "1" })
	s.Viewer.Get("/flow/history/2").Expect(200, `"userIdentity":"(flow file)"`, `"sourceType":"Processor"`, s.ID("label"), `"previousValue":"first","value":"second"`)
	s.Viewer.Do("GET", "/flow/history/1", nil).Expect(404)
	s.Viewer.Get("/flow/history?kind=login").Expect(200, `"total":0`)
	for query, total := range map[string]string{
		"": "2", "userIdentity=kim": "1", "sourceId=" + s.ID("label"): "1", "offset=5": "2",
		"startDate=01/01/2000+00:00:00": "2", "endDate=01/01/2000+00:00:00": "0",
	} {
		s.Admin.Get("/flow/history?"+query).Expect(200, `"total":`+total)
	}
	for _, query := range []string{"count=0", "count=1001", "offset=-1", "kind=x", "sortColumn=x", "sortOrder=x", "endDate=today"} {
		s.Admin.Do("GET", "/flow/history?"+query, nil).Expect(400)
	}
}

func TestAStreamEndsWithItsTokenAndWithTheService(t *testing.T) {
	t.Parallel()
	s := start(t)
	first, second := s.Viewer.Open("GET", "/penstock/events", nil), s.Admin.Open("GET", "/penstock/events", nil)
	defer first.Body.Close()
	defer second.Body.Close()
	if first.StatusCode != 200 || second.StatusCode != 200 {
		t.Fatalf("got %s and %s", first.Status, second.Status)
	}
	s.Viewer.Delete("/access/logout")
	_, _ = io.Copy(io.Discard, first.Body)
	s.Stop()
	if _, err := io.Copy(io.Discard, second.Body); err != nil {
		t.Errorf("the stream was cut instead of ended: %v", err)
	}
}
