package access

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"penstock/internal/server/rest"
)

var roles = []rest.Role{rest.Viewer, rest.Operator, rest.Admin}

// ParseRole checks a role's name.
func ParseRole(name string) (rest.Role, error) {
	if !slices.Contains(roles, rest.Role(name)) {
		return "", fmt.Errorf("%q is no role; choose viewer, operator or admin", name)
	}
	return rest.Role(name), nil
}

// Grant is what a user has been allowed.
type Grant struct {
	Role rest.Role `json:"role"`
	// ReadData allows reading attributes and content. No role implies it.
	ReadData bool `json:"read_data"`
}

func (g Grant) String() string {
	if g.ReadData {
		return string(g.Role) + ", reads data"
	}
	return string(g.Role)
}

// Owner may do everything.
var Owner = Grant{rest.Admin, true}

// Account is a user of Penstock's own.
type Account struct {
	Grant
	// Hash is empty for a user who has only tokens.
	Hash string `json:"hash,omitempty"`
	// Stamp is in each of the user's tokens, and changes with the password.
	Stamp string `json:"stamp"`
	// Generated marks the user of the first start, for as long as it has that password.
	Generated bool `json:"generated,omitempty"`
}

// FirstUser is the name that goes with the generated password.
const FirstUser = "admin"

const maxName = 256

func checkName(name string) error {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	// The audit trail puts brackets around those who act without being users.
	if name == "" || len(name) > maxName || name != strings.TrimSpace(name) || name[0] == '(' ||
		!utf8.ValidString(name) || strings.ContainsFunc(name, unprintable) {
		return fmt.Errorf("a user's name has 1 to %d printable characters, no blank at either end, and no bracket first", maxName)
	}
	return nil
}

func noSuchUser(name string) error {
	return fmt.Errorf("there is no user %q; see 'penstock users list'", name)
}

// Users returns the accounts by name.
func (s *Store) Users() (map[string]Account, error) {
	st, err := s.current()
	if err != nil {
		return nil, err
	}
	return maps.Clone(st.Users), nil
}

// Bootstrap creates FirstUser if there is no user, unless handOver fails to pass the password on.
func (s *Store) Bootstrap(handOver func(password string) error) error {
	return s.update(func(st *state) error {
		if len(st.Users) == 0 {
			password := rand.Text()
			st.Users[FirstUser] = Account{Grant: Owner, Hash: hashPassword(password), Stamp: rand.Text(), Generated: true}
			return handOver(password)
		}
		return nil
	})
}

const firstPasswordFile = "first-password"

// LeavePassword writes the generated password to a file, which is kept until it is used or no longer holds.
func (s *Store) LeavePassword(password string) error {
	return s.dir.Replace(firstPasswordFile, []byte(password+"\n"))
}

// LeftPassword is the path of that file, if it is still there.
func (s *Store) LeftPassword() string {
	if _, err := os.Stat(s.dir.Path(firstPasswordFile)); err != nil {
		return ""
	}
	return s.dir.Path(firstPasswordFile)
}

func (s *Store) removeLeftPassword() { _ = os.Remove(s.dir.Path(firstPasswordFile)) }

// Add creates a user. With an empty password the user cannot log in, but can be given tokens.
func (s *Store) Add(name, password string, grant Grant) error {
	if err := checkName(name); err != nil {
		return err
	}
	account := Account{Grant: grant, Stamp: rand.Text()}
	if password != "" {
		if err := checkPassword(password); err != nil {
			return err
		}
		account.Hash = hashPassword(password)
	}
	return s.update(func(st *state) error {
		if _, exists := st.Users[name]; exists {
			return fmt.Errorf("there is a user %q already; see 'penstock users set' and 'penstock set-credentials'", name)
		}
		st.Users[name] = account
		return nil
	})
}

// Credentials tell what SetCredentials did.
type Credentials struct {
	Created bool
	// ReplacedFirst is set if FirstUser was removed, with the generated password.
	ReplacedFirst bool
}

// SetCredentials sets a user's password and ends the user's tokens. A new user is an Owner,
// and takes the place of the generated one, as NiFi's single user would.
func (s *Store) SetCredentials(name, password string) (did Credentials, err error) {
	if err := errors.Join(checkName(name), checkPassword(password)); err != nil {
		return did, err
	}
	hash := hashPassword(password)
	err = s.update(func(st *state) error {
		account, exists := st.Users[name]
		if !exists {
			account.Grant, did = Owner, Credentials{Created: true, ReplacedFirst: st.Users[FirstUser].Generated}
		}
		if did.ReplacedFirst {
			delete(st.Users, FirstUser)
		}
		st.Users[name] = Account{Grant: account.Grant, Hash: hash, Stamp: rand.Text()}
		return nil
	})
	return did, err
}

// HasPassword reports whether that is the user's password. It is not throttled.
func (s *Store) HasPassword(name, password string) bool {
	st, err := s.current()
	return err == nil && passwordMatches(st.Users[name].Hash, password)
}

// SetGrant changes what a user may do. It holds at once, for tokens given earlier too.
func (s *Store) SetGrant(name string, change func(*Grant)) (grant Grant, err error) {
	err = s.update(func(st *state) error {
		account, exists := st.Users[name]
		if !exists {
			return noSuchUser(name)
		}
		change(&account.Grant)
		st.Users[name], grant = account, account.Grant
		return nil
	})
	return grant, err
}

// Remove deletes a user, which ends the user's tokens.
func (s *Store) Remove(name string) error {
	return s.update(func(st *state) error {
		if _, exists := st.Users[name]; !exists {
			return noSuchUser(name)
		}
		delete(st.Users, name)
		return nil
	})
}
