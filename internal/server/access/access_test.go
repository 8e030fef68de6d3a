package access

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"penstock/internal/server/rest"
)

const password = "correct horse battery"

var home, away = netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("198.51.100.1")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newGate has the operator kim, and a second store on the same directory, as the command line would.
func newGate(t *testing.T, directory *Directory) (*Gate, *Store) {
	dir := t.TempDir()
	outside := must(OpenStore(dir))
	check(t, outside.Add("kim", password, Grant{Role: rest.Operator}))
	return NewGate(must(OpenStore(dir)), directory, time.Hour), outside
}

func TestLogin(t *testing.T) {
	gate, outside := newGate(t, nil)
	check(t, outside.Add("program", "", Owner))
	for _, wrong := range []Attempt{
		{Name: "kim", Password: password + " "}, {Name: "kim"}, {Name: "Kim", Password: password}, {Name: "program"}, {},
		{Name: "kim", Password: strings.Repeat("x", MaxPassword+1)},
	} {
		if admitted, err := gate.Login(t.Context(), wrong); !errors.Is(err, ErrCredentials) || admitted.Token != "" {
			t.Errorf("%.40v: got %v, %v", wrong, admitted, err)
		}
	}
	session := must(gate.Authenticate(t.Context(), must(gate.Login(t.Context(), Attempt{Name: "kim", Password: password})).Token))
	if session.Name != "kim" || (Grant{session.Role, session.Data}) != (Grant{Role: rest.Operator}) || time.Until(session.Expires).Round(time.Minute) != time.Hour {
		t.Errorf("got %+v", session)
	}
	file := gate.dir.Path(stateFile)
	if text := string(must(os.ReadFile(file))); strings.Contains(text, password) || must(os.Stat(file)).Mode() != 0o600 {
		t.Errorf("mode %v, text %s", must(os.Stat(file)).Mode(), text)
	}
}

func TestWhatEndsAToken(t *testing.T) {
	for name, end := range map[string]func(*Store, *Session) error{
		"logout":       (*Store).Logout,
		"all logouts":  func(s *Store, _ *Session) error { return s.EndTokens("kim") },
		"new password": func(s *Store, _ *Session) error { _, err := s.SetCredentials("kim", password); return err },
		"removal":      func(s *Store, _ *Session) error { return s.Remove("kim") },
		"namesake":     func(s *Store, _ *Session) error { return errors.Join(s.Remove("kim"), s.Add("kim", "", Owner)) },
	} {
		gate, outside := newGate(t, nil)
		check(t, outside.Add("other", "", Owner))
		token, others := must(gate.Token("kim", time.Hour)), must(gate.Token("other", time.Hour))
		check(t, end(outside, must(gate.Authenticate(t.Context(), token))))
		if _, err := gate.Authenticate(t.Context(), token); !errors.Is(err, ErrToken) {
			t.Errorf("after %s: %v", name, err)
		}
		must(gate.Authenticate(t.Context(), others))
	}
}

func TestBadTokens(t *testing.T) {
	gate, _ := newGate(t, nil)
	elsewhere, _ := newGate(t, nil)
	parts := strings.Split(must(gate.Token("kim", time.Hour)), ".")
	for name, token := range map[string]string{
		"empty":        "",
		"expired":      must(gate.Token("kim", -time.Second)),
		"another key":  must(elsewhere.Token("kim", time.Hour)),
		"unsigned":     base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".",
		"a device's":   must(gate.Login(t.Context(), Attempt{Name: "kim", Password: password})).Device,
		"LDAP is gone": must(must(gate.current()).sign(forRequests, "pat", "", time.Hour)),
	} {
		if session, err := gate.Authenticate(t.Context(), token); !errors.Is(err, ErrToken) {
			t.Errorf("%s: got %v, %v", name, session, err)
		}
	}
}

func TestNewRightsHoldForOldTokens(t *testing.T) {
	gate, outside := newGate(t, nil)
	token := must(gate.Token("kim", time.Hour))
	for i := range 30 {
		want := must(outside.SetGrant("kim", func(g *Grant) { g.Role = roles[i%3] })).Role
		if got := must(gate.Authenticate(t.Context(), token)).Role; got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestLogoutsAreBounded(t *testing.T) {
	gate, _ := newGate(t, nil)
	check(t, gate.update(func(st *state) error {
		st.Logouts["kim"] = logouts{Expiries: map[string]time.Time{}}
		for i := range maxLogouts {
			st.Logouts["kim"].Expiries[fmt.Sprint(i)] = time.Now().Add(time.Hour)
		}
		return nil
	}))
	token := must(gate.Token("kim", time.Hour))
	check(t, gate.Logout(must(gate.Authenticate(t.Context(), token))))
	if _, err := gate.Authenticate(t.Context(), token); err == nil || len(must(gate.current()).Logouts["kim"].Expiries) != 0 {
		t.Errorf("got %v, %v", err, must(gate.current()).Logouts)
	}
	must(gate.Authenticate(t.Context(), must(gate.Token("kim", time.Hour))))
}

func TestOwnCredentialsReplaceTheGeneratedOnes(t *testing.T) {
	store := must(OpenStore(t.TempDir()))
	check(t, store.Bootstrap(store.LeavePassword))
	check(t, store.Bootstrap(func(string) error { return errors.New("a second password") }))
	if generated := must(os.ReadFile(store.LeftPassword())); !store.HasPassword(FirstUser, strings.TrimSpace(string(generated))) {
		t.Fatal("the generated password is wrong")
	}
	if _, err := store.SetCredentials("kim", "too short"); err == nil {
		t.Error("a short password was taken")
	}
	must(store.SetCredentials("kim", password))
	must(store.SetCredentials(FirstUser, password))
	must(store.SetCredentials("pat", password))
	if users := must(store.Users()); len(users) != 3 || users["kim"].Grant != Owner || users[FirstUser].Generated || store.LeftPassword() != "" {
		t.Errorf("got %v", users)
	}
}

func TestGuessesAtOnceGainNothing(t *testing.T) {
	gate, outside := newGate(t, nil)
	now := time.Now()
	gate.throttle.now = func() time.Time { return now }
	var tried atomic.Int64
	var guessing sync.WaitGroup
	for range 200 {
		guessing.Go(func() {
			if _, err := gate.Login(t.Context(), Attempt{Name: "kim", Password: "guess", From: away}); errors.Is(err, ErrCredentials) {
				tried.Add(1)
			}
		})
	}
	guessing.Wait()
	if n := int(tried.Load()); n < perPair.burst || n >= perPair.burst+hashesAtOnce {
		t.Errorf("%d guesses were tried", n)
	}
	right := Attempt{Name: "kim", Password: password, From: away}
	var throttled *ThrottledError
	if _, err := gate.Login(t.Context(), right); !errors.As(err, &throttled) {
		t.Fatalf("the right password is told apart while throttled: %v", err)
	}
	must(gate.Login(t.Context(), Attempt{Name: "kim", Password: password, From: home}))
	now = now.Add(throttled.Wait)
	must(gate.Login(t.Context(), right))

	_, _ = gate.Login(t.Context(), Attempt{Name: "kim", From: away})
	must(outside.SetCredentials("kim", password))
	must(gate.Login(t.Context(), right))
}

func TestStrangersCannotLockAUserOut(t *testing.T) {
	gate, _ := newGate(t, nil)
	now := time.Now()
	gate.throttle.now = func() time.Time { return now }
	device := must(gate.Login(t.Context(), Attempt{Name: "kim", Password: password, From: home})).Device
	user := gate.countedAs("kim", must(gate.Users())["kim"].Stamp)
	for address, i := away, 0; i < 2*perUser.burst; address, i = address.Next(), i+1 {
		gate.throttle.failed(gate.throttle.counters(user, network(address), ""))
	}
	if _, err := gate.Login(t.Context(), Attempt{Name: "kim", Password: password, From: home.Next(), Device: "made up"}); !errors.As(err, new(*ThrottledError)) {
		t.Errorf("guesses from many addresses are not throttled: %v", err)
	}
	must(gate.Login(t.Context(), Attempt{Name: "kim", Password: password, From: home}))
	// The stranger shares the user's address.
	for range perPair.burst {
		gate.throttle.failed(gate.throttle.counters(user, network(home), ""))
	}
	must(gate.Login(t.Context(), Attempt{Name: "kim", Password: password, From: home, Device: device}))
}

func TestThrottleIsBounded(t *testing.T) {
	throttle := newThrottle()
	for i := range maxCounters {
		throttle.failed(throttle.counters(fmt.Sprint(i), fmt.Sprint(i), ""))
	}
	if len(throttle.forgiven) > maxCounters+3 {
		t.Errorf("%d counters", len(throttle.forgiven))
	}
	if a, b := network(netip.MustParseAddr("2001:db8::1")), network(netip.MustParseAddr("2001:db8::2:1")); a != b {
		t.Errorf("%s and %s count apart", a, b)
	}
}

func loadDirectory(t *testing.T, text string) (*Directory, error) {
	path := t.TempDir() + "/ldap.yaml"
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return LoadDirectory(path)
}

func TestDirectorySettings(t *testing.T) {
	const base = "url: ldaps://ldap.example.org\nuser_search_base: ou=p\ngroup_search_base: ou=g\ngroups: {admin: ['cn=a,ou=g']}\n"
	if d := must(loadDirectory(t, base)); d.address != "ldap.example.org:636" || d.userFilter("*)(") != `(&(objectClass=*)(uid=\2a\29\28))` {
		t.Errorf("got %s, %s", d.address, d.userFilter("*)("))
	}
	for text, want := range map[string]string{
		"url: http://x":                                  "url must be",
		"url: ldap://x":                                  "nobody could log in",
		"groups: {admin: [ops]}":                         `"ops" is no distinguished name`,
		base + "manager_dn: cn=m":                        "manager_password",
		base + "manager_password: " + password:           "ldap.yaml",
		base + "group_search_filter: (objectClass=*)":    "everybody would be in every group",
		base + "user_search_filter: (uid={0})":           "no placeholder",
		base + "user_search_filter: objectClass=person)": "filter",
		base + "tls: false":                              `unknown field "tls"`,
	} {
		if _, err := loadDirectory(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}
