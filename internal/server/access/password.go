package access

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
)

// The limits of a password, in characters and in bytes.
const (
	MinPassword = 12
	MaxPassword = 1024
)

// Argon2id with OWASP's parameters, in the PHC string format.
const (
	hashMemoryKB = 19 << 10
	hashPasses   = 2
	hashPrefix   = "$argon2id$v=19$m=19456,t=2,p=1$"
)

func checkPassword(password string) error {
	if utf8.RuneCountInString(password) < MinPassword {
		return fmt.Errorf("a password needs at least %d characters", MinPassword)
	} else if len(password) > MaxPassword {
		return fmt.Errorf("a password may have at most %d bytes", MaxPassword)
	}
	return nil
}

func hashPassword(password string) string { return hashWithSalt(password, []byte(rand.Text())) }

// release hands the hashes' memory back soon after the last, which an idle process would take minutes to do.
var release = sync.OnceValue(func() *time.Timer { return time.AfterFunc(time.Second, debug.FreeOSMemory) })

func hashWithSalt(password string, salt []byte) string {
	defer release().Reset(time.Second)
	key := argon2.IDKey([]byte(password), salt, hashPasses, hashMemoryKB, 1, 32)
	return hashPrefix + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(key)
}

// passwordMatches takes as long for an empty hash, so that time does not tell which users exist.
func passwordMatches(hash, password string) bool {
	encoded, _, _ := strings.Cut(strings.TrimPrefix(hash, hashPrefix), "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encoded) // a damaged salt matches nothing
	return subtle.ConstantTimeCompare([]byte(hash), []byte(hashWithSalt(password, salt))) == 1
}
