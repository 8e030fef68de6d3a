package avro

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	"penstock/component"
	"penstock/records"
	"penstock/records/internal/datum"
	"penstock/records/internal/stated"
)

const embed = "embed_avro_schema"

// Writer declares AvroRecordSetWriter.
var Writer = &component.Spec{
	Type:     "AvroRecordSetWriter",
	NiFi:     origins["AvroRecordSetWriter"],
	Summary:  "Writes records as an Avro container file, or as bare messages.",
	Tags:     []string{"record", "avro", "writer"},
	Provides: records.WriterRole,
	Notes: []string{
		"Fields that come unchanged from an Avro schema keep their definitions. The others get [types that hold every value](../records.md#avro).",
		"A value that a stated schema cannot hold exactly fails the FlowFile. So do bare records whose types were inferred, unless `avro.schema` is set: nothing could read them.",
		"Under the strategy `schema_reference_writer`, each record is a message in [Confluent's wire format](../parquet-and-avro.md#confluents-schema-registry).",
	},
	Properties: writerProperties(),
	NewService: newWriter,
}

func writerProperties() []component.Property {
	all := stated.WriterProperties("Write a container, which has the schema in it; or the id of the schema before each record; or else bare records. "+
		"If not set, it is "+embed+", unless `"+writesReference+"` is set.", embed+"|avro-embedded", writesReference+"|confluent_encoded")
	all[len(all)-1].Default = ""
	return append(append(all, writerReferenceProperties...), component.Property{
		Key: "compression_format", Kind: component.Choice, Default: "none", Choices: []string{"none", "deflate", "snappy", "zstandard|zstd"},
		Help: "How the blocks of a container are compressed.",
	})
}

func newWriter(config *component.Config) (any, error) {
	name, strategy := strings.Replace(config.Text("compression_format"), "none", "null", 1), config.Text(stated.WriteKey)
	if strategy == "" && config.Has(writesReference) {
		strategy = writesReference
	}
	bare := strategy != embed && strategy != ""
	if bare && name != "null" {
		return nil, component.Invalid("compression_format", "needs a container; remove it, or set %s to %s", stated.WriteKey, embed)
	}
	build := func(target stated.Target) *writer {
		return &writer{target: target, codec: name, dialect: records.Dialect{MimeType: MimeType, Bare: bare}, salt: rand.Text(), plans: &datum.Cache[*records.Schema, *plan]{}}
	}
	if strategy == writesReference {
		return newFramed(config, build)
	}
	for key, set := range map[string]bool{writesReference: config.Has(writesReference), subjectKey: config.Has(subjectKey), registerKey: config.Bool(registerKey)} {
		if set {
			return nil, component.Invalid(key, "is only used if %s is %s", stated.WriteKey, writesReference)
		}
	}
	return stated.NewWriter(config, func(target stated.Target) records.Writer { return build(target) })
}

type writer struct {
	target  stated.Target
	codec   string
	dialect records.Dialect
	// framing is nil unless each record gets a header.
	framing *framing
	// salt keeps data from holding the marker, which those who split a file search for.
	salt  string
	plans *datum.Cache[*records.Schema, *plan]
}

type plan struct {
	*datum.Mapping
	header Header
	frame  records.Frame
}

func (w *writer) Dialect() *records.Dialect { return &w.dialect }

func (*writer) Typed() bool { return true }

func (w *writer) plan(schema *records.Schema) (*plan, error) {
	if p, known := w.plans.Get(schema); known {
		return p, nil
	}
	mapping, attributes, err := w.target.Map(schema)
	if err != nil {
		return nil, err
	}
	p, carried := &plan{Mapping: mapping}, records.Schema{}
	if w.dialect.Bare {
		carried.Avro, err = mapping.Text, w.checkKnown(schema)
	} else {
		sum := sha256.Sum256([]byte(w.salt + mapping.Text))
		p.header = Header{map[string]string{SchemaKey: mapping.Text, CodecKey: w.codec}, [16]byte(sum[:])}
		p.frame.Head = p.header.Append(nil)
	}
	if err != nil {
		return nil, err
	}
	p.frame.Empty, p.frame.Layout, p.frame.Attributes, p.frame.Carried = p.frame.Head, mapping.Text, attributes, carried.Carry(&w.dialect)
	return w.plans.Put(schema, p, len(mapping.Text)), nil
}

// checkKnown refuses bare records whose schema depends on their values and is kept nowhere.
func (w *writer) checkKnown(schema *records.Schema) error {
	if w.target.Stated != nil || w.target.Strategy == stated.WriteText || w.framing != nil {
		return nil
	}
	for i := range schema.Fields {
		if f := &schema.Fields[i]; !f.Stated && f.Origin == "" {
			return fmt.Errorf("the type of field %s was inferred, so nothing could read bare Avro of it; set the writer's schema_text or schema_name, or set %s to %s",
				f.Name, stated.WriteKey, embed)
		}
	}
	return nil
}

func (w *writer) Frame(schema *records.Schema) (*records.Frame, error) {
	p, err := w.plan(schema)
	if err != nil {
		return nil, err
	}
	return &p.frame, nil
}

// blockSize is where a block ends, as in Java.
const blockSize = 64_000

type buffers struct{ plain, packed []byte }

var spareBuffers = sync.Pool{New: func() any { return &buffers{} }}

func (w *writer) Encoder(batch records.Batch) records.Encoder {
	p, err := w.plan(batch.Schema)
	// The registry is asked here and not for the frame, whose errors are taken to last.
	var header []byte
	if err == nil && w.framing != nil && batch.Rows > 0 {
		header, err = w.framing.header(w.target, p.Text)
	}
	if err != nil {
		return func([]byte, int, int) ([]byte, error) { return nil, err }
	}
	appendRow, compress := p.Rows(batch), codecs[w.codec].compress
	return func(out []byte, from, to int) ([]byte, error) {
		err := p.Check(batch, from, to)
		if w.dialect.Bare {
			for ; from < to && err == nil; from++ {
				out, err = appendRow(append(out, header...), from)
			}
			return out, err
		}
		b := spareBuffers.Get().(*buffers)
		defer spareBuffers.Put(b)
		for row := from; row < to && err == nil; from = row {
			for b.plain = b.plain[:0]; row < to && len(b.plain) < blockSize && err == nil; row++ {
				b.plain, err = appendRow(b.plain, row)
			}
			b.packed = compress(b.packed[:0], b.plain)
			out = p.header.AppendBlock(out, row-from, b.packed)
		}
		return out, err
	}
}
