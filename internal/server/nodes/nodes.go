// Package nodes serves the list of a cluster's nodes, and lets a route ask all of them or hand a request to one.
package nodes

import (
	"cmp"
	"net/http"
	"slices"

	"penstock/internal/cluster"
	"penstock/internal/live"
	"penstock/internal/server/rest"
)

// Cluster is the nodes that a service answers for. A service alone is the only one of its own.
type Cluster struct {
	service *live.Service
	// node is nil for a service alone.
	node               *cluster.Node
	runOnce, terminate Call[string, struct{}]
}

// New takes a nil node for a service alone, and a nil service for routes that are only described.
func New(service *live.Service, node *cluster.Node) *Cluster {
	c := &Cluster{service: service, node: node}
	if node != nil {
		answerPings(node)
	}
	c.offerCommands()
	return c
}

// Node is nil for a service alone.
func (c *Cluster) Node() *cluster.Node { return c.node }

// Home is the node that something belongs to. It is empty on a node alone.
type Home struct {
	NodeID string `json:"clusterNodeId,omitempty"`
	// NodeName has NiFi's key for what people call a node by.
	NodeName string `json:"clusterNodeAddress,omitempty"`
}

// Here is this node.
func (c *Cluster) Here() Home {
	self := c.self()
	return Home{self.ID, self.Name}
}

func (c *Cluster) self() cluster.Member {
	if c.node == nil {
		return cluster.Member{}
	}
	members := c.node.Members()
	if at := slices.IndexFunc(members, c.isSelf); at >= 0 {
		return members[at]
	}
	return cluster.Member{ID: c.node.Self(), Name: c.node.Name()}
}

func (c *Cluster) isSelf(m cluster.Member) bool { return c.node == nil || m.ID == c.node.Self() }

// All lists the nodes by name, with those that are away.
func (c *Cluster) All() []cluster.Member {
	var members []cluster.Member
	if c.node != nil {
		members = slices.Clone(c.node.Members())
	}
	if !slices.ContainsFunc(members, c.isSelf) {
		members = append(members, c.self())
	}
	return members
}

// Named returns the node that has an id, or all for none. A node alone takes any id for its own.
func (c *Cluster) Named(id string) ([]cluster.Member, error) {
	if id == "" || c.node == nil {
		return c.All(), nil
	}
	return c.only(func(m cluster.Member) bool { return m.ID == id }, rest.Errorf(http.StatusNotFound, "The cluster has no node with id '%s'.", id))
}

// Primary returns the one node that is.
func (c *Cluster) Primary() ([]cluster.Member, error) {
	return c.only(func(m cluster.Member) bool { return m.Primary || c.node == nil }, errNoPrimary)
}

var errNoPrimary = live.Refuse("This is for the primary node, and the cluster has none at the moment; try again.")

func (c *Cluster) only(wanted func(cluster.Member) bool, otherwise error) ([]cluster.Member, error) {
	members := c.All()
	if at := slices.IndexFunc(members, wanted); at >= 0 {
		return members[at : at+1], nil
	}
	return nil, otherwise
}

// OnPrimary reports whether there is a cluster, in which only the primary runs a processor.
func (c *Cluster) OnPrimary(processor *live.Item) bool {
	return c.node != nil && processor.Node != nil && processor.Node.Primary
}

// Running returns the nodes that run a processor.
func (c *Cluster) Running(processor *live.Item) ([]cluster.Member, error) {
	if c.OnPrimary(processor) {
		return c.Primary()
	}
	return c.All(), nil
}

// CheckLeads refuses a processor of the primary's, unless this node has taken it over with its state.
func (c *Cluster) CheckLeads(processor *live.Item) error {
	if c.OnPrimary(processor) && !c.service.Engine().Leads(processor.Path) {
		return errNoPrimary
	}
	return nil
}

func (c *Cluster) offerCommands() {
	c.runOnce = Offer(c, "PUT /processors/{id}/run-status", rest.Operate, func(_ *rest.Request, path *string) (none struct{}, _ error) {
		err := c.service.Engine().RunOnce(*path)
		if item := c.service.Now().ByPath(*path); err != nil && item != nil && c.self().Draining && (item.Node.Spec.Source || item.Node.Polled) {
			return none, rest.Errorf(http.StatusNotFound, "%w", err) // there is nothing for it to do
		} else if err != nil {
			return none, live.Refuse("%v", err)
		}
		return none, nil
	})
	c.terminate = Offer(c, "DELETE /processors/{id}/threads", rest.Operate, func(_ *rest.Request, path *string) (none struct{}, _ error) {
		c.service.Engine().Terminate(*path)
		return none, nil
	})
}

// RunOnce answers a request for that, on the nodes that run the processor.
func (c *Cluster) RunOnce(r *rest.Request, processor *live.Item) error {
	members, err := c.Running(processor)
	if err != nil {
		return err
	}
	replies, err := c.runOnce.Ask(r, members, &processor.Path)
	return cmp.Or(err, replies.Incomplete("It was run"))
}

// Terminate answers a request for that on all nodes, as a former primary may still be in a step.
func (c *Cluster) Terminate(r *rest.Request, processor *live.Item) error {
	replies, err := c.terminate.Ask(r, c.All(), &processor.Path)
	return cmp.Or(err, replies.Incomplete("It was terminated"))
}
