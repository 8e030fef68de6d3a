package sqlproc

import (
	"context"

	"penstock/records"
	"penstock/sqlproc/internal/duck"
)

// TypeName is what SQL calls a type.
func TypeName(t *records.Type) string { return duck.TypeName(t) }

// TableFields lists the columns of a ReferenceTable service.
func TableFields(ctx context.Context, service any) ([]records.Field, error) {
	table, err := service.(*referenceTable).Current(ctx)
	if err != nil {
		return nil, err
	}
	return table.Fields, nil
}
