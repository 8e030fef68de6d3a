package cmd

import (
	"github.com/spf13/cobra"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/nifi"
)

func newExport(registry *component.Registry) *cobra.Command {
	var output outputFlags
	command := &cobra.Command{
		Use:   "export FLOW",
		Short: "Write a flow as a definition for NiFi 2",
		Long: `Export writes a flow definition for NiFi 2.7 or later, without secrets, and reports
what NiFi could not run.

Exit status: 0 if NiFi has every component and setting, 1 if not, 2 if FLOW cannot
be read.`,
		Example: "  penstock export flow.yaml -o Orders.json",
		Args:    arguments("FLOW"),
		RunE: func(command *cobra.Command, args []string) error {
			model, err := loadModel(command, args[0], registry)
			if err != nil {
				return err
			}
			definition, report := nifi.Export(model, registry)
			return output.deliver(command, args[0], definition, report, "NiFi could not run all of the flow")
		},
	}
	output.add(command)
	return command
}

func loadModel(command *cobra.Command, path string, registry *component.Registry) (*flow.Flow, error) {
	if isNiFi(path) {
		imported, err := importFile(command, path, registry)
		if err != nil {
			return nil, err
		}
		return imported.Flow, nil
	}
	model, problems, err := flow.Load(path)
	if err != nil {
		return nil, unusable(err)
	}
	return model, refuse(command, path, problems)
}
