package servers

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// nss_wrapper gives sshd a user that the system does not have.
var opensshPrograms = software{"openssh", []string{"openssh-server", "openssh-client", "libnss-wrapper"}, fromApt}

// passwordHash is Password as crypt(3) has it.
const passwordHash = "$6$penstock$..0Im7vaMep02Rc45K7DlSimpn91ZQp75oijA7w1OyVVLXl4aG2tkX6p/GQSex4HDYvVqMOONmkZM35HVVcfD."

// SFTP is an OpenSSH that serves only SFTP, to User with Password or with Key.
type SFTP struct {
	Server
	// Home is the directory that a login starts in. The server sees this machine's paths.
	Home string
	// Key is a private key whose passphrase is Password, and PlainKey one with none.
	Key, PlainKey string
	// HostKeys has the public keys by type, ed25519 and ecdsa, as in a .pub file. KnownHosts is a file with the first.
	HostKeys   map[string]string
	KnownHosts string

	prefix string
}

// StartSFTP starts a server with an empty Home.
func StartSFTP(options Options) (*SFTP, error) {
	dir, err := opensshPrograms.install()
	if err != nil {
		return nil, err
	}
	s := &SFTP{prefix: dir, HostKeys: map[string]string{}}
	return s, s.open(options, s.launch)
}

// Client returns OpenSSH's own client, which will run these commands.
func (s *SFTP) Client(commands string) *exec.Cmd {
	cmd := s.program("usr/bin/sftp", "-q", "-b", "-", "-S", filepath.Join(s.prefix, "usr/bin/ssh"), "-F", "none", "-i", s.PlainKey, "-P", portOf(s.Addr),
		"-o", "IdentityAgent=none", "-o", "UserKnownHostsFile="+s.KnownHosts, User+"@"+loopback)
	cmd.Stdin = strings.NewReader(commands)
	return cmd
}

func (s *SFTP) program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.prefix, name), args...)
	cmd.Env = withLibraries(s.prefix)
	return cmd
}

// newKey returns the public half.
func (s *SFTP) newKey(file, kind, passphrase string) (string, error) {
	if err := run(s.program("usr/bin/ssh-keygen", "-q", "-t", kind, "-a", "1", "-N", passphrase, "-C", "", "-f", file)); err != nil {
		return "", err
	}
	public, err := os.ReadFile(file + ".pub")
	return strings.TrimSpace(string(public)), err
}

const sshdSettings = `ListenAddress %s
HostKey %[2]s/host_ed25519
HostKey %[2]s/host_ecdsa
AuthorizedKeysFile %[2]s/authorized_keys
PidFile none
StrictModes no
UsePAM no
MaxStartups 100
DisableForwarding yes
Subsystem sftp internal-sftp
ForceCommand internal-sftp
`

func (s *SFTP) launch() error {
	s.Home, s.Key, s.PlainKey, s.KnownHosts = s.path("home"), s.path("key"), s.path("plain_key"), s.path("known_hosts")
	var failed [5]error
	var key, plainKey string
	s.HostKeys["ed25519"], failed[0] = s.newKey(s.path("host_ed25519"), "ed25519", "")
	s.HostKeys["ecdsa"], failed[1] = s.newKey(s.path("host_ecdsa"), "ecdsa", "")
	key, failed[2] = s.newKey(s.Key, "ed25519", Password)
	plainKey, failed[3] = s.newKey(s.PlainKey, "ed25519", "")
	failed[4] = os.Mkdir(s.Home, 0o755)
	if err := errors.Join(failed[:]...); err != nil {
		return err
	}
	uid, gid := os.Geteuid(), os.Getegid()
	if uid == 0 {
		uid, gid = nobody, nobody
	}
	for name, content := range map[string]string{
		"sshd_config":     fmt.Sprintf(sshdSettings, s.DirectAddr, s.options.Dir),
		"authorized_keys": key + "\n" + plainKey + "\n",
		"known_hosts":     fmt.Sprintf("[%s]:%s %s\n", loopback, portOf(s.Addr), s.HostKeys["ed25519"]),
		"passwd":          fmt.Sprintf("%s:%s:%d:%d::%s:/bin/sh\n", User, passwordHash, uid, gid, s.Home),
		"group":           fmt.Sprintf("%s:x:%d:\n", User, gid),
	} {
		if err := os.WriteFile(s.path(name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	s.processes = []*process{{
		command: func() *exec.Cmd {
			cmd := s.program("usr/sbin/sshd", "-D", "-e", "-f", s.path("sshd_config"))
			cmd.Env = append(cmd.Env, "LD_PRELOAD=libnss_wrapper.so", "NSS_WRAPPER_PASSWD="+s.path("passwd"), "NSS_WRAPPER_GROUP="+s.path("group"))
			return asOrdinaryUser(cmd)
		},
		logFile: s.path("sshd.log"), readyLine: "Server listening",
	}}
	return s.Restart()
}
