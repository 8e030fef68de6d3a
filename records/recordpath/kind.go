package recordpath

import (
	"slices"

	"penstock/records"
)

// kind is a records.Kind in one byte, with which a Value fits in registers.
type kind uint8

const (
	nullKind kind = iota
	boolKind
	numberKind
	textKind
	binaryKind
	dateKind
	timeKind
	timestampKind
	instantKind
	listKind
	structKind
)

var kinds = [...]records.Kind{
	records.Null, records.Bool, records.Number, records.Text, records.Binary,
	records.Date, records.Time, records.Timestamp, records.Instant, records.List, records.Struct,
}

// kindOf gives nullKind for Mixed.
func kindOf(named records.Kind) kind {
	switch named {
	case records.Text:
		return textKind
	case records.Number:
		return numberKind
	case records.Struct:
		return structKind
	case records.List:
		return listKind
	}
	return kind(max(slices.Index(kinds[:], named), 0))
}

func (k kind) temporal() bool { return dateKind <= k && k <= instantKind }
