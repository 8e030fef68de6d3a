package nodes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"penstock/internal/cluster"
	"penstock/internal/server/rest"
)

// longestCall is for a node that is alive, and searches all its provenance or drops millions.
const longestCall = 10 * time.Minute

// Call is one node's part of a route. In and Out must survive JSON.
type Call[In, Out any] struct {
	c     *Cluster
	local func(*rest.Request, *In) (Out, error)
}

// Offer lets other nodes have local answer for this one, at the pattern of the route that it is part of. It may not change its In.
func Offer[In, Out any](c *Cluster, pattern string, right rest.Right, local func(*rest.Request, *In) (Out, error)) Call[In, Out] {
	c.offer(rest.JSON(pattern, right, "", local))
	return Call[In, Out]{c, local}
}

// Each makes a route that has every node answer for itself, and merges that.
func Each[In, Part, Out any](c *Cluster, pattern string, right rest.Right, summary string,
	local func(*rest.Request, *In) (Part, error), merge func(*rest.Request, *In, Replies[Part]) (Out, error),
) rest.Route {
	call := Offer(c, pattern, right, local)
	return rest.JSON(pattern, right, summary, func(r *rest.Request, in *In) (none Out, _ error) {
		replies, err := call.Ask(r, c.All(), in)
		if err != nil {
			return none, err
		}
		return merge(r, in, replies)
	})
}

// Replies is what some nodes answered. One that does not know what was asked about is in neither list.
type Replies[Out any] struct {
	// Values has one for each of From.
	Values []Out
	From   []cluster.Member
	// Failures has a sentence for each of Failed, which names it.
	Failures []string
	Failed   []cluster.Member
}

// Note adds to Failures what one of Values says of itself.
func (r *Replies[Out]) Note(value int, problems ...string) {
	for _, problem := range problems {
		if name := r.From[value].Name; name != "" {
			problem = "node " + name + ": " + problem
		}
		r.Failures = append(r.Failures, problem)
	}
}

// Failure is all of Failures.
func (r Replies[Out]) Failure() string { return strings.Join(r.Failures, "; ") }

// Incomplete is an error if an action, of which done tells, was done only in part.
func (r Replies[Out]) Incomplete(done string) error {
	if len(r.Failures) == 0 {
		return nil
	}
	return rest.Errorf(http.StatusBadGateway, "%s on %s, but %s", done, names(r.From), r.Failure())
}

func names(members []cluster.Member) string {
	var all []string
	for _, m := range members {
		all = append(all, m.Name)
	}
	return strings.Join(all, ", ")
}

// Ask has members answer r, all at once. It is an error if none succeeds.
func (call Call[In, Out]) Ask(r *rest.Request, members []cluster.Member, in *In) (Replies[Out], error) {
	values, errs := make([]Out, len(members)), make([]error, len(members))
	var asking sync.WaitGroup
	for i, m := range members {
		if !call.c.isSelf(m) {
			asking.Go(func() { errs[i] = call.c.fetch(r, m, in, &values[i]) })
		}
	}
	if own := slices.IndexFunc(members, call.c.isSelf); own >= 0 {
		values[own], errs[own] = call.local(r, in)
	}
	asking.Wait()
	return collect(members, values, errs)
}

func (c *Cluster) fetch(r *rest.Request, m cluster.Member, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	if _, none := in.(*rest.None); none || string(body) == "null" {
		body = nil // one that is left unread would hide from the node that the caller has gone
	}
	ctx, cancel := context.WithTimeout(r.Context(), longestCall)
	defer cancel()
	limited := &rest.Request{Request: r.Clone(ctx), User: r.User, Base: r.Base}
	if r.Method == http.MethodHead {
		limited.Method = http.MethodGet
	}
	return c.send(limited, m, body, func(response *http.Response) error { return json.NewDecoder(response.Body).Decode(out) })
}

func collect[Out any](members []cluster.Member, values []Out, errs []error) (replies Replies[Out], _ error) {
	replies.Failures = []string{}
	var unknown, refusal error
	for i, m := range members {
		switch err := errs[i]; {
		case err == nil:
			replies.Values, replies.From = append(replies.Values, values[i]), append(replies.From, m)
		case rest.StatusOf(err) == http.StatusNotFound:
			unknown = err
		case errors.As(err, new(silence)):
			replies.Failures, replies.Failed = append(replies.Failures, err.Error()), append(replies.Failed, m)
		default:
			refusal = cmp.Or(refusal, err)
			replies.Failures, replies.Failed = append(replies.Failures, fmt.Sprintf("node %s: %v", m.Name, err)), append(replies.Failed, m)
		}
	}
	switch {
	case len(replies.Values) > 0:
		return replies, nil
	case refusal != nil && !slices.ContainsFunc(errs, func(err error) bool { return err.Error() != refusal.Error() }):
		return replies, refusal
	case refusal != nil:
		return replies, rest.Errorf(rest.StatusOf(refusal), "%s", replies.Failure())
	case len(replies.Failures) == 0:
		return replies, unknown
	case unknown != nil:
		return replies, rest.Errorf(http.StatusBadGateway, "%s, and the others say: %w", replies.Failure(), unknown)
	}
	return replies, rest.Errorf(http.StatusBadGateway, "%s", replies.Failure())
}
