package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/sasl"
)

// Config says how to reach a cluster.
type Config struct {
	Bootstrap []string
	// TLS and SASL are nil when not used.
	TLS  *tls.Config
	SASL sasl.Mechanism
	// Timeout limits one request, beyond the time that it asks the broker to wait.
	Timeout time.Duration
	// Patience is how long trouble that usually passes, such as an election, is waited out.
	Patience time.Duration
}

// Cluster keeps connections to brokers. It is safe for concurrent use.
type Cluster struct {
	Config

	mu   sync.Mutex
	idle map[string][]*conn
	// brokers are the addresses to ask for metadata, the one that last answered first.
	brokers []string
}

// New connects to nothing yet.
func New(config Config) *Cluster {
	return &Cluster{Config: config, idle: map[string][]*conn{}, brokers: config.Bootstrap}
}

// Close closes the connections that are not in use. Later calls open new ones.
func (c *Cluster) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for address := range c.idle {
		c.closeIdle(address)
	}
}

func (c *Cluster) closeIdle(address string) {
	for _, idle := range c.idle[address] {
		_ = idle.Close()
	}
	delete(c.idle, address)
}

// maxIdle is below the time after which brokers and load balancers drop a connection.
const maxIdle = 3 * time.Minute

func (c *Cluster) reuse(address string) *conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	idle := c.idle[address]
	if len(idle) == 0 || time.Since(idle[len(idle)-1].idleSince) > maxIdle {
		c.closeIdle(address)
		return nil
	}
	c.idle[address] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

var errSilent = errors.New("no answer")

// with lends f a connection, for the timeout and the time that the broker may wait.
func (c *Cluster) with(parent context.Context, address string, wait time.Duration, f func(*conn) error) (err error) {
	ctx, cancel := context.WithTimeoutCause(parent, c.Timeout+wait, fmt.Errorf("%w within %s", errSilent, c.Timeout+wait))
	defer cancel()
	broker := c.reuse(address)
	if broker == nil {
		broker, err = dial(ctx, &c.Config, address)
	}
	if err == nil {
		err = broker.until(ctx, f)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		broker.idleSince = time.Now()
		c.idle[address] = append(c.idle[address], broker)
		return nil
	}
	if parent.Err() == nil {
		c.closeIdle(address) // they are likely broken too
	}
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		err = fmt.Errorf("the connection was closed; if that goes on, check security_protocol (%w)", err)
	}
	return fmt.Errorf("broker %s: %w", address, err)
}

// withAny tries the known brokers in turn.
func (c *Cluster) withAny(ctx context.Context, f func(*conn) error) (err error) {
	c.mu.Lock()
	brokers := c.brokers
	c.mu.Unlock()
	for i, address := range brokers {
		if err = c.with(ctx, address, 0, f); err == nil {
			c.mu.Lock()
			c.brokers = slices.Concat(brokers[i:], brokers[:i])
			c.mu.Unlock()
		}
		if err == nil || ctx.Err() != nil {
			break
		}
	}
	return err
}

// learn replaces the brokers that were heard of before, so that the cluster outlives its bootstrap servers.
func (c *Cluster) learn(addresses []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	brokers := []string{c.brokers[0]}
	for _, address := range slices.Concat(c.Bootstrap, addresses) {
		if !slices.Contains(brokers, address) {
			brokers = append(brokers, address)
		}
	}
	c.brokers = brokers
}

// ask sends a request to one broker, or to any if the address is empty.
func ask[R protocol.Message](ctx context.Context, c *Cluster, address string, wait time.Duration, request protocol.Message) (response R, err error) {
	send := func(broker *conn) (err error) {
		response, err = roundTrip[R](broker, request)
		return err
	}
	if address == "" {
		err = c.withAny(ctx, send)
	} else {
		err = c.with(ctx, address, wait, send)
	}
	return response, err
}

// Retry paces the attempts at something, and says when its trouble is an outage. The zero value starts afresh.
type Retry struct {
	failures int
	since    time.Time
}

// Failed notes an attempt that failed. It returns how long to wait before the next.
func (r *Retry) Failed(err error, patience time.Duration) (pause time.Duration, outage bool) {
	if r.failures++; r.failures == 1 {
		r.since = time.Now()
	}
	var code kafka.Error
	passing := errors.As(err, &code) && code.Temporary()
	outage = time.Since(r.since) > patience || errors.Is(err, errSilent) || !passing && r.failures > 2
	if pause = 10 * time.Millisecond << min(r.failures, 7); !outage {
		pause = min(pause, 100*time.Millisecond)
	}
	return pause, outage
}

// Sleep waits, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Persist calls attempt until it succeeds or its trouble is an outage.
func (c *Cluster) Persist(ctx context.Context, attempt func() error) error {
	for retry := (Retry{}); ; {
		err := attempt()
		if err == nil {
			return nil
		}
		if pause, outage := retry.Failed(err, c.Patience); outage || !Sleep(ctx, pause) {
			return err
		}
	}
}
