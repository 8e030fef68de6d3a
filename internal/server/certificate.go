package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"penstock/internal/server/privatedir"
)

const (
	// Apple's clients refuse anything longer than 825 days.
	certificateLifetime = 730 * 24 * time.Hour
	renewBefore         = 30 * 24 * time.Hour
	reloadAfter         = time.Minute

	certificateFile = "certificate.pem"
	keyFile         = "key.pem"
)

// certificates loads the certificate again now and then, so that a renewed one needs no restart.
type certificates struct {
	load func() (tls.Certificate, error)
	log  *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	loaded  time.Time
}

func (c *certificates) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil || time.Since(c.loaded) > reloadAfter {
		c.loaded = time.Now()
		if fresh, err := c.load(); err == nil {
			c.current = &fresh
		} else if c.current == nil {
			return nil, err
		} else {
			c.log.Warn("keeping the certificate in use", "error", err)
		}
	}
	return c.current, nil
}

func ownCertificate(certificate, key string) (tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return pair, fmt.Errorf("%s and %s must be a PEM certificate and its unencrypted key: %w", certificate, key, err)
	}
	return pair, nil
}

// generatedCertificate makes a new one if that in dir is missing, is about to expire or lacks a name.
func generatedCertificate(dir privatedir.Dir, names []string, now time.Time) (tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(dir.Path(certificateFile), dir.Path(keyFile))
	if err == nil && !now.Before(pair.Leaf.NotBefore) && now.Add(renewBefore).Before(pair.Leaf.NotAfter) &&
		!slices.ContainsFunc(names, func(name string) bool { return pair.Leaf.VerifyHostname(name) != nil }) {
		return pair, nil
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Penstock"}, NotBefore: now.Add(-time.Hour), NotAfter: now.Add(certificateLifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, BasicConstraintsValid: true,
	}
	// The host's name is not insisted on above, as a container has a new one at each start.
	host, _ := os.Hostname()
	names = append([]string{"localhost", "127.0.0.1", "::1", host}, names...)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if name != "" {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return pair, err
	}
	certificateDER, certificateErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(certificateErr, keyErr); err != nil {
		return pair, fmt.Errorf("generating a certificate: %w", err)
	}
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificateDER})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
	// A crash between the two leaves a pair that does not match, which is then replaced.
	if err := errors.Join(dir.Replace(keyFile, keyPEM), dir.Replace(certificateFile, certificatePEM)); err != nil {
		return pair, err
	}
	return tls.X509KeyPair(certificatePEM, keyPEM)
}
