package http

import (
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/google/uuid"

	"penstock/component"
)

const (
	contextMapRole = "HTTP context map"
	attrContext    = "http.context.identifier"
)

// ContextMap declares StandardHttpContextMap.
var ContextMap = &component.Spec{
	Type:     "StandardHttpContextMap",
	NiFi:     origins["StandardHttpContextMap"],
	Summary:  "Keeps clients waiting between HandleHttpRequest and HandleHttpResponse.",
	Tags:     []string{"http", "request", "response"},
	Provides: contextMapRole,
	Properties: []component.Property{
		{Key: "maximum_outstanding_requests", Kind: component.Count, Default: "5000", Help: "How many clients may wait. The next gets 503."},
		{Key: "request_expiration", Kind: component.Duration, Default: "1 min", Help: "How long a client waits before it gets 503. Its FlowFile goes on through the flow."},
	},
	NewService: func(config *component.Config) (any, error) {
		m := &contextMap{limit: config.Count("maximum_outstanding_requests"), expiration: config.Duration("request_expiration"), exchanges: map[string]*exchange{}}
		if m.expiration <= 0 {
			return nil, component.Invalid("request_expiration", "must be more than 0")
		}
		return m, nil
	},
}

var contextMapProperty = component.Property{
	Key: "http_context_map", Kind: component.Service, Role: contextMapRole, Required: true,
	Help: "The StandardHttpContextMap that HandleHttpRequest and HandleHttpResponse share.",
}

type contextMap struct {
	limit      int
	expiration time.Duration

	mu        sync.Mutex
	exchanges map[string]*exchange
}

// exchange is a client that waits for its reply.
type exchange struct {
	id      string
	replies chan *reply
	// claimed says that a step is answering it. It is guarded by the map's lock.
	claimed bool
}

// reply must be closed by whoever has it last.
type reply struct {
	status int
	header http.Header
	size   int64
	io.ReadCloser
}

func (m *contextMap) register() (*exchange, error) {
	x := &exchange{id: uuid.NewString(), replies: make(chan *reply, 1)}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.exchanges) >= m.limit {
		return nil, refuse(http.StatusServiceUnavailable, "too many requests are waiting; try again later")
	}
	m.exchanges[x.id] = x
	return x, nil
}

func (m *contextMap) forget(x *exchange) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.exchanges, x.id)
	if len(x.replies) > 0 {
		_ = (<-x.replies).Close()
	}
}

// claim reserves the right to answer, until deliver or unclaim.
func (m *contextMap) claim(id string) (*exchange, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	x := m.exchanges[id]
	if x == nil || x.claimed {
		return nil, errors.New("no client is waiting for this reply: it was answered already, hung up or passed request_expiration, " +
			"or its request came before a restart or through another http_context_map")
	}
	x.claimed = true
	return x, nil
}

func (m *contextMap) unclaim(x *exchange) {
	m.mu.Lock()
	defer m.mu.Unlock()
	x.claimed = false
}

func (m *contextMap) deliver(x *exchange, r *reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.exchanges[x.id] == x {
		x.replies <- r
	} else {
		_ = r.Close()
	}
}
