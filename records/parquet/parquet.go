// Package parquet reads and writes Apache Parquet. arrow-go reads pages, and writes their headers and the footer.
// Types and nesting are done here, as its Arrow layer refuses ordinary INT96 dates and does not bound its memory.
// So is the encoding of pages, which takes it several times as long.
package parquet

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"penstock/component"
	"penstock/records"
)

// Specs declares the components of this package.
var Specs = []*component.Spec{Reader, Writer}

// MimeType is the one that NiFi sets.
const MimeType = "application/parquet"

const magic = "PAR1"

// refuse is bad input, as opposed to a failure to read it.
func refuse(format string, args ...any) error {
	return &records.Error{Cause: fmt.Sprintf(format, args...)}
}

// guard runs the library on input that may be damaged, which it often answers with a panic.
func guard(read func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = errors.New("its parts do not fit together")
		case error:
			err = cause
		default:
			err = fmt.Errorf("%v", cause)
		}
		if fault := (*records.Error)(nil); errors.As(err, &fault) {
			err = fault
		} else if err != nil && !component.IsOutage(err) && !errors.Is(err, records.ErrLarge) {
			err = refuse("the file is damaged: %.200s", strings.ReplaceAll(err.Error(), "parquet: ", ""))
		}
	}()
	return read()
}
