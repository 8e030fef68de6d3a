package editing

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/editing/form"
	"penstock/internal/server/rest"
	"penstock/internal/server/status"
)

type connectionEntity struct {
	entity
	Component          connection         `json:"component"`
	Bends              []position         `json:"bends"`
	SourceID           string             `json:"sourceId"`
	SourceGroupID      string             `json:"sourceGroupId"`
	SourceType         string             `json:"sourceType"`
	DestinationID      string             `json:"destinationId"`
	DestinationGroupID string             `json:"destinationGroupId"`
	DestinationType    string             `json:"destinationType"`
	Status             *status.Connection `json:"status"`
}

type connection struct {
	identity
	Name         *string      `json:"name"`
	Source       *connectable `json:"source"`
	Destination  *connectable `json:"destination"`
	Selected     []string     `json:"selectedRelationships,omitzero"`
	Available    []string     `json:"availableRelationships,omitzero"`
	Count        *int64       `json:"backPressureObjectThreshold"`
	Size         *string      `json:"backPressureDataSizeThreshold"`
	Expiry       *string      `json:"flowFileExpiration"`
	Prioritizers []string     `json:"prioritizers"`
	Bends        []position   `json:"bends"`
	Balance      *string      `json:"loadBalanceStrategy"`
	Attribute    *string      `json:"loadBalancePartitionAttribute"`
}

type connectable struct {
	ID      string `json:"id"`
	GroupID string `json:"groupId"`
	Type    string `json:"type"`
	Name    string `json:"name"`
	Running bool   `json:"running"`
}

const (
	prioritizerPackage = "org.apache.nifi.prioritizer."
)

var nodeKinds = []live.Kind{live.Processor, live.InputPort, live.OutputPort, live.Funnel}

// constant is NiFi's name for a kind, such as INPUT_PORT.
func constant(kind live.Kind) string {
	return strings.ToUpper(strings.ReplaceAll(string(kind), " ", "_"))
}

func (a *api) connections() resource[connection, connectionEntity] {
	return resource[connection, connectionEntity]{a, live.Connection, (*view).connection, (*edit).createConnection, (*edit).updateConnection}
}

func (a *api) connectionRoutes() []rest.Route {
	s := a.connections()
	return append(s.routes(), s.listing("connections"), s.validation())
}

// prioritizers has NiFi's class for each order of a queue.
func prioritizers() (orders, classes []string) {
	order, _ := flow.QueueSettings.Property("order")
	for _, choice := range order.Choices {
		name, class, _ := strings.Cut(choice, "|")
		orders, classes = append(orders, name), append(classes, prioritizerPackage+class)
	}
	return orders, classes
}

func end(item *live.Item) *connectable {
	return &connectable{item.UUID, item.Parent.UUID, constant(item.Kind), item.Name(), item.State() == flow.Running && len(item.Problems) == 0}
}

func (v *view) connectionOf(item *live.Item) connection {
	target := item.Targets[0]
	limits, queue := settings(flow.BackPressure, target.BackPressure), settings(flow.QueueSettings, target.Queue)
	c := connection{
		identity: v.identity(item), Name: new(target.Label), Source: end(item.From), Destination: end(item.To),
		Count: number(limits.Text("count")), Size: new(limits.Text("size")), Expiry: new(cmp.Or(queue.Text("expiry"), noTime)), Prioritizers: []string{},
		Bends:   each(target.Bends, func(at flow.Position) position { return position(at) }),
		Balance: new(flow.Balances[flow.BalanceOf(queue.Text("balance"))]), Attribute: new(queue.Text("balance_attribute")),
	}
	orders, classes := prioritizers()
	if i := slices.Index(orders, queue.Text("order")); i >= 0 && orders[i] != string(flow.FirstIn) {
		c.Prioritizers = classes[i : i+1]
	}
	if item.From.Kind == live.Processor {
		spec, _ := v.spec(item.From.Component)
		c.Selected, c.Available = shownNames(spec, item.Relationships), shownNames(spec, names(declared(item.From)))
	}
	return c
}

func (v *view) connection(item *live.Item) connectionEntity {
	c := v.connectionOf(item)
	from, to := c.Source, c.Destination
	return connectionEntity{v.entity(item), c, c.Bends, from.ID, from.GroupID, from.Type, to.ID, to.GroupID, to.Type, v.report.Connection(item)}
}

func (e *edit) createConnection(group *live.Item, given *connection) (*live.Item, error) {
	if given.Source == nil || given.Destination == nil {
		return nil, badRequest("The source and the destination of the connection must be specified.")
	}
	from, errFrom := rest.Find(e.index, given.Source.ID, nodeKinds...)
	to, errTo := rest.Find(e.index, given.Destination.ID, nodeKinds...)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return nil, err
	}
	relationships, err := selected(from, given.Selected, nil)
	if err := cmp.Or(err, e.checkWiring(group, from, to, relationships, nil)); err != nil {
		return nil, err
	}
	pin(from)
	uuid := connect(from, to, relationships, flow.Target{}, to.Path, map[string]bool{})
	e.reindex()
	return rest.Find(e.index, uuid, live.Connection)
}

func (e *edit) updateConnection(item *live.Item, in *change[connection]) (err error) {
	given, to, relationships := in.Component, item.To, item.Relationships
	if given.Source != nil && given.Source.ID != item.From.UUID {
		return badRequest("The source of a connection cannot be changed; make a new one.")
	}
	if given.Destination != nil {
		if to, err = rest.Find(e.index, given.Destination.ID, nodeKinds...); err != nil {
			return err
		}
	}
	if given.Selected != nil {
		if relationships, err = selected(item.From, given.Selected, item.Relationships); err != nil {
			return err
		}
	}
	target := item.Targets[0].Clone()
	if err := setQueue(&target, given, e.connectionOf(item)); err != nil {
		return err
	}
	if to == item.To && slices.Equal(slices.Sorted(slices.Values(relationships)), slices.Sorted(slices.Values(item.Relationships))) && reflect.DeepEqual(target.Tree(), item.Targets[0].Tree()) {
		return nil
	}
	if err := e.checkWiring(item.Parent, item.From, to, relationships, item); err != nil {
		return err
	}
	e.rewire(item, to, relationships, target)
	return nil
}

func setQueue(target *flow.Target, given *connection, shown connection) error {
	if assign(&target.Label, given.Name); given.Bends != nil && !slices.Equal(given.Bends, shown.Bends) {
		target.Bends = each(given.Bends, func(at position) flow.Position { return *rounded(at) })
	}
	var order, expiry *string
	switch {
	case given.Prioritizers == nil || slices.Equal(given.Prioritizers, shown.Prioritizers):
	case len(given.Prioritizers) > 1:
		return badRequest("A connection has one prioritizer at most; FlowFiles that it ranks alike leave in the order that they came.")
	default:
		order = new(simpleName(strings.Join(given.Prioritizers, "")))
	}
	if differs(given.Expiry, shown.Expiry) {
		if expiry = given.Expiry; isNoTime(*expiry) {
			expiry = new("")
		}
	}
	var balance *string
	if differs(given.Balance, shown.Balance) {
		balance = new(string(flow.BalanceOf(*given.Balance)))
	}
	// NiFi keeps the attribute of a connection that no longer goes by it.
	if flow.BalanceOf(*cmp.Or(given.Balance, shown.Balance)) != component.ByAttribute {
		given.Attribute = new("")
	}
	return cmp.Or(
		setSettings(flow.QueueSettings, &target.Queue, form.Values{
			{Name: "order", Text: order}, {Name: "expiry", Text: expiry}, {Name: "balance", Text: balance}, {Name: "balance_attribute", Text: given.Attribute},
		}),
		setSettings(flow.BackPressure, &target.BackPressure, form.Values{{Name: "count", Text: digits(given.Count)}, {Name: "size", Text: given.Size}}),
	)
}
