package mapcache

import (
	"cmp"
	"context"

	"penstock/component"
)

const (
	duplicate       = "duplicate"
	nonDuplicate    = "non-duplicate"
	attrDescription = "original.flowfile.description"
)

// DetectDuplicate declares DetectDuplicate.
var DetectDuplicate = &component.Spec{
	Type:    "DetectDuplicate",
	NiFi:    origins["DetectDuplicate"],
	Summary: "Tells the first FlowFile with a key from those that have it later.",
	Tags:    []string{"duplicate", "dedupe", "cache", "route"},
	Notes: []string{
		"Of all the FlowFiles that have one key, on any task, processor or node, exactly one is the first.",
		"The first is not taken for its own duplicate if it is replayed after a crash. A second copy from its source is a duplicate, except in a cluster if it has the same identity. " + seeGuide,
	},
	Properties: []component.Property{
		{Key: "cache_entry_identifier", Kind: component.Expression, Default: "${hash.value}", Help: "The key, of up to 16 KB."},
		{Key: "flowfile_description", Kind: component.Expression, Help: "What the duplicates are told of the first."},
		{Key: "age_off_duration", Kind: component.Duration, Help: "How long after the first a FlowFile is a duplicate. By default, as the service says."},
		cacheService,
		{Key: "cache_the_entry_identifier", Kind: component.Bool, Default: "true", Help: "Whether a new key is stored. If not, another processor has to store it."},
	},
	Relationships: []component.Relationship{
		{Name: nonDuplicate, Help: "FlowFiles whose key was not in the cache."},
		{Name: duplicate, Help: "The others."},
		failure("FlowFiles whose key is blank or too long."),
	},
	Writes:     []component.WrittenAttribute{{Name: attrDescription, Help: "On a duplicate, the description of the first."}, passesWritten},
	Concurrent: true,
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		life, err := ageOff(config)
		return &detector{
			user: userOf(config), key: expressionOf(config, "cache_entry_identifier"), description: expressionOf(config, "flowfile_description"),
			ageOff: life, stores: config.Bool("cache_the_entry_identifier"),
		}, err
	},
}

type detector struct {
	user
	key, description expression
	ageOff           int64
	stores           bool
	// shared says that an entry may outlast a step that was undone. Otherwise the FlowFile that stored it has gone on, and one with its identity is a second copy.
	shared bool
}

type sighting struct {
	job
	description string
	// first is the description of the FlowFile that this one repeats.
	first   []byte
	repeats bool
}

func (d *detector) Process(ctx context.Context, s component.Session) error {
	jobs := take(s.Take(batchSize), func(j *sighting) (err error) {
		if j.key, err = d.key.cacheKey(j.f); err == nil {
			j.description, err = d.description.text(j.f)
		}
		return err
	})
	d.shared = s.Cache(d.name).Shared()
	fresh, repeated := exitOf(s, nonDuplicate), exitOf(s, duplicate)
	return perform(ctx, s, &d.user, jobs, work[*sighting]{decide: d.decide, settle: func(j *sighting) error {
		if j.repeats {
			j.f.Set(attrDescription, string(j.first))
			d.pass(s, j.f, repeated)
		} else {
			d.pass(s, j.f, fresh)
		}
		return nil
	}})
}

func (d *detector) decide(jobs []*sighting) {
	for _, j := range jobs {
		e, owner := j.entry, d.owner(j.f)
		known := e.Found && (d.ageOff == 0 || d.update.now-e.Stored < d.ageOff)
		if j.repeats, j.first = known && (!d.shared || e.Owner != owner), e.Value; !known && d.stores {
			d.store(e, []byte(j.description), owner)
			e.Life = cmp.Or(d.ageOff, d.life)
		}
	}
}
