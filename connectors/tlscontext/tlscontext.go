// Package tlscontext holds the certificates that connectors use for TLS.
package tlscontext

import (
	"crypto/tls"
	"crypto/x509"
	"errors"

	"penstock/component"
)

// Role is what the service provides.
const Role = "SSL context"

// Property is for a component that can use TLS. From reads it.
var Property = component.Property{
	Key: "ssl_context_service", Kind: component.Service, Role: Role,
	Help: "The certificates for TLS.",
}

const typeHelp = "If not set, the file's content decides. A JKS file is refused, with the command that converts it."

var storeTypes = []string{typePKCS12, typePEM, typeJKS}

// Service declares StandardSSLContextService.
var Service = &component.Spec{
	Type:     "StandardSSLContextService",
	NiFi:     origins["StandardSSLContextService"],
	Summary:  "Provides the certificates for TLS: whom to trust, and who Penstock is.",
	Tags:     []string{"tls", "ssl", "certificate", "security"},
	Provides: Role,
	Notes: []string{
		"A server's certificate and host name are always verified. With no truststore, the system's authorities are trusted; with one, only those in it.",
		"The files are read when the flow is loaded, and by `penstock check`.",
	},
	Properties: []component.Property{
		{Key: "keystore_filename", Kind: component.Text, Help: "Penstock's own certificate, its chain and its private key. Needed to serve, or if a server asks for a client's certificate."},
		{Key: "private_key_filename", Kind: component.Text, Help: "The private key, if it is in a PEM file apart from the certificate."},
		{Key: "keystore_password", Kind: component.Text, Sensitive: true, Help: "The password of a PKCS12 keystore."},
		{Key: "key_password", Kind: component.Text, Sensitive: true, Help: "The password of an encrypted PEM key. In a PKCS12 keystore it is the keystore's."},
		{Key: "keystore_type", Kind: component.Choice, Choices: storeTypes, Help: typeHelp},
		{Key: "truststore_filename", Kind: component.Text, Help: "The certificates of the authorities to trust."},
		{Key: "truststore_password", Kind: component.Text, Sensitive: true, Help: "The password of a PKCS12 truststore."},
		{Key: "truststore_type", Kind: component.Choice, Choices: storeTypes, Help: typeHelp},
		{
			Key: "tls_protocol", OlderKeys: []string{"SSL Protocol"}, Kind: component.Choice, Default: "TLS",
			Choices: []string{"TLS|SSL", "TLSv1.2", "TLSv1.3"}, Help: "The one version to speak; `TLS` is either.",
		},
	},
	NewService: newContext,
}

// Context is an instance of the service.
type Context struct {
	identity *tls.Certificate
	// authorities is nil for those of the system.
	authorities            *x509.CertPool
	minVersion, maxVersion uint16
}

func newContext(config *component.Config) (any, error) {
	c := &Context{minVersion: tls.VersionTLS12, maxVersion: tls.VersionTLS13}
	switch config.Text("tls_protocol") {
	case "TLSv1.2":
		c.maxVersion = tls.VersionTLS12
	case "TLSv1.3":
		c.minVersion = tls.VersionTLS13
	}
	var err error
	if c.identity, err = loadIdentity(config); err != nil {
		return nil, err
	}
	if c.authorities, err = loadAuthorities(config); err != nil {
		return nil, err
	}
	return c, nil
}

// From returns the service that a component's Property names, or nil.
func From(config *component.Config) *Context {
	c, _ := config.Service(Property.Key).(*Context)
	return c
}

// Client returns a new configuration for connecting, or nil if c is nil.
// Its ServerName is left to the caller, or to a library that takes it from the address.
func (c *Context) Client() *tls.Config {
	if c == nil {
		return nil
	}
	config := c.common()
	config.RootCAs = c.authorities
	return config
}

// Server returns a new configuration for listening.
func (c *Context) Server(clients tls.ClientAuthType) (*tls.Config, error) {
	if c.identity == nil {
		return nil, errors.New("to serve TLS, the SSL context service needs a keystore_filename")
	}
	if clients >= tls.VerifyClientCertIfGiven && c.authorities == nil {
		return nil, errors.New("to verify clients, the SSL context service needs a truststore_filename; the system's authorities would let anyone in")
	}
	config := c.common()
	config.ClientAuth, config.ClientCAs = clients, c.authorities
	return config, nil
}

func (c *Context) common() *tls.Config {
	config := &tls.Config{MinVersion: c.minVersion, MaxVersion: c.maxVersion}
	if c.identity != nil {
		config.Certificates = []tls.Certificate{*c.identity}
	}
	return config
}
