package main

import (
	"bufio"
	"errors"
	"hash/maphash"
	"os"
	"path/filepath"
	"strings"

	"penstock/bench/sales"
)

// digest stands for a set of rows, in any order.
type digest struct {
	rows int
	sum  uint64
}

var (
	seed = maphash.MakeSeed()
	// DuckDB keeps the padding and prints 883 as 883.0.
	spelling = strings.NewReplacer(" ", "", ".0;", ";", ".0,", ",")
)

func (d *digest) add(line string) {
	d.rows++
	d.sum += maphash.String(seed, spelling.Replace(line))
}

// generate writes the input and returns the digest of the right answer.
func (w *workload) generate(path string) (want digest, err error) {
	file, err := os.Create(path)
	if err != nil {
		return want, err
	}
	rows := func(yield func(sales.Row) bool) {
		for row := range sales.Rows(w.rows, 1) {
			if w.json && row.French() {
				want.add(row.JSON())
			} else if w.keepAll || row.French() {
				want.add(row.String())
			}
			if !yield(row) {
				return
			}
		}
	}
	if w.json {
		err = sales.WriteJSON(file, rows)
	} else {
		err = sales.WriteCSV(file, rows, "\n")
	}
	return want, errors.Join(err, file.Close())
}

func digestOutput(dir string) (got digest, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		err = errors.Join(err, eachRow(filepath.Join(dir, entry.Name()), func(row []byte) { got.add(string(row)) }))
	}
	return got, err
}

// eachRow leaves out headers.
func eachRow(path string, visit func([]byte)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		if string(lines.Bytes()) != sales.Header {
			visit(lines.Bytes())
		}
	}
	return errors.Join(lines.Err(), file.Close())
}
