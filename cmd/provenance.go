package cmd

import (
	"context"
	"errors"
	"io"
	"regexp"
	"sync"

	"github.com/spf13/cobra"

	"penstock/component"
	"penstock/internal/control"
	"penstock/internal/provenance"
	"penstock/records"
	"penstock/records/json"
	"penstock/sqlproc"
)

type provenanceCommand struct {
	queryCommand
	data string
}

func newProvenance() *cobra.Command {
	c := &provenanceCommand{queryCommand: queryCommand{sound: true}}
	command := &cobra.Command{
		Use:   "provenance SQL",
		Short: "Run SQL on the provenance events",
		Long: `Provenance runs one SELECT on the events of a data directory, whether or not a flow
is running on it. They are the table EVENTS, oldest first, with the columns:

  event_id, time, event_type, component, relationship, ended, uuid, filename,
  size, parent_uuid, merged_uuid, details, lineage_start

A query that names the column attributes has that too, as a map of text.`,
		Example: `  penstock provenance "select component, event_type, count(*) from events group by all"
  penstock provenance "from events where filename = 'sales.csv'" --to jsonl
  penstock provenance "select time, attributes['error.message'] from events where relationship = 'failure'"`,
		Args: arguments("SQL"),
		RunE: c.run,
	}
	addDataFlag(command, &c.data)
	c.addOutputFlags(command)
	return command
}

var namesAttributes = regexp.MustCompile(`(?i)\battributes\b`)

// rowsRequest asks for the events as JSON lines.
type rowsRequest struct{ Attributes bool }

var provenanceRows = control.Declare("provenance", func(ctx context.Context, host control.Host, request *rowsRequest, out io.Writer) error {
	h, err := host.Repo.History(ctx)
	if err != nil {
		return err
	}
	defer h.Close()
	return provenance.WriteRows(h, request.Attributes, out)
})

func (c *provenanceCommand) run(command *cobra.Command, args []string) error {
	// The attributes are most of the work, and would make every line of a plain listing long.
	request, events := &rowsRequest{Attributes: namesAttributes.MatchString(args[0])}, "flowfile"
	if request.Attributes {
		events = "(SELECT * REPLACE (attributes::MAP(VARCHAR, VARCHAR) AS attributes) FROM flowfile)"
	}
	run, err := c.prepare(command, sqlproc.ReplaceTables(args[0], events, "events", "provenance"))
	if err != nil {
		return err
	}
	reader, err := newService(json.Reader, []component.Setting{{Key: "schema_text", Value: provenance.RowSchema(request.Attributes)}}, "", nil)
	if err != nil {
		return err
	}
	noteNode(command, c.data)
	client, err := control.Connect(command.Context(), c.data)
	if err != nil {
		return unusable(err)
	}
	ctx, cancel := context.WithCancel(command.Context())
	var scans sync.WaitGroup
	err = run(reader.(records.Reader), func() (io.ReadCloser, error) {
		rows, into := io.Pipe()
		scans.Go(func() { into.CloseWithError(provenanceRows.Call(ctx, client, request, into)) })
		context.AfterFunc(ctx, func() { _ = rows.Close() })
		return rows, nil
	})
	cancel()
	scans.Wait()
	return (&recordFile{name: "events"}).blame(errors.Join(err, client.Close()))
}
