package cmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"penstock/component"
	"penstock/internal/control"
	"penstock/internal/lang/units"
	"penstock/internal/provenance"
	"penstock/repo"
)

type lineageRequest struct {
	Which      string
	Limit      int
	Attributes bool
	// Event is the one whose content is wanted instead.
	Event int64
	// Zone is the caller's, in seconds east of UTC.
	Zone int
}

var lineageOf = control.Declare("lineage", printLineage)

func newLineage() *cobra.Command {
	var data string
	request := &lineageRequest{}
	command := &cobra.Command{
		Use:   "lineage UUID|FILENAME",
		Short: "Show what happened to a FlowFile, its ancestors and its descendants",
		Long: `Lineage prints the steps of a FlowFile, of those that it came from and of those that were
made of it, whether or not a flow is running. A filename stands for the newest FlowFile
that was given that name. Each step starts with the id of its event.`,
		Example: `  penstock lineage sales.csv
  penstock lineage 3f0c92d1-77ab-8e10-8000-00000000002a --attributes
  penstock lineage --content 33554817 > as-it-was.csv`,
		Args: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("content") {
				return arguments()(command, args)
			}
			return arguments("UUID or FILENAME")(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			if request.Limit < 1 || request.Limit > 1000 {
				return errors.New("--limit takes a number from 1 to 1000")
			}
			request.Which = strings.Join(args, "")
			_, request.Zone = time.Now().Zone()
			noteNode(command, data)
			if err := lineageOf.Once(command.Context(), data, request, command.OutOrStdout()); err != nil {
				return unusable(err)
			}
			return nil
		},
	}
	addDataFlag(command, &data)
	command.Flags().IntVar(&request.Limit, "limit", 10, "follow at most `N` parents and N children of each FlowFile")
	command.Flags().BoolVarP(&request.Attributes, "attributes", "a", false, "show the attributes that each step set or removed")
	command.Flags().Int64Var(&request.Event, "content", 0, "print the content as the step with this `EVENT` id left it, and nothing else")
	return command
}

func printLineage(ctx context.Context, host control.Host, request *lineageRequest, out io.Writer) error {
	h, err := host.Repo.History(ctx)
	if err != nil {
		return err
	}
	defer h.Close()
	if request.Which == "" {
		e, err := provenance.Get(h, request.Event)
		if err != nil {
			return err
		}
		return copyContent(out, host.Repo, &e.File)
	}
	bounds := provenance.Bounds{Relatives: request.Limit, FlowFiles: 10 * request.Limit, Events: provenance.Usual.Events}
	var lineage *provenance.Lineage
	id, isUUID := component.ParseID(request.Which)
	if isUUID {
		lineage, err = provenance.Trace(h, id, bounds)
	}
	if !isUUID || errors.Is(err, provenance.ErrUnknown) {
		if id, err = provenance.Named(h, request.Which); err == nil {
			lineage, err = provenance.Trace(h, id, bounds)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", printable(request.Which), err)
	}
	tree := lineageTree{lineageRequest: request, h: h, out: bufio.NewWriter(out), subject: lineage.Lives[0], printed: map[*provenance.Life]bool{}}
	for _, life := range lineage.Lives {
		if len(life.Relatives[provenance.Up]) == 0 {
			tree.print(life, "", "")
		}
	}
	return cmp.Or(tree.out.Flush(), tree.err, h.Damage)
}

type lineageTree struct {
	*lineageRequest
	h       *repo.History
	out     *bufio.Writer
	subject *provenance.Life
	printed map[*provenance.Life]bool
	err     error
}

// print puts a merged FlowFile under the last of its parents.
func (t *lineageTree) print(life *provenance.Life, branch, indent string) {
	t.printed[life] = true
	title := life.ID.String()
	if n := len(life.Events); n > 0 && life.Events[n-1].File.Get(component.AttrFilename) != title {
		title += "  " + printable(life.Events[n-1].File.Get(component.AttrFilename))
	}
	if life == t.subject {
		title += "  ◀"
	}
	fmt.Fprintln(t.out, branch+title)
	children := slices.DeleteFunc(slices.Clone(life.Relatives[provenance.Down]), func(child *provenance.Life) bool {
		return t.printed[child] || slices.ContainsFunc(child.Relatives[provenance.Up], func(parent *provenance.Life) bool { return !t.printed[parent] })
	})
	margin := indent + "  "
	if len(children) > 0 || life.More[provenance.Down] {
		margin = indent + "│ "
	}
	for _, line := range t.steps(life) {
		fmt.Fprintln(t.out, margin+line)
	}
	for i, child := range children {
		if i < len(children)-1 || life.More[provenance.Down] {
			t.print(child, indent+"├─ ", indent+"│  ")
		} else {
			t.print(child, indent+"└─ ", indent+"   ")
		}
	}
	if life.More[provenance.Down] {
		fmt.Fprintln(t.out, indent+"└─ and more; raise --limit to see them")
	}
}

func (t *lineageTree) steps(life *provenance.Life) (lines []string) {
	if life.More[provenance.Up] {
		lines = append(lines, "has more parents than are shown; raise --limit to see them")
	}
	if len(life.Events) == 0 {
		return append(lines, "its events are no longer kept")
	}
	var rows []string
	for _, e := range life.Events {
		where, note := e.Component, e.File.Event.Detail
		if e.Relationship != "" {
			where += " → " + e.Relationship
		}
		if merged := repo.Merged.Who(&e.File); merged != (component.ID{}) {
			note = "into " + merged.String()
		} else if e.Relationship == component.Failure {
			note = cmp.Or(e.File.Get(component.AttrErrorMessage), note)
		}
		if e.Ended && e.File.Event.Kind != component.EventDrop {
			where += " (end)"
		}
		rows = append(rows, fmt.Sprintf("%d\t%s\t%s\t%s\t%s\t%s", e.ID, e.Time.In(time.FixedZone("", t.Zone)).Format(time.DateTime+".000"),
			e.File.Event.Kind, printable(where), units.FormatSize(e.File.Content.Size), printable(note)))
	}
	for i, row := range strings.Split(strings.TrimSuffix(table(rows), "\n"), "\n") {
		if lines = append(lines, strings.TrimRight(row, " ")); t.Attributes {
			lines = append(lines, t.changes(&life.Events[i])...)
		}
	}
	if life.MoreEvents {
		lines = append(lines, "and later steps; 'penstock provenance' lists them")
	}
	return lines
}

func (t *lineageTree) changes(e *repo.Event) (lines []string) {
	input, err := provenance.Input(t.h, e)
	t.err = cmp.Or(t.err, err)
	for _, c := range provenance.Compare(input, e) {
		if c.After == nil {
			lines = append(lines, "    - "+printable(c.Name))
		} else if c.Before == nil || *c.Before != *c.After {
			lines = append(lines, "    + "+printable(c.Name)+" = "+printable(*c.After))
		}
	}
	return lines
}
