//go:build integration

package access

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-ldap/ldap/v3"

	"penstock/internal/server/rest"
	"penstock/internal/servers"
)

func person(name string) string {
	return "uid=" + ldap.EscapeDN(name) + ",ou=people," + servers.LDAPSuffix
}

func group(name string) string { return "cn=" + name + ",ou=groups," + servers.LDAPSuffix }

func settings(url, authority string) string {
	return fmt.Sprintf(`url: %s
ca_file: %q
manager_dn: %s
manager_password: {env: LDAP_PASSWORD}
user_search_base: ou=people,%[4]s
group_search_base: ou=groups,%[4]s
groups: {viewer: [%q], operator: [%q], admin: [%q], read_data: [%q]}
`, url, authority, servers.LDAPManager, servers.LDAPSuffix, group("staff"), group("ops"), strings.ToUpper(group("admins")), group("data"))
}

func populate(t *testing.T, server *servers.LDAP) *ldap.Conn {
	d := must(loadDirectory(t, settings("ldaps://"+server.TLSAddr, server.Certificates.Authority)))
	conn := must(ldap.DialURL(d.URL, ldap.DialWithTLSConfig(d.tls)))
	t.Cleanup(func() { _ = conn.Close() })
	check(t, conn.Bind(servers.LDAPManager, servers.Password))
	add := func(dn string, attributes map[string][]string) {
		request := ldap.NewAddRequest(dn, nil)
		for name, values := range attributes {
			request.Attribute(name, values)
		}
		check(t, conn.Add(request))
	}
	add(servers.LDAPSuffix, map[string][]string{"objectClass": {"domain"}})
	for _, unit := range []string{"ou=people,", "ou=groups,", "ou=guests,ou=people,"} {
		add(unit+servers.LDAPSuffix, map[string][]string{"objectClass": {"organizationalUnit"}})
	}
	for _, dn := range []string{
		person("root"), person("oncall"), person("o (x), *"), person("outsider"), person("kim"),
		person("twin"), "uid=twin,ou=guests,ou=people," + servers.LDAPSuffix,
	} {
		add(dn, map[string][]string{"objectClass": {"inetOrgPerson"}, "cn": {"x"}, "sn": {"x"}, "userPassword": {"from the directory"}})
	}
	add(group("staff"), map[string][]string{"objectClass": {"groupOfNames"}, "member": {person("root"), person("o (x), *"), person("twin")}})
	add(group("admins"), map[string][]string{"objectClass": {"groupOfNames"}, "member": {person("root"), person("kim")}})
	add(group("ops"), map[string][]string{"objectClass": {"posixGroup"}, "gidNumber": {"7"}, "memberUid": {"oncall"}})
	add(group("data"), map[string][]string{"objectClass": {"groupOfUniqueNames"}, "uniqueMember": {person("oncall"), person("outsider")}})
	return conn
}

func TestLDAP(t *testing.T) {
	t.Setenv("LDAP_PASSWORD", servers.Password)
	server := servers.ForTest(t, servers.StartLDAP, servers.Options{})
	manager := populate(t, server)
	open := func(url, authority string) *Gate {
		t.Setenv("LDAP_PASSWORD", servers.Password)
		gate, _ := newGate(t, must(loadDirectory(t, settings(url, authority))))
		return gate
	}
	login := func(gate *Gate, name, password string) (*Session, string, error) {
		admitted, err := gate.Login(t.Context(), Attempt{Name: name, Password: password})
		if err != nil {
			return nil, "", err
		}
		return must(gate.Authenticate(t.Context(), admitted.Token)), admitted.Token, nil
	}
	const right = "from the directory"
	urls := []string{"ldap://" + server.Addr, "ldaps://" + server.TLSAddr}
	for _, url := range urls {
		gate := open(url, server.Certificates.Authority)
		for name, want := range map[string]Grant{"ROOT": {rest.Admin, false}, "oncall": {rest.Operator, true}, "o (x), *": {rest.Viewer, false}} {
			if session, _, err := login(gate, name, right); err != nil || (Grant{session.Role, session.Data}) != want || session.Name != strings.ToLower(name) {
				t.Errorf("%s at %s: got %v, %v", name, url, session, err)
			}
		}
		for _, wrong := range [][2]string{{"root", ""}, {"root", "guess"}, {"ro*", right}, {"root)(uid=*", right}, {"nobody", right}, {"twin", right}, {"kim", right}, {"KIM", right}} {
			if session, _, err := login(gate, wrong[0], wrong[1]); !errors.Is(err, ErrCredentials) {
				t.Errorf("%q at %s: got %v, %v", wrong, url, session, err)
			}
		}
		if _, _, err := login(gate, "outsider", right); !errors.Is(err, ErrNoRole) {
			t.Errorf("a user with no role: %v", err)
		}
		if _, _, err := login(open(url, ""), "root", right); !errors.Is(err, ErrDirectory) || !strings.Contains(err.Error(), "certificate") {
			t.Errorf("an unknown authority at %s: %v", url, err)
		}
	}

	gate := open(urls[0], server.Certificates.Authority)
	age := func(by time.Duration) {
		last := gate.directory.known["root"]
		gate.directory.known["root"] = answer{last.grant, last.given.Add(-by), last.asked.Add(-by)}
	}
	_, token, err := login(gate, "root", right)
	check(t, err)
	leave := ldap.NewModifyRequest(group("admins"), nil)
	leave.Delete("member", []string{person("root")})
	check(t, manager.Modify(leave))
	age(recheckAfter)
	if role := must(gate.Authenticate(t.Context(), token)).Role; role != rest.Viewer {
		t.Errorf("after leaving the admins: %s", role)
	}
	check(t, manager.Del(ldap.NewDelRequest(person("root"), nil)))
	kept := gate.directory.known["root"]
	age(recheckAfter)
	if _, err := gate.Authenticate(t.Context(), token); !errors.Is(err, ErrToken) {
		t.Errorf("after removal: %v", err)
	}

	server.Kill()
	gate.directory.known["root"] = kept
	age(recheckAfter)
	must(gate.Authenticate(t.Context(), token))
	age(staleAfter)
	if _, err := gate.Authenticate(t.Context(), token); !errors.Is(err, ErrDirectory) {
		t.Errorf("after a long outage: %v", err)
	}

	check(t, server.Restart())
	server.Pause()
	defer server.Resume()
	if _, _, err := login(gate, "oncall", right); !errors.Is(err, ErrDirectory) || strings.Contains(err.Error(), servers.Password) {
		t.Errorf("a stalled directory: %v", err)
	}
	if _, _, err := login(gate, "kim", password); err != nil {
		t.Errorf("a user of Penstock's own, while the directory stalls: %v", err)
	}
}
