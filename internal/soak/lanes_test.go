//go:build soak

package soak

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/segmentio/kafka-go"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"penstock/internal/servers"
)

// lane is one path through flow.yaml. The test reaches its ends past the proxies.
type lane struct {
	name, path string
	mayRepeat  bool
	// send is tried once, about every period, with up to batch records.
	send    func(context.Context, []record) error
	period  time.Duration
	batch   int
	arrived func(context.Context) ([]record, error)
	ledger
}

// startLanes starts the servers, and tells Penstock where they are.
func (s *soak) startLanes() {
	t, proxied := s.t, servers.Options{Proxied: true}
	broker, hadoop := servers.ForTest(t, servers.StartKafka, proxied), servers.ForTest(t, servers.StartHDFS, proxied)
	documents, postgres := servers.ForTest(t, servers.StartMongo, proxied), servers.ForTest(t, servers.StartPostgres, proxied)
	sftp, s3 := servers.ForTest(t, servers.StartSFTP, proxied), servers.ForTest(t, servers.StartS3, proxied)
	s.servers = []server{
		{"Kafka", &broker.Server}, {"HDFS", &hadoop.Server}, {"MongoDB", &documents.Server},
		{"PostgreSQL", &postgres.Server}, {"SFTP", &sftp.Server}, {"S3", &s3.Server},
	}
	listener := servers.FreeAddress()
	for name, value := range map[string]string{
		"listen_port": portOf(listener), "kafka": broker.Addr, "hdfs": hadoop.Addr, "mongo": documents.URI(), "postgres": postgres.URL(),
		"sftp_port": portOf(sftp.Addr), "known_hosts": sftp.KnownHosts, "s3": "http://" + s3.Addr, "password": servers.Password,
	} {
		s.parameters = append(s.parameters, "--param", name+"="+value)
	}

	if output, err := hadoop.Shell("-mkdir", "/rows").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	_, err := (&kafka.Client{Addr: kafka.TCP(broker.DirectAddr)}).CreateTopics(t.Context(), &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{
		{Topic: "messages", NumPartitions: 3, ReplicationFactor: 1}, {Topic: "relayed", NumPartitions: 3, ReplicationFactor: 1},
	}})
	check(t, err)
	db, err := sql.Open("pgx", postgres.DirectURL())
	check(t, err)
	_, err = db.Exec("create table rows (serial bigserial primary key, id text, payload text); create table relayed (id text, payload text)")
	check(t, err)
	client, err := mongo.Connect(options.Client().ApplyURI(documents.DirectURI()))
	check(t, err)

	const often, sometimes = 50 * time.Millisecond, 500 * time.Millisecond
	s.lanes = []*lane{
		{name: "files", path: "files, split, SQL, merge, files", send: s.toFile("in/files"), period: sometimes, batch: 100, arrived: s.inFiles("out/files")},
		{name: "posts", path: "HTTP, MongoDB", send: toURL("http://" + listener + "/posts"), period: often, batch: 4, arrived: inCollection(client, "posts")},
		{name: "messages", path: "Kafka, MongoDB", send: toTopic(broker, "messages"), period: 4 * often, batch: 20, arrived: inCollection(client, "messages")},
		{name: "relayed", path: "files, Kafka, PostgreSQL", mayRepeat: true, send: s.toFile("in/relayed"), period: sometimes, batch: 50, arrived: inTable(db, "relayed")},
		{name: "rows", path: "PostgreSQL, HDFS, files", send: toTable(db, "rows"), period: sometimes, batch: 50, arrived: s.inFiles("out/rows")},
		{name: "uploads", path: "files, SFTP, files", send: s.toFile("in/uploads"), period: sometimes, batch: 50, arrived: s.inFiles("out/uploads")},
		{name: "objects", path: "files, S3, files", mayRepeat: true, send: s.toFile("in/objects"), period: sometimes, batch: 50, arrived: s.inFiles("out/objects")},
	}
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// feed now and then sends so much that it gets a segment of its own. That is regular, so that buffers have their full size early.
func (l *lane) feed(ctx context.Context, random *rand.Rand) {
	const large, largeEvery = 5000, 100 * time.Second
	nextLarge := time.Now().Add(between(random, 0, largeEvery))
	for pause(ctx, random, l.period/2, l.period*3/2) {
		count := 1 + random.IntN(l.batch)
		if time.Now().After(nextLarge) {
			count, nextLarge = large, time.Now().Add(largeEvery)
		}
		l.hand(l.name, count, func(records []record) error {
			ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
			defer cancel()
			return l.send(ctx, records)
		})
	}
}

// feedBadFiles has FlowFiles parked all along, each of which keeps a part of a segment alive.
func (s *soak) feedBadFiles(ctx context.Context, random *rand.Rand) {
	for pause(ctx, random, 10*time.Second, 30*time.Second) {
		content := fmt.Sprintf(`{"id": "bad-%d", "payload": unfinished`, len(s.badFiles))
		s.badFiles = append(s.badFiles, content)
		s.expect(s.putFile(fmt.Sprintf("in/files/bad-%d", len(s.badFiles)), []byte(content)))
	}
}

func (s *soak) putFile(name string, content []byte) error {
	unfinished := s.Path("." + filepath.Base(name))
	return errors.Join(os.WriteFile(unfinished, content, 0o644), os.Rename(unfinished, s.Path(name)))
}

func (s *soak) toFile(dir string) func(context.Context, []record) error {
	check(s.t, os.MkdirAll(s.Path(dir), 0o755))
	return func(_ context.Context, records []record) error {
		return s.putFile(filepath.Join(dir, records[0].ID), jsonLines(records...))
	}
}

func toURL(url string) func(context.Context, []record) error {
	return func(ctx context.Context, records []record) error {
		_, err := call(ctx, http.MethodPost, url, "", jsonLines(records...))
		return err
	}
}

func toTopic(broker *servers.Kafka, topic string) func(context.Context, []record) error {
	writer := &kafka.Writer{
		Addr: kafka.TCP(broker.DirectAddr), Topic: topic, RequiredAcks: kafka.RequireAll,
		BatchTimeout: time.Millisecond, MaxAttempts: 1, // a second attempt could repeat a message
	}
	return func(ctx context.Context, records []record) error {
		messages := make([]kafka.Message, len(records))
		for i, r := range records {
			messages[i].Value = jsonLines(r)
		}
		return writer.WriteMessages(ctx, messages...)
	}
}

func toTable(db *sql.DB, table string) func(context.Context, []record) error {
	return func(ctx context.Context, records []record) error {
		// Outside a transaction, database/sql may send a statement again.
		transaction, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		all, _ := json.Marshal(records)
		_, err = transaction.ExecContext(ctx, "insert into "+table+" (id, payload) select * from json_to_recordset($1) as r(id text, payload text)", all)
		return errors.Join(err, transaction.Commit())
	}
}

func (s *soak) inFiles(dir string) func(context.Context) ([]record, error) {
	return func(context.Context) (records []record, err error) {
		paths, _ := filepath.Glob(filepath.Join(s.Path(dir), "[^.]*"))
		for _, path := range paths {
			content, err := os.ReadFile(path)
			for lines := json.NewDecoder(bytes.NewReader(content)); err == nil && lines.More(); {
				records = append(records, record{})
				err = lines.Decode(&records[len(records)-1])
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
		return records, nil
	}
}

func inCollection(client *mongo.Client, name string) func(context.Context) ([]record, error) {
	return func(ctx context.Context) (records []record, err error) {
		cursor, err := client.Database(servers.Database).Collection(name).Find(ctx, bson.D{})
		if err == nil {
			err = cursor.All(ctx, &records)
		}
		return records, err
	}
}

func inTable(db *sql.DB, table string) func(context.Context) ([]record, error) {
	return func(ctx context.Context) (records []record, err error) {
		var all []byte
		if err = db.QueryRowContext(ctx, "select coalesce(json_agg(t), '[]') from "+table+" t").Scan(&all); err == nil {
			err = json.Unmarshal(all, &records)
		}
		return records, err
	}
}
