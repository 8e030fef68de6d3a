package record

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"penstock/component"
	"penstock/processors/internal/content"
	"penstock/records"
	"penstock/records/lookup"
	"penstock/records/recordio"
	"penstock/records/recordpath"
)

const (
	keysKey       = "keys"
	resultPathKey = "result_record_path"
	rootPathKey   = "root_record_path"
	contentsKey   = "record_result_contents"

	matched   = "matched"
	unmatched = "unmatched"
)

func routesByMatch(config *component.Config) bool {
	return config.Text("routing_strategy") == "route_to_matched_unmatched"
}

// LookupRecord declares LookupRecord.
var LookupRecord = &component.Spec{
	Type:       "LookupRecord",
	NiFi:       origins["LookupRecord"],
	Summary:    "Adds to each record what a file, a table or a collection has for its key.",
	Tags:       []string{"record", "lookup", "enrich", "join", "route", "recordpath"},
	Concurrent: true,
	Notes: []string{
		"A null key matches nothing. A key that matches several rows fails the FlowFile. While the service's file or server is unavailable, FlowFiles wait in their queue. " +
			"See [LookupRecord](../recordpath.md#lookuprecord).",
		pathNote, schemaNote,
	},
	Properties: []component.Property{
		recordio.ReaderProperty, recordio.WriterProperty,
		{Key: "lookup_service", Kind: component.Service, Role: lookup.Role, Required: true, Help: "The service to ask."},
		{
			Key: keysKey, Kind: component.Expression, Map: true, Required: true, Check: recordpath.Check,
			Help: "The path of the key, named `key`; for MongoDB, a path for each field to match. With `replace_existing_values`, any number of paths under any names.",
		},
		{Key: resultPathKey, Kind: component.Expression, Check: recordpath.Check, Help: "Where the result goes. Without it, records are only routed."},
		{
			Key: contentsKey, OlderKeys: []string{"result-contents"}, Kind: component.Choice, Default: "insert_entire_record",
			Choices: []string{"insert_entire_record", "insert_record_fields|record-fields"},
			Help:    "Whether a result that is a record replaces what is at `result_record_path`, or has its fields set in the object there, such as `/`.",
		},
		{
			Key: "record_update_strategy", Kind: component.Choice, Default: "use_property", Choices: []string{"use_property", "replace_existing_values"},
			Help: "Whether the result goes to `result_record_path`, or each value that `keys` selects is replaced by its own result.",
		},
		{
			Key: "routing_strategy", Kind: component.Choice, Default: "route_to_success", Choices: []string{"route_to_success", "route_to_matched_unmatched"},
			Help: "Whether all records stay together, or are divided by whether their lookups found something.",
		},
		{
			Key: rootPathKey, Kind: component.Expression, Check: recordpath.Check,
			Help: "Objects, or arrays of them, that each get a lookup of their own. The other paths then start at such an object.",
		},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "With `route_to_success`, all the records.", When: func(c *component.Config) bool { return !routesByMatch(c) }},
		{Name: matched, Help: "With `route_to_matched_unmatched`, the records whose lookups all found something. A FlowFile with no records also goes here.", When: routesByMatch},
		{Name: unmatched, Help: "With `route_to_matched_unmatched`, the other records.", When: routesByMatch},
		failure,
	},
	Writes:       recordio.Written,
	NewProcessor: newLookupRecord,
}

type lookupRecord struct {
	*rewriter
	client lookup.Client
	// written are the paths as configured, and bound are those for the current FlowFile.
	written, bound          lookupPaths
	replace, merge, divides bool
	enrichers               []enricher

	// ctx, table and trouble are those of the step. Trouble spares each further FlowFile a wait for the same outage.
	ctx     context.Context
	table   *lookup.Table
	trouble atomic.Pointer[error]

	// leftovers says that the records being written are those that misses lists.
	leftovers bool
	misses    marks
}

// lookupPaths may lack a result and a root.
type lookupPaths struct {
	keys         []*recordpath.Path
	result, root *recordpath.Path
}

func newLookupRecord(config *component.Config) (_ component.Processor, err error) {
	p := &lookupRecord{
		replace: config.Text("record_update_strategy") == "replace_existing_values", merge: config.Text(contentsKey) == "insert_record_fields",
		divides: routesByMatch(config), enrichers: make([]enricher, records.Lanes),
	}
	compile := func(key string, template *component.Template, settable bool) *recordpath.Path {
		if template == nil || err != nil {
			return nil
		}
		path, cause := recordpath.CompileTemplate(template)
		if cause != nil {
			err = component.Invalid(key, "%w", cause)
		} else if settable && !path.Settable() {
			err = component.Invalid(key, "%s is to be changed, so it must be the path of a field, such as /name", path)
		}
		return path
	}
	var names []string
	for _, entry := range config.Entries(keysKey) {
		names, p.written.keys = append(names, entry.Name), append(p.written.keys, compile(keysKey, entry.Value.(*component.Template), p.replace))
	}
	p.written.result, p.written.root = compile(resultPathKey, config.Template(resultPathKey), true), compile(rootPathKey, config.Template(rootPathKey), true)
	if err != nil {
		return nil, err
	} else if err := p.checkResult(); err != nil {
		return nil, err
	}
	if p.client, err = newLookupClient(config.Service("lookup_service").(lookup.Service), names, p.replace); err != nil {
		return nil, component.Invalid(keysKey, "%w", err)
	}
	p.rewriter = newRewriter(config, p)
	return p, nil
}

// newLookupClient lets the names be mere labels where each path is a key of its own, if the service has no use for them.
func newLookupClient(service lookup.Service, names []string, separate bool) (lookup.Client, error) {
	switch {
	case separate && !service.NamesFields():
		names = []string{lookup.KeyName}
	case separate && len(names) > 1:
		return nil, errors.New("with replace_existing_values this lookup service takes one entry, named after the field to match")
	case !service.NamesFields() && (len(names) > 1 || names[0] != lookup.KeyName):
		return nil, fmt.Errorf("this lookup service takes one entry, named %s, as in %[1]s: /id", lookup.KeyName)
	}
	return service.NewClient(names)
}

func (p *lookupRecord) checkResult() error {
	switch result := p.written.result; {
	case p.replace && result != nil:
		return component.Invalid(resultPathKey, "has no use with replace_existing_values; remove one")
	case p.merge && result == nil:
		return component.Invalid(contentsKey, "insert_record_fields needs a result_record_path, such as /")
	case !p.replace && !p.divides && result == nil:
		return component.Invalid(resultPathKey, "is needed, unless routing_strategy or record_update_strategy gives the lookup another use")
	case !p.merge && result != nil && strings.TrimSpace(result.String()) == "/":
		return component.Invalid(resultPathKey, "would replace each record by its result; name a field, or set %s to insert_record_fields", contentsKey)
	}
	return nil
}

func (p *lookupRecord) Start(component.Env) error {
	p.client.Open()
	return nil
}

func (p *lookupRecord) Stop() { p.client.Close() }

func (p *lookupRecord) Process(ctx context.Context, s component.Session) error {
	p.ctx, p.table, p.session = ctx, nil, s
	p.trouble.Store(nil)
	if !p.divides {
		return p.process(ctx, s, func(j *job) { j.send(s, j.file, component.Success) }, func(*component.FlowFile, error) {})
	}
	for _, f := range s.Take(takeLimit) {
		if err := p.divide(ctx, s, f); err != nil {
			if err := content.Reject(ctx, s, f, err); err != nil {
				return err
			}
		}
	}
	return nil
}

// divide writes the records that match, and then the others. It goes by the first verdict on each, so that
// none is lost or doubled if the service changes its answer meanwhile.
func (p *lookupRecord) divide(ctx context.Context, s component.Session, f *component.FlowFile) error {
	hits, rest := job{file: f}, job{file: f}
	p.leftovers = false
	p.misses.reset()
	if err := p.rewrite(ctx, &hits); err != nil {
		return err
	} else if hits.dropped == 0 {
		hits.send(s, f, matched)
		return nil
	}
	p.leftovers = true
	if err := p.rewrite(ctx, &rest); err != nil {
		return err
	} else if rest.dropped == 0 {
		rest.send(s, f, unmatched)
		return nil
	}
	hits.send(s, s.Fork(f), matched)
	rest.send(s, s.Fork(f), unmatched)
	s.Remove(f)
	return nil
}

func (p *lookupRecord) prepare(f *component.FlowFile) (err error) {
	if trouble := p.trouble.Load(); trouble != nil {
		return *trouble
	}
	if p.table == nil {
		table, err := p.client.Current(p.ctx)
		if err != nil {
			p.trouble.Store(&err)
			return err
		}
		p.table = table
	}
	bind := func(path *recordpath.Path) *recordpath.Path {
		if path == nil {
			return nil
		}
		bound, cause := path.Bind(f)
		if cause != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", path, cause))
		}
		return bound
	}
	p.bound = lookupPaths{keys: p.bound.keys[:0], result: bind(p.written.result), root: bind(p.written.root)}
	for _, path := range p.written.keys {
		p.bound.keys = append(p.bound.keys, bind(path))
	}
	return err
}

func (p *lookupRecord) declare(l *lane) {
	if l.builder.Declare(); p.bound.result == nil || p.bound.root != nil || p.leftovers {
		return
	}
	if name, ok := p.bound.result.TopField(); ok {
		l.builder.Declare(name)
	} else if strings.TrimSpace(p.bound.result.String()) == "/" {
		l.builder.Declare(p.table.Fields...)
	}
}

func (p *lookupRecord) edit(l *lane) (err error) {
	var keep bool
	e := &p.enrichers[l.number]
	e.lookupRecord = p
	if p.leftovers {
		// Only a record with several lookups can be unmatched and still be changed.
		if keep = e.mark.of(&p.misses, l).has(); keep && (p.replace || p.bound.root != nil) {
			_, err = e.enrich(&l.record)
		}
	} else if keep, err = e.enrich(&l.record); p.divides {
		e.mark.of(&p.misses, l).set(!keep)
	}
	if err != nil {
		return err
	} else if keep || !p.divides {
		return l.add()
	}
	l.dropped++
	l.builder.Declare()
	return nil
}
