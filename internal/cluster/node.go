package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"penstock/internal/durable"
	"penstock/internal/live"
)

// Options say how to be a node.
type Options struct {
	Etcd
	// NodeName is for people. Listen is where other nodes are answered, and Advertise what they dial, if that differs.
	NodeName, Listen, Advertise string
	// URL is where the node serves the API, if it does.
	URL string
}

// Node is this process as a member of a cluster.
type Node struct {
	options Options
	dir     string
	log     *slog.Logger
	own     membership
	keys    *keys
	// store is nil until etcd has taken the password.
	store atomic.Pointer[store]
	live  *live.Service

	listener     net.Listener
	peers        *peers
	users        Users
	mergingUsers sync.Mutex
	lags         lags

	lease      atomic.Pointer[lease]
	members    atomic.Pointer[[]Member]
	refreshing sync.Mutex
	// renewed is raised when the lease is, or is gone.
	renewed chan struct{}
	// astray says that the node cannot run the cluster's flow.
	astray  atomic.Bool
	trouble troubles
}

// membership is what a node keeps of its cluster, so that it can start while etcd is away.
type membership struct {
	Node, Cluster string
	Identity      identity
	Edition       *live.Edition
}

const folder, membershipFile = "cluster", "membership.json"

// IsMember reports whether a data directory is that of a node.
func IsMember(dataDir string) bool {
	_, err := os.Stat(filepath.Join(dataDir, folder, membershipFile))
	return err == nil
}

// Open opens the flow as the cluster has it. The flow file of options only seeds an empty cluster.
// A node that has been a member starts even if etcd does not answer; another waits for it.
func Open(ctx context.Context, options Options, flow live.Options) (_ *Node, err error) {
	n := &Node{options: options, dir: filepath.Join(flow.DataDir, folder), log: cmp.Or(flow.Log, slog.New(slog.DiscardHandler)), renewed: signal()}
	n.trouble.log = n.log
	n.members.Store(&[]Member{})
	if _, err := options.config(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, n.Close())
		}
	}()
	if err := n.listen(); err != nil {
		return nil, err
	}
	seed := flow.Path
	if err := n.findMembership(ctx, flow); err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	n.options.NodeName = cmp.Or(options.NodeName, fmt.Sprintf("%s-%.4s", host, n.Self()))
	flow.Path, flow.Cluster, flow.First = filepath.Join(n.dir, "flow", live.MainFile), n, n.own.Edition
	if n.live, err = live.Open(ctx, flow); err != nil {
		if bad, is := errors.AsType[*live.Unusable](err); is && n.own.Edition.Revisions == nil {
			bad.Path = seed
		}
		return nil, err
	}
	if err := n.live.CatchUp(); err == nil && n.refreshMembers() == nil {
		n.live.Engine().Drain(n.member().Draining)
	} else if err != nil && !errors.Is(err, errAway) {
		return nil, err
	}
	n.log.Info("this node runs the cluster's flow; to change that in an editor, edit this copy of it", "file", flow.Path, "node", n.options.NodeName)
	if text, err := os.ReadFile(seed); err == nil && string(text) != string(n.live.Now().Flow.Sources[flow.Path]) {
		n.log.Warn("this file differs from the cluster's flow, and is not used; to apply it, copy it over the node's copy", "file", seed)
	}
	if n.peers, err = newPeers(n.keys); err != nil {
		return nil, err
	}
	askQueued.Answer(n, n.queued)
	return n, nil
}

func (n *Node) findMembership(ctx context.Context, seed live.Options) error {
	path := filepath.Join(n.dir, membershipFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		n.own.Node, n.own.Cluster = uuid.NewString(), n.options.Name
		for err = n.firstContact(seed); errors.Is(err, errUnreachable) && !isDenial(err); err = n.firstContact(seed) {
			if n.trouble.note("waiting to join the cluster", err); !rest(ctx, nil, time.Second) {
				break
			}
		}
		return err
	}
	if err == nil {
		err = json.Unmarshal(text, &n.own)
	}
	if err != nil || n.own.Edition == nil {
		return errors.Join(fmt.Errorf("%s cannot be read; remove it to join anew, which keeps the queues", path), err)
	}
	// Under another name it would find no cluster, and found a twin with a second primary.
	if n.own.Cluster != n.options.Name {
		return fmt.Errorf("the data directory belongs to the cluster %q; give that as --cluster-name, or remove %s to join another, which keeps the queues", n.own.Cluster, n.dir)
	}
	n.keys, err = n.own.Identity.keys()
	return err
}

func (n *Node) firstContact(seed live.Options) error {
	s, err := n.etcd()
	if err != nil {
		return err
	}
	var first *live.Edition
	text, _, err := s.read(identityKey)
	if err == nil && text == nil {
		// A seed that is no flow must not leave a cluster behind.
		if first, err = live.FirstEdition(seed); err == nil {
			if n.own.Identity, err = newIdentity(n.options.onLoopback()); err == nil {
				text, err = n.found(s)
			}
		}
	}
	if err != nil {
		return err
	}
	n.own.Identity = identity{}
	if err := json.Unmarshal(text, &n.own.Identity); err != nil {
		return fmt.Errorf("%s%s is not Penstock's: %w", s.prefix, identityKey, err)
	}
	if n.keys, err = n.own.Identity.keys(); err != nil {
		return err
	}
	switch stored, failed := s.flow(); {
	case failed != nil:
		err = failed
	case stored.revision != 0:
		n.own.Edition, err = n.decode(s, stored)
	case first != nil:
		n.own.Edition = first
	default:
		n.own.Edition, err = live.FirstEdition(seed)
	}
	return err
}

// found gives an empty cluster this node's identity, and returns the one that it then has.
func (n *Node) found(s *store) ([]byte, error) {
	text, _ := json.Marshal(n.own.Identity) // of types that cannot fail
	if _, err := s.txn(s.unchanged(identityKey, 0), s.put(identityKey, text)); err != nil {
		return nil, err
	}
	text, _, err := s.read(identityKey)
	return text, err
}

func (n *Node) etcd() (*store, error) {
	if s := n.store.Load(); s != nil {
		return s, nil
	}
	s, err := n.options.connect()
	if err == nil && !n.store.CompareAndSwap(nil, s) {
		_ = s.Close()
	}
	return n.store.Load(), err
}

// Keep implements live.Cluster.
func (n *Node) Keep(e *live.Edition) error {
	n.own.Edition = e
	text, _ := json.Marshal(n.own) // of types that cannot fail
	return durable.WriteFile(filepath.Join(n.dir, membershipFile), text, 0o600)
}

// ID implements live.Cluster.
func (n *Node) ID() string { return n.own.Identity.ID }

// Self is this node's id among the Members.
func (n *Node) Self() string { return n.own.Node }

// Name is what people call this node.
func (n *Node) Name() string { return n.options.NodeName }

// Live is the flow.
func (n *Node) Live() *live.Service { return n.live }

// Run runs the flow as a member until ctx ends, the data directory fails or the node is removed.
func (n *Node) Run(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// The duties outlast the flow, so that the primary hands over all that it has done.
	duty, release := context.WithCancel(context.WithoutCancel(ctx))
	var leased, duties sync.WaitGroup
	holding, letGo := context.WithCancel(context.WithoutCancel(ctx))
	leased.Go(func() { n.holdLease(holding) })
	duties.Go(func() { n.lead(duty) })
	duties.Go(func() { n.onChange(ctx, flowKey, n.catchUp) })
	duties.Go(func() { n.followMembers(ctx, stop) })
	duties.Go(func() { n.flushWhileDraining(ctx) })
	if n.users != nil {
		duties.Go(func() { n.onChange(ctx, usersKey, n.mergeUsers) })
		duties.Go(func() { n.pollUsers(ctx) })
	}
	duties.Go(func() { n.peers.serve(ctx, n.listener) })
	n.live.Run(ctx)
	stop()
	release()
	duties.Wait()
	letGo()
	leased.Wait()
}

// Close follows Run.
func (n *Node) Close() (err error) {
	if n.live != nil {
		err = n.live.Close()
	}
	if n.listener != nil {
		_ = n.listener.Close()
	}
	if s := n.store.Load(); s != nil {
		_ = s.Close()
	}
	return err
}

// troubles logs each kind of trouble when it begins or changes, and when it ends.
type troubles struct {
	log *slog.Logger
	mu  sync.Mutex
	now map[string]string
}

func (t *troubles) note(what string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case err == nil && t.now[what] != "":
		delete(t.now, what)
		t.log.Info("no longer so: " + what)
	case err != nil && t.now[what] != err.Error():
		if t.now == nil {
			t.now = map[string]string{}
		}
		t.now[what] = err.Error()
		t.log.Warn(what, "error", err)
	}
}
