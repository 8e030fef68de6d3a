//go:build integration

package aws_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"penstock/component"
	ct "penstock/component/componenttest"
	"penstock/internal/servers"
)

var cleanupMu sync.Mutex

// shared starts a server when a test first needs it.
func shared[S interface{ Stop() }](start func(servers.Options) (S, error)) func(*testing.T) S {
	once := sync.OnceValues(func() (server S, err error) {
		dir, err := os.MkdirTemp("", "penstock-aws-")
		if err == nil {
			server, err = start(servers.Options{Dir: dir})
		}
		cleanupMu.Lock()
		defer cleanupMu.Unlock()
		if err == nil {
			afterAll = append(afterAll, server.Stop)
		}
		afterAll = append(afterAll, func() { os.RemoveAll(dir) })
		return server, err
	})
	return func(t *testing.T) S {
		server, err := once()
		must(t, err)
		return server
	}
}

var (
	seaweed = shared(servers.StartS3)
	moto    = shared(servers.StartMoto)
	serial  atomic.Int32
)

func newName() string { return fmt.Sprint("test-", serial.Add(1)) }

// bucket is one test's own.
type bucket struct {
	*servers.S3
	t              *testing.T
	name, endpoint string
}

func bucketOn(t *testing.T, server *servers.S3) *bucket {
	b := &bucket{server, t, newName(), server.URL()}
	must(t, b.MakeBucket(b.name))
	return b
}

func newBucket(t *testing.T) *bucket {
	t.Parallel()
	return bucketOn(t, seaweed(t))
}

func (b *bucket) runner(spec *component.Spec, properties ct.Properties) *ct.Runner {
	b.t.Helper()
	all := ct.Properties{"bucket": b.name}
	maps.Copy(all, properties)
	return runner(b.t, spec, b.endpoint, all)
}

func (b *bucket) expect(want map[string]string) {
	b.t.Helper()
	got, err := b.Objects(b.name)
	if must(b.t, err); !maps.Equal(got, want) {
		b.t.Fatalf("the bucket has %.40q, want %.40q", got, want)
	}
}

func (b *bucket) expectOpenUploads(want int) {
	b.t.Helper()
	open, err := b.Client.ListMultipartUploads(b.t.Context(), &s3.ListMultipartUploadsInput{Bucket: &b.name})
	if must(b.t, err); len(open.Uploads) != want {
		b.t.Fatalf("%d uploads are open, want %d", len(open.Uploads), want)
	}
}

// meddler may answer a request itself, or pass it to the server.
type meddler func(w http.ResponseWriter, r *http.Request, server http.Handler)

// meddle returns an endpoint before another.
func meddle(t *testing.T, endpoint string, m meddler) string {
	target, err := url.Parse(endpoint)
	must(t, err)
	server := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = target.Scheme, target.Host, r.In.URL.RawQuery
	}}
	return serve(t, func(w http.ResponseWriter, r *http.Request) { m(w, r, server) })
}

// connection is the properties of a flow that reach a server.
func connection(endpoint, secret string) string {
	return fmt.Sprintf("endpoint_override_url: %q, region: %s, access_key_id: %s, secret_access_key: %q", endpoint, servers.Region, servers.User, secret)
}
