package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"penstock/internal/servers"
)

var bridgeMessages = scaled(2_000_000)

func init() {
	serverJobs = append(serverJobs,
		job{"bridge", bridgeMessages, bridge{"bridge", false, "MM2", mirrorMaker}.measure},
		job{"bridge-sql", bridgeMessages, bridge{"bridge-sql", true, "Streams", kafkaStreams}.measure})
}

// bridge copies the topic "in" to another on the same broker.
type bridge struct {
	flow     string
	filtered bool
	peerName string
	// peer returns a command that writes the topic NAME.in, and never ends by itself.
	peer func(b *bench, broker *servers.Kafka, dir, name string) (*exec.Cmd, error)
}

// measure times Penstock from its start to its exit. The peer is timed twice over: from its
// first message to its last, which leaves out Java's start and the joining of groups, and from its start.
func (w bridge) measure(b *bench) (ours samples, peers []peer, err error) {
	dir := filepath.Join(b.dir, "kafka")
	defer os.RemoveAll(dir)
	broker, err := servers.StartKafka(servers.Options{Dir: filepath.Join(dir, "broker"), Benchmark: true})
	if err != nil {
		return ours, nil, err
	}
	defer broker.Stop()
	topics := newTopics(broker.Addr)
	want, err := topics.fill("in", bridgeMessages, w.filtered)
	running, whole := peer{name: w.peerName + ", hot"}, peer{name: w.peerName + ", all"}
	// The first round warms the broker's compiler.
	for run := -1; run < b.runs && err == nil; run++ {
		name := fmt.Sprint("run", run+1)
		err = topics.expect(name, want, true, func() error {
			defer os.RemoveAll(filepath.Join(dir, name))
			return ours.run(exec.Command(b.penstock, "run", filepath.Join(b.root, "bench", "flows", w.flow+".yaml"), "--once",
				"--data", filepath.Join(dir, name), "--param", "broker="+broker.Addr, "--param", "to="+name))
		})
		if run < 0 {
			ours = samples{}
		} else if err == nil {
			err = topics.expect(name+".in", want, true, func() error {
				cmd, err := w.peer(b, broker, dir, name)
				if err != nil {
					return err
				}
				return watch(cmd, func() (int, error) { return topics.count(name + ".in") }, want.rows, &running.samples, &whole.samples)
			})
		}
	}
	if err != nil {
		return ours, nil, err
	}
	peers, err = b.addNiFi([]peer{running, whole}, bridgeMessages, func(n *nifi, messages int) (_ func() (time.Duration, error), err error) {
		from, want := "in", want
		if messages != bridgeMessages {
			from = "warm"
			want, err = topics.fill(from, messages, w.filtered)
		}
		return func() (time.Duration, error) { return w.inNiFi(n, topics, from, want) }, err
	})
	return ours, peers, err
}

// inNiFi times from the first message to the last, as for a hot peer. PublishKafka cannot keep timestamps, and need not keep the order.
func (w bridge) inNiFi(n *nifi, topics topics, from string, want topicDigest) (took time.Duration, err error) {
	to := rand.Text()
	err = topics.expect(to, want, false, func() error {
		if err := n.start(w.flow, "broker", topics.Addr.String(), "from", from, "to", to); err != nil {
			return err
		}
		first, last, err := awaitMessages(want.rows, n.watching(func() (int, error) { return topics.count(to) }))
		took = last.Sub(first)
		return errors.Join(err, n.stop())
	})
	return took, err
}

func awaitMessages(enough int, count func() (int, error)) (first, last time.Time, err error) {
	if first, err = awaitCount(1, count); err == nil {
		last, err = awaitCount(enough, count)
	}
	return first, last, err
}

// watch runs a command until it has written enough.
func watch(cmd *exec.Cmd, count func() (int, error), enough int, running, whole *samples) error {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	first, ended, err := awaitMessages(enough, count)
	_ = cmd.Process.Signal(syscall.SIGKILL)
	if _ = cmd.Wait(); err != nil {
		return fmt.Errorf("%w\n%s", err, &output)
	}
	running.add(ended.Sub(first), cmd.ProcessState)
	whole.add(ended.Sub(started), cmd.ProcessState)
	return nil
}

// clientTuning is for both peers, whose defaults are much slower.
var clientTuning = []string{"producer.acks=all", "producer.batch.size=524288", "producer.linger.ms=20", "consumer.max.poll.records=10000"}

func writeSettings(dir, prefix string, settings ...string) (path string, err error) {
	for _, setting := range clientTuning {
		settings = append(settings, prefix+setting)
	}
	path = filepath.Join(dir, "peer.properties")
	return path, os.WriteFile(path, []byte(strings.Join(settings, "\n")), 0o600)
}

func mirrorMaker(_ *bench, broker *servers.Kafka, dir, name string) (*exec.Cmd, error) {
	settings := []string{
		"clusters=" + name + ",to", name + ".bootstrap.servers=" + broker.Addr, "to.bootstrap.servers=" + broker.Addr,
		name + "->to.enabled=true", name + "->to.topics=in", fmt.Sprint("tasks.max=", runtime.NumCPU()),
		name + ".consumer.max.poll.records=10000",
		"offset.storage.partitions=1", "status.storage.partitions=1", "offset.lag.max=1000000",
	}
	for _, duty := range []string{"emit.heartbeats", "emit.checkpoints", "sync.topic.acls", "sync.topic.configs"} {
		settings = append(settings, duty+".enabled=false")
	}
	for _, topic := range []string{"", "offset.storage.", "status.storage.", "config.storage.", "offset-syncs.topic.", "heartbeats.topic.", "checkpoints.topic."} {
		settings = append(settings, topic+"replication.factor=1")
	}
	path, err := writeSettings(dir, "to.", settings...)
	return servers.MirrorMaker(path), err
}

func kafkaStreams(b *bench, broker *servers.Kafka, dir, name string) (*exec.Cmd, error) {
	path, err := writeSettings(dir, "", "application.id=streams-"+name, "bootstrap.servers="+broker.Addr,
		"state.dir="+dir, fmt.Sprint("num.stream.threads=", runtime.NumCPU()))
	compile := exec.Command("javac", "-proc:none", "-cp", broker.ClassPath(), "-d", dir, filepath.Join(b.root, "bench", "streams", "Filter.java"))
	if output, compileErr := compile.CombinedOutput(); compileErr != nil {
		err = errors.Join(err, fmt.Errorf("javac: %w\n%s", compileErr, output))
	}
	cmd := broker.Tool("Filter", path, name+".in")
	cmd.Args[slices.Index(cmd.Args, broker.ClassPath())] += string(os.PathListSeparator) + dir
	return cmd, err
}
