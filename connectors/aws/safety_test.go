package aws_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"penstock/component"
	ct "penstock/component/componenttest"
	"penstock/connectors/aws"
)

// A connection that is closed with no answer gives an error that wraps io.EOF, which is not the end of the object.
func TestDownloadThatCannotBeResumedIsNotTaken(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	r := runner(t, aws.FetchS3Object, serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		w.Header().Set("Content-Length", "10")
		if mended.Load() {
			fmt.Fprint(w, "whole file")
			return
		}
		if r.Header.Get("Range") == "" {
			fmt.Fprint(w, "whole")
			w.(http.Flusher).Flush()
		}
		panic(http.ErrAbortHandler)
	}), ct.Properties{"bucket": "b"})
	r.Enqueue("", "filename", "key")
	expectOutage(t, r, "fetching the rest of")
	mended.Store(true)
	r.Run()
	r.Expect(component.Success, "whole file")
}

func TestDeleteKeepsTheCopyThatWasJustWritten(t *testing.T) {
	var deleted atomic.Value
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"1"`); r.Method == http.MethodDelete {
			deleted.Store(r.URL.Path)
		}
	})
	fetch, put := runner(t, aws.FetchS3Object, endpoint, nil), runner(t, aws.PutS3Object, endpoint, ct.Properties{"bucket": "archive"})
	fetch.Enqueue("", "s3.bucket", "inbox", "filename", "key")
	fetch.Run()
	put.Forward(fetch.Collect(component.Success)...)
	put.Run()
	copied := put.Collect(component.Success)
	for _, c := range []struct{ bucket, want string }{{"${s3.bucket}", ""}, {"${s3.source.bucket}", "/inbox/key"}, {"archive", "/archive/key"}} {
		deleted.Store("")
		r := runner(t, aws.DeleteS3Object, endpoint, ct.Properties{"bucket": c.bucket})
		r.Forward(copied...)
		if r.Run(); c.want == "" {
			expectFailures(t, r, "${s3.source.bucket}")
		}
		if got := deleted.Load(); got != c.want {
			t.Errorf("with %s, %q was deleted, want %q", c.bucket, got, c.want)
		}
	}
}

func TestRequestThatIsQuotedInARefusalIsLeftOut(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>SignatureDoesNotMatch</Code><Message>It differs.\n\nExpected\nx-amz-security-token:%s</Message></Error></ErrorResponse>",
			r.Header.Get("X-Amz-Security-Token"))
	})
	for _, role := range []bool{false, true} {
		keys := ct.Properties{"access_key_id": "a", "secret_access_key": "b", "session_token": "secret-token"}
		if role {
			keys["assume_role_arn"], keys["assume_role_sts_endpoint_override"] = "arn:aws:iam::123456789012:role/sender", endpoint
		}
		r := runner(t, aws.PutSNS, endpoint, ct.Properties{"amazon_resource_name": "topic", "aws_credentials_provider_service": ct.Service(t, aws.Credentials, keys)})
		r.Enqueue("text")
		if err := r.TryRun(); !component.IsOutage(err) || !strings.Contains(err.Error(), "It differs") || strings.Contains(err.Error(), "secret-token") {
			t.Errorf("got %v", err)
		}
	}
}
