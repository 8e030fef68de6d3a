package processors

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"penstock/component"
)

const retriesExceeded = "retries_exceeded"

// RetryFlowFile declares RetryFlowFile.
var RetryFlowFile = &component.Spec{
	Type:    "RetryFlowFile",
	NiFi:    origins["RetryFlowFile"],
	Summary: "Counts how often a FlowFile has come round a loop, and ends the loop at a limit.",
	Tags:    []string{"retry", "loop", "route"},
	Notes:   []string{"To retry one processor, its own [`retry`](settings.md) is simpler, and backs off."},
	Properties: []component.Property{
		{Key: "maximum_retries", Kind: component.Expression, Default: "3", Check: component.IfConstant(component.ParseCount), Help: "How often a FlowFile goes to `retry`."},
		{Key: "retry_attribute", Kind: component.Text, Default: "flowfile.retries", Check: checkSettable, Help: "The attribute that holds the count."},
		{Key: "penalize_retries", Kind: component.Bool, Default: "true", Help: "Whether a retry waits for this processor's `penalty_duration`."},
		{Key: "fail_on_nonnumerical_overwrite", Kind: component.Bool, Default: "false", Help: "Whether a count that is not a number is a failure. Otherwise it starts again."},
		{
			Key: "reuse_mode", Kind: component.Choice, Default: "fail", Choices: []string{"fail|Fail on Reuse", "warn|Warn on Reuse", "reset|Reset Reuse"},
			Help: "What follows when the count was made by another processor: failure, or a new count, with or without a warning.",
		},
		{Key: "attributes", Kind: component.Expression, Map: true, Help: "Attributes to set for `retries_exceeded`, unless they come out blank."},
	},
	Relationships: []component.Relationship{
		{Name: "retry", Help: "FlowFiles that have retries left."},
		{Name: retriesExceeded, Help: "FlowFiles that have none. The count is removed."},
		failure("FlowFiles whose count or limit cannot be used."),
	},
	Writes: []component.WrittenAttribute{
		{Name: "flowfile.retries", Help: "The count, from 1."},
		{Name: "flowfile.retries.uuid", Help: "The id of the processor that counts."},
	},
	Concurrent:   true,
	NewProcessor: newRetryFlowFile,
}

type retryFlowFile struct {
	each
	env                  component.Env
	maximum              *component.Template
	countName, ownerName string
	penalize, strict     bool
	reuse                string
	whenExceeded         assignments
	setter               setter
}

func newRetryFlowFile(config *component.Config) (_ component.Processor, err error) {
	name := config.Text("retry_attribute")
	r := &retryFlowFile{
		maximum: config.Template("maximum_retries"), countName: name, ownerName: name + ".uuid",
		penalize: config.Bool("penalize_retries"), strict: config.Bool("fail_on_nonnumerical_overwrite"), reuse: config.Text("reuse_mode"),
	}
	r.each = r.handle
	r.whenExceeded, err = readAssignments(config, "attributes")
	return r, err
}

func (r *retryFlowFile) Start(env component.Env) error {
	r.env = env
	return nil
}

func (r *retryFlowFile) handle(s component.Session, f *component.FlowFile) error {
	done, err := r.retriesDone(f)
	if err != nil {
		return err
	}
	text, err := r.maximum.Render(f)
	if err != nil {
		return err
	}
	maximum, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		return fmt.Errorf("maximum_retries is %.40q, not a whole number", text)
	}
	if done < maximum {
		r.setter.set(f, component.Attribute{Name: r.countName, Value: strconv.Itoa(done + 1)}, component.Attribute{Name: r.ownerName, Value: r.env.ID})
		f.Penalized = r.penalize
		s.Transfer(f, "retry")
		return nil
	}
	layer, err := r.whenExceeded.render(nil, f)
	if err != nil {
		return err
	}
	f.SetAll(slices.DeleteFunc(layer, func(a component.Attribute) bool { return strings.TrimSpace(a.Value) == "" }))
	f.Attributes = f.Attributes.Without(func(a component.Attribute) bool { return a.Name == r.countName || a.Name == r.ownerName })
	s.Transfer(f, retriesExceeded)
	return nil
}

func (r *retryFlowFile) retriesDone(f *component.FlowFile) (int, error) {
	text, counted := f.Lookup(r.countName)
	done, err := strconv.Atoi(strings.TrimSpace(text))
	if counted && err != nil && r.strict {
		return 0, fmt.Errorf("%s is %.40q, not a count; choose another retry_attribute", r.countName, text)
	} else if err != nil {
		done = 0
	}
	owner := f.Get(r.ownerName)
	if strings.TrimSpace(owner) == "" || owner == r.env.ID {
		return done, nil
	}
	switch r.reuse {
	case "fail":
		return 0, fmt.Errorf("%s was counted by %.80q; choose another retry_attribute, or set reuse_mode to reset", r.countName, owner)
	case "warn":
		r.env.Log.Warn("starting again a count that another processor made", "attribute", r.countName, "by", owner)
	}
	return 0, nil
}
