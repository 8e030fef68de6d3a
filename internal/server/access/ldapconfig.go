package access

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/go-ldap/ldap/v3"
	"github.com/goccy/go-yaml"
)

// directoryFile is the file that --ldap names.
type directoryFile struct {
	URL             string `yaml:"url"`
	CAFile          string `yaml:"ca_file"`
	ManagerDN       string `yaml:"manager_dn"`
	ManagerPassword struct {
		Env  string `yaml:"env"`
		File string `yaml:"file"`
	} `yaml:"manager_password"`
	UserBase    string `yaml:"user_search_base"`
	UserFilter  string `yaml:"user_search_filter"`
	NameAttr    string `yaml:"user_name_attribute"`
	GroupBase   string `yaml:"group_search_base"`
	GroupFilter string `yaml:"group_search_filter"`
	Groups      struct {
		Viewer   []string `yaml:"viewer"`
		Operator []string `yaml:"operator"`
		Admin    []string `yaml:"admin"`
		ReadData []string `yaml:"read_data"`
	} `yaml:"groups"`
}

// LoadDirectory reads the settings of an LDAP directory. It does not connect.
func LoadDirectory(path string) (*Directory, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d := &Directory{known: map[string]answer{}}
	if err := yaml.UnmarshalWithOptions(text, &d.directoryFile, yaml.Strict()); err != nil {
		// Without the lines around it, which may hold a password.
		return nil, fmt.Errorf("%s: %s", path, yaml.FormatError(err, false, false))
	}
	d.NameAttr = cmp.Or(d.NameAttr, "uid")
	d.UserFilter = cmp.Or(d.UserFilter, "(objectClass=*)")
	d.GroupFilter = cmp.Or(d.GroupFilter, "(|(member={dn})(uniqueMember={dn})(memberUid={name}))")
	if err := errors.Join(d.readTransport(), d.readPassword(), d.checkSearches()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

func (d *Directory) readTransport() error {
	address, err := url.Parse(d.URL)
	if err != nil || address.Hostname() == "" || address.User != nil || address.Scheme != "ldap" && address.Scheme != "ldaps" {
		return errors.New("url must be ldaps://HOST[:PORT], or ldap://HOST[:PORT] for StartTLS")
	}
	d.startTLS, d.tls = address.Scheme == "ldap", &tls.Config{ServerName: address.Hostname()}
	d.address = net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), map[string]string{"ldap": ldap.DefaultLdapPort, "ldaps": ldap.DefaultLdapsPort}[address.Scheme]))
	if d.CAFile == "" {
		return nil
	}
	authorities, err := os.ReadFile(d.CAFile)
	if err != nil {
		return fmt.Errorf("ca_file: %w", err)
	}
	if d.tls.RootCAs = x509.NewCertPool(); !d.tls.RootCAs.AppendCertsFromPEM(authorities) {
		return fmt.Errorf("ca_file: %s holds no PEM certificate", d.CAFile)
	}
	return nil
}

func (d *Directory) readPassword() error {
	d.password = os.Getenv(d.ManagerPassword.Env)
	_ = os.Unsetenv(d.ManagerPassword.Env) // or every command that a flow runs would get it
	if d.ManagerPassword.File != "" {
		text, err := os.ReadFile(d.ManagerPassword.File)
		if err != nil {
			return fmt.Errorf("manager_password: %w", err)
		}
		d.password = strings.TrimRight(string(text), "\r\n")
	}
	if (d.ManagerDN == "") != (d.password == "") {
		return errors.New("manager_dn goes with a manager_password, as {env: NAME} or {file: PATH}, that is not empty")
	}
	return nil
}

func (d *Directory) checkSearches() error {
	var problems []error
	groups := slices.Concat(d.Groups.Viewer, d.Groups.Operator, d.Groups.Admin)
	if len(groups) == 0 {
		problems = append(problems, errors.New("groups gives no group a role, so nobody could log in"))
	}
	for _, group := range slices.Concat(groups, d.Groups.ReadData) {
		if dn, err := ldap.ParseDN(group); err != nil || len(dn.RDNs) == 0 {
			problems = append(problems, fmt.Errorf("groups: %q is no distinguished name, such as cn=ops,ou=groups,dc=example,dc=org", group))
		}
	}
	if d.UserBase == "" || d.GroupBase == "" {
		problems = append(problems, errors.New("user_search_base and group_search_base are both needed"))
	}
	if !strings.Contains(d.GroupFilter, "{dn}") && !strings.Contains(d.GroupFilter, "{name}") {
		problems = append(problems, errors.New("group_search_filter has neither {dn} nor {name}, so everybody would be in every group"))
	}
	if strings.Contains(d.UserFilter, "{") {
		problems = append(problems, errors.New("user_search_filter takes no placeholder: the name is compared with user_name_attribute"))
	}
	for _, filter := range []string{d.userFilter("name"), d.groupFilter("name", "cn=name")} {
		if _, err := ldap.CompileFilter(filter); err != nil {
			problems = append(problems, fmt.Errorf("filter %s: %w", filter, err))
		}
	}
	return errors.Join(problems...)
}

func (d *Directory) userFilter(name string) string {
	return fmt.Sprintf("(&%s(%s=%s))", d.UserFilter, d.NameAttr, ldap.EscapeFilter(name))
}

func (d *Directory) groupFilter(name, dn string) string {
	return strings.NewReplacer("{name}", ldap.EscapeFilter(name), "{dn}", ldap.EscapeFilter(dn)).Replace(d.GroupFilter)
}
