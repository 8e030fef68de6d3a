package editing

import (
	"cmp"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/rest"
)

// postGroup creates an empty group, or imports one from a registry.
func (a *api) postGroup(r *rest.Request, in *change[group]) (none groupEntity, _ error) {
	if err := in.checkNew(live.Group); err != nil {
		return none, err
	}
	given := in.Component
	if given.Version == nil {
		return a.groups().post(r, in)
	}
	var at *flow.Position
	if given.Position != nil {
		at = &flow.Position{X: given.Position.X, Y: given.Position.Y}
	}
	uuid, err := a.versions.Import(r, r.PathValue("id"), given.Version, *cmp.Or(given.Name, new("")), at)
	return a.groups().reply(a.view(a.service.Now(), r), err, &uuid)
}
