package nodes

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"penstock/internal/cluster"
	"penstock/internal/lang/units"
	"penstock/internal/live"
	"penstock/internal/server/rest"
)

type (
	clusterEntity struct {
		Cluster nodeList `json:"cluster"`
	}
	nodeList struct {
		Nodes     []node `json:"nodes"`
		Generated string `json:"generated"`
	}
	nodeEntity struct {
		Node node `json:"node"`
	}
	node struct {
		ID      string   `json:"nodeId"`
		Address string   `json:"address"`
		APIPort int      `json:"apiPort"`
		Status  string   `json:"status"`
		Roles   []string `json:"roles"`
		Started string   `json:"nodeStartTime"`
		// What it holds is left out if it does not answer.
		Queued    string      `json:"queued,omitempty"`
		FlowFiles *int64      `json:"flowFilesQueued,omitempty"`
		Bytes     *int64      `json:"bytesQueued,omitempty"`
		Events    []nodeEvent `json:"events"`
		// NiFi lacks the rest.
		Name string `json:"name"`
		URL  string `json:"url"`
		Self bool   `json:"self"`
	}
	nodeEvent struct {
		Category  string `json:"category"`
		Message   string `json:"message"`
		Timestamp string `json:"timestamp"`
	}
)

const dateTime = "01/02/2006 15:04:05 MST"

var statuses = map[string]string{"connected": "CONNECTED", "draining": "OFFLOADING", "drained": "OFFLOADED", "away": "DISCONNECTED"}

var errAlone = live.Refuse("This Penstock is no node of a cluster; start it with --etcd to make it one.")

// Routes lists the endpoints that show, drain and remove nodes.
func (c *Cluster) Routes() []rest.Route {
	const one = " /controller/cluster/nodes/{id}"
	return []rest.Route{
		rest.JSON("GET /controller/cluster", rest.Administer, "List the nodes of the cluster", c.list),
		rest.JSON("GET"+one, rest.Administer, "Get a node", func(r *rest.Request, _ *rest.None) (*nodeEntity, error) {
			return c.administer(r, func(*cluster.Admin, *cluster.Report) error { return nil })
		}),
		rest.JSON("PUT"+one, rest.Administer, "Drain a node (OFFLOADING), or let it work again (CONNECTING)", c.setStatus),
		rest.JSON("DELETE"+one, rest.Administer, "End a drained node, or forget one that is away", func(r *rest.Request, _ *rest.None) (*nodeEntity, error) {
			return c.administer(r, func(admin *cluster.Admin, node *cluster.Report) error { return admin.Remove(*node) })
		}),
	}
}

func (c *Cluster) list(r *rest.Request, _ *rest.None) (*clusterEntity, error) {
	if c.node == nil {
		return nil, errAlone
	}
	var reports []cluster.Report
	admin, err := c.node.Admin()
	if err == nil && c.node.Connected() {
		reports, _ = admin.Nodes(r.Context())
	}
	if len(reports) == 0 { // etcd is away, so they are as they were last seen
		reports = admin.Describe(r.Context(), c.All())
	}
	reply := &clusterEntity{nodeList{Generated: time.Now().Format("15:04:05 MST")}}
	for _, report := range reports {
		reply.Cluster.Nodes = append(reply.Cluster.Nodes, c.describe(report))
	}
	return reply, nil
}

func (c *Cluster) describe(report cluster.Report) node {
	n := node{
		ID: report.ID, Name: report.Name, URL: report.URL, Self: c.isSelf(report.Member), Address: report.Name,
		Status: statuses[report.State()], Started: report.Started.Format(dateTime), Roles: []string{}, Events: []nodeEvent{},
	}
	if api, err := url.Parse(report.URL); err == nil && api.Host != "" {
		n.Address = api.Hostname()
		n.APIPort, _ = strconv.Atoi(api.Port()) // it has one
	}
	if report.Primary {
		n.Roles = []string{"Primary Node"}
	}
	warn := func(message string) {
		n.Events = append(n.Events, nodeEvent{"WARNING", message, time.Now().Format(dateTime)})
	}
	if held := report.Queued; report.Err != nil {
		warn("It does not answer: " + report.Err.Error())
	} else if report.Alive {
		n.Queued, n.FlowFiles, n.Bytes = fmt.Sprintf("%d / %s", held.Count, units.FormatSize(held.Bytes)), &held.Count, &held.Bytes
	}
	if n.Self && !c.node.Connected() {
		n.Status, n.Roles = statuses["away"], []string{}
		warn("It is cut off from etcd, and shows the other nodes as it last saw them.")
	}
	return n
}

func (c *Cluster) setStatus(r *rest.Request, in *nodeEntity) (*nodeEntity, error) {
	return c.administer(r, func(admin *cluster.Admin, node *cluster.Report) error {
		draining, known := map[string]bool{"OFFLOADING": true, "CONNECTING": false}[in.Node.Status]
		if !known {
			return rest.Errorf(http.StatusBadRequest, "status takes OFFLOADING, to drain the node, or CONNECTING, to let it work again. It need not be disconnected first.")
		}
		node.Draining = draining
		return admin.Drain(node.ID, draining)
	})
}

// administer acts on the node that the path names.
func (c *Cluster) administer(r *rest.Request, act func(*cluster.Admin, *cluster.Report) error) (*nodeEntity, error) {
	if c.node == nil {
		return nil, errAlone
	}
	var report cluster.Report
	admin, err := c.node.Admin()
	if err == nil {
		if report, err = admin.Find(r.Context(), r.PathValue("id")); errors.As(err, new(*live.Refusal)) {
			return nil, rest.Errorf(http.StatusNotFound, "%w", err)
		}
	}
	if err == nil {
		err = act(admin, &report)
	}
	if err != nil && rest.StatusOf(err) == http.StatusInternalServerError {
		err = rest.Errorf(http.StatusServiceUnavailable, "%w", err)
	}
	return &nodeEntity{c.describe(report)}, err
}
