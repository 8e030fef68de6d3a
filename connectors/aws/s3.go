package aws

import (
	"context"
	"mime"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"penstock/component"
)

const (
	attrBucket  = "s3.bucket"
	attrKey     = "s3.key"
	attrETag    = "s3.etag"
	attrLength  = "s3.length"
	attrVersion = "s3.version"
	attrURL     = "s3.url"

	// objectBatch is how many objects one step works on.
	objectBatch = 64
)

var (
	storeProperties = slices.Concat(connectionProperties, []component.Property{{
		Key: "use_path_style_access", Kind: component.Bool,
		Help: "Name the bucket in the path and not in the host. If not set, that is done with `endpoint_override_url`.",
	}})
	addressProperties = []component.Property{
		{Key: "bucket", Kind: component.Expression, Default: "${s3.bucket}", Help: "The bucket. What follows a `/` here starts the key."},
		{Key: "object_key", Kind: component.Expression, Default: "${filename}", Help: "The object's key. One with a `..` between slashes is refused."},
	}
	versionProperty = component.Property{Key: "version", Kind: component.Expression, Help: "The version, in a bucket that keeps them. If empty, the latest."}
	payerProperty   = component.Property{Key: "requester_pays", Kind: component.Bool, Default: "false", Help: "Agree to the charges of a bucket that passes them on."}

	failureRelationship = component.Relationship{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles that were refused, with the cause in `error.message`."}
	refusalAttributes   = []component.WrittenAttribute{
		{Name: "s3.statusCode", Help: "On failure, the status of the server's answer."},
		{Name: "s3.errorCode", Help: "Its code, such as `NoSuchKey`."},
		{Name: "s3.errorMessage", Help: "Its text."},
	}
)

// store is S3 or another server like it.
type store struct {
	*connection
	client *s3.Client
	// bucket and key are nil in a listing.
	bucket, key *component.Template
	fixedBucket bool
}

func newStore(config *component.Config) (*store, error) {
	c, err := connect(config, 0)
	if err != nil {
		return nil, err
	}
	return &store{connection: c, fixedBucket: true, client: s3.NewFromConfig(c.Config, func(o *s3.Options) {
		o.UsePathStyle = config.Bool("use_path_style_access") || !config.Has("use_path_style_access") && c.BaseEndpoint != nil
		o.DisableLogOutputChecksumValidationSkipped = true
	})}, nil
}

// newAddressedStore reads addressProperties too.
func newAddressedStore(config *component.Config) (*store, error) {
	s, err := newStore(config)
	if err != nil {
		return nil, err
	}
	s.bucket, s.key = config.Template("bucket"), config.Template("object_key")
	name, constant := s.bucket.Prefix()
	if s.fixedBucket = constant; constant {
		_, err = bucketProperty(name)
	}
	return s, err
}

// address names an object.
type address struct{ Bucket, Key string }

func (a address) String() string { return "s3://" + a.Bucket + "/" + a.Key }

// splitBucket returns a bucket and what is to start its keys.
func splitBucket(text string) (a address, valid bool) {
	if a.Bucket, a.Key, _ = strings.Cut(text, "/"); a.Key != "" {
		a.Key = strings.TrimSuffix(a.Key, "/") + "/"
	}
	return a, strings.Trim(a.Bucket, ".") != "" && strings.Trim(strings.ToLower(a.Bucket), "abcdefghijklmnopqrstuvwxyz0123456789-._") == ""
}

func bucketProperty(text string) (address, error) {
	a, valid := splitBucket(text)
	if !valid {
		return a, component.Invalid("bucket", "%q is not the name of a bucket; give it without s3://", text)
	}
	return a, nil
}

// object is an errand to one object.
type object struct {
	errand
	address
}

func (s *store) locate(f *component.FlowFile) object {
	o := object{errand: errand{file: f}}
	bucket, key := o.render(s.bucket), o.render(s.key)
	var valid bool
	if o.address, valid = splitBucket(bucket); !valid {
		o.refuse("%q is not the name of a bucket", bucket)
	}
	// Some servers and proxies resolve a key as a path, which could then name the bucket itself or lead out of a prefix.
	if o.Key += key; strings.Trim(key, "/.") == "" || slices.Contains(strings.Split(o.Key, "/"), "..") || !utf8.ValidString(key) {
		o.refuse("%q cannot be a key: it must be text in UTF-8, with a name in it and no .. between slashes", key)
	}
	return o
}

func (s *store) explainAt(doing string, a address, err error) error {
	return s.explain(doing+" "+a.String(), s.fixedBucket, err)
}

// head asks after an object. The answer to a HEAD cannot say why it is a refusal, so a GET finds that out.
func (s *store) head(ctx context.Context, a address) (*s3.HeadObjectOutput, error) {
	out, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &a.Bucket, Key: &a.Key})
	if err = s.explainAt("looking at", a, err); err == nil || component.IsOutage(err) {
		return out, err
	}
	got, cause := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &a.Bucket, Key: &a.Key})
	if cause != nil {
		return nil, s.explainAt("looking at", a, cause)
	}
	got.Body.Close()
	return &s3.HeadObjectOutput{ETag: got.ETag, VersionId: got.VersionId, Metadata: got.Metadata}, nil
}

// route sends the FlowFile to failure, or with an event to success.
func (o *object) route(s component.Session, kind component.EventKind) {
	if o.err == nil {
		o.file.Event = component.Event{Kind: kind, Detail: o.String()}
		s.Transfer(o.file, component.Success)
		return
	}
	r, status := refusalIn(o.err), ""
	if r.status != 0 {
		status = strconv.Itoa(r.status)
	}
	describe(o.file, "s3.statusCode", status, "s3.errorCode", r.code, "s3.errorMessage", r.message)
	s.Fail(o.file, o.err)
}

func payer(config *component.Config) types.RequestPayer {
	if config.Bool(payerProperty.Key) {
		return types.RequestPayerRequester
	}
	return ""
}

func bareETag(etag *string) string { return strings.Trim(sdk.ToString(etag), `"`) }

// encodeHeader writes what is not printable ASCII as RFC 2047 does, which is how S3 takes it.
func encodeHeader(value string) string { return mime.BEncoding.Encode("UTF-8", value) }

func decodeHeader(value string) string {
	if decoded, err := new(mime.WordDecoder).DecodeHeader(value); err == nil {
		return decoded
	}
	return value
}
