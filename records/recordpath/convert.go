package recordpath

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/encoding"

	"penstock/internal/lang/expr"
	"penstock/internal/lang/javatime"
	"penstock/internal/lang/jsontree"
	"penstock/records"
)

var conversions = map[string]*function{
	"toDate":   {usage: "text, pattern[, zone]", build: func(c *call) evaluator { return timing(c, toDate) }},
	"format":   {usage: "date, pattern[, zone]", build: func(c *call) evaluator { return timing(c, format) }},
	"toBytes":  coding(toBytes),
	"toString": coding(toString),
	"hash":     {usage: "value, algorithm", build: hash},
	"uuid5":    {usage: "value[, namespace]", build: uuid5},

	"base64Encode": converting("value", base64Encode),
	"base64Decode": converting("text", base64Decode),
	"escapeJson":   converting("value", escapeJSON),
	// NiFi's two options choose between maps and records, which are the same here.
	"unescapeJson": converting("text[, asRecord[, recursively]]", unescapeJSON),
}

func converting(usage string, convert func(Value) (Value, error)) *function {
	return &function{usage: usage, build: func(c *call) evaluator {
		return c.each(dropNull, func(_ *Record, _ *Field, v Value) (Value, error) { return convert(v) })
	}}
}

// timing gives convert a nil zone if the call names none.
func timing(c *call, convert func(*Record, Value, *javatime.Pattern, *time.Location) (Value, error)) evaluator {
	patternOf, zoneOf := prepared(c, 1, javatime.Compile), prepared(c, 2, javatime.Zone)
	return c.each(dropNull, func(r *Record, at *Field, v Value) (Value, error) {
		p, found, errPattern := patternOf(r, at)
		zone, _, errZone := zoneOf(r, at)
		if errPattern != nil || errZone != nil {
			return v, cmp.Or(errPattern, errZone)
		} else if v.text == "" {
			return Value{}, nil
		} else if !found {
			return v, fmt.Errorf("the pattern for %.80q is null", v.String())
		}
		return convert(r, v, p, zone)
	})
}

func toDate(_ *Record, v Value, p *javatime.Pattern, zone *time.Location) (Value, error) {
	if v.kind.temporal() {
		return v, nil
	}
	t, err := p.Parse(v.String(), cmp.Or(zone, time.UTC))
	if zone != nil || p.Zoned() {
		return timeValue(instantKind, t), err
	}
	return timeValue(timestampKind, t), err
}

func format(r *Record, v Value, p *javatime.Pattern, zone *time.Location) (Value, error) {
	t, ok := v.Time()
	if !ok {
		if n, isNumber := v.number(); isNumber {
			micros, fits := n.at(max(n.scale, 3))
			t, ok = time.UnixMicro(micros), fits && n.scale <= 3
		}
	}
	if !ok {
		return v, fmt.Errorf("%.80q is not a date, ISO 8601 text or a count of milliseconds; read it with toDate first", v.String())
	}
	if zone = cmp.Or(zone, time.UTC); v.kind == dateKind || v.kind == timeKind {
		t = javatime.OnClock(t, zone) // a day is the same day in every zone
	}
	return Text(r.Keep(p.Append(r.Room(), t.In(zone)))), nil
}

// coding gives convert a nil encoding for UTF-8.
func coding(convert func(Value, encoding.Encoding) (Value, error)) *function {
	return &function{usage: "value, charset", build: func(c *call) evaluator {
		charsetOf := prepared(c, 1, func(name string) (encoding.Encoding, error) {
			if strings.EqualFold(name, "UTF8") {
				return nil, nil
			}
			return records.Charset(name), records.CharsetProperty("").Check(name)
		})
		return c.each(dropNull, func(r *Record, at *Field, v Value) (Value, error) {
			charset, _, err := charsetOf(r, at)
			if err != nil {
				return v, err
			}
			return convert(v, charset)
		})
	}}
}

func toBytes(v Value, charset encoding.Encoding) (Value, error) {
	if v.kind == binaryKind || charset == nil || v.text == "" {
		return Bytes(v.data()), nil
	}
	data, err := charset.NewEncoder().Bytes(v.data())
	if err != nil {
		return v, fmt.Errorf("%.80q has a character that the character set lacks; use UTF-8", v.String())
	}
	return Bytes(data), nil
}

func toString(v Value, charset encoding.Encoding) (_ Value, err error) {
	if v.kind != binaryKind {
		return Text(v.String()), nil
	}
	data := v.data()
	if charset != nil {
		data, err = charset.NewDecoder().Bytes(data)
	}
	if err != nil || !utf8.Valid(data) || charset != nil && bytes.ContainsRune(data, utf8.RuneError) {
		return v, fmt.Errorf("the bytes %.40x are not text in this character set", v.data())
	}
	return Text(view(data)), nil
}

func base64Encode(v Value) (Value, error) {
	if v.kind == binaryKind {
		return Bytes(bytesOf(v.text)), nil
	}
	return Text(Bytes(v.data()).text), nil
}

// base64Decode gives text for text, unless the bytes are not UTF-8.
func base64Decode(v Value) (Value, error) {
	data, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(v.data(), "="))
	if err != nil {
		return v, fmt.Errorf("%.80q is not base64", v.data())
	} else if v.kind == binaryKind || !utf8.Valid(data) {
		return Bytes(data), nil
	}
	return Text(view(data)), nil
}

func escapeJSON(v Value) (Value, error) {
	if v.IsContainer() {
		return Text(v.String()), nil
	}
	return Text(view(v.AppendJSON(nil))), nil
}

func unescapeJSON(v Value) (Value, error) {
	if v.kind != textKind {
		return v, nil // the reader has already taken it for what it spells
	}
	parsed, err := jsontree.Parse(bytesOf(v.text))
	if err != nil {
		return v, fmt.Errorf("%.80q is %w", v.text, err)
	}
	return JSON(view(parsed.Append(nil)), nil), nil
}

func hash(c *call) evaluator {
	algorithmOf := prepared(c, 1, expr.Digest)
	return c.each(dropNull, func(r *Record, at *Field, v Value) (Value, error) {
		start, found, err := algorithmOf(r, at)
		if !found {
			// Passing the value on would give away what was to be hidden.
			return v, cmp.Or(err, errNoAlgorithm)
		}
		h := start()
		h.Write(v.data())
		return Text(hex.EncodeToString(h.Sum(nil))), nil
	})
}

var errNoAlgorithm = fmt.Errorf("the algorithm is null; name one such as %q", "SHA-256")

func uuid5(c *call) evaluator {
	namespaceOf := prepared(c, 1, func(text string) (uuid.UUID, error) {
		id, err := uuid.Parse(text)
		if err != nil {
			err = fmt.Errorf("the namespace %.80q is not a UUID", text)
		}
		return id, err
	})
	return c.each(keepNull, func(r *Record, at *Field, v Value) (Value, error) {
		namespace, _, err := namespaceOf(r, at)
		return Text(uuid.NewSHA1(namespace, v.data()).String()), err
	})
}
