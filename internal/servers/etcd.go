package servers

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

var etcdPrograms = software{"etcd", []string{"etcd=3.4.16"}, fromCondaForge}

// Etcd is a cluster of one member. Addr has no TLS and asks for no password.
type Etcd struct {
	Server
	// TLSAddr asks for the client's certificate.
	TLSAddr string
	bin     string
}

// StartEtcd starts an empty etcd.
func StartEtcd(options Options) (*Etcd, error) {
	dir, err := etcdPrograms.install()
	if err != nil {
		return nil, err
	}
	e := &Etcd{TLSAddr: freeAddress(), bin: filepath.Join(dir, "bin")}
	return e, e.open(options, e.launch)
}

func (e *Etcd) launch() error {
	peer, clients := "http://"+freeAddress(), "http://"+e.DirectAddr+",https://"+e.TLSAddr
	args := []string{
		"--data-dir", e.path("data"), "--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default=" + peer,
		"--cert-file", e.Certificates.Server.Certificate, "--key-file", e.Certificates.Server.Key,
		"--trusted-ca-file", e.Certificates.Authority, "--client-cert-auth", "--enable-grpc-gateway=false",
	}
	e.processes = []*process{{
		command: func() *exec.Cmd { return exec.Command(filepath.Join(e.bin, "etcd"), args...) },
		logFile: e.path("etcd.log"), readyLine: "serving insecure client requests",
	}}
	return e.Restart()
}

// Replace kills etcd and starts it again with the data that Save returned, or with none.
func (e *Etcd) Replace(saved string) error {
	e.Kill()
	err := os.RemoveAll(e.path("data"))
	if err == nil && saved != "" {
		err = os.Rename(saved, e.path("data"))
	}
	return errors.Join(err, e.Restart())
}

// Save makes a backup, while etcd is paused.
func (e *Etcd) Save() (saved string, err error) {
	e.Pause()
	defer e.Resume()
	return e.path("saved"), os.CopyFS(e.path("saved"), os.DirFS(e.path("data")))
}

// Control returns an etcdctl command.
func (e *Etcd) Control(args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(e.bin, "etcdctl"), append([]string{"--endpoints", e.DirectAddr}, args...)...)
}
