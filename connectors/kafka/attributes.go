package kafka

import (
	"fmt"
	"net/url"
	"strings"

	"penstock/component"
	"penstock/connectors/kafka/internal/client"
)

const (
	attrPrefix    = "kafka."
	attrTopic     = "kafka.topic"
	attrPartition = "kafka.partition"
	attrOffset    = "kafka.offset"
	attrMaxOffset = "kafka.max.offset"
	attrCount     = "kafka.count"
	attrTimestamp = "kafka.timestamp"
	attrKey       = "kafka.key"
	attrHeaders   = "kafka.headers"
	attrTombstone = "kafka.tombstone"
	attrSent      = "msg.count"
)

// The encodings of keys and headers in attributes.
const (
	asText = "utf-8"
	asHex  = "hex"
)

// namelessNull stands for the one header that would be written as nothing.
const namelessNull = "%"

// appendHeaders writes kafka.headers, which keeps order, repeats, nulls and bytes: `a=1&a=%FF&null&empty=`.
func appendHeaders(out []byte, headers client.Headers) []byte {
	separator := ""
	for name, value := range headers.All() {
		out, separator = appendEscaped(append(out, separator...), name), "&"
		if value != nil {
			out = appendEscaped(append(out, '='), value)
		} else if len(name) == 0 {
			out = append(out, namelessNull...)
		}
	}
	return out
}

func appendEscaped(out, text []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range text {
		if c < ' ' || c > '~' || c == '%' || c == '&' || c == '=' {
			out = append(out, '%', digits[c>>4], digits[c&15])
		} else {
			out = append(out, c)
		}
	}
	return out
}

// parseHeaders adds those of kafka.headers to headers, but for the names that replaced selects.
func parseHeaders(text string, headers *client.Headers, replaced func(name string) bool) error {
	escaped := strings.IndexByte(text, '%') >= 0
	for pair := range strings.SplitSeq(text, "&") {
		if pair == "" {
			continue
		} else if pair == namelessNull {
			pair = ""
		}
		name, value, hasValue := strings.Cut(pair, "=")
		var err error
		if escaped {
			if name, err = url.PathUnescape(name); err == nil {
				value, err = url.PathUnescape(value)
			}
		}
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w; a percent sign is written %%25", attrHeaders, err)
		case replaced(name):
		case hasValue:
			headers.Add(name, []byte(value))
		default:
			headers.Add(name, nil)
		}
	}
	return nil
}

// nameFilter remembers which names match a pattern, as the same few come again and again.
type nameFilter struct {
	pattern *component.Pattern
	known   map[string]bool
}

func newNameFilter(pattern *component.Pattern) *nameFilter {
	if pattern == nil {
		return nil
	}
	return &nameFilter{pattern, map[string]bool{}}
}

func (f *nameFilter) matches(name string) (bool, error) {
	if matched, known := f.known[name]; known {
		return matched, nil
	}
	matched, err := f.pattern.Matches(name)
	if err == nil && len(f.known) < 1000 && len(name) < 1000 {
		f.known[strings.Clone(name)] = matched
	}
	return matched, err
}
