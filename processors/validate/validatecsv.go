package validate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"penstock/component"
	"penstock/records"
	"penstock/records/csv"
	"penstock/records/recordio"
)

const (
	byLine      = "line_by_line_validation"
	attrValid   = "count.valid.lines"
	attrInvalid = "count.invalid.lines"
	attrTotal   = "count.total.lines"
)

// ValidateCsv declares ValidateCsv.
var ValidateCsv = &component.Spec{
	Type:       "ValidateCsv",
	NiFi:       origins["ValidateCsv"],
	Summary:    "Checks the rows of CSV against a rule for each column, and gives the line and reason for each that fails.",
	Tags:       []string{"csv", "schema", "validate"},
	Concurrent: true,
	Notes: []string{
		"The rules: `Null` (anything), `NotNull`, `StrNotNullOrEmpty`, `ParseInt`, `ParseLong`, `ParseDouble`, `ParseBigDecimal`, `ParseBool`, `ParseChar`, `ParseDate(\"pattern\")`, " +
			"`LMinMax(least, most)`, `DMinMax(least, most)`, `Strlen(n)`, `StrMinMax(least, most)`, `StrRegEx(\"pattern\")`, `IsIncludedIn(\"a\", \"b\")`, " +
			"`RequireSubStr(\"a\", \"b\")`, `ForbidSubStr(\"a\", \"b\")`, `Equals` (the first value), `Unique` or `UniqueHashCode` (up to 4 million values in a FlowFile), and `Optional(rule)`.",
		"An empty field breaks every rule but `Null` and `Optional`. Fields are not trimmed. Lines may end in LF, CRLF or CR, and rows with no values are skipped.",
	},
	Properties: append([]component.Property{
		{
			Key: "schema", OlderKeys: []string{"validate-csv-schema"}, Kind: component.Expression, Check: component.IfConstant(parseRules),
			Help: "A rule for each column, such as `ParseInt, Optional(ParseDate(\"yyyy-MM-dd\"))`. If not set, only the form of the rows is checked.",
		},
		{Key: "header", OlderKeys: []string{"validate-csv-header"}, Kind: component.Bool, Default: "true", Help: "Whether the first line names the columns."},
		{
			Key: "validation_strategy", OlderKeys: []string{"validate-csv-strategy"}, Kind: component.Choice, Default: "flowfile_validation",
			Choices: []string{"flowfile_validation", byLine}, Help: "Route the FlowFile whole, or split its valid rows from the others.",
		},
		{
			Key: "include_violations", OlderKeys: []string{"validate-csv-violations"}, Kind: component.Bool, Default: "false",
			Help: "Give every fault of a row as its reason, and not only the first.",
		},
	}, csv.CellProperties...),
	Relationships: []component.Relationship{
		{Name: valid, Help: "The FlowFile or, line by line, its valid rows under the header."},
		{Name: invalid, Help: "The FlowFile or, line by line, its other rows as they were written, under the header."},
		reasons, failure,
	},
	Writes: []component.WrittenAttribute{
		{Name: attrValid, Help: "On valid: the number of rows."},
		{Name: attrInvalid, Help: "On invalid: the number of invalid rows."},
		{Name: attrTotal, Help: "The number of rows that came in."},
		{Name: attrDetails, Help: "On invalid: the first lines and reasons, up to 1,024 bytes."},
	},
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		p := &validateCsv{
			config: config, schema: config.Template("schema"), header: config.Bool("header"),
			byLine: config.Text("validation_strategy") == byLine, allFaults: config.Bool("include_violations"),
		}
		if p.schema == nil && !p.header {
			return nil, component.Invalid("schema", "is required where there is no header")
		}
		return p, p.prepare(0)
	},
}

type validateCsv struct {
	config                    *component.Config
	schema                    *component.Template
	header, byLine, allFaults bool

	// in reads so many columns, if there is no header.
	in      *recordio.Input
	columns int
	numbers records.RowNumbers
	// rules are those of the schema that was last parsed.
	rules  []rule
	parsed string
}

func (p *validateCsv) prepare(columns int) error {
	if p.header {
		columns = 0
	}
	if p.in != nil && columns == p.columns {
		return nil
	}
	reader, err := csv.NewCellReader(p.config, columns)
	if err == nil {
		p.in, p.columns = recordio.NewInput(reader), columns
	}
	return err
}

func (p *validateCsv) Process(ctx context.Context, s component.Session) error {
	return each(ctx, s, p.check)
}

// csvCheck is the work on one FlowFile.
type csvCheck struct {
	*validateCsv
	session component.Session
	earlier []memory
	head    string
	total   int
	good    lines
	bad     rejects
}

func (p *validateCsv) check(ctx context.Context, s component.Session, f *component.FlowFile) error {
	c := &csvCheck{validateCsv: p, session: s, bad: rejects{limit: detailsLength}}
	defer c.good.Discard()
	defer c.bad.discard()
	if p.schema != nil {
		schema, err := p.schema.Render(f)
		if err == nil && (p.rules == nil || schema != p.parsed) {
			p.rules, err = parseRules(schema)
			p.parsed = schema
		}
		if err != nil {
			p.rules = nil
			return fmt.Errorf("schema: %w", err)
		}
		c.earlier = make([]memory, len(p.rules))
	}
	if err := p.prepare(len(c.rules)); err != nil {
		return err
	}
	source, err := p.in.Source(s, f)
	if err != nil {
		return err
	}
	source.Carried = nil // the text is judged, whoever wrote it
	if err := p.in.Scanner.Scan(ctx, source, c.visit); err != nil {
		return err
	}
	return c.send(f)
}

func (c *csvCheck) visit(v *records.Visit) error {
	if err := v.Turn(); err != nil {
		return err
	} else if v.Number == 0 {
		c.head = v.Head
	}
	c.total += v.Len() + len(v.Bad)
	for rows := range slices.Chunk(c.numbers.Of(v.Part), records.BatchRows(len(v.Schema.Fields))) {
		batch, err := records.Verbatim(v.Block, v.Schema, rows)
		for i := 0; i < len(rows) && err == nil; i++ {
			err = c.judge(v, batch, i, int(rows[i]))
		}
		if err != nil {
			return err
		}
	}
	slices.SortStableFunc(v.Bad, func(a, b records.BadRow) int { return cmp.Compare(a.Line, b.Line) })
	return c.bad.add(c.session, c.head, v.Bad)
}

// judge takes the row i of a batch, which is the given row of its block.
func (c *csvCheck) judge(v *records.Visit, batch records.Batch, i, row int) error {
	var bad records.BadRow
	fits := c.rules == nil || len(c.rules) == len(batch.Columns)
	if !fits {
		bad.Reason = fmt.Sprintf("the row has %d fields, and the schema has %d rules", len(batch.Columns), len(c.rules))
	}
	for column := 0; fits && column < len(c.rules) && (bad.Reason == "" || c.allFaults); column++ {
		fault, err := c.rules[column](batch.Columns[column].(*array.String).Value(i), &c.earlier[column])
		switch name := batch.Schema.Fields[column].Name; {
		case err != nil:
			return fmt.Errorf("column %s: %w", name, err)
		case fault != "" && bad.Reason == "":
			bad.Field, bad.Reason = name, fault
		case fault != "":
			bad.Reason += "; " + name + ": " + fault
		}
	}
	if bad.Reason == "" && !c.byLine {
		return nil
	}
	written := v.Block.(records.Written).Row(row)
	if bad.Reason == "" {
		return c.good.add(c.session, c.head, written.Text)
	}
	bad.Line, bad.Text = written.Line, written.Text
	v.Bad = append(v.Bad, bad)
	return nil
}

func (c *csvCheck) send(f *component.FlowFile) (err error) {
	s, total := c.session, count(attrTotal, c.total)
	if c.bad.rows.Count == 0 {
		f.SetAll([]component.Attribute{total, count(attrValid, c.total)})
		s.Transfer(f, valid)
		return nil
	}
	good, err := c.good.End(s.NewContent, &c.good.frame, "")
	if err != nil {
		return err
	}
	bad, err := c.bad.finish(s, f)
	if err != nil {
		return err
	}
	if c.good.Count > 0 {
		child := s.Fork(f)
		child.Content = good
		child.SetAll([]component.Attribute{total, count(attrValid, c.good.Count)})
		s.Transfer(child, valid)
	}
	if c.byLine {
		f.Content = bad
	}
	f.SetAll([]component.Attribute{total, count(attrInvalid, c.bad.rows.Count), {Name: attrDetails, Value: c.bad.describe()}})
	s.Transfer(f, invalid)
	return nil
}
