//go:build !amd64

package json

type repeater struct{}

func (*parser) repeat(_ place, pos int) int { return pos }
