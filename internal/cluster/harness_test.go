//go:build integration

package cluster_test

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"penstock/internal/deliverytest"
	"penstock/internal/server/servertest"
	"penstock/internal/servers"
)

const password = "correct horse battery"

// rig is a cluster of real processes. Each reaches etcd through a proxy of its own.
type rig struct {
	*deliverytest.Workspace
	t     *testing.T
	etcd  *servers.Etcd
	nodes []*node
	args  []string
	token string
}

type node struct {
	*deliverytest.Process
	rig        *rig
	name, etcd string
	proxy      *servers.Proxy
	api        *servertest.Client
}

func newRig(t *testing.T, count int, args ...string) *rig {
	r := &rig{Workspace: deliverytest.NewWorkspace(t), t: t, etcd: servers.ForTest(t, servers.StartEtcd, servers.Options{}), args: args}
	r.Env = []string{"MONGO_PASSWORD=" + servers.Password, "PENSTOCK_PASSWORD=" + password}
	for i := range count {
		n := &node{rig: r, name: fmt.Sprint("n", i+1)}
		var err error
		n.proxy, n.etcd, err = servers.ProxyTo(r.etcd.Addr)
		r.must(err)
		t.Cleanup(n.proxy.Close)
		r.nodes = append(r.nodes, n)
	}
	t.Cleanup(func() {
		for _, n := range r.nodes {
			if t.Failed() && n.Process != nil {
				t.Logf("%s:\n%s", n.name, n.Output())
			}
		}
	})
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) await(what string, reached func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !reached(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatal("still waiting for " + what)
		}
	}
}

func (r *rig) startAll() {
	for _, n := range r.nodes {
		n.launch("flow.yaml")
	}
	for _, n := range r.nodes {
		n.awaitAPI()
	}
	r.awaitAll()
}

func (r *rig) awaitAll() {
	r.t.Helper()
	r.await("all nodes and a primary", func() bool {
		list := r.cluster(0, "nodes")
		return strings.Count(list, "connected") == len(r.nodes) && strings.Contains(list, "primary")
	})
}

func (n *node) launch(flow string) {
	n.Process = n.rig.Start(append([]string{
		"serve", flow, "--etcd", "http://" + n.etcd, "--node-name", n.name, "--data", n.name, "--listen", "127.0.0.1:0", "--plain-http",
		"-p", "node=" + n.name,
	}, n.rig.args...)...)
}

var serving = regexp.MustCompile(`url=(\S+)`)

// awaitAPI uses the token that the first node gave.
func (n *node) awaitAPI() {
	n.Await("the API", func() bool { return serving.MatchString(n.Output()) })
	n.api = servertest.NewClient(n.rig.t, serving.FindStringSubmatch(n.Output())[1])
	if n.rig.token == "" {
		n.rig.token = n.api.Post("/access/token", url.Values{"username": {"admin"}, "password": {password}}).Body
	}
	n.api.Token = n.rig.token
}

func (n *node) start(flow string) {
	n.launch(flow)
	n.awaitAPI()
}

func (r *rig) cluster(status int, args ...string) string {
	return r.Run(status, append([]string{"cluster", "--etcd", "http://" + r.etcd.Addr}, args...)...)
}

// primary is nil if there is none.
func (r *rig) primary() *node {
	list := r.cluster(0, "nodes")
	for _, n := range r.nodes {
		if regexp.MustCompile(`(?m)^` + n.name + ` +\w+ +primary`).MatchString(list) {
			return n
		}
	}
	return nil
}

// leads goes by the node's log, which does not wait for a node that is paused.
func (n *node) leads() bool {
	log := n.Output()
	return strings.LastIndex(log, "is now the primary") > strings.LastIndex(log, "is no longer the primary")
}

// succession returns how long it takes for another node to lead.
func (r *rig) succession(old *node) time.Duration {
	r.t.Helper()
	since := time.Now()
	r.await("a new primary", func() bool {
		for _, n := range r.nodes {
			if n != old && n.leads() {
				return true
			}
		}
		return false
	})
	return time.Since(since).Round(100 * time.Millisecond)
}

// processor returns the path of one in the root group, and its entity.
func (n *node) processor(name string) (path string, entity *servertest.Reply) {
	all := n.api.Get("/process-groups/root/processors")
	for i := 0; all.At(fmt.Sprint("processors.", i)) != nil; i++ {
		if at := fmt.Sprint("processors.", i); all.Text(at+".component.name") == name {
			path = "/processors/" + all.Text(at+".id")
			return path, n.api.Get(path)
		}
	}
	n.rig.t.Fatalf("%s has no processor %s", n.name, name)
	return "", nil
}

func (n *node) change(name, component string) *servertest.Reply {
	path, entity := n.processor(name)
	return n.api.Do("PUT", path, fmt.Sprintf(`{"revision": %s, "component": {"id": %q, %s}}`, entity.Text("revision"), entity.Text("id"), component))
}

func (n *node) setState(name, state string) {
	path, entity := n.processor(name)
	n.api.Put(path+"/run-status", fmt.Sprintf(`{"revision": %s, "state": %q}`, entity.Text("revision"), state))
}
