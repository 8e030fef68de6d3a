package cmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/vault"
)

// flowLoader reads the flow that a command names.
type flowLoader struct {
	registry *component.Registry
	params   []string
	// data is the directory that has the stored secrets.
	data string
}

func (l *flowLoader) addFlags(command *cobra.Command) {
	command.Flags().StringArrayVarP(&l.params, "param", "p", nil, "set a parameter, as `NAME=VALUE` (repeatable)")
}

func (l *flowLoader) overrides() (map[string]string, error) {
	overrides := map[string]string{}
	for _, param := range l.params {
		name, value, err := splitAssignment("--param", param)
		if err != nil {
			return nil, err
		}
		overrides[name] = value
	}
	return overrides, nil
}

// load prints every problem of the flow.
func (l *flowLoader) load(command *cobra.Command, path string) (*flow.Graph, error) {
	overrides, err := l.overrides()
	if err != nil {
		return nil, err
	}
	if isNiFi(path) {
		return l.loadNiFi(command, path, overrides)
	}
	model, problems, err := flow.Load(path)
	if err != nil {
		return nil, unusable(err)
	}
	var graph *flow.Graph
	if model != nil {
		var more flow.Problems
		graph, more = flow.Builder{Registry: l.registry, Overrides: overrides, Stored: vault.At(l.data).Get}.Build(model)
		problems = append(problems, more...)
	}
	return graph, refuse(command, path, problems)
}

// refuse prints problems, and returns nil if there are none.
func refuse(command *cobra.Command, path string, problems flow.Problems) error {
	if len(problems) == 0 {
		return nil
	}
	fmt.Fprint(command.ErrOrStderr(), problems.Format(path))
	return unusable(fmt.Errorf("%s has %s", path, plural(int64(len(problems)), "problem")))
}

func newCheck(registry *component.Registry) *cobra.Command {
	loader := &flowLoader{registry: registry}
	command := &cobra.Command{
		Use:   "check FLOW",
		Short: "Report every problem in a flow file",
		Long: `Check validates a flow file, SQL syntax included, and reports every problem with
its line and a fix. It connects to nothing and writes nothing.`,
		Example: "  penstock check flow.yaml --param in=/srv/inbox",
		Args:    arguments("FLOW"),
		RunE: func(command *cobra.Command, args []string) error {
			graph, err := loader.load(command, args[0])
			if err == nil {
				fmt.Fprintf(command.OutOrStdout(), "%s is valid: %s\n", args[0], plural(int64(len(graph.Nodes)), "processor"))
			}
			return err
		},
	}
	loader.addFlags(command)
	addDataFlag(command, &loader.data)
	return command
}
