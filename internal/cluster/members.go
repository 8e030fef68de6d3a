package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"
)

const (
	// leaseTime is how long a silent node stays a member, and the primary.
	leaseTime = 6 * time.Second
	renewal   = time.Second
	// leaseMargin is how long before etcd could end a lease that the node stops trusting it.
	leaseMargin = 500 * time.Millisecond
)

// Member is a node as etcd has it.
type Member struct {
	ID, Name string
	// Address is where other nodes reach it, and URL where people do.
	Address, URL string
	Started      time.Time

	Alive, Primary, Draining bool `json:"-"`
}

type lease struct {
	id    etcd.LeaseID
	until time.Time
}

func (l *lease) holds() bool { return l != nil && time.Now().Before(l.until) }

// holdLease keeps the node a member. Its own clock tells when it may no longer be one, even if it was paused.
func (n *Node) holdLease(ctx context.Context) {
	started := time.Now()
	for ok := true; ok; ok = rest(ctx, nil, renewal) {
		s, err := n.etcd()
		if err == nil {
			err = n.renew(s, started)
		}
		n.trouble.note("this node is cut off from the cluster; it works on what it has, but not as the primary, and takes no changes", err)
		raise(n.renewed)
	}
	if l := n.lease.Swap(nil); l.holds() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		_, _ = n.store.Load().Revoke(ctx, l.id) // or else it runs out
	}
}

func (n *Node) renew(s *store, started time.Time) error {
	ctx, cancel := context.WithTimeout(etcd.WithRequireLeader(s.Ctx()), 2*renewal)
	defer cancel()
	until := time.Now().Add(leaseTime - leaseMargin)
	if l := n.lease.Load(); l != nil {
		if _, err := s.KeepAliveOnce(ctx, l.id); err == nil {
			n.lease.Store(&lease{l.id, until})
			return nil
		} else if !errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return unreachable(err)
		}
		n.lease.Store(nil)
	}
	granted, err := s.Grant(ctx, int64(leaseTime/time.Second))
	if err != nil {
		return unreachable(err)
	}
	record, _ := json.Marshal(Member{ID: n.Self(), Name: n.options.NodeName, Address: n.options.Advertise, URL: n.options.URL, Started: started})
	joined, err := s.txn(s.unchanged(alivePrefix+n.Self(), 0), s.put(alivePrefix+n.Self(), nil, etcd.WithLease(granted.ID)), s.put(knownPrefix+n.Self(), record))
	switch {
	case err != nil:
		return err
	case joined.Succeeded:
		n.lease.Store(&lease{granted.ID, until})
	case time.Since(started) > 2*leaseTime: // until then it may be the lease of this node's last run
		return fmt.Errorf("another process has this node's id; if the data directory is a copy, remove %s from it", n.dir)
	}
	return nil
}

// Connected reports whether the node is a member now.
func (n *Node) Connected() bool { return n.lease.Load().holds() }

// Members lists the nodes by name, as they were last seen.
func (n *Node) Members() []Member { return *n.members.Load() }

func (s *store) members() ([]Member, error) {
	found, err := s.list(nodesPrefix)
	if err != nil {
		return nil, err
	}
	under := func(key string) []byte { return found[key[len(nodesPrefix):]] }
	var members []Member
	for key, record := range found {
		var m Member
		if id, known := strings.CutPrefix(nodesPrefix+key, knownPrefix); known && json.Unmarshal(record, &m) == nil {
			m.Alive, m.Draining, m.Primary = under(alivePrefix+id) != nil, under(drainingPrefix+id) != nil, string(under(primaryKey)) == id
			members = append(members, m)
		}
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return members, nil
}

func (n *Node) member() Member {
	members := n.Members()
	if at := slices.IndexFunc(members, func(m Member) bool { return m.ID == n.Self() }); at >= 0 {
		return members[at]
	}
	return Member{}
}

func (n *Node) refreshMembers() error {
	s, err := n.etcd()
	if err != nil {
		return err
	}
	n.refreshing.Lock()
	defer n.refreshing.Unlock()
	members, err := s.members()
	if err == nil {
		n.members.Store(&members)
	}
	return err
}

func (n *Node) flushWhileDraining(ctx context.Context) {
	for rest(ctx, nil, renewal/2) {
		if n.member().Draining {
			n.live.Engine().Flush()
		}
	}
}

// followMembers also drains this node, and ends it, when etcd says so.
func (n *Node) followMembers(ctx context.Context, stop func()) {
	n.onChange(ctx, nodesPrefix, func() error {
		if err := n.refreshMembers(); err != nil {
			return err
		}
		if raise(n.renewed); n.member().ID != "" {
			n.live.Engine().Drain(n.member().Draining)
			return nil
		}
		// A node that is removed loses its record and keeps its lease.
		s := n.store.Load()
		found, err := s.txn(s.unchanged(knownPrefix+n.Self(), 0), s.get(alivePrefix+n.Self()))
		if err == nil && found.Succeeded && found.Responses[0].GetResponseRange().Count > 0 {
			n.log.Info("this node has been removed from the cluster")
			stop()
		}
		return err
	})
}
