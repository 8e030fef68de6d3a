package hdfs

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	krb5conf "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"penstock/component"
)

const (
	kerberosRole = "Kerberos user"
	kerberosKey  = "kerberos_user_service"
	krb5Key      = "kerberos_configuration_file"
)

// KerberosKeytabUserService declares KerberosKeytabUserService.
var KerberosKeytabUserService = kerberosService("KerberosKeytabUserService", "a keytab",
	component.Property{Key: "kerberos_keytab", Kind: component.Text, Required: true, Help: "The file with the principal's keys."},
	func(name, realm, path string, conf *krb5conf.Config) (*client.Client, error) {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		keys := keytab.New()
		// The library's error would quote the keys.
		if keys.Unmarshal(data) != nil {
			return nil, errors.New("is not a keytab")
		}
		return client.NewWithKeytab(name, realm, keys, conf, client.DisablePAFXFAST(true)), nil
	})

// KerberosPasswordUserService declares KerberosPasswordUserService.
var KerberosPasswordUserService = kerberosService("KerberosPasswordUserService", "a password",
	component.Property{Key: "kerberos_password", Kind: component.Text, Required: true, Sensitive: true, Help: "The principal's password."},
	func(name, realm, password string, conf *krb5conf.Config) (*client.Client, error) {
		return client.NewWithPassword(name, realm, password, conf, client.DisablePAFXFAST(true)), nil
	})

func kerberosService(name, means string, secret component.Property, newClient func(name, realm, secret string, conf *krb5conf.Config) (*client.Client, error)) *component.Spec {
	return &component.Spec{
		Type:     name,
		NiFi:     origins[name],
		Summary:  "Logs the HDFS processors in to Kerberos with " + means + ".",
		Tags:     []string{"kerberos", "hdfs", "security"},
		Provides: kerberosRole,
		Notes:    []string{"It logs in when a processor first connects, and again when the ticket runs out. A login that fails is an outage: the FlowFiles stay queued."},
		Properties: []component.Property{
			{Key: "kerberos_principal", Kind: component.Text, Required: true, Help: "Such as `etl@EXAMPLE.COM`. Without a realm, the default one is meant."},
			secret,
			{Key: krb5Key, Kind: component.Text, Help: "By default `KRB5_CONFIG`, or else `/etc/krb5.conf`. Its `include` lines are not followed."},
		},
		NewService: func(config *component.Config) (any, error) {
			conf, err := krb5conf.Load(cmp.Or(config.Text(krb5Key), os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
			if err != nil && !errors.As(err, new(krb5conf.UnsupportedDirective)) {
				return nil, component.Invalid(krb5Key, "%w", err)
			}
			name, realm, _ := strings.Cut(config.Text("kerberos_principal"), "@")
			if realm = cmp.Or(realm, conf.LibDefaults.DefaultRealm); realm == "" {
				return nil, component.Invalid("kerberos_principal", "needs @REALM, as there is no default_realm")
			}
			user, err := newClient(name, realm, config.Text(secret.Key), conf)
			if err != nil {
				return nil, component.Invalid(secret.Key, "%w", err)
			}
			return user, nil
		},
	}
}

func (c *cluster) useKerberos(config *component.Config) error {
	user, given := config.Service(kerberosKey).(*client.Client)
	protection := strings.ToLower(cmp.Or(c.conf["hadoop.rpc.protection"], "authentication"))
	switch {
	case !given:
		return component.Invalid(kerberosKey, "is required, as the files set hadoop.security.authentication to kerberos")
	case config.Has("user"):
		return component.Invalid("user", "has no effect with Kerberos, where the principal says who Penstock is")
	case c.options.KerberosServicePrincipleName == "":
		return component.Invalid(resourcesKey, "dfs.namenode.kerberos.principal is not set; it is usually in hdfs-site.xml")
	case !slices.Contains(splitList(protection), "authentication"):
		// The library unwraps the replies, but sends its requests as they are.
		return component.Invalid(resourcesKey, "hadoop.rpc.protection is %s, but Penstock can neither sign nor encrypt its requests to the NameNode", protection)
	}
	c.options.KerberosClient = user
	c.options.User, _, _ = strings.Cut(user.Credentials.UserName(), "/")
	return nil
}
