package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"penstock/component"
	"penstock/internal/control"
	"penstock/internal/engine"
	"penstock/internal/flow"
	"penstock/internal/monitor"
	"penstock/repo"
)

type runCommand struct {
	flowLoader
	observeFlags
	clusterFlags
	options engine.Options
}

func newRun(registry *component.Registry) *cobra.Command {
	c := &runCommand{flowLoader: flowLoader{registry: registry}}
	command := &cobra.Command{
		Use:   "run FLOW",
		Short: "Run a flow",
		Long: `Run runs a flow until it gets SIGINT or SIGTERM. What is queued then stays in the
data directory, and the next run goes on with it.

With --once, sources take what is there now, bins are flushed, and the run ends
when the queues have drained.

The exit status is 1 if FlowFiles are parked or in a queue that the flow no longer
has, or if a run with --once leaves anything undone. See 'penstock queue'.`,
		Example: `  penstock run flow.yaml
  penstock run flow.yaml --once --param in=/srv/inbox --data /var/lib/penstock`,
		Args: arguments("FLOW"),
		RunE: c.run,
	}
	c.addFlags(command)
	addDataFlag(command, &c.data)
	command.Flags().BoolVar(&c.options.Once, "once", false, "process what is there now, then exit")
	command.Flags().DurationVar(&c.options.Patience, "patience", 30*time.Second, "with --once, how long to wait while nothing can move")
	c.add(command)
	c.addNode(command)
	command.MarkFlagsMutuallyExclusive("once", "etcd")
	return command
}

func (c *runCommand) run(command *cobra.Command, args []string) error {
	started := time.Now()
	screen := newConsole(os.Stderr)
	log, err := c.logger(screen)
	if err != nil {
		return err
	}
	if node, err := c.clusterOptions(command); err != nil {
		return err
	} else if node != nil {
		return c.runNode(command, args[0], node, log)
	}
	graph, err := c.load(command, args[0])
	if err != nil {
		return err
	}
	c.options.Log = log
	store, err := repo.Open(command.Context(), c.data, repo.Options{Log: log, Retention: &graph.Retention})
	if err != nil {
		return unusable(err)
	}
	e := engine.New(graph, store, c.options)
	stopListening, err := c.listen(log, monitor.Watched{Engine: e, Repo: store, Graph: func() *flow.Graph { return graph }})
	if err != nil {
		return unusable(errors.Join(err, store.Close()))
	}
	defer stopListening()
	if err := e.Start(); err != nil {
		return unusable(errors.Join(err, store.Close()))
	}
	if !c.options.Once {
		for _, q := range e.Orphans() {
			log.Warn("the flow no longer has this queue; its FlowFiles are kept", "queue", q.ID)
		}
		log.Info("running; stop with Ctrl-C or SIGTERM", "flow", args[0], "data", c.data)
	}
	hide := screen.show(func() string { return statusTable(e.Status()) })
	stopCommands := control.Listen(control.Host{Repo: store, Engine: e}, log)
	e.Run(command.Context())
	stopCommands()
	hide()

	out, status := command.OutOrStdout(), e.Status()
	fmt.Fprint(out, statusTable(status))
	needsAttention := c.printAdvice(out, status, e.Orphans(), command.Context().Err() != nil)
	if err := store.Close(); err != nil {
		return attention(fmt.Errorf("the last steps will be done again by the next run: %w", err))
	}
	if needsAttention {
		return attention(nil)
	}
	fmt.Fprintf(out, "%s after %s.\n", map[bool]string{true: "Done", false: "Stopped"}[c.options.Once], rounded(time.Since(started)))
	return nil
}

// printAdvice says what was left, and reports whether it needs attention.
func (c *runCommand) printAdvice(out io.Writer, status engine.Status, orphans []*repo.Queue, interrupted bool) (needsAttention bool) {
	advise := func(format string, args ...any) {
		needsAttention = true
		fmt.Fprintf(out, format+"\n", args...)
	}
	var parked, queued, problems int64
	for _, p := range status.Processors {
		parked, queued, problems = parked+p.Parked.Count, queued+p.Queued.Count, problems+p.Problems
		if p.Expired > 0 {
			fmt.Fprintf(out, "%s expired before %s.\n", plural(p.Expired, "FlowFile"), p.Key)
		}
		if p.Outage != "" && c.options.Once {
			advise("%s could not go on: %s", p.Key, p.Outage)
		}
	}
	if parked > 0 {
		advise("%s parked. See why with: penstock queue show --data %s", plural(parked, "FlowFile"), c.data)
	}
	for _, q := range orphans {
		load, _ := q.Load()
		advise("%s kept in %s, a queue that the flow no longer has. Restore the route, or use: penstock queue retry '%s' --to PROCESSOR --data %s",
			plural(load.Count, "FlowFile"), q.ID, q.ID, c.data)
	}
	if !c.options.Once {
		return needsAttention
	}
	if queued > 0 {
		advise("%s still queued, for the next run.", plural(queued, "FlowFile"))
	}
	if problems > 0 {
		advise("%s reported above.", plural(problems, "problem"))
	}
	if status.GaveUp {
		advise("Gave up waiting for an outage to end, a penalty to pass or a file to be closed (--patience %s).", c.options.Patience)
	} else if interrupted {
		advise("Stopped before the end.")
	}
	return needsAttention
}
