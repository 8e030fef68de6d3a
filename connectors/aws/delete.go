package aws

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"penstock/component"
)

// DeleteS3Object declares DeleteS3Object.
var DeleteS3Object = &component.Spec{
	Type:       "DeleteS3Object",
	NiFi:       origins["DeleteS3Object"],
	Summary:    "Deletes an object in S3.",
	Tags:       []string{"aws", "s3", "delete"},
	External:   true,
	Concurrent: true,
	Notes: []string{
		"Guarantee: an object is deleted only once the FlowFile is on disk. If the FlowFile came from that object through FetchS3Object, it is deleted only if it has not changed since; " +
			"otherwise it is kept and the FlowFile goes to `failure`. An object that does not exist counts as deleted.",
		"PutS3Object sets `s3.bucket` to where it wrote. To delete the original of what it copied, set `bucket` to `${s3.source.bucket}`; the copy is deleted only if `bucket` is constant.",
		outageNote,
	},
	Properties:    slices.Concat(addressProperties, []component.Property{versionProperty}, storeProperties),
	Relationships: []component.Relationship{{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles whose object is gone."}, failureRelationship},
	Writes:        refusalAttributes,
	NewProcessor: func(config *component.Config) (_ component.Processor, err error) {
		p := &deleteS3{version: config.Template(versionProperty.Key)}
		p.store, err = newAddressedStore(config)
		return p, err
	},
}

type deleteS3 struct {
	*store
	version *component.Template
}

type deletion struct {
	object
	version *string
}

func (p *deleteS3) Process(ctx context.Context, s component.Session) error {
	var batch []*deletion
	for _, f := range s.Take(objectBatch) {
		d := &deletion{object: p.locate(f)}
		d.version = optional(d.render(p.version))
		batch = append(batch, d)
	}
	if len(batch) == 0 {
		return nil
	}
	if err := s.Sync(nil); err != nil {
		return err
	}
	if err := inParallel(ctx, inFlight, batch, func(d *deletion) error {
		if d.err != nil {
			return nil
		}
		return d.settle(p.delete(ctx, d))
	}); err != nil {
		return err
	}
	for _, d := range batch {
		d.route(s, component.EventSend)
	}
	return nil
}

func (p *deleteS3) delete(ctx context.Context, d *deletion) error {
	if !p.fixedBucket && d.isTheCopy() {
		return fmt.Errorf("%s is the copy that PutS3Object wrote, so it is kept; to delete the original, set bucket to ${%s}", d.address, attrSourceBucket)
	}
	request := &s3.DeleteObjectInput{Bucket: &d.Bucket, Key: &d.Key, VersionId: d.version}
	changed := fmt.Errorf("%s has changed since it was fetched, so it is kept", d.address)
	if f := d.file; d.version == nil && d.address == (address{f.Get(attrSourceBucket), f.Get(attrSourceKey)}) {
		// This is for servers that do not heed If-Match.
		now, err := p.head(ctx, d.address)
		if err != nil {
			return ignoreMissing(err)
		}
		if bareETag(now.ETag) != f.Get(attrSourceETag) {
			return changed
		}
		request.IfMatch = now.ETag
	}
	_, err := p.client.DeleteObject(ctx, request)
	if err = p.explainAt("deleting", d.address, err); refusalIn(err).status == http.StatusPreconditionFailed {
		return changed
	}
	return ignoreMissing(err)
}

// isTheCopy reports whether the object is the fetched one's namesake in the bucket that it was put in, which is where the defaults then lead.
func (d *deletion) isTheCopy() bool {
	f := d.file
	return d.address == address{f.Get(attrBucket), f.Get(attrKey)} && d.Key == f.Get(attrSourceKey) && d.Bucket != f.Get(attrSourceBucket)
}

func ignoreMissing(err error) error {
	if code := refusalIn(err).code; code == "NoSuchKey" || code == "NoSuchVersion" {
		return nil
	}
	return err
}
