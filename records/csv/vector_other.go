//go:build !amd64

package csv

var mark, list, pair = markPortable, listPortable, pairPortable
