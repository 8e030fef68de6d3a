package avro

import (
	"bufio"
	"errors"
	"io"

	"penstock/component"
	"penstock/records"
	"penstock/records/internal/datum"
	"penstock/records/internal/stated"
)

// Reader declares AvroReader.
var Reader = &component.Spec{
	Type:     "AvroReader",
	NiFi:     origins["AvroReader"],
	Summary:  "Reads Avro container files, messages in Confluent's wire format, and bare messages under a stated schema.",
	Tags:     []string{"record", "avro", "reader", "confluent"},
	Provides: records.ReaderRole,
	Notes: []string{
		"Blocks may be uncompressed or use deflate, snappy, zstandard or bzip2, and hold up to 64 MB before and after decompression. A container that is cut short or damaged fails whole.",
		"With a ConfluentSchemaRegistry, content that is not a container is one or more [messages that name their schema](../parquet-and-avro.md#confluents-schema-registry), unless the strategy says otherwise. " +
			"Else it is any number of bare records, one after another, and its schema must be the very one it was written with.",
		"A container or a message whose schema differs from the stated one is [resolved](../parquet-and-avro.md#avro-schemas-that-change) against that. See [Avro](../records.md#avro) for the types.",
	},
	Properties: append(stated.ChoiceProperties("Use the schema in the container, the one that each message names, or a stated one.",
		"use_embedded_avro_schema|embedded-avro-schema", readsReference+"|confluent_encoded"),
		component.Property{Key: readsReference, Kind: component.Service, Role: ReferenceReaderRole, Help: "Another way to choose the strategy of this name, as NiFi's flows do."},
		component.Property{
			Key: stated.IgnoreUnknownKey, Kind: component.Bool, Default: "true",
			Help: "Pass over the fields that a stated schema lacks, as Avro's specification says. Otherwise a value in such a field fails the FlowFile.",
		},
		component.Property{
			Key: surelyBareKey, Kind: component.Bool, Default: "false",
			Help: "Bare records never have Confluent's header. Otherwise those from outside that start like one, with two zero bytes and three that are not all zero, are refused.",
		},
	),
	NewService: newReader,
}

const surelyBareKey = "surely_bare"

type reader struct {
	*stated.Access
	// registry is set if messages name their schema.
	registry                  records.NumberingRegistry
	ignoreUnknown, surelyBare bool
}

func newReader(config *component.Config) (_ any, err error) {
	r := reader{ignoreUnknown: config.Bool(stated.IgnoreUnknownKey), surelyBare: config.Bool(surelyBareKey)}
	options := stated.Options{Strategy: config.Text(stated.StrategyKey)}
	_, numbered := config.Service(stated.RegistryKey).(records.NumberingRegistry)
	if options.Strategy == readsReference || options.Strategy == "" && (numbered || config.Has(readsReference)) {
		if r.registry, err = numbering(config); err != nil {
			return nil, err
		} else if options = (stated.Options{SharesRegistry: true}); r.surelyBare {
			return nil, component.Invalid(surelyBareKey, "is for bare records; remove it, or set %s", stated.StrategyKey)
		}
	} else if config.Has(readsReference) {
		return nil, component.Invalid(readsReference, "is only used if %s is %s", stated.StrategyKey, readsReference)
	}
	r.Access, err = stated.NewAccessWith(config, options)
	return r, err
}

func (r reader) NewBlock() records.Block {
	return &block{reader: r, resolver: datum.Resolver{IgnoreUnknown: r.ignoreUnknown}}
}

func (r reader) Open(content io.Reader, given *records.Schema) records.Stream {
	in, s := bufio.NewReaderSize(content, 64<<10), &stream{reader: r}
	start, err := in.Peek(headerSize)
	if s.err = err; err == nil || errors.Is(err, io.EOF) {
		s.err = s.open(in, start, given)
	}
	return s
}
