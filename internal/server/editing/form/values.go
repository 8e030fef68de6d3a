package form

import (
	"bytes"
	"encoding/json"
	"errors"

	"penstock/component"
)

// Value is one property in NiFi's flat list. A nil Text is one that is not set.
type Value struct {
	Name string
	Text *string
}

// Values is a JSON object that keeps its order, which matters in a list of columns.
type Values []Value

// MarshalJSON implements json.Marshaler.
func (v Values) MarshalJSON() ([]byte, error) {
	return object(v, func(value Value) (string, any) { return value.Name, value.Text }), nil
}

// UnmarshalJSON takes numbers and booleans as the text that they are written with.
func (v *Values) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	*v = Values{}
	return members(data, func(name string, raw json.RawMessage) error {
		value := Value{Name: name}
		if string(raw) != "null" {
			value.Text = new(scalar(raw))
		}
		*v = append(*v, value)
		return nil
	})
}

func object[T any](items []T, member func(T) (string, any)) json.RawMessage {
	out := bytes.NewBufferString("{")
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	write := func(value any) {
		_ = encoder.Encode(value) // text and objects made here cannot fail
		out.Truncate(out.Len() - 1)
	}
	for i, item := range items {
		if i > 0 {
			out.WriteByte(',')
		}
		name, value := member(item)
		write(name)
		out.WriteByte(':')
		write(value)
	}
	return append(out.Bytes(), '}')
}

var errNoObject = errors.New("must be a JSON object")

func members(data []byte, visit func(name string, raw json.RawMessage) error) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, _ := decoder.Token(); open != json.Delim('{') || !json.Valid(data) {
		return errNoObject
	}
	for decoder.More() {
		name, err := decoder.Token()
		var raw json.RawMessage
		if err = errors.Join(err, decoder.Decode(&raw)); err != nil {
			return err
		}
		if err := visit(name.(string), raw); err != nil {
			return err
		}
	}
	return nil
}

func scalar(raw json.RawMessage) (text string) {
	if json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}

// nestedJSON writes the entries of a Map with Fields, which has no flat form.
func nestedJSON(entries []component.Setting) json.RawMessage {
	return object(entries, func(entry component.Setting) (string, any) {
		if entry.Entries != nil {
			return entry.Key, nestedJSON(entry.Entries)
		}
		return entry.Key, entry.Value
	})
}

// maxDepth is that of a map of entries whose fields are maps.
const maxDepth = 3

func parseNested(data []byte, depth int) ([]component.Setting, error) {
	entries := []component.Setting{}
	err := members(data, func(name string, raw json.RawMessage) (err error) {
		entry := component.Setting{Key: name}
		switch {
		case string(raw) == "null":
			return nil
		case raw[0] != '{':
			entry.Value = scalar(raw)
		case depth == maxDepth:
			return errors.New("is nested too deeply")
		default:
			entry.Entries, err = parseNested(raw, depth+1)
		}
		entries = append(entries, entry)
		return err
	})
	return entries, err
}
