// Package mapcache has the processors that share a map of keys: to find duplicates, to keep values, and to wait for each other.
package mapcache

import (
	"fmt"
	"net"
	"strconv"
	"strings"

	"penstock/component"
)

// Specs declares the package's components.
var Specs = []*component.Spec{Client, Server, DetectDuplicate, Put, Fetch, Notify, Wait}

const clientRole = "map cache client"

const seeGuide = "See [Duplicates, signals and cached values](../coordination.md)."

// Client declares MapCacheClientService.
var Client = &component.Spec{
	Type:     "MapCacheClientService",
	NiFi:     origins["MapCacheClientService"],
	Summary:  "Names a cache that Penstock keeps itself: in the data directory, or in a cluster's etcd.",
	Tags:     []string{"cache", "map", "state", "distributed"},
	Provides: clientRole,
	Notes: []string{
		"Nothing is dialled. The host and the port are only the cache's name, so services with the same ones share a cache, as in NiFi.",
		"No entry is evicted to make room. `penstock cache` shows and clears them. " + seeGuide,
	},
	Properties: []component.Property{
		{Key: "server_hostname", Kind: component.Text, Default: "localhost", Help: "Any name. Case does not matter, and a loopback address is `localhost`."},
		{Key: "server_port", Kind: component.Count, Default: defaultPort, Help: "The rest of the name."},
		{Key: "age_off_duration", Kind: component.Duration, Help: "How long an entry lasts after this service last stored it. By default, for ever."},
	},
	NewService: func(config *component.Config) (any, error) {
		host := strings.ToLower(strings.TrimSpace(config.Text("server_hostname")))
		if host == "" || net.ParseIP(host).IsLoopback() {
			host = "localhost"
		}
		life, err := ageOff(config)
		return &client{name: net.JoinHostPort(host, strconv.Itoa(config.Count("server_port"))), life: life}, err
	},
}

// Server declares MapCacheServer.
var Server = &component.Spec{
	Type:       "MapCacheServer",
	NiFi:       origins["MapCacheServer"],
	Summary:    "Stands for NiFi's cache server in an imported flow. It does nothing, and no flow needs it.",
	Tags:       []string{"cache", "map", "distributed"},
	Provides:   "map cache server",
	Notes:      []string{"It opens no port, so programs outside the flow cannot reach a cache. See MapCacheClientService."},
	Properties: []component.Property{{Key: "port", Kind: component.Whole, Default: defaultPort, Help: "Where NiFi listens, if the flow is exported."}},
	NewService: func(*component.Config) (any, error) { return struct{}{}, nil },
}

const defaultPort = "4557"

type client struct {
	name string
	// life is in milliseconds, or 0 for ever.
	life int64
}

func (c *client) CacheName() string { return c.name }

func ageOff(config *component.Config) (life int64, err error) {
	if life = config.Duration("age_off_duration").Milliseconds(); life < 1 && config.Has("age_off_duration") {
		return 0, component.Invalid("age_off_duration", "must be at least 1 ms; remove it to keep entries for ever")
	}
	return life, nil
}

var cacheService = component.Property{
	Key: "distributed_cache_service", Kind: component.Service, Role: clientRole, Required: true, Help: "The MapCacheClientService that names the cache.",
}

func failure(help string) component.Relationship {
	return component.Relationship{Name: component.Failure, Unrouted: component.Parks, Help: help}
}

// expression is an Expression property, whose errors name it.
type expression struct {
	key      string
	template *component.Template
}

func expressionOf(config *component.Config, key string) expression {
	return expression{key, config.Template(key)}
}

// text is empty if the property is not set.
func (e expression) text(f *component.FlowFile) (string, error) {
	if e.template == nil {
		return "", nil
	}
	text, err := e.template.Render(f)
	if err != nil {
		return "", fmt.Errorf("%s: %w", e.key, err)
	}
	return text, nil
}

// keyBytes is far more than a URL or a path has.
const keyBytes = 16 << 10

func (e expression) cacheKey(f *component.FlowFile) (string, error) {
	key, err := e.text(f)
	switch {
	case err != nil:
		return "", err
	case strings.TrimSpace(key) == "":
		return "", fmt.Errorf("%s comes out blank; set the attributes that it reads", e.key)
	case len(key) > keyBytes:
		return "", fmt.Errorf("%s has %d bytes, and may have %d; use a hash of it", e.key, len(key), keyBytes)
	}
	return key, nil
}

func (e expression) number(f *component.FlowFile, parse func(string) (int64, error)) (n int64, err error) {
	text, err := e.text(f)
	if err != nil {
		return 0, err
	}
	if n, err = parse(text); err != nil {
		return 0, fmt.Errorf("%s: %w", e.key, err)
	}
	return n, nil
}

func parseInteger(text string) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return n, nil
}

func parseWhole(text string) (int64, error) {
	n, err := parseInteger(text)
	if n < 0 {
		return 0, fmt.Errorf("%q is less than 0", text)
	}
	return n, err
}
