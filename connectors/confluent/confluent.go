// Package confluent has the client of Confluent's Schema Registry, and of others that serve its API.
package confluent

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"penstock/component"
	"penstock/connectors/tlscontext"
	"penstock/records"
	"penstock/records/avro"
)

// Specs declares the components of this package.
var Specs = []*component.Spec{Registry, ReferenceReader, ReferenceWriter}

const urlsKey = "schema_registry_urls"

// Registry declares ConfluentSchemaRegistry.
var Registry = &component.Spec{
	Type:     "ConfluentSchemaRegistry",
	NiFi:     origins["ConfluentSchemaRegistry"],
	Summary:  "Finds Avro schemas, by subject or by id, in a registry that serves Confluent's API.",
	Tags:     []string{"record", "avro", "schema", "registry", "confluent", "kafka"},
	Provides: records.RegistryRole,
	External: true,
	Notes: []string{
		"A registry that is down, or refuses the credentials, is an outage: the data waits. A subject or id that it does not have fails the FlowFile or message.",
		"`schema_name` is a subject. See [Confluent's Schema Registry](../parquet-and-avro.md#confluents-schema-registry).",
		"Redirects are not followed. The environment's `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` apply.",
	},
	Properties: []component.Property{
		{
			Key: urlsKey, OlderKeys: []string{"url"}, Kind: component.Text, Default: "http://localhost:8081", Check: component.IfConstant(parseURLs),
			Help: "The addresses of one registry, with commas between them. If one is down, the next is tried.",
		},
		sslProperty(),
		{Key: "authentication_type", Kind: component.Choice, Choices: []string{"none", "basic"}, Help: "If not set, it is basic when there is a `username`."},
		{Key: "username", Kind: component.Text, TakesSecrets: true, Help: "The user, or the key of an API key."},
		{Key: "password", Kind: component.Text, Sensitive: true, Help: "The password, or the secret of an API key."},
		{Key: "headers", Kind: component.Text, Map: true, Prefix: "request.header.", Sensitive: true, Help: "Headers for every request, such as `Authorization` with a token."},
		{Key: "communications_timeout", OlderKeys: []string{"timeout"}, Kind: component.Duration, Default: "30 secs", Help: "The longest that one request may take."},
		{Key: "cache_size", Kind: component.Count, Default: "1000", Help: "How many answers to keep."},
		{Key: "cache_expiration", Kind: component.Duration, Default: "1 hour", Help: "How long to keep an answer, and so how soon a new latest version is used."},
	},
	NewService: newRegistry,
}

func sslProperty() component.Property {
	p := tlscontext.Property
	p.OlderKeys = []string{"ssl-context"}
	return p
}

// ReferenceReader declares ConfluentEncodedSchemaReferenceReader.
var ReferenceReader = marker("ConfluentEncodedSchemaReferenceReader", avro.ReferenceReaderRole, "Tells an AvroReader that messages start with the id of their schema.")

// ReferenceWriter declares ConfluentEncodedSchemaReferenceWriter.
var ReferenceWriter = marker("ConfluentEncodedSchemaReferenceWriter", avro.ReferenceWriterRole, "Tells an AvroRecordSetWriter to put the id of its schema before each record.")

func marker(name, role, summary string) *component.Spec {
	return &component.Spec{
		Type: name, Summary: summary, Provides: role, Tags: []string{"avro", "schema", "confluent", "kafka"},
		NiFi:       origins[name],
		Notes:      []string{"NiFi's flows have it. Choosing the [strategy](../parquet-and-avro.md#confluents-schema-registry) does the same."},
		NewService: func(*component.Config) (any, error) { return struct{}{}, nil },
	}
}

func parseURLs(text string) (urls []string, err error) {
	for address := range strings.SplitSeq(text, ",") {
		// The address is not repeated, as it may hold a password.
		u, err := url.Parse(strings.TrimSpace(address))
		switch {
		case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "":
			return nil, errors.New("needs addresses such as https://registry.example:8081")
		case u.User != nil:
			return nil, errors.New("has a user or password in it; set username and password instead")
		}
		urls = append(urls, strings.TrimRight(u.String(), "/"))
	}
	return urls, nil
}

func newRegistry(config *component.Config) (any, error) {
	urls, err := parseURLs(config.Text(urlsKey))
	if err != nil {
		return nil, &component.Problem{Key: urlsKey, Err: err}
	}
	certificates := tlscontext.From(config)
	for _, address := range urls {
		if certificates != nil && !strings.HasPrefix(address, "https:") {
			return nil, component.Invalid(tlscontext.Property.Key, "is not used for %s; write https", address)
		}
	}
	header, err := headerOf(config)
	if err != nil {
		return nil, err
	} else if config.Duration("communications_timeout") <= 0 {
		return nil, component.Invalid("communications_timeout", "must be above 0")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = certificates.Client()
	return &registry{
		cache: cache{size: config.Count("cache_size"), life: config.Duration("cache_expiration")},
		client: client{urls: urls, header: header, http: &http.Client{
			Transport: transport, Timeout: config.Duration("communications_timeout"),
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}},
	}, nil
}

func headerOf(config *component.Config) (http.Header, error) {
	header := http.Header{"Accept": {mediaType + ", application/json"}}
	for _, entry := range config.Entries("headers") {
		name := strings.TrimPrefix(entry.Name, "request.header.")
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(entry.Value.(string)) {
			return nil, component.Invalid("headers", "%q is not a valid header", name)
		}
		header.Set(name, entry.Value.(string))
	}
	switch kind, user := config.Text("authentication_type"), config.Text("username"); {
	case user == "" && (kind == "basic" || config.Has("password")):
		return nil, component.Invalid("username", "is required for basic authentication")
	case user != "" && kind == "none":
		return nil, component.Invalid("username", "is not used; remove it, or set authentication_type to basic")
	case user != "":
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+config.Text("password"))))
	}
	return header, nil
}
