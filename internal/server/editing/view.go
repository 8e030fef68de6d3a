package editing

import (
	"slices"
	"strings"
	"time"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/nifi"
	"penstock/internal/server/editing/form"
	"penstock/internal/server/rest"
	"penstock/internal/server/status"
)

// view shows one version of the flow to one request.
type view struct {
	*api
	index   *live.Index
	request *rest.Request
	report  *status.Report
	// brief leaves out what a canvas does not draw.
	brief bool

	// These are filled when they are first needed.
	scopes map[*live.Item][]form.Service
	users  map[*live.Item][]*live.Item
	uses   map[*flow.Parameter]*use
}

func (a *api) view(snapshot *live.Snapshot, r *rest.Request) *view {
	return &view{api: a, index: snapshot.Index, request: r, report: a.reporter.Read(snapshot, r), brief: flag(r, "uiOnly", false)}
}

// get makes a route that a viewer may call.
func get[Out any](a *api, path, summary string, reply func(*view) (Out, error)) rest.Route {
	return rest.JSON("GET "+path, rest.View, summary, func(r *rest.Request, _ *rest.None) (Out, error) {
		return reply(a.view(a.service.Now(), r))
	})
}

// getItem is get for the item that the path names.
func getItem[Out any](a *api, kind live.Kind, path, summary string, reply func(*view, *live.Item) Out) rest.Route {
	return get(a, path, summary, func(v *view) (none Out, _ error) {
		item, err := v.request.Find(v.index, kind)
		if err != nil {
			return none, err
		}
		return reply(v, item), nil
	})
}

type revision struct {
	Version *int64 `json:"version"`
}

type permissions struct {
	CanRead  bool `json:"canRead"`
	CanWrite bool `json:"canWrite"`
}

type position struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// entity is what surrounds each component in a reply.
type entity struct {
	ID          string            `json:"id"`
	URI         string            `json:"uri"`
	Revision    revision          `json:"revision"`
	Permissions permissions       `json:"permissions"`
	Operate     permissions       `json:"operatePermissions"`
	Position    *position         `json:"position,omitempty"`
	Bulletins   []status.Bulletin `json:"bulletins"`
}

// identity is what every component has.
type identity struct {
	ID       string    `json:"id"`
	Parent   string    `json:"parentGroupId,omitempty"`
	Position *position `json:"position,omitempty"`
	// Key is its name in the flow file.
	Key string `json:"key,omitempty"`
}

func (v *view) permissions(right rest.Right) permissions {
	return permissions{true, v.request.User.May(right)}
}

// pathOf starts the routes of a kind, as in /input-ports.
func pathOf(kind live.Kind) string { return "/" + strings.ReplaceAll(string(kind), " ", "-") + "s" }

func (v *view) uri(kind live.Kind, uuid string) string {
	return v.request.Base + pathOf(kind) + "/" + uuid
}

func (v *view) entity(item *live.Item) entity {
	e := entity{item.UUID, v.uri(item.Kind, item.UUID), revision{&item.Revision}, v.permissions(rest.Administer), v.permissions(rest.Operate), v.position(item), []status.Bulletin{}}
	if !item.Is(live.Connection, live.Context, live.Label) {
		e.Bulletins = append(e.Bulletins, v.report.Bulletins(item)...)
	}
	return e
}

func (v *view) identity(item *live.Item) identity {
	id := identity{ID: item.UUID, Position: v.position(item)}
	if item.Parent != nil {
		id.Parent = item.Parent.UUID
	}
	if item.Component != nil {
		id.Key = item.Component.Key
	}
	return id
}

func isDrawn(item *live.Item) bool {
	return item.Parent != nil && !item.Is(live.Connection, live.ControllerService)
}

// position makes one up where the file has none, as NiFi's clients count on it. The canvas lays those out itself.
func (v *view) position(item *live.Item) *position {
	switch {
	case !isDrawn(item):
		return nil
	case item.Component.Position != nil || v.brief:
		return (*position)(item.Component.Position)
	}
	const columns, width, height = 4, 450, 250
	n := slices.Index(item.Parent.Children, item)
	return &position{float64(n%columns*width + 1), float64(n/columns*height + 1)}
}

// spec returns the type of a processor or service. One that is not known declares nothing.
func (a *api) spec(c *flow.Component) (spec *component.Spec, known bool) {
	if spec, err := a.service.Registry().Lookup(c.Type); err == nil && c.Unsupported == "" {
		return spec, true
	}
	return &component.Spec{Type: c.Type}, false
}

// servicesOf lists the services that a group's components can name.
func (v *view) servicesOf(group *live.Item) []form.Service {
	if services, known := v.scopes[group]; known || group == nil {
		return services
	}
	var services []form.Service
	for _, item := range ofKind(group.Children, live.ControllerService) {
		spec, _ := v.spec(item.Component)
		services = append(services, form.Service{UUID: item.UUID, Key: item.Component.Key, Name: item.Name(), Role: spec.Provides})
	}
	for _, outer := range v.servicesOf(group.Parent) {
		if !slices.ContainsFunc(services, func(s form.Service) bool { return s.Key == outer.Key }) {
			services = append(services, outer)
		}
	}
	if v.scopes == nil {
		v.scopes = map[*live.Item][]form.Service{}
	}
	v.scopes[group] = services
	return services
}

func (v *view) form(item *live.Item) *form.Form {
	spec, known := v.spec(item.Component)
	_, err := v.service.Registry().Lookup(item.Component.Type)
	return &form.Form{
		Spec: spec, Settings: item.Component.Properties, Services: v.servicesOf(item.Parent),
		Plain: !known && err != nil && item.Component.Unsupported != "",
	}
}

type problem struct {
	Property string `json:"property,omitempty"`
	Message  string `json:"message"`
}

// validity says why a component cannot start.
type validity struct {
	Status   string    `json:"validationStatus"`
	Errors   []string  `json:"validationErrors,omitempty"`
	Problems []problem `json:"problems,omitempty"`
}

func (v *view) validity(item *live.Item) validity {
	if len(item.Problems) == 0 {
		return validity{Status: "VALID"}
	}
	f, messages := v.form(item), each(item.Problems, nifi.Masked)
	return validity{"INVALID", messages, each(messages, func(message string) problem { return problem{f.Blamed(message), message} })}
}

// properties are those of a processor or service.
type properties struct {
	Values      form.Values                `json:"properties,omitzero"`
	Descriptors map[string]form.Descriptor `json:"descriptors,omitzero"`
	Sensitive   []string                   `json:"sensitiveDynamicPropertyNames,omitzero"`
	Maps        []form.Declaration         `json:"maps,omitzero"`
	// Order, in a request, puts entries of maps in another order.
	Order      []string `json:"entryOrder,omitempty"`
	Annotation *string  `json:"annotationData,omitempty"`
	Bulletins  *string  `json:"bulletinLevel,omitempty"`
}

const bulletinLevel = "WARN"

func (v *view) properties(item *live.Item) properties {
	if v.brief && item.Kind == live.Processor {
		return properties{}
	}
	f := v.form(item)
	return properties{Values: f.Values(), Descriptors: f.Descriptors(), Sensitive: f.SensitiveEntries(), Maps: form.Maps(f.Spec), Bulletins: new(bulletinLevel)}
}

func clock() string { return time.Now().Format("15:04:05 MST") }
