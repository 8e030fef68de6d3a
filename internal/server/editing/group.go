package editing

import (
	"cmp"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/server/editing/form"
	"penstock/internal/server/rest"
	"penstock/internal/server/status"
	"penstock/internal/server/versioning"
)

type groupEntity struct {
	entity
	groupSummary
	Component group         `json:"component"`
	Status    *status.Group `json:"status"`
	Versioned string        `json:"versionedFlowState,omitempty"`
}

// groupSummary is in both a group and its entity.
type groupSummary struct {
	status.Counts
	groupContexts
	InputPorts  int `json:"inputPortCount"`
	OutputPorts int `json:"outputPortCount"`
}

type groupContexts struct {
	Context *contextReference `json:"parameterContext,omitempty"`
	// Own is the context that stands for the group's own parameters.
	Own *contextReference `json:"ownParameters,omitempty"`
}

type group struct {
	identity
	groupSummary
	Name     *string `json:"name"`
	Comments *string `json:"comments"`
	// File has the group's contents, which other groups may share.
	File        string                  `json:"file,omitempty"`
	Concurrency *string                 `json:"flowfileConcurrency"`
	Outbound    *string                 `json:"flowfileOutboundPolicy"`
	Engine      *string                 `json:"executionEngine"`
	Expiry      *string                 `json:"defaultFlowFileExpiration"`
	Count       *int64                  `json:"defaultBackPressureObjectThreshold"`
	Size        *string                 `json:"defaultBackPressureDataSizeThreshold"`
	LogSuffix   *string                 `json:"logFileSuffix,omitempty"`
	Version     *versioning.Information `json:"versionControlInformation,omitempty"`
	// Settings are those of the whole flow, and only the root group has them.
	Settings *properties `json:"settings,omitempty"`
}

// contents is NiFi's FlowDTO.
type contents struct {
	Groups      []groupEntity      `json:"processGroups"`
	Processors  []processorEntity  `json:"processors"`
	InputPorts  []portEntity       `json:"inputPorts"`
	OutputPorts []portEntity       `json:"outputPorts"`
	Connections []connectionEntity `json:"connections"`
	Labels      []labelEntity      `json:"labels"`
	Funnels     []funnelEntity     `json:"funnels"`
	Remote      []struct{}         `json:"remoteProcessGroups"`
}

type breadcrumb struct {
	ID          string      `json:"id"`
	Permissions permissions `json:"permissions"`
	Own         named       `json:"breadcrumb"`
	Parent      *breadcrumb `json:"parentBreadcrumb,omitempty"`
}

type named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type canvasEntity struct {
	Permissions permissions `json:"permissions"`
	Revision    revision    `json:"revision"`
	Canvas      canvas      `json:"processGroupFlow"`
}

type canvas struct {
	identity
	groupContexts
	Breadcrumb *breadcrumb `json:"breadcrumb"`
	Flow       contents    `json:"flow"`
	Refreshed  string      `json:"lastRefreshed"`
}

func (a *api) groups() resource[group, groupEntity] {
	return resource[group, groupEntity]{a, live.Group, (*view).group, (*edit).createGroup, (*edit).updateGroup}
}

func (a *api) groupRoutes() []rest.Route {
	return append(a.groups().routesWith(a.postGroup), a.groups().listing("processGroups"),
		getItem(a, live.Group, "/flow/process-groups/{id}", "Get all that is on a group's canvas", func(v *view, item *live.Item) canvasEntity {
			c := canvas{v.identity(item), v.groupContexts(item), v.breadcrumb(item), v.contents(item.Children), clock()}
			return canvasEntity{v.permissions(rest.Administer), revision{&item.Revision}, c}
		}).WithQuery("uiOnly"),
		getItem(a, live.Group, "/flow/process-groups/{id}/breadcrumbs", "Get the groups around a group", (*view).breadcrumb),
		getItem(a, live.Group, "/process-groups/{id}/remote-process-groups", "List remote groups, of which there are none", func(*view, *live.Item) map[string][]struct{} {
			return map[string][]struct{}{"remoteProcessGroups": {}}
		}),
	)
}

func (v *view) breadcrumb(item *live.Item) *breadcrumb {
	if item == nil {
		return nil
	}
	return &breadcrumb{item.UUID, v.permissions(rest.Administer), named{item.UUID, item.Name()}, v.breadcrumb(item.Parent)}
}

func (v *view) contents(items []*live.Item) contents {
	return contents{
		v.groups().showAll(v, items), v.processors().showAll(v, items), v.inputPorts().showAll(v, items), v.outputPorts().showAll(v, items),
		v.connections().showAll(v, items), v.labels().showAll(v, items), v.funnels().showAll(v, items), []struct{}{},
	}
}

// groupContexts lets a group's own parameters stand in for a context, as that is where NiFi's clients look.
func (v *view) groupContexts(item *live.Item) groupContexts {
	contexts := groupContexts{Own: v.reference(item)}
	if context := v.contextNamed(item.Group.Context); context != nil {
		contexts.Context = v.reference(context)
	} else if len(declaredIn(item)) > 0 {
		contexts.Context = contexts.Own
	}
	return contexts
}

// defaultGroup has what every group says to NiFi's settings for groups.
func defaultGroup() group {
	limits := settings(flow.BackPressure, nil)
	return group{
		Concurrency: new("UNBOUNDED"), Outbound: new("STREAM_WHEN_AVAILABLE"), Engine: new("INHERITED"),
		Expiry: new(noTime), Count: number(limits.Text("count")), Size: new(limits.Text("size")),
	}
}

func (v *view) group(item *live.Item) groupEntity {
	g := defaultGroup()
	g.identity, g.Name, g.Comments, g.File = v.identity(item), new(item.Name()), &item.Component.Comment, item.Group.FileName
	g.groupSummary = groupSummary{v.report.Counts(item), v.groupContexts(item), len(ofKind(item.Children, live.InputPort)), len(ofKind(item.Children, live.OutputPort))}
	g.Version = v.versions.Information(v.index.Flow, item)
	if item.Parent == nil {
		f := v.settingsForm(item)
		g.Settings = &properties{Values: f.Values(), Descriptors: f.Descriptors()}
	}
	return groupEntity{v.entity(item), g.groupSummary, g, v.report.Group(item), cmp.Or(g.Version, &versioning.Information{}).State}
}

func (e *edit) createGroup(parent *live.Item, given *group) (*live.Item, error) {
	g := &flow.Group{Component: flow.Component{State: flow.Running}}
	return e.add(parent, part{live.Group, &g.Component, g}, given.Name, "group")
}

func (e *edit) updateGroup(item *live.Item, in *change[group]) error {
	given, name, usual := in.Component, in.Component.Name, defaultGroup()
	if item.Parent == nil && differs(name, new(item.Name())) {
		e.index.Flow.Name, name = *name, nil
	}
	e.describe(item, name, given.Comments, given.Position)
	return cmp.Or(
		only("flowfileConcurrency", given.Concurrency, *usual.Concurrency), only("flowfileOutboundPolicy", given.Outbound, *usual.Outbound),
		only("executionEngine", given.Engine, *usual.Engine, standard), only("defaultFlowFileExpiration", given.Expiry, *usual.Expiry),
		only("defaultBackPressureObjectThreshold", given.Count, *usual.Count), only("defaultBackPressureDataSizeThreshold", given.Size, *usual.Size),
		only("logFileSuffix", given.LogSuffix, ""), e.bindContext(item, given.Context, in.Strategy == "CURRENT_GROUP_WITH_CHILDREN"),
		e.setFlowSettings(item, given.Settings),
	)
}

func (v *view) settingsForm(root *live.Item) *form.Form {
	return &form.Form{Spec: flow.FlowSettings, Settings: v.index.Flow.Settings, Services: v.servicesOf(root), Plain: true}
}

func (e *edit) setFlowSettings(item *live.Item, given *properties) error {
	if given == nil {
		return nil
	} else if item.Parent != nil {
		return badRequest("Only the root group has settings, as they are those of the whole flow.")
	}
	f := e.settingsForm(item)
	if err := f.Apply(form.Patch{Values: given.Values, Store: e.draft.StoreSecret}); err != nil {
		return badRequest("%v", err)
	}
	e.index.Flow.Settings = f.Settings
	return nil
}

func (e *edit) bindContext(item *live.Item, given *contextReference, withChildren bool) error {
	if given == nil {
		return nil
	}
	var name string
	if given.ID != "" && given.ID != contextUUID(item) {
		context, err := rest.Find(e.index, given.ID, live.Context)
		if err != nil {
			return err
		}
		name = context.Name()
	}
	if withChildren {
		for _, inner := range ofKind(within(item), live.Group) {
			inner.Group.Context = "" // it then has that of the group around it
		}
	}
	item.Group.Context = name
	return nil
}
