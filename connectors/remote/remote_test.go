package remote

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"penstock/component"
	"penstock/component/componenttest"
	"penstock/connectors/internal/filesys"
)

type properties = componenttest.Properties

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func merged(all ...properties) properties {
	whole := properties{}
	for _, some := range all {
		maps.Copy(whole, some)
	}
	maps.DeleteFunc(whole, func(_ string, value any) bool { return value == nil })
	return whole
}

func expectOutage(t testing.TB, r *componenttest.Runner, wants ...string) {
	t.Helper()
	err := r.TryRun()
	for _, want := range wants {
		if !component.IsOutage(err) || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want an outage with %q", err, want)
		}
	}
}

func expectCauses(t testing.TB, results []componenttest.Result, causes ...string) {
	t.Helper()
	if len(results) != len(causes) {
		t.Fatalf("got %d FlowFiles, want %d: %v", len(results), len(causes), causes)
	}
	for i, result := range results {
		if got := result.Get(component.AttrErrorMessage); !strings.Contains(got, causes[i]) {
			t.Errorf("got %q, want %q", got, causes[i])
		}
	}
}

func TestInvalidSettings(t *testing.T) {
	for _, c := range []struct {
		spec  *component.Spec
		given properties
		want  string
	}{
		{GetFTP, properties{"hostname": "ftp://files.example"}, "no scheme"},
		{GetSFTP, properties{"hostname": "files.example:22"}, "no scheme"},
		{GetFTP, properties{"remote_path": "../other"}, "leads out"},
		{GetFTP, properties{"path_filter_regex": "a"}, "search_recursively"},
		{ListSFTP, properties{"password": nil}, "private_key_path"},
		{ListSFTP, properties{"host_key_fingerprint": "MD5:00:11"}, "SHA256:"},
		{ListSFTP, properties{"ciphers_allowed": "rot13"}, "aes128-ctr"},
		{FetchSFTP, properties{"hostname": "${host}", "port": "ssh"}, "whole number"},
		{FetchSFTP, properties{"hostname": "${host}", "password": nil}, "private_key_path"},
		{PutFTP, properties{"dot_rename": "false", "conflict_resolution": "RENAME"}, "dot_rename"},
	} {
		config, err := componenttest.Configure(c.spec, merged(properties{"hostname": "files.example", "username": "u", "password": "p"}, c.given))
		if err == nil {
			_, err = c.spec.NewProcessor(config)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %v: got %v, want %q", c.spec.Type, c.given, err, c.want)
		}
	}
}

// A listing's path attribute must lead a fetch back to the same file, and no relative path out of the home directory.
func TestResolve(t *testing.T) {
	s, random := &server{protocol: ftpProtocol}, rand.New(rand.NewPCG(1, 2))
	pieces := []string{"/", "/", "..", ".", "~", "a", `\`, "\n", " "}
	for range 20000 {
		var name string
		for range random.IntN(7) {
			name += pieces[random.IntN(len(pieces))]
		}
		full, err := s.Resolve(name)
		if err != nil {
			continue
		}
		if _, inside := filesys.Below(homeDirectory, full); !inside && !strings.HasPrefix(name, "/") || strings.Contains(full, "\n") || strings.Contains(full, `/..\`) {
			t.Fatalf("%q became %q", name, full)
		}
		if again, err := s.Resolve(asWritten(full)); again != full {
			t.Fatalf("%q became %q, and then %q (%v)", name, full, again, err)
		}
	}
}
