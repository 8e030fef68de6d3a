package access

import (
	"crypto/rand"
	"errors"
	"maps"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// A token is good for one purpose.
const (
	forRequests = "penstock"
	forDevice   = "penstock-device"
)

// maxLogouts bounds what is remembered for a user. One more ends all of the user's tokens instead.
const maxLogouts = 500

// ErrToken is for a token that is forged, has expired or was ended.
var ErrToken = errors.New("the access token has expired or is not valid; log in again")

type claims struct {
	jwt.RegisteredClaims
	// Stamp is empty for a user from LDAP.
	Stamp string `json:"stamp,omitempty"`
	Era   int    `json:"era,omitempty"`
}

func (st *state) sign(purpose, name, stamp string, lifetime time.Duration) (string, error) {
	now := time.Now()
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims{Stamp: stamp, Era: st.Logouts[name].Era, RegisteredClaims: jwt.RegisteredClaims{
		Subject: name, Audience: jwt.ClaimStrings{purpose}, ID: rand.Text(),
		IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(lifetime)),
	}}).SignedString(st.Key)
}

func (st *state) verify(purpose, token string) (*claims, error) {
	c := &claims{}
	_, err := jwt.ParseWithClaims(token, c, func(*jwt.Token) (any, error) { return st.Key, nil },
		jwt.WithValidMethods([]string{"HS256"}), jwt.WithAudience(purpose), jwt.WithExpirationRequired())
	ended := st.Logouts[c.Subject]
	if _, loggedOut := ended.Expiries[c.ID]; err != nil || loggedOut || c.Era != ended.Era || c.Stamp != st.Users[c.Subject].Stamp {
		return nil, ErrToken
	}
	return c, nil
}

// Token gives a user a token without a login.
func (s *Store) Token(name string, lifetime time.Duration) (string, error) {
	st, err := s.current()
	if err != nil {
		return "", err
	}
	account, exists := st.Users[name]
	if !exists {
		return "", noSuchUser(name)
	}
	return st.sign(forRequests, name, account.Stamp, lifetime)
}

// Logout ends the session's token, durably.
func (s *Store) Logout(session *Session) error {
	return s.update(func(st *state) error {
		for name, ended := range st.Logouts {
			maps.DeleteFunc(ended.Expiries, func(_ string, expiry time.Time) bool { return time.Now().After(expiry) })
			if len(ended.Expiries) == 0 && ended.Era == 0 {
				delete(st.Logouts, name)
			}
		}
		ended := st.Logouts[session.Name]
		if ended.Expiries == nil {
			ended.Expiries = map[string]time.Time{}
		}
		if ended.Expiries[session.id] = session.Expires; len(ended.Expiries) > maxLogouts {
			ended = logouts{Era: ended.Era + 1}
		}
		st.Logouts[session.Name] = ended
		return nil
	})
}

// EndTokens ends all tokens of a user, who may be from LDAP.
func (s *Store) EndTokens(name string) error {
	return s.update(func(st *state) error {
		st.Logouts[name] = logouts{Era: st.Logouts[name].Era + 1}
		return nil
	})
}
