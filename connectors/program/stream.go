package program

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"penstock/component"
)

type streamCommand struct {
	command
	delimiter, mimeType, attribute string
	ignoreInput                    bool
	maxAttribute                   int
	timeout                        time.Duration

	env     component.Env
	buffers *[2][pumpSize]byte
}

func (p *streamCommand) Start(env component.Env) error {
	p.env = env
	return nil
}

func (p *streamCommand) Idle() { p.buffers = nil }

// Process takes one FlowFile, since a step that is undone would run the programs of all the others again.
func (p *streamCommand) Process(ctx context.Context, s component.Session) error {
	taken := s.Take(1)
	if len(taken) == 0 {
		return nil
	}
	f := taken[0]
	c, err := p.fill(f)
	if err == nil {
		if err := s.Sync(nil); err != nil {
			return err
		}
		if p.attribute != "" {
			err = p.intoAttribute(ctx, s, f, c)
		} else {
			err = p.intoContent(ctx, s, f, c)
		}
	}
	if err != nil && (component.IsOutage(err) || ctx.Err() != nil) {
		return err
	} else if err != nil {
		s.Fail(f, err)
	}
	return nil
}

func (p *streamCommand) intoContent(ctx context.Context, s component.Session, f *component.FlowFile, c call) error {
	w := s.NewContent()
	status, err := p.run(ctx, s, f, c, w)
	if err != nil {
		w.Discard()
		return err
	}
	relationship, fate := outputStream, component.Routed
	var cause error
	if status != 0 {
		relationship, fate, cause = nonzeroStatus, p.env.Fate(f, nonzeroStatus), statusError(c.program, status, f.Get(attrError))
		p.env.Log.Warn(cause.Error(), "file", f.Get(component.AttrFilename))
	}
	if fate != component.Routed {
		// What may come back must be the input, which goes to original only after its last run.
		w.Discard()
		f.Set(component.AttrErrorMessage, cause.Error())
		s.Transfer(f, nonzeroStatus)
		return nil
	}
	content, err := w.Finish()
	if err != nil {
		return err
	}
	output := s.Fork(f)
	if output.Content, output.Penalized = content, cause != nil; cause != nil {
		output.Set(component.AttrErrorMessage, cause.Error())
	}
	if p.mimeType != "" {
		output.Set(component.AttrMimeType, p.mimeType)
	}
	s.Transfer(output, relationship)
	s.Transfer(f, component.Original)
	return nil
}

func (p *streamCommand) intoAttribute(ctx context.Context, s component.Session, f *component.FlowFile, c call) error {
	output := &bounded{limit: p.maxAttribute}
	status, err := p.run(ctx, s, f, c, output)
	if err != nil {
		return err
	}
	if !utf8.Valid(output.kept) {
		return fmt.Errorf("the output of %s is not UTF-8, so no attribute can hold it; remove output_destination_attribute", c.program)
	}
	if status != 0 {
		p.env.Log.Warn(statusError(c.program, status, f.Get(attrError)).Error(), "file", f.Get(component.AttrFilename))
	}
	f.Set(p.attribute, p.secrets.mask(string(output.kept)))
	s.Transfer(f, component.Original)
	return nil
}

type bounded struct {
	kept  []byte
	limit int
}

func (b *bounded) Write(p []byte) (int, error) {
	if len(b.kept)+len(p) > b.limit {
		return 0, fmt.Errorf("wrote more than %d bytes; raise max_attribute_length, or remove output_destination_attribute", b.limit)
	}
	b.kept = append(b.kept, p...)
	return len(p), nil
}

// run sets the attributes of f that tell how it went. With an error, the output is not whole.
func (p *streamCommand) run(ctx context.Context, s component.Session, f *component.FlowFile, c call, output io.Writer) (status int, err error) {
	if p.buffers == nil {
		p.buffers = new([2][pumpSize]byte)
	}
	var content io.ReadCloser
	var theirs, ours *os.File
	if !p.ignoreInput {
		if content, err = s.Open(f.Content); err != nil {
			return 0, err
		}
		defer content.Close()
		if theirs, ours, err = os.Pipe(); err != nil {
			return 0, component.Outage(err)
		}
		defer ours.Close()
		widen(ours)
	}
	var said tail
	ch, err := p.begin(c, theirs, &said)
	if theirs.Close(); err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, func() { ch.end(context.Cause(ctx)) })()
	fed := make(chan error, 1)
	go func() { fed <- feed(ch, ours, content, p.buffers[0][:]) }()
	_ = ch.pump(output, p.buffers[1][:]) // its error is the cause
	status, cause := ch.finish()
	ours.Close()
	if err := <-fed; err != nil {
		return 0, err
	}
	f.SetAll([]component.Attribute{
		{Name: "execution.command", Value: c.program}, {Name: "execution.command.args", Value: strings.Join(c.shown, p.delimiter)},
		{Name: attrStatus, Value: strconv.Itoa(status)}, {Name: attrError, Value: said.text(p.secrets)},
	})
	if cause != nil {
		return status, withErrorText(fmt.Errorf("%s %w", c.program, cause), f.Get(attrError))
	}
	return status, nil
}

// begin takes it for an outage when the program does not start, unless the FlowFile may be why.
func (p *streamCommand) begin(c call, stdin *os.File, stderr io.Writer) (ch *child, err error) {
	if c.directory != "" {
		err = os.MkdirAll(c.directory, 0o777)
	}
	if err == nil {
		if ch, err = start(c, stdin, stderr, p.timeout); err == nil {
			return ch, nil
		}
	}
	var errno syscall.Errno
	errors.As(err, &errno)
	switch errno {
	case syscall.EAGAIN, syscall.ENOMEM, syscall.EMFILE, syscall.ENFILE, syscall.ENOSPC, syscall.ETXTBSY:
	default:
		if errno == syscall.E2BIG || p.program.varies() || p.directory.varies() {
			return nil, c.notStarted(err)
		}
	}
	return nil, component.Outage(c.notStarted(err))
}

// feed writes content to a program, which may stop reading at any point. Damaged content ends the program
// before its input does, so that it does not take a part for the whole.
func feed(ch *child, stdin *os.File, content io.Reader, buffer []byte) error {
	for stdin != nil {
		n, err := content.Read(buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			ch.end(err)
			return err
		}
		if _, refused := stdin.Write(buffer[:n]); refused != nil || err != nil {
			stdin.Close()
			break
		}
	}
	return nil
}
