package aws

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"

	"penstock/component"
	"penstock/connectors/tlscontext"
)

const defaultRegion = "us-west-2"

const outageNote = "A server that is down or throttles, and credentials that it does not accept, are an outage: the processor waits and tries again. " +
	"With no credentials set, requests are not signed."

// connectionProperties are read by connect.
var connectionProperties = slices.Concat([]component.Property{
	{Key: "region", OlderKeys: []string{"aws-region"}, Kind: component.Text, Default: defaultRegion, Check: checkRegion, Help: "The region's code."},
	{Key: "aws_credentials_provider_service", Kind: component.Service, Role: credentialsRole, Help: "The credentials, unless keys or a file are given here."},
}, keyProperties, []component.Property{
	{Key: "endpoint_override_url", Kind: component.Text, Check: checkEndpoint, Help: "A server to use in the place of Amazon's."},
	tlscontext.Property,
	{Key: "communications_timeout", Kind: component.Duration, Default: "30 secs", Help: "How long a connection may be silent. A transfer may take longer."},
})

func checkRegion(region string) error {
	if region == "" || strings.Trim(strings.ToLower(region), "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return fmt.Errorf("%q is not the code of a region, such as eu-central-1", region)
	}
	return nil
}

func checkEndpoint(endpoint string) error {
	u, err := url.Parse(withScheme(endpoint))
	if endpoint != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "") {
		return errors.New("is not an address such as https://storage.example.com:9000, with no user or query")
	}
	return nil
}

func withScheme(endpoint string) string {
	if endpoint == "" || strings.Contains(endpoint, "://") {
		return endpoint
	}
	return "https://" + endpoint
}

// connection is how a processor reaches its service. It takes nothing from the environment but a proxy.
type connection struct {
	sdk.Config
	transport *http.Transport
}

// connect reads connectionProperties. Wait is how long the server may be asked to hold back its answer.
func connect(config *component.Config, wait time.Duration) (*connection, error) {
	provider, err := keysFrom(config, "")
	if err != nil {
		return nil, err
	}
	if service, ok := config.Service("aws_credentials_provider_service").(identity); ok && provider != nil {
		return nil, component.Invalid("aws_credentials_provider_service", "is a second source of credentials; keep only one")
	} else if ok {
		provider = service.provider
	}
	timeout := config.Duration("communications_timeout")
	if timeout <= 0 {
		return nil, component.Invalid("communications_timeout", "must be more than 0")
	}
	return newConnection(config.Text("region"), config.Text("endpoint_override_url"), provider, tlscontext.From(config), timeout+wait), nil
}

func newConnection(region, endpoint string, provider sdk.CredentialsProvider, certificates *tlscontext.Context, timeout time.Duration) *connection {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: certificates.Client(),
		MaxIdleConnsPerHost: inFlight, IdleConnTimeout: timeout / 2, ExpectContinueTimeout: time.Second, WriteBufferSize: 64 << 10,
		// An object stored with Content-Encoding: gzip is fetched as it is stored.
		DisableCompression: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &busyConn{conn, timeout}, nil
		},
	}
	return &connection{transport: transport, Config: sdk.Config{
		Region: region, BaseEndpoint: optional(withScheme(endpoint)), Credentials: provider,
		HTTPClient: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		// Many other stores refuse the SDK's newer checksums; uploads carry Content-MD5 instead.
		RequestChecksumCalculation: sdk.RequestChecksumCalculationWhenRequired,
		Retryer: func() sdk.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) { o.MaxBackoff, o.RateLimiter = 250*time.Millisecond, ratelimit.None })
		},
	}}
}

// Stop closes the connections.
func (c *connection) Stop() { c.transport.CloseIdleConnections() }

// busyConn fails when nothing has moved in either direction for a while.
type busyConn struct {
	net.Conn
	timeout time.Duration
}

func (c *busyConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Read(p)
}

func (c *busyConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(p)
}
