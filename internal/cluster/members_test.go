//go:build integration

package cluster_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"penstock/internal/deliverytest"
	"penstock/internal/servers"
)

const mover = `# moves files
parameters: {node: }
processors:
  read: {type: GetFile, properties: {input_directory: "in-#{node}"}, routes: {success: write}}
  write: {type: PutFile, state: stopped, properties: {directory: "out-#{node}"}}
  call: {type: InvokeHTTP, state: disabled}
`

func (r *rig) count(pattern string) int {
	found, _ := filepath.Glob(r.Path(pattern))
	return len(found)
}

func (r *rig) read(name string) string {
	text, _ := os.ReadFile(r.Path(name))
	return string(text)
}

func TestNodesShareTheFlowSecretsAndUsers(t *testing.T) {
	t.Parallel()
	r := newRig(t, 3)
	a, b, c := r.nodes[0], r.nodes[1], r.nodes[2]
	for _, n := range r.nodes {
		r.Write("in-"+n.name+"/file", n.name)
	}
	r.Write("flow.yaml", mover)
	r.Write("other.yaml", "parameters: {node: }\nprocessors: {}\n")
	a.start("flow.yaml")
	b.start("other.yaml")
	c.start("other.yaml")
	r.awaitAll()
	r.await("the sum of the queues", func() bool { return b.api.Get("/flow/status").Text("controllerStatus.flowFilesQueued") == "3" })
	if r.read("other.yaml") != "parameters: {node: }\nprocessors: {}\n" || !strings.Contains(b.Output(), "differs from the cluster's flow") {
		t.Error("the file that did not seed was changed, or passed over in silence")
	}

	c.Kill()
	a.change("call", `"config": {"properties": {"Request Password": "planted-secret"}}`).Expect(200)
	var editors sync.WaitGroup
	for n, name := range map[*node]string{a: "read", b: "write"} {
		editors.Go(func() {
			for i := range 10 {
				n.change(name, fmt.Sprintf(`"config": {"comments": "%s %d"}`, name, i)).Expect(200)
			}
		})
	}
	editors.Wait()
	r.Write("n2/cluster/flow/flow.yaml", strings.Replace(r.awaitFlow(b, "read 9", "write 9"), "state: stopped, ", "", 1))
	r.await("an edit of one node's copy to start the others", func() bool { return r.count("out-n[12]/file") == 2 })

	// A node that was away starts without etcd on the flow that it had, and then takes the cluster's.
	c.proxy.Cut()
	c.start("other.yaml")
	if _, write := c.processor("write"); write.Text("component.state") != "STOPPED" {
		t.Error(write.Body)
	}
	c.proxy.Heal()
	r.await("its queued file", func() bool { return r.count("out-n3/file") == 1 })
	r.awaitFlow(c, "# moves files", "#{stored:")
	_, here := a.processor("call")
	if _, there := c.processor("call"); here.Text("revision") != there.Text("revision") || !strings.Contains(r.read("n3/secrets.json"), `"values"`) {
		t.Errorf("revisions %s and %s; secrets %s", here.Text("revision"), there.Text("revision"), r.read("n3/secrets.json"))
	}
	if stored, err := r.etcd.Control("get", "--prefix", "/").Output(); err != nil || strings.Contains(string(stored), "planted-secret") || strings.Contains(string(stored), "argon2") {
		t.Errorf("%v: %s", err, stored)
	}

	r.Run(0, "users", "logout", "admin", "--data", "n3")
	r.await("the token to end everywhere", func() bool { return a.api.Do("GET", "/flow/about", nil).Status == 401 })
	a.api.Token = b.api.Post("/access/token", url.Values{"username": {"admin"}, "password": {password}}).Body
	r.await("a new one to hold", func() bool { return a.api.Do("GET", "/flow/about", nil).Status == 200 })
}

func (r *rig) awaitFlow(n *node, texts ...string) (flow string) {
	for _, text := range texts {
		r.await(text+" on "+n.name, func() bool { flow = r.read(n.name + "/cluster/flow/flow.yaml"); return strings.Contains(flow, text) })
	}
	return flow
}

func TestANodeIsDrainedAndRemoved(t *testing.T) {
	t.Parallel()
	r := newRig(t, 2)
	a, b := r.nodes[0], r.nodes[1]
	r.Write("flow.yaml", mover)
	r.Write("in-n1/first", "1")
	r.must(os.Mkdir(r.Path("in-n2"), 0o700))
	a.start("flow.yaml")
	r.await("a primary", a.leads)
	b.start("flow.yaml")
	r.awaitAll()
	r.await("the queue", func() bool { return r.count("in-n1/*") == 0 })

	connection := b.api.Get("/process-groups/root/connections")
	b.setState("read", "STOPPED")
	b.api.Do("DELETE", "/connections/"+connection.Text("connections.0.id")+"?version="+connection.Text("connections.0.revision.version"), nil).Expect(409, "on node n1")
	b.setState("read", "RUNNING")

	for want, args := range map[string][]string{"drain it first": {"remove", "n1"}, `no node "n9"`: {"drain", "n9"}} {
		if got := r.cluster(2, args...); !strings.Contains(got, want) {
			t.Error(got)
		}
	}
	if got := r.cluster(1, "drain", "n1", "--patience", "1s") + r.cluster(2, "remove", "n1"); strings.Count(got, "still holds 1 FlowFile") != 2 {
		t.Error(got)
	}
	r.await("the other to lead", b.leads)
	r.Write("in-n1/second", "2")
	b.setState("write", "RUNNING")
	r.cluster(0, "drain", "n1")
	r.cluster(0, "remove", "n1")
	if a.Wait(0); r.count("out-n1/first") != 1 || r.count("in-n1/second") != 1 || strings.Contains(r.cluster(0, "nodes"), "n1") {
		t.Error("the node did not drain and go")
	}
}

func TestTLSPasswordsAndThePassphrase(t *testing.T) {
	t.Parallel()
	etcd, w := servers.ForTest(t, servers.StartEtcd, servers.Options{}), deliverytest.NewWorkspace(t)
	for _, args := range [][]string{{"user", "add", "root:" + servers.Password}, {"user", "grant-role", "root", "root"}, {"auth", "enable"}} {
		if said, err := etcd.Control(args...).CombinedOutput(); err != nil {
			t.Fatal(err, string(said))
		}
	}
	w.Write("flow.yaml", "processors:\n  make: {type: GenerateFlowFile, execution: primary, routes: {success: log}}\n  log: {type: LogMessage, properties: {log_message: made one}}\n")
	w.Write("bad.yaml", "processors:\n  make: {type: GenerateFlowFile}\n")
	w.Write("nosy.yaml", "parameters: {key: {env: PENSTOCK_SECRETS_KEY}}\nprocessors:\n  call: {type: InvokeHTTP, properties: {http_url: \"http://"+etcd.Addr+"\", request_username: u, request_password: \"#{key}\"}}\n")
	pem := etcd.Certificates
	run := func(flow, data string) []string {
		return []string{"run", flow, "--data", data, "--etcd", "https://" + etcd.TLSAddr, "--etcd-ca", pem.Authority, "--etcd-cert", pem.Client.Certificate, "--etcd-key", pem.Client.Key, "--etcd-user", "root"}
	}
	refused := func(want, flow string, env ...string) {
		if w.Env = env; !strings.Contains(w.Run(2, run(flow, "refused")...), want) {
			t.Errorf("no %q", want)
		}
	}
	right := []string{"PENSTOCK_ETCD_PASSWORD=" + servers.Password, "PENSTOCK_SECRETS_KEY=one passphrase"}
	refused("authentication failed", "flow.yaml", "PENSTOCK_ETCD_PASSWORD=wrong")
	refused("bad.yaml:2: make: relationship success has no route", "bad.yaml", right...)
	refused("there is no file typo.yaml", "typo.yaml", right...)
	refused("needs the environment variable PENSTOCK_SECRETS_KEY", "nosy.yaml", right...)
	first := w.Start(run("flow.yaml", "first")...)
	first.Await("the primary's work", func() bool { return strings.Contains(first.Output(), "made one") })
	refused("must be the same on every node", "flow.yaml", right[0], "PENSTOCK_SECRETS_KEY=another")
	first.Stop(0)
	w.Env = right
	if got := w.Run(2, append(run("flow.yaml", "first"), "--cluster-name", "typo")...); !strings.Contains(got, `belongs to the cluster "default"`) {
		t.Error(got)
	}
	if got := w.Run(2, "run", "flow.yaml", "--data", "first"); !strings.Contains(got, "give --etcd") {
		t.Error(got)
	}
}
