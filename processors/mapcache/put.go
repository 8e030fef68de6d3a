package mapcache

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"penstock/component"
	"penstock/internal/lang/units"
)

const attrCached = "cached"

// valueBytes bounds a value, which is in memory several times on its way to the disk.
const valueBytes = 128 << 20

// Put declares PutDistributedMapCache.
var Put = &component.Spec{
	Type:    "PutDistributedMapCache",
	NiFi:    origins["PutDistributedMapCache"],
	Summary: "Stores the content of a FlowFile in a cache.",
	Tags:    []string{"cache", "map", "put"},
	Notes: []string{
		"With `keep_original` exactly one FlowFile stores each key, and it succeeds again if it is replayed.",
		"In a cluster a value has at most 1 MB. " + seeGuide,
	},
	Properties: []component.Property{
		{Key: "cache_entry_identifier", Kind: component.Expression, Required: true, Help: "The key, of up to 16 KB."},
		cacheService,
		{
			Key: "cache_update_strategy", Kind: component.Choice, Default: "replace", Choices: []string{"replace|Replace if present", "keep_original"},
			Help: "Whether a value that is there is replaced, or the FlowFile fails.",
		},
		{Key: "max_cache_size", OlderKeys: []string{"Max cache entry size"}, Kind: component.Size, Default: "1 MB", Help: "The largest value. Whatever this says, that is 128 MB."},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles whose content is stored."},
		failure("FlowFiles that are empty or too large, or whose key is blank or, with `keep_original`, taken."),
	},
	Writes:     []component.WrittenAttribute{{Name: attrCached, Help: "`true` or `false`."}, passesWritten},
	Concurrent: true,
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		return &putter{
			user: userOf(config), key: expressionOf(config, "cache_entry_identifier"),
			replaces: config.Text("cache_update_strategy") == "replace", largest: min(config.Size("max_cache_size"), valueBytes),
		}, nil
	},
}

type putter struct {
	user
	key      expression
	replaces bool
	largest  int64
}

type deposit struct {
	job
	value []byte
}

var errTaken = errors.New("the cache has that key already, and cache_update_strategy is keep_original")

func (p *putter) Process(ctx context.Context, s component.Session) error {
	jobs := take(s.Take(batchSize), func(j *deposit) (err error) {
		if j.key, err = p.key.cacheKey(j.f); err == nil {
			j.value, err = p.read(s, j.f.Content)
		}
		return err
	})
	success, cached := exitOf(s, component.Success), []component.Attribute{{Name: attrCached, Value: "true"}}
	return perform(ctx, s, &p.user, jobs, work[*deposit]{
		decide: p.decide,
		settle: func(j *deposit) error {
			j.f.SetAll(cached)
			p.pass(s, j.f, success)
			return nil
		},
		fail: func(j *deposit) {
			j.f.Set(attrCached, "false")
			s.Fail(j.f, j.err)
		},
	})
}

func (p *putter) read(s component.Session, content component.Content) ([]byte, error) {
	if content.Size == 0 {
		return nil, errors.New("the content is empty, so there is nothing to cache")
	} else if content.Size > p.largest {
		return nil, fmt.Errorf("the content has %s, and max_cache_size allows %s", units.FormatSize(content.Size), units.FormatSize(p.largest))
	}
	value, err := s.Bytes(content)
	return bytes.Clone(value), err
}

func (p *putter) decide(jobs []*deposit) {
	for _, j := range jobs {
		switch owner := p.owner(j.f); {
		case p.replaces || !j.entry.Found:
			p.store(j.entry, j.value, owner)
		case j.entry.Owner != owner:
			j.err = errTaken
		}
	}
}
