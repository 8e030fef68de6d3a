package aws_test

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"penstock/component"
	ct "penstock/component/componenttest"
	"penstock/connectors/aws"
)

func TestSettingsThatAreRefused(t *testing.T) {
	for _, c := range []struct {
		spec       *component.Spec
		properties ct.Properties
		want       string
	}{
		{aws.Credentials, nil, "use_default_credentials"},
		{aws.Credentials, ct.Properties{"access_key_id": "a"}, "is required with access_key_id"},
		{aws.Credentials, ct.Properties{"credentials_file": "f", "use_default_credentials": "true"}, "second source"},
		{aws.Credentials, ct.Properties{"use_anonymous_credentials": "true", "assume_role_arn": "r"}, "not anonymous"},
		{aws.Credentials, ct.Properties{"credentials_file": "f", "assume_role_external_id": "x"}, "no effect without assume_role_arn"},
		{aws.ListS3, ct.Properties{"bucket": "s3://b"}, "without s3://"},
		{aws.ListS3, ct.Properties{"bucket": "b", "region": "a.example/"}, "code of a region"},
		{aws.ListS3, ct.Properties{"bucket": "b", "endpoint_override_url": "http://me:secret@127.0.0.1"}, "no user"},
		{aws.PutS3Object, ct.Properties{"multipart_part_size": "1 MB"}, "between 5 MB"},
		{aws.PutS3Object, ct.Properties{"user_metadata": map[string]string{"a b": "c"}}, "name of a header"},
		{aws.PutSQS, ct.Properties{"queue_url": "q", "delay": "1 hour"}, "900 at most"},
		{aws.GetSQS, ct.Properties{"queue_url": "q", "batch_size": "11"}, "more than 10"},
	} {
		config, err := ct.Configure(c.spec, c.properties)
		if err == nil && c.spec.NewService != nil {
			_, err = c.spec.NewService(config)
		} else if err == nil {
			_, err = config.Build()
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %v: got %v, want %q", c.spec.Type, c.properties, err, c.want)
		}
	}
}

func TestWhoSigns(t *testing.T) {
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		must(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	t.Setenv("AWS_ACCESS_KEY_ID", "from-environment")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	t.Setenv("AWS_CONFIG_FILE", file("[profile full]\naws_access_key_id=from-profile\naws_secret_access_key=secret\n[profile bare]\nregion=eu-west-1\n"))
	var signature atomic.Value
	endpoint := serve(t, func(_ http.ResponseWriter, r *http.Request) { signature.Store(r.Header.Get("Authorization")) })
	service := func(key, value string) ct.Properties {
		return ct.Properties{"aws_credentials_provider_service": ct.Service(t, aws.Credentials, ct.Properties{key: value})}
	}
	for _, c := range []struct {
		properties     ct.Properties
		signer, outage string
	}{
		{properties: ct.Properties{"access_key_id": "", "secret_access_key": ""}},
		{properties: service("use_anonymous_credentials", "true")},
		{properties: service("use_default_credentials", "true"), signer: "from-environment"},
		{properties: service("profile_name", "full"), signer: "from-profile"},
		{properties: service("profile_name", "bare"), outage: "has no credentials"},
		{properties: service("profile_name", "absent"), outage: "absent"},
		{properties: ct.Properties{"credentials_file": file("#accessKey=old\r\naccessKey = from-file\r\nsecretKey=secret\r\n")}, signer: "from-file"},
		{properties: ct.Properties{"credentials_file": file("[default]\naws_access_key_id=a\n")}, outage: "profile_name"},
	} {
		r := runner(t, aws.PutS3Object, endpoint, c.properties)
		if r.Enqueue("data", "s3.bucket", "b"); c.outage != "" {
			expectOutage(t, r, c.outage)
			continue
		}
		r.Run()
		_, rest, _ := strings.Cut(signature.Swap("").(string), "Credential=")
		if signer, _, _ := strings.Cut(rest, "/"); signer != c.signer {
			t.Errorf("signed by %q, want %q", signer, c.signer)
		}
	}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>no</Message></Error>", code)
}

func TestOutageOrFailure(t *testing.T) {
	for _, c := range []struct {
		status       int
		code, bucket string
		outage       bool
	}{
		{503, "SlowDown", "b", true}, {500, "InternalError", "b", true}, {400, "RequestTimeout", "b", true}, {400, "ExpiredToken", "b", true},
		{404, "NoSuchBucket", "b", true}, {404, "NoSuchBucket", "${to}", false}, {301, "PermanentRedirect", "b", true}, {301, "PermanentRedirect", "${to}", false},
		{403, "AccessDenied", "b", false}, {400, "KeyTooLongError", "b", false}, {501, "NotImplemented", "b", false},
	} {
		t.Run(c.code, func(t *testing.T) {
			t.Parallel()
			r := runner(t, aws.PutS3Object, serve(t, func(w http.ResponseWriter, _ *http.Request) { refuse(w, c.status, c.code) }), ct.Properties{"bucket": c.bucket})
			if r.Enqueue("data", "to", "b"); c.outage {
				expectOutage(t, r, c.code)
				return
			}
			r.Run()
			expectFailures(t, r, c.code)
		})
	}
}

func TestRoleThatIsRefusedIsAnOutage(t *testing.T) {
	endpoint := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")
	})
	r := runner(t, aws.FetchS3Object, endpoint, ct.Properties{"bucket": "b", "aws_credentials_provider_service": ct.Service(t, aws.Credentials, ct.Properties{
		"access_key_id": "a", "secret_access_key": "b", "assume_role_arn": "arn:aws:iam::123456789012:role/reader", "assume_role_sts_endpoint_override": endpoint,
	})})
	r.Enqueue("")
	expectOutage(t, r, "AssumeRole")
}

func TestAttributesStayInTheirPlace(t *testing.T) {
	endpoint := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s %s was sent", r.Method, r.URL) })
	for _, spec := range []*component.Spec{aws.PutS3Object, aws.FetchS3Object, aws.DeleteS3Object} {
		r := runner(t, spec, endpoint, nil)
		for _, key := range []string{"", "/", "./", "../other/key", "a/../../b", "\xff"} {
			r.Enqueue("", "s3.bucket", "b", "filename", key)
			r.Run()
			expectFailures(t, r, "cannot be a key")
		}
		for _, bucket := range []string{"", "..", "b?acl", "a@b", "b/.."} {
			r.Enqueue("", "s3.bucket", bucket)
			r.Run()
			expectFailures(t, r, "")
		}
	}
	r := runner(t, aws.PutS3Object, endpoint, ct.Properties{"bucket": "b", "canned_acl": "${acl}"})
	r.Enqueue("", "mime.type", "a\r\nX-Amz-Acl: public-read")
	r.Enqueue("", "acl", "everyone")
	r.Run()
	expectFailures(t, r, "control character", "is not one of")
}

// SeaweedFS does not act on these, so the requests are looked at.
func TestHeadersOfAnObject(t *testing.T) {
	for _, size := range []int{1, 6 << 20} {
		var first atomic.Pointer[http.Header]
		r := runner(t, aws.PutS3Object, serve(t, func(w http.ResponseWriter, r *http.Request) {
			first.CompareAndSwap(nil, &r.Header)
			refuse(w, http.StatusForbidden, "AccessDenied")
		}), ct.Properties{
			"bucket": "b", "multipart_threshold": "5 MB", "conflict_resolution_strategy": "replace", "canned_acl": "BucketOwnerFullControl",
			"storage_class": "StandardInfrequentAccess", "server_side_encryption": "aws:kms", "kms_key_id": "key",
		})
		r.Enqueue(strings.Repeat("x", size), "s3.permissions.cannedacl", "PublicRead")
		r.Run()
		for name, want := range map[string]string{
			"Acl": "bucket-owner-full-control", "Storage-Class": "STANDARD_IA", "Server-Side-Encryption": "aws:kms", "Server-Side-Encryption-Aws-Kms-Key-Id": "key",
		} {
			if got := first.Load().Get("X-Amz-" + name); got != want {
				t.Errorf("%d bytes: %s is %q, want %q", size, name, got, want)
			}
		}
	}
}

func TestTimeoutIsForSilenceOnly(t *testing.T) {
	t.Parallel()
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/b/silent" {
			<-r.Context().Done()
		}
		for range 15 {
			fmt.Fprint(w, "x")
			w.(http.Flusher).Flush()
			time.Sleep(100 * time.Millisecond)
		}
	})
	r := runner(t, aws.FetchS3Object, endpoint, ct.Properties{"bucket": "b", "communications_timeout": "1 sec"})
	r.Enqueue("", "filename", "slow")
	r.Run()
	r.Expect(component.Success, strings.Repeat("x", 15))
	r.Enqueue("", "filename", "silent")
	expectOutage(t, r, "timeout")
}

// All objects have one time, as far back as can be. Pages have any length, and the server fails at any of them.
func TestListingMissesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	var mu sync.Mutex
	objects, unlisted := map[string]int{}, map[string]bool{}
	r := runner(t, aws.ListS3, serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if random.IntN(12) == 0 {
			refuse(w, http.StatusForbidden, "AccessDenied")
			return
		}
		after := r.URL.Query().Get("continuation-token")
		keys := slices.DeleteFunc(slices.Sorted(maps.Keys(objects)), func(key string) bool { return key <= after })
		page := keys[:min(1+random.IntN(300), len(keys))]
		fmt.Fprintf(w, "<ListBucketResult><IsTruncated>%t</IsTruncated>", len(page) < len(keys))
		for _, key := range page {
			fmt.Fprintf(w, "<Contents><Key>%s</Key><ETag>%d</ETag><Size>1</Size><LastModified>1970-01-01T00:00:00Z</LastModified></Contents>", key, objects[key])
			after = key
		}
		fmt.Fprintf(w, "<NextContinuationToken>%s</NextContinuationToken></ListBucketResult>", after)
	}), ct.Properties{"bucket": "b"})
	for round := range 15 {
		mu.Lock()
		touched := map[string]bool{}
		for range 200 {
			touched[fmt.Sprint(random.IntN(1500))] = true
		}
		for _, key := range slices.Sorted(maps.Keys(touched)) {
			switch _, exists := objects[key]; {
			case !exists:
				// It is just as it was before it was deleted.
				objects[key], unlisted[key] = 0, true
			case random.IntN(2) == 0:
				objects[key], unlisted[key] = round, true
			default:
				delete(objects, key)
			}
		}
		mu.Unlock()
		for r.TryRun() != nil {
			r.Restart()
		}
		if got := filenames(r.Collect(component.Success)); !slices.Equal(got, slices.Sorted(maps.Keys(unlisted))) {
			t.Fatalf("round %d: %d were listed, want %d", round, len(got), len(unlisted))
		}
		clear(unlisted)
	}
}

func TestAnswersOnSingleMessages(t *testing.T) {
	for answer, outage := range map[string]string{
		`{"Failed": [{"Id": "0", "Code": "InvalidMessageContents", "SenderFault": true}]}`: "",
		`{"Failed": [{"Id": "0", "Code": "InternalError", "SenderFault": false}]}`:         "InternalError",
		`{"Failed": [{"Id": "0", "Code": "RequestThrottled", "SenderFault": true}]}`:       "RequestThrottled",
		`{"Successful": [{"Id": "7", "MessageId": "m"}]}`:                                  "left a message out",
	} {
		r := runner(t, aws.PutSQS, serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }), ct.Properties{"queue_url": "q"})
		if r.Enqueue("message"); outage != "" {
			expectOutage(t, r, outage)
			continue
		}
		r.Run()
		expectFailures(t, r, "InvalidMessageContents")
	}
}

func TestOnceEndsOnAQueueThatNeverEmpties(t *testing.T) {
	var sent atomic.Int64
	r := runner(t, aws.GetSQS, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("X-Amz-Target"), "Delete") {
			fmt.Fprint(w, "{}")
			return
		}
		n := sent.Add(1)
		w.Header().Set("Date", time.Unix(3, 0).UTC().Format(http.TimeFormat))
		fmt.Fprintf(w, `{"Messages": [{"MessageId": "%d", "ReceiptHandle": "r", "Body": "%[1]d", "Attributes": {"SentTimestamp": "%[1]d000"}}]}`, n)
	}), ct.Properties{"queue_url": "q"})
	r.Run()
	r.Expect(component.Success, "1", "2", "3", "4", "5")
}
