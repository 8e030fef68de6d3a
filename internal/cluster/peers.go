package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
)

func (n *Node) listen() (err error) {
	o := &n.options
	if o.Listen == "" {
		if o.Listen = "127.0.0.1:0"; !o.onLoopback() {
			return fmt.Errorf("etcd is on another machine, so say where the other nodes reach this one, such as --cluster-listen 0.0.0.0:8444")
		}
	}
	if n.listener, err = net.Listen("tcp", o.Listen); err != nil {
		return fmt.Errorf("%w; choose another address with --cluster-listen", err)
	}
	bound := n.listener.Addr().(*net.TCPAddr)
	host, _ := os.Hostname()
	if o.Advertise = cmp.Or(o.Advertise, bound.IP.String()); net.ParseIP(o.Advertise).IsUnspecified() {
		o.Advertise = host
	}
	if _, _, err := net.SplitHostPort(o.Advertise); err != nil {
		o.Advertise = net.JoinHostPort(o.Advertise, fmt.Sprint(bound.Port))
	}
	return nil
}

// peers asks other nodes, and answers them.
type peers struct {
	*http.Client
	mux *http.ServeMux
}

func newPeers(k *keys) (*peers, error) {
	config, err := k.tls()
	return &peers{mux: http.NewServeMux(), Client: &http.Client{
		Transport: &http.Transport{
			TLSClientConfig: config, DialContext: (&net.Dialer{Timeout: patience}).DialContext, TLSHandshakeTimeout: patience,
			IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: 8,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, err
}

func (p *peers) serve(ctx context.Context, listener net.Listener) {
	server := &http.Server{Handler: p.mux, ReadHeaderTimeout: patience, IdleTimeout: 2 * time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	_ = server.Serve(tls.NewListener(listener, p.Transport.(*http.Transport).TLSClientConfig)) // ends with ctx
}

// Handle answers other nodes at a pattern of http.ServeMux. Only they can connect.
func (n *Node) Handle(pattern string, handler http.Handler) { n.peers.mux.Handle(pattern, handler) }

// Transport leads to other nodes, at https://ADDRESS.
func (n *Node) Transport() http.RoundTripper { return n.peers.Transport }

// Others lists the members that are alive, but for this one.
func (n *Node) Others() (others []Member) {
	for _, m := range n.Members() {
		if m.Alive && m.ID != n.Self() {
			others = append(others, m)
		}
	}
	return others
}

// Question is something that one node can ask others.
type Question[In, Out any] string

// Answer has a node answer the question from now on.
func (q Question[In, Out]) Answer(n *Node, answer func(context.Context, In) (Out, error)) {
	n.Handle("POST /"+string(q), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		err := json.NewDecoder(r.Body).Decode(&in)
		if err == nil {
			out, err = answer(r.Context(), in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		_ = json.NewEncoder(w).Encode(out) // fails only if the other node has gone
	}))
}

// Reply is what one node answered, or why it did not.
type Reply[Out any] struct {
	Member
	Value Out
	Err   error
}

// Ask puts the question to members, all at once, until ctx ends.
func (q Question[In, Out]) Ask(ctx context.Context, n *Node, members []Member, in In) []Reply[Out] {
	return q.ask(ctx, n.peers, members, in)
}

func (q Question[In, Out]) ask(ctx context.Context, p *peers, members []Member, in In) []Reply[Out] {
	replies := make([]Reply[Out], len(members))
	body, err := json.Marshal(in)
	var asking sync.WaitGroup
	for i, m := range members {
		if replies[i].Member, replies[i].Err = m, err; err == nil {
			asking.Go(func() {
				if err := p.post(ctx, "https://"+m.Address+"/"+string(q), body, &replies[i].Value); err != nil {
					replies[i].Err = fmt.Errorf("node %s: %w", m.Name, err)
				}
			})
		}
	}
	asking.Wait()
	return replies
}

func (p *peers) post(ctx context.Context, url string, body []byte, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := p.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 4096))
		return fmt.Errorf("%s", strings.TrimSpace(string(text)))
	}
	return json.NewDecoder(response.Body).Decode(into)
}
