package aws

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

// What was fetched has names of its own, since PutS3Object sets the usual ones.
const attrSourceBucket, attrSourceKey, attrSourceETag = "s3.source.bucket", "s3.source.key", "s3.source.etag"

// FetchS3Object declares FetchS3Object.
var FetchS3Object = &component.Spec{
	Type:       "FetchS3Object",
	NiFi:       origins["FetchS3Object"],
	Summary:    "Replaces a FlowFile's content with that of an object in S3.",
	Tags:       []string{"aws", "s3", "fetch", "ingest"},
	External:   true,
	Concurrent: true,
	Notes: []string{
		"Guarantee: the content is one whole version of the object. A download that breaks goes on where it was if the object still has the same ETag, and otherwise starts over.",
		outageNote,
	},
	Properties:    slices.Concat(addressProperties, []component.Property{versionProperty}, storeProperties, []component.Property{payerProperty}),
	Relationships: []component.Relationship{{Name: component.Success, Help: "FlowFiles with their object's content."}, failureRelationship},
	Writes: append([]component.WrittenAttribute{
		{Name: attrBucket, Help: "The bucket."},
		{Name: attrURL, Help: "The object, as `s3://bucket/key`."},
		{Name: attrETag, Help: "Its ETag."},
		{Name: attrVersion, Help: "Its version, if it has one."},
		{Name: "s3.sseAlgorithm", Help: "How the server encrypts it."},
		{Name: component.AttrMimeType, Help: "Its content type."},
		{Name: "*", Help: "Its metadata, each under its own name unless the FlowFile has that already."},
		{Name: attrSourceBucket, Help: "The bucket again, for a DeleteS3Object that follows a PutS3Object."},
		{Name: attrSourceKey, Help: "The key, likewise."},
		{Name: attrSourceETag, Help: "The ETag, likewise."},
	}, refusalAttributes...),
	NewProcessor: func(config *component.Config) (_ component.Processor, err error) {
		p := &fetchS3{version: config.Template(versionProperty.Key), payer: payer(config), largest: filesys.BatchBytes}
		p.store, err = newAddressedStore(config)
		return p, err
	},
}

type fetchS3 struct {
	*store
	version *component.Template
	payer   types.RequestPayer
	// largest is the size of the last batch's largest object, and so the guess for one that was not listed.
	largest int64
}

func (p *fetchS3) Process(ctx context.Context, s component.Session) error {
	var batch []*download
	_, room := s.Room()
	takeWhile(s, objectBatch, max(1, min(room, filesys.BatchBytes)), func(f *component.FlowFile) int64 {
		d := &download{object: p.locate(f), from: p, ctx: ctx}
		d.request = s3.GetObjectInput{Bucket: &d.Bucket, Key: &d.Key, VersionId: optional(d.render(p.version)), RequestPayer: p.payer}
		batch = append(batch, d)
		if size, err := strconv.ParseInt(f.Get(attrLength), 10, 64); err == nil && size >= 0 {
			return size
		}
		return p.largest
	})
	for _, d := range batch {
		defer d.close()
	}
	// All are asked for at once, and then read in turn.
	if err := inParallel(ctx, inFlight, batch, (*download).start); err != nil || len(batch) == 0 {
		return err
	}
	p.largest = 0
	for _, d := range batch {
		if d.err == nil {
			content, err := filesys.Import(ctx, s, d)
			if err != nil {
				return err
			}
			d.file.Content, p.largest = content, max(p.largest, content.Size)
			d.describe()
		}
		d.route(s, component.EventReceive)
	}
	return nil
}

// download reads one version of an object, over as many requests as it takes.
type download struct {
	object
	from    *fetchS3
	ctx     context.Context
	request s3.GetObjectInput
	first   *s3.GetObjectOutput
	body    io.ReadCloser
	// read is how much has been read, and resumedAt how much had been when body was asked for.
	read, resumedAt int64
}

func (d *download) start() (err error) {
	if d.err != nil {
		return nil
	}
	if d.first, err = d.from.client.GetObject(d.ctx, &d.request); err == nil {
		d.body, d.resumedAt = d.first.Body, -1
	}
	return d.settle(d.from.explainAt("fetching", d.address, err))
}

func (d *download) close() {
	if d.body != nil {
		d.body.Close()
	}
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	if d.read += int64(n); errors.Is(err, io.EOF) && d.read < sdk.ToInt64(d.first.ContentLength) {
		err = io.ErrUnexpectedEOF
	}
	if filesys.IgnoreEOF(err) != nil {
		err = d.resume(err)
	}
	return n, err
}

// resume asks for the rest, as long as each request gets further than the last.
func (d *download) resume(broken error) error {
	if d.read == d.resumedAt || d.read >= sdk.ToInt64(d.first.ContentLength) || d.first.ETag == nil {
		return component.Outage(fmt.Errorf("fetching %s: %w", d.address, broken))
	}
	d.close()
	d.request.IfMatch, d.request.Range = d.first.ETag, sdk.String(fmt.Sprintf("bytes=%d-", d.read))
	rest, err := d.from.client.GetObject(d.ctx, &d.request)
	if err = d.from.explainAt("fetching the rest of", d.address, err); err != nil && refusalIn(err).status != http.StatusPreconditionFailed {
		return component.Outage(err)
	}
	if err == nil {
		d.body, d.resumedAt = rest.Body, d.read
	}
	// Not every server heeds the condition and the range.
	if err != nil || bareETag(rest.ETag) != bareETag(d.first.ETag) || !strings.HasPrefix(sdk.ToString(rest.ContentRange), fmt.Sprintf("bytes %d-", d.read)) {
		return component.Outage(fmt.Errorf("the download of %s broke and the same version cannot be resumed, so it starts over", d.address))
	}
	return nil
}

func (d *download) describe() {
	delete(d.first.Metadata, deliveryMark)
	for name, value := range d.first.Metadata {
		if _, taken := d.file.Lookup(name); !taken {
			d.file.Set(name, decodeHeader(value))
		}
	}
	etag := bareETag(d.first.ETag)
	describe(d.file, attrBucket, d.Bucket, attrURL, d.String(), attrETag, etag, attrVersion, sdk.ToString(d.first.VersionId),
		"s3.sseAlgorithm", string(d.first.ServerSideEncryption), component.AttrMimeType, sdk.ToString(d.first.ContentType),
		attrSourceBucket, d.Bucket, attrSourceKey, d.Key, attrSourceETag, etag)
}
