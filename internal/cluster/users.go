package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"go.etcd.io/etcd/client/v3/concurrency"

	"penstock/internal/durable"
)

// Users is a node's own file of users: a JSON object, whose members that are objects have an entry for each user.
type Users interface {
	// Exchange replaces the text, while nothing else changes it, with what exchange returns.
	Exchange(exchange func(text []byte) ([]byte, error)) error
	// Text is the file as it is now.
	Text() ([]byte, error)
}

// sharedUsersFile has the users as they last were both here and in etcd, which tells what has been changed here since.
const sharedUsersFile = "users.json"

// ShareUsers keeps a file of users the same on all nodes. Prepare runs once the file is the cluster's, on one node at a time.
func (n *Node) ShareUsers(ctx context.Context, users Users, prepare func() error) error {
	n.users = users
	s, err := n.etcd()
	if err == nil {
		_, _, err = s.read(usersKey)
	}
	if err != nil {
		if _, statErr := os.Stat(filepath.Join(n.dir, sharedUsersFile)); statErr == nil {
			return prepare()
		}
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	session, err := concurrency.NewSession(s.Client, concurrency.WithTTL(10), concurrency.WithContext(ctx))
	if err != nil {
		return unreachable(err)
	}
	defer func() { _ = session.Close() }()
	if err := concurrency.NewMutex(session, s.prefix+"starting").Lock(ctx); err != nil {
		return unreachable(err)
	}
	if err := n.mergeUsers(); err != nil {
		return err
	}
	if err := prepare(); err != nil {
		return err
	}
	return n.mergeUsers()
}

// pollUsers is needed because the command line changes the file from another process.
func (n *Node) pollUsers(ctx context.Context) {
	for rest(ctx, nil, renewal/2) {
		base, _ := os.ReadFile(filepath.Join(n.dir, sharedUsersFile))
		if text, err := n.users.Text(); err == nil && !bytes.Equal(text, base) && n.Connected() {
			n.trouble.note("a change of the users has not reached the other nodes", n.mergeUsers())
		}
	}
}

func (n *Node) mergeUsers() error {
	s, err := n.etcd()
	if err != nil {
		return err
	}
	n.mergingUsers.Lock()
	defer n.mergingUsers.Unlock()
	path := filepath.Join(n.dir, sharedUsersFile)
	base, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var merged []byte
	if err := n.users.Exchange(func(local []byte) (_ []byte, err error) {
		for err = errCondition; errors.Is(err, errCondition); {
			merged, err = n.offerUsers(s, base, local)
		}
		return merged, err
	}); err != nil || bytes.Equal(merged, base) {
		return err
	}
	return durable.WriteFile(path, merged, 0o600)
}

func (n *Node) offerUsers(s *store, base, local []byte) ([]byte, error) {
	sealed, revision, err := s.read(usersKey)
	if err != nil {
		return nil, err
	}
	merged := local
	if sealed != nil {
		theirs, err := n.keys.open(usersKey, sealed)
		if err != nil || base == nil || bytes.Equal(base, local) {
			return theirs, err
		}
		var was, ours, others map[string]any
		if err := errors.Join(json.Unmarshal(base, &was), json.Unmarshal(local, &ours), json.Unmarshal(theirs, &others)); err != nil {
			return nil, err
		}
		merged, _ = json.MarshalIndent(merge(was, ours, others), "", "  ") // of what was JSON
	}
	if response, err := s.txn(s.unchanged(usersKey, revision), s.put(usersKey, n.keys.seal(usersKey, merged))); err != nil {
		return nil, err
	} else if !response.Succeeded {
		return nil, errCondition
	}
	return merged, nil
}

// merge makes the changes from base to ours in theirs. What they have removed stays removed.
func merge(base, ours, theirs map[string]any) map[string]any {
	all := map[string]any{}
	maps.Copy(all, base)
	maps.Copy(all, ours)
	for key := range all {
		was, _ := base[key].(map[string]any)
		inner, oursIsMap := ours[key].(map[string]any)
		other, theirsIsMap := theirs[key].(map[string]any)
		switch {
		case reflect.DeepEqual(base[key], ours[key]), base[key] != nil && theirs[key] == nil:
		case ours[key] == nil:
			delete(theirs, key)
		case oursIsMap && theirsIsMap:
			theirs[key] = merge(was, inner, other)
		default:
			theirs[key] = ours[key]
		}
	}
	return theirs
}
