// Package cmd is the command line. A program with components of its own passes them to Main.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	_ "penstock/cmd/internal/boot" // runs first
	"penstock/component"
	"penstock/connectors/aws"
	"penstock/connectors/confluent"
	"penstock/connectors/database"
	"penstock/connectors/file"
	"penstock/connectors/hdfs"
	"penstock/connectors/http"
	"penstock/connectors/kafka"
	"penstock/connectors/mail"
	"penstock/connectors/mongo"
	"penstock/connectors/program"
	"penstock/connectors/remote"
	"penstock/connectors/tlscontext"
	"penstock/internal/vault"
	"penstock/processors"
	"penstock/processors/mapcache"
	"penstock/processors/pack"
	"penstock/processors/record"
	"penstock/processors/structured"
	"penstock/processors/validate"
	"penstock/records/avro"
	"penstock/records/csv"
	"penstock/records/excel"
	"penstock/records/json"
	"penstock/records/jsonpath"
	"penstock/records/lookup"
	"penstock/records/parquet"
	"penstock/records/xml"
	"penstock/sqlproc"
)

// Builtins declares the components that Penstock comes with.
func Builtins() []*component.Spec {
	return slices.Concat(
		[]*component.Spec{csv.Reader, csv.Writer, json.Reader, json.Writer}, avro.Specs, parquet.Specs, sqlproc.Specs, processors.Specs,
		structured.Specs, validate.Specs, record.Specs, lookup.Specs, pack.Specs, file.Specs, http.Specs, kafka.Specs, mongo.Specs, hdfs.Specs, remote.Specs, database.Specs,
		[]*component.Spec{tlscontext.Service, excel.Reader, jsonpath.Reader, xml.Reader, xml.Writer},
		aws.Specs,
		confluent.Specs,
		program.Specs, mail.Specs,
		mapcache.Specs,
	)
}

// The exit statuses.
const (
	statusDone      = 0
	statusAttention = 1
	statusUnusable  = 2
)

// exitError ends a command with a status. Any other error is a wrong call.
type exitError struct {
	status int
	// cause is nil if all has been said.
	cause error
}

func (e *exitError) Error() string { return fmt.Sprint(e.cause) }

func attention(cause error) error { return &exitError{statusAttention, cause} }

func unusable(cause error) error { return &exitError{statusUnusable, cause} }

// Main runs the command in os.Args and returns its exit status.
func Main(extra ...*component.Spec) int {
	vault.TakePassphrase()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once, which loses nothing either.
	context.AfterFunc(ctx, stop)

	go returnMemory(ctx)

	command, err := newRoot(component.NewRegistry(append(Builtins(), extra...)...)).ExecuteContextC(ctx)
	pprof.StopCPUProfile()
	var exit *exitError
	switch {
	case err == nil:
		return statusDone
	case !errors.As(err, &exit):
		fmt.Fprintf(os.Stderr, "penstock: %v\nSee '%s --help'.\n", strings.TrimSpace(err.Error()), command.CommandPath())
		return statusUnusable
	case exit.cause != nil:
		fmt.Fprintln(os.Stderr, "penstock:", exit.cause)
	}
	return exit.status
}

func newRoot(registry *component.Registry) *cobra.Command {
	var profile string
	root := &cobra.Command{
		Use:   "penstock",
		Short: "Move records between systems over durable queues, and route them with SQL",
		Long: `Penstock moves records between systems over durable queues, and routes them with SQL.

Exit status:
  0  done
  1  done, but something needs attention, such as parked or undelivered FlowFiles
  2  a wrong call or an unusable flow`,
		Example: `  penstock query "select Country, sum(Revenue) from flowfile group by all" sales.csv
  penstock check flow.yaml
  penstock run flow.yaml --once
  penstock queue list`,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			if profile == "" {
				return nil
			}
			out, err := os.Create(profile)
			if err != nil {
				return err
			}
			return pprof.StartCPUProfile(out)
		},
	}
	root.PersistentFlags().StringVar(&profile, "cpu-profile", "", "write a Go CPU profile to `FILE`")
	root.AddCommand(newRun(registry), newCheck(registry), newTest(registry), newQuery(), newSchema(), newQueue(), newRepair(), newCache(), newLineage(), newProvenance())
	root.AddCommand(newServe(registry), newSetCredentials(), newUsers(), newCluster(), newImport(registry), newExport(registry), newRegistry(registry))
	return root
}

// arguments checks that there is an argument for each name.
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < len(names) {
			return fmt.Errorf("%s is missing", names[len(args)])
		} else if len(args) > len(names) {
			return fmt.Errorf("unexpected argument %q; put quotes around an argument that has blanks", args[len(names)])
		}
		return nil
	}
}

func splitAssignment(flag, assignment string) (name, value string, err error) {
	name, value, found := strings.Cut(assignment, "=")
	if !found || name == "" {
		return "", "", fmt.Errorf("%s takes NAME=VALUE", flag)
	}
	return name, value, nil
}

func addDataFlag(command *cobra.Command, dir *string) {
	command.PersistentFlags().StringVar(dir, "data", "penstock-data", "the `DIR` that holds queues, content and provenance")
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%s %ss", grouped(n), noun)
}

// grouped prints a count with commas.
func grouped(n int64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
