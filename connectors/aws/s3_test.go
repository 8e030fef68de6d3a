//go:build integration

package aws_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"penstock/component"
	ct "penstock/component/componenttest"
	"penstock/connectors/aws"
	"penstock/connectors/tlscontext"
)

func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func (b *bucket) put(key, content string) {
	b.t.Helper()
	must(b.t, b.Put(b.name, key, strings.NewReader(content)))
}

func inParts(more ...string) ct.Properties {
	properties := ct.Properties{"multipart_threshold": "5 MB", "multipart_part_size": "5 MB"}
	for pair := range slices.Chunk(more, 2) {
		properties[pair[0]] = pair[1]
	}
	return properties
}

func TestPutListFetchDelete(t *testing.T) {
	b := newBucket(t)
	keys := []string{"a b+c.csv", "d/100%25 & <more>?#.txt", "empty", "large", "ünï/字.json"}
	contents := []string{"one", "two", "", noise(1, 11<<20), "five"}
	properties := inParts("object_tags_prefix", "tag.", "remove_tag_prefix", "true", "cache_control", "no-store", "content_disposition", "attachment")
	properties["user_metadata"] = map[string]string{"origin": "${origin}", "filename": "other", "unset": "${nothing}"}
	put := b.runner(aws.PutS3Object, properties)
	const origin = "Zoë\r\nX-Amz-Acl: public-read"
	for i, key := range keys {
		put.Enqueue(contents[i], "filename", key, "mime.type", "text/csv", "tag.team", "a b", "origin", origin)
	}
	put.Run()
	expectFailures(t, put)
	stored := put.Collect(component.Success)
	expectAttributes(t, stored[0], "s3.bucket", b.name, "s3.key", keys[0], "s3.url", "s3://"+b.name+"/"+keys[0], "s3.etag", "f97c5d29941bfb1b2fdab0874906ab82")
	if etag := stored[3].Get("s3.etag"); !strings.HasSuffix(etag, "-3") {
		t.Errorf("the ETag %s is not that of three parts", etag)
	}
	head, err := b.Client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: &b.name, Key: &keys[0]})
	if must(t, err); sdk.ToString(head.CacheControl) != "no-store" || sdk.ToString(head.ContentDisposition) != `attachment; filename="a b+c.csv"` {
		t.Errorf("the headers are %q and %q", sdk.ToString(head.CacheControl), sdk.ToString(head.ContentDisposition))
	}

	list := b.runner(aws.ListS3, ct.Properties{"write_object_tags": "true", "write_user_metadata": "true"})
	list.Run()
	listed := list.Collect(component.Success)
	if got := filenames(listed); !slices.Equal(got, keys) {
		t.Fatalf("listed %q; %v", got, list.Reports)
	}
	for i, l := range listed {
		expectAttributes(t, l, "s3.length", fmt.Sprint(len(contents[i])), "s3.etag", stored[i].Get("s3.etag"), "s3.tag.team", "a b", "s3.user.metadata.origin", origin)
	}

	fetch := runner(t, aws.FetchS3Object, b.endpoint, nil)
	fetch.Forward(listed...)
	fetch.Enqueue("", "s3.bucket", b.name, "filename", "missing")
	fetch.Enqueue("", "s3.bucket", "no-such-bucket", "filename", "large")
	fetch.Run()
	expectAttributes(t, expectFailures(t, fetch, "NoSuchKey", "NoSuchBucket")[0], "s3.statusCode", "404", "s3.errorCode", "NoSuchKey")
	fetched := fetch.Collect(component.Success)
	for i, f := range fetched {
		if expectAttributes(t, f, "filename", keys[i], "mime.type", "text/csv", "origin", origin, "penstock-delivery", ""); f.Data != contents[i] {
			t.Errorf("%s came back changed", keys[i])
		}
	}

	b.put("empty", "written since")
	remove := b.runner(aws.DeleteS3Object, nil)
	remove.Forward(fetched...)
	remove.Enqueue("", "filename", "missing")
	remove.Run()
	expectFailures(t, remove, "has changed since it was fetched")
	remove.Forward(fetched[0])
	remove.Run()
	expectFailures(t, remove)
	b.expect(map[string]string{"empty": "written since"})
	b.expectOpenUploads(0)
}

func TestConflicts(t *testing.T) {
	b := newBucket(t)
	for key, size := range map[string]int{"small": 10, "large": 6 << 20} {
		first, second, third := noise(1, size), noise(2, size), noise(3, size)
		put := b.runner(aws.PutS3Object, inParts())
		put.Enqueue(first, "filename", key)
		put.Enqueue(first, "filename", key)
		put.Run()
		expectFailures(t, put, "already exists")
		// The same FlowFile again is a repeat, unless its content is not the same.
		delivered := put.Collect(component.Success)[0]
		put.Forward(delivered)
		put.Run()
		expectFailures(t, put)
		delivered.Data = second
		put.Forward(delivered)
		put.Run()
		expectFailures(t, put, "already exists")

		ignore := b.runner(aws.PutS3Object, inParts("conflict_resolution_strategy", "ignore"))
		ignore.Enqueue(second, "filename", key)
		ignore.Run()
		expectFailures(t, ignore)
		b.expect(map[string]string{key: first})

		replace := b.runner(aws.PutS3Object, inParts("conflict_resolution_strategy", "replace"))
		replace.Enqueue(second, "filename", key)
		replace.Enqueue(third, "filename", key)
		replace.Run()
		b.expect(map[string]string{key: third})
		_, err := b.Client.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: &b.name, Key: &key})
		must(t, err)
	}
}

func TestKeyTakenDuringAnUpload(t *testing.T) {
	b := newBucket(t)
	b.endpoint = meddle(t, b.endpoint, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Get("partNumber") == "1" {
			b.put("key", "another writer's")
		}
		server.ServeHTTP(w, r)
	})
	put := b.runner(aws.PutS3Object, inParts())
	put.Enqueue(noise(1, 6<<20), "filename", "key")
	put.Run()
	expectFailures(t, put, "already exists")
	b.expect(map[string]string{"key": "another writer's"})
	b.expectOpenUploads(0)
}

// The network goes down just after the server has carried out a request of each kind, and the next run takes over.
func TestNoUploadIsLeftBehind(t *testing.T) {
	t.Parallel()
	for name, fatal := range map[string]func(*http.Request) bool{
		"start":      func(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Query().Has("uploads") },
		"part":       func(r *http.Request) bool { return r.URL.Query().Get("partNumber") == "2" },
		"completion": func(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Query().Has("uploadId") },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBucket(t)
			var down, struck atomic.Bool
			b.endpoint = meddle(t, b.endpoint, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if fatal(r) && !struck.Swap(true) {
					server.ServeHTTP(httptest.NewRecorder(), r)
					down.Store(true)
				}
				if down.Load() {
					panic(http.ErrAbortHandler)
				}
				server.ServeHTTP(w, r)
			})
			content := noise(1, 6<<20)
			put := b.runner(aws.PutS3Object, inParts())
			put.Enqueue(content, "filename", "key")
			expectOutage(t, put, "s3://"+b.name+"/key")
			if name != "completion" {
				b.expectOpenUploads(1)
			}
			down.Store(false)
			put.Restart()
			put.Run()
			expectFailures(t, put)
			b.expect(map[string]string{"key": content})
			b.expectOpenUploads(0)
		})
	}
}

func TestContentChangedOnTheWayIsNotStored(t *testing.T) {
	b := newBucket(t)
	b.endpoint = meddle(t, b.endpoint, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if body, _ := io.ReadAll(r.Body); len(body) > 0 {
			body[0]++
			r.Body = io.NopCloser(strings.NewReader(string(body)))
		}
		server.ServeHTTP(w, r)
	})
	for _, size := range []int{10, 6 << 20} {
		put := b.runner(aws.PutS3Object, inParts())
		put.Enqueue(noise(1, size), "filename", "key")
		expectOutage(t, put, "BadDigest")
	}
	b.expect(nil)
	b.expectOpenUploads(0)
}

// cutShort breaks a response after some of its body.
type cutShort struct {
	http.ResponseWriter
	left int
}

func (c *cutShort) Write(p []byte) (int, error) {
	if c.left -= len(p); c.left < 0 {
		panic(http.ErrAbortHandler)
	}
	return c.ResponseWriter.Write(p)
}

func TestBrokenDownloadIsOneVersion(t *testing.T) {
	b := newBucket(t)
	older, newer := noise(1, 1<<20), noise(2, 1<<20)
	for _, c := range []struct {
		name             string
		changes, heedful bool
	}{{"resumed", false, true}, {"changed", true, true}, {"changed on a server that ignores conditions", true, false}} {
		b.put("key", older)
		var change atomic.Bool
		change.Store(c.changes)
		fetch := runner(t, aws.FetchS3Object, meddle(t, b.URL(), func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			resuming := r.Header.Get("Range") != ""
			if resuming && change.Swap(false) {
				if b.put("key", newer); !c.heedful {
					w.Header().Set("ETag", `"newer"`)
					r.Header.Del("If-Match")
					http.ServeContent(w, r, "", sdk.ToTime(nil), strings.NewReader(newer))
					return
				}
			}
			server.ServeHTTP(&cutShort{w, 300 << 10}, r)
		}), ct.Properties{"bucket": b.name})
		fetch.Enqueue("", "filename", "key")
		want := older
		if c.changes {
			expectOutage(t, fetch, "starts over")
			want = newer
		}
		if fetch.Run(); fetch.Collect(component.Success)[0].Data != want {
			t.Errorf("%s: the content is not that of the object", c.name)
		}
	}
}

func TestListingOverPagesAndPolls(t *testing.T) {
	b := newBucket(t)
	late, err := b.Client.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: &b.name, Key: sdk.String("in/!late")})
	must(t, err)
	part, err := b.Client.UploadPart(t.Context(), &s3.UploadPartInput{Bucket: &b.name, Key: late.Key, UploadId: late.UploadId, PartNumber: sdk.Int32(1), Body: strings.NewReader("late")})
	must(t, err)
	put := b.runner(aws.PutS3Object, ct.Properties{"bucket": b.name + "/in"})
	var keys []string
	for i := range 1100 {
		put.Enqueue("", "filename", fmt.Sprintf("%04d +", i))
		keys = append(keys, fmt.Sprintf("in/%04d +", i))
	}
	put.Run()
	b.put("in/deeper/one", "x")
	b.put("other", "x")

	list := b.runner(aws.ListS3, ct.Properties{"prefix": "in/", "delimiter": "/"})
	expect := func(r *ct.Runner, want ...string) {
		t.Helper()
		r.Restart()
		r.Run()
		if got := filenames(r.Collect(component.Success)); !slices.Equal(got, want) {
			t.Fatalf("listed %d, want %d: %.100s", len(got), len(want), strings.Join(got, ","))
		}
	}
	expect(list, keys...)
	expect(list)
	_, err = b.Client.CompleteMultipartUpload(t.Context(), &s3.CompleteMultipartUploadInput{Bucket: &b.name, Key: late.Key, UploadId: late.UploadId,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: []types.CompletedPart{{PartNumber: sdk.Int32(1), ETag: part.ETag}}}})
	must(t, err)
	b.put(keys[1050], "changed")
	expect(list, "in/!late", keys[1050])
	expect(list)

	untracked := b.runner(aws.ListS3, ct.Properties{"prefix": "oth", "listing_strategy": "none"})
	expect(untracked, "other")
	expect(untracked, "other")
	expect(b.runner(aws.ListS3, ct.Properties{"minimum_object_age": "1 hour"}))
	expect(b.runner(aws.ListS3, ct.Properties{"maximum_object_age": "1 nanos"}))
}

func TestVersions(t *testing.T) {
	b := newBucket(t)
	_, err := b.Client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
		Bucket: &b.name, VersioningConfiguration: &types.VersioningConfiguration{Status: types.BucketVersioningStatusEnabled},
	})
	must(t, err)
	b.put("a key", "older")
	b.put("a key", "newer")
	list, byVersion := b.runner(aws.ListS3, ct.Properties{"use_versions": "true"}), ct.Properties{"version": "${s3.version}"}
	list.Run()
	list.Run()
	fetch := b.runner(aws.FetchS3Object, byVersion)
	fetch.Forward(list.Collect(component.Success)...)
	fetch.Run()
	fetched := fetch.Expect(component.Success, "newer", "older")
	expectAttributes(t, fetched[1], "s3.isLatest", "false")
	remove := b.runner(aws.DeleteS3Object, byVersion)
	remove.Forward(fetched[0])
	remove.Run()
	b.expect(map[string]string{"a key": "older"})
}

func TestTLS(t *testing.T) {
	b := newBucket(t)
	b.endpoint = "https://" + b.TLSAddr
	put := b.runner(aws.PutS3Object, nil)
	put.Enqueue("secret", "filename", "key")
	expectOutage(t, put, "certificate")
	put = b.runner(aws.PutS3Object, ct.Properties{"ssl_context_service": ct.Service(t, tlscontext.Service, ct.Properties{"truststore_filename": b.Certificates.Authority})})
	put.Enqueue("secret", "filename", "key")
	put.Run()
	b.expect(map[string]string{"key": "secret"})
}
