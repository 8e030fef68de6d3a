package versioning

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"penstock/internal/flow"
	"penstock/internal/lang/suggest"
	"penstock/internal/live"
	"penstock/internal/server/rest"
	"penstock/internal/versions"
)

const clientType = "penstock.GitFlowRegistryClient"

type permissions struct {
	CanRead  bool `json:"canRead"`
	CanWrite bool `json:"canWrite"`
}

type descriptor struct {
	Name        string `json:"name"`
	DisplayName string `json:"displayName"`
	Description string `json:"description"`
	Default     string `json:"defaultValue,omitempty"`
	Required    bool   `json:"required"`
	Sensitive   bool   `json:"sensitive"`
}

var descriptors = map[string]descriptor{
	"url":          {Name: "url", DisplayName: "URL", Description: "The repository: https://HOST/PATH, or the path of a bare one.", Required: true},
	"branch":       {Name: "branch", DisplayName: "Branch", Description: "The branch that has the flows.", Default: "main"},
	"username":     {Name: "username", DisplayName: "Username", Description: "The user on the server."},
	"password":     {Name: "password", DisplayName: "Password", Description: "The user's password or access token.", Sensitive: true},
	"certificates": {Name: "certificates", DisplayName: "Certificates", Description: "A PEM file of further authorities to trust."},
}

type client struct {
	ID          string                `json:"id,omitempty"`
	Name        string                `json:"name"`
	Description *string               `json:"description"`
	Type        string                `json:"type"`
	Properties  map[string]*string    `json:"properties"`
	Descriptors map[string]descriptor `json:"descriptors,omitempty"`
	Status      string                `json:"validationStatus,omitempty"`
	// BuiltIn marks the local registry, which cannot be removed.
	BuiltIn bool `json:"builtIn,omitempty"`
}

type clientEntity struct {
	ID          string      `json:"id"`
	Revision    revision    `json:"revision"`
	Permissions permissions `json:"permissions"`
	Component   client      `json:"component"`
}

type clientsEntity struct {
	Registries []clientEntity `json:"registries"`
}

type documentedType struct {
	Type        string `json:"type"`
	Description string `json:"description"`
}

type clientTypes struct {
	Types []documentedType `json:"flowRegistryClientTypes"`
}

func (a *API) clientRoutes() []rest.Route {
	return []rest.Route{
		route("GET /flow/registries", rest.View, "List the registries", a.listClients),
		route("GET /controller/registry-clients", rest.View, "List the registries", a.listClients),
		route("GET /controller/registry-clients/{id}", rest.View, "Get a registry", func(r *rest.Request, _ *rest.None) (clientEntity, error) {
			registry, err := findRegistry(a.service.Now().Flow, r.PathValue("id"))
			return describeClient(r, registry), err
		}),
		route("POST /controller/registry-clients", rest.Administer, "Add a git repository as a registry", a.addClient).Created(),
		route("PUT /controller/registry-clients/{id}", rest.Administer, "Change a registry", a.changeClient),
		route("DELETE /controller/registry-clients/{id}", rest.Administer, "Remove a registry that no group uses", a.removeClient).WithQuery("version"),
		route("GET /controller/registry-types", rest.View, "List the types of registry", func(*rest.Request, *rest.None) (clientTypes, error) {
			return clientTypes{[]documentedType{{clientType, "Keeps versions in a git repository, on disk or on any server."}}}, nil
		}),
	}
}

func registryUUID(r flow.Registry) string { return live.UUIDOf("registry", r.ID) }

// revisionOf changes with the registry, whoever changes it.
func revisionOf(r flow.Registry) int64 {
	return int64(crc32.ChecksumIEEE(fmt.Appendf(nil, "%#v", r))>>1) + 1
}

// findRegistry takes a name as well as a UUID.
func findRegistry(f *flow.Flow, id string) (flow.Registry, error) {
	for _, r := range versions.Registries(f) {
		if registryUUID(r) == id {
			return r, nil
		}
	}
	return versions.Find(f, id)
}

func texts(r *flow.Registry) map[string]*string {
	return map[string]*string{"url": &r.URL, "branch": &r.Branch, "username": &r.Username, "certificates": &r.Certificates}
}

func describeClient(r *rest.Request, registry flow.Registry) clientEntity {
	properties := texts(&registry)
	if maps.DeleteFunc(properties, func(_ string, value *string) bool { return *value == "" }); registry.Password.Secret() {
		properties["password"] = new(live.Masked)
	}
	id := registryUUID(registry)
	return clientEntity{id, revision{new(revisionOf(registry))}, permissions{true, r.User.May(rest.Administer)}, client{
		ID: id, Name: registry.Name, Description: &registry.Comment, Type: clientType, Properties: properties, Descriptors: descriptors,
		Status: "VALID", BuiltIn: registry == versions.Local,
	}}
}

func (a *API) listClients(r *rest.Request, _ *rest.None) (all clientsEntity, _ error) {
	for _, registry := range versions.Registries(a.service.Now().Flow) {
		all.Registries = append(all.Registries, describeClient(r, registry))
	}
	return all, nil
}

// configure changes what a request names. A password goes to no other address than the one that it was given for.
func configure(d *live.Draft, registry *flow.Registry, given client) error {
	before, password := *registry, new(live.Masked)
	registry.Name, registry.Comment = cmp.Or(given.Name, registry.Name), *cmp.Or(given.Description, &registry.Comment)
	for key, value := range given.Properties {
		value = cmp.Or(value, new(""))
		if field := texts(registry)[suggest.Fold(key)]; field != nil {
			*field = *value
		} else if suggest.Fold(key) == "password" {
			password = value
		} else {
			return rest.Errorf(http.StatusBadRequest, "A registry is a git repository, and has no property %q; it has %s.", key, strings.Join(slices.Sorted(maps.Keys(descriptors)), ", "))
		}
	}
	switch {
	case *password == "":
		registry.Password = flow.Parameter{}
	case *password != live.Masked:
		registry.Password = flow.Parameter{Stored: d.StoreSecret(*password)}
	case registry.Password.Secret() && registry.URL != before.URL:
		return rest.Errorf(http.StatusBadRequest, "Give the password again with a new url.")
	}
	if err := registry.Check(); err != nil {
		return rest.Errorf(http.StatusBadRequest, "%w", err)
	}
	if _, err := versions.Find(d.Flow, registry.Name); err == nil && registry.Name != before.Name {
		return live.Refuse("A registry named %s already exists.", registry.Name)
	}
	return nil
}

func (a *API) addClient(r *rest.Request, in *clientEntity) (clientEntity, error) {
	var registry flow.Registry
	_, err := a.service.Edit(r.User.Name, func(d *live.Draft) error {
		err := configure(d, &registry, in.Component)
		if registry.ID = registry.Name; slices.ContainsFunc(d.Flow.Registries, func(other flow.Registry) bool { return other.ID == registry.ID }) {
			registry.ID = uuid.NewString()
		}
		d.Flow.Registries = append(d.Flow.Registries, registry)
		return err
	})
	return describeClient(r, registry), err
}

// editClient gives change the registry that the path names, where it stands in the flow or -1, and the groups that use it.
func (a *API) editClient(r *rest.Request, given revision, change func(d *live.Draft, registry *flow.Registry, at int, users []*live.Item) error) (clientEntity, error) {
	var registry flow.Registry
	_, err := a.service.Edit(r.User.Name, func(d *live.Draft) (err error) {
		if registry, err = findRegistry(d.Flow, r.PathValue("id")); err != nil {
			return err
		}
		if err := given.check(revisionOf(registry)); err != nil {
			return err
		}
		users := slices.DeleteFunc(slices.Clone(d.Items), func(item *live.Item) bool {
			return item.Kind != live.Group || item.Group.Version == nil || cmp.Or(item.Group.Version.Registry, versions.Local.Name) != registry.Name
		})
		return change(d, &registry, slices.Index(d.Flow.Registries, registry), users)
	})
	return describeClient(r, registry), err
}

func (a *API) changeClient(r *rest.Request, in *clientEntity) (clientEntity, error) {
	return a.editClient(r, in.Revision, func(d *live.Draft, registry *flow.Registry, at int, users []*live.Item) error {
		err := configure(d, registry, in.Component)
		if at >= 0 {
			d.Flow.Registries[at] = *registry
		} else {
			d.Flow.Registries = append(d.Flow.Registries, *registry)
		}
		for _, group := range users {
			group.Group.Version.Registry = registry.Name
		}
		return err
	})
}

func (a *API) removeClient(r *rest.Request, _ *rest.None) (clientEntity, error) {
	return a.editClient(r, revisionInQuery(r), func(d *live.Draft, registry *flow.Registry, at int, users []*live.Item) error {
		if at < 0 {
			return live.Refuse("Registry %s is built in, and cannot be removed.", registry.Name)
		} else if len(users) > 0 {
			return live.Refuse("%s is under version control in %s; stop that first.", users[0].Title(), registry.Name)
		}
		d.Flow.Registries = slices.Delete(d.Flow.Registries, at, at+1)
		return nil
	})
}
