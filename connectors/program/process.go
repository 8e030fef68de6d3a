package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"penstock/component"
)

// ExecuteProcess declares the processor.
var ExecuteProcess = &component.Spec{
	Type:     "ExecuteProcess",
	NiFi:     nifiProcess,
	Summary:  "Runs a program on a schedule, or keeps one running, and takes in its output.",
	Tags:     []string{"command", "program", "script", "source", "execute"},
	Source:   true,
	Poll:     "1 min",
	External: true,
	Local:    true,
	Notes: []string{
		"At most once: a program cannot be asked for its output again, so what is not yet on disk at a crash is lost.",
		"No shell is used. A run with no output makes no FlowFile. Standard error goes to the log, up to 100 lines a minute.",
		environmentNote, lifeNote,
	},
	Properties: []component.Property{
		{Key: "command", Kind: component.Text, Required: true, Help: "The program: a path, or a name to find in `PATH`."},
		argumentsProperty(),
		delimiterProperty(" "),
		{Key: "working_directory", Kind: component.Text, Help: "Where the program runs; by default, where Penstock does."},
		environmentProperty(),
		{Key: "batch_duration", Kind: component.Duration, Help: "For a program that keeps running: how often its whole lines become a FlowFile."},
		{Key: "redirect_error_stream", Kind: component.Bool, Default: "false", Help: "Make standard error part of the output."},
		{Key: "mime_type", OlderKeys: []string{"Output MIME type"}, Kind: component.Text, Help: "The `mime.type` of the output."},
		{Key: "timeout", Kind: component.Duration, Help: "How long one run may take; `0 sec` is no limit. By default 1 hour, or no limit with `batch_duration`."},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "The output of a run with status 0, or a batch of lines."},
		{Name: nonzeroStatus, Unrouted: component.Parks, Help: "The output of a run with another status; with `batch_duration`, only an unfinished last line."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "The same, of a run that was ended by `timeout` or by a stop."},
	},
	Writes: []component.WrittenAttribute{
		{Name: "command", Help: "The program."},
		{Name: "command.arguments", Help: "Its arguments, with secrets masked."},
		{Name: attrStatus, Help: "On `nonzero status`: the exit status, or 128 plus the number of a signal."},
		{Name: component.AttrMimeType, Help: "If `mime_type` is set."},
	},
	NewProcessor: newProcess,
}

var errStopped = errors.New("was ended because the processor stopped, so its output may not be whole")

type process struct {
	command
	name, directoryName string
	delimiter, mimeType string
	redirect            bool
	batch, timeout      time.Duration

	env component.Env
	// run is nil unless the program is running.
	run *run
}

// run is one of the program. It lasts for many steps if its output is cut into batches.
type run struct {
	*child
	attributes []component.Attribute
	said       *errorLog
	buffer     []byte
	lines      lines
}

func newProcess(config *component.Config) (_ component.Processor, err error) {
	p := &process{
		command: command{environment: environment(config), secrets: secretsOf(config), vet: vetUnfed},
		name:    config.Text("command"), directoryName: config.Text("working_directory"),
		delimiter: config.Text("argument_delimiter"), mimeType: config.Text("mime_type"), redirect: config.Bool("redirect_error_stream"),
		batch: config.Duration("batch_duration"), timeout: config.Duration("timeout"),
	}
	if config.Has("batch_duration") {
		p.batch = max(p.batch, time.Millisecond)
	} else if !config.Has("timeout") {
		p.timeout = time.Hour
	}
	p.arguments, err = split(config, p.secrets)
	return p, err
}

func (p *process) Start(env component.Env) error {
	p.env = env
	return nil
}

func (p *process) Stop() {
	if r := p.run; r != nil {
		r.end(errStopped)
		_ = r.stdout.SetReadDeadline(time.Time{})
		if lost, _ := io.Copy(io.Discard, r.stdout); lost+int64(len(r.lines.rest)) > 0 {
			p.env.Log.Warn("the program was ended, and its last output was not taken in", "bytes", lost+int64(len(r.lines.rest)))
		}
		_, _, _ = p.finish()
	}
}

// Reset ends the program, as a part of its output is lost with the step.
func (p *process) Reset() { p.Stop() }

func (p *process) begin() error {
	c, err := p.fill(&component.FlowFile{})
	if err != nil {
		return err
	}
	c.program, c.directory = p.name, p.directoryName
	r := &run{said: &errorLog{log: p.env.Log, secrets: p.secrets.byLine()}, buffer: make([]byte, pumpSize), attributes: []component.Attribute{{Name: "command", Value: p.name}}}
	if len(c.shown) > 0 {
		r.attributes = append(r.attributes, component.Attribute{Name: "command.arguments", Value: strings.Join(c.shown, p.delimiter)})
	}
	if p.mimeType != "" {
		r.attributes = append(r.attributes, component.Attribute{Name: component.AttrMimeType, Value: p.mimeType})
	}
	var stderr io.Writer = r.said
	if p.redirect {
		stderr = nil
	}
	if r.child, err = start(c, nil, stderr, p.timeout); err != nil {
		return component.Outage(c.notStarted(err))
	}
	p.run = r
	return nil
}

func (p *process) finish() (status int, said string, cause error) {
	r := p.run
	p.run = nil
	status, cause = r.finish()
	r.said.flush()
	return status, r.said.last.text(p.secrets), cause
}

func (p *process) Process(ctx context.Context, s component.Session) error {
	if p.run == nil {
		if err := p.begin(); err != nil {
			return err
		}
	}
	r, stepped := p.run, make(chan struct{})
	defer close(stepped)
	go func() {
		select {
		case <-ctx.Done():
		case <-p.env.Stopping:
		case <-stepped:
			return
		}
		r.end(errStopped)
	}()
	if p.batch > 0 {
		return p.takeBatch(ctx, s, r)
	}
	w := s.NewContent()
	if err := r.pump(w, r.buffer); err != nil {
		w.Discard()
		return err
	}
	content, err := w.Finish()
	if err == nil {
		p.conclude(s, r, content)
	}
	return err
}

// conclude sends the last output of a run where its end says.
func (p *process) conclude(s component.Session, r *run, last component.Content) {
	status, said, cause := p.finish()
	if cause != nil {
		cause = withErrorText(fmt.Errorf("%s %w", p.name, cause), said)
	}
	switch {
	case cause == nil && status == 0:
		r.emit(s, last)
	case last.Size == 0 && errors.Is(cause, errStopped):
	case last.Size == 0:
		s.Report(cmp.Or(cause, statusError(p.name, status, said)))
	case cause != nil:
		s.Fail(r.create(s, last), cause)
	default:
		f, cause := r.create(s, last), statusError(p.name, status, said)
		f.SetAll([]component.Attribute{{Name: attrStatus, Value: strconv.Itoa(status)}, {Name: component.AttrErrorMessage, Value: cause.Error()}})
		p.env.Log.Warn(cause.Error())
		s.Transfer(f, nonzeroStatus)
	}
}

func (r *run) create(s component.Session, content component.Content) *component.FlowFile {
	f := s.Create()
	f.SetAll(r.attributes)
	f.Content, f.Event.Detail = content, r.cmd.Path
	return f
}

func (r *run) emit(s component.Session, content component.Content) {
	if content.Size > 0 {
		s.Transfer(r.create(s, content), component.Success)
	}
}

// takeBatch reads until the batch is due or the program has ended. A stop waits for that end, so that no output is lost.
func (p *process) takeBatch(ctx context.Context, s component.Session, r *run) error {
	w := s.NewContent()
	r.lines.begin(w, r.stdout, time.Now().Add(p.batch))
	err := r.pump(&r.lines, r.buffer)
	if errors.Is(err, os.ErrDeadlineExceeded) && p.stopping(ctx) {
		r.end(errStopped)
		r.lines.begin(w, r.stdout, time.Now().Add(2*grace))
		err = r.pump(&r.lines, r.buffer)
	}
	due := errors.Is(err, os.ErrDeadlineExceeded)
	if err != nil && !due {
		w.Discard()
		return err
	}
	content, err := w.Finish()
	if err != nil {
		return err
	}
	if due {
		r.emit(s, content)
		s.WakeAfter(0)
		return nil
	}
	if !r.lines.inLine {
		r.emit(s, content)
		if content, err = component.Store(s, r.lines.rest); err != nil {
			return err
		}
	}
	p.conclude(s, r, content)
	return nil
}

func (p *process) stopping(ctx context.Context) bool {
	select {
	case <-p.env.Stopping:
		return true
	default:
		return ctx.Err() != nil
	}
}
