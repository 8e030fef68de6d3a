package jsontext

import (
	"bytes"
	"unicode/utf8"
)

// AppendQuoted appends text as a JSON string.
func AppendQuoted(out, text []byte) []byte {
	out = append(out, '"')
	for {
		end := skipPlain(text, 0)
		if out = append(out, text[:end]...); end == len(text) {
			return append(out, '"')
		}
		const hex = "0123456789abcdef"
		switch c := text[end]; c {
		case '"', '\\':
			out = append(out, '\\', c)
		case '\n':
			out = append(out, `\n`...)
		case '\r':
			out = append(out, `\r`...)
		case '\t':
			out = append(out, `\t`...)
		default:
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
		text = text[end+1:]
	}
}

// NeedsEscapes reports whether AppendQuoted would add more than the quotes.
func NeedsEscapes(text []byte) bool { return skipPlain(text, 0) < len(text) }

// AppendPlain appends a valid value as people read it: a string without its quotes and escapes, anything else compact.
func AppendPlain(out, value []byte) []byte {
	if value[0] != '"' {
		return AppendCompact(out, value, false)
	}
	for text := value[1 : len(value)-1]; ; {
		end := skipPlain(text, 0)
		if out = append(out, text[:end]...); end == len(text) {
			return out
		}
		r, size := unescape(text[end:])
		out, text = utf8.AppendRune(out, r), text[end+max(size, 1):]
	}
}

// Plain is AppendPlain for a scalar, without a copy unless it has escapes.
func Plain(value []byte) []byte {
	switch {
	case value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	default:
		return AppendPlain(nil, value)
	}
}

// AppendCompact appends a valid value without white space and, if asked, without the null members of its objects.
func AppendCompact(out, value []byte, omitNulls bool) []byte {
	if value[0] != '{' && value[0] != '[' || !omitNulls && isPlainlyCompact(value) {
		return append(out, value...)
	}
	if omitNulls {
		return appendWithoutNulls(out, value)
	}
	start := 0
	for pos := 0; pos < len(value); pos++ {
		if c := value[pos]; c == '"' {
			end, _ := SkipString(value, pos)
			pos = max(pos, end-1)
		} else if c <= ' ' {
			out, start = append(out, value[start:pos]...), pos+1
		}
	}
	return append(out, value[start:]...)
}

// AppendRespelled appends a valid value without white space, and with only the escapes that they need in its keys or, if asked, in all its strings.
func AppendRespelled(out, value []byte, allStrings bool) []byte {
	if bytes.IndexByte(value, '\\') < 0 {
		return AppendCompact(out, value, false)
	}
	for pos, end := 0, 0; pos < len(value); pos = end {
		if end = pos + 1; value[pos] == '"' {
			end, _ = SkipString(value, pos) // it is valid
			if text := value[pos:end]; allStrings || At(value, SkipSpace(value, end)) == ':' {
				out = AppendQuoted(out, Plain(text))
			} else {
				out = append(out, text...)
			}
		} else if value[pos] > ' ' {
			out = append(out, value[pos])
		}
	}
	return out
}

func appendWithoutNulls(out, container []byte) []byte {
	out = append(out, container[0])
	start := len(out)
	for items := Walk(container); items.Next(); {
		if items.Key != nil && items.Value[0] == 'n' {
			continue
		}
		if len(out) > start {
			out = append(out, ',')
		}
		if items.Key != nil {
			out = append(append(out, items.Key...), ':')
		}
		out = AppendCompact(out, items.Value, true)
	}
	return append(out, container[0]+2)
}
