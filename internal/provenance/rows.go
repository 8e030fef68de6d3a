package provenance

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/repo"
)

// RowSchema is the Avro schema of what WriteRows writes.
func RowSchema(withAttributes bool) string {
	const text, instant = `["null","string"]`, `{"type":"long","logicalType":"timestamp-millis"}`
	columns := [][2]string{
		{"event_id", `"long"`}, {"time", instant}, {"event_type", text}, {"component", text}, {"relationship", text}, {"ended", `"boolean"`},
		{"uuid", text}, {"filename", text}, {"size", `"long"`}, {"parent_uuid", text}, {"merged_uuid", text}, {"details", text}, {"lineage_start", instant},
	}
	if withAttributes {
		columns = append(columns, [2]string{"attributes", `{"type":"map","values":"string"}`})
	}
	var fields []string
	for _, c := range columns {
		fields = append(fields, `{"name":"`+c[0]+`","type":`+c[1]+`}`)
	}
	return `{"type":"record","name":"event","fields":[` + strings.Join(fields, ",") + `]}`
}

// WriteRows writes the events as JSON lines, oldest first.
func WriteRows(h *repo.History, withAttributes bool, to io.Writer) error {
	out := bufio.NewWriterSize(to, 256<<10)
	var row []byte
	number := func(key string, n int64) { row = strconv.AppendInt(append(row, key...), n, 10) }
	text := func(key, value string) {
		if value != "" {
			row = appendJSON(append(row, key...), value)
		}
	}
	id := func(key string, id component.ID) {
		if id != (component.ID{}) {
			row = append(append(append(append(row, key...), '"'), id.String()...), '"')
		}
	}
	err := h.Scan(repo.Span{}, nil, func(e *repo.Event) error {
		f := &e.File
		row = row[:0]
		number(`{"event_id":`, e.ID)
		number(`,"time":`, e.Time.UnixMilli())
		text(`,"event_type":`, f.Event.Kind.String())
		text(`,"component":`, e.Component)
		text(`,"relationship":`, e.Relationship)
		row = strconv.AppendBool(append(row, `,"ended":`...), e.Ended)
		id(`,"uuid":`, f.ID)
		text(`,"filename":`, f.Get(component.AttrFilename))
		number(`,"size":`, f.Content.Size)
		id(`,"parent_uuid":`, repo.Parent.Who(f))
		id(`,"merged_uuid":`, repo.Merged.Who(f))
		text(`,"details":`, f.Event.Detail)
		number(`,"lineage_start":`, f.Born)
		if withAttributes {
			id(`,"attributes":{"uuid":`, f.ID)
			for _, a := range f.Attributes.All() {
				if a.Name != component.AttrUUID {
					row = appendJSON(append(appendJSON(append(row, ','), a.Name), ':'), a.Value)
				}
			}
			row = append(row, '}')
		}
		row = append(row, "}\n"...)
		_, err := out.Write(row)
		return err
	})
	return cmp.Or(err, out.Flush(), h.Damage)
}

func appendJSON(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(Text(text)) // a string cannot fail
			return append(out, quoted...)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}
