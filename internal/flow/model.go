// Package flow is the model of a flow: its YAML form, its validation, and the graph that the engine runs.
package flow

import "penstock/component"

// Flow is a flow as written, with parameters not yet filled in. Lines count from 1; 0 is unknown.
type Flow struct {
	Name string
	Group
	Contexts []*Context
	// Settings are the limits of the whole flow.
	Settings []component.Setting
	Cases    []*Case
	// Registries are where groups are kept under version control.
	Registries []Registry
	// Sources has the text of the flow's file and of those that it names, by path.
	Sources map[string][]byte
}

// Group is a process group: the whole flow, or a part of it.
type Group struct {
	// Component has its name and place in its parent. Its Routes lead on from its output ports.
	Component
	// File is where the contents were read from, unless that is the parent's file.
	// FileName is that path as written, and Arguments are the parameters beside it.
	File, FileName string
	Arguments      []Parameter

	// Context names a parameter context.
	Context     string
	ContextLine int
	Parameters  []Parameter
	Services    []*Component
	// Processors includes ports and funnels.
	Processors []*Component
	Groups     []*Group
	// Labels are notes on the canvas. Label is the text of each.
	Labels []*Component
	// Version is nil unless the group is under version control.
	Version *Version
}

// Version is the commit that a group was last taken from or saved to.
type Version struct{ Registry, Bucket, Flow, Commit string }

// Context is a named set of parameters.
type Context struct {
	// ID defaults to Name.
	Name, ID, Comment string
	// Inherits names the contexts that supply what this one lacks, the first that has it.
	Inherits   []string
	Parameters []Parameter
	Line       int
}

// Parameter is a value for #{name}.
type Parameter struct {
	Name, Value, Comment string
	// Env, File or Stored says where the value of a secret is. Stored is a key in the data directory's vault.
	Env, File, Stored string
	// Unset marks a parameter that something else must supply, and Sensitive makes a secret of what is supplied.
	Unset, Sensitive bool
	Line             int
}

// Secret reports whether only a sensitive property may use the parameter.
func (p Parameter) Secret() bool { return p.Env != "" || p.File != "" || p.Stored != "" || p.Sensitive }

// StoredPrefix starts the name in a #{...} that stands for a value in the vault.
const StoredPrefix = "stored:"

// WithheldKey takes the place of a key in the vault where a secret has been left out.
const WithheldKey = "withheld"

// State says whether a processor runs.
type State string

// The states of a component.
const (
	Running  State = "running"
	Stopped  State = "stopped"
	Disabled State = "disabled"
)

// Component is a processor, a service, a port, a funnel or a label.
type Component struct {
	Key string
	// ID names its queues and state on disk. It defaults to Key.
	ID   string
	Type string
	// Junction is InputPort, OutputPort or Funnel for those, which have no Type.
	Junction *component.Spec
	// Unsupported makes it a placeholder that cannot start, and says why.
	Unsupported           string
	Label, Comment, Color string
	// Size is a label's width and height.
	Position, Size *Position
	State          State
	Properties     []component.Setting
	// Timing has the settings that the Spec of that name declares.
	Timing  []component.Setting
	Routes  []Route
	Retries []RetryRule

	Line, TypeLine int
}

// Position is a place on the canvas.
type Position struct{ X, Y float64 }

// Route is where a relationship leads: to its Targets, or with none, nowhere.
type Route struct {
	Relationship string
	Targets      []Target
	Line         int
}

// Target is one connection of a route.
type Target struct {
	To string
	// ID tells apart the connections between one pair of components; most need none.
	ID, Label           string
	Bends               []Position
	Queue, BackPressure []component.Setting
	Line                int
}

// Drop is the target that ends FlowFiles.
const Drop = "drop"

// RetryRule has a processor try again before it sends a FlowFile to a relationship.
type RetryRule struct {
	Relationship string
	Settings     []component.Setting
	Line         int
}
