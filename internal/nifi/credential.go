package nifi

import "penstock/component"

// IsCredential reports whether an entry of a Map that may hold secrets seems to, as a header Authorization does.
func IsCredential(p *component.Property, entry, value string) bool {
	return p != nil && p.TakesSecrets && looksSecret(entry, value)
}
