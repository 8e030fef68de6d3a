package filesys

import (
	"fmt"
	"log/slog"

	"penstock/component"
)

// The ways to settle a conflict of names.
const (
	Fail    = "fail"
	Replace = "replace"
	Ignore  = "ignore"
	// Number puts 1. before the name, or 2. and so on.
	Number = "rename"
)

// ConflictProperty chooses among them.
var ConflictProperty = component.Property{
	Key: "conflict_resolution_strategy", Kind: component.Choice, Default: Fail, Choices: []string{Fail, Replace, Ignore},
	Help: "When the name is taken: send the FlowFile to failure, replace the file in one step, or send it to success unwritten, with a warning.",
}

// NameTaken is the cause with which a FlowFile goes to failure under Fail.
func NameTaken(name string) error {
	return fmt.Errorf("%s already exists; give the FlowFile another filename, or set %s", name, ConflictProperty.Key)
}

// PassOver routes a FlowFile whose name is taken under Ignore.
func PassOver(s component.Session, log *slog.Logger, f *component.FlowFile, name string) {
	log.Warn("not written, as the name is taken and conflicts are to be ignored", "file", name)
	f.Event.Detail = "not written: " + name + " exists"
	s.Transfer(f, component.Success)
}
