package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	etcd "go.etcd.io/etcd/client/v3"

	"penstock/internal/lang/suggest"
	"penstock/internal/live"
	"penstock/repo"
)

// Admin lists, drains and removes nodes. It need not be one.
type Admin struct {
	store *store
	peers *peers
}

// Dial connects to a cluster from outside. Close follows it.
func Dial(where Etcd) (_ *Admin, err error) {
	a := &Admin{}
	if a.store, err = where.connect(); err != nil {
		return nil, err
	}
	var id identity
	var k *keys
	text, _, err := a.store.read(identityKey)
	if err == nil && json.Unmarshal(text, &id) != nil {
		err = fmt.Errorf("this etcd has no cluster named %s", where.Name)
	}
	if err == nil {
		k, err = id.keys()
	}
	if err == nil {
		a.peers, err = newPeers(k)
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Close follows Dial.
func (a *Admin) Close() { _ = a.store.Close() }

// Admin administers the node's own cluster.
func (n *Node) Admin() (*Admin, error) {
	s, err := n.etcd()
	return &Admin{s, n.peers}, away(err)
}

// Report is a member with what it holds. Err says why that is not known of one that is alive.
type Report struct {
	Member
	Queued repo.Load
	Err    error
	shut   bool
}

// State is one word for it.
func (r Report) State() string {
	switch {
	case !r.Alive:
		return "away"
	case r.Draining && r.shut && r.Queued.Count == 0:
		return "drained"
	case r.Draining:
		return "draining"
	default:
		return "connected"
	}
}

// Nodes lists all members.
func (a *Admin) Nodes(ctx context.Context) ([]Report, error) {
	members, err := a.store.members()
	return a.Describe(ctx, members), err
}

// Describe asks those members that are alive what they hold.
func (a *Admin) Describe(ctx context.Context, members []Member) (reports []Report) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	replies := askQueued.ask(ctx, a.peers, slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return !m.Alive }), struct{}{})
	for _, m := range members {
		report := Report{Member: m}
		if m.Alive {
			for _, q := range replies[0].Value.Queues {
				report.Queued = repo.Load{Count: report.Queued.Count + q.Count, Bytes: report.Queued.Bytes + q.Bytes}
			}
			report.Err, report.shut, replies = replies[0].Err, replies[0].Value.Shut, replies[1:]
		}
		reports = append(reports, report)
	}
	return reports
}

// Find returns the node that has a name or an id.
func (a *Admin) Find(ctx context.Context, which string) (Report, error) {
	members, err := a.store.members()
	if err != nil {
		return Report{}, err
	}
	var names []string
	for _, m := range members {
		names = append(names, m.Name)
	}
	switch members = slices.DeleteFunc(members, func(m Member) bool { return m.ID != which && m.Name != which }); len(members) {
	case 0:
		return Report{}, live.Refuse("there is no node %q; %s", which, suggest.Hint(which, names))
	case 1:
		return a.Describe(ctx, members)[0], nil
	default:
		return Report{}, live.Refuse("%d nodes are named %q; give the id", len(members), which)
	}
}

// Drain has a node take in nothing more and give up being the primary, or ends that.
func (a *Admin) Drain(id string, draining bool) error {
	operation := a.store.delete(drainingPrefix + id)
	if draining {
		operation = a.store.put(drainingPrefix+id, nil)
	}
	_, err := a.store.txn([]etcd.Cmp{etcd.Compare(etcd.Version(a.store.prefix+knownPrefix+id), ">", 0)}, operation)
	return err
}

// Remove forgets a node that is away, or ends one that is drained. Its data directory stays as it is.
func (a *Admin) Remove(node Report) error {
	if state := node.State(); node.Err != nil {
		return live.Refuse("what the node holds is not known; run this where its --cluster-advertise address can be reached, or stop it first (%v)", node.Err)
	} else if state == "draining" {
		return live.Refuse("node %s still holds %d FlowFiles; wait, or start the processors that they wait for, or retry or drop those that are parked", node.Name, node.Queued.Count)
	} else if state == "connected" {
		return live.Refuse("node %s is at work; drain it first", node.Name)
	}
	_, err := a.store.txn(nil, a.store.delete(knownPrefix+node.ID), a.store.delete(drainingPrefix+node.ID))
	return err
}
