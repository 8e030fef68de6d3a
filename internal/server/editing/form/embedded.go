package form

import (
	"errors"
	"regexp"
	"strings"

	"penstock/internal/nifi"
)

// Unmasked gives the masks in a new value what they stood for in the old one, in turn.
func Unmasked(text, old string) (string, error) {
	pieces, shown := strings.Split(text, Mask), nifi.Masked(old)
	if len(pieces) > 1 && shown != old {
		shape, err := regexp.Compile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(shown), regexp.QuoteMeta(Mask), `(.*?)`) + `$`)
		if err != nil {
			return "", errMask
		}
		hidden := shape.FindStringSubmatch(old)
		if len(hidden) != len(pieces) {
			return "", errMask
		}
		for i := 1; i < len(pieces); i++ {
			pieces[i] = hidden[i] + pieces[i]
		}
		return strings.Join(pieces, ""), nil
	}
	if nifi.ReplaceURLSecrets(text, func(secret string) string { return strings.ReplaceAll(secret, Mask, "") }) != text {
		return "", errMask
	}
	return text, nil
}

var errMask = errors.New("has a mask that stands for no one secret; send the secrets themselves")

// sealed puts the secrets of a URL in the vault.
func sealed(text string, store func(string) string) string {
	return nifi.ReplaceURLSecrets(text, func(secret string) string { return storedPrefix + store(secret) + "}" })
}
