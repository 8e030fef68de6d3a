package flow

import (
	"fmt"
	"regexp"

	"github.com/cespare/xxhash/v2"

	"penstock/component"
	"penstock/internal/lang/suggest"
)

var notInNames = regexp.MustCompile(`[^A-Za-z0-9]+`)

// link returns nil unless the connection is balanced and there is a cluster.
func (s *scope) link(subject string, line int, queue *component.Config, from *Node, relationship string, c Connection) *component.Link {
	balance := component.Balance(queue.Text("balance"))
	switch {
	case (balance == component.ByAttribute) != (queue.Text("balance_attribute") != ""):
		s.add(line, subject, "route %s: balance: %s and balance_attribute go together", relationship, component.ByAttribute)
	case balance == component.NoBalance || balance == "" || s.Cluster == "":
	case s.graph.Carrier == nil:
		s.add(line, subject, "route %s is balanced, which needs Kafka; add a valid Kafka3ConnectionService, and name it in settings: {balance_through: NAME}", relationship)
	default:
		return &component.Link{
			Name: fmt.Sprintf("penstock.%s.%.80s.%.80s.%08x", s.Cluster, notInNames.ReplaceAllString(from.ID, "-"), notInNames.ReplaceAllString(c.To.ID, "-"),
				uint32(xxhash.Sum64String(from.ID+"\x00"+relationship+"\x00"+c.To.ID))),
			Balance: balance, Attribute: queue.Text("balance_attribute"), Partitions: s.partitions, Count: c.Limit.Count, Bytes: c.Limit.Bytes,
		}
	}
	return nil
}

// OnPrimary reports whether only the primary node runs a processor with an execution setting, which may be empty.
// By default it runs those that ask a server for data, as every node would get the same.
func OnPrimary(spec *component.Spec, polled bool, execution string) bool {
	if execution == "" {
		return spec.External && polled && !spec.Local
	}
	return suggest.Fold(execution) == "primary"
}

// Balances has NiFi's name for each way to balance.
var Balances = map[component.Balance]string{
	component.NoBalance: "DO_NOT_LOAD_BALANCE", component.RoundRobin: "ROUND_ROBIN",
	component.ByAttribute: "PARTITION_BY_ATTRIBUTE", component.SingleNode: "SINGLE_NODE",
}

// BalanceOf reads either name of a way to balance. It returns other text as it is.
func BalanceOf(text string) component.Balance {
	for balance, name := range Balances {
		if folded := suggest.Fold(text); folded == suggest.Fold(name) || folded == suggest.Fold(string(balance)) {
			return balance
		}
	}
	return component.Balance(text)
}
