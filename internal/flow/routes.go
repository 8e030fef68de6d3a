package flow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/lang/suggest"
	"penstock/repo"
)

// connectAll follows the routes that are written in a group: its components', and those from its groups' output ports.
func (s *scope) connectAll() {
	for _, c := range s.group.Processors {
		done := s.blame(c)
		if s.parent == nil && (c.Junction == InputPort || c.Junction == OutputPort) {
			s.add(c.Line, c.Key, "only a group has ports; to run this file, name it as the file of a group in another")
		}
		for _, route := range c.Routes {
			s.nodes[c.Key].Exits[route.Relationship] = s.connect(s.name(c), s.nodes[c.Key], route)
		}
		done()
	}
	for _, g := range s.group.Groups {
		child, subject := s.children[g.Key], s.name(&g.Component)
		ports := child.ports(OutputPort)
		for _, route := range g.Routes {
			if slices.Contains(ports, route.Relationship) {
				port := child.nodes[route.Relationship]
				done := s.blame(port.Component)
				port.Exits[component.Success] = s.connect(subject, port, route)
				done()
			} else {
				s.add(route.Line, subject, "there is no output port %q; %s", route.Relationship, suggest.Hint(route.Relationship, ports))
			}
		}
		for _, port := range ports {
			node := child.nodes[port]
			if node.Exits[component.Success] != nil {
				continue
			}
			if node.Exits[component.Success] = (&Exit{Parks: true}); child.state != Disabled && node.Component.State == Running {
				done := s.blame(node.Component)
				s.add(g.Line, subject, "output port %s has no route; add routes: {%s: PROCESSOR}, or {%s: %s} to discard it", port, port, port, Drop)
				done()
			}
		}
	}
}

func (s *scope) ports(kind *component.Spec) (keys []string) {
	for _, c := range s.group.Processors {
		if c.Junction == kind {
			keys = append(keys, c.Key)
		}
	}
	return keys
}

func (s *scope) connect(subject string, from *Node, route Route) *Exit {
	exit := &Exit{}
	for _, target := range route.Targets {
		limits, _ := s.configure(BackPressure, target.BackPressure, subject, target.Line)
		queue, _ := s.configure(QueueSettings, target.Queue, subject, target.Line)
		switch to, err := s.target(target.To); {
		case target.To == Drop:
			s.add(target.Line, subject, "route %s: %s stands alone, with no other target or setting", route.Relationship, Drop)
		case err != nil:
			s.add(target.Line, subject, "route %s: %v", route.Relationship, err)
		case slices.ContainsFunc(exit.Connections, func(other Connection) bool { return other.To == to }):
			s.add(target.Line, subject, "route %s names %s twice; remove one", route.Relationship, to.Key)
		default:
			c := Connection{
				To: to, Limit: repo.Load{Count: int64(limits.Count("count")), Bytes: limits.Size("size")},
				Order: Order(queue.Text("order")), Expiry: queue.Duration("expiry"),
			}
			c.Link = s.link(subject, target.Line, queue, from, suggest.Fold(route.Relationship), c)
			exit.Connections = append(exit.Connections, c)
		}
	}
	return exit
}

// target finds what a route names: something in this group, or an input port of a group in it.
func (s *scope) target(name string) (*Node, error) {
	if to := s.nodes[name]; to != nil {
		if to.Spec == InputPort {
			return nil, fmt.Errorf("%s is an input port, which takes FlowFiles only from outside its group", name)
		} else if to.Spec != nil && to.Spec.Source {
			return nil, fmt.Errorf("%s is a %s, which takes no input", name, to.Spec.Type)
		}
		return to, nil
	}
	names := slices.Sorted(maps.Keys(s.nodes))
	for _, g := range s.group.Groups {
		child := s.children[g.Key]
		ports := child.ports(InputPort)
		switch port, inside := strings.CutPrefix(name, g.Key+"."); {
		case inside && slices.Contains(ports, port):
			return child.nodes[port], nil
		case name == g.Key && len(ports) == 1:
			return child.nodes[ports[0]], nil
		case len(ports) == 0 && (inside || name == g.Key):
			return nil, fmt.Errorf("group %s has no input port; add inputs: {NAME: PROCESSOR} to it", g.Key)
		case inside || name == g.Key:
			return nil, fmt.Errorf("a group is entered by an input port; write %s.%s", g.Key, strings.Join(ports, " or "+g.Key+"."))
		}
		names = append(names, g.Key)
	}
	if s.parent != nil && s.parent.nodes[name] != nil {
		return nil, fmt.Errorf("%s is outside this group; route to an output port, and from that to %[1]s", name)
	}
	return nil, fmt.Errorf("there is no processor %q; %s", name, suggest.Hint(name, append(names, Drop)))
}

func findPolled(nodes []*Node) {
	fed := map[*Node]bool{}
	for _, node := range nodes {
		for _, exit := range node.Exits {
			for _, c := range exit.Connections {
				fed[c.To] = fed[c.To] || c.To != node
			}
		}
	}
	for _, node := range nodes {
		node.Polled = node.Spec != nil && node.Spec.Poll != "" && !fed[node]
	}
}
