package aws_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"penstock/component"
	ct "penstock/component/componenttest"
	"penstock/internal/servers"
)

// afterAll is run when the tests end.
var afterAll []func()

// TestMain sees to it that nothing in the environment leads to AWS: whatever the SDK would look up there leads to a server that fails the run.
func TestMain(m *testing.M) {
	var strays atomic.Int32
	trap := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		strays.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}))
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_EC2_METADATA_SERVICE_ENDPOINT": trap.URL, "AWS_ENDPOINT_URL": trap.URL,
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		_ = os.Setenv(name, value)
	}
	status := m.Run()
	for _, f := range afterAll {
		f()
	}
	if strays.Load() > 0 {
		fmt.Println("FAIL: an address was taken from the environment")
		status = 1
	}
	os.Exit(status)
}

// runner is the one way in which these tests start a processor, so each has an endpoint on loopback.
func runner(t *testing.T, spec *component.Spec, endpoint string, properties ct.Properties) *ct.Runner {
	t.Helper()
	if !strings.Contains(endpoint, "://127.0.0.1:") {
		t.Fatalf("%q is not on loopback", endpoint)
	}
	all := ct.Properties{"region": servers.Region}
	if properties["aws_credentials_provider_service"] == nil && properties["credentials_file"] == nil {
		all["access_key_id"], all["secret_access_key"] = servers.User, servers.Password
	}
	maps.Copy(all, properties)
	all["endpoint_override_url"] = endpoint
	return ct.New(t, spec, all)
}

// serve returns the endpoint of an imitation.
func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectAttributes takes names and values in turn.
func expectAttributes(t *testing.T, result ct.Result, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := result.Get(pairs[i]); got != pairs[i+1] {
			t.Errorf("%s is %q, want %q", pairs[i], got, pairs[i+1])
		}
	}
}

// expectFailures collects failure, whose causes must have these texts in them.
func expectFailures(t *testing.T, r *ct.Runner, causes ...string) []ct.Result {
	t.Helper()
	failed := r.Collect(component.Failure)
	for i, result := range failed {
		if got := result.Get(component.AttrErrorMessage); i >= len(causes) || !strings.Contains(got, causes[i]) {
			t.Errorf("failure %d is %q, want %q", i, got, causes)
		}
	}
	if len(failed) != len(causes) {
		t.Fatalf("%d FlowFiles failed, want %q", len(failed), causes)
	}
	return failed
}

func expectOutage(t *testing.T, r *ct.Runner, cause string) {
	t.Helper()
	if err := r.TryRun(); !component.IsOutage(err) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), servers.Password) {
		t.Fatalf("got %v, want an outage with %q", err, cause)
	}
}

func filenames(results []ct.Result) (names []string) {
	for _, result := range results {
		names = append(names, result.Get(component.AttrFilename))
	}
	return names
}
