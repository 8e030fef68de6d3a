package nifi

import (
	"regexp"
	"strings"

	"penstock/component"
	"penstock/internal/credential"
	"penstock/internal/flow"
)

// IsCredential reports whether an entry of a Map that may hold secrets seems to, as a header Authorization does.
func IsCredential(p *component.Property, entry, value string) bool {
	return p != nil && p.TakesSecrets && credential.Is(entry, value)
}

var (
	anyAddress      = regexp.MustCompile(`[^\s"']*://[^\s"']+`)
	storedReference = regexp.MustCompile(`#\{` + flow.StoredPrefix + `[^{}]*\}`)
)

// Masked hides the secrets inside a value that is not sensitive as a whole, such as a URL's password.
func Masked(value string) string {
	if value = ReplaceURLSecrets(value, func(string) string { return mask }); !strings.Contains(value, flow.StoredPrefix) {
		return value
	}
	return storedReference.ReplaceAllLiteralString(value, mask)
}

// ReplaceURLSecrets changes each password or key that is written in a URL, anywhere in a value.
func ReplaceURLSecrets(value string, replace func(secret string) string) string {
	if !strings.Contains(value, "://") {
		return value
	}
	return anyAddress.ReplaceAllStringFunc(value, func(address string) string {
		return credential.Replace(address, func(secret string) string {
			if len(secret) < 6 && !strings.Contains(address, ":"+secret+"@") { // as in ?key=id
				return secret
			}
			return replace(secret)
		})
	})
}
