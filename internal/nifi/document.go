package nifi

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"penstock/internal/lang/suggest"
)

// document is a NiFi flow definition. Every format is read into it, and an export is written from it.
type document struct {
	Contents        *group           `json:"flowContents"`
	External        keyed[reference] `json:"externalControllerServices"`
	Contexts        keyed[context]   `json:"parameterContexts"`
	EncodingVersion string           `json:"flowEncodingVersion"`

	// instance marks the file of a whole NiFi, whose run states and missing passwords are real.
	instance bool
	// outside names what such a file has beside its flow.
	outside []string
}

// item is what everything on NiFi's canvas has.
type item struct {
	ID       string `json:"identifier"`
	Instance string `json:"instanceIdentifier,omitempty"`
	Group    string `json:"groupIdentifier,omitempty"`
	Kind     string `json:"componentType"`
	Name     string `json:"name,omitempty"`
	Comments string `json:"comments,omitempty"`
	Position *point `json:"position,omitempty"`
	State    string `json:"scheduledState,omitempty"`
	Own      *own   `json:"penstock,omitempty"`
}

// own is what an export says beyond NiFi's format, which NiFi passes over. What has it is imported
// as it stands, since it was written for Penstock's defaults.
type own struct {
	// Secret marks a parameter that NiFi would not take as sensitive.
	Secret     bool       `json:"secret,omitempty"`
	Key        string     `json:"key,omitempty"`
	ID         string     `json:"id,omitempty"`
	State      string     `json:"state,omitempty"`
	Properties properties `json:"properties,omitempty"`
	// Implied has the keys that are written only for NiFi, and Borrowed says that Penstock's own relationships go where NiFi's do.
	Implied  []string `json:"implied,omitempty"`
	Borrowed bool     `json:"borrowed,omitempty"`
	// Context is the one that a group names itself.
	Context string `json:"context,omitempty"`
	// StandIn marks what only NiFi needs: a funnel for parked FlowFiles, a loop for waiting ones, or a context for a group's parameters.
	StandIn bool `json:"standIn,omitempty"`
	// Env and File are where a secret comes from.
	Env  string `json:"env,omitempty"`
	File string `json:"file,omitempty"`
	// Type is that of an external service.
	Type string `json:"type,omitempty"`
}

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

type reference struct {
	ID   string `json:"identifier"`
	Name string `json:"name"`
	Own  *own   `json:"penstock,omitempty"`
}

type group struct {
	item
	Groups      []*group      `json:"processGroups"`
	Remotes     []*remote     `json:"remoteProcessGroups"`
	Processors  []*extension  `json:"processors"`
	Inputs      []*port       `json:"inputPorts"`
	Outputs     []*port       `json:"outputPorts"`
	Connections []*connection `json:"connections"`
	Labels      []*label      `json:"labels"`
	Funnels     []*port       `json:"funnels"`
	Services    []*extension  `json:"controllerServices"`
	Variables   properties    `json:"variables,omitempty"`
	Context     string        `json:"parameterContextName,omitempty"`
	Concurrency string        `json:"flowFileConcurrency,omitempty"`
	Outbound    string        `json:"flowFileOutboundPolicy,omitempty"`
	Engine      string        `json:"executionEngine,omitempty"`
	Versioned   *struct{}     `json:"versionedFlowCoordinates,omitempty"`
}

// extension is a processor or a controller service.
type extension struct {
	item
	Type        string                `json:"type"`
	Bundle      bundle                `json:"bundle"`
	Properties  properties            `json:"properties"`
	Descriptors map[string]descriptor `json:"propertyDescriptors"`
	Annotation  string                `json:"annotationData,omitempty"`
	Bulletins   string                `json:"bulletinLevel,omitempty"`
	*running

	// notes say what an upgrade has changed.
	notes string
}

// running is what only a processor has.
type running struct {
	Style      map[string]string `json:"style"`
	Period     string            `json:"schedulingPeriod"`
	Strategy   string            `json:"schedulingStrategy"`
	Node       string            `json:"executionNode"`
	Penalty    string            `json:"penaltyDuration"`
	Yield      string            `json:"yieldDuration"`
	RunMillis  int               `json:"runDurationMillis"`
	Tasks      int               `json:"concurrentlySchedulableTaskCount"`
	Terminated []string          `json:"autoTerminatedRelationships"`
	Retried    []string          `json:"retriedRelationships"`
	RetryCount *int              `json:"retryCount"`
	BackOff    string            `json:"backoffMechanism"`
	MaxBackOff string            `json:"maxBackoffPeriod"`
}

// UnmarshalJSON provides the running, which encoding/json cannot make.
func (e *extension) UnmarshalJSON(data []byte) error {
	type plain extension
	e.running = &running{}
	return json.Unmarshal(data, (*plain)(e))
}

type bundle struct {
	Group    string `json:"group"`
	Artifact string `json:"artifact"`
	Version  string `json:"version"`
}

type descriptor struct {
	Name      string `json:"name"`
	Service   bool   `json:"identifiesControllerService"`
	Sensitive bool   `json:"sensitive"`
}

// port is also a funnel.
type port struct {
	item
	Type   string `json:"type,omitempty"`
	Tasks  int    `json:"concurrentlySchedulableTaskCount,omitempty"`
	Remote bool   `json:"allowRemoteAccess,omitempty"`
}

type remote struct {
	item
	URLs    string  `json:"targetUris"`
	Inputs  []*port `json:"inputPorts"`
	Outputs []*port `json:"outputPorts"`
}

type label struct {
	item
	Text   string            `json:"label"`
	Width  float64           `json:"width"`
	Height float64           `json:"height"`
	Style  map[string]string `json:"style"`
}

type connection struct {
	item
	Source        end      `json:"source"`
	Destination   end      `json:"destination"`
	Relationships []string `json:"selectedRelationships"`
	Count         *int     `json:"backPressureObjectThreshold"`
	Size          string   `json:"backPressureDataSizeThreshold"`
	Expiry        string   `json:"flowFileExpiration"`
	Prioritizers  []string `json:"prioritizers"`
	Bends         []point  `json:"bends"`
	LabelIndex    int      `json:"labelIndex"`
	ZIndex        int      `json:"zIndex"`
	Balance       string   `json:"loadBalanceStrategy"`
	Attribute     string   `json:"partitioningAttribute,omitempty"`
	Compression   string   `json:"loadBalanceCompression"`
}

type end struct {
	ID    string `json:"id"`
	Type  string `json:"type"`
	Group string `json:"groupId"`
}

type context struct {
	Name        string       `json:"name"`
	Description string       `json:"description,omitempty"`
	Inherits    []string     `json:"inheritedParameterContexts"`
	Parameters  []*parameter `json:"parameters"`
	Own         *own         `json:"penstock,omitempty"`
}

type parameter struct {
	Name        string  `json:"name"`
	Description string  `json:"description,omitempty"`
	Sensitive   bool    `json:"sensitive"`
	Value       *string `json:"value,omitempty"`
	Own         *own    `json:"penstock,omitempty"`
}

// members calls visit for each member of an object, or element of an array, in order.
func members(data []byte, visit func(name string, decoder *json.Decoder) error) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	open, err := decoder.Token()
	if _, nested := open.(json.Delim); err == nil && open != nil && !nested {
		return errors.New("a single value stands where an object belongs")
	}
	for err == nil && open != nil && decoder.More() {
		name := json.Token("")
		if open == json.Delim('{') {
			name, _ = decoder.Token() // the text has been validated
		}
		err = visit(name.(string), decoder)
	}
	return err
}

// keyed is an object in a definition, and an array in the file of a whole NiFi.
type keyed[T interface{ key() string }] []T

func (r reference) key() string { return r.ID }

func (c context) key() string { return c.Name }

func (k *keyed[T]) UnmarshalJSON(data []byte) error {
	return members(data, func(_ string, decoder *json.Decoder) error {
		if len(*k) == maxComponents {
			return errTooMany
		}
		*k = append(*k, *new(T))
		return decoder.Decode(&(*k)[len(*k)-1])
	})
}

func (k keyed[T]) MarshalJSON() ([]byte, error) {
	all := map[string]T{}
	for _, value := range k {
		all[value.key()] = value
	}
	return json.Marshal(all)
}

// properties are those that have a value, in order.
type properties []property

type property struct{ name, value string }

func (p *properties) UnmarshalJSON(data []byte) error {
	return members(data, func(name string, decoder *json.Decoder) error {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil || string(raw) == "null" {
			return err
		}
		value := string(raw)
		_ = json.Unmarshal(raw, &value) // a number or a boolean stays as it is written
		*p = append(*p, property{name, value})
		return nil
	})
}

func (p properties) MarshalJSON() ([]byte, error) {
	var pairs []string
	for _, one := range p {
		name, _ := json.Marshal(one.name)
		value, _ := json.Marshal(one.value)
		pairs = append(pairs, string(name)+":"+string(value))
	}
	return []byte("{" + strings.Join(pairs, ",") + "}"), nil
}

func (p properties) index(name string) int {
	return slices.IndexFunc(p, func(one property) bool { return suggest.Fold(one.name) == suggest.Fold(name) })
}

func (p properties) get(name string) string {
	if at := p.index(name); at >= 0 {
		return p[at].value
	}
	return ""
}

// take removes a property and returns its value.
func (p *properties) take(name string) string {
	value := p.get(name)
	if at := p.index(name); at >= 0 {
		*p = slices.Delete(*p, at, at+1)
	}
	return value
}

// add passes over an empty value.
func (p *properties) add(name, value string) {
	if value != "" {
		*p = append(*p, property{name, value})
	}
}

// move takes properties into another list. Each is a name, or "old>new".
func (p *properties) move(to *properties, names ...string) {
	for _, name := range names {
		from, _, _ := strings.Cut(name, ">")
		value := p.take(from)
		to.add(name[strings.IndexByte(name, '>')+1:], value)
	}
}

// walk visits a group and those in it, parents first.
func (g *group) walk(visit func(*group)) {
	visit(g)
	for _, child := range g.Groups {
		child.walk(visit)
	}
}

func simpleName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }
