// Package cluster makes several Penstock processes run one flow. etcd holds the flow, the members, the
// primary's lease and shared state; the nodes speak to each other only to answer questions.
package cluster

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

// Etcd says where a cluster is.
type Etcd struct {
	Endpoints []string
	// Name lets several clusters share one etcd.
	Name                      string
	CAFile, CertFile, KeyFile string
	User, Password            string
}

// The keys of a cluster, below /penstock/NAME/.
const (
	identityKey   = "identity"
	flowKey       = "flow"
	usersKey      = "users"
	primaryKey    = "nodes/primary"
	secretsPrefix = "secrets/"
	// A node is known until it is removed, alive while it has its lease, and draining while it has that key.
	knownPrefix    = "nodes/known/"
	alivePrefix    = "nodes/alive/"
	drainingPrefix = "nodes/draining/"
	nodesPrefix    = "nodes/"
	statePrefix    = "state/"
	// The owner of a processor's state is the node whose own copy is the latest.
	ownerPrefix = "owner/"
	// A cache has its name, a slash, and then keys as the repository has them.
	cachePrefix = "cache/"
)

// patience bounds one request to etcd.
const patience = 3 * time.Second

var validName = regexp.MustCompile(`^[\w.-]{1,64}$`)

func (e Etcd) config() (config etcd.Config, err error) {
	config = etcd.Config{
		Endpoints: e.Endpoints, Username: e.User, Password: e.Password, Logger: zap.NewNop(),
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: patience,
		// gRPC would wait up to two minutes before it finds that etcd is back.
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{
			Backoff: backoff.Config{BaseDelay: 200 * time.Millisecond, Multiplier: 1.5, Jitter: 0.2, MaxDelay: 2 * time.Second}, MinConnectTimeout: patience,
		})},
	}
	if !validName.MatchString(e.Name) {
		return config, errors.New("a cluster's name has up to 64 letters, digits, dots and hyphens")
	}
	if (e.CertFile == "") != (e.KeyFile == "") {
		return config, errors.New("--etcd-cert and --etcd-key go together")
	}
	secure := e.CAFile != "" || e.CertFile != "" || slices.ContainsFunc(e.Endpoints, func(u string) bool { return strings.HasPrefix(u, "https:") })
	for _, endpoint := range e.Endpoints {
		u, err := url.Parse(endpoint)
		switch {
		case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Port() == "" || u.User != nil:
			return config, errors.New("--etcd takes URLs like https://etcd-1:2379, with commas between them")
		case u.Scheme == "http" && secure:
			return config, fmt.Errorf("%s has no TLS; write https", endpoint)
		case u.Scheme == "http" && e.User != "" && !e.onLoopback():
			return config, fmt.Errorf("%s would get the password in clear; use https", endpoint)
		case u.Scheme == "https":
			config.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
		}
	}
	if e.CAFile != "" {
		text, err := os.ReadFile(e.CAFile)
		if config.TLS.RootCAs = x509.NewCertPool(); err != nil {
			return config, err
		} else if !config.TLS.RootCAs.AppendCertsFromPEM(text) {
			return config, fmt.Errorf("%s holds no PEM certificate", e.CAFile)
		}
	}
	if e.CertFile != "" {
		own, err := tls.LoadX509KeyPair(e.CertFile, e.KeyFile)
		if err != nil {
			return config, fmt.Errorf("the certificate for etcd: %w", err)
		}
		config.TLS.Certificates = []tls.Certificate{own}
	}
	return config, nil
}

func (e Etcd) onLoopback() bool {
	for _, endpoint := range e.Endpoints {
		if u, err := url.Parse(endpoint); err != nil || u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
			return false
		}
	}
	return true
}

// store is a cluster's part of etcd.
type store struct {
	*etcd.Client
	prefix string
}

// connect asks etcd nothing, unless there is a password to present.
func (e Etcd) connect() (*store, error) {
	config, err := e.config()
	if err != nil {
		return nil, err
	}
	if e.User != "" {
		config.DialTimeout = patience
	}
	client, err := etcd.New(config)
	if err != nil {
		return nil, unreachable(err)
	}
	return &store{client, "/penstock/" + e.Name + "/"}, nil
}

// errUnreachable marks all that etcd did not do, whatever the cause.
var errUnreachable = errors.New("etcd")

func unreachable(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w does not answer; check its address, its TLS settings and that most of its members run", errUnreachable)
	}
	return fmt.Errorf("%w: %w", errUnreachable, err)
}

func (s *store) get(key string, options ...etcd.OpOption) etcd.Op {
	return etcd.OpGet(s.prefix+key, options...)
}

func (s *store) put(key string, value []byte, options ...etcd.OpOption) etcd.Op {
	return etcd.OpPut(s.prefix+key, string(value), options...)
}

func (s *store) delete(key string, options ...etcd.OpOption) etcd.Op {
	return etcd.OpDelete(s.prefix+key, options...)
}

// unchanged holds if a key was last written at a revision, or with 0, if it does not exist.
func (s *store) unchanged(key string, revision int64) []etcd.Cmp {
	return []etcd.Cmp{etcd.Compare(etcd.ModRevision(s.prefix+key), "=", revision)}
}

// txn does all of the operations if the conditions hold, or none.
func (s *store) txn(conditions []etcd.Cmp, operations ...etcd.Op) (*etcd.TxnResponse, error) {
	ctx, cancel := context.WithTimeout(etcd.WithRequireLeader(s.Ctx()), patience)
	defer cancel()
	response, err := s.Txn(ctx).If(conditions...).Then(operations...).Commit()
	if err != nil {
		return nil, unreachable(err)
	}
	return response, nil
}

// read returns a value and the revision that wrote it, or nil and 0.
func (s *store) read(key string) ([]byte, int64, error) {
	response, err := s.txn(nil, s.get(key))
	if err != nil || len(response.Responses[0].GetResponseRange().Kvs) == 0 {
		return nil, 0, err
	}
	found := response.Responses[0].GetResponseRange().Kvs[0]
	return append([]byte{}, found.Value...), found.ModRevision, nil
}

// list returns the values below a prefix, by the rest of their keys.
func (s *store) list(prefix string) (map[string][]byte, error) {
	values, end := map[string][]byte{}, etcd.GetPrefixRangeEnd(s.prefix+prefix)
	for from := prefix; ; {
		response, err := s.txn(nil, s.get(from, etcd.WithRange(end), etcd.WithLimit(5000)))
		if err != nil {
			return nil, err
		}
		page := response.Responses[0].GetResponseRange()
		for _, found := range page.Kvs {
			from = string(found.Key[len(s.prefix):]) + "\x00"
			values[string(found.Key[len(s.prefix+prefix):])] = append([]byte{}, found.Value...)
		}
		if !page.More {
			return values, nil
		}
	}
}

// etcd's default limits are 128 operations and 1.5 MB for a request.
const (
	mostOperations = 100
	mostBytes      = 1 << 20
)

var errCondition = errors.New("the condition does not hold")

// inBatches does operations in order, in as few transactions as etcd allows.
func (s *store) inBatches(conditions []etcd.Cmp, operations []etcd.Op) error {
	for len(operations) > 0 {
		count := 0
		for size := 0; count < min(len(operations), mostOperations); count++ {
			if size += len(operations[count].KeyBytes()) + len(operations[count].ValueBytes()); size > mostBytes && count > 0 {
				break
			}
		}
		if response, err := s.txn(conditions, operations[:count]...); err != nil {
			return err
		} else if !response.Succeeded {
			return errCondition
		}
		operations = operations[count:]
	}
	return nil
}

// watchTime is how long one watch is trusted. After etcd has been restored or wiped, the client
// resumes it at a revision that is yet to come, and hears nothing until then.
const watchTime = 10 * time.Second

// watch raises a signal at each change below a key, and whenever it may have missed one.
func (s *store) watch(ctx context.Context, key string, changed chan<- struct{}) {
	for ctx.Err() == nil {
		spell, end := context.WithTimeout(etcd.WithRequireLeader(ctx), watchTime)
		for range s.Watch(spell, s.prefix+key, etcd.WithPrefix(), etcd.WithCreatedNotify()) {
			raise(changed)
		}
		rest(spell, nil, time.Second)
		end()
	}
}

func signal() chan struct{} { return make(chan struct{}, 1) }

func raise(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// rest waits for a signal or a time, and reports false if ctx ended first.
func rest(ctx context.Context, signal <-chan struct{}, longest time.Duration) bool {
	select {
	case <-signal:
	case <-time.After(longest):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
