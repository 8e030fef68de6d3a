package servers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// conda-forge's OpenLDAP has no server.
var ldapPrograms = software{"openldap", []string{"slapd"}, fromApt}

// The directory's root, and the entry that may do anything with Password.
const (
	LDAPSuffix  = "dc=example,dc=org"
	LDAPManager = "cn=" + User + "," + LDAPSuffix
)

// LDAP is an OpenLDAP that insists on StartTLS at Addr, and lets only those who have bound read.
// Like Active Directory, it takes a name with an empty password for an anonymous bind.
type LDAP struct {
	Server
	// TLSAddr is for ldaps.
	TLSAddr string
}

// StartLDAP starts an empty directory.
func StartLDAP(options Options) (*LDAP, error) {
	dir, err := ldapPrograms.install()
	if err != nil {
		return nil, err
	}
	l := &LDAP{TLSAddr: freeAddress()}
	return l, l.open(options, func() error { return l.launch(dir) })
}

func (l *LDAP) launch(prefix string) error {
	config := fmt.Sprintf(`include %[1]s/etc/ldap/schema/core.schema
include %[1]s/etc/ldap/schema/cosine.schema
include %[1]s/etc/ldap/schema/nis.schema
include %[1]s/etc/ldap/schema/inetorgperson.schema
modulepath %[1]s/usr/lib/ldap
moduleload back_mdb
TLSCertificateFile %s
TLSCertificateKeyFile %s
security tls=1
allow bind_anon_dn
database mdb
directory %s
suffix %s
rootdn %s
rootpw %s
access to * by users read by anonymous auth
`, prefix, l.Certificates.Server.Certificate, l.Certificates.Server.Key, l.options.Dir, LDAPSuffix, LDAPManager, Password)
	if err := os.WriteFile(l.path("slapd.conf"), []byte(config), 0o600); err != nil {
		return err
	}
	l.processes = []*process{{
		command: func() *exec.Cmd {
			cmd := exec.Command(filepath.Join(prefix, "usr/sbin/slapd"), "-d", "none", "-f", l.path("slapd.conf"),
				"-h", fmt.Sprintf("ldap://%s ldaps://%s", l.DirectAddr, l.TLSAddr))
			cmd.Env = withLibraries(prefix)
			return cmd
		},
		logFile: l.path("slapd.log"), readyLine: "slapd starting",
	}}
	return l.Restart()
}
