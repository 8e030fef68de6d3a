// Package vault keeps the secrets that are entered through the API, encrypted, in the data directory.
package vault

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"penstock/internal/durable"
)

// KeyVariable names the passphrase that takes the place of the key file.
const KeyVariable = "PENSTOCK_SECRETS_KEY"

var taken string

// TakePassphrase removes it from the environment, where a flow's parameters could read it. It comes first in a program.
func TakePassphrase() {
	taken = os.Getenv(KeyVariable)
	_ = os.Unsetenv(KeyVariable)
}

// Passphrase is empty if there is none.
func Passphrase() string { return cmp.Or(taken, os.Getenv(KeyVariable)) }

const (
	valuesFile = "secrets.json"
	keyFile    = "secrets.key"
)

// Iterations is what it costs to try a passphrase.
const Iterations = 600_000

// Vault reads its files at the first use. Only the process that holds the data directory may Put.
type Vault struct {
	dir string

	mu     sync.Mutex
	sealed sealed
	cipher cipher.AEAD
}

type sealed struct {
	// Salt is set if the key comes from a passphrase.
	Salt   []byte            `json:"salt,omitempty"`
	Values map[string][]byte `json:"values"`
}

// At returns the vault of a data directory.
func At(dir string) *Vault { return &Vault{dir: dir} }

// NewKey returns a name for a new value. A value never changes, so saving the flow file is what switches to another.
func NewKey() string { return strings.ToLower(rand.Text()[:16]) }

// Get returns a value.
func (v *Vault) Get(key string) (string, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if err := v.open(false); err != nil {
		return "", err
	}
	if v.sealed.Values[key] == nil {
		return "", fmt.Errorf("data directory %s has no stored secret %s; enter the value again, or name the right directory with --data", v.dir, key)
	}
	return v.unseal(v.cipher, key)
}

func (v *Vault) unseal(with cipher.AEAD, key string) (string, error) {
	plain, err := with.Open(nil, nil, v.sealed.Values[key], []byte(key))
	if err != nil {
		origin := filepath.Join(v.dir, keyFile)
		if v.sealed.Salt != nil {
			origin = KeyVariable
		}
		return "", fmt.Errorf("the stored secrets cannot be decrypted; %s is not what they were stored with", origin)
	}
	return string(plain), nil
}

// All returns every value.
func (v *Vault) All() (values map[string]string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	values, err = map[string]string{}, v.open(false)
	for key := range v.sealed.Values {
		if err == nil {
			values[key], err = v.unseal(v.cipher, key)
		}
	}
	return values, err
}

// Put stores the values that are new, durably.
func (v *Vault) Put(values map[string]string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(values) == 0 {
		return nil
	} else if err := v.open(true); err != nil {
		return err
	}
	next := sealed{Salt: v.sealed.Salt, Values: map[string][]byte{}}
	maps.Copy(next.Values, v.sealed.Values)
	for key, value := range values {
		next.Values[key] = v.cipher.Seal(nil, nil, []byte(value), []byte(key))
	}
	if len(next.Values) == len(v.sealed.Values) {
		return nil
	}
	data, _ := json.MarshalIndent(next, "", "  ") // of types that cannot fail
	if err := durable.WriteFile(filepath.Join(v.dir, valuesFile), data, 0o600); err != nil {
		return fmt.Errorf("storing a secret: %w", err)
	}
	v.sealed = next
	return nil
}

func (v *Vault) open(create bool) error {
	if v.cipher != nil {
		return nil
	}
	path := filepath.Join(v.dir, valuesFile)
	data, err := os.ReadFile(path)
	fresh := errors.Is(err, fs.ErrNotExist)
	switch {
	case fresh && !create:
		return nil
	case fresh && Passphrase() != "":
		v.sealed.Salt, err = []byte(rand.Text()), nil
	case fresh:
		err = durable.WriteFile(filepath.Join(v.dir, keyFile), []byte(rand.Text()+rand.Text()+"\n"), 0o600)
	case err == nil:
		err = json.Unmarshal(data, &v.sealed)
	}
	if err != nil {
		return fmt.Errorf("opening %s: %w", path, err)
	}
	key, err := v.key()
	if err != nil {
		return err
	}
	block, _ := aes.NewCipher(key)                 // the key has 32 bytes
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and the block is AES
	// A wrong key is found before anything is sealed with it.
	for name := range v.sealed.Values {
		if _, err = v.unseal(aead, name); err == nil {
			break
		}
	}
	if err == nil {
		v.cipher = aead
	}
	return err
}

func (v *Vault) key() ([]byte, error) {
	if v.sealed.Salt != nil {
		passphrase := Passphrase()
		if passphrase == "" {
			return nil, fmt.Errorf("the stored secrets need the environment variable %s", KeyVariable)
		}
		return pbkdf2.Key(sha256.New, passphrase, v.sealed.Salt, Iterations, 32)
	}
	text, err := os.ReadFile(filepath.Join(v.dir, keyFile))
	if err != nil {
		return nil, fmt.Errorf("the stored secrets need their key: %w", err)
	}
	key := sha256.Sum256([]byte(strings.TrimSpace(string(text))))
	return key[:], nil
}
