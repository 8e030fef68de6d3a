package mapcache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"penstock/component"
	"penstock/records"
)

const notFound = "not-found"

// Fetch declares FetchDistributedMapCache.
var Fetch = &component.Spec{
	Type:    "FetchDistributedMapCache",
	NiFi:    origins["FetchDistributedMapCache"],
	Summary: "Puts a cached value into the content or an attribute.",
	Tags:    []string{"cache", "map", "fetch", "enrich"},
	Notes:   []string{"A FlowFile gets all of its values, or none. " + seeGuide},
	Properties: []component.Property{
		{
			Key: "cache_entry_identifier", Kind: component.Expression, Default: "${hash.value}",
			Help: "The key. For attributes it may be several, with commas between them, unless the cache has the whole as a key.",
		},
		cacheService,
		{
			Key: "put_cache_value_in_attribute", Kind: component.Expression,
			Help: "The attribute to set, in place of the content. With several keys, a dot and the key are added to it.",
		},
		{Key: "max_length_to_put_in_attribute", Kind: component.Count, Default: "65536", Help: "The most characters for an attribute. A longer value fails the FlowFile."},
		records.CharsetProperty("How a value becomes the text of an attribute."),
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "FlowFiles with their values."},
		{Name: notFound, Unrouted: component.Parks, Help: "FlowFiles with a key that the cache lacks, unchanged."},
		failure("FlowFiles whose key is blank, or whose value does not suit an attribute."),
	},
	Concurrent: true,
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		return &fetcher{
			user: userOf(config), key: expressionOf(config, "cache_entry_identifier"), attribute: expressionOf(config, "put_cache_value_in_attribute"),
			longest: config.Count("max_length_to_put_in_attribute"), charset: records.Charset(config.Text("character_set")),
		}, nil
	},
}

type fetcher struct {
	user
	key, attribute expression
	longest        int
	charset        encoding.Encoding
}

type request struct {
	job
	attribute string
}

func (p *fetcher) Process(ctx context.Context, s component.Session) error {
	return perform(ctx, s, &p.user, take(s.Take(min(batchSize, p.stride)), p.prepare), work[*request]{settle: func(j *request) (err error) {
		if j.entry.Found {
			j.others = nil // the commas are part of the key, as in "Doe, Jo"
		}
		switch {
		case !j.entry.Found && j.others == nil || slices.ContainsFunc(j.others, func(key string) bool { return !p.update.add(key, false).Found }):
			s.Transfer(j.f, notFound)
			return nil
		case j.attribute == "":
			if j.f.Content, err = component.Store(s, j.entry.Value); err != nil {
				return err
			}
		default:
			if err := p.setAttributes(j); err != nil {
				s.Fail(j.f, err)
				return nil
			}
		}
		s.Transfer(j.f, component.Success)
		return nil
	}})
}

func (p *fetcher) prepare(j *request) (err error) {
	if j.key, err = p.key.cacheKey(j.f); err != nil || p.attribute.template == nil {
		return err
	}
	if j.attribute, err = p.attribute.cacheKey(j.f); err != nil {
		return err
	}
	if j.attribute == component.AttrUUID {
		return errors.New("put_cache_value_in_attribute: uuid cannot be set; choose another name")
	}
	var keys []string
	for key := range strings.FieldsFuncSeq(j.key, func(r rune) bool { return r == ',' }) {
		keys = append(keys, strings.TrimSpace(key))
	}
	if len(keys) == 0 || slices.Contains(keys, "") {
		return errors.New("cache_entry_identifier has a blank key among its commas; set the attributes that it reads")
	} else if len(keys) > 1 {
		j.others = slices.Compact(slices.Sorted(slices.Values(keys)))
	}
	return nil
}

func (p *fetcher) setAttributes(j *request) error {
	if j.others == nil {
		text, err := p.text(j.entry)
		if err == nil {
			j.f.Set(j.attribute, text)
		}
		return err
	}
	attributes := make([]component.Attribute, len(j.others))
	for i, key := range j.others {
		text, err := p.text(p.update.add(key, false))
		if err != nil {
			return err
		}
		attributes[i] = component.Attribute{Name: j.attribute + "." + key, Value: text}
	}
	j.f.SetAll(attributes)
	return nil
}

func (p *fetcher) text(e *component.CacheEntry) (_ string, err error) {
	text := e.Value
	if p.charset != nil {
		text, err = p.charset.NewDecoder().Bytes(text)
	}
	if err != nil || !utf8.Valid(text) || p.charset != nil && bytes.ContainsRune(text, utf8.RuneError) {
		return "", fmt.Errorf("the value of %q is not valid text; set character_set, or fetch it into the content", e.Key)
	} else if length := utf8.RuneCount(text); length > p.longest {
		return "", fmt.Errorf("the value of %q has %d characters; raise max_length_to_put_in_attribute from %d, or fetch it into the content", e.Key, length, p.longest)
	}
	return string(text), nil
}
