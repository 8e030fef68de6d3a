// Package structured has the processors that work on a whole JSON or XML document.
package structured

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"penstock/component"
	"penstock/internal/lang/jsontree"
	"penstock/processors/internal/content"
)

// Specs declares the package's components.
var Specs = []*component.Spec{EvaluateJSONPath, SplitJSON, FlattenJSON, AttributesToJSON, JoltTransformJSON, EvaluateXPath, SplitXML}

const (
	jsonType = "application/json"
	jsonNote = "Key order and the spelling of numbers and strings are kept. Values may nest 100 levels deep."
	xmlNote  = "The character set is that of the byte order mark or the declaration, and results are UTF-8. A DOCTYPE is passed over: " +
		"nothing is fetched, and an entity that it defines is an error. Elements may nest 1,000 levels deep."
	// maxAttribute keeps a document from becoming an attribute, which every later step would carry in memory.
	maxAttribute = 16 << 20
)

var (
	sizeProperty = component.Property{
		Key: "maximum_document_size", Kind: component.Size, Default: "64 MB",
		Help: "The document is held in memory, so a larger one goes to failure. The record processors have no such limit.",
	}
	success = component.Relationship{Name: component.Success, Help: "The FlowFile with the result."}
	badJSON = content.Failure("FlowFiles that are not JSON, or that the result cannot be made from.")
)

func prettyProperty(key string, older ...string) component.Property {
	return component.Property{Key: key, OlderKeys: older, Kind: component.Bool, Default: "false", Help: "Indent the result."}
}

// documents reads and writes whole documents.
type documents struct {
	limit  int64
	pretty bool
	// charset is nil for UTF-8.
	charset encoding.Encoding
	buffer  []byte
}

func (d *documents) load(s component.Session, f *component.FlowFile) ([]byte, error) {
	if f.Content.Size > d.limit {
		return nil, tooLarge(d.limit)
	}
	return content.Whole(s, f.Content)
}

func tooLarge(limit int64) error {
	return fmt.Errorf("the document has more than %d bytes; raise %s, or use a record processor", limit, sizeProperty.Key)
}

// decoder makes UTF-8 of text in a character set, unless a byte order mark names another.
func (d *documents) decoder() transform.Transformer {
	if d.charset == nil {
		return unicode.BOMOverride(transform.Nop)
	}
	return unicode.BOMOverride(d.charset.NewDecoder())
}

// read returns a document that lasts until the next read from the session.
func (d *documents) read(s component.Session, f *component.FlowFile) (*jsontree.Value, error) {
	data, err := d.load(s, f)
	if plain := d.charset == nil && !bytes.HasPrefix(data, []byte{0xef}) && (len(data) == 0 || data[0] < 0xfe); err == nil && !plain {
		data, _, err = transform.Bytes(d.decoder(), data)
	}
	if err != nil {
		return nil, err
	}
	return jsontree.Parse(data)
}

// scratch returns an empty buffer, and lets go of one that a large document has grown.
func (d *documents) scratch() []byte {
	if cap(d.buffer) > 1<<20 {
		d.buffer = nil
	}
	return d.buffer[:0]
}

func (d *documents) print(v *jsontree.Value) []byte {
	if d.pretty {
		d.buffer = v.AppendPretty(d.scratch())
	} else {
		d.buffer = v.Append(d.scratch())
	}
	return d.buffer
}

// replace sets the content of f, unless that fails.
func replace(s component.Session, f *component.FlowFile, data []byte) error {
	stored, err := component.Store(s, data)
	if err == nil {
		f.Content = stored
	}
	return err
}
