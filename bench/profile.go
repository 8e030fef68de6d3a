package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/pprof/profile"
)

// profiling leaves a CPU profile beside itself for each run. The flag comes last, as the first argument is looked at early.
const profiling = `#!/bin/sh
exec "$(dirname "$0")/../penstock" "$@" --cpu-profile "$0.$$.prof"
`

func (b *bench) startProfiling() error {
	b.penstock = filepath.Join(b.dir, "profiling")
	return os.WriteFile(b.penstock, []byte(profiling), 0o700)
}

// saveProfile merges the profiles, keeping only what the compiler reads.
func (b *bench) saveProfile() error {
	paths, _ := filepath.Glob(b.penstock + ".*.prof")
	var all []*profile.Profile
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		p, err := profile.ParseData(data)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		p.Mapping = nil
		for _, location := range p.Location {
			location.Mapping, location.Address = nil, 0
		}
		for _, function := range p.Function {
			function.Filename = ""
		}
		all = append(all, p)
	}
	merged, err := profile.Merge(all)
	if err != nil {
		return err
	}
	out, err := os.Create(b.profile)
	if err != nil {
		return err
	}
	return errors.Join(merged.Write(out), out.Close())
}
