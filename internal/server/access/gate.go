package access

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"penstock/internal/server/rest"
)

// DefaultLifetime is that of a token from a login.
const DefaultLifetime = 8 * time.Hour

// DeviceLifetime is how long a browser is known for its last login.
const DeviceLifetime = 180 * 24 * time.Hour

const (
	// Each hash takes hashMemoryKB.
	hashesAtOnce = 2
	bindsAtOnce  = 4
	loginLimit   = 20 * time.Second
)

// Why a login fails.
var (
	ErrCredentials = errors.New("the user name or the password is wrong")
	ErrNoRole      = errors.New("the user is in no group that has a role in Penstock")
	ErrBusy        = errors.New("too many logins are under way; try again")
)

// ThrottledError refuses a login before the password is looked at.
type ThrottledError struct{ Wait time.Duration }

func (e *ThrottledError) Error() string {
	return fmt.Sprintf("too many failed logins; try again in %s", e.Wait)
}

// Session is whom a token stands for.
type Session struct {
	rest.User
	id string
}

// Gate turns credentials into tokens, and tokens into sessions.
type Gate struct {
	*Store
	directory     *Directory
	lifetime      time.Duration
	throttle      *throttle
	hashes, binds *semaphore.Weighted
}

// NewGate asks directory, which may be nil, about names that store does not have.
func NewGate(store *Store, directory *Directory, lifetime time.Duration) *Gate {
	return &Gate{store, directory, lifetime, newThrottle(), semaphore.NewWeighted(hashesAtOnce), semaphore.NewWeighted(bindsAtOnce)}
}

// Attempt is a try to log in.
type Attempt struct {
	Name, Password string
	From           netip.Addr
	// Device is that of an earlier Admission, or empty.
	Device string
}

// Admission is the result of a login.
type Admission struct {
	// Name is set whenever there is such a user, even if the login failed. Any other name may be a mistyped password.
	Name  string
	Token string
	// Device marks a browser, whose logins strangers can then no longer delay.
	Device string
}

// Login checks a password.
func (g *Gate) Login(ctx context.Context, attempt Attempt) (admitted Admission, err error) {
	st, err := g.current()
	if err != nil {
		return admitted, err
	}
	name := attempt.Name
	if checkName(name) != nil || len(attempt.Password) > MaxPassword {
		name = "" // fails like any other, and is counted
	}
	account, local := st.Users[name]
	user, address, device := g.countedAs(name, account.Stamp), network(attempt.From), ""
	if c, err := st.verify(forDevice, attempt.Device); err == nil && g.countedAs(c.Subject, c.Stamp) == user {
		device = c.ID
	}
	ctx, cancel := context.WithTimeout(ctx, loginLimit)
	defer cancel()
	slots, check := g.hashes, func() error {
		if local {
			admitted.Name = name
		}
		if !passwordMatches(account.Hash, attempt.Password) {
			return ErrCredentials
		}
		return nil
	}
	if !local && g.directory != nil {
		slots, check = g.binds, func() (err error) {
			admitted.Name, err = g.directory.login(ctx, name, attempt.Password)
			if _, taken := st.Users[admitted.Name]; taken && err == nil {
				return ErrCredentials
			}
			return err
		}
	}
	if err := g.throttled(ctx, g.throttle.counters(user, address, device), slots, check); err != nil {
		return admitted, err
	}
	g.throttle.succeeded(user, address)
	if account.Generated {
		g.removeLeftPassword()
	}
	if admitted.Token, err = st.sign(forRequests, admitted.Name, account.Stamp, g.lifetime); err != nil {
		return admitted, err
	}
	admitted.Device, err = st.sign(forDevice, admitted.Name, account.Stamp, DeviceLifetime)
	return admitted, err
}

// countedAs has the stamp, so that a new password starts with a clean record.
func (g *Gate) countedAs(name, stamp string) string {
	if g.directory != nil {
		name = foldName(name)
	}
	return name + "\x00" + stamp
}

// throttled asks the throttle again after waiting for a slot, so that guesses sent at once gain nothing.
func (g *Gate) throttled(ctx context.Context, counters []counter, slots *semaphore.Weighted, check func() error) error {
	wait := g.throttle.wait(counters)
	if wait <= 0 {
		if slots.Acquire(ctx, 1) != nil {
			return ErrBusy
		}
		defer slots.Release(1)
		wait = g.throttle.wait(counters)
	}
	if wait > 0 {
		return &ThrottledError{wait.Truncate(time.Second) + time.Second}
	}
	err := check()
	if errors.Is(err, ErrCredentials) {
		g.throttle.failed(counters)
	}
	return err
}

// Authenticate checks a token, and finds what its user may do now.
func (g *Gate) Authenticate(ctx context.Context, token string) (*Session, error) {
	st, err := g.current()
	if err != nil {
		return nil, err
	}
	c, err := st.verify(forRequests, token)
	if err != nil {
		return nil, err
	}
	grant := st.Users[c.Subject].Grant
	if c.Stamp == "" && g.directory != nil {
		if grant, err = g.directory.grant(ctx, c.Subject); err != nil {
			return nil, err
		}
	}
	user := rest.User{Name: c.Subject, Role: grant.Role, Data: grant.ReadData, Expires: c.ExpiresAt.Time}
	if !user.May(rest.View) {
		return nil, ErrToken
	}
	return &Session{user, c.ID}, nil
}

// foldName gives one form to the spellings that a directory takes for the same name.
func foldName(name string) string {
	return strings.Join(strings.Fields(cases.Fold().String(norm.NFKC.String(name))), " ")
}

// network is the address, or the /64 that one IPv6 host commonly has.
func network(address netip.Addr) string {
	if address = address.Unmap(); address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}
