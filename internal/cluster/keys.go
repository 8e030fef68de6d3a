package cluster

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"

	"penstock/internal/vault"
)

// identity is what makes a cluster that one. It never changes.
type identity struct {
	Format int
	ID     string
	Salt   []byte
	// Passphrase is set only if there was none in the environment, which an etcd on loopback allows.
	Passphrase string `json:",omitempty"`
	// Proof is sealed, to tell a wrong passphrase by.
	Proof []byte
}

// format is the layout of a cluster's keys in etcd, and of a node's copy of them.
const format = 1

// keys follow from the cluster's passphrase.
type keys struct {
	aead cipher.AEAD
	// Every node proves itself with the same key, as all of them can read the same secrets anyway.
	node ed25519.PrivateKey
}

func newIdentity(onLoopback bool) (id identity, err error) {
	id = identity{Format: format, ID: strings.ToLower(rand.Text()[:10]), Salt: []byte(rand.Text())}
	if vault.Passphrase() == "" && onLoopback {
		id.Passphrase = rand.Text() + rand.Text()
	}
	k, err := id.derive()
	if err == nil {
		id.Proof = k.seal(identityKey, nil)
	}
	return id, err
}

func (id identity) derive() (*keys, error) {
	passphrase, rounds := id.Passphrase, 1
	if passphrase == "" {
		passphrase, rounds = vault.Passphrase(), vault.Iterations
	}
	if passphrase == "" {
		return nil, fmt.Errorf("set %s to one long passphrase on every node; it encrypts the cluster's secrets, and nodes know each other by it", vault.KeyVariable)
	}
	master, err := pbkdf2.Key(sha256.New, passphrase, id.Salt, rounds, 32)
	if err != nil {
		return nil, err
	}
	both, _ := hkdf.Expand(sha256.New, master, "penstock cluster", 64) // fails only for other lengths
	block, _ := aes.NewCipher(both[:32])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return &keys{aead, ed25519.NewKeyFromSeed(both[32:])}, nil
}

func (id identity) keys() (*keys, error) {
	if id.Format > format {
		return nil, fmt.Errorf("the cluster has format %d, newer than format %d of this Penstock; run a newer release", id.Format, format)
	}
	if id.Passphrase != "" && vault.Passphrase() != "" {
		return nil, fmt.Errorf("the cluster was founded without %s, so its key lies in etcd and the passphrase would protect nothing; unset it, or found another cluster with --cluster-name", vault.KeyVariable)
	}
	k, err := id.derive()
	if err == nil {
		_, err = k.open(identityKey, id.Proof)
	}
	return k, err
}

// seal binds a value to its key in etcd.
func (k *keys) seal(key string, plain []byte) []byte {
	return k.aead.Seal(nil, nil, plain, []byte(key))
}

func (k *keys) open(key string, sealed []byte) ([]byte, error) {
	plain, err := k.aead.Open(nil, nil, sealed, []byte(key))
	if err != nil {
		return nil, fmt.Errorf("the cluster's %s cannot be decrypted; %s must be the same on every node", key, vault.KeyVariable)
	}
	return plain, nil
}

// tls is for both ends of a connection between nodes. Each accepts only the cluster's own key.
func (k *keys) tls() (*tls.Config, error) {
	template := &x509.Certificate{NotAfter: time.Now().AddDate(100, 0, 0)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, k.node.Public(), k.node)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: k.node}},
		// The key is pinned, in place of a chain and a name.
		ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !k.node.Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the other end is no node of this cluster")
			}
			return nil
		},
	}, err
}
