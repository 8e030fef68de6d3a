package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"penstock/component"
	"penstock/internal/control"
	"penstock/internal/lang/units"
	"penstock/internal/queues"
	"penstock/repo"
)

// queueRequest is a queue command as it goes to the process that has the data directory open.
type queueRequest struct {
	Action, Which string
	Limit         int
	Content       bool
	To            string
	Yes           bool
}

var queueAction = control.Declare("queue", func(ctx context.Context, host control.Host, c *queueRequest, out io.Writer) error {
	chosen, err := selectFlowFiles(ctx, host, c.Which)
	if err != nil {
		return err
	}
	switch c.Action {
	case "show":
		return c.show(ctx, out, chosen)
	case "retry":
		return c.retry(ctx, out, chosen)
	case "drop":
		return c.drop(ctx, out, chosen)
	default:
		return listQueues(out, host.Repo)
	}
})

func newQueue() *cobra.Command {
	var data string
	c := &queueRequest{}
	run := func(command *cobra.Command, args []string) error {
		if slices.Contains(args, "") {
			return errors.New("WHICH is empty; name a queue, a processor or a uuid")
		}
		c.Action, c.Which = command.Name(), strings.Join(args, "")
		noteNode(command, data)
		if err := queueAction.Once(command.Context(), data, c, command.OutOrStdout()); err != nil {
			return unusable(err)
		}
		return nil
	}
	queue := &cobra.Command{
		Use:   "queue",
		Short: "List, show, retry or drop queued and parked FlowFiles",
		Long: `Queue works on a data directory, whether or not a flow is running on it.

WHICH is one of:
  a queue's name, as 'penstock queue list' prints it
  a processor's id, for the FlowFiles that it has parked
  a FlowFile's uuid
Without WHICH, show and retry act on all parked FlowFiles.`,
		Example: `  penstock queue list
  penstock queue show filter
  penstock queue retry filter/failure`,
		Args: cobra.NoArgs,
		RunE: run,
	}
	addDataFlag(queue, &data)
	show := &cobra.Command{
		Use: "show [WHICH]", Short: "Show FlowFiles and why they failed, or all of one FlowFile",
		Example: "  penstock queue show filter/failure\n  penstock queue show UUID --content > mended.csv",
		Args:    cobra.MaximumNArgs(1), RunE: run,
	}
	show.Flags().IntVar(&c.Limit, "limit", 50, "show at most `N` FlowFiles; 0 for all")
	show.Flags().BoolVar(&c.Content, "content", false, "print the content of the one FlowFile, and nothing else")
	retry := &cobra.Command{
		Use: "retry [WHICH]", Short: "Hand FlowFiles to their processor again",
		Example: "  penstock queue retry\n  penstock queue retry read/success/old --to filter",
		Args:    cobra.MaximumNArgs(1), RunE: run,
	}
	retry.Flags().StringVar(&c.To, "to", "", "the `ID` of another processor to hand them to")
	drop := &cobra.Command{
		Use: "drop WHICH", Short: "Delete FlowFiles for good",
		Example: "  penstock queue drop filter/failure --yes",
		Args:    arguments("WHICH"), RunE: run,
	}
	drop.Flags().BoolVarP(&c.Yes, "yes", "y", false, "confirm dropping a whole queue")
	list := &cobra.Command{Use: "list", Short: "List the queues that hold FlowFiles", Args: arguments(), RunE: run}
	queue.AddCommand(list, show, retry, drop)
	return queue
}

func listQueues(out io.Writer, store *repo.Repo) error {
	rows := []string{"QUEUE\tFLOWFILES\tSIZE\tSTATE"}
	for _, q := range store.Queues() {
		load, _ := q.Load()
		state := "waiting for " + q.ID.To
		if q.ID.Parked() {
			state = "parked"
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", q.ID, grouped(load.Count), units.FormatSize(load.Bytes), state))
	}
	if len(rows) == 1 {
		rows[0] = "No FlowFiles are queued or parked."
	}
	_, err := io.WriteString(out, table(rows))
	return err
}

// printable keeps data from acting on the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(text)
	}
	return text
}

// alignedRows is how many rows are held to align them, so that a long list needs no more memory than a short one.
const alignedRows = 1000

func (c *queueRequest) show(ctx context.Context, out io.Writer, chosen *selection) error {
	if c.Content && chosen.count() != 1 {
		return fmt.Errorf("--content needs one FlowFile, and that is %s; give its uuid", plural(chosen.count(), "FlowFile"))
	}
	rows, listed := []string{"UUID\tQUEUE\tSIZE\tFILENAME\tERROR"}, 0
	err := chosen.each(ctx, func(q *repo.Queue, f *component.FlowFile) error {
		switch {
		case c.Content:
			return copyContent(out, chosen.Repo, f)
		case chosen.one != nil:
			rows = []string{"uuid\t" + f.ID.String(), "queue\t" + q.ID.String(), fmt.Sprintf("size\t%d bytes", f.Content.Size)}
			for _, a := range f.Attributes.All() {
				rows = append(rows, printable(a.Name)+"\t"+printable(a.Value))
			}
		case c.Limit > 0 && listed == c.Limit:
			return repo.ErrStop
		default:
			if len(rows) == alignedRows {
				if _, err := io.WriteString(out, table(rows)); err != nil {
					return err
				}
				rows = rows[:0]
			}
			listed++
			rows = append(rows, strings.Join([]string{
				f.ID.String(), q.ID.String(), units.FormatSize(f.Content.Size),
				printable(f.Get(component.AttrFilename)), printable(f.Get(component.AttrErrorMessage)),
			}, "\t"))
		}
		return nil
	})
	if err != nil || c.Content {
		return err
	}
	if listed == 0 && chosen.one == nil {
		rows[0] = "No FlowFiles are parked. 'penstock queue list' shows the other queues."
	}
	fmt.Fprint(out, table(rows))
	if more := chosen.count() - int64(listed); more > 0 && chosen.one == nil {
		fmt.Fprintf(out, "and %s more; raise --limit to see them\n", grouped(more))
	}
	return nil
}

func copyContent(out io.Writer, store *repo.Repo, f *component.FlowFile) error {
	content, err := store.OpenKept(f.Content.Claim)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := store.VerifyContent(f.Content.Claim); err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return err
}

func (c *queueRequest) retry(ctx context.Context, out io.Writer, chosen *selection) error {
	var able []*repo.Queue
	var stuck error
	for _, q := range chosen.queues {
		if why := c.whyNoRetry(ctx, chosen, q); why != "" {
			stuck = errors.Join(stuck, fmt.Errorf("%s is left as it is, since %s; name a processor that takes input: penstock queue retry '%[1]s' --to PROCESSOR", q.ID, why))
		} else {
			able = append(able, q)
		}
	}
	moved, err := chosen.hands().Retry(ctx, able, chosen.only(), c.To)
	if err = errors.Join(err, stuck); err == nil || moved.Count > 0 {
		when := map[bool]string{true: " by the next run"}[chosen.Engine == nil]
		fmt.Fprintf(out, "%s will be tried again%s.\n", plural(moved.Count, "FlowFile"), when)
	}
	return err
}

// whyNoRetry says why nothing would take a queue's FlowFiles. With no flow running, only their events tell of a source.
func (c *queueRequest) whyNoRetry(ctx context.Context, chosen *selection, q *repo.Queue) (why string) {
	switch to := cmp.Or(c.To, queues.Retrier(q.ID)); {
	case to == repo.Salvaged:
		return "it is not known where its FlowFiles were going"
	case chosen.Engine != nil && !chosen.Engine.TakesInput(to):
		return fmt.Sprintf("%q is a source or is not in the running flow", to)
	case chosen.Engine == nil && c.To == "" && q.ID.Parked():
		// The retry itself reports a queue that cannot be read.
		_ = q.Visit(ctx, func(first *repo.Queued) error {
			if e := first.File.Event; e.Related == (component.ID{}) && (e.Kind == component.EventReceive || e.Kind == component.EventCreate) {
				why = fmt.Sprintf("%q is the source of its FlowFiles", to)
			}
			return repo.ErrStop
		})
	}
	return why
}

func (c *queueRequest) drop(ctx context.Context, out io.Writer, chosen *selection) error {
	if chosen.one == nil && !c.Yes {
		return fmt.Errorf("this would delete %s for good; add --yes to do it", plural(chosen.count(), "FlowFile"))
	}
	dropped, err := chosen.hands().Drop(ctx, chosen.queues, chosen.only())
	if err == nil || dropped.Count > 0 {
		fmt.Fprintf(out, "Dropped %s.\n", plural(dropped.Count, "FlowFile"))
	}
	return err
}
