package access

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-ldap/ldap/v3"
	"golang.org/x/sync/singleflight"
)

const (
	directoryLimit = 10 * time.Second
	// A user's groups are looked up again after recheckAfter. While that fails, the last answer holds until staleAfter.
	recheckAfter = time.Minute
	staleAfter   = 15 * time.Minute
)

// ErrDirectory wraps the causes for which LDAP gave no answer.
var ErrDirectory = errors.New("the LDAP directory cannot be asked")

// Directory is an LDAP server, whose groups give roles. It is only ever spoken to over TLS.
type Directory struct {
	directoryFile
	address  string
	password string
	tls      *tls.Config
	startTLS bool

	lookups singleflight.Group
	mu      sync.Mutex
	known   map[string]answer
}

type answer struct {
	grant        Grant
	given, asked time.Time
}

// login returns the directory's spelling of the name, if it has such a user.
func (d *Directory) login(ctx context.Context, name, password string) (spelled string, err error) {
	// LDAP takes an empty password for an anonymous bind, which succeeds.
	if name == "" || password == "" {
		return "", ErrCredentials
	}
	var user member
	err = d.connected(ctx, func(conn *ldap.Conn) (err error) {
		if user, err = d.find(conn, name); err != nil || user.dn == "" {
			return err
		}
		if err = conn.Bind(user.dn, password); ldap.IsErrorWithCode(err, ldap.LDAPResultInvalidCredentials) {
			user.dn, err = "", nil
		}
		return err
	})
	switch {
	case err != nil:
		return user.name, err
	case user.dn == "":
		return user.name, ErrCredentials
	case user.grant.Role == "":
		return user.name, ErrNoRole
	}
	d.remember(user.name, answer{user.grant, time.Now(), time.Now()})
	return user.name, nil
}

// grant is empty for a user who is gone or has no role.
func (d *Directory) grant(ctx context.Context, name string) (Grant, error) {
	grant, err, _ := d.lookups.Do(name, func() (any, error) {
		d.mu.Lock()
		last := d.known[name]
		d.mu.Unlock()
		usable := time.Since(last.given) < staleAfter
		if usable && time.Since(last.asked) < recheckAfter {
			return last.grant, nil
		}
		err := d.connected(context.WithoutCancel(ctx), func(conn *ldap.Conn) error {
			user, err := d.find(conn, name)
			if err == nil {
				last.grant, last.given = user.grant, time.Now()
			}
			return err
		})
		if err != nil && !usable {
			return Grant{}, err
		}
		last.asked = time.Now()
		d.remember(name, last)
		return last.grant, nil
	})
	return grant.(Grant), err
}

func (d *Directory) remember(name string, a answer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.known, func(_ string, old answer) bool { return time.Since(old.given) > staleAfter })
	d.known[name] = a
}

// connected runs use on a new connection, bound as the manager.
func (d *Directory) connected(ctx context.Context, use func(*ldap.Conn) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w: %w", ErrDirectory, err)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, directoryLimit)
	defer cancel()
	// The library's own time limit does not cover the handshake of StartTLS.
	deadline, _ := ctx.Deadline()
	raw, err := (&net.Dialer{}).DialContext(ctx, "tcp", d.address)
	if err != nil {
		return err
	}
	if err := raw.SetDeadline(deadline); err != nil {
		return errors.Join(err, raw.Close())
	}
	if !d.startTLS {
		raw = tls.Client(raw, d.tls)
	}
	conn := ldap.NewConn(raw, !d.startTLS)
	conn.Start()
	conn.SetTimeout(directoryLimit)
	defer func() { _ = conn.Close() }()
	if d.startTLS {
		if err := conn.StartTLS(d.tls); err != nil {
			return err
		}
	}
	if d.ManagerDN != "" {
		if err := conn.Bind(d.ManagerDN, d.password); err != nil {
			return fmt.Errorf("binding as manager_dn: %w", err)
		}
	}
	return use(conn)
}

type member struct {
	name, dn string
	grant    Grant
}

// find returns nobody unless exactly one entry has the name.
func (d *Directory) find(conn *ldap.Conn, name string) (user member, err error) {
	users, err := conn.Search(&ldap.SearchRequest{
		BaseDN: d.UserBase, Scope: ldap.ScopeWholeSubtree, Filter: d.userFilter(name), Attributes: []string{d.NameAttr}, SizeLimit: 2,
	})
	if ldap.IsErrorWithCode(err, ldap.LDAPResultSizeLimitExceeded) || err == nil && len(users.Entries) != 1 {
		return user, nil
	} else if err != nil {
		return user, fmt.Errorf("searching user_search_base: %w", err)
	}
	entry := users.Entries[0]
	// Only spellings that the throttle counts as one are accepted.
	names := entry.GetEqualFoldAttributeValues(d.NameAttr)
	i := slices.IndexFunc(names, func(spelled string) bool { return foldName(spelled) == foldName(name) })
	if i < 0 || checkName(names[i]) != nil {
		return user, nil
	}
	groups, err := conn.SearchWithPaging(&ldap.SearchRequest{
		BaseDN: d.GroupBase, Scope: ldap.ScopeWholeSubtree, Filter: d.groupFilter(names[i], entry.DN), Attributes: []string{"1.1"},
	}, 500)
	if err != nil {
		return user, fmt.Errorf("searching group_search_base: %w", err)
	}
	user = member{names[i], entry.DN, Grant{ReadData: anyAmong(groups.Entries, d.Groups.ReadData)}}
	for rank, wanted := range [][]string{d.Groups.Viewer, d.Groups.Operator, d.Groups.Admin} {
		if anyAmong(groups.Entries, wanted) {
			user.grant.Role = roles[rank]
		}
	}
	return user, nil
}

func anyAmong(groups []*ldap.Entry, wanted []string) bool {
	return slices.ContainsFunc(groups, func(group *ldap.Entry) bool {
		have, err := ldap.ParseDN(group.DN)
		return err == nil && slices.ContainsFunc(wanted, func(name string) bool {
			want, err := ldap.ParseDN(name)
			return err == nil && have.EqualFold(want)
		})
	})
}
