package nodes

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"penstock/internal/cluster"
	"penstock/internal/server/rest"
)

const (
	// callerHeader is trusted, as only nodes can connect to a node.
	callerHeader = "Penstock-Caller"

	// A call may take long, as long as its node answers each ping within pingPatience.
	ping         = cluster.Question[struct{}, struct{}]("ping")
	pingInterval = 500 * time.Millisecond
	pingPatience = 4 * time.Second
)

// caller is on whose behalf a node asks.
type caller struct {
	User rest.User
	Base string
	// Node is the one that is meant, which may have left its address to another.
	Node string
	// Flow is the number of the flow that the caller has seen.
	Flow int64
}

func answerPings(node *cluster.Node) {
	ping.Answer(node, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil })
}

// offer serves a route to other nodes, with the rights of their callers.
func (c *Cluster) offer(route rest.Route) {
	if c.node == nil {
		return
	}
	c.node.Handle(route.Method+" "+route.Path, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var by caller
		text, _ := base64.StdEncoding.DecodeString(r.Header.Get(callerHeader)) // or else it is no JSON
		switch {
		case json.Unmarshal(text, &by) != nil || !by.User.May(route.Right):
			http.Error(w, "The caller lacks the right to do this.", http.StatusForbidden)
		case by.Node != c.node.Self():
			http.Error(w, "another node has taken its address", http.StatusMisdirectedRequest)
		default:
			if by.Flow > c.service.Now().Number {
				_ = c.service.CatchUp() // or else it answers by the flow that it has
			}
			_ = route.Serve(w, &rest.Request{Request: r, User: by.User, Base: by.Base}) // the caller has the error
		}
	}))
}

// silence says that a node has not answered.
type silence struct{ error }

func silent(m cluster.Member, format string, args ...any) error {
	return rest.Errorf(http.StatusBadGateway, "%w", silence{fmt.Errorf("node %s "+format, append([]any{m.Name}, args...)...)})
}

// send makes a request of another node for r's user, and has read take the response.
func (c *Cluster) send(r *rest.Request, m cluster.Member, body []byte, read func(*http.Response) error) error {
	if !m.Alive {
		return silent(m, "is away")
	}
	ctx, stop := context.WithCancelCause(r.Context())
	defer stop(nil)
	go c.watch(ctx, stop, m)
	target := url.URL{Scheme: "https", Host: m.Address, Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: r.URL.RawQuery}
	request, err := http.NewRequestWithContext(ctx, r.Method, target.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	by, _ := json.Marshal(caller{r.User, r.Base, m.ID, c.service.Now().Number}) // of types that cannot fail
	request.Header.Set(callerHeader, base64.StdEncoding.EncodeToString(by))
	for _, name := range []string{"Range", "If-Range"} {
		request.Header[name] = r.Header[name]
	}
	response, err := c.node.Transport().RoundTrip(request)
	if err != nil {
		return silent(m, "does not answer: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 || response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		if err := read(response); err != nil {
			return silent(m, "broke off its answer: %w", err)
		}
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	if text = bytes.TrimSpace(text); response.StatusCode == http.StatusMisdirectedRequest {
		return silent(m, "does not answer: %s", text)
	}
	return rest.Errorf(response.StatusCode, "%s", text)
}

// watch stops a call to a node that hangs.
func (c *Cluster) watch(ctx context.Context, stop context.CancelCauseFunc, m cluster.Member) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pingInterval):
		}
		waiting, cancel := context.WithTimeout(ctx, pingPatience)
		if ping.Ask(waiting, c.node, []cluster.Member{m}, struct{}{})[0].Err != nil {
			stop(errors.New("it shows no sign of life"))
		}
		cancel()
	}
}
