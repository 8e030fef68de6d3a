package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"penstock/internal/servers"
)

const (
	transferBytes = 2 << 30
	// The file has this name everywhere. Locally it is in in/ before a put, and in out/ after a get.
	transferName             = "large"
	transferFrom, transferTo = "in/" + transferName, "out/" + transferName
)

func init() {
	for _, t := range transports {
		for _, direction := range []string{"put", "get"} {
			serverJobs = append(serverJobs, job{"transfer/" + t.name + "/" + direction, 1, func(b *bench) (samples, []peer, error) {
				return measureTransfer(b, t.start, direction == "put")
			}})
		}
	}
}

type settings = map[string]any

// transport is a running server, and the ways to move one file to and from it.
type transport struct {
	stop     func()
	services settings
	// put is the processor that writes. Get is those that read, in order; they leave the file in place.
	put settings
	get []settings

	client               string
	clientPut, clientGet func() *exec.Cmd
	// show prints the server's copy, and remove frees its space.
	show   func() *exec.Cmd
	remove func() error
}

func processor(kind string, properties ...settings) settings {
	all := settings{}
	for _, some := range properties {
		maps.Copy(all, some)
	}
	return settings{"type": kind, "properties": all}
}

func (t *transport) flow(put bool) ([]byte, error) {
	chain := slices.Concat(t.get, []settings{processor("PutFile", settings{"directory": "out"})})
	if put {
		chain = []settings{processor("GetFile", settings{"input_directory": "in"}), t.put}
	}
	processors := settings{}
	for i, step := range chain {
		if processors[fmt.Sprint("step", i)] = step; i+1 < len(chain) {
			step["routes"] = settings{"success": fmt.Sprint("step", i+1)}
		}
	}
	flow := settings{"processors": processors}
	if t.services != nil {
		flow["services"] = t.services
	}
	return json.Marshal(flow)
}

// transfer is one file's way in one direction.
type transfer struct {
	*transport
	work string
	want uint32
}

func measureTransfer(b *bench, start func(servers.Options) (*transport, error), put bool) (ours samples, peers []peer, err error) {
	dir := filepath.Join(b.dir, "transfer")
	defer os.RemoveAll(dir)
	t := transfer{work: filepath.Join(dir, "work")}
	if t.transport, err = start(servers.Options{Dir: filepath.Join(dir, "server"), Benchmark: true}); err != nil {
		return ours, nil, err
	}
	defer t.stop()
	flowFile := filepath.Join(dir, "flow.yaml")
	flow, err := t.flow(put)
	if err == nil {
		err = os.WriteFile(flowFile, flow, 0o600)
	}
	theirs, sample, client := peer{name: t.client}, t.samplePut, t.clientPut
	if !put && err == nil {
		sample, client, err = t.sampleGet, t.clientGet, t.run(t.clientPut(), true, new(samples), func() error { return nil })
	}
	for run := 0; run < b.runs && err == nil; run++ {
		if err = sample(exec.Command(b.penstock, "run", flowFile, "--once"), &ours); err == nil {
			err = sample(client(), &theirs.samples)
		}
	}
	return ours, []peer{theirs}, err
}

func (t *transfer) samplePut(cmd *exec.Cmd, into *samples) error {
	return t.run(cmd, true, into, func() error { return errors.Join(t.check(t.show()), t.remove()) })
}

func (t *transfer) sampleGet(cmd *exec.Cmd, into *samples) error {
	return t.run(cmd, false, into, func() error { return t.check(exec.Command("cat", filepath.Join(t.work, transferTo))) })
}

// run times a program in a fresh directory, which is deleted after the check.
func (t *transfer) run(cmd *exec.Cmd, withInput bool, into *samples, check func() error) error {
	defer os.RemoveAll(t.work)
	err := errors.Join(os.MkdirAll(filepath.Join(t.work, "in"), 0o755), os.Mkdir(filepath.Join(t.work, "out"), 0o755))
	if withInput && err == nil {
		err = t.generate()
	}
	if err != nil {
		return err
	}
	syscall.Sync()
	cmd.Dir = t.work
	if err := into.run(cmd); err != nil {
		return err
	}
	return check()
}

// generate writes bytes that nothing can compress.
func (t *transfer) generate() error {
	file, err := os.Create(filepath.Join(t.work, transferFrom))
	if err != nil {
		return err
	}
	sum := crc32.NewIEEE()
	_, err = io.CopyBuffer(io.MultiWriter(file, sum), io.LimitReader(rand.NewChaCha8([32]byte{}), int64(scaled(transferBytes))), make([]byte, 1<<20))
	t.want = sum.Sum32()
	return errors.Join(err, file.Close())
}

func (t *transfer) check(show *exec.Cmd) error {
	sum := crc32.NewIEEE()
	show.Stdout = sum
	if err := new(samples).run(show); err != nil {
		return err
	} else if sum.Sum32() != t.want {
		return errors.New("the file that arrived is not the one that was sent")
	}
	return nil
}
