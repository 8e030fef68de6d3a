package flow

import "strings"

// References lists the names of the parameters that a value uses.
func References(value string) (names []string) {
	for _, match := range parameterReference.FindAllStringSubmatch(value, -1) {
		if len(match[1])%2 == 1 {
			names = append(names, strings.Trim(match[2], ` '"`))
		}
	}
	return names
}

// OnlyReferences reports whether a value has no text of its own beside its parameters.
func OnlyReferences(value string) bool {
	return !strings.Contains(value, "##") && parameterReference.ReplaceAllString(value, "") == ""
}
