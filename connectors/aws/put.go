package aws

import (
	"context"
	"fmt"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/net/http/httpguts"

	"penstock/component"
	"penstock/connectors/internal/filesys"
	"penstock/internal/lang/suggest"
)

// deliveryMark names the metadata by which a FlowFile that is delivered again knows its own object.
const deliveryMark = "penstock-delivery"

// PutS3Object declares PutS3Object.
var PutS3Object = &component.Spec{
	Type:     "PutS3Object",
	NiFi:     origins["PutS3Object"],
	Summary:  "Writes each FlowFile as an object in S3.",
	Tags:     []string{"aws", "s3", "put", "destination"},
	External: true,
	Notes: []string{
		"Guarantee: an object appears whole or not at all, and the server checks an MD5 of each request. FlowFiles with the same key are written in order, others 16 at a time.",
		"Unless it is to replace, a write is conditional (`If-None-Match`), and the object gets the metadata `" + deliveryMark + "`. By that, a FlowFile that is delivered again " +
			"after a crash knows its own object and goes to `success`; this needs the permission to read it. A server that ignores the condition replaces the object.",
		"A large object goes in parts, straight from the repository. The upload is recorded on disk before it starts; one that fails or that a crash leaves behind is aborted, and starts over.",
		outageNote,
	},
	Properties: slices.Concat(addressProperties, storeProperties, []component.Property{
		filesys.ConflictProperty,
		{Key: "content_type", Kind: component.Expression, Default: "${mime.type}", Help: "The object's content type."},
		{Key: "content_disposition", Kind: component.Choice, Choices: []string{"inline", "attachment"}, Help: "Whether a browser shows the object or saves it."},
		{Key: "cache_control", Kind: component.Expression, Help: "Its Cache-Control header."},
		{Key: "storage_class", Kind: component.Choice, Default: "STANDARD", Help: "Its storage class.", Choices: []string{
			"STANDARD", "STANDARD_IA|StandardInfrequentAccess", "ONEZONE_IA|OneZoneInfrequentAccess", "INTELLIGENT_TIERING",
			"GLACIER_IR|GlacierInstantRetrieval", "GLACIER", "DEEP_ARCHIVE", "REDUCED_REDUNDANCY",
		}},
		{Key: "server_side_encryption", Kind: component.Choice, Default: "None", Choices: []string{"None", "AES256", "aws:kms"}, Help: "With `None`, the bucket's own setting applies."},
		{Key: "kms_key_id", Kind: component.Text, Help: "The key for `aws:kms`, if not the account's default."},
		{Key: "canned_acl", Kind: component.Expression, Help: "Who may use it, such as `bucket-owner-full-control`."},
		{Key: "object_tags_prefix", OlderKeys: []string{"s3-object-tags-prefix"}, Kind: component.Expression, Help: "Attributes whose names start with this become tags."},
		{Key: "remove_tag_prefix", OlderKeys: []string{"s3-object-remove-tags-prefix"}, Kind: component.Bool, Default: "false", Help: "Leave that prefix out of the tags' names."},
		{Key: "multipart_threshold", Kind: component.Size, Default: "64 MB", Help: "A larger FlowFile goes in parts. At most 5 GB."},
		{Key: "multipart_part_size", Kind: component.Size, Default: "16 MB", Help: "From 5 MB to 5 GB. It is raised where 10,000 parts would not do."},
		{Key: "user_metadata", Kind: component.Expression, Map: true, Help: "The object's metadata, by name. Empty values are left out."},
	}),
	Relationships: []component.Relationship{{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles that are stored."}, failureRelationship},
	Writes: append([]component.WrittenAttribute{
		{Name: attrBucket, Help: "The bucket."},
		{Name: attrKey, Help: "The object's key."},
		{Name: attrURL, Help: "Both, as `s3://bucket/key`."},
		{Name: attrETag, Help: "Its ETag."},
		{Name: attrVersion, Help: "Its version, if the bucket keeps them."},
		{Name: "s3.contenttype", Help: "Its content type."},
		{Name: "s3.storeClass", Help: "Its storage class."},
	}, refusalAttributes...),
	NewProcessor: newPutS3,
}

type putS3 struct {
	*store
	config              *component.Config
	env                 component.Env
	conflict            string
	threshold, partSize int64
	// untidy says that the state may have notes of uploads to abort.
	untidy bool
	// sessionMu lets the uploads take turns with the session.
	sessionMu sync.Mutex
}

func newPutS3(config *component.Config) (_ component.Processor, err error) {
	p := &putS3{
		config: config, conflict: config.Text(filesys.ConflictProperty.Key), untidy: true,
		threshold: config.Size("multipart_threshold"), partSize: config.Size("multipart_part_size"),
	}
	switch {
	case p.threshold > maxPartSize:
		return nil, component.Invalid("multipart_threshold", "is more than 5 GB")
	case p.partSize < minPartSize || p.partSize > maxPartSize:
		return nil, component.Invalid("multipart_part_size", "is not between 5 MB and 5 GB")
	case config.Text("kms_key_id") != "" && config.Text("server_side_encryption") != "aws:kms":
		return nil, component.Invalid("kms_key_id", "has no effect unless server_side_encryption is aws:kms")
	}
	for _, entry := range config.Entries("user_metadata") {
		if !httpguts.ValidHeaderFieldName(entry.Name) {
			return nil, component.Invalid("user_metadata", "%q cannot be the name of a header; use letters, digits, dots and hyphens", entry.Name)
		}
	}
	p.store, err = newAddressedStore(config)
	return p, err
}

// Start asks for a step, in case the last run left an upload behind.
func (p *putS3) Start(env component.Env) error {
	p.env = env
	env.Wake()
	return nil
}

// Reset follows a step that may have left one.
func (p *putS3) Reset() { p.untidy = true }

// upload is one FlowFile on its way.
type upload struct {
	object
	request       s3.PutObjectInput
	etag, version *string
	// ignored says that the key was taken, and the FlowFile is to go on unwritten.
	ignored bool
}

func (p *putS3) Process(ctx context.Context, s component.Session) error {
	if err := p.tidy(ctx, s); err != nil {
		return err
	}
	var batch []*upload
	var lanes []address
	byAddress := map[address][]*upload{}
	takeWhile(s, filesys.PutBatch, filesys.BatchBytes, func(f *component.FlowFile) int64 {
		u := p.prepare(f)
		if batch = append(batch, u); u.err != nil {
			return 0
		}
		if byAddress[u.address] == nil {
			lanes = append(lanes, u.address)
		}
		byAddress[u.address] = append(byAddress[u.address], u)
		return f.Content.Size
	})
	if len(batch) == 0 {
		return nil
	}
	if err := s.Sync(nil); err != nil {
		return err
	}
	if err := inParallel(ctx, inFlight, lanes, func(a address) error {
		for _, u := range byAddress[a] {
			if err := u.settle(p.deliver(ctx, s, u)); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	for _, u := range batch {
		p.finish(s, u)
	}
	return nil
}

func (p *putS3) prepare(f *component.FlowFile) *upload {
	u := &upload{object: p.locate(f)}
	header := func(key string) *string {
		value := u.render(p.config.Template(key))
		if !httpguts.ValidHeaderFieldValue(value) {
			u.refuse("%s %q has a control character", key, value)
		}
		return optional(value)
	}
	u.request = s3.PutObjectInput{
		Bucket: &u.Bucket, Key: &u.Key, ContentType: header("content_type"), CacheControl: header("cache_control"),
		ACL: u.cannedACL(u.render(p.config.Template("canned_acl"))), Tagging: p.tags(u), SSEKMSKeyId: optional(p.config.Text("kms_key_id")),
		ContentDisposition: optional(p.config.Text("content_disposition")), Metadata: u.renderAll(p.config.Entries("user_metadata")),
	}
	r := &u.request
	if sdk.ToString(r.ContentDisposition) == "attachment" {
		*r.ContentDisposition = mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(u.Key)})
	}
	if class := types.StorageClass(p.config.Text("storage_class")); class != types.StorageClassStandard {
		r.StorageClass = class
	}
	if encryption := p.config.Text("server_side_encryption"); encryption != "None" {
		r.ServerSideEncryption = types.ServerSideEncryption(encryption)
	}
	for name, value := range r.Metadata {
		r.Metadata[name] = encodeHeader(value)
	}
	if p.conflict != filesys.Replace {
		// A source that delivers again gives the same ID, but the flow may have made other content of it.
		r.IfNoneMatch, r.Metadata[deliveryMark] = sdk.String("*"), fmt.Sprintf("%s-%d-%08x", f.ID, f.Content.Size, f.Content.Checksum)
	}
	return u
}

// cannedACL takes NiFi's spelling too, such as PublicRead.
func (u *upload) cannedACL(name string) (acl types.ObjectCannedACL) {
	for _, known := range acl.Values() {
		if suggest.Fold(string(known)) == suggest.Fold(name) {
			return known
		}
	}
	if name != "" {
		u.refuse("canned_acl %q is not one of %v", name, acl.Values())
	}
	return ""
}

func (p *putS3) tags(u *upload) *string {
	prefix := u.render(p.config.Template("object_tags_prefix"))
	if prefix == "" {
		return nil
	}
	tags := url.Values{}
	for _, attribute := range u.file.Attributes.All() {
		if rest, found := strings.CutPrefix(attribute.Name, prefix); found && p.config.Bool("remove_tag_prefix") {
			tags.Set(rest, attribute.Value)
		} else if found {
			tags.Set(attribute.Name, attribute.Value)
		}
	}
	return optional(strings.ReplaceAll(tags.Encode(), "+", "%20"))
}

func (p *putS3) finish(s component.Session, u *upload) {
	if u.ignored {
		filesys.PassOver(s, p.env.Log, u.file, u.String())
		return
	}
	if u.err == nil {
		describe(u.file, attrBucket, u.Bucket, attrKey, u.Key, attrURL, u.String(), attrETag, bareETag(u.etag), attrVersion, sdk.ToString(u.version),
			"s3.contenttype", sdk.ToString(u.request.ContentType), "s3.storeClass", p.config.Text("storage_class"))
	}
	u.route(s, component.EventSend)
}
