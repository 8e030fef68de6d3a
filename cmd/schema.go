package cmd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"penstock/component"
	"penstock/internal/formats"
	"penstock/records"
	"penstock/records/avro"
	"penstock/records/recordio"
)

type schemaCommand struct {
	inputFlags
	avsc bool
}

func newSchema() *cobra.Command {
	c := &schemaCommand{}
	command := &cobra.Command{
		Use:   "schema [FILE]",
		Short: "Print the schema of a file, as a reader to paste into a flow",
		Long: `Schema reads all of a file, or of standard input, and prints a reader with an Avro
schema that holds every value, to paste under services in a flow. With a stated
schema, types stay the same from file to file, and check can bind the queries.`,
		Example: `  penstock schema sales.csv
  penstock schema events.jsonl.gz --avsc > events.avsc`,
		Args: withOptionalFile(),
		RunE: c.run,
	}
	c.add(command)
	command.Flags().BoolVar(&c.avsc, "avsc", false, "print only the Avro schema")
	return command
}

func (c *schemaCommand) run(command *cobra.Command, args []string) error {
	in, err := c.open(command, args)
	if err != nil {
		return err
	}
	defer in.close()
	inferred, err := survey(command.Context(), in.reader, in.open)
	if err != nil {
		return in.blame(err)
	}
	text, err := avroSchemaOf(inferred.Schema)
	if err != nil {
		return in.blame(err)
	}
	// A format that always has its own schema has no reader that takes one.
	if _, takesNone := in.format.Reader.Property("schema_text"); c.avsc || takesNone != nil {
		_, err = fmt.Fprintln(command.OutOrStdout(), text)
		return err
	}
	if _, err := io.WriteString(command.OutOrStdout(), c.service(in.format, text)); err != nil {
		return err
	}
	// Some values, such as JSON of no one shape, have no Avro type that reads them back.
	stating, err := newService(in.format.Reader, []component.Setting{{Key: "schema_text", Value: text}}, "--reader", c.keptAssignments(in.format))
	var stated records.Part
	if err == nil {
		stated, err = survey(command.Context(), stating.(records.Reader), in.open)
	}
	if more := stated.BadCount - inferred.BadCount; err == nil && more > 0 {
		err = fmt.Errorf("it makes %d more row(s) bad; leave out bad_rows to see why", more)
	}
	if err != nil {
		return in.blame(fmt.Errorf("this schema cannot read the file as it stands: %w", err))
	}
	return nil
}

func survey(ctx context.Context, reader records.Reader, open recordio.Opener) (records.Part, error) {
	source, err := recordio.FileSource(reader, open)
	if err != nil {
		return records.Part{}, err
	}
	return records.NewScanner(reader).Survey(ctx, source)
}

func avroSchemaOf(schema *records.Schema) (string, error) {
	if len(schema.Fields) == 0 {
		return "", errors.New("there are no fields to describe")
	}
	writer, err := newService(avro.Writer, nil, "", nil)
	if err != nil {
		return "", err
	}
	frame, err := writer.(records.Writer).Frame(schema)
	if err != nil {
		return "", err
	}
	return oneFieldPerLine(frame.Layout), nil // the layout of Avro is its schema
}

// special matches what a flow would take for an expression or a parameter, or a terminal for a command. It occurs only inside strings.
var special = regexp.MustCompile(`[$#]\{|[\x{7f}-\x{9f}\p{Cf}\p{Zl}\p{Zp}]`)

// oneFieldPerLine lays out a schema, with each object in a list of fields on a line of its own.
func oneFieldPerLine(schema string) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, []byte(schema)) // it has been parsed
	var out strings.Builder
	// listsFields says, for each open bracket, whether it is that of a record's fields.
	var listsFields []bool
	depth := 0
	for _, token := range jsonTokens.FindAllString(compact.String(), -1) {
		switch token {
		case "[", "{":
			if len(listsFields) > 0 && listsFields[len(listsFields)-1] {
				out.WriteString("\n" + strings.Repeat("  ", depth))
			}
			if listsFields = append(listsFields, strings.HasSuffix(out.String(), `"fields": `)); listsFields[len(listsFields)-1] {
				depth++
			}
		case "]", "}":
			if listsFields[len(listsFields)-1] {
				depth--
			}
			listsFields = listsFields[:len(listsFields)-1]
		case ":", ",":
			if !listsFields[len(listsFields)-1] {
				token += " "
			}
		}
		out.WriteString(special.ReplaceAllStringFunc(token, escapeFirst))
	}
	return out.String()
}

var jsonTokens = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\[\]{}:,]|[^"\[\]{}:,]+`)

func escapeFirst(text string) string {
	if runes := []rune(text); runes[0] <= 0xffff {
		return fmt.Sprintf(`\u%04x%s`, runes[0], string(runes[1:]))
	}
	return text
}

// keptAssignments are those of --reader that do not choose a schema.
func (c *schemaCommand) keptAssignments(f formats.Format) (kept []string) {
	for _, assignment := range c.reader {
		key, _, _ := strings.Cut(assignment, "=")
		if p, _ := f.Reader.Property(key); p.Key != "schema_text" && p.Key != "schema_access_strategy" {
			kept = append(kept, assignment)
		}
	}
	return kept
}

func (c *schemaCommand) service(f formats.Format, schema string) string {
	text := fmt.Sprintf("  %s:\n    type: %s\n    properties:\n", f.Name, f.Reader.Type)
	for _, assignment := range c.keptAssignments(f) {
		key, value, _ := strings.Cut(assignment, "=")
		text += fmt.Sprintf("      %s: %q\n", key, value)
	}
	return text + "      schema_text: |\n        " + strings.ReplaceAll(schema, "\n", "\n        ") + "\n"
}
