package aws

import (
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"penstock/component"
	"penstock/connectors/internal/filesys"
	"penstock/records"
)

// The limits of S3.
const minPartSize, maxPartSize, maxParts = 5 << 20, 5 << 30, 10_000

const (
	partsInFlight = 8
	leftBehind    = "an unfinished upload stays on the server"
)

// unhashed spares a second pass over the content: the signature covers Content-MD5, and that covers the content.
func unhashed(o *s3.Options) {
	o.APIOptions = append(o.APIOptions, v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)
}

func contentMD5(ctx context.Context, content io.Reader) (*string, error) {
	sum := md5.New()
	_, err := filesys.Copy(ctx, sum, content)
	return sdk.String(base64.StdEncoding.EncodeToString(sum.Sum(nil))), err
}

// source is content that is verified by reading it through, and sent from any offset as often as it takes.
type source interface {
	io.Reader
	io.ReaderAt
}

// deliver writes an object, and settles a conflict.
func (p *putS3) deliver(ctx context.Context, s component.Session, u *upload) error {
	p.sessionMu.Lock()
	opened, err := s.Open(u.file.Content)
	p.sessionMu.Unlock()
	if err != nil {
		return err
	}
	defer opened.Close()
	content, ok := opened.(source)
	if !ok {
		if content, err = records.RandomAccess(opened); err != nil {
			return err
		}
	}
	inParts := u.file.Content.Size > p.threshold
	if inParts && u.request.IfNoneMatch != nil {
		// Otherwise the conflict would show only after the last part.
		if existing, err := p.head(ctx, u.address); err == nil {
			return p.settleConflict(u, existing)
		}
	}
	if inParts {
		err = p.putParts(ctx, s, u, content)
	} else {
		err = p.putWhole(ctx, u, content)
	}
	if err != nil && ctx.Err() != nil {
		return component.Outage(ctx.Err())
	} else if component.IsOutage(err) || refusalIn(err).status != http.StatusPreconditionFailed {
		return err
	}
	existing, err := p.head(ctx, u.address)
	switch {
	case component.IsOutage(err):
		return err
	case refusalIn(err).code == "NoSuchKey":
		return component.Outage(fmt.Errorf("%s was there a moment ago and is gone now", u.address))
	}
	return p.settleConflict(u, cmp.Or(existing, &s3.HeadObjectOutput{}))
}

func (p *putS3) settleConflict(u *upload, existing *s3.HeadObjectOutput) error {
	switch {
	case existing.Metadata[deliveryMark] == u.request.Metadata[deliveryMark]:
		u.etag, u.version = existing.ETag, existing.VersionId
	case p.conflict == filesys.Ignore:
		u.ignored = true
	default:
		return filesys.NameTaken(u.String())
	}
	return nil
}

func (p *putS3) putWhole(ctx context.Context, u *upload, content source) (err error) {
	// Reading it through also verifies it.
	if u.request.ContentMD5, err = contentMD5(ctx, content); err != nil {
		return err
	}
	u.request.Body = io.NewSectionReader(content, 0, u.file.Content.Size)
	out, err := p.client.PutObject(ctx, &u.request, unhashed)
	if err == nil {
		u.etag, u.version = out.ETag, out.VersionId
	}
	return p.explainAt("writing", u.address, err)
}

// note is kept in the state while an upload in parts may be open.
type note struct {
	address
	// ID is nil until the server's answer is known. No part is sent before it is on disk.
	ID *string
}

func (n *note) key() string { return n.String() }

func (p *putS3) write(s component.Session, n *note) error {
	p.sessionMu.Lock()
	defer p.sessionMu.Unlock()
	encoded, _ := json.Marshal(n)
	return s.Sync(map[string][]byte{n.key(): encoded})
}

func (p *putS3) putParts(ctx context.Context, s component.Session, u *upload, content source) (err error) {
	n, r := &note{address: u.address}, &u.request
	if err := p.write(s, n); err != nil {
		return err
	}
	// A second attempt could leave the first one's upload open and unknown.
	created, err := p.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: r.Bucket, Key: r.Key, ContentType: r.ContentType, CacheControl: r.CacheControl, ContentDisposition: r.ContentDisposition, ACL: r.ACL,
		Tagging: r.Tagging, Metadata: r.Metadata, StorageClass: r.StorageClass, ServerSideEncryption: r.ServerSideEncryption, SSEKMSKeyId: r.SSEKMSKeyId,
	}, func(o *s3.Options) { o.Retryer = sdk.NopRetryer{} })
	if err = p.explainAt("starting to write", u.address, err); err == nil {
		n.ID = created.UploadId
		if err = p.write(s, n); err == nil {
			err = p.sendParts(ctx, u, n.ID, content)
		}
	}
	if err != nil && n.ID != nil {
		lasting, cancel := withGrace(ctx)
		defer cancel()
		// The note stands if the step fails.
		if unaborted := p.abort(lasting, n); component.IsOutage(unaborted) {
			return component.Outage(err)
		} else if unaborted != nil {
			p.env.Log.Warn(leftBehind, "error", unaborted)
		}
	}
	p.sessionMu.Lock()
	defer p.sessionMu.Unlock()
	s.SetState(n.key(), nil)
	return err
}

func (p *putS3) sendParts(ctx context.Context, u *upload, id *string, content source) error {
	size := u.file.Content.Size
	partSize := max(p.partSize, (size+maxParts-1)/maxParts)
	parts := make([]types.CompletedPart, (size+partSize-1)/partSize)
	// The parts are read at random, which verifies nothing.
	tasks := []func() error{func() error {
		_, err := filesys.Copy(ctx, io.Discard, content)
		return err
	}}
	for i := range parts {
		tasks = append(tasks, func() error {
			offset, number := int64(i)*partSize, sdk.Int32(int32(i+1))
			section := func() io.Reader { return io.NewSectionReader(content, offset, min(partSize, size-offset)) }
			sum, err := contentMD5(ctx, section())
			if err != nil {
				return err
			}
			out, err := p.client.UploadPart(ctx, &s3.UploadPartInput{Bucket: &u.Bucket, Key: &u.Key, UploadId: id, PartNumber: number, ContentMD5: sum, Body: section()}, unhashed)
			if err == nil {
				parts[i] = types.CompletedPart{PartNumber: number, ETag: out.ETag}
			}
			return p.explainAt("writing a part of", u.address, err)
		})
	}
	if err := inParallel(ctx, partsInFlight, tasks, func(task func() error) error { return task() }); err != nil {
		return err
	}
	out, err := p.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &u.Bucket, Key: &u.Key, UploadId: id, IfNoneMatch: u.request.IfNoneMatch, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
	})
	if err == nil {
		u.etag, u.version = out.ETag, out.VersionId
	}
	return p.explainAt("completing", u.address, err)
}

// tidy aborts the uploads that failed steps and earlier runs left open.
func (p *putS3) tidy(ctx context.Context, s component.Session) error {
	if !p.untidy {
		return nil
	}
	var notes []*note
	s.EachState(func(_ string, value []byte) {
		if n := new(note); json.Unmarshal(value, n) == nil {
			notes = append(notes, n)
		}
	})
	for _, n := range notes {
		if err := p.abort(ctx, n); component.IsOutage(err) {
			return err
		} else if err != nil {
			p.env.Log.Warn(leftBehind, "error", err)
		}
		s.SetState(n.key(), nil)
	}
	p.untidy = false
	return nil
}

func (p *putS3) abort(ctx context.Context, n *note) (err error) {
	id := n.ID
	if id == nil {
		id, err = p.findUnused(ctx, n.address)
	}
	if id != nil {
		_, err = p.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &n.Bucket, Key: &n.Key, UploadId: id})
	}
	// The flow may have been pointed at another bucket since.
	if err = p.explain("aborting the upload of "+n.String(), false, err); refusalIn(err).status == http.StatusNotFound {
		return nil
	}
	return err
}

// findUnused looks for an upload whose start was asked for and not answered. It has no part, unlike another writer's that is under way.
func (p *putS3) findUnused(ctx context.Context, a address) (*string, error) {
	open, err := p.client.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{Bucket: &a.Bucket, Prefix: &a.Key})
	if err != nil {
		return nil, err
	}
	for _, candidate := range open.Uploads {
		if sdk.ToString(candidate.Key) != a.Key {
			continue
		}
		sent, err := p.client.ListParts(ctx, &s3.ListPartsInput{Bucket: &a.Bucket, Key: &a.Key, UploadId: candidate.UploadId})
		if err != nil {
			return nil, err
		} else if len(sent.Parts) == 0 {
			return candidate.UploadId, nil
		}
	}
	return nil, nil
}
