package cmd

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"penstock/repo"
)

func newRepair() *cobra.Command {
	var data string
	var dryRun bool
	command := &cobra.Command{
		Use:   "repair",
		Short: "Verify a data directory, and recover what damage has left",
		Long: `Repair verifies the metadata, the provenance and every queued FlowFile of a data
directory on which no flow is running. It moves what is damaged to damaged/ in that
directory, and what it can salvage to queues that wait for 'penstock queue retry'.

The exit status is 1 if it found damage.`,
		Example: "  penstock repair --dry-run\n  penstock repair --data /var/lib/penstock",
		Args:    arguments(),
		RunE: func(command *cobra.Command, _ []string) error {
			if !repo.Exists(data) {
				return unusable(fmt.Errorf("there is no data directory at %s that this user can read; name it with --data", data))
			}
			if err := becomeOwner(data); err != nil {
				return unusable(err)
			}
			repaired, err := repo.Repair(command.Context(), data, repo.Options{}, dryRun)
			out := command.OutOrStdout()
			for _, d := range repaired.Damage {
				fmt.Fprintf(out, "%s: %s\n", d.File, d.What)
			}
			if err != nil {
				return unusable(err)
			}
			return printRepaired(out, repaired, data, dryRun)
		},
	}
	addDataFlag(command, &data)
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only report, and change nothing")
	return command
}

func printRepaired(out io.Writer, repaired repo.Repaired, data string, dryRun bool) error {
	if len(repaired.Damage) == 0 {
		fmt.Fprintln(out, "No damage was found.")
		return nil
	}
	if repaired.Aside != "" {
		fmt.Fprintf(out, "\nWhat was damaged is kept in %s until you delete it.\n", repaired.Aside)
	}
	for _, id := range slices.SortedFunc(maps.Keys(repaired.Queues), func(a, b repo.QueueID) int { return strings.Compare(a.String(), b.String()) }) {
		if id.To == repo.Salvaged {
			fmt.Fprintf(out, "%s salvaged. Look with 'queue show', then: penstock queue retry '%s' --to PROCESSOR --data %s\n",
				plural(repaired.Queues[id].Count, "FlowFile"), id, data)
		}
	}
	if dryRun {
		fmt.Fprintln(out, "\nRestore these files from a backup, or run this again without --dry-run.")
	}
	return attention(nil)
}
