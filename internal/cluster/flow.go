package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"

	"penstock/internal/live"
)

// errAway refuses a change on a node that is cut off.
var errAway = live.Refuse("The flow cannot be changed on this node now")

func away(err error) error {
	if errors.Is(err, errUnreachable) {
		return fmt.Errorf("%w: %w", errAway, err)
	}
	return err
}

func isDenial(err error) bool {
	return errors.Is(err, rpctypes.ErrAuthFailed) || errors.Is(err, rpctypes.ErrPermissionDenied) || errors.Is(err, rpctypes.ErrUserEmpty)
}

// The flow is stored as its number, a blank, and the edition, compressed and sealed: a flow file may hold a password.
func (n *Node) encode(e *live.Edition) ([]byte, error) {
	text, _ := json.Marshal(e) // of types that cannot fail
	value := append(fmt.Appendf(nil, "%d ", e.Number), n.keys.seal(flowKey, s2.EncodeBetter(nil, text))...)
	if len(value) > mostBytes+mostBytes/4 {
		return nil, live.Refuse("The flow is too large for etcd: compressed, it may have %d KB.", (mostBytes+mostBytes/4)>>10)
	}
	return value, nil
}

// edition returns the cluster's if its number is above after, and the revision that wrote it, which is 0 if there is none.
func (n *Node) edition(s *store, after int64) (e *live.Edition, revision int64, err error) {
	value, revision, err := s.read(flowKey)
	digits, sealed, _ := strings.Cut(string(value), " ")
	if number, _ := strconv.ParseInt(digits, 10, 64); err != nil || number <= after {
		return nil, revision, err
	}
	text, err := n.keys.open(flowKey, []byte(sealed))
	if err == nil {
		text, err = s2.Decode(nil, text)
	}
	if err == nil {
		err = json.Unmarshal(text, &e)
	}
	if err != nil {
		return nil, 0, err
	}
	secrets, err := s.list(secretsPrefix)
	if err != nil {
		return nil, 0, err
	}
	e.Secrets = map[string]string{}
	for key, sealed := range secrets {
		plain, err := n.keys.open(secretsPrefix+key, sealed)
		if err != nil {
			return nil, 0, err
		}
		e.Secrets[key] = string(plain)
	}
	return e, revision, nil
}

// Later implements live.Cluster. It seeds a cluster that has no flow, or has lost it, with this node's.
func (n *Node) Later(number int64) (*live.Edition, error) {
	s, err := n.etcd()
	if err != nil {
		return nil, away(err)
	}
	text, _, err := s.read(identityKey)
	if err == nil && text == nil {
		text, err = n.found(s)
	}
	if err != nil {
		return nil, away(err)
	}
	if theirs := (identity{}); json.Unmarshal(text, &theirs) != nil || theirs.ID != n.ID() {
		return nil, live.Refuse("The data directory belongs to another cluster than the one at %s in this etcd. To join that one, remove %s; the queues are kept.", s.prefix, n.dir)
	}
	// A first edition has no revisions, and that of a node which lost the race to seed may have any number.
	if n.own.Edition.Revisions == nil {
		number = 0
	}
	e, revision, err := n.edition(s, number)
	if err == nil && revision == 0 {
		return n.seed(s)
	}
	return e, away(err)
}

func (n *Node) seed(s *store) (_ *live.Edition, err error) {
	e := *n.own.Edition
	if e.Secrets, err = n.live.Vault().All(); err != nil {
		return nil, err
	}
	if e.Revisions == nil {
		e.Revisions = map[string]int64{}
	}
	if err := n.write(s, &e, 0, nil); err == nil {
		n.log.Info("the cluster had no flow, and now has this node's")
		return nil, n.Keep(&e)
	} else if !errors.Is(err, live.ErrOvertaken) {
		return nil, err
	}
	return n.Later(n.own.Edition.Number)
}

// write stores what an edition needs, and then switches to it if the flow is still at a revision.
func (n *Node) write(s *store, e *live.Edition, revision int64, fresh []string) error {
	value, err := n.encode(e)
	if err != nil {
		return err
	}
	var operations []etcd.Op
	for key, secret := range e.Secrets {
		operations = append(operations, s.put(secretsPrefix+key, n.keys.seal(secretsPrefix+key, []byte(secret))))
	}
	for _, id := range fresh {
		operations = append(operations, s.delete(stateOf(id), etcd.WithPrefix()), s.delete(ownerPrefix+id))
	}
	err = s.inBatches(s.unchanged(flowKey, revision), append(operations, s.put(flowKey, value)))
	if errors.Is(err, errCondition) {
		return live.ErrOvertaken
	}
	return away(err)
}

// Publish implements live.Cluster.
func (n *Node) Publish(e *live.Edition, proposal live.Proposal) error {
	s, err := n.etcd()
	if err != nil {
		return away(err)
	}
	later, revision, err := n.edition(s, proposal.Before.Number)
	if err != nil {
		return away(err)
	} else if later != nil || revision == 0 {
		return live.ErrOvertaken
	}
	if err := n.checkNothingIsLeft(proposal); err != nil {
		return err
	}
	return n.write(s, e, revision, proposal.Fresh)
}

func (n *Node) followFlow(ctx context.Context) {
	n.onChange(ctx, flowKey, time.Hour, func() error {
		err := n.live.CatchUp()
		if !errors.Is(err, errAway) {
			n.trouble.note("this node does not follow the cluster's flow", err)
		}
		return err
	})
}

// onChange calls act at each change below a key, after an interval without one, and soon after it has failed.
func (n *Node) onChange(ctx context.Context, key string, interval time.Duration, act func() error) {
	s, err := n.etcd()
	for ; err != nil; s, err = n.etcd() {
		if !rest(ctx, nil, time.Second) {
			return
		}
	}
	changed := signal()
	go s.watch(ctx, key, changed)
	for pause := time.Duration(0); rest(ctx, changed, pause); {
		if pause = interval; act() != nil {
			pause = time.Second
		}
	}
}
