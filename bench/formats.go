package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// shape is a kind of table. Its columns follow `id`, and are SQL on the row's number i.
type shape struct {
	name    string
	rows    int
	columns string
	nested  bool
}

func wideColumns() string {
	columns := make([]string, 199)
	for i := range columns {
		columns[i] = fmt.Sprintf([]string{"(hash(i, %d) %% 100000)::bigint c%[1]d", "'v' || hash(i, %d) %% 1000 c%[1]d"}[i%2], i)
	}
	return strings.Join(columns, ", ")
}

const narrowColumns = `(hash(i) % 2000)::bigint product, 'shop ' || hash(i, 1) % 500 shop, (hash(i, 2) % 9)::bigint units,
	((hash(i, 3) % 100000)::bigint * 0.01)::decimal(9, 2) price, ['France', 'Germany', 'Canada'][1 + i % 3] country`

var shapes = []shape{
	{name: "narrow", rows: scaled(1_000_000), columns: narrowColumns},
	{name: "wide", rows: scaled(30_000), columns: wideColumns()},
	{name: "quoted", rows: scaled(400_000), columns: `'a "b", ' || md5(i::text) title, 'line one' || chr(10) || 'é, ' || md5((-i)::text) note`},
	{name: "nested", rows: scaled(300_000), nested: true, columns: `{name: 'user ' || i % 999, home: {city: 'city ' || i % 50, floor: i % 9}} who,
		[{sku: 's' || i % 77, n: i % 5}, {sku: 't' || i % 13, n: 1}] items`},
	{name: "narrow*10", rows: scaled(10_000_000), columns: narrowColumns},
}

// fileFormat says how DuckDB names a format, if it has it.
type fileFormat struct {
	name, duck string
	flat       bool
}

var fileFormats = []fileFormat{{"csv", "csv", true}, {"jsonl", "json", false}, {"parquet", "parquet", false}, {"avro", "", false}, {"xml", "", false}, {"xlsx", "", true}}

// formatJobs times `penstock query`. A reader takes every column of a file, and a writer is fed from Parquet.
func formatJobs() (jobs []job) {
	for _, s := range shapes {
		for _, f := range fileFormats {
			sized := s
			if s.nested && f.flat {
				continue
			} else if f.name == "xlsx" {
				sized.rows /= 10 // a sheet ends at about a million
			}
			name := fmt.Sprintf("formats/%s/%s/", f.name, s.name)
			jobs = append(jobs, job{name + "read", sized.rows, formatJob{sized, f, false}.measure})
			if f.name != "xlsx" {
				jobs = append(jobs, job{name + "write", sized.rows, formatJob{sized, f, true}.measure})
			}
		}
	}
	return jobs
}

type formatJob struct {
	shape
	format fileFormat
	writes bool
}

const readAll = "select count(*) as n, sum(id) as total, max(columns(*)) from "

func (j formatJob) measure(b *bench) (ours samples, peers []peer, err error) {
	base, file := filepath.Join(b.dir, fmt.Sprintf("%s%d.parquet", strings.TrimSuffix(j.name, "*10"), j.rows)), filepath.Join(b.dir, "file."+j.format.name)
	defer os.Remove(file) //nolint:errcheck // it goes with the directory
	if _, missing := os.Stat(base); missing != nil {
		err = new(samples).run(exec.Command(b.duckdb, "-c", fmt.Sprintf("copy (select i id, %s from range(%d) t(i)) to '%s'", j.columns, j.rows, base)))
	}
	if err == nil && !j.writes {
		err = j.prepare(b, base, file)
	}
	if j.format.duck != "" {
		peers = []peer{{name: "DuckDB CLI"}}
	}
	runs := b.runs
	if strings.HasSuffix(j.name, "*10") {
		runs = 1
	}
	for run := 0; run < runs && err == nil; run++ {
		if j.writes {
			err = j.write(b, base, file, &ours, peers, run == 0)
		} else if err = j.read(&ours, b.penstock, "query", readAll+"flowfile", file); err == nil && peers != nil {
			err = j.read(&peers[0].samples, b.duckdb, "-csv", "-c", readAll+"'"+file+"'")
		}
	}
	return ours, peers, err
}

// prepare has DuckDB write the input, if it can.
func (j formatJob) prepare(b *bench, base, file string) error {
	switch {
	case j.format.duck != "":
		return new(samples).run(j.duckWriter(b, base, file))
	case j.format.name == "xlsx":
		return writeWorkbook(exec.Command(b.duckdb, "-csv", "-c", "from '"+base+"'"), file)
	default:
		return j.ownWriter(b, base, file, new(samples))
	}
}

func (j formatJob) duckWriter(b *bench, base, file string) *exec.Cmd {
	return exec.Command(b.duckdb, "-c", fmt.Sprintf("copy (from '%s') to '%s' (format %s)", base, file, j.format.duck))
}

func (j formatJob) ownWriter(b *bench, base, file string, into *samples) error {
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	cmd := exec.Command(b.penstock, "query", "select * from flowfile", base, "--to", j.format.name)
	cmd.Stdout = out
	return errors.Join(into.run(cmd), out.Close())
}

func (j formatJob) write(b *bench, base, file string, ours *samples, peers []peer, check bool) error {
	err := j.ownWriter(b, base, file, ours)
	switch {
	case err != nil || !check:
	case peers != nil:
		err = j.read(new(samples), b.duckdb, "-csv", "-c", readAll+"'"+file+"'")
	default:
		err = j.read(new(samples), b.penstock, "query", readAll+"flowfile", file)
	}
	if err != nil || peers == nil {
		return err
	}
	return errors.Join(os.Remove(file), peers[0].run(j.duckWriter(b, base, file)), os.Remove(file))
}

// read checks the number of rows and the sum of their ids.
func (j formatJob) read(into *samples, command ...string) error {
	var result strings.Builder
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout = &result
	if err := into.run(cmd); err != nil {
		return err
	}
	if want := fmt.Sprintf("\n%d,%d,", j.rows, j.rows*(j.rows-1)/2); !strings.Contains(result.String(), want) {
		return fmt.Errorf("%s read the wrong rows: %.200s", command[0], &result)
	}
	return nil
}
