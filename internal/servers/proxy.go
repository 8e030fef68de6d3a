package servers

import (
	"context"
	"net"
	"sync"
)

// Proxy passes TCP connections on, or fails like a network. Any goroutine may use it.
type Proxy struct {
	mu        sync.Mutex
	listeners []net.Listener
	// link ends when the connections are cut.
	link context.Context
	cut  context.CancelFunc
	// stalled is closed and forgotten when a stall ends.
	stalled chan struct{}
}

func newProxy() *Proxy {
	p := &Proxy{}
	p.link, p.cut = context.WithCancel(context.Background())
	return p
}

// ProxyTo starts a proxy of its own before an address, and returns where it listens.
func ProxyTo(target string) (p *Proxy, address string, err error) {
	p, address = newProxy(), freeAddress()
	return p, address, p.forward(address, target)
}

// Cut closes all connections, and new ones as they come, until Heal.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
}

// Stall keeps connections open and accepts new ones, but passes nothing on until Heal.
func (p *Proxy) Stall() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stalled == nil {
		p.stalled = make(chan struct{})
	}
}

// Heal ends a cut or a stall. What a stall held back arrives late, even if its sender has given up.
func (p *Proxy) Heal() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.link.Err() != nil {
		p.link, p.cut = context.WithCancel(context.Background())
	}
	if p.stalled != nil {
		close(p.stalled)
		p.stalled = nil
	}
}

// Close ends the proxy for good.
func (p *Proxy) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, listener := range p.listeners {
		_ = listener.Close()
	}
	p.cut()
}

func (p *Proxy) state() (link context.Context, stalled chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.link, p.stalled
}

func (p *Proxy) forward(from, to string) error {
	listener, err := net.Listen("tcp", from)
	if err != nil {
		return err
	}
	p.listeners = append(p.listeners, listener)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, to)
		}
	}()
	return nil
}

func (p *Proxy) serve(client net.Conn, to string) {
	defer client.Close() //nolint:errcheck // the client sees any failure
	link, _ := p.state()
	ctx, end := context.WithCancel(link)
	defer end()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", to)
	if err != nil {
		return
	}
	defer server.Close() //nolint:errcheck // the server sees any failure
	go func() { p.pass(ctx, server, client); end() }()
	go func() { p.pass(ctx, client, server); end() }()
	<-ctx.Done()
}

func (p *Proxy) pass(ctx context.Context, to, from net.Conn) {
	buffer := make([]byte, 64<<10)
	for {
		n, readErr := from.Read(buffer)
		if _, stalled := p.state(); stalled != nil {
			select {
			case <-stalled:
			case <-ctx.Done():
			}
		}
		if ctx.Err() != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}
