package flow

import "penstock/component"

// Fill puts the parameters that the node sees into settings of a spec, for a component that is no part of the flow.
func (n *Node) Fill(spec *component.Spec, written []component.Setting) (settings []component.Setting, problems []*component.Problem) {
	n.scope.lending.Lock()
	defer n.scope.lending.Unlock()
	settings = n.scope.fill(spec, written, func(at component.Setting, err error) {
		problems = append(problems, &component.Problem{Key: at.Key, Err: err})
	})
	return settings, problems
}

// Service finds a service as a property of the node would.
func (n *Node) Service(name, role string) (any, error) {
	n.scope.lending.Lock()
	defer n.scope.lending.Unlock()
	service, err := n.scope.lookupService(name, role)
	if err != nil {
		return nil, err
	}
	return service.value, nil
}
