package servers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// conda-forge has no MariaDB server.
var mariaDBPrograms = software{"mariadb", []string{"mariadb-server-core", "mariadb-client-core"}, fromApt}

// MariaDB asks for a password, and takes connections with and without TLS.
type MariaDB struct {
	Server
	prefix string
}

// StartMariaDB starts a MariaDB with an empty Database.
func StartMariaDB(options Options) (*MariaDB, error) {
	dir, err := mariaDBPrograms.install()
	if err != nil {
		return nil, err
	}
	m := &MariaDB{prefix: filepath.Join(dir, "usr")}
	return m, m.open(options, m.launch)
}

// Client returns a mariadb command that is logged in to Database.
func (m *MariaDB) Client(args ...string) *exec.Cmd {
	return m.command("bin/mariadb", append([]string{
		"--host=" + loopback, "--port=" + portOf(m.DirectAddr), "--user=" + User, "--password=" + Password,
		"--database=" + Database, "--default-character-set=utf8mb4",
	}, args...)...)
}

// command keeps the settings of any MariaDB on the system out.
func (m *MariaDB) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(m.prefix, program), append([]string{"--no-defaults"}, args...)...)
	cmd.Env = withLibraries(m.prefix)
	return cmd
}

func (m *MariaDB) launch() error {
	storage := []string{"--basedir=" + m.prefix, "--datadir=" + m.path("data"), "--tmpdir=" + m.options.Dir, "--skip-name-resolve"}
	if os.Geteuid() == 0 {
		storage = append(storage, "--user=root")
	}
	if err := run(m.command("bin/mariadb-install-db", append(storage, "--skip-test-db")...)); err != nil {
		return err
	}
	setup := fmt.Sprintf("create database if not exists %s;\ngrant all on *.* to %s@'%%' identified by '%s' with grant option;\n", Database, User, Password)
	if err := os.WriteFile(m.path("setup.sql"), []byte(setup), 0o600); err != nil {
		return err
	}
	args := slices.Concat(storage, []string{
		"--bind-address=" + loopback, "--port=" + portOf(m.DirectAddr), "--init-file=" + m.path("setup.sql"),
		"--character-set-server=utf8mb4", "--default-time-zone=+00:00",
		// The socket's path is relative to the data directory, as a full one may be too long.
		"--socket=mariadb.sock",
		"--ssl-cert=" + m.Certificates.Server.Certificate, "--ssl-key=" + m.Certificates.Server.Key, "--ssl-ca=" + m.Certificates.Authority,
	})
	if m.options.Benchmark {
		args = append(args, "--innodb-buffer-pool-size=1G")
	}
	m.processes = []*process{{
		command: func() *exec.Cmd { return m.command("sbin/mariadbd", args...) },
		logFile: m.path("mariadb.log"), readyLine: "ready for connections",
	}}
	return m.Restart()
}
