package repo

import (
	"encoding/binary"
	"time"

	"penstock/component"
)

// A page is the FlowFiles that one step sent one way, each with its event. It is
// both a stretch of a queue and a provenance record. After the header, each
// FlowFile is written as its difference from the one before.

// Step says who wrote a page.
type Step struct {
	Time         time.Time
	Component    string
	Relationship string
	// Ended says that the FlowFiles left the flow here.
	Ended bool
}

// Flags of an entry, above the four bits of its event's kind.
const (
	kindMask = 1<<4 - 1

	newRelated = 1 << (iota + 3)
	newAttributes
	newContent
	newOrigin
	newDetail
	newBorn
	newSchema
)

// How an attribute compares with the one in the same place in the previous FlowFile.
const (
	samePair = iota
	sameName
	newPair
)

type pageEncoder struct {
	out      []byte
	previous component.FlowFile
	layers   []*component.Attributes
	scratch  []*component.Attributes
	schemas  map[string]uint64
	terms    terms
}

func (e *pageEncoder) start(step Step) {
	ended := int64(0)
	if step.Ended {
		ended = 1
	}
	e.out = appendInts(e.out[:0], step.Time.UnixMilli(), ended)
	e.out = appendString(appendString(e.out, step.Component), step.Relationship)
	e.previous, e.layers, e.terms = component.FlowFile{}, e.layers[:0], e.terms[:0]
	clear(e.schemas)
}

func flagIf(condition bool, flag uint64) uint64 {
	if condition {
		return flag
	}
	return 0
}

func (e *pageEncoder) add(f *component.FlowFile) {
	p := &e.previous
	e.terms.note(f, p)
	flags := uint64(f.Event.Kind) |
		flagIf(f.Event.Related != p.Event.Related, newRelated) |
		flagIf(f.Attributes != p.Attributes, newAttributes) |
		flagIf(f.Content.Claim != p.Content.Claim, newContent) |
		flagIf(f.ID.Origin != p.ID.Origin, newOrigin) |
		flagIf(!same(f.Event.Detail, p.Event.Detail), newDetail) |
		flagIf(f.Born != p.Born, newBorn) |
		flagIf(!same(f.Content.Schema, p.Content.Schema), newSchema)
	out := binary.AppendUvarint(e.out, flags)
	out = binary.AppendVarint(out, int64(f.ID.Serial-p.ID.Serial))
	if flags&newOrigin != 0 {
		out = binary.AppendUvarint(out, f.ID.Origin)
	}
	if flags&newRelated != 0 {
		out = binary.AppendUvarint(out, f.Event.Related.Origin^p.Event.Related.Origin)
		out = binary.AppendVarint(out, int64(f.Event.Related.Serial-p.Event.Related.Serial))
	}
	if flags&newDetail != 0 {
		out = appendString(out, f.Event.Detail)
	}
	if flags&newBorn != 0 {
		out = binary.AppendVarint(out, f.Born-p.Born)
	}
	if flags&newContent != 0 {
		c, before := &f.Content, &p.Content
		out = binary.AppendVarint(binary.AppendVarint(out, int64(c.Segment-before.Segment)), c.Offset-before.Offset-before.Size)
		out = binary.LittleEndian.AppendUint32(binary.AppendVarint(out, c.Size), c.Checksum)
	}
	if flags&newSchema != 0 {
		out = e.appendSchema(out, f.Content.Schema)
	}
	if flags&newAttributes != 0 {
		out = e.appendAttributes(out, f.Attributes)
	}
	e.out, e.previous = out, *f
}

// appendSchema writes each schema once in a page, and afterwards its number.
func (e *pageEncoder) appendSchema(out []byte, schema string) []byte {
	if number, seen := e.schemas[schema]; seen {
		return binary.AppendUvarint(out, number)
	}
	if e.schemas == nil {
		e.schemas = map[string]uint64{}
	}
	e.schemas[schema] = uint64(len(e.schemas) + 1)
	return appendString(append(out, 0), schema)
}

// appendAttributes writes how many bottom layers are the previous FlowFile's, then the other layers.
func (e *pageEncoder) appendAttributes(out []byte, top *component.Attributes) []byte {
	fresh := e.scratch[:0]
	for top != nil && (top.Depth() > len(e.layers) || e.layers[top.Depth()-1] != top) {
		fresh = append(fresh, top)
		_, top = top.Top()
	}
	depth := top.Depth()
	out = binary.AppendUvarint(binary.AppendUvarint(out, uint64(depth)), uint64(len(fresh)))
	for i := len(fresh) - 1; i >= 0; i-- {
		layer, _ := fresh[i].Top()
		out = appendLayer(out, layer, layerAt(e.layers, depth))
		e.layers = setLayer(e.layers, depth, fresh[i])
		depth++
	}
	e.layers, e.scratch = e.layers[:depth], fresh
	return out
}

func layerAt(layers []*component.Attributes, depth int) (layer []component.Attribute) {
	if depth < len(layers) {
		layer, _ = layers[depth].Top()
	}
	return layer
}

func setLayer(layers []*component.Attributes, depth int, set *component.Attributes) []*component.Attributes {
	if depth == len(layers) {
		return append(layers, set)
	}
	layers[depth] = set
	return layers
}

// appendLayer writes a length of zero for a layer that equals the one before.
func appendLayer(out []byte, layer, before []component.Attribute) []byte {
	start, equal := len(out), len(layer) == len(before)
	if equal && &layer[0] == &before[0] {
		return append(out, 0)
	}
	out = binary.AppendUvarint(out, uint64(len(layer)))
	for i := range layer {
		switch a := &layer[i]; {
		case i >= len(before) || !same(a.Name, before[i].Name):
			out, equal = appendString(appendString(append(out, newPair), a.Name), a.Value), false
		case !same(a.Value, before[i].Value):
			out, equal = appendString(append(out, sameName), a.Value), false
		default:
			out = append(out, samePair)
		}
	}
	if equal {
		return append(out[:start], 0)
	}
	return out
}

type pageDecoder struct {
	wire
	layers  []*component.Attributes
	arena   component.Arena
	schemas []string
	// bare skips the attributes, which are most of the work.
	bare bool
}

func (w *wire) step() Step {
	return Step{Time: time.UnixMilli(w.int()), Ended: w.int() != 0, Component: w.string(), Relationship: w.string()}
}

// decodePage appends the page's FlowFiles to files. Their strings point into data.
func decodePage(data []byte, files []component.FlowFile) (Step, []component.FlowFile, error) {
	d := pageDecoder{wire: wire{data: data}}
	step := d.step()
	var f component.FlowFile
	for d.left() > 0 {
		d.next(&f)
		files = append(files, f)
	}
	return step, files, d.err
}

// next turns f from the previous FlowFile into the next.
func (d *pageDecoder) next(f *component.FlowFile) {
	flags := d.uint()
	f.Event.Kind = component.EventKind(flags & kindMask)
	f.ID.Serial += uint64(d.int())
	if flags&newOrigin != 0 {
		f.ID.Origin = d.uint()
	}
	if flags&newRelated != 0 {
		f.Event.Related.Origin ^= d.uint()
		f.Event.Related.Serial += uint64(d.int())
	}
	if flags&newDetail != 0 {
		f.Event.Detail = d.string()
	}
	if flags&newBorn != 0 {
		f.Born += d.int()
	}
	if flags&newContent != 0 {
		c := &f.Content
		c.Segment += uint64(d.int())
		c.Offset += c.Size + d.int()
		c.Size, c.Checksum = d.int(), d.uint32()
	}
	if flags&newSchema != 0 {
		f.Content.Schema = d.schema()
	}
	if flags&newAttributes != 0 && d.bare {
		d.skipAttributes()
	} else if flags&newAttributes != 0 {
		f.Attributes = d.attributes()
	}
}

func (d *pageDecoder) skipAttributes() {
	d.uint()
	for range d.count() {
		for range d.count() {
			// The code of a change is the number of strings after it.
			for range min(d.uint(), newPair) {
				d.string()
			}
		}
	}
}

func (d *pageDecoder) schema() string {
	number := d.uint()
	if number == 0 {
		d.schemas = append(d.schemas, d.string())
		number = uint64(len(d.schemas))
	}
	if number > uint64(len(d.schemas)) {
		d.fault()
		return ""
	}
	return d.schemas[number-1]
}

func (d *pageDecoder) attributes() (top *component.Attributes) {
	shared := d.uint()
	if shared > uint64(len(d.layers)) {
		d.fault()
		return nil
	}
	depth := int(shared)
	if depth > 0 {
		top = d.layers[depth-1]
	}
	for range d.count() {
		if top = d.arena.With(top, d.layer(layerAt(d.layers, depth))); top.Depth() != depth+1 {
			d.fault()
			return nil
		}
		d.layers = setLayer(d.layers, depth, top)
		depth++
	}
	d.layers = d.layers[:depth]
	return top
}

func (d *pageDecoder) layer(before []component.Attribute) []component.Attribute {
	n := d.count()
	if n == 0 {
		return before
	}
	layer := d.arena.Layer(n)
	for i := range layer {
		switch change := d.uint(); {
		case change == newPair:
			layer[i] = component.Attribute{Name: d.string(), Value: d.string()}
		case i >= len(before):
			d.fault()
		case change == sameName:
			layer[i] = component.Attribute{Name: before[i].Name, Value: d.string()}
		default:
			layer[i] = before[i]
		}
	}
	return layer
}
