package remote

import (
	"fmt"
	"testing"

	"penstock/component/componenttest"
)

var fromListing = properties{"hostname": "${ftp.remote.host}", "port": "${ftp.remote.port}", "username": "${ftp.listing.user}", "tls": "none", "password": "shared"}

func TestOneFetchForSeveralListings(t *testing.T) {
	r := componenttest.New(t, FetchFTP, merged(fromListing, properties{"completion_strategy": "Delete File"}))
	var all []*oddServer
	// The files differ in nothing but their content.
	for i, user := range []string{"u", "me@example.org"} {
		s := &oddServer{files: map[string]string{"a ü": fmt.Sprint(i)}}
		list := s.runner(t, ListFTP, properties{"username": user, "password": "shared"})
		list.Run()
		list.Restart()
		r.Forward(list.Expect("success", "")...)
		all = append(all, s)
	}
	r.Run()
	for i, fetched := range r.Expect("success", "0", "1") {
		if all[i].expect(t, map[string]string{}); fetched.Get("ftp.remote.port") != all[i].controlPort {
			t.Errorf("file %d is said to be from port %s", i, fetched.Get("ftp.remote.port"))
		}
	}
}

func TestAttributesCannotSendThePasswordElsewhere(t *testing.T) {
	listed, other, unlisted := &oddServer{}, &oddServer{}, &oddServer{}
	listed.runner(t, ListFTP, properties{"password": "shared"})
	other.runner(t, ListFTP, properties{"password": "another"})
	unlisted.runner(t, GetFTP, properties{"password": "shared"})
	r := componenttest.New(t, FetchFTP, merged(fromListing, properties{"base_directory": "."}))
	const refused = "no ListFTP of this flow"
	var causes []string
	for _, c := range []struct{ host, port, user, cause string }{
		{"127.0.0.1", other.controlPort, "u", refused},
		{"127.0.0.1", unlisted.controlPort, "u", refused},
		{"127.0.0.1", listed.controlPort, "root", refused},
		{"127.0.0.1", unlisted.controlPort, "u@127.0.0.1:" + listed.controlPort + "/", refused},
		{"", listed.controlPort, "u", "hostname is empty"},
		{"127.0.0.1", "ftp", "u", "port"},
	} {
		r.Enqueue("", "ftp.remote.host", c.host, "ftp.remote.port", c.port, "ftp.listing.user", c.user, "path", ".", "filename", "a")
		causes = append(causes, c.cause)
	}
	r.Run()
	expectCauses(t, r.Collect("failure"), causes...)
	if count := listed.connections.Load() + other.connections.Load() + unlisted.connections.Load(); count > 0 {
		t.Errorf("%d connections were made", count)
	}
}

// What was fetched before a flow was pointed elsewhere is not deleted on the new server.
func TestCompletionKeepsToItsServer(t *testing.T) {
	config, err := componenttest.Configure(FetchFTP, properties{"hostname": "new.example", "username": "u"})
	check(t, err)
	all, _, err := newAccounts(ftpProtocol, config)
	check(t, err)
	if _, err := all.admit("ftp://u@old.example:21"); err == nil {
		t.Error("the old server was taken for the new")
	}
	_, err = all.admit("ftp://u@new.example:21")
	check(t, err)
}
