package tryout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/formats"
	"penstock/internal/monitor"
	"penstock/records"
	"penstock/records/recordio"
)

var readerKey, writerKey = recordio.ReaderProperty.Key, recordio.WriterProperty.Key

// No service can have these names.
const (
	guessedReader = "\x00reader"
	standInWriter = "\x00writer"
)

// trial is one step of a processor that is no part of the flow.
type trial struct {
	specimen
	spec     *component.Spec
	settings []component.Setting
	// node lends its services and parameters. It may be nil.
	node *flow.Node
	// format names the reader to use if the settings name none, and is guessed if it is empty.
	format string
}

func (t *trial) find(key string) int {
	return slices.IndexFunc(t.settings, func(setting component.Setting) bool {
		p, _ := t.spec.Property(setting.Key)
		return p != nil && p.Key == key
	})
}

// take removes a setting and returns its value.
func (t *trial) take(key string) (value string) {
	if at := t.find(key); at >= 0 {
		value, t.settings = t.settings[at].Value, slices.Delete(slices.Clone(t.settings), at, at+1)
	}
	return value
}

func (t *trial) set(setting component.Setting) {
	if p, err := t.spec.Property(setting.Key); err == nil {
		t.take(p.Key)
	}
	t.settings = append(slices.Clip(t.settings), setting)
}

// setEntry replaces an entry of a map property, or with nil removes it.
func (t *trial) setEntry(key, name string, entry *component.Setting) {
	var entries []component.Setting
	if at := t.find(key); at >= 0 {
		entries = slices.DeleteFunc(slices.Clone(t.settings[at].Entries), func(e component.Setting) bool { return e.Key == name })
	}
	if entry != nil {
		entries = append(entries, *entry)
	}
	t.set(component.Setting{Key: key, Entries: entries})
}

// change sets KEY or MAP.NAME, or removes it if the value is empty.
func (t *trial) change(key, value string) {
	stem, name, isEntry := strings.Cut(key, ".")
	switch p, err := t.spec.Property(stem); {
	case err == nil && isEntry && value == "":
		t.setEntry(p.Key, name, nil)
	case err == nil && isEntry:
		t.setEntry(p.Key, name, &component.Setting{Key: name, Value: value})
	case err == nil && value == "":
		t.take(p.Key)
	default:
		t.set(component.Setting{Key: key, Value: value})
	}
}

// fill puts in the node's parameters. As in a flow, Configure then refuses secrets.
func (t *trial) fill() (problems []*component.Problem) {
	if t.node != nil {
		t.settings, problems = t.node.Fill(t.spec, t.settings)
	}
	return problems
}

func (t *trial) service(name, role string) (any, error) {
	if t.node == nil {
		return nil, errors.New("needs a processorId, to find the service by")
	}
	return t.node.Service(name, role)
}

// build makes the processor, unless there are problems. It leaves out the listing of bad rows that a reader may add.
func (t *trial) build() (*component.Config, component.Processor, []*component.Problem) {
	unfilled := t.fill()
	config, problems := t.configure()
	if problems = append(unfilled, problems...); len(problems) > 0 {
		return config, nil, problems
	}
	processor, err := t.spec.NewProcessor(config)
	return config, processor, problemsIn(err)
}

func problemsIn(err error) (problems []*component.Problem) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			problems = append(problems, problemsIn(one)...)
		}
	} else if problem := (&component.Problem{Key: "properties", Err: err}); err != nil {
		errors.As(err, &problem)
		problems = append(problems, problem)
	}
	return problems
}

// configure puts a tableWriter in place of the processor's writer.
func (t *trial) configure() (*component.Config, []*component.Problem) {
	var writer tableWriter
	if own, err := t.service(t.take(writerKey), records.WriterRole); err == nil {
		writer.typed = own.(records.Writer).Typed()
	}
	t.set(component.Setting{Key: writerKey, Value: standInWriter})
	t.take("include_zero_record_flowfiles") // an empty result still has columns to show
	if t.format != "" || t.find(readerKey) < 0 {
		t.set(component.Setting{Key: readerKey, Value: guessedReader})
	}
	return t.spec.Configure(t.settings, func(name, role string) (any, error) {
		switch {
		case name == standInWriter && role == records.WriterRole:
			return writer, nil
		case name == guessedReader && role == records.ReaderRole:
			return t.guessReader()
		}
		return t.service(name, role)
	})
}

func (t *trial) guessReader() (any, error) {
	if t.format == "" {
		t.format = t.guessFormat().Name
	}
	format, err := formats.Named("format", t.format, formats.Readable)
	if err != nil {
		return nil, err
	}
	config, _ := format.Reader.Configure(nil, nil) // the defaults are valid
	return format.Reader.NewService(config)
}

// guessFormat trusts the content before the filename, which a conversion leaves as it was.
func (t *trial) guessFormat() formats.Format {
	if format := formats.OfContent(t.open); format.Name != formats.CSV.Name || t.file.Content.Schema != "" {
		return format
	}
	if mime := t.file.Get(component.AttrMimeType); mime == "text/csv" {
		return formats.CSV
	}
	return formats.OfName(t.file.Get(component.AttrFilename))
}

// outcome is what a step gave.
type outcome struct {
	routes   []Route
	warnings []string
	// failure is why the FlowFile would go to failure, or wait.
	failure error
}

// step runs a processor. Its SQL has a database of its own, so that the flow's is not starved of memory.
func (a *api) step(ctx context.Context, processor component.Processor, s *session) (result outcome) {
	board := monitor.NewBoard()
	env := component.Env{
		Log:        board.Logger(slog.New(slog.DiscardHandler)),
		ScratchDir: filepath.Join(a.service.Repo().ScratchDir(), "tryout"), SQLMemory: a.service.Now().Graph.SQLMemory,
	}
	whole := component.Wrapped{Processor: processor}
	if err := cmp.Or(os.MkdirAll(env.ScratchDir, 0o700), whole.Start(env)); err != nil {
		return outcome{failure: err}
	}
	defer whole.Stop()
	if err := cmp.Or(processor.Process(ctx, s), s.failure); err != nil {
		return outcome{failure: err}
	}
	for _, bulletin := range board.After(0) {
		result.warnings = append(result.warnings, bulletin.Text)
	}
	if s.bad != "" {
		result.warnings = append(result.warnings, fmt.Sprintf("the reader left out %s bad row(s)", s.bad))
	}
	result.routes = s.routes
	return result
}
