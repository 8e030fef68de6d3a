package mongo

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"penstock/component"
	"penstock/connectors/tlscontext"
)

const clientRole = "MongoDB client"

// Service declares MongoDBControllerService.
var Service = &component.Spec{
	Type:     "MongoDBControllerService",
	NiFi:     origins["MongoDBControllerService"],
	Summary:  "Connects the MongoDB processors to a server, a replica set or a sharded cluster.",
	Tags:     []string{"mongodb", "connection"},
	Provides: clientRole,
	Notes: []string{
		"Every write waits for the journal, so a write concern of `unacknowledged`, `w=0` or `journal=false` is refused.",
		"A server that cannot be reached, a wrong password, a missing privilege, a timeout or an unmet write concern is an outage: the FlowFiles stay queued.",
		"The URI is never shown. Provenance has only its hosts.",
	},
	Properties: []component.Property{
		{
			Key: "mongo_uri", Kind: component.Text, Required: true, Sensitive: true,
			Help: "A connection string such as `mongodb://host:27017/?authSource=admin` or `mongodb+srv://...`. " +
				"In a user or password there, `: / ? # @ %` must be percent-encoded.",
		},
		{Key: "database_user", Kind: component.Text, Help: "The user, instead of one in the URI. It is defined in the URI's `authSource`, or else its database, or else `admin`."},
		{Key: "password", Kind: component.Text, Sensitive: true, Help: "The password, instead of one in the URI."},
		tlscontext.Property,
		{
			Key: "write_concern", OlderKeys: []string{"mongo-write-concern"}, Kind: component.Choice,
			Choices: []string{"majority|acknowledged", "w1|journaled|fsynced", "w2|replica_acknowledged", "w3"},
			Help:    "How many members must have a write in their journal. If neither this nor the URI's `w` is set, `majority`.",
		},
		{Key: "timeout", Kind: component.Duration, Default: "30 sec", Help: "How long one command may take, such as a batch of writes or of results."},
	},
	NewService: newService,
}

// selectionTimeout is short because the engine tries again, and tells the operator meanwhile.
const selectionTimeout = 5 * time.Second

type service struct {
	majority bool
	// lone caches whether the server stands alone. An outage may bring another server, and so clears it.
	lone         atomic.Pointer[bool]
	uri          string
	tls          *tlscontext.Context
	timeout      time.Duration
	writeConcern bson.Raw
	// address is the URI with nothing but its hosts.
	address string
	secrets []string

	mu     sync.Mutex
	users  int
	client *mongo.Client
}

func newService(config *component.Config) (any, error) {
	given, user, password := config.Text("mongo_uri"), config.Text("database_user"), config.Text("password")
	s := &service{
		uri: withCredentials(given, user, password),
		tls: tlscontext.From(config), timeout: config.Duration("timeout"),
	}
	parsed, err := parseOffline(s.uri)
	switch {
	case password != "" && user == "" && !strings.Contains(given, "@"):
		return nil, component.Invalid("password", "needs database_user, or a user in the URI")
	case err != nil:
		return nil, component.Invalid("mongo_uri", "is not valid (the value is sensitive, so it is not shown); "+
			"write it as mongodb://user:password@host:27017/?option=value, with : / ? # @ %% percent-encoded in the user and password")
	case parsed.WNumberSet && parsed.WNumber == 0 || parsed.JSet && !parsed.J:
		return nil, component.Invalid("mongo_uri", "has w=0 or journal=false, with which a write may be lost unnoticed; remove it")
	case s.timeout <= 0:
		return nil, component.Invalid("timeout", "must be more than 0")
	}
	scheme, _, _ := strings.Cut(s.uri, "://")
	s.address = scheme + "://" + strings.Join(parsed.Hosts, ",")
	s.secrets = []string{s.uri, parsed.Password, escape(parsed.Password)}

	var w any = "majority"
	switch choice := config.Text("write_concern"); {
	case strings.HasPrefix(choice, "w"):
		w = int32(choice[1] - '0')
	case choice != "":
	case parsed.WNumberSet:
		w = parsed.WNumber
	case parsed.WString != "":
		w = parsed.WString
	}
	s.majority = w == "majority"
	s.writeConcern, err = bson.Marshal(bson.D{{Key: "w", Value: w}, {Key: "j", Value: true}})
	return s, err
}

// parseOffline checks a URI's syntax. The driver would look an SRV name up.
func parseOffline(uri string) (*connstring.ConnString, error) {
	if rest, isSRV := strings.CutPrefix(uri, "mongodb+srv://"); isSRV {
		base, query, _ := strings.Cut(rest, "?")
		uri = "mongodb://" + base + "?"
		for option := range strings.SplitSeq(query, "&") {
			if option != "" && !strings.HasPrefix(strings.ToLower(option), "srv") {
				uri += option + "&"
			}
		}
		uri = strings.TrimRight(uri, "?&")
	}
	return connstring.ParseAndValidate(uri)
}

// withCredentials puts a user and password in the URI, where the driver finds their mechanism and database as for any other.
func withCredentials(uri, user, password string) string {
	scheme, rest, _ := strings.Cut(uri, "://")
	var credentials string
	if at := strings.IndexAny(rest, "@/?"); at >= 0 && rest[at] == '@' {
		credentials, rest = rest[:at], rest[at+1:]
	}
	if user != "" {
		credentials = escape(user)
	}
	if password != "" {
		user, _, _ = strings.Cut(credentials, ":")
		credentials = user + ":" + escape(password)
	}
	if credentials == "" {
		return uri
	}
	return scheme + "://" + credentials + "@" + rest
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// retain and release count the running processors, which share one pool of connections.
func (s *service) retain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users++
}

func (s *service) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users--; s.users == 0 && s.client != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.client.Disconnect(ctx) // the server ends idle sessions by itself
		s.client = nil
	}
}

func (s *service) connect() (client *mongo.Client, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == nil {
		settings := options.Client().SetAppName("Penstock").SetServerSelectionTimeout(selectionTimeout).ApplyURI(s.uri)
		if s.tls != nil {
			settings.SetTLSConfig(s.tls.Client())
		}
		s.client, err = mongo.Connect(settings)
	}
	return s.client, err
}

// call runs one exchange with the server under the timeout, and tells outages from refusals.
func (s *service) call(ctx context.Context, exchange func(context.Context, *mongo.Client) error) error {
	client, err := s.connect()
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, s.timeout)
		defer cancel()
		if err = exchange(ctx, client); err == nil {
			return nil
		}
	}
	if refusal, ok := asRefusal(err); ok {
		return fmt.Errorf("MongoDB refused: %w", refusal)
	}
	return s.outage(err)
}

// oneJournal is the write concern {w: 1, j: true}.
var oneJournal = object(field("w", bsoncore.Value{Type: bsoncore.TypeInt32, Data: []byte{1, 0, 0, 0}}), field("j", bsoncore.Value{Type: bsoncore.TypeBoolean, Data: []byte{1}})).Data

// concern asks a standalone server for w: 1 in place of a majority. Asked for a majority, even with
// j: true, a standalone MongoDB 8.3 acknowledges writes that it can still lose when it is killed.
func (s *service) concern(ctx context.Context, client *mongo.Client) ([]byte, error) {
	lone := s.lone.Load()
	if s.majority && lone == nil {
		var hello struct {
			SetName string `bson:"setName"`
			Msg     string `bson:"msg"`
		}
		if err := client.Database("admin").RunCommand(ctx, bson.D{{Key: "hello", Value: 1}}).Decode(&hello); err != nil {
			return nil, err
		}
		lone = new(hello.SetName == "" && hello.Msg != "isdbgrid")
		s.lone.Store(lone)
	}
	if s.majority && *lone {
		return oneJournal, nil
	}
	return s.writeConcern, nil
}

// maxOutageText keeps a server that quotes the whole command from filling the log.
const maxOutageText = 600

func (s *service) outage(cause error) error {
	s.lone.Store(nil)
	text := cause.Error()
	for _, secret := range s.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "********")
		}
	}
	return component.Outage(fmt.Errorf("%s: %.*s", s.address, maxOutageText, text))
}
