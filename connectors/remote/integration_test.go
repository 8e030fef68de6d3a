//go:build integration

package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/connectors/tlscontext"
	"penstock/internal/deliverytest"
	"penstock/internal/servers"
)

// account is a server, and how to log in to it.
type account struct {
	*servers.Server
	*protocol
	home                  string
	login                 properties
	get, list, fetch, put *component.Spec
}

func at(addr string) properties {
	host, port, _ := net.SplitHostPort(addr)
	return properties{"hostname": host, "port": port}
}

func startFTP(t *testing.T) (*servers.FTP, account) {
	s := servers.ForTest(t, servers.StartFTP, servers.Options{Proxied: true})
	trust := componenttest.Service(t, tlscontext.Service, properties{"truststore_filename": s.Certificates.Authority})
	login := merged(at(s.Addr), properties{"username": servers.FTPUser, "password": servers.Password, "ssl_context_service": trust})
	return s, account{&s.Server, ftpProtocol, s.Home, login, GetFTP, ListFTP, FetchFTP, PutFTP}
}

func startSFTP(t *testing.T) (*servers.SFTP, account) {
	s := servers.ForTest(t, servers.StartSFTP, servers.Options{Proxied: true})
	login := merged(at(s.Addr), properties{"username": servers.User, "password": servers.Password, "host_key_file": s.KnownHosts})
	return s, account{&s.Server, sftpProtocol, s.Home, login, GetSFTP, ListSFTP, FetchSFTP, PutSFTP}
}

// eachServer runs a test against a vsftpd and an OpenSSH of its own.
func eachServer(t *testing.T, test func(*area)) {
	t.Parallel()
	t.Run("FTP", func(t *testing.T) {
		t.Parallel()
		_, server := startFTP(t)
		test(newArea(t, server))
	})
	t.Run("SFTP", func(t *testing.T) {
		t.Parallel()
		_, server := startSFTP(t)
		test(newArea(t, server))
	})
}

// area is a directory for one test. Dir is its path from the home directory.
type area struct {
	*testing.T
	account
	dir string
}

func newArea(t *testing.T, server account) *area {
	dir, err := os.MkdirTemp(server.home, "[a]rea ")
	check(t, err)
	return &area{t, server, filepath.Base(dir)}
}

func (a *area) path(name string) string { return filepath.Join(a.home, a.dir, name) }

func (a *area) runner(spec *component.Spec, p properties) *componenttest.Runner {
	place := properties{"remote_path": a.dir}
	if spec == a.fetch {
		place = properties{"base_directory": a.dir}
	}
	if spec != a.put {
		place["quiet_period"] = "0 sec"
	}
	if spec.Source {
		return componenttest.NewPolled(a.T, spec, merged(a.login, place, p))
	}
	return componenttest.New(a.T, spec, merged(a.login, place, p))
}

// flow is a flow file whose one remote processor has the given name. Its password is a parameter.
func (a *area) flow(name string, spec *component.Spec, p properties) properties {
	p = merged(a.login, properties{"remote_path": a.dir, "password": "#{password}", "data_timeout": "2 sec", "connection_timeout": "3 sec"}, p)
	flow := properties{"processors": properties{name: properties{"type": spec.Type, "properties": p}}}
	if p["ssl_context_service"] != nil {
		p["ssl_context_service"] = "trust"
		flow["services"] = properties{"trust": properties{"type": tlscontext.Service.Type, "properties": properties{"truststore_filename": a.Certificates.Authority}}}
	}
	return flow
}

func (a *area) text(flow properties) string {
	text, err := json.Marshal(flow)
	check(a, err)
	return string(text)
}

// write takes "name=content".
func (a *area) write(files ...string) {
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		check(a, os.MkdirAll(filepath.Dir(a.path(name)), 0o755))
		check(a, os.WriteFile(a.path(name), []byte(content), 0o644))
	}
}

func (a *area) date(name string, to time.Time) { check(a, os.Chtimes(a.path(name), to, to)) }

// tree lists the files as "name=content".
func tree(root string, hidden bool) (files []string, err error) {
	err = filepath.WalkDir(root, func(full string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !hidden && entry.Name()[0] == '.' {
			return err
		}
		content, err := os.ReadFile(full)
		files = append(files, strings.TrimPrefix(full, root+"/")+"="+string(content))
		return err
	})
	return files, err
}

func (a *area) expect(want ...string) {
	a.Helper()
	got, err := tree(a.path(""), true)
	if check(a, err); !slices.Equal(got, want) {
		a.Fatalf("got %.100q, want %.100q", got, want)
	}
}

func (a *area) expectAttributes(result componenttest.Result, want map[string]string) {
	a.Helper()
	for name, value := range want {
		if got := result.Get(name); got != value {
			a.Errorf("%s is %q, want %q", name, got, value)
		}
	}
}

func TestDelivery(t *testing.T) {
	eachServer(t, func(outer *area) {
		deliverytest.Run(outer.T, deliverytest.Destination{
			Kill: outer.Kill, Restart: outer.Restart, Cut: outer.Proxy.Cut, Stall: outer.Proxy.Stall, Heal: outer.Proxy.Heal, Password: servers.Password,
			NewTarget: func(t *testing.T) deliverytest.Target {
				a := newArea(t, outer.account)
				t.Cleanup(a.expectNothingLeftBehind)
				// A repeated delivery would arrive under a second name.
				return deliverytest.Target{Flow: a.text(a.flow("deliver", a.put, properties{"conflict_resolution": "rename"})), IDs: a.ids}
			},
		})
	})
}

// expectNothingLeftBehind allows empty files, as a request to create one may arrive after its sender has given up.
func (a *area) expectNothingLeftBehind() {
	files, err := tree(a.path(""), true)
	check(a, err)
	for _, file := range files {
		if file[0] == '.' && !strings.HasSuffix(file, "=") {
			a.Errorf("left behind: %.80s", file)
		}
	}
}

func (a *area) ids() (all []string, err error) {
	files, err := tree(a.path(""), false)
	for _, file := range files {
		_, content, _ := strings.Cut(file, "=")
		ids, problem := deliverytest.IDsInCSV(content)
		all, err = append(all, ids...), errors.Join(err, problem)
	}
	return all, err
}

func TestHostKeys(t *testing.T) {
	t.Parallel()
	s, server := startSFTP(t)
	a := newArea(t, server)
	a.write("a=1")
	file := filepath.Join(t.TempDir(), "known_hosts")
	known := func(content string, p properties) *componenttest.Runner {
		check(t, os.WriteFile(file, []byte(content), 0o600))
		return a.runner(ListSFTP, merged(properties{"host_key_file": file}, p))
	}
	works := func(r *componenttest.Runner) {
		t.Helper()
		r.Run()
		r.Expect("success", "")
	}

	// What the error says is all that it takes, with no restart.
	r := known("", nil)
	advice := fmt.Sprint(r.TryRun())
	_, line, _ := strings.Cut(advice, "add this line to "+file+": ")
	check(t, os.WriteFile(file, []byte(line), 0o600))
	works(r)
	fingerprint := regexp.MustCompile(`SHA256:\S{43}`).FindString(advice)
	works(a.runner(ListSFTP, properties{"host_key_file": nil, "host_key_fingerprint": fingerprint}))
	expectOutage(t, a.runner(ListSFTP, properties{"host_key_file": nil, "host_key_fingerprint": "SHA256:" + strings.Repeat("A", 43)}), "not in host_key_fingerprint", fingerprint)

	host := strings.Fields(line)[0] + " "
	works(known(host+s.HostKeys["ecdsa"], nil))
	works(known("", properties{"strict_host_key_checking": "false"}))
	other, err := os.ReadFile(s.Key + ".pub")
	check(t, err)
	expectOutage(t, known(host+string(other), properties{"strict_host_key_checking": "false"}), "Someone may be in between")

	works(a.runner(ListSFTP, properties{"password": nil, "private_key_path": s.Key, "private_key_passphrase": servers.Password, "ciphers_allowed": "none-such, aes256-ctr"}))
	expectOutage(t, a.runner(ListSFTP, properties{"password": nil, "private_key_path": s.Key}), "private_key_passphrase")
	expectOutage(t, a.runner(ListSFTP, properties{"ciphers_allowed": "3des-cbc"}), "no common algorithm")
}

func TestTLSModes(t *testing.T) {
	t.Parallel()
	s, server := startFTP(t)
	a := newArea(t, server)
	expectOutage(t, a.runner(ListFTP, properties{"ssl_context_service": nil}), "unknown authority", "truststore_filename")
	expectOutage(t, a.runner(ListFTP, at(s.PlainAddr)), "set tls: none")
	for _, p := range []properties{merged(at(s.ImplicitAddr), properties{"tls": "implicit"}), {"port": at(s.PlainAddr)["port"], "tls": "none", "ssl_context_service": nil}} {
		a.roundTrip(p)
	}
}
