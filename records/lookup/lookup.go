// Package lookup is the role of the services that LookupRecord asks, and has those that need no server.
package lookup

import (
	"context"
	"fmt"
	"strings"

	"penstock/component"
	"penstock/internal/lang/jsontext"
	"penstock/records"
	"penstock/records/recordpath"
)

// Role is what a Service provides.
const Role = "lookup service"

// Specs declares the package's components.
var Specs = []*component.Spec{KeyValue, SimpleCSV, RecordCSV}

// Service finds values by key.
type Service interface {
	// NamesFields reports whether a key has parts that are named after the fields to match. If not, it has the one part KeyName.
	NamesFields() bool
	// NewClient is for one processor, whose keys have parts with these names. It connects to nothing.
	NewClient(names []string) (Client, error)
}

// Client is used between Open and Close, on one goroutine at a time.
type Client interface {
	Open()
	Close()
	// Current returns the table for one step.
	Current(ctx context.Context) (*Table, error)
}

// Table is one version of what a service has.
type Table struct {
	// Fields names the members of every result, if those are objects and alike.
	Fields []string
	// Find is safe for concurrent use. Several matches are an error, and a source that cannot be asked is an outage.
	Find func(ctx context.Context, key Key) (result recordpath.Value, found bool, err error)
}

// Key has a scalar that is not null for each name. It is valid during the call to Find.
type Key []recordpath.Value

func (k Key) String() string {
	parts := make([]string, len(k))
	for i, part := range k {
		parts[i] = fmt.Sprintf("%.80q", part.String())
	}
	return strings.Join(parts, ", ")
}

// KeyName is the name of a key that has one part.
const KeyName = "key"

// Object makes a result of the values of t's fields. Results that share their type are small, and quick to add to records.
func Object(t *records.Type, values []recordpath.Value) recordpath.Value {
	json := append(make([]byte, 0, 256), '{')
	for i, v := range values {
		if i > 0 {
			json = append(json, ',')
		}
		json = v.AppendJSON(append(jsontext.AppendQuoted(json, []byte(t.Fields[i].Name)), ':'))
	}
	return recordpath.JSON(string(append(json, '}')), t)
}

// local is a Service and Client that has no connection.
type local func(ctx context.Context) (*Table, error)

func (local) NamesFields() bool                             { return false }
func (l local) NewClient([]string) (Client, error)          { return l, nil }
func (l local) Current(ctx context.Context) (*Table, error) { return l(ctx) }
func (local) Open()                                         {}
func (local) Close()                                        {}

const textKeyNote = "Keys are compared as they are spelled: `007`, `7` and `7.0` are three keys, and case matters."

// KeyValue declares SimpleKeyValueLookupService.
var KeyValue = &component.Spec{
	Type:       "SimpleKeyValueLookupService",
	NiFi:       origins["SimpleKeyValueLookupService"],
	Summary:    "Looks up text among pairs that are written in the flow.",
	Tags:       []string{"lookup", "enrich", "key", "value"},
	Provides:   Role,
	Notes:      []string{textKeyNote},
	Properties: []component.Property{{Key: "values", Kind: component.Text, Map: true, Required: true, Help: "Each key, and the text that it gives."}},
	NewService: func(config *component.Config) (any, error) {
		values := map[string]string{}
		for _, entry := range config.Entries("values") {
			if _, repeated := values[entry.Name]; repeated {
				return nil, component.Invalid("values", "has the key %q twice; remove one", entry.Name)
			}
			values[entry.Name] = entry.Value.(string)
		}
		table := &Table{Find: func(_ context.Context, key Key) (recordpath.Value, bool, error) {
			text, found := values[key[0].String()]
			return recordpath.Text(text), found, nil
		}}
		return local(func(context.Context) (*Table, error) { return table, nil }), nil
	},
}
