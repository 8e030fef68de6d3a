package cmd

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"penstock/internal/servers"
)

// service is a penstock serve in a workDir.
type service struct {
	workDir
	process *exec.Cmd
	api     string
	client  *http.Client
}

func (w workDir) text(name string) string {
	text, _ := os.ReadFile(filepath.Join(w.path, name))
	return string(text)
}

// serve trusts only the certificate in the file authority. The log goes to the file log, and so does standard output by default.
func (w workDir) serve(authority string, prepare func(*exec.Cmd), args ...string) *service {
	log, err := os.Create(filepath.Join(w.path, "log"))
	check(w.t, err)
	defer log.Close()
	s := &service{workDir: w}
	s.process, _ = w.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	if s.process.Stdout, s.process.Stderr = log, log; prepare != nil {
		prepare(s.process)
	}
	check(w.t, s.process.Start())
	address := regexp.MustCompile(`url=(https://127.0.0.1:\d+) `)
	w.await("the service", func() bool { return address.MatchString(w.text("log")) })
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(w.text(authority)))
	s.api = address.FindStringSubmatch(w.text("log"))[1] + "/nifi-api"
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
	return s
}

const generatedCertificate = "penstock-data/tls/certificate.pem"

func (s *service) expect(status int, method, path, token, form string) string {
	s.t.Helper()
	request, err := http.NewRequest(method, s.api+path, strings.NewReader(form))
	check(s.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/x-www-form-urlencoded"}}
	response, err := s.client.Do(request)
	check(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if check(s.t, err); response.StatusCode != status {
		s.t.Fatalf("%s: got %s: %s", path, response.Status, body)
	}
	return string(body)
}

func (s *service) login(status int, name, password string) string {
	s.t.Helper()
	return s.expect(status, "POST", "/access/token", "", url.Values{"username": {name}, "password": {password}}.Encode())
}

func (s *service) stop() {
	s.client.CloseIdleConnections()
	check(s.t, s.process.Process.Signal(syscall.SIGTERM))
	check(s.t, s.process.Wait())
}

// awaitOn reads from a terminal until pattern has appeared.
func awaitOn(t *testing.T, terminal *os.File, pattern string) []string {
	t.Helper()
	var shown []byte
	for wanted := regexp.MustCompile(pattern); ; {
		if match := wanted.FindStringSubmatch(string(shown)); match != nil {
			return match
		}
		more := make([]byte, 1024)
		n, err := terminal.Read(more)
		if shown = append(shown, more[:n]...); err != nil {
			t.Fatalf("no %q in %q", pattern, shown)
		}
	}
}

func TestServeOnATerminalAndANewPassword(t *testing.T) {
	w := newWorkDir(t)
	terminal, screen, err := pty.Open()
	check(t, err)
	defer terminal.Close()
	s := w.serve(generatedCertificate, func(c *exec.Cmd) { c.Stdout = screen })
	screen.Close()
	password := awaitOn(t, terminal, `password +(\w+)\r`)[1]
	token := s.login(201, "admin", password)
	if strings.Contains(w.text("log"), password) || w.text("penstock-data/access/first-password") != "" {
		t.Error("the password was not only on the terminal")
	}

	const typed = "typed on a terminal"
	command, _ := w.command("set-credentials", "admin")
	command.Stdout, command.Stderr = nil, nil
	keyboard, err := pty.Start(command)
	check(t, err)
	defer keyboard.Close()
	for _, next := range []string{"Password for admin: ", "(?s).*Again: ", "(?s).*has a new password"} {
		if strings.Contains(awaitOn(t, keyboard, next)[0], typed) {
			t.Error("the password was echoed")
		}
		_, _ = keyboard.WriteString(typed + "\r")
	}
	check(t, command.Wait())
	s.expect(401, "GET", "/flow/current-user", token, "")
	s.login(400, "admin", password)
	token = s.login(201, "admin", typed)

	certificate := w.text(generatedCertificate)
	s.stop()
	s = w.serve(generatedCertificate, nil)
	defer s.stop()
	if trail := s.expect(200, "GET", "/flow/history?kind=change", token, ""); !strings.Contains(trail, "(command line") {
		t.Errorf("the trail is %s", trail)
	}
	if strings.Contains(w.text("log"), "generated password") || w.text(generatedCertificate) != certificate {
		t.Errorf("the second start was like a first:\n%s", w.text("log"))
	}
}

func TestServeWithNoTerminal(t *testing.T) {
	w := newWorkDir(t)
	s := w.serve(generatedCertificate, nil)
	defer s.stop()
	const file = "penstock-data/access/first-password"
	password := strings.TrimSpace(w.text(file))
	if log := w.text("log"); strings.Contains(log, password) || !strings.Contains(log, file) {
		t.Errorf("the log is:\n%s", log)
	}
	if s.login(201, "admin", password); w.text(file) != "" {
		t.Error("the file outlives the first login")
	}
}

func TestServeWithCredentialsFromTheEnvironmentAndACertificate(t *testing.T) {
	w := newWorkDir(t)
	own, err := servers.NewCertificates(w.path)
	check(t, err)
	start := func(password string) *service {
		return w.serve("authority.crt", func(c *exec.Cmd) {
			c.Env = append(os.Environ(), "PENSTOCK_USERNAME=kim", "PENSTOCK_PASSWORD="+password)
		},
			"--tls-cert", own.Server.Certificate, "--tls-key", own.Server.Key)
	}
	s := start("the first password")
	token := s.login(201, "kim", "the first password")
	for _, next := range []struct {
		password string
		status   int
	}{{"the first password", 200}, {"the second password", 401}} {
		s.stop()
		s = start(next.password)
		s.expect(next.status, "GET", "/flow/current-user", token, "")
	}
	s.login(201, "kim", "the second password")
	s.stop()
}
