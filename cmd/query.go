package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"penstock/component"
	"penstock/internal/formats"
	"penstock/internal/lang/units"
	"penstock/records"
	"penstock/records/recordio"
	"penstock/sqlproc"
)

type queryCommand struct {
	inputFlags
	to, memory, dialect string
	writer, tables      []string
	// sound is set for an input that Penstock writes itself.
	sound bool
}

func newQuery() *cobra.Command {
	c := &queryCommand{}
	command := &cobra.Command{
		Use:   "query SQL [FILE]",
		Short: "Run SQL on one file of records",
		Long: `Query runs one SELECT on a file, with the same readers, SQL and writers as a flow,
and prints the result. The records are the table FLOWFILE. With no FILE, or with -,
they come from standard input. They may be compressed with gzip or zstd.

If the file has a bad row or the query fails on it, nothing is printed and the
exit status is 1.`,
		Example: `  penstock query "select * from flowfile where Units > 1" sales.csv
  cat events.jsonl.gz | penstock query "select user.name from flowfile" --to jsonl
  penstock query "from flowfile join regions using (Zip)" sales.csv --table regions=regions.csv
  penstock query "from flowfile" old.csv --reader character_set=windows-1252
  penstock query "from flowfile" sales.csv --to avro --writer schema_text="$(cat sales.avsc)" > sales.avro`,
		Args: withOptionalFile("SQL"),
		RunE: c.run,
	}
	c.add(command)
	c.addOutputFlags(command)
	command.Flags().StringVar(&c.dialect, "dialect", sqlproc.Dialects[0], "the `DIALECT` of the SQL: "+strings.Join(sqlproc.Dialects, " or "))
	return command
}

func (c *queryCommand) addOutputFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&c.to, "to", "", "the `FORMAT` to print: "+formats.Names(printableFormats())+" (default table on a terminal, else csv)")
	flags.StringArrayVar(&c.writer, "writer", nil, "set a property of the writer, as `KEY=VALUE` (repeatable)")
	flags.StringArrayVar(&c.tables, "table", nil, "let the query use a file as a reference table, as `NAME=FILE` (repeatable)")
	flags.StringVar(&c.memory, "memory", "256 MB", "the `SIZE` of memory for SQL, beyond which it spills to disk, and for each reference table")
}

// tableFormat is for people, so it is no writer of a flow.
var tableFormat = formats.Format{Name: "table", Writer: &component.Spec{
	Type: "the table format", NewService: func(*component.Config) (any, error) { return cellWriter{}, nil },
}}

func printableFormats() []formats.Format { return append(formats.Writable(), tableFormat) }

func (c *queryCommand) run(command *cobra.Command, args []string) error {
	run, err := c.prepare(command, args[0])
	if err != nil {
		return err
	}
	in, err := c.open(command, args[1:])
	if err != nil {
		return err
	}
	defer in.close()
	return in.blame(run(in.reader, in.open))
}

// prepare checks the flags and the SQL. What it returns runs that on an input and prints the result.
func (c *queryCommand) prepare(command *cobra.Command, sql string) (func(records.Reader, recordio.Opener) error, error) {
	out := command.OutOrStdout()
	writer, show, writerErr := c.output(isTerminal(out))
	tables, tablesErr := c.referenceTables()
	memory, memoryErr := units.ParseSize(c.memory)
	if err := errors.Join(writerErr, tablesErr, memoryErr); err != nil {
		return nil, err
	}
	query, err := sqlproc.NewFileQueryIn(cmp.Or(c.dialect, sqlproc.Dialects[0]), sql, tables...)
	if err != nil {
		return nil, unusable(err)
	}
	query.Notes, query.Print, query.Sound = visibleNotes{command.ErrOrStderr()}, show, c.sound
	return func(reader records.Reader, open recordio.Opener) error {
		return query.Run(command.Context(), open, reader, writer, memory, out)
	}, nil
}

// output returns the writer, and what takes its result to standard output.
func (c *queryCommand) output(terminal bool) (_ records.Writer, show func(io.Writer, *io.SectionReader) error, err error) {
	chosen := formats.CSV
	if c.to != "" {
		if chosen, err = formats.Named("--to", c.to, printableFormats()); err != nil {
			return nil, nil, err
		}
	} else if terminal && c.writer == nil {
		chosen = tableFormat
	}
	service, err := newService(chosen.Writer, chosen.WriterSettings, "--writer", c.writer)
	if err != nil {
		return nil, nil, err
	}
	writer := service.(records.Writer)
	switch mime := writer.Dialect().MimeType; {
	case chosen.Name == tableFormat.Name:
		return writer, printTable, nil
	case !terminal:
		return writer, sqlproc.PrintAsItIs, nil
	case strings.HasPrefix(mime, "text/") || strings.HasSuffix(mime, "json") || strings.HasSuffix(mime, "xml"):
		return writer, printVisibly, nil
	}
	return nil, nil, fmt.Errorf("%s is not text; send it to a file, as in > out.%[1]s", chosen.Name)
}

func (c *queryCommand) referenceTables() (tables []component.Entry, _ error) {
	for _, assignment := range c.tables {
		name, path, err := splitAssignment("--table", assignment)
		if err != nil {
			return nil, err
		}
		config, problems := sqlproc.ReferenceTable.Configure(
			[]component.Setting{{Key: "file", Value: path}, {Key: "record_reader", Value: name}, {Key: "maximum_memory", Value: c.memory}},
			func(string, string) (any, error) { return newService(formats.OfName(path).Reader, nil, "--table", nil) })
		if len(problems) > 0 {
			return nil, fmt.Errorf("--table %s: %w", name, problems[0])
		}
		table, err := sqlproc.ReferenceTable.NewService(config)
		if err != nil {
			return nil, err
		}
		tables = append(tables, component.Entry{Name: name, Value: table})
	}
	return tables, nil
}
