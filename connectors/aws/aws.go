// Package aws connects to S3, SQS and SNS, and to other servers that speak their protocols.
package aws

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"penstock/component"
)

// Specs declares the components.
var Specs = []*component.Spec{Credentials, ListS3, FetchS3Object, PutS3Object, DeleteS3Object, PutSNS, PutSQS, GetSQS}

// inFlight is how many requests a processor has under way, since each takes far longer to cross the network than to make.
const inFlight = 16

// inParallel does work on each item, and begins no more after an error.
func inParallel[T any](ctx context.Context, limit int, items []T, work func(T) error) error {
	group, halted := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error {
			if err := halted.Err(); err != nil {
				return err
			}
			return work(item)
		})
	}
	return group.Wait()
}

// withGrace outlasts ctx by a moment, so that a processor that is stopping can leave the server in order.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, cancel) })
	return lasting, func() {
		detach()
		cancel()
	}
}

// takeWhile takes one FlowFile at a time, until there are count or add has reported that many bytes.
func takeWhile(s component.Session, count int, bytes int64, add func(*component.FlowFile) int64) {
	for ; count > 0 && bytes > 0; count-- {
		next := s.Take(1)
		if len(next) == 0 {
			return
		}
		bytes -= add(next[0])
	}
}

// outcome is what became of the work on one object or message.
type outcome struct{ err error }

// settle keeps an error that is the item's own, and returns one that ends the step.
func (o *outcome) settle(err error) error {
	if o.err = err; component.IsOutage(err) {
		return err
	}
	return nil
}

// errand is the work on one FlowFile.
type errand struct {
	file *component.FlowFile
	outcome
}

// render keeps the first error, so that many properties can be read in a row.
func (e *errand) render(template *component.Template) string {
	if template == nil || e.err != nil {
		return ""
	}
	var text string
	text, e.err = template.Render(e.file)
	return text
}

// renderAll leaves out the entries of a Map that come out empty.
func (e *errand) renderAll(entries []component.Entry) map[string]string {
	values := map[string]string{}
	for _, entry := range entries {
		if value := e.render(entry.Value.(*component.Template)); value != "" {
			values[entry.Name] = value
		}
	}
	return values
}

func (e *errand) refuse(format string, args ...any) {
	if e.err == nil {
		e.err = fmt.Errorf(format, args...)
	}
}

// optional is nil for no text, which the SDK then leaves out of a request.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// describe sets attributes, given as names and values in turn. One with no value is removed, as it would tell of another object.
func describe(f *component.FlowFile, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if _, stale := f.Attributes.Lookup(pairs[i]); stale && pairs[i+1] == "" {
			f.Attributes = f.Attributes.Without(func(a component.Attribute) bool { return a.Name == pairs[i] })
		}
	}
	f.SetAll(attributesOf(pairs...))
}

// attributesOf takes names and values in turn, and leaves out the empty ones.
func attributesOf(pairs ...string) (attributes []component.Attribute) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			attributes = append(attributes, component.Attribute{Name: pairs[i], Value: pairs[i+1]})
		}
	}
	return attributes
}
