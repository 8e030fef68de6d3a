package server_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"

	"penstock/component"
	"penstock/connectors/file"
	httpconnector "penstock/connectors/http"
	"penstock/connectors/tlscontext"
	"penstock/internal/server/rest"
	"penstock/internal/server/servertest"
	"penstock/processors"
	"penstock/records/csv"
	"penstock/sqlproc"
)

var (
	// The second is how the basic authentication of the flow begins.
	anySecret     = regexp.MustCompile(`secret-(of|in|from|entered)-[\w-]+|` + base64.StdEncoding.EncodeToString([]byte("user:secret-")))
	enteredSecret = regexp.MustCompile(`secret-(from|entered)-[\w-]+`)
	anyData       = regexp.MustCompile(`private-\w+`)
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectNone(t *testing.T, pattern *regexp.Regexp, where, text string) {
	t.Helper()
	if at := pattern.FindStringIndex(text); at != nil {
		t.Errorf("%s has %q", where, text[max(0, at[0]-120):at[1]])
	}
}

// plant returns a service whose secrets have all been used, and whose FlowFiles wait, are parked and have caused bulletins.
func plant(t *testing.T) *servertest.Server {
	var received sync.Map
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		for _, secret := range []string{password, r.Header.Get("X-Key"), r.FormValue("key")} {
			received.Store(secret, true)
		}
		if filepath.Dir(r.URL.Path) == "/cut" {
			panic(http.ErrAbortHandler)
		} else if r.URL.Path == "/refuse" {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, "word\nprivate-response\n")
	}))
	t.Cleanup(remote.Close)
	flow, err := os.ReadFile("testdata/planted.yaml")
	check(t, err)
	t.Chdir(t.TempDir())
	t.Setenv("PLANTED", "secret-from-the-environment")
	check(t, os.WriteFile("secret.txt", []byte("secret-from-a-file"), 0o600))
	check(t, os.Mkdir("in", 0o755))
	check(t, os.WriteFile("in/private-name.csv", []byte("word\nprivate-content\n"), 0o644))
	s := servertest.Start(t, servertest.Options{
		Flow: string(flow), Overrides: map[string]string{"dir": "in", "url": remote.URL},
		Specs: slices.Concat(processors.Specs, file.Specs, httpconnector.Specs, sqlproc.Specs, []*component.Spec{csv.Reader, csv.Writer, tlscontext.Service}),
	})
	change := func(path, fields string) {
		reply := s.Admin.Put(path, `{"revision": `+s.Admin.Get(path).Text("revision")+`, `+fields+`}`)
		expectNone(t, anySecret, path, reply.Body)
	}
	change("/parameter-contexts/"+s.Admin.Get("/flow/parameter-contexts").Text("parameterContexts.0.id"),
		`"component": {"parameters": [{"parameter": {"name": "entered", "sensitive": true, "value": "secret-entered-as-a-parameter"}}]}`)
	for _, value := range []string{"secret-entered-and-replaced", "secret-entered-as-a-property"} {
		change("/processors/"+s.ID("entered"), `"component": {"config": {"properties": {"Request Password": "`+value+`"}}}`)
	}
	s.Admin.Put("/processors/"+s.ID("entered")+"/run-status", `{"state": "RUNNING", "revision": `+s.Admin.Get("/processors/"+s.ID("entered")).Text("revision")+`}`)
	for _, secret := range []string{"from-the-environment", "from-a-file", "in-the-file", "in-a-group", "entered-as-a-parameter", "entered-as-a-property"} {
		servertest.Eventually(t, "the secret "+secret+" is used", func() bool { _, has := received.Load("secret-" + secret); return has })
	}
	for _, source := range []string{"cut", "count", "tell"} {
		servertest.Eventually(t, source+" has a bulletin", func() bool {
			return s.Admin.Get("/flow/bulletin-board?sourceId="+s.ID(source)).Text("bulletinBoard.bulletins.#") != "0"
		})
	}
	return s
}

func TestSecretsReachNobodyAndDataOnlyItsReaders(t *testing.T) {
	for _, user := range []rest.User{{Role: rest.Admin, Data: true}, {Role: rest.Admin}} {
		t.Run(fmt.Sprint(user.Role, ", data ", user.Data), func(t *testing.T) {
			s, sawData := plant(t), false
			c := newCrawler(s, s.As("crawler", user.Role, user.Data), func(call, reply string) {
				expectNone(t, anySecret, call, reply)
				if sawData = sawData || anyData.MatchString(reply); !user.Data {
					expectNone(t, anyData, call, reply)
				}
				text, err := os.ReadFile(s.FlowPath)
				check(t, err)
				expectNone(t, enteredSecret, "after "+call+", the flow file", string(text))
			})
			if unreached := c.crawl(); user.Data && (len(unreached) > 0 || !sawData) {
				for _, last := range unreached {
					t.Errorf("never succeeded; teach the crawler a body or an id: %.400s", last)
				}
				t.Errorf("%d routes were not reached; data was seen: %v", len(unreached), sawData)
			}
			s.Stop()
			expectNone(t, anySecret, "the log", s.Log())
			check(t, filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
				if err != nil || !entry.Type().IsRegular() || path == s.FlowPath {
					return err
				}
				text, err := os.ReadFile(path)
				if object, err := zlib.NewReader(bytes.NewReader(text)); err == nil { // of the repository of versions
					text, _ = io.ReadAll(object)
				}
				if expectNone(t, anySecret, path, string(text)); filepath.Base(filepath.Dir(path)) == "audit" {
					expectNone(t, anyData, path, string(text))
				}
				return err
			}))
		})
	}
}
