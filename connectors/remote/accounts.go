package remote

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

var accountKeys = []string{"hostname", "port", "username"}

// fromAttributes lets the properties that name an account take expressions.
func fromAttributes(properties []component.Property) []component.Property {
	for i := range properties {
		p := &properties[i]
		if slices.Contains(accountKeys, p.Key) {
			p.Kind = component.Expression
		}
		if p.Key == "port" {
			p.Check = component.IfConstant(component.ParseCount)
		}
	}
	return properties
}

// accounts are those that a fetch logs in to. Attributes choose only among those that the flow gives the same password anyway.
type accounts struct {
	protocol *protocol
	config   *component.Config
	env      component.Env
	// fixed is the only one if no attribute has a say.
	fixed *server
	// known has those that were admitted, by URL, and current the one that was lent last.
	known   map[string]*server
	current *server
}

// newAccounts also returns a server that has the constant settings, which it thereby checks.
func newAccounts(p *protocol, config *component.Config) (*accounts, *server, error) {
	a, values, fixed := &accounts{protocol: p, config: config, known: map[string]*server{}}, []string{"host", p.port, "user"}, true
	for i, key := range accountKeys {
		if text, constant := config.Template(key).Prefix(); constant {
			values[i] = text
		} else {
			fixed = false
		}
	}
	s, err := a.build(values[0], values[1], values[2])
	if err == nil && fixed {
		a.fixed, a.known[s.URL("")] = s, s
	}
	return a, s, err
}

func (a *accounts) build(host, port, user string) (*server, error) {
	number, err := component.ParseCount(port)
	if err != nil {
		return nil, component.Invalid("port", "%w", err)
	}
	return newServerAt(a.protocol, a.config, host, number, user)
}

// ServerOf returns the URL of the account.
func (a *accounts) ServerOf(f *component.FlowFile) (string, error) {
	if a.fixed != nil {
		return a.fixed.URL(""), nil
	}
	var values [3]string
	for i, key := range accountKeys {
		text, err := a.config.Template(key).Render(f)
		if values[i] = text; err != nil {
			return "", fmt.Errorf("%s: %w", key, err)
		} else if text == "" {
			return "", fmt.Errorf("%s is empty for this FlowFile", key)
		}
	}
	port, err := component.ParseCount(values[1])
	if err != nil {
		return "", fmt.Errorf("port: %w", err)
	}
	return (&server{protocol: a.protocol, host: strings.Trim(values[0], "[]"), port: port, user: values[2]}).URL(""), nil
}

func (a *accounts) admit(url string) (s *server, err error) {
	if s = a.known[url]; a.fixed != nil {
		if s == nil {
			err = fmt.Errorf("it is on %s, and the processor now logs in to %s", cmp.Or(url, "another server"), a.fixed.URL(""))
		}
		return s, err
	}
	if s == nil {
		rest := strings.TrimPrefix(url, a.protocol.scheme+"://")
		at := max(0, strings.LastIndex(rest, "@"))
		host, port, _ := net.SplitHostPort(strings.TrimPrefix(rest[at:], "@"))
		s, err = a.build(host, port, rest[:at])
	}
	// The listing may have left the flow since the last time.
	if err != nil || !a.env.Offered(s.voucher) {
		return nil, fmt.Errorf("no List%s of this flow logs in to %s with the same password, so attributes cannot choose it; "+
			"add one, or give hostname, port and username without ${}", a.protocol.name, url)
	}
	a.known[url] = s
	return s, nil
}

// Use connects if need be.
func (a *accounts) Use(ctx context.Context, url string, work func(filesys.Namespace, filesys.Store) error) (err error) {
	if a.current, err = a.admit(url); err != nil {
		return err
	}
	quiet := a.config.Duration(quietPeriod.Key)
	a.current.awaitsStalls = mayStall(a.env, quiet) && !a.env.Offered(a.current.relisted())
	return a.current.during(ctx, func(l *link) error { return work(l, patientStore{l, quiet}) })
}

// Idle closes the connections.
func (a *accounts) Idle() {
	for _, s := range a.known {
		s.Idle()
	}
}

func (a *accounts) Stop() { a.Idle() }
