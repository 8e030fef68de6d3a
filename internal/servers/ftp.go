package servers

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

var vsftpdPrograms = software{"vsftpd", []string{"vsftpd"}, fromApt}

// FTPUser logs in with Password. Without root, vsftpd knows no other name.
const FTPUser = "ftp"

// FTP is a vsftpd that serves with and without TLS at Addr. Transfers do not pass the Proxy.
type FTP struct {
	Server
	// Home is the directory that a login starts in. The server sees this machine's paths.
	Home string
	// ImplicitAddr speaks TLS from the first byte, and PlainAddr knows no TLS.
	ImplicitAddr, PlainAddr string
}

// StartFTP starts a server with an empty Home.
func StartFTP(options Options) (*FTP, error) {
	dir, err := vsftpdPrograms.install()
	if err != nil {
		return nil, err
	}
	f := &FTP{ImplicitAddr: freeAddress(), PlainAddr: freeAddress()}
	return f, f.open(options, func() error { return f.launch(dir) })
}

const vsftpdSettings = `listen=YES
listen_address=` + loopback + `
run_as_launching_user=YES
seccomp_sandbox=NO
isolate=NO
isolate_network=NO
anonymous_enable=YES
ftp_username=nobody
secure_email_list_enable=YES
delay_failed_login=0
write_enable=YES
anon_upload_enable=YES
anon_mkdir_write_enable=YES
anon_other_write_enable=YES
anon_world_readable_only=NO
anon_umask=022
allow_anon_ssl=YES
`

func (f *FTP) launch(prefix string) error {
	f.Home = f.path("home")
	if err := os.Mkdir(f.Home, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(f.path("passwords"), []byte(Password+"\n"), 0o600); err != nil {
		return err
	}
	settings := vsftpdSettings + fmt.Sprintf("anon_root=%s\nemail_password_file=%s\nrsa_cert_file=%s\n", f.Home, f.path("passwords"), f.Certificates.Server.Both)
	if err := os.WriteFile(f.path("vsftpd.conf"), []byte(settings), 0o600); err != nil {
		return err
	}
	listeners := map[string][]string{f.DirectAddr: {"-ossl_enable=YES"}, f.ImplicitAddr: {"-ossl_enable=YES", "-oimplicit_ssl=YES"}, f.PlainAddr: nil}
	for addr, options := range listeners {
		f.processes = append(f.processes, &process{
			command: func() *exec.Cmd {
				cmd := exec.Command(filepath.Join(prefix, "usr/sbin/vsftpd"), append([]string{f.path("vsftpd.conf"), "-olisten_port=" + portOf(addr)}, options...)...)
				cmd.Env = withLibraries(prefix)
				return asOrdinaryUser(cmd)
			},
			logFile: f.path("vsftpd.log"),
		})
	}
	f.awaitUsable = func() error {
		for addr := range listeners {
			if err := awaitListener(addr); err != nil {
				return fmt.Errorf("%w; the log says:\n%s", err, f.processes[0].log())
			}
		}
		return nil
	}
	return f.Restart()
}

// awaitListener is for a program that logs nothing when it starts.
func awaitListener(addr string) error {
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		conn, err := net.DialTimeout("tcp", addr, time.Second)
		if err == nil {
			return conn.Close()
		} else if time.Since(began) > 20*time.Second {
			return err
		}
	}
}
