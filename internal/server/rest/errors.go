package rest

import (
	"errors"
	"fmt"
	"net/http"

	"penstock/internal/live"
)

type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

// Errorf returns an error that is sent as plain text with a status.
func Errorf(status int, format string, args ...any) error {
	return statusError{fmt.Errorf(format, args...), status}
}

// StatusOf is the status that an error is sent with.
func StatusOf(err error) int {
	var known statusError
	switch {
	case errors.As(err, &known):
		return known.status
	case errors.As(err, new(*live.Refusal)):
		return http.StatusConflict
	default:
		return http.StatusInternalServerError
	}
}

// Find returns the item that the path variable id names, which must be of one of the kinds.
func (r *Request) Find(index *live.Index, kinds ...live.Kind) (*live.Item, error) {
	return Find(index, r.PathValue("id"), kinds...)
}

// Find returns the item that has a UUID and is of one of the kinds, or else a 404.
func Find(index *live.Index, uuid string, kinds ...live.Kind) (*live.Item, error) {
	if item := index.Item(uuid); item != nil && item.Is(kinds...) {
		return item, nil
	}
	return nil, Errorf(http.StatusNotFound, "Unable to find %s with id '%s'.", kinds[0], uuid)
}
