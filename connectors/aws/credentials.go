package aws

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	sdkconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"penstock/component"
	"penstock/connectors/tlscontext"
)

const (
	credentialsRole = "AWS credentials provider"
	// credentialsTimeout bounds a request for credentials.
	credentialsTimeout = 30 * time.Second
)

// keyProperties are on the service, and on each processor as in NiFi 1.
var keyProperties = []component.Property{
	{Key: "access_key_id", OlderKeys: []string{"Access Key"}, Kind: component.Text, Sensitive: true, Help: "The access key."},
	{Key: "secret_access_key", OlderKeys: []string{"Secret Key"}, Kind: component.Text, Sensitive: true, Help: "Its secret."},
	{Key: "credentials_file", Kind: component.Text, Help: "A file with the lines `accessKey=…` and `secretKey=…`. It is read again each minute."},
}

// Credentials declares AWSCredentialsProviderControllerService.
var Credentials = &component.Spec{
	Type:     "AWSCredentialsProviderControllerService",
	NiFi:     origins["AWSCredentialsProviderControllerService"],
	Summary:  "Provides the credentials for S3, SQS and SNS.",
	Tags:     []string{"aws", "amazon", "credentials"},
	Provides: credentialsRole,
	External: true,
	Notes: []string{
		"Choose exactly one source: keys, a file, a profile, the default chain, or none. The environment and the machine's own role are used only with `use_default_credentials`.",
		"Credentials are fetched at their first use and renewed before they expire. While they cannot be had, the processors wait as in an outage.",
	},
	Properties: slices.Concat(keyProperties, []component.Property{
		{Key: "session_token", Kind: component.Text, Sensitive: true, Help: "The token that goes with temporary keys."},
		{Key: "profile_name", Kind: component.Text, Help: "A profile in `~/.aws/config` or `~/.aws/credentials`."},
		{
			Key: "use_default_credentials", OlderKeys: []string{"default-credentials"}, Kind: component.Bool, Default: "false",
			Help: "Use the SDK's chain: environment variables, web identity, the default profile, then the container's or instance's role.",
		},
		{Key: "use_anonymous_credentials", OlderKeys: []string{"anonymous-credentials"}, Kind: component.Bool, Default: "false", Help: "Sign nothing, as for a public bucket."},
		{Key: "assume_role_arn", Kind: component.Text, Help: "A role to take on with those credentials."},
		{Key: "assume_role_session_name", Kind: component.Text, Default: "penstock", Help: "The name under which the role is used."},
		{Key: "assume_role_session_time", OlderKeys: []string{"Session Time"}, Kind: component.Count, Default: "3600", Help: "How many seconds the role's credentials last, from 900."},
		{Key: "assume_role_external_id", Kind: component.Text, TakesSecrets: true, Help: "The external ID that the role asks for."},
		{Key: "assume_role_sts_region", Kind: component.Text, Default: defaultRegion, Check: checkRegion, Help: "The region of STS, which grants the role."},
		{Key: "assume_role_sts_endpoint_override", OlderKeys: []string{"assume-role-sts-endpoint"}, Kind: component.Text, Check: checkEndpoint, Help: "Another address for STS."},
		{Key: "assume_role_ssl_context_service", Kind: component.Service, Role: tlscontext.Role, Help: "The certificates for STS."},
	}),
	NewService: newCredentials,
}

// identity is an instance of the service.
type identity struct {
	// provider is nil for requests that are not signed.
	provider sdk.CredentialsProvider
}

func newCredentials(config *component.Config) (any, error) {
	provider, err := keysFrom(config, config.Text("session_token"))
	if err != nil {
		return nil, err
	}
	chosen := provider != nil
	for _, source := range []struct {
		key      string
		set      bool
		provider sdk.CredentialsProvider
	}{
		{"profile_name", config.Text("profile_name") != "", fromEnvironment(config.Text("profile_name"), config.Text("assume_role_sts_region"))},
		{"use_default_credentials", config.Bool("use_default_credentials"), fromEnvironment("", config.Text("assume_role_sts_region"))},
		{"use_anonymous_credentials", config.Bool("use_anonymous_credentials"), nil},
	} {
		if source.set && chosen {
			return nil, component.Invalid(source.key, "is a second source of credentials; keep only one")
		} else if source.set {
			provider, chosen = source.provider, true
		}
	}
	switch role := config.Text("assume_role_arn"); {
	case !chosen:
		return nil, component.Invalid("access_key_id", "is required, unless credentials_file, profile_name, use_default_credentials or use_anonymous_credentials is set")
	case role == "":
		for _, key := range []string{"assume_role_external_id", "assume_role_sts_endpoint_override", "assume_role_ssl_context_service"} {
			if config.Has(key) {
				return nil, component.Invalid(key, "has no effect without assume_role_arn")
			}
		}
		return identity{provider}, nil
	case provider == nil:
		return nil, component.Invalid("assume_role_arn", "needs credentials that are not anonymous")
	case config.Count("assume_role_session_time") < 900:
		return nil, component.Invalid("assume_role_session_time", "is less than 900 seconds")
	}
	return identity{assumeRole(config, provider)}, nil
}

// keysFrom reads keyProperties. It returns nil if none is set.
func keysFrom(config *component.Config, token string) (sdk.CredentialsProvider, error) {
	key, secret, file := config.Text("access_key_id"), config.Text("secret_access_key"), config.Text("credentials_file")
	switch {
	case key == "" && secret+token != "":
		return nil, component.Invalid("access_key_id", "is required with a secret or a token")
	case key != "" && secret == "":
		return nil, component.Invalid("secret_access_key", "is required with access_key_id")
	case key != "" && file != "":
		return nil, component.Invalid("credentials_file", "is a second source of credentials; keep only one")
	case key != "":
		return credentials.NewStaticCredentialsProvider(key, secret, token), nil
	case file != "":
		return sdk.NewCredentialsCache(keyFile(file)), nil
	}
	return nil, nil
}

// keyFile is a path.
type keyFile string

func (path keyFile) Retrieve(context.Context) (sdk.Credentials, error) {
	content, err := os.ReadFile(string(path))
	if err != nil {
		return sdk.Credentials{}, err
	}
	values := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^[ \t]*(\w+)[ \t]*[=:][ \t]*(\S+)`).FindAllStringSubmatch(string(content), -1) {
		// Java writes a backslash before = and : in a value.
		values[match[1]] = strings.ReplaceAll(match[2], `\`, "")
	}
	keys := sdk.Credentials{AccessKeyID: values["accessKey"], SecretAccessKey: values["secretKey"], CanExpire: true, Expires: time.Now().Add(time.Minute)}
	if !keys.HasKeys() {
		return sdk.Credentials{}, fmt.Errorf("%s lacks a line accessKey=… or secretKey=…; for the files of the AWS command line, set profile_name on the credentials service", path)
	}
	return keys, nil
}

// fromEnvironment looks at the machine only when credentials are needed, and again after a failure. With no profile it is the default chain.
func fromEnvironment(profile, region string) sdk.CredentialsProvider {
	var mu sync.Mutex
	var chain sdk.CredentialsProvider
	return sdk.CredentialsProviderFunc(func(ctx context.Context) (keys sdk.Credentials, err error) {
		mu.Lock()
		defer mu.Unlock()
		if chain == nil {
			chain, err = loadChain(ctx, profile, region)
		}
		if err == nil {
			keys, err = chain.Retrieve(ctx)
		}
		if err != nil {
			chain = nil
		}
		return keys, err
	})
}

func loadChain(ctx context.Context, profile, region string) (sdk.CredentialsProvider, error) {
	loaded, err := sdkconfig.LoadDefaultConfig(ctx,
		sdkconfig.WithSharedConfigProfile(profile), sdkconfig.WithDefaultRegion(region), sdkconfig.WithLogger(logging.Nop{}),
		sdkconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(credentialsTimeout)), sdkconfig.WithCredentialsCacheOptions(renewEarly))
	// For a profile that names no credentials, the SDK would go on to the machine's role.
	for _, source := range loaded.ConfigSources {
		if p, ok := source.(sdkconfig.SharedConfig); ok && profile != "" && !p.Credentials.HasKeys() && p.RoleARN+p.CredentialProcess+p.SSOAccountID+p.LoginSession == "" {
			return nil, fmt.Errorf("the profile %s has no credentials", profile)
		}
	}
	return loaded.Credentials, err
}

func renewEarly(o *sdk.CredentialsCacheOptions) { o.ExpiryWindow = 2 * time.Minute }

func assumeRole(config *component.Config, base sdk.CredentialsProvider) sdk.CredentialsProvider {
	certificates, _ := config.Service("assume_role_ssl_context_service").(*tlscontext.Context)
	to := newConnection(config.Text("assume_role_sts_region"), config.Text("assume_role_sts_endpoint_override"), base, certificates, credentialsTimeout)
	return sdk.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(to.Config), config.Text("assume_role_arn"), func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.ExternalID = config.Text("assume_role_session_name"), optional(config.Text("assume_role_external_id"))
		o.Duration = time.Duration(config.Count("assume_role_session_time")) * time.Second
	}), renewEarly)
}
