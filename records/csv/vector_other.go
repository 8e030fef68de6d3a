//go:build !amd64

package csv

var mark, pair = markPortable, pairPortable
