package database

import (
	"crypto/tls"
	"strings"
	"time"

	"penstock/component"
	"penstock/connectors/database/internal/db"
	"penstock/connectors/database/internal/sqltext"
	"penstock/connectors/tlscontext"
)

// Role is what ConnectionPool provides.
const Role = "database connection pool"

// ConnectionPool declares DBCPConnectionPool.
var ConnectionPool = &component.Spec{
	Type:     "DBCPConnectionPool",
	NiFi:     origins["DBCPConnectionPool"],
	Summary:  "Provides connections to PostgreSQL, MariaDB or MySQL.",
	Tags:     []string{"database", "sql", "jdbc", "postgresql", "mysql", "mariadb"},
	Provides: Role,
	Notes: []string{
		"The drivers are built in. A connection is opened when it is first needed, and tested before each use.",
		"Every session is in UTC and UTF-8. On MariaDB and MySQL it is also in strict mode, whatever the server's default.",
		"A server that is down, silent or read-only, a wrong password, a deadlock and a lock that is not granted are outages: the FlowFiles stay queued.",
	},
	Properties: []component.Property{
		{
			Key: "database_connection_url", Kind: component.Text, Required: true, Sensitive: true,
			Help: "Such as `jdbc:postgresql://host:5432/shop` or `jdbc:mariadb://host/shop`, with or without `jdbc:`.",
		},
		{Key: "database_user", Kind: component.Text, Help: "The user, in place of any in the URL."},
		{Key: "password", Kind: component.Text, Sensitive: true, Help: "The password, in place of any in the URL."},
		{Key: "database_driver_class_name", Kind: component.Text, Help: "Not needed. If it is set, it must be a JDBC driver for the URL's database."},
		tlscontext.Property,
		{Key: "max_total_connections", Kind: component.Count, Default: "8", Help: "The most connections that are open at once."},
		{Key: "max_wait_time", Kind: component.Duration, Default: "30 sec", Help: "How long to wait for a free connection before reporting an outage."},
	},
	NewService: newPool,
}

func newPool(config *component.Config) (any, error) {
	settings := db.Settings{URL: config.Text("database_connection_url"), User: config.Text("database_user"), Password: config.Text("password")}
	if certificates := tlscontext.From(config); certificates != nil {
		settings.TLS = func() (*tls.Config, error) { return certificates.Client(), nil }
	}
	server, err := db.NewServer(settings)
	if err != nil {
		return nil, component.Invalid("database_connection_url", "%w", err)
	}
	if class := config.Text("database_driver_class_name"); class != "" && !mentions(class, server.Dialect) {
		return nil, component.Invalid("database_driver_class_name", "is not a driver for %s; remove it", server.Location)
	}
	return db.NewPool(server, config.Count("max_total_connections"), config.Duration("max_wait_time")), nil
}

func mentions(text string, d sqltext.Dialect) bool {
	text = strings.ToLower(text)
	if d == sqltext.Postgres {
		return strings.Contains(text, "postgres")
	}
	return strings.Contains(text, "mysql") || strings.Contains(text, "mariadb")
}

// The two names that NiFi's processors have for their pool.
const (
	poolKey     = "database_connection_pooling_service"
	jdbcPoolKey = "jdbc_connection_pool"
)

func poolProperty(key string, olderKeys ...string) component.Property {
	return component.Property{Key: key, OlderKeys: olderKeys, Kind: component.Service, Role: Role, Required: true, Help: "The database."}
}

func timeLimitProperty(olderKeys ...string) component.Property {
	return component.Property{
		Key: "max_wait_time", OlderKeys: olderKeys, Kind: component.Duration, Default: "0 sec",
		Help: "The longest that one statement may run, or 0 for no limit. MySQL, unlike MariaDB, limits only queries.",
	}
}

// pooled is a processor's share in a pool.
type pooled struct {
	client *db.Client
	env    component.Env
}

func newPooled(service any, statementLimit time.Duration) pooled {
	return pooled{client: service.(*db.Pool).NewClient(statementLimit)}
}

func (p *pooled) Start(env component.Env) error {
	p.env = env
	p.client.Open()
	return nil
}

func (p *pooled) Stop() { p.client.Close() }
