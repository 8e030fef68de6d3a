package json

import (
	"bytes"
	"encoding/json"
	"io"
)

const arrayUnlessOne = "array_unless_one"

// loneObject puts brackets around runs of objects and the commas between them.
// It holds back a first run of one object until it sees whether more come.
type loneObject struct {
	content io.Writer
	held    []byte
	open    bool
}

func (l *loneObject) Write(run []byte) (int, error) {
	var lead []byte
	switch {
	case len(run) == 0:
		return 0, nil
	case l.open:
	case l.held != nil:
		lead = append([]byte("["), l.held...)
	case json.Valid(run): // several objects with commas between them are not
		l.held = bytes.Clone(run)
		return len(run), nil
	default:
		lead = []byte("[")
	}
	l.open, l.held = true, nil
	if _, err := l.content.Write(lead); err != nil {
		return 0, err
	}
	return l.content.Write(run)
}

func (l *loneObject) Close() error {
	if l.open {
		l.held = []byte("]")
	}
	_, err := l.content.Write(l.held)
	return err
}
