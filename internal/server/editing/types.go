package editing

import (
	"net/http"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/lang/expr"
	"penstock/internal/live"
	"penstock/internal/nifi"
	"penstock/internal/server/editing/form"
	"penstock/internal/server/rest"
	"penstock/internal/server/status"
)

type bundle struct {
	Group    string `json:"group"`
	Artifact string `json:"artifact"`
	Version  string `json:"version"`
}

// ownBundle holds the types that NiFi lacks. One that a client names is not looked at.
var ownBundle = bundle{"penstock", "penstock", status.NiFiVersion}

// typed names a type as NiFi does, and in TypeName as a flow file does.
type typed struct {
	Type     string `json:"type"`
	TypeName string `json:"typeName"`
	Bundle   bundle `json:"bundle"`
	// Missing marks a component whose type Penstock does not have.
	Missing bool `json:"extensionMissing,omitempty"`
}

// provides has the role of a service, which stands for NiFi's interfaces.
type provides struct {
	Role string  `json:"role,omitempty"`
	APIs []typed `json:"controllerServiceApis,omitempty"`
}

type documentedType struct {
	typed
	provides
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
	Notes       []string `json:"notes,omitempty"`
	Source      bool     `json:"source"`
	Restricted  bool     `json:"restricted"`
}

type definition struct {
	bundle
	documentedType
	TypeDescription  string                     `json:"typeDescription"`
	Properties       map[string]form.Definition `json:"propertyDescriptors"`
	Order            []string                   `json:"propertyOrder"`
	Maps             []form.Declaration         `json:"maps"`
	Dynamic          bool                       `json:"supportsDynamicProperties"`
	InputRequirement string                     `json:"inputRequirement,omitempty"`
	Relationships    []explained                `json:"supportedRelationships,omitempty"`
	Routes           bool                       `json:"supportsDynamicRelationships"`
	Serial           bool                       `json:"triggerSerially"`
	Writes           []explained                `json:"writesAttributes,omitempty"`
}

type explained struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Unrouted    string `json:"unrouted,omitempty"`
}

func simpleName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

func typeOf(spec *component.Spec) typed {
	if spec.NiFi == nil {
		return typed{Type: spec.Type, TypeName: spec.Type, Bundle: ownBundle}
	}
	return typed{Type: spec.NiFi.Class, TypeName: spec.Type, Bundle: bundle{"org.apache.nifi", spec.NiFi.Bundle, status.NiFiVersion}}
}

func (a *api) typed(c *flow.Component) typed {
	spec, known := a.spec(c)
	if !known {
		return typed{c.Type, simpleName(c.Type), ownBundle, true}
	}
	return typeOf(spec)
}

func providedBy(spec *component.Spec) provides {
	if spec.Provides == "" {
		return provides{}
	}
	return provides{spec.Provides, []typed{{Type: spec.Provides, Bundle: ownBundle}}}
}

func kindOf(spec *component.Spec) live.Kind {
	if spec.NewProcessor != nil {
		return live.Processor
	}
	return live.ControllerService
}

// lookup finds a type by its name, in any package.
func (a *api) lookup(class string, kind live.Kind) (*component.Spec, error) {
	name := simpleName(class)
	if spec := nifi.Lookup(a.service.Registry(), class); spec != nil {
		name = spec.Type
	}
	spec, err := a.service.Registry().Lookup(name)
	switch {
	case class == "":
		return nil, badRequest("The type of %s to create must be specified.", kind)
	case err != nil:
		return nil, badRequest("%v", err)
	case kindOf(spec) != kind:
		return nil, badRequest("%s is a %s, not a %s.", spec.Type, kindOf(spec), kind)
	}
	return spec, nil
}

func (a *api) checkType(item *live.Item, class string) error {
	own, _ := a.spec(item.Component)
	if spec, _ := a.lookup(class, item.Kind); class != "" && class != item.Component.Type && spec != own {
		return badRequest("The type of %s cannot be changed; make a new one.", item.Title())
	}
	return nil
}

func inputRequirement(spec *component.Spec) string {
	switch {
	case spec.Source:
		return "INPUT_FORBIDDEN"
	case spec.Poll != "":
		return "INPUT_ALLOWED"
	default:
		return "INPUT_REQUIRED"
	}
}

func document(spec *component.Spec) documentedType {
	return documentedType{typeOf(spec), providedBy(spec), spec.Type, spec.Summary, append([]string{}, spec.Tags...), spec.Notes, spec.Source, false}
}

func define(spec *component.Spec) definition {
	d := definition{
		bundle: typeOf(spec).Bundle, documentedType: document(spec), TypeDescription: spec.Summary, Properties: form.Definitions(spec), Maps: form.Maps(spec),
		Order:   each((&form.Form{Spec: spec}).Values(), func(value form.Value) string { return value.Name }),
		Dynamic: spec.Dynamic() != nil, Serial: !spec.Concurrent,
		Routes: slices.ContainsFunc(spec.Properties, func(p component.Property) bool { return p.Routes }),
		Relationships: each(spec.Relationships, func(r component.Relationship) explained {
			return explained{shownName(spec, r.Name), r.Help, unrouted[r.Unrouted]}
		}),
		Writes: each(spec.Writes, func(w component.WrittenAttribute) explained { return explained{Name: w.Name, Description: w.Help} }),
	}
	if kindOf(spec) == live.Processor {
		d.InputRequirement = inputRequirement(spec)
	}
	return d
}

func (a *api) typeRoutes() []rest.Route {
	types := func(path, field string, kind live.Kind) rest.Route {
		return get(a, "/flow/"+path+"-types", "List the types of "+string(kind), func(v *view) (map[string][]documentedType, error) {
			class, role := v.request.URL.Query().Get("type"), v.request.URL.Query().Get("serviceType")
			specs := slices.DeleteFunc(a.service.Registry().All(), func(spec *component.Spec) bool {
				return kindOf(spec) != kind || class != "" && simpleName(class) != spec.Type || role != "" && role != spec.Provides
			})
			return map[string][]documentedType{field: each(specs, document)}, nil
		}).WithQuery("type", "serviceType")
	}
	definitions := func(path string, kind live.Kind) rest.Route {
		return get(a, "/flow/"+path+"-definition/{group}/{artifact}/{version}/{type}", "Describe a type of "+string(kind), func(v *view) (definition, error) {
			spec, err := a.lookup(v.request.PathValue("type"), kind)
			if err != nil {
				return definition{}, rest.Errorf(http.StatusNotFound, "%v", err)
			}
			return define(spec), nil
		})
	}
	return []rest.Route{
		types("processor", "processorTypes", live.Processor), types("controller-service", "controllerServiceTypes", live.ControllerService),
		definitions("processor", live.Processor), definitions("controller-service", live.ControllerService),
		get(a, "/flow/prioritizers", "List the orders that a queue can have", func(*view) (map[string][]typed, error) {
			_, classes := prioritizers()
			return map[string][]typed{"prioritizerTypes": each(classes, func(class string) typed { return typed{Type: class, TypeName: simpleName(class), Bundle: ownBundle} })}, nil
		}),
		get(a, "/penstock/expression-functions", "List the functions of expressions", func(*view) (map[string][]expr.Signature, error) {
			return map[string][]expr.Signature{"functions": expr.Signatures()}, nil
		}),
	}
}
