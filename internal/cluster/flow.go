package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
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

// The flow is stored as its number, its mark and the edition, with blanks between. The edition is compressed
// and sealed: a flow file may hold a password.
func (n *Node) encode(e *live.Edition) ([]byte, error) {
	text, _ := json.Marshal(e) // of types that cannot fail
	value := append(fmt.Appendf(nil, "%d %s ", e.Number, e.Mark), n.keys.seal(flowKey, zstd.EncodeTo(nil, text))...)
	if len(value) > mostBytes+mostBytes/4 {
		return nil, live.Refuse("The flow is too large for etcd: compressed, it may have %d KB.", (mostBytes+mostBytes/4)>>10)
	}
	return value, nil
}

// storedFlow is an edition as etcd has it. Its revision is 0 if there is none.
type storedFlow struct {
	number, revision int64
	mark             string
	sealed           []byte
}

func (s *store) flow() (f storedFlow, err error) {
	value, revision, err := s.read(flowKey)
	if parts := bytes.SplitN(value, []byte(" "), 3); len(parts) == 3 {
		f.number, _ = strconv.ParseInt(string(parts[0]), 10, 64)
		f.mark, f.sealed = string(parts[1]), parts[2]
	}
	f.revision = revision
	return f, err
}

// runs reports whether the stored flow is the one that this node runs under a number.
func (n *Node) runs(f storedFlow, number int64) bool {
	return f.revision != 0 && f.number == number && f.mark == n.own.Edition.Mark
}

func (n *Node) decode(s *store, f storedFlow) (e *live.Edition, err error) {
	text, err := n.keys.open(flowKey, f.sealed)
	if err == nil {
		text, err = zstd.DecodeTo(nil, text)
	}
	if err == nil {
		err = json.Unmarshal(text, &e)
	}
	if err != nil {
		return nil, err
	}
	secrets, err := s.list(secretsPrefix)
	if err != nil {
		return nil, err
	}
	e.Secrets = map[string]string{}
	for key, sealed := range secrets {
		plain, err := n.keys.open(secretsPrefix+key, sealed)
		if err != nil {
			return nil, err
		}
		e.Secrets[key] = string(plain)
	}
	return e, nil
}

// Later implements live.Cluster. It gives this node's flow to a cluster that has none, or has fallen back to an
// earlier one: etcd was restored, or was wiped and then seeded by a node that had been away.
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
	switch stored, err := s.flow(); {
	case err != nil || n.runs(stored, number):
		return nil, away(err)
	// A first edition has no mark, and that of a node which lost the race to seed may have any number.
	case stored.revision == 0 || n.own.Edition.Mark != "" && stored.number < n.own.Edition.Number:
		return n.seed(s, stored.revision)
	default:
		e, err := n.decode(s, stored)
		return e, away(err)
	}
}

func (n *Node) seed(s *store, revision int64) (_ *live.Edition, err error) {
	e := *n.own.Edition
	if e.Secrets, err = n.live.Vault().All(); err != nil {
		return nil, err
	}
	if e.Revisions == nil {
		e.Revisions = map[string]int64{}
	}
	if err := n.write(s, &e, revision, nil); err == nil {
		if n.own.Edition.Mark == "" {
			n.log.Info("the cluster had no flow, and now has this node's")
		} else {
			n.log.Warn("etcd had lost the cluster's latest flow, and now has this node's; if it was not wiped or restored, --etcd names the wrong one")
		}
		return nil, n.Keep(&e)
	} else if !errors.Is(err, live.ErrOvertaken) {
		return nil, err
	}
	return n.Later(n.own.Edition.Number)
}

// write stores what an edition needs, and then switches to it if the flow is still at a revision.
func (n *Node) write(s *store, e *live.Edition, revision int64, fresh []string) error {
	e.Mark = cmp.Or(e.Mark, rand.Text()[:10])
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
	stored, err := s.flow()
	if err != nil {
		return away(err)
	} else if !n.runs(stored, proposal.Before.Number) {
		return live.ErrOvertaken
	}
	if err := n.checkNothingIsLeft(proposal); err != nil {
		return err
	}
	return n.write(s, e, stored.revision, proposal.Fresh)
}

func (n *Node) catchUp() error {
	err := n.live.CatchUp()
	if !errors.Is(err, errAway) {
		n.trouble.note("this node does not follow the cluster's flow", err)
		n.astray.Store(errors.As(err, new(*live.Refusal)))
	}
	return err
}

// onChange calls act at each change below a key, now and then without one, and soon after it has failed.
func (n *Node) onChange(ctx context.Context, key string, act func() error) {
	s, err := n.etcd()
	for ; err != nil; s, err = n.etcd() {
		if !rest(ctx, nil, time.Second) {
			return
		}
	}
	changed := signal()
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { s.watch(ctx, key, changed) })
	for pause := time.Duration(0); rest(ctx, changed, pause); {
		if pause = time.Hour; act() != nil {
			pause = time.Second
		}
	}
}
