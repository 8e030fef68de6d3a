package sqlproc

import (
	"context"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"penstock/component"
	"penstock/records"
	"penstock/sqlproc/internal/query"
)

// batch is small FlowFiles that share a block, so that a row-wise query runs once for them all.
type batch struct {
	items []item
	// bound and results have, for each item, an entry for each route.
	bound      []*binding
	results    []result
	bindings   map[bindingKey]*binding
	statements []query.Rendered
	// shapedRows counts the rows that each statement has left to its shape.
	shapedRows map[string]int
	// members are the items that route is running on, and rows are theirs.
	route   int
	members []int
	rows    []int32
}

// itemAt returns the member that has a row, or for -1 the first.
func (b *batch) itemAt(row int) *item {
	at := sort.Search(len(b.members), func(i int) bool { return b.items[b.members[i]].part.To > row })
	return &b.items[b.members[at]]
}

type item struct {
	file *component.FlowFile
	part records.Part
	err  error
	// shaped is nil, or has an entry for each route.
	shaped []shaped
}

type bindingKey struct {
	route  int
	sql    string
	schema *records.Schema
	writer records.Writer
}

// binding is a route made ready for one statement and schema.
type binding struct {
	bindingKey
	plan
	output *records.Schema
	frame  *records.Frame
	group  group
	// err is kept too, as binding again for each FlowFile would be slow.
	err error
}

// group is equal for bindings whose rows can be run and encoded together.
type group struct {
	plan          rowPlan
	writer        records.Writer
	kinds, layout string
}

// deliver is given each FlowFile's results, one for each route, or the reason that it has none.
type deliver func(f *component.FlowFile, results []result, err error)

// process transforms the FlowFiles of one step, and delivers them in order.
func (t *transformer) process(ctx context.Context, s component.Session, done deliver) error {
	t.resetBatch()
	files := s.Take(takeLimit)
	if len(files) > 0 {
		if err := t.refreshTables(ctx); err != nil {
			return err
		}
	}
	for _, f := range files {
		if !t.crowded() && t.enlist(s, f) {
			continue
		}
		if err := t.runBatch(ctx, s, done); err != nil {
			return err
		}
		if t.enlist(s, f) {
			continue
		}
		results, err := t.runOne(ctx, s, f)
		if interrupts(ctx, err) {
			return err
		}
		done(f, results, err)
	}
	return t.runBatch(ctx, s, done)
}

// interrupts reports whether err ends the step, as it is no fault of a FlowFile.
func interrupts(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || component.IsOutage(err))
}

func (t *transformer) runOne(ctx context.Context, s component.Session, f *component.FlowFile) ([]result, error) {
	statements, err := t.render(nil, f)
	if err != nil {
		return nil, err
	}
	source, err := t.Source(s, f)
	if err != nil {
		return nil, err
	}
	writer, err := t.WriterFor(f)
	if err != nil {
		return nil, err
	}
	t.alone = f
	return t.runLarge(ctx, source, writer, statements, s.NewContent)
}

func (t *transformer) resetBatch() {
	b := &t.batch
	clear(b.items)
	b.items, b.bound = b.items[:0], b.bound[:0]
	t.block.Reset()
	t.trim()
	if b.bindings == nil || len(b.bindings) > 1024 {
		b.bindings = map[bindingKey]*binding{}
	}
}

// enlist adds f to the batch, and reports false if that is full or f is large.
func (t *transformer) enlist(s component.Session, f *component.FlowFile) bool {
	b := &t.batch
	it := item{file: f}
	if it.part, it.err = t.add(s, f); it.err != nil && (errors.Is(it.err, records.ErrFull) || errors.Is(it.err, records.ErrLarge)) {
		return false
	}
	var writer records.Writer
	if it.err == nil {
		writer, it.err = t.WriterFor(f)
	}
	if it.err == nil {
		b.statements, it.err = t.render(b.statements[:0], f)
	}
	for i := range t.routes {
		var bound *binding
		if it.err == nil {
			key := bindingKey{i, b.statements[i].SQL, it.part.Schema, writer}
			if bound = t.bindShape(key, &b.statements[i], &it); bound == nil {
				bound = t.bind(key)
			}
			it.err = bound.err
		}
		b.bound = append(b.bound, bound)
	}
	b.items = append(b.items, it)
	return true
}

func (t *transformer) bind(key bindingKey) *binding {
	b := &t.batch
	if before := len(b.bound) - len(t.routes); before >= 0 && b.bound[before] != nil && b.bound[before].bindingKey == key {
		return b.bound[before]
	}
	if known := b.bindings[key]; known != nil {
		return known
	}
	route, bound := &t.routes[key.route], &binding{bindingKey: key}
	if bound.plan, bound.err = t.plan(0, route, key.sql, key.schema); !component.IsOutage(bound.err) {
		b.bindings[key] = bound
	}
	if bound.err != nil {
		return bound
	}
	t.reportAbsent(route, bound.absent, key.schema)
	if bound.whole != nil {
		bound.output = bound.whole.Output(key.schema)
	} else {
		bound.output, bound.group.plan = bound.rows.Output(key.schema), bound.rows
		for i := range bound.output.Fields {
			bound.group.kinds += string(bound.output.Fields[i].Kind) + ","
		}
	}
	if bound.frame, bound.err = key.writer.Frame(bound.output); bound.err == nil {
		bound.group.writer, bound.group.layout = key.writer, bound.frame.Layout
	}
	return bound
}

func (t *transformer) runBatch(ctx context.Context, s component.Session, done deliver) error {
	b, routes := &t.batch, len(t.routes)
	b.results = slices.Grow(b.results[:0], len(b.bound))[:len(b.bound)]
	t.newTally(0)
	for route := range routes {
		for _, members := range b.groups(route, routes) {
			if err := t.isolate(ctx, s, route, members); err != nil {
				return err
			}
		}
	}
	for i, it := range b.items {
		if interrupts(ctx, it.err) {
			return it.err
		}
		done(it.file, b.results[i*routes:][:routes], it.err)
	}
	t.resetBatch()
	return nil
}

// groups lists the items that have not failed, gathered by what can run together.
func (b *batch) groups(route, routes int) (groups [][]int) {
	places, placed := map[group]int{}, map[*binding]int{}
	var last *binding
	var at int
	for i := range b.items {
		if b.items[i].err != nil {
			continue
		}
		if bound := b.bound[i*routes+route]; bound != last || bound.whole != nil {
			var known bool
			if at, known = placed[bound]; !known || bound.whole != nil {
				if at, known = places[bound.group]; !known || bound.whole != nil {
					at, groups = len(groups), append(groups, nil)
				}
				places[bound.group], placed[bound] = at, at
			}
			last = bound
		}
		groups[at] = append(groups[at], i)
	}
	return groups
}

// isolate runs a route on some items, halving them until each failure has one item to itself.
func (t *transformer) isolate(ctx context.Context, s component.Session, route int, members []int) error {
	err := t.runGroup(ctx, s, route, members)
	if err == nil || interrupts(ctx, err) {
		return err
	}
	if it := &t.batch.items[members[0]]; len(members) == 1 {
		if it.isShaped(route) {
			return t.runUnshaped(ctx, s, route, members[0])
		}
		it.err = t.routes[route].blame(err)
		return nil
	}
	if err := t.isolate(ctx, s, route, members[:len(members)/2]); err != nil {
		return err
	}
	return t.isolate(ctx, s, route, members[len(members)/2:])
}

func (t *transformer) runGroup(ctx context.Context, s component.Session, route int, members []int) (err error) {
	b := &t.batch
	slot := func(member int) int { return member*len(t.routes) + route }
	bound := b.bound[slot(members[0])]
	t.alone, b.route, b.members, b.rows = nil, route, members, b.rows[:0]
	for _, member := range members {
		b.rows = append(b.rows, t.numbers[0].Of(b.items[member].part)...)
	}
	if bound.whole != nil {
		b.results[slot(members[0])], err = t.runWhole(bound.writer, bound.output, s.NewContent, func(emit func([]arrow.Array, int) error) (*records.Schema, error) {
			return bound.output, bound.whole.Block(ctx, t.block, b.rows, emit)
		})
		return err
	}

	out, buffer := output{newContent: s.NewContent, frame: bound.frame}, &t.buffers[0][0].data
	defer out.discard()
	// finishBefore ends the results of the members whose rows all come before row.
	finishBefore := func(row int) (err error) {
		for ; err == nil && len(members) > 0 && b.items[members[0]].part.To <= row; members = members[1:] {
			own := b.bound[slot(members[0])]
			b.results[slot(members[0])], err = t.finish(&out, own.output)
			b.results[slot(members[0])].attributes = own.frame.Attributes
		}
		return err
	}
	if err := bound.rows.Rows(ctx, t.block, b.rows, bound.output, func(batch records.Batch, origins []int32) (err error) {
		encode := bound.writer.Encoder(batch)
		for from, to := 0, 0; from < batch.Rows; from = to {
			if err := finishBefore(int(origins[from])); err != nil {
				return err
			}
			if len(members) == 0 || int(origins[from]) < b.items[members[0]].part.From {
				return errors.New("the rows came back out of order")
			}
			for part := b.items[members[0]].part; to < batch.Rows && int(origins[to]) >= part.From && int(origins[to]) < part.To; {
				to++
			}
			if *buffer, err = encode((*buffer)[:0], from, to); err != nil {
				return err
			}
			if err := out.write(*buffer, to-from); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	return finishBefore(math.MaxInt)
}
