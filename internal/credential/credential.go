// Package credential recognises passwords where nothing says that a value is one, so that they stay out of files that people share.
package credential

import (
	"regexp"
	"strings"

	"penstock/component"
)

const words = `passw(?:or)?d|passphrase|pwd|secret|secret.?key|access.?key(?:.?id)?|api.?key|appid|token|subscription.?key|private.?key`

var (
	secretName = regexp.MustCompile(`(?i)(?:` + words + `|authorization|\bcookie|\bpass|[._-]pw|[._-]pass|webhook.?url)$`)
	// embedded finds a password inside a URL, a connection string, a document or a command: what leads to it, and itself.
	embedded = regexp.MustCompile(`(?i)(://[^/\s:@]*:|jdbc:oracle:\w+:\w+/)([^/\s]+)@` +
		`|((?:^|[?&;\s])[\w.-]*(?:` + words + `)=["']?|[?&](?:key|sig)=)([^&;\s"'?$:(\[\\.][^&;\s"']*)` +
		`|(\bBearer |\bAuthorization: Basic )([\w.~+/=-]{12,})` +
		`|("[\w.-]*(?:` + words + `)"\s*:\s*")([^"\\]+)"`)
)

// Constant reports whether a value has neither an expression nor a parameter.
func Constant(value string) bool {
	return !strings.Contains(value, "${") && !strings.Contains(value, "#{")
}

// Named reports whether a name is one that a secret would have.
func Named(name string) bool { return secretName.MatchString(name) }

// Is judges a value by its name.
func Is(name, value string) bool {
	return Named(name) && value != "" && value != "true" && value != "false" && Constant(value) && !strings.HasPrefix(value, "$.") && !strings.HasPrefix(name, "/")
}

// IsEntry is Is for an entry of a Map. A name that is a route, a path or a pattern says nothing of its value.
func IsEntry(p *component.Property, name, value string) bool {
	return (p.TakesSecrets || p.Kind == component.Expression && !p.Routes) && Is(name, value)
}

// CanHold is false for a property that only speaks of fields, where "password": "login.pass" is no secret.
func CanHold(p *component.Property) bool {
	return p.Kind != component.Regexp && !p.Routes && p.Key != "jolt_specification"
}

// Replace changes each password that is embedded in a value.
func Replace(value string, replace func(password string) string) string {
	var out strings.Builder
	end := 0
	for _, match := range embedded.FindAllStringSubmatchIndex(value, -1) {
		from, to := max(match[4], match[8], match[12], match[16]), max(match[5], match[9], match[13], match[17])
		before := value[:from]
		if password := value[from:to]; Constant(password) && strings.Count(before, "${")+strings.Count(before, "#{") <= strings.Count(before, "}") {
			out.WriteString(value[end:from] + replace(password))
			end = to
		}
	}
	return out.String() + value[end:]
}
