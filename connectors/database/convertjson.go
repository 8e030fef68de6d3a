package database

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/connectors/database/internal/column"
	"penstock/connectors/database/internal/db"
	"penstock/records/json"
	"penstock/records/recordio"
)

// ConvertJSONToSQL declares ConvertJSONToSQL.
var ConvertJSONToSQL = &component.Spec{
	Type:       "ConvertJSONToSQL",
	NiFi:       origins["ConvertJSONToSQL"],
	Summary:    "Makes a statement for PutSQL or ExecuteSQL of each JSON object.",
	Tags:       []string{"database", "sql", "json", "insert", "update"},
	External:   true,
	Concurrent: true,
	Notes: []string{
		"The content is an object, an array of objects, or one on each line. A statement names only the fields that its object has, and a nested value is JSON text.",
		"Names are quoted and values go into attributes. If a column would cut or round one, the whole FlowFile fails and no statement is made.",
		"PutDatabaseRecord does the same in one step, and is several times as fast.",
	},
	Properties: append(
		append([]component.Property{poolProperty(jdbcPoolKey)}, targetProperties(map[string][]string{"database_name": {"Catalog Name"}})...),
		component.Property{
			Key: "sql_parameter_attribute_prefix", OlderKeys: []string{"jts-sql-param-attr-prefix"}, Kind: component.Text, Default: "sql",
			Help: "What the names of the attributes start with, in place of `sql`.",
		},
	),
	Relationships: []component.Relationship{
		{Name: "sql", Help: "A statement for each object."},
		{Name: component.Original, Unrouted: component.Ends, Help: "The FlowFiles that were converted."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles that could not be converted, with the cause in `error.message`."},
	},
	Writes: []component.WrittenAttribute{
		{Name: "sql.args.N.type", Help: "The type of the Nth `?`, as a number of `java.sql.Types`."},
		{Name: "sql.args.N.value", Help: "Its value, unless it is null."},
		{Name: "sql.args.N.format", Help: "`hex`, for a binary column."},
		{Name: "sql.table", Help: "The table."},
		{Name: "sql.catalog", Help: "The `database_name`, if that is set."},
		{Name: attrFragmentID, Help: "The same for all statements of a FlowFile."},
		{Name: attrFragmentIndex, Help: "The statement's number, from 0."},
		{Name: attrFragmentCount, Help: "The number of statements."},
		{Name: component.AttrMimeType, Help: "`text/plain`."},
	},
	NewProcessor: newConvertJSON,
}

const convertBatch = 1024

type convertJSON struct {
	pooled
	aim
	mapper
	input  *recordio.Input
	buffer rowBuffer
	prefix string
}

// form is what the statements of one mapping have in common.
type form struct {
	mapping *mapping
	content component.Content
	shared  []component.Attribute
	// names has the attribute for each column's value.
	names []string
}

type statement struct {
	*form
	values []component.Attribute
}

func newConvertJSON(config *component.Config) (component.Processor, error) {
	reader, err := builtIn(json.Reader)
	if err != nil {
		return nil, err
	}
	return &convertJSON{
		pooled: newPooled(config.Service(jdbcPoolKey), 0), aim: newAim(config), mapper: newMapper(config), input: recordio.NewInput(reader),
		buffer: rowBuffer{binaryFormat: config.Text("binary_string_format")}, prefix: config.Text("sql_parameter_attribute_prefix"),
	}, nil
}

// builtIn makes a service for a processor whose format is fixed.
func builtIn(spec *component.Spec, settings ...component.Setting) (any, error) {
	config, problems := spec.Configure(settings, nil)
	if len(problems) > 0 {
		return nil, problems[0].Err
	}
	return spec.NewService(config)
}

func (p *convertJSON) Process(ctx context.Context, s component.Session) error {
	files := s.Take(convertBatch)
	if len(files) == 0 {
		return nil
	}
	targets, causes := make([]target, len(files)), make([]error, len(files))
	if err := p.client.Use(ctx, func(conn *db.Conn) error {
		return conn.Transaction(true, func() error {
			for i, f := range files {
				if targets[i], causes[i] = p.target(conn, f); component.IsOutage(causes[i]) {
					return causes[i]
				}
			}
			return nil
		})
	}); err != nil {
		return err
	}
	c := conversion{convertJSON: p, session: s}
	for i, f := range files {
		if causes[i] != nil {
			s.Fail(f, causes[i])
		} else if err := c.convert(ctx, f, targets[i]); err != nil {
			return err
		}
	}
	return nil
}

// conversion is one step.
type conversion struct {
	*convertJSON
	session component.Session
	form    *form
}

// convert makes no statement before it has checked all objects. If they are many, it reads them twice.
func (c *conversion) convert(ctx context.Context, f *component.FlowFile, t target) error {
	var kept []statement
	count, isSmall := 0, f.Content.Size <= recordio.SmallContent
	if err := c.statements(ctx, f, t, func(made statement) {
		if count++; isSmall {
			kept = append(kept, made)
		}
	}); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		c.session.Fail(f, err)
		return nil
	}
	f.SetAll([]component.Attribute{{Name: attrFragmentID, Value: f.ID.String()}, {Name: attrFragmentCount, Value: strconv.Itoa(count)}})
	// A value left by an earlier statement would take the place of a null.
	inherited, index := withoutPrefix(f.Attributes, c.prefix+".args."), 0
	if c.database != nil {
		catalog, _ := c.database.Render(f) // target has reported any error
		inherited = inherited.With([]component.Attribute{{Name: c.prefix + ".catalog", Value: catalog}})
	}
	emit := func(made statement) {
		child := c.session.Fork(f)
		child.Content, child.Attributes = made.content, inherited.With(made.shared)
		child.SetAll(append(made.values, component.Attribute{Name: attrFragmentIndex, Value: strconv.Itoa(index)}))
		c.session.Transfer(child, "sql")
		index++
	}
	for _, made := range kept {
		emit(made)
	}
	if !isSmall {
		if err := c.statements(ctx, f, t, emit); err != nil {
			return err
		}
	}
	c.session.Transfer(f, component.Original)
	return nil
}

func withoutPrefix(attributes *component.Attributes, prefix string) *component.Attributes {
	hasPrefix := func(a component.Attribute) bool { return strings.HasPrefix(a.Name, prefix) }
	for below := attributes; below != nil; {
		var layer []component.Attribute
		if layer, below = below.Top(); slices.ContainsFunc(layer, hasPrefix) {
			return attributes.Without(hasPrefix)
		}
	}
	return attributes
}

func (c *conversion) statements(ctx context.Context, f *component.FlowFile, t target, visit func(statement)) error {
	return eachObjectOf(c.session, f.Content, func(number int, object []byte) error {
		record := c.input.Gather()
		if _, err := record.Add(object); err != nil {
			return fmt.Errorf("record %d: %w", number+1, err)
		}
		m, err := c.mapping(t, record.Schema, c.env.Log)
		if err == nil && (c.form == nil || c.form.mapping != m) {
			c.form, err = c.newForm(m)
		}
		if err != nil {
			return fmt.Errorf("record %d: %w", number+1, err)
		}
		c.buffer.reset()
		if err := record.Each(ctx, func(rows *recordio.Rows) error {
			batch, err := rows.Verbatim()
			if err != nil {
				return err
			}
			return c.buffer.add(m, batch, number, 0, 1)
		}); err != nil {
			return err
		}
		visit(statement{c.form, c.form.attributes(c.buffer.rows)})
		return ctx.Err()
	})
}

func (c *conversion) newForm(m *mapping) (_ *form, err error) {
	f := &form{mapping: m, shared: []component.Attribute{{Name: component.AttrMimeType, Value: "text/plain"}, {Name: c.prefix + ".table", Value: m.Table.Name}}}
	for i, target := range m.Columns {
		name, numbers := fmt.Sprintf("%s.args.%d.", c.prefix, i+1), jdbcTypes[target.Class]
		if target.Array || numbers == nil {
			numbers = jdbcTypes[column.Other]
		}
		f.names, f.shared = append(f.names, name+"value"), append(f.shared, component.Attribute{Name: name + "type", Value: numbers[0]})
		if target.Sent() == column.Binary {
			f.shared = append(f.shared, component.Attribute{Name: name + "format", Value: "hex"})
		}
	}
	f.content, err = component.Store(c.session, []byte(m.SQL(c.client.Dialect, 1, func(int) string { return "?" })))
	return f, err
}

func (f *form) attributes(row db.Rows) []component.Attribute {
	values := make([]component.Attribute, 0, len(row)+1)
	for i, data := range row {
		if data == nil {
			continue
		}
		text := string(data)
		if f.mapping.Columns[i].Sent() == column.Binary {
			text = hex.EncodeToString(data)
		}
		values = append(values, component.Attribute{Name: f.names[i], Value: text})
	}
	return values
}
