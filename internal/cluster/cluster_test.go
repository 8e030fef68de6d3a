package cluster

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"testing"

	"penstock/internal/vault"
)

func TestChangesOfUsersOnTwoNodesAreMerged(t *testing.T) {
	parse := func(text string) (m map[string]any) {
		if err := json.Unmarshal([]byte(text), &m); err != nil {
			t.Fatal(err)
		}
		return m
	}
	merged, _ := json.Marshal(merge(
		parse(`{"users": {"a": {"role": "admin", "hash": "1"}, "b": {"role": "admin"}, "c": {"role": "viewer"}}}`),
		parse(`{"users": {"a": {"role": "admin", "hash": "2"}, "c": {"role": "admin"}, "d": {}}}`),
		parse(`{"users": {"a": {"role": "viewer", "hash": "1"}, "b": {"role": "operator"}, "e": {}}}`)))
	if want := `{"users":{"a":{"hash":"2","role":"viewer"},"d":{},"e":{}}}`; string(merged) != want {
		t.Errorf("got %s", merged)
	}
}

func TestAPassphraseThatWouldProtectNothingIsRefused(t *testing.T) {
	id, _ := newIdentity(true)
	t.Setenv(vault.KeyVariable, "set too late")
	if _, err := id.keys(); err == nil || !strings.Contains(err.Error(), "founded without") {
		t.Error(err)
	}
}

func TestOnlyNodesOfTheClusterAreAnswered(t *testing.T) {
	member := func() *peers {
		id, _ := newIdentity(true)
		k, err := id.keys()
		if err != nil {
			t.Fatal(err)
		}
		p, _ := newPeers(k)
		return p
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	const double = Question[int, int]("double")
	own, there := member(), []Member{{Address: listener.Addr().String()}}
	double.Answer(&Node{peers: own}, func(_ context.Context, n int) (int, error) { return 2 * n, nil })
	go own.serve(t.Context(), listener)
	if reply := double.ask(t.Context(), own, there, 21)[0]; reply.Value != 42 {
		t.Fatal(reply.Err)
	}
	trusting := member()
	trusting.Transport.(*http.Transport).TLSClientConfig.VerifyConnection = nil
	anonymous := &peers{Client: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}}
	for name, stranger := range map[string]*peers{"another cluster": member(), "one that trusts anybody": trusting, "no certificate": anonymous} {
		if reply := double.ask(t.Context(), stranger, there, 21)[0]; reply.Err == nil {
			t.Errorf("%s was answered", name)
		}
	}
}
