//go:build integration

package remote

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"

	"github.com/skeema/knownhosts"
	"github.com/youmark/pkcs8"
	"golang.org/x/crypto/ssh"
)

func TestRSAKeyAndKnownHostsInTheHomeDirectory(t *testing.T) {
	s, server := startSFTP(t)
	a, home := newArea(t, server), t.TempDir()
	t.Setenv("HOME", home)
	a.write("a=1")
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	private, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("phrase"))
	check(t, err)
	locked, err := pkcs8.MarshalPrivateKey(key, []byte("phrase"), nil)
	check(t, err)
	public, err := ssh.NewPublicKey(key.Public())
	check(t, err)
	host, _, _, _, err := ssh.ParseAuthorizedKey([]byte(s.HostKeys["ecdsa"]))
	check(t, err)
	check(t, os.Mkdir(filepath.Join(home, ".ssh"), 0o700))
	for file, content := range map[string][]byte{
		filepath.Join(home, ".ssh/id_rsa"):                    pem.EncodeToMemory(private),
		filepath.Join(home, "key.p8"):                         pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: locked}),
		filepath.Join(home, ".ssh/id_rsa.pub"):                ssh.MarshalAuthorizedKey(public),
		filepath.Join(home, ".ssh/known_hosts"):               []byte(knownhosts.Line([]string{s.Addr}, host) + "\n"),
		filepath.Join(filepath.Dir(s.Key), "authorized_keys"): ssh.MarshalAuthorizedKey(public),
	} {
		check(t, os.WriteFile(file, content, 0o600))
	}
	login := properties{"host_key_file": nil, "password": nil, "private_key_path": "~/.ssh/id_rsa", "private_key_passphrase": "phrase"}
	a.login = merged(a.login, login)
	a.expectListed(a.runner(ListSFTP, nil), "a")
	a.expectListed(a.runner(ListSFTP, properties{"private_key_path": "~/key.p8"}), "a")
	expectOutage(t, a.runner(ListSFTP, properties{"private_key_passphrase": "other"}), "private_key_passphrase does not open")
	expectOutage(t, a.runner(ListSFTP, properties{"private_key_path": "~/.ssh/id_rsa.pub"}), "without .pub")
}
