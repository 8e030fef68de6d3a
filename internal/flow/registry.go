package flow

import (
	"errors"
	"net"
	"net/url"
	"strings"

	"github.com/goccy/go-yaml/ast"

	y "penstock/internal/yamledit"
)

// Registry is a git repository that keeps versions of groups.
type Registry struct {
	// ID defaults to Name.
	Name, ID, Comment string
	// URL is http, https, or a path.
	URL, Branch, Username string
	// Password is a secret, or the zero Parameter.
	Password Parameter
	// Certificates names a PEM file of authorities to trust, beside the system's.
	Certificates string
}

// Remote reports whether the registry is on a server.
func (r Registry) Remote() bool { return strings.Contains(r.URL, "://") }

// Check says what is wrong with a registry. It does not quote the URL, which may be wrong for holding a password.
func (r Registry) Check() error {
	address, err := url.Parse(r.URL)
	switch host, _, _ := strings.Cut(r.URL, "/"); {
	case r.Name == "" || r.URL == "":
		return errors.New("a registry needs a name and a url")
	case !r.Remote() && !strings.Contains(host, ":"):
		if r.Username+r.Certificates != "" || r.Password.Secret() {
			return errors.New("a repository on disk takes no username, password or certificates")
		}
	case err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Host == "":
		return errors.New("url is https://HOST/PATH, http://HOST/PATH or the path of a bare repository; SSH is not supported")
	case address.User != nil || address.RawQuery != "":
		return errors.New("url must hold no credentials; use username and password")
	case address.Scheme == "http" && r.Password.Secret() && address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback():
		return errors.New("http would send the password in clear; use https")
	}
	return nil
}

func (p *yamlReader) registries(node ast.Node) (registries []Registry) {
	for _, entry := range p.pairs(node) {
		r := Registry{Name: entry.key, ID: entry.key}
		texts := map[string]*string{"id": &r.ID, "comment": &r.Comment, "url": &r.URL, "branch": &r.Branch, "username": &r.Username, "certificates": &r.Certificates}
		p.fields(entry.value, "id comment url branch username password certificates", func(field pair) {
			if field.key != "password" {
				*texts[field.key] = p.text(field.value)
			} else if r.Password = p.parameter(field); !r.Password.Secret() || r.Password.Unset {
				p.problem(field.at, "a password is kept out of this file; write {env: NAME} or {file: PATH}")
			}
		})
		if err := r.Check(); err != nil {
			p.problem(entry.at, "registry %s: %v", r.Name, err)
		}
		r.Password.Name, r.Password.Line = "", 0
		registries = append(registries, r)
	}
	return registries
}

func registriesTree(registries []Registry) (all y.Map) {
	for _, r := range registries {
		var m y.Map
		if r.ID != r.Name {
			m.Add("id", y.Text(r.ID))
		}
		m.Add("comment", y.Text(r.Comment))
		m.Add("url", y.Text(r.URL))
		m.Add("branch", y.Text(r.Branch))
		m.Add("username", y.Text(r.Username))
		m.Add("password", ParametersTree([]Parameter{r.Password})[0].Value)
		m.Add("certificates", y.Text(r.Certificates))
		all = append(all, y.Entry{Key: r.Name, Value: m})
	}
	return all
}
