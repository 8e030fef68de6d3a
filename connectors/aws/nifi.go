package aws

import "penstock/component/origin"

const nifiBundle = "nifi-aws-nar"

// origins relates each type to the one in NiFi.
var origins = map[string]*origin.Origin{
	"AWSCredentialsProviderControllerService": origin.Of("processors.aws.credentials.provider.service.AWSCredentialsProviderControllerService", nifiBundle,
		origin.Own("session_token"), origin.Named("assume_role_arn", "Assume Role ARN"),
		origin.Named("assume_role_sts_region", "Assume Role STS Region"),
		origin.Named("assume_role_sts_endpoint_override", "Assume Role STS Endpoint Override"),
		origin.Tuning("Assume Role STS Signer Override"), nifiSigner,
		origin.UsedIf("assume_role_session_name|assume_role_session_time|assume_role_external_id|assume_role_sts_region|assume_role_sts_endpoint_override", "assume_role_arn"),
		origin.UsedIf("assume_role_ssl_context_service", "assume_role_arn"),
		origin.Adjust(func(v origin.Values) {
			withholdKeys(v, v.Is("profile_name") || v.Is("use_default_credentials", "true") || v.Is("use_anonymous_credentials", "true"))
		}),
		origin.Differs("With no credentials set, NiFi uses the default chain; here that takes use_default_credentials, in the place of the keys."),
	),
	"DeleteS3Object": origin.Of("processors.aws.s3.DeleteS3Object", nifiBundle,
		nifiS3, origin.Tuning(nifiGrants...), origin.Own("use_path_style_access"),
		origin.Differs("An object that has changed since FetchS3Object read it is kept, and the FlowFile goes to failure."),
	),
	"FetchS3Object": origin.Of("processors.aws.s3.FetchS3Object", nifiBundle,
		nifiS3, origin.Fixed("Range Start", "0 B"), origin.Fixed("Range Length"), origin.Own("use_path_style_access"),
		origin.Differs("The filename stays as it is, whatever the object's Content-Disposition."),
	),
	"GetSQS": origin.Of("processors.aws.sqs.GetSQS", nifiBundle,
		nifiConnection, origin.Fixed("Character Set", "UTF-8"), origin.Fixed("Auto Delete Messages", "true"), origin.Yields("receive_message_wait_time", "0 sec"),
	),
	"ListS3": origin.Of("processors.aws.s3.ListS3", nifiBundle,
		nifiS3, origin.Own("use_path_style_access"), origin.Spelt("listing_strategy", "timestamps", "none"), origin.Fixed("Record Writer"),
		origin.Tuning("List Type", "Listing Batch Size", "Entity Tracking State Cache|et-state-cache", "Entity Tracking Time Window|et-time-window"),
		origin.Fixed("Entity Tracking Initial Listing Target|et-initial-listing-target", "all"),
		origin.Differs("Each object is listed once for each version. NiFi's state is not carried over, so the first run lists all."),
	),
	"PutS3Object": origin.Of("processors.aws.s3.PutS3Object", nifiBundle,
		nifiS3, origin.Own("conflict_resolution_strategy", "kms_key_id"), origin.Default("conflict_resolution_strategy", "replace"),
		origin.Named("canned_acl", "Canned ACL"), origin.Default("canned_acl", "${s3.permissions.cannedacl}"), origin.Yields("use_path_style_access", "false"),
		origin.Yields("multipart_threshold", "5 GB"), origin.Yields("multipart_part_size", "5 GB"),
		origin.Tuning("Multipart Upload AgeOff Interval", "Multipart Upload Max Age Threshold", "Use Chunked Encoding", "Expiration Time Rule",
			"Temporary Directory Multipart State|s3-temporary-directory-multipart"),
		origin.Fixed("Resource Transfer Source", "FLOWFILE_CONTENT"), origin.Fixed("File Resource Service"), origin.Fixed("Encryption Service"),
		origin.Fixed(nifiGrants[0], "${s3.permissions.full.users}"), origin.Fixed(nifiGrants[1], "${s3.permissions.read.users}"),
		origin.Fixed(nifiGrants[2], "${s3.permissions.write.users}"), origin.Fixed(nifiGrants[3], "${s3.permissions.readacl.users}"),
		origin.Fixed(nifiGrants[4], "${s3.permissions.writeacl.users}"), origin.Fixed(nifiGrants[5], "${s3.owner}"),
		origin.Differs("Attributes such as s3.permissions.read.users grant nothing; use canned_acl or the bucket's policy."),
	),
	"PutSNS": origin.Of("processors.aws.sns.PutSNS", nifiBundle,
		nifiConnection, origin.Named("arn_type", "ARN Type"), origin.Named("e_mail_subject", "E-mail Subject"),
	),
	"PutSQS": origin.Of("processors.aws.sqs.PutSQS", nifiBundle, nifiConnection, origin.Tuning("Batch Size")),
}

var nifiGrants = []string{"FullControl User List", "Read Permission User List", "Write Permission User List", "Read ACL User List", "Write ACL User List", "Owner"}

var nifiSigner = origin.All(origin.Fixed("Custom Signer Class Name"), origin.Fixed("Custom Signer Module Location"))

var nifiS3 = origin.All(nifiConnection, nifiSigner, origin.Tuning("Signer Override"))

// NiFi 2 still reads the keys on a processor under NiFi 1's names, and moves them to a service.
var nifiConnection = origin.All(
	origin.Named("access_key_id", "Access Key"), origin.Named("secret_access_key", "Secret Key"),
	origin.Named("aws_credentials_provider_service", "AWS Credentials Provider Service"),
	origin.Fixed("Proxy Configuration Service"), origin.Fixed("Proxy Host"), origin.Fixed("Proxy Host Port"),
	origin.Fixed("Proxy Username|proxy-user-name"), origin.Fixed("Proxy Password|proxy-user-password"), origin.Fixed("Custom Region"),
	origin.UnusedIf("access_key_id|secret_access_key|credentials_file", "aws_credentials_provider_service"),
	origin.Adjust(func(v origin.Values) {
		if v["region"] == "use-custom-region" {
			v["region"] = v["Custom Region"]
		}
		v.Drop("Custom Region")
		withholdKeys(v, v.Is("aws_credentials_provider_service"))
	}),
)

// withholdKeys asks for the keys if nothing else is set, since NiFi's files leave both out.
func withholdKeys(v origin.Values, otherSource bool) {
	if !otherSource && !v.Is("credentials_file") && !v.Is("access_key_id") {
		v["access_key_id"], v["secret_access_key"] = origin.Withheld, origin.Withheld
	}
}
