//go:build !amd64

package json

type repeater struct{}

func (*parser) repeat(_ place, pos int) int { return pos }

func skipRecords(_ []byte, p place) nesting { return nesting{after: p} }
