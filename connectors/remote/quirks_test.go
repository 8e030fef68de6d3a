package remote

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
)

// oddServer is an FTP server with one directory, for what vsftpd never does.
type oddServer struct {
	sync.Mutex
	files map[string]string
	// listing is the answer to LIST, and loses how many bytes go missing from each transfer.
	listing string
	loses   int
	// refuses has the names that nothing can be renamed to. Nor can anything to one that is taken.
	refuses           string
	port, controlPort string
	connections       atomic.Int32
}

func listen(t *testing.T) (listener net.Listener, port string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return listener, port
}

func (s *oddServer) runner(t *testing.T, spec *component.Spec, p properties) *componenttest.Runner {
	control, port := listen(t)
	transfers, transferPort := listen(t)
	s.port, s.controlPort = transferPort, port
	go func() {
		for conn, err := control.Accept(); err == nil; conn, err = control.Accept() {
			s.connections.Add(1)
			s.serve(conn, transfers)
		}
	}()
	return componenttest.New(t, spec, merged(properties{"hostname": "127.0.0.1", "port": port, "username": "u", "tls": "none"}, p))
}

func (s *oddServer) serve(conn net.Conn, transfers net.Listener) {
	defer conn.Close()
	fmt.Fprint(conn, "220 ready\r\n")
	var renaming string
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		command, argument, _ := strings.Cut(lines.Text(), " ")
		name := path.Base(argument)
		s.Lock()
		content, exists := s.files[name]
		reply := map[string]string{
			"USER": "230 in", "FEAT": "211-\r\n MDTM\r\n211 end", "PWD": `257 "/"`, "CWD": "250 ok", "TYPE": "200 ok", "NOOP": "200 ok", "EPSV": "229 (|||" + s.port + "|)",
			"SIZE": fmt.Sprint("213 ", len(content)), "MDTM": "213 20200101000000", "DELE": "250 ok", "RNFR": "350 ok", "RNTO": "250 ok",
		}[command]
		switch {
		case reply == "":
			fmt.Fprint(conn, "150 here\r\n")
			reply = s.transfer(transfers, command, name)
		case !exists && slices.Contains([]string{"SIZE", "MDTM", "DELE", "RNFR"}, command),
			command == "RNTO" && (exists || s.refuses == name && !strings.Contains(renaming, "replaced")):
			reply = "550 no"
		case command == "DELE":
			delete(s.files, name)
		case command == "RNFR":
			renaming = name
		case command == "RNTO":
			s.files[name] = s.files[renaming]
			delete(s.files, renaming)
		}
		s.Unlock()
		fmt.Fprint(conn, reply, "\r\n")
	}
}

func (s *oddServer) transfer(transfers net.Listener, command, name string) string {
	conn, err := transfers.Accept()
	if err != nil {
		return "425 closed"
	}
	defer conn.Close()
	switch command {
	case "LIST":
		fmt.Fprint(conn, s.listing)
	case "NLST":
		for name := range s.files {
			fmt.Fprint(conn, name, "\r\n")
		}
	case "RETR":
		fmt.Fprint(conn, s.files[name][:len(s.files[name])-s.loses])
	case "STOR":
		content, _ := io.ReadAll(conn)
		s.files[name] = string(content[:len(content)-s.loses])
	}
	return "226 done"
}

func (s *oddServer) expect(t *testing.T, want map[string]string) {
	t.Helper()
	s.Lock()
	defer s.Unlock()
	if !maps.Equal(s.files, want) {
		t.Fatalf("the server has %q, want %q", s.files, want)
	}
}

func TestListingWithUnsafeNamesAndUnknownLines(t *testing.T) {
	s := &oddServer{files: map[string]string{"plain": "1", "unread": "2"}}
	for _, name := range []string{"plain", "..", "../../secret", "/etc/secret", `..\secret`, "a\rDELE plain"} {
		s.listing += "-rw-r--r--   1 0 0  1 Jan 01  2020 " + name + "\r\n"
	}
	s.listing += "unread;1  1/1  1-JAN-2020 00:00\r\n"
	r := s.runner(t, GetFTP, properties{"ignore_dotted_files": "false"})
	r.Run()
	if r.Expect("success", "1", "2"); len(r.Reports) != 4 {
		t.Errorf("want the four unsafe names reported, got %q", r.Reports)
	}
}

func TestShortDownloadIsNotTaken(t *testing.T) {
	s := &oddServer{files: map[string]string{"a": "whole"}, loses: 1}
	r := s.runner(t, GetFTP, nil)
	r.Run()
	if r.Expect("success"); !strings.Contains(fmt.Sprint(r.Reports), "sent 4 bytes") {
		t.Errorf("got %q", r.Reports)
	}
	s.expect(t, map[string]string{"a": "whole"})
}

func TestShortUploadIsSentAgain(t *testing.T) {
	s := &oddServer{files: map[string]string{}, loses: 1}
	r := s.runner(t, PutFTP, nil)
	r.Enqueue("whole", "filename", "a")
	expectOutage(t, r, "4 of the 5 bytes")
	s.Lock()
	s.loses = 0
	s.Unlock()
	r.Run()
	r.Expect("success", "whole")
	s.expect(t, map[string]string{"a": "whole"})
}

func TestShortUploadInPlaceIsNoConflictWithItself(t *testing.T) {
	s := &oddServer{files: map[string]string{}, loses: 1}
	r := s.runner(t, PutFTP, properties{"dot_rename": "false"})
	r.Enqueue("whole", "filename", "a")
	expectOutage(t, r, "4 of the 5 bytes")
	s.Lock()
	s.loses = 0
	s.Unlock()
	r.Restart()
	r.Run()
	r.Expect("success", "whole")
	s.expect(t, map[string]string{"a": "whole"})
}

func TestReplacingWhereRenamingDoesNot(t *testing.T) {
	s := &oddServer{files: map[string]string{"a": "old", "b": "old"}, refuses: "b"}
	r := s.runner(t, PutFTP, properties{"conflict_resolution": "replace"})
	r.Enqueue("new", "filename", "a")
	r.Enqueue("new", "filename", "b")
	r.Run()
	expectCauses(t, r.Collect("failure"), "550")
	s.expect(t, map[string]string{"a": "new", "b": "old"})
}
