package servers

import (
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

var smtpPackages = software{"aiosmtpd", []string{"aiosmtpd==1.4.6"}, fromPyPI}

//go:embed smtp.py
var smtpScript string

// SMTPSizeLimit is that of a message, in bytes.
const SMTPSizeLimit = 8 << 20

// SMTP is an aiosmtpd that keeps what it gets and delivers nowhere. Addr insists on STARTTLS and a login.
// It refuses the mailbox "unknown" for good, "greylisted" at the first try, "full" for now at every try, and more than 100 recipients.
type SMTP struct {
	Server
	// TLSAddr begins with TLS and has only LOGIN. OpenAddr offers STARTTLS and needs no login. ClearAddr has no TLS, and takes a login.
	TLSAddr, OpenAddr, ClearAddr string

	mu    sync.Mutex
	mails []Mail
}

// Mail is a message as Python's library reads it.
type Mail struct {
	Sender     string
	Recipients []string
	Encrypted  bool
	Raw        []byte
	// Headers are decoded, and have their names in lower case.
	Headers map[string][]string
	Parts   []struct {
		Type, Filename string
		Content        []byte
	}
}

// StartSMTP starts one with no mail.
func StartSMTP(options Options) (*SMTP, error) {
	dir, err := smtpPackages.install()
	if err != nil {
		return nil, err
	}
	s := &SMTP{TLSAddr: freeAddress(), OpenAddr: freeAddress(), ClearAddr: freeAddress()}
	return s, s.open(options, func() error {
		s.processes = []*process{{
			command: func() *exec.Cmd {
				cmd := exec.Command("python3", "-c", smtpScript, s.Certificates.Server.Certificate, s.Certificates.Server.Key, User, Password,
					strconv.Itoa(SMTPSizeLimit), portOf(s.DirectAddr), portOf(s.TLSAddr), portOf(s.OpenAddr), portOf(s.ClearAddr))
				cmd.Env = append(os.Environ(), "PYTHONPATH="+dir)
				return cmd
			},
			logFile: s.path("smtp.log"), readyLine: "serving\n",
		}}
		return s.Restart()
	})
}

// Mails returns all that it has accepted, in order.
func (s *SMTP) Mails() ([]Mail, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	paths, err := filepath.Glob(s.path("*.json"))
	for _, path := range paths[min(len(s.mails), len(paths)):] {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var mail Mail
		if err := json.Unmarshal(text, &mail); err != nil {
			return nil, err
		}
		s.mails = append(s.mails, mail)
	}
	return slices.Clone(s.mails), err
}
