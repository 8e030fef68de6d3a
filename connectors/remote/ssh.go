package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"penstock/component"
)

const algorithmsHelp = ", with commas, in order of preference. Set it for a server that has only old ones."

var sshProperties = []component.Property{
	{Key: "private_key_path", Kind: component.Text, Help: "A private key in OpenSSH's or PEM format. It is tried before the password."},
	{Key: "private_key_passphrase", Kind: component.Text, Sensitive: true, Help: "That key's passphrase."},
	{Key: "host_key_file", Kind: component.Text, Help: "The keys of servers, in the format of `known_hosts`. By default `~/.ssh/known_hosts` and `/etc/ssh/ssh_known_hosts`."},
	{Key: "host_key_fingerprint", Kind: component.Text, Help: "Instead of a file: the server's key as `SHA256:…`, or several with commas."},
	{
		Key: "strict_host_key_checking", Kind: component.Bool, Default: "true",
		Help: "If false, a server with no known key is trusted, so whoever is in between can read the password and the files. A key that differs from a known one is still refused.",
	},
	{Key: "key_algorithms_allowed", Kind: component.Text, Help: "The algorithms for the server's key" + algorithmsHelp},
	{Key: "key_exchange_algorithms_allowed", Kind: component.Text, Help: "The key exchanges" + algorithmsHelp},
	{Key: "ciphers_allowed", Kind: component.Text, Help: "The ciphers" + algorithmsHelp},
	{Key: "message_authentication_codes_allowed", Kind: component.Text, Help: "The MACs" + algorithmsHelp},
}

// sshLogin reads its files at each connection, so a key that is added or replaced needs no restart.
type sshLogin struct {
	*server
	password, keyFile, passphrase string
	hostKeyFile                   string
	fingerprints                  []string
	strict                        bool
	algorithms                    ssh.Algorithms
}

func newSSHLogin(s *server, config *component.Config) (login, error) {
	l := &sshLogin{
		server: s, password: config.Text("password"), keyFile: inHome(config.Text("private_key_path")), passphrase: config.Text("private_key_passphrase"),
		hostKeyFile: inHome(config.Text("host_key_file")), fingerprints: splitList(config.Text("host_key_fingerprint")), strict: config.Bool("strict_host_key_checking"),
	}
	switch {
	case !config.Has("password") && l.keyFile == "":
		return nil, component.Invalid("password", "is required unless private_key_path is set")
	case l.passphrase != "" && l.keyFile == "":
		return nil, component.Invalid("private_key_passphrase", "has no effect without private_key_path")
	case l.hostKeyFile != "" && len(l.fingerprints) > 0:
		return nil, component.Invalid("host_key_fingerprint", "cannot be set together with host_key_file")
	}
	for i, given := range l.fingerprints {
		if l.fingerprints[i] = strings.TrimSuffix(given, "="); !regexp.MustCompile(`^SHA256:[A-Za-z0-9+/]{43}=?$`).MatchString(given) {
			return nil, component.Invalid("host_key_fingerprint", "%q is not SHA256: and 43 characters, as ssh-keygen -l prints", given)
		}
	}
	return l.login, l.readAlgorithms(config)
}

// inHome reads ~/ as ssh does.
func inHome(file string) string {
	rest, relative := strings.CutPrefix(file, "~/")
	if !relative {
		return file
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(cmp.Or(home, "/"), rest)
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

// readAlgorithms passes over names that the library lacks, as a list that was made for another program has some.
func (l *sshLogin) readAlgorithms(config *component.Config) (err error) {
	read := func(key string, known ...[]string) []string {
		all := slices.Concat(known...)
		names := slices.DeleteFunc(splitList(config.Text(key)), func(name string) bool { return !slices.Contains(all, name) })
		if len(names) > 0 {
			return names
		} else if config.Text(key) != "" {
			err = component.Invalid(key, "has none of %s", strings.Join(all, ", "))
		}
		return nil
	}
	sound, old := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	l.algorithms = ssh.Algorithms{
		HostKeys:     read("key_algorithms_allowed", sound.HostKeys, old.HostKeys),
		KeyExchanges: read("key_exchange_algorithms_allowed", sound.KeyExchanges, old.KeyExchanges),
		Ciphers:      read("ciphers_allowed", sound.Ciphers, old.Ciphers),
		MACs:         read("message_authentication_codes_allowed", sound.MACs, old.MACs),
	}
	return err
}

func (l *sshLogin) login(dial func(string) (net.Conn, error)) (_ client, err error) {
	config := &ssh.ClientConfig{User: l.user, Config: ssh.Config{KeyExchanges: l.algorithms.KeyExchanges, Ciphers: l.algorithms.Ciphers, MACs: l.algorithms.MACs}}
	if config.Auth, err = l.credentials(); err != nil {
		return nil, err
	}
	if err := l.trust(config); err != nil {
		return nil, err
	}
	socket, err := dial(l.address())
	if err != nil {
		return nil, err
	}
	conn, channels, requests, err := ssh.NewClientConn(socket, l.address(), config)
	if err != nil && strings.Contains(err.Error(), "unable to authenticate") {
		return nil, fmt.Errorf("the login was refused; check username, and password or private_key_path (%w)", err)
	} else if err != nil {
		return nil, err
	}
	return newSFTPClient(ssh.NewClient(conn, channels, requests))
}

func (l *sshLogin) credentials() (methods []ssh.AuthMethod, err error) {
	if l.keyFile != "" {
		key, err := readKey(l.keyFile, l.passphrase)
		if err != nil {
			return nil, fmt.Errorf("private_key_path: %w", err)
		}
		methods = append(methods, ssh.PublicKeys(key))
	}
	if l.password == "" {
		return methods, nil
	}
	// Servers that use PAM often ask for the password in a dialogue only.
	return append(methods, ssh.Password(l.password), ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
		return slices.Repeat([]string{l.password}, len(questions)), nil
	})), nil
}

// trust sets how the server's key is checked.
func (l *sshLogin) trust(config *ssh.ClientConfig) error {
	// The order is OpenSSH's, so that the fingerprint is the one that ssh shows.
	config.HostKeyAlgorithms = []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	config.HostKeyCallback = l.checkFingerprint
	if len(l.fingerprints) == 0 {
		files := l.hostKeyFiles()
		known, err := knownhosts.NewDB(files...)
		if err != nil {
			return fmt.Errorf("reading the keys of servers: %w; mend that file, or set another host_key_file or a host_key_fingerprint", err)
		}
		config.HostKeyAlgorithms = slices.Concat(known.HostKeyAlgorithms(l.address()), config.HostKeyAlgorithms)
		config.HostKeyCallback = func(host string, remote net.Addr, key ssh.PublicKey) error {
			return l.explainKey(known.HostKeyCallback()(host, remote, key), key, files)
		}
	}
	if l.algorithms.HostKeys != nil {
		config.HostKeyAlgorithms = l.algorithms.HostKeys
	}
	return nil
}

func (l *sshLogin) hostKeyFiles() []string {
	if l.hostKeyFile != "" {
		return []string{l.hostKeyFile}
	}
	return slices.DeleteFunc([]string{inHome("~/.ssh/known_hosts"), "/etc/ssh/ssh_known_hosts"}, func(file string) bool {
		_, err := os.Stat(file)
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
	})
}

func (l *sshLogin) checkFingerprint(_ string, _ net.Addr, key ssh.PublicKey) error {
	if slices.Contains(l.fingerprints, ssh.FingerprintSHA256(key)) {
		return nil
	}
	return fmt.Errorf("the server's %s key is %s, which is not in host_key_fingerprint. Someone may be in between: ask the server's operator before you add it. "+
		"If yours is of a key of another type, name that type in key_algorithms_allowed", key.Type(), ssh.FingerprintSHA256(key))
}

func (l *sshLogin) explainKey(err error, key ssh.PublicKey, files []string) error {
	line, fingerprint := knownhosts.Line([]string{l.address()}, key), ssh.FingerprintSHA256(key)
	switch {
	case knownhosts.IsHostKeyChanged(err):
		return fmt.Errorf("the server's %s key is %s, which is not the one in %s. Someone may be in between. If the server's operator confirms the new key, replace its line with: %s",
			key.Type(), fingerprint, strings.Join(files, " or "), line)
	case !knownhosts.IsHostUnknown(err):
		return err
	case !l.strict:
		return nil
	case l.hostKeyFile != "":
		return fmt.Errorf("the server is not known. If its operator confirms that its %s key is %s, add this line to %s: %s", key.Type(), fingerprint, l.hostKeyFile, line)
	}
	return fmt.Errorf("the server is not known. If its operator confirms its %s key, set host_key_fingerprint: %s or add this line to ~/.ssh/known_hosts: %s", key.Type(), fingerprint, line)
}
