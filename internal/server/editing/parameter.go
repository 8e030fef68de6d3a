package editing

import (
	"cmp"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/nifi"
	"penstock/internal/server/editing/form"
	"penstock/internal/server/rest"
)

type parameterEntity struct {
	CanWrite  bool      `json:"canWrite"`
	Parameter parameter `json:"parameter"`
}

type parameter struct {
	Name        string            `json:"name"`
	Description *string           `json:"description"`
	Sensitive   *bool             `json:"sensitive"`
	Value       *string           `json:"value"`
	Removed     bool              `json:"valueRemoved,omitempty"`
	Inherited   bool              `json:"inherited"`
	Context     *contextReference `json:"parameterContext,omitempty"`
	Users       []userEntity      `json:"referencingComponents"`
	Assets      []any             `json:"referencedAssets,omitempty"`
	Stamp       string            `json:"secretStamp,omitempty"`
	// Source says where a value comes from that is not in the flow or its vault.
	Provided bool   `json:"provided"`
	Source   string `json:"source,omitempty"`
}

// declaredIn lists the parameters of a context, or a group's own. Those beside a group's file hide those in it.
func declaredIn(holder *live.Item) (all []*flow.Parameter) {
	for _, list := range listsOf(holder) {
		for i, p := range *list {
			if !slices.ContainsFunc(all, func(other *flow.Parameter) bool { return other.Name == p.Name }) {
				all = append(all, &(*list)[i])
			}
		}
	}
	return all
}

// listsOf returns where a holder's parameters are. Changes go to the first.
func listsOf(holder *live.Item) []*[]flow.Parameter {
	switch {
	case holder.Kind == live.Context:
		return []*[]flow.Parameter{&holder.Context.Parameters}
	case holder.Group.File != "":
		return []*[]flow.Parameter{&holder.Group.Arguments, &holder.Group.Parameters}
	default:
		return []*[]flow.Parameter{&holder.Group.Parameters}
	}
}

// use is who uses a parameter.
type use struct {
	items []*live.Item
	// sensitive says that a sensitive property does, and plain that one does which takes no secret.
	sensitive, plain bool
}

func (v *view) useOf(p *flow.Parameter) *use {
	if v.uses == nil {
		v.uses = map[*flow.Parameter]*use{}
		for _, group := range ofKind(v.index.Items, live.Group) {
			v.findUses(group)
		}
	}
	return cmp.Or(v.uses[p], &use{})
}

func (v *view) findUses(group *live.Item) {
	// visible has, for each name, the parameters that have it, the nearest first.
	visible := map[string][]*flow.Parameter{}
	for around := group; around != nil; around = around.Parent {
		for _, holder := range v.lineage(v.contextNamed(around.Group.Context), []*live.Item{around}) {
			for _, p := range declaredIn(holder) {
				visible[p.Name] = append(visible[p.Name], p)
			}
		}
	}
	for _, item := range ofKind(group.Children, live.Processor, live.ControllerService) {
		spec, _ := v.spec(item.Component)
		for _, setting := range slices.Concat(item.Component.Properties, item.Component.Timing) {
			p, _ := spec.Property(setting.Key)
			v.noteUses(item, setting, cmp.Or(p, &component.Property{}), visible, map[*flow.Parameter]bool{})
		}
	}
}

func (v *view) noteUses(item *live.Item, setting component.Setting, by *component.Property, visible map[string][]*flow.Parameter, seen map[*flow.Parameter]bool) {
	for _, entry := range setting.Entries {
		v.noteUses(item, entry, by, visible, seen)
	}
	for _, name := range flow.References(setting.Value) {
		for _, p := range visible[name] {
			if !seen[p] {
				seen[p], v.uses[p] = true, cmp.Or(v.uses[p], &use{})
				u := v.uses[p]
				u.sensitive, u.plain = u.sensitive || by.Sensitive, u.plain || !by.Sensitive && !by.TakesSecrets
				if !slices.Contains(u.items, item) {
					u.items = append(u.items, item)
				}
				v.noteUses(item, component.Setting{Value: p.Value}, by, visible, seen)
			}
			if !p.Unset && !slices.Contains(flow.References(p.Value), name) {
				break
			}
		}
	}
}

// parameter masks a plain value too if it ends up in a sensitive property.
func (v *view) parameter(holder *live.Item, p *flow.Parameter) parameter {
	u := v.useOf(p)
	shown := parameter{
		Name: p.Name, Description: new(p.Comment), Sensitive: new(p.Secret() || u.sensitive), Context: v.reference(holder),
		Users: each(u.items, func(item *live.Item) userEntity { return v.user(item, constant(item.Kind)) }),
	}
	value, overridden := v.service.Options().Overrides[strings.TrimPrefix(holder.Key+"."+p.Name, ".")]
	switch {
	case overridden:
		shown.Source = "--param"
	case p.Env != "":
		shown.Source = "environment variable " + p.Env
	case p.File != "":
		shown.Source = "file " + p.File
	case p.Stored != "":
		shown.Stamp = form.Stamp(p.Stored)
	default:
		value = p.Value
	}
	if shown.Provided = shown.Source != ""; *shown.Sensitive {
		value = form.Mask
	} else {
		value = nifi.Masked(value)
	}
	if overridden || !p.Unset {
		shown.Value = &value
	}
	return shown
}

func (v *view) parameters(holder *live.Item, withInherited bool) []parameterEntity {
	all, holders, seen := []parameterEntity{}, []*live.Item{holder}, map[string]bool{}
	if withInherited && holder.Kind == live.Context {
		holders = v.lineage(holder, nil)
	}
	for _, from := range holders {
		for _, p := range declaredIn(from) {
			if !seen[p.Name] {
				shown := v.parameter(from, p)
				shown.Inherited, seen[p.Name] = from != holder, true
				all = append(all, parameterEntity{v.request.User.May(rest.Administer), shown})
			}
		}
	}
	return all
}

// setParameters changes those that are given. One that has only a name is deleted.
func (e *edit) setParameters(holder *live.Item, given []parameterEntity) error {
	written, shown, uses := map[string]flow.Parameter{}, map[string]parameter{}, map[string]use{}
	for _, p := range declaredIn(holder) {
		written[p.Name], shown[p.Name], uses[p.Name] = *p, e.parameter(holder, p), *e.useOf(p)
	}
	lists := listsOf(holder)
	for _, entity := range given {
		in := entity.Parameter
		is := func(p flow.Parameter) bool { return p.Name == in.Name }
		if in.Inherited {
			continue
		}
		if in.Description == nil && in.Sensitive == nil && in.Value == nil && !in.Removed && in.Assets == nil {
			for _, list := range lists {
				if slices.ContainsFunc(*list, is) {
					*list = slices.DeleteFunc(*list, is)
					break
				}
			}
			continue
		}
		before, exists := written[in.Name]
		if !exists {
			before = flow.Parameter{Name: in.Name, Unset: true}
		}
		in, err := withSecrets(in, before, shown[in.Name], uses[in.Name])
		if err != nil {
			return err
		}
		after, err := e.changedParameter(before, in, shown[in.Name])
		switch i := slices.IndexFunc(*lists[0], is); {
		case err != nil:
			return err
		case exists && after == before:
		case i >= 0:
			(*lists[0])[i] = after
		default:
			*lists[0] = append(*lists[0], after)
		}
	}
	return nil
}

// withSecrets makes sensitive what NiFi's clients take for plain: a connection string, or a URL with a password.
func withSecrets(given parameter, before flow.Parameter, shown parameter, u use) (parameter, error) {
	if !differs(given.Value, shown.Value) || *given.Value == form.Mask {
		return given, nil
	}
	value, err := form.Unmasked(*given.Value, before.Value)
	if err != nil {
		return given, badRequest("Parameter %s %v.", given.Name, err)
	}
	// A secret is taken as it is, so a value with expressions or parameters cannot become one.
	hasPassword := !u.plain && nifi.Masked(value) != value && !strings.Contains(value, "${") && flow.References(value) == nil
	if given.Value = &value; hasPassword || u.sensitive && strings.Contains(value, "://") {
		given.Sensitive = new(true)
	}
	return given, nil
}

func (e *edit) changedParameter(p flow.Parameter, given, shown parameter) (flow.Parameter, error) {
	assign(&p.Comment, given.Description)
	wasSensitive := shown.Sensitive != nil && *shown.Sensitive
	sensitive := wasSensitive || given.Sensitive != nil && *given.Sensitive
	value := given.Value
	switch {
	case shown.Name == "" && (!slices.Equal(flow.References("#{"+p.Name+"}"), []string{p.Name}) || p.Name == "" || strings.HasPrefix(p.Name, flow.StoredPrefix)):
		return p, badRequest("%q cannot be the name of a parameter, since #{...} could not refer to it.", p.Name)
	case len(given.Assets) > 0:
		return p, badRequest("Penstock has no assets; give parameter %s the path of a file.", p.Name)
	case wasSensitive && differs(given.Sensitive, new(true)):
		return p, live.Refuse("Parameter %s is sensitive, and stays so; send sensitive: true, or delete it first.", p.Name)
	case given.Removed && value == nil:
		return flow.Parameter{Name: p.Name, Comment: p.Comment, Unset: true, Sensitive: sensitive}, nil
	case !differs(value, shown.Value) && sensitive == wasSensitive:
		return p, nil
	case sensitive && value != nil && *value == form.Mask:
		return p, badRequest("Parameter %s has no sensitive value for the mask to stand for; send the value itself.", p.Name)
	case value == nil && !p.Unset:
		value = &p.Value
	}
	next := flow.Parameter{Name: p.Name, Comment: p.Comment}
	switch {
	case value == nil:
		next.Unset, next.Sensitive = true, sensitive
	case !sensitive:
		next.Value = *value
	case flow.References(*value) != nil && strings.HasPrefix(*value, "#{") && strings.HasSuffix(*value, "}"):
		return p, badRequest("Parameter %s is sensitive, so its value is plain text and cannot refer to another.", p.Name)
	default:
		next.Stored = e.draft.StoreSecret(*value)
	}
	return next, nil
}
