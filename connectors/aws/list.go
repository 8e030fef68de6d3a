package aws

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net/url"
	"slices"
	"strconv"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/cespare/xxhash/v2"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

// ListS3 declares ListS3.
var ListS3 = &component.Spec{
	Type:     "ListS3",
	NiFi:     origins["ListS3"],
	Summary:  "Makes an empty FlowFile for each new or changed object of a bucket, in the order of their keys, for FetchS3Object to read.",
	Tags:     []string{"aws", "s3", "source", "list"},
	Source:   true,
	External: true,
	Poll:     "1 min",
	Notes: []string{
		filesys.ListGuarantee,
		"Each poll reads the whole listing, in requests of 1,000 keys. An object has changed if its ETag, size or time has. Past four million objects, no record is dropped.",
		outageNote,
	},
	Properties: slices.Concat([]component.Property{
		{Key: "bucket", Kind: component.Text, Required: true, Help: "The bucket."},
		{Key: "prefix", Kind: component.Text, Help: "List only the keys that start with this."},
		{Key: "delimiter", Kind: component.Text, Help: "Leave the keys that have this after the prefix; `/` keeps to one level."},
	}, storeProperties, []component.Property{
		{
			Key: "listing_strategy", Kind: component.Choice, Default: "entities", Choices: []string{"entities|timestamps", "none"},
			Help: "With `none`, nothing is recorded: each poll lists every object under a new `uuid`.",
		},
		{Key: "use_versions", Kind: component.Bool, Default: "false", Help: "List every version that the bucket keeps."},
		{Key: "minimum_object_age", OlderKeys: []string{"min-age"}, Kind: component.Duration, Default: "0 sec", Help: "Leave younger objects for a later poll."},
		{Key: "maximum_object_age", OlderKeys: []string{"max-age"}, Kind: component.Duration, Help: "Leave older objects."},
		{Key: "write_object_tags", OlderKeys: []string{"write-s3-object-tags"}, Kind: component.Bool, Default: "false", Help: "Ask for each object's tags."},
		{Key: "write_user_metadata", OlderKeys: []string{"write-s3-user-metadata"}, Kind: component.Bool, Default: "false", Help: "Ask for each object's metadata."},
		payerProperty,
	}),
	Relationships: []component.Relationship{{Name: component.Success, Help: "A FlowFile for each object."}},
	Writes: []component.WrittenAttribute{
		{Name: component.AttrFilename, Help: "The object's whole key."},
		{Name: attrBucket, Help: "Its bucket."},
		{Name: "s3.region", Help: "The region."},
		{Name: "s3.owner", Help: "Its owner's ID."},
		{Name: attrETag, Help: "Its ETag."},
		{Name: "s3.lastModified", Help: "When it was written, in Unix milliseconds."},
		{Name: attrLength, Help: "Its size in bytes."},
		{Name: "s3.storeClass", Help: "Its storage class."},
		{Name: "s3.isLatest", Help: "Whether this is its latest version."},
		{Name: attrVersion, Help: "The version, with `use_versions`."},
		{Name: "s3.tag.*", Help: "Its tags, with `write_object_tags`."},
		{Name: "s3.user.metadata.*", Help: "Its metadata, with `write_user_metadata`."},
	},
	NewProcessor: newListS3,
}

type listS3 struct {
	*store
	filesys.Reporter
	// under has the prefix as its Key.
	under                             address
	delimiter                         *string
	payer                             types.RequestPayer
	tracked, versions, tags, metadata bool
	minAge, maxAge                    time.Duration

	// census is nil between listings. Waiting is what is left of the last page, and next is where the one after it starts.
	census  *filesys.Census
	waiting []*listed
	next    cursor
}

// cursor is a continuation token, or a key and a version. The zero value is both the start and the end.
type cursor struct{ marker, version string }

// listed is an object, or one version of it.
type listed struct {
	types.ObjectVersion
	outcome
	address
	details []string
}

func (l *listed) url() string {
	if l.VersionId == nil {
		return l.String()
	}
	return l.String() + "?versionId=" + *l.VersionId
}

func (l *listed) version() filesys.Version {
	return filesys.Version{ID: xxhash.Sum64String(bareETag(l.ETag)), Size: sdk.ToInt64(l.Size), Modified: sdk.ToTime(l.LastModified).UnixMilli()}
}

func newListS3(config *component.Config) (_ component.Processor, err error) {
	p := &listS3{
		delimiter: optional(config.Text("delimiter")), payer: payer(config), tracked: config.Text("listing_strategy") != "none",
		versions: config.Bool("use_versions"), tags: config.Bool("write_object_tags"), metadata: config.Bool("write_user_metadata"),
		minAge: config.Duration("minimum_object_age"), maxAge: cmp.Or(config.Duration("maximum_object_age"), math.MaxInt64),
	}
	if p.maxAge < p.minAge {
		return nil, component.Invalid("maximum_object_age", "is less than minimum_object_age")
	}
	if p.under, err = bucketProperty(config.Text("bucket")); err != nil {
		return nil, err
	}
	p.under.Key += config.Text("prefix")
	p.store, err = newStore(config)
	return p, err
}

// Reset starts the listing over; the records keep it from repeating what was committed.
func (p *listS3) Reset() { p.census, p.waiting, p.next = nil, nil, cursor{} }

func (p *listS3) Process(ctx context.Context, s component.Session) error {
	if len(p.waiting) == 0 {
		if err := p.turnPage(ctx, s); err != nil {
			return component.Outage(p.explainAt("listing", p.under, err))
		}
	}
	room, _ := s.Room()
	batch := p.waiting[:min(max(room, 0), len(p.waiting))]
	p.waiting = p.waiting[len(batch):]
	if err := p.announce(ctx, s, batch); err != nil {
		return err
	}
	if len(p.waiting) > 0 || p.next != (cursor{}) {
		s.WakeAfter(0)
		return nil
	}
	p.census.Forget(s, func(string) bool { return !p.census.Full() })
	p.Reset()
	return nil
}

// turnPage fills waiting with the objects of the next page that the flow has not been given.
func (p *listS3) turnPage(ctx context.Context, s component.Session) error {
	read := p.readObjects
	if p.versions {
		read = p.readVersions
	}
	page, err := read(ctx)
	if err != nil {
		return err
	}
	if page.truncated && (page.next == cursor{} || page.next == p.next) {
		return errors.New("the server cut the listing short and did not say where it goes on")
	}
	if p.next = (cursor{}); page.truncated {
		p.next = page.next
	}
	if p.census == nil {
		p.census = filesys.NewCensus()
	}
	for _, found := range page.objects {
		l := &listed{ObjectVersion: found, address: address{p.under.Bucket, decodeKey(found.Key, page.encoding)}}
		p.census.Add(l.url())
		age := max(0, time.Since(sdk.ToTime(l.LastModified)))
		if age >= p.minAge && age <= p.maxAge && (!p.tracked || filesys.RecordOf(s, l.url()).Version != l.version()) {
			p.waiting = append(p.waiting, l)
		}
	}
	return nil
}

type page struct {
	objects   []types.ObjectVersion
	encoding  types.EncodingType
	truncated bool
	next      cursor
}

// decodeKey undoes the encoding that lets XML carry any key, if the server used it.
func decodeKey(key *string, encoding types.EncodingType) string {
	if decoded, err := url.QueryUnescape(sdk.ToString(key)); err == nil && encoding == types.EncodingTypeUrl {
		return decoded
	}
	return sdk.ToString(key)
}

func (p *listS3) readObjects(ctx context.Context) (page, error) {
	out, err := p.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket: &p.under.Bucket, Prefix: optional(p.under.Key), Delimiter: p.delimiter, RequestPayer: p.payer,
		EncodingType: types.EncodingTypeUrl, FetchOwner: sdk.Bool(true), ContinuationToken: optional(p.next.marker),
	})
	if err != nil {
		return page{}, err
	}
	objects := make([]types.ObjectVersion, len(out.Contents))
	for i, o := range out.Contents {
		objects[i] = types.ObjectVersion{
			Key: o.Key, ETag: o.ETag, Size: o.Size, LastModified: o.LastModified, Owner: o.Owner,
			StorageClass: types.ObjectVersionStorageClass(o.StorageClass), IsLatest: sdk.Bool(true),
		}
	}
	return page{objects, out.EncodingType, sdk.ToBool(out.IsTruncated), cursor{marker: sdk.ToString(out.NextContinuationToken)}}, nil
}

func (p *listS3) readVersions(ctx context.Context) (page, error) {
	out, err := p.client.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{
		Bucket: &p.under.Bucket, Prefix: optional(p.under.Key), Delimiter: p.delimiter, RequestPayer: p.payer,
		EncodingType: types.EncodingTypeUrl, KeyMarker: optional(p.next.marker), VersionIdMarker: optional(p.next.version),
	})
	if err != nil {
		return page{}, err
	}
	return page{out.Versions, out.EncodingType, sdk.ToBool(out.IsTruncated), cursor{decodeKey(out.NextKeyMarker, out.EncodingType), sdk.ToString(out.NextVersionIdMarker)}}, nil
}

// announce leaves an object whose details cannot be had for the next poll.
func (p *listS3) announce(ctx context.Context, s component.Session, batch []*listed) error {
	if p.tags || p.metadata {
		if err := inParallel(ctx, inFlight, batch, func(l *listed) error { return l.settle(p.addDetails(ctx, l)) }); err != nil {
			return err
		}
	}
	for _, l := range batch {
		if l.err != nil {
			p.Report(s, l.err)
			continue
		}
		version, owner := l.version(), cmp.Or(l.Owner, &types.Owner{})
		filesys.Announce(s, l.url(), l.url(), version, p.tracked, attributesOf(append(l.details,
			component.AttrFilename, l.address.Key, attrBucket, l.Bucket, "s3.region", p.Region, "s3.owner", sdk.ToString(owner.ID), attrETag, bareETag(l.ETag),
			"s3.lastModified", strconv.FormatInt(version.Modified, 10), attrLength, strconv.FormatInt(version.Size, 10), "s3.storeClass", string(l.StorageClass),
			"s3.isLatest", strconv.FormatBool(sdk.ToBool(l.IsLatest)), attrVersion, sdk.ToString(l.VersionId))...))
	}
	return nil
}

func (p *listS3) addDetails(ctx context.Context, l *listed) error {
	if p.tags {
		out, err := p.client.GetObjectTagging(ctx, &s3.GetObjectTaggingInput{Bucket: &l.Bucket, Key: &l.address.Key, VersionId: l.VersionId, RequestPayer: p.payer})
		if err != nil {
			return p.explainAt("reading the tags of", l.address, err)
		}
		for _, tag := range out.TagSet {
			l.details = append(l.details, "s3.tag."+sdk.ToString(tag.Key), sdk.ToString(tag.Value))
		}
	}
	if p.metadata {
		out, err := p.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &l.Bucket, Key: &l.address.Key, VersionId: l.VersionId, RequestPayer: p.payer})
		if err != nil {
			return p.explainAt("reading the metadata of", l.address, err)
		}
		delete(out.Metadata, deliveryMark)
		for name, value := range out.Metadata {
			l.details = append(l.details, "s3.user.metadata."+name, decodeHeader(value))
		}
	}
	return nil
}
