package sqlproc

import (
	"context"

	"penstock/component"
	"penstock/sqlproc/internal/query"
)

// Preparing a statement takes about as long as asking for a ${} value in so many rows. A FlowFile counts as some rows more.
const rowsToRepay, rowsInFlowFile = 4000, 8

// shaped is the statement of a FlowFile that has been bound by its shape, and the values that this lacks.
type shaped struct {
	sql    string
	values []string
}

// bindShape binds the shape of a statement that has not yet had the rows to repay a plan of its own. It may return nil.
func (t *transformer) bindShape(key bindingKey, statement *query.Rendered, it *item) *binding {
	b := &t.batch
	if !statement.Varies() || b.shapedRows[key.sql] >= rowsToRepay {
		return nil
	} else if b.shapedRows == nil || len(b.shapedRows) >= 1024 {
		b.shapedRows = map[string]int{}
	}
	if b.shapedRows[key.sql] += it.part.Len() + rowsInFlowFile; b.shapedRows[key.sql] >= rowsToRepay {
		return nil
	}
	own := shaped{sql: key.sql}
	key.sql, own.values = statement.Shape()
	bound := t.bind(key)
	if bound.err != nil {
		return nil
	} else if it.shaped == nil {
		it.shaped = make([]shaped, len(t.routes))
	}
	it.shaped[key.route] = own
	return bound
}

func (it *item) isShaped(route int) bool { return it.shaped != nil && it.shaped[route].values != nil }

// runUnshaped runs an item's own statement, after its shape has failed.
func (t *transformer) runUnshaped(ctx context.Context, s component.Session, route, member int) error {
	b, slot := &t.batch, member*len(t.routes)+route
	it, shape := &b.items[member], b.bound[slot]
	key := shape.bindingKey
	key.sql, it.shaped[route] = it.shaped[route].sql, shaped{}
	if t.crowded() {
		// The batch still needs its other plans, so only this one can go.
		restore := t.planners[0].Checkpoint()
		defer func() {
			restore()
			delete(b.bindings, key)
			b.bound[slot] = shape
		}()
	}
	b.bound[slot] = t.bind(key)
	if it.err = b.bound[slot].err; it.err != nil {
		return nil
	}
	return t.isolate(ctx, s, route, []int{member})
}

// attribute answers a query that is running on the item.
func (it *item) attribute(route int, name string) (string, bool) {
	if number, ok := query.ValueNumber(name); ok && it.shaped != nil && number < len(it.shaped[route].values) {
		return it.shaped[route].values[number], true
	}
	return it.file.Lookup(name)
}
