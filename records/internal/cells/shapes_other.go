//go:build !amd64

package cells

func (*shapes) addMany(_ []byte, _ []Span, i, _ int) int { return i }
