package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// latencyGap lets the flow fall asleep, so that each message is alone.
const latencyGap = 10 * time.Millisecond

func init() {
	var all samples
	messages := scaled(1000)
	for _, percentile := range []int{50, 99, 100} {
		serverJobs = append(serverJobs, job{fmt.Sprint("latency/p", percentile), messages, func(b *bench) (_ samples, _ []peer, err error) {
			if all.times == nil {
				if all, err = measureLatency(b, messages); err != nil {
					return all, nil, err
				}
				slices.Sort(all.times)
			}
			return samples{all.times[(messages*percentile+99)/100-1:][:1], all.peak}, nil, nil
		}})
	}
}

// measureLatency times each message, the first too, from before its POST until its file has its name.
func measureLatency(b *bench, messages int) (all samples, err error) {
	work := filepath.Join(b.dir, "latency")
	defer os.RemoveAll(work)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return all, err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return all, err
	}
	defer watcher.Close() //nolint:errcheck // only watched
	out, address := filepath.Join(work, "out"), free.Addr().(*net.TCPAddr)
	if err := errors.Join(free.Close(), os.MkdirAll(out, 0o755), watcher.Add(out)); err != nil {
		return all, err
	}
	syscall.Sync()
	var output bytes.Buffer
	server := exec.Command(b.penstock, "run", filepath.Join(b.root, "bench", "flows", "latency.yaml"), "--param", fmt.Sprint("port=", address.Port))
	server.Dir, server.Stdout, server.Stderr = work, &output, &output
	if err := server.Start(); err != nil {
		return all, err
	}
	url := fmt.Sprintf("http://%s/in", address)
	err = eventually(func() error { return answered(http.Head(url)) })
	var took time.Duration
	for id := 0; id < messages && err == nil; id++ {
		if id > 0 {
			all.times = append(all.times, took)
		}
		time.Sleep(latencyGap)
		took, err = sendLone(url, id, watcher)
	}
	if err := errors.Join(err, server.Process.Signal(syscall.SIGTERM), server.Wait()); err != nil {
		return all, fmt.Errorf("%w\n%s", err, &output)
	}
	all.add(took, server.ProcessState)
	return all, nil
}

func sendLone(url string, id int, watcher *fsnotify.Watcher) (time.Duration, error) {
	body := fmt.Sprintf(`{"id":%d,"Country":"France","Units":21}`, id)
	started := time.Now()
	if err := answered(http.Post(url, "application/json", strings.NewReader(body))); err != nil {
		return 0, err
	}
	for timeout := time.After(time.Minute); ; {
		select {
		case <-timeout:
			return 0, fmt.Errorf("message %d did not arrive", id)
		case event := <-watcher.Events:
			if !event.Has(fsnotify.Create) || strings.HasPrefix(filepath.Base(event.Name), ".") {
				continue
			}
			took := time.Since(started)
			got, err := os.ReadFile(event.Name)
			if err == nil && string(got) != fmt.Sprintf("id,twice\n%d,42\n", id) {
				err = fmt.Errorf("message %d arrived as %q", id, got)
			}
			return took, err
		}
	}
}

func answered(reply *http.Response, err error) error {
	if err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK {
		err = errors.New("the reply was " + reply.Status)
	}
	return errors.Join(err, reply.Body.Close())
}
