package program

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"penstock/component"
)

const (
	outputStream = "output stream"
	fromProperty = "Command Arguments Property"
	fromMap      = "Dynamic Property Arguments"
)

func toAttribute(c *component.Config) bool { return c.Text("output_destination_attribute") != "" }

func toContent(c *component.Config) bool { return !toAttribute(c) }

// ExecuteStreamCommand declares the processor.
var ExecuteStreamCommand = &component.Spec{
	Type:       "ExecuteStreamCommand",
	NiFi:       nifiStreamCommand,
	Summary:    "Pipes each FlowFile's content through a program.",
	Tags:       []string{"command", "program", "script", "pipe", "execute"},
	External:   true,
	Concurrent: true,
	Notes: []string{
		"At least once: a FlowFile is on disk before its program starts, and after a crash the program may run for it again.",
		"No shell is used, and a `${}` stays inside its argument. A value that would choose the program, be taken for an option, leave its directory or be more than a word of a script is refused, unless it matches `trusted_values`.",
		"While a program whose path is fixed cannot be started, FlowFiles stay queued.",
		environmentNote, lifeNote,
	},
	Properties: []component.Property{
		{Key: "command_path", Kind: component.Expression, Required: true, Help: "The program: a path, or a name to find in `PATH`."},
		argumentsProperty(),
		delimiterProperty(";"),
		{
			Key: "arguments", Kind: component.Expression, Map: true, Prefix: "command.argument.", TakesSecrets: true,
			Help: "The arguments by number, each taken as it is, quotes and all. In place of `command_arguments`.",
			CheckEntry: func(_ *component.Config, e component.Entry) error {
				if _, err := strconv.ParseUint(e.Name, 10, 31); err != nil {
					return errors.New("the name of an argument is its number, as in 1: --verbose")
				}
				return nil
			},
		},
		{
			Key: "command_arguments_strategy", OlderKeys: []string{"argumentsStrategy"}, Kind: component.Choice, Choices: []string{fromProperty, fromMap},
			Help: "Whether `command_arguments` or `arguments` counts. Needed only if both are set.",
		},
		{Key: "trusted_values", Kind: component.Regexp, Help: "A `${}` whose whole value matches may stand anywhere, such as `gzip|bzip2` for the program, or `-[vq]` for an option."},
		{Key: "working_directory", Kind: component.Expression, Help: "Where the program runs; by default, where Penstock does. It is made if it is missing."},
		environmentProperty(),
		{Key: "ignore_stdin", Kind: component.Bool, Default: "false", Help: "Give the program no input."},
		{Key: "output_destination_attribute", Kind: component.Text, Help: "Put the output in this attribute, and send the FlowFile to `original` whatever the status."},
		{Key: "max_attribute_length", Kind: component.Count, Default: "65536", Help: "The most bytes for that attribute. More output fails the FlowFile."},
		{Key: "output_mime_type", Kind: component.Text, Help: "The `mime.type` of the output."},
		{Key: "timeout", Kind: component.Duration, Default: "1 hour", Help: "How long one run may take; `0 sec` is no limit."},
	},
	Relationships: []component.Relationship{
		{Name: outputStream, When: toContent, Help: "The output of a run with status 0."},
		{
			Name: nonzeroStatus, When: toContent, Unrouted: component.Parks,
			Help: "The output of a run with another status, penalized. With no route the input is parked in its place, so that it can be retried.",
		},
		{Name: component.Original, When: toContent, Unrouted: component.Ends, Help: "The input, whatever the status, unless it is parked or retried."},
		{Name: component.Original, When: toAttribute, Help: "With `output_destination_attribute`: the input, which has the output. It needs a route then."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "The input, if a value was refused or the program ran out of time."},
	},
	Writes: []component.WrittenAttribute{
		{Name: "execution.command", Help: "The program."},
		{Name: "execution.command.args", Help: "Its arguments, with secrets masked."},
		{Name: attrStatus, Help: "Its exit status, or 128 plus the number of the signal that ended it."},
		{Name: attrError, Help: "The last 4,000 bytes of its standard error, with secrets masked."},
		{Name: component.AttrMimeType, Help: "On the output, if `output_mime_type` is set."},
	},
	NewProcessor: newStreamCommand,
}

func newStreamCommand(config *component.Config) (_ component.Processor, err error) {
	g := guard{config.Pattern("trusted_values")}
	p := &streamCommand{
		command: command{
			program: wordOf(config, "command_path"), directory: wordOf(config, "working_directory"),
			environment: environment(config), secrets: secretsOf(config), vet: g.vet,
		},
		delimiter: config.Text("argument_delimiter"), ignoreInput: config.Bool("ignore_stdin"), mimeType: config.Text("output_mime_type"),
		attribute: config.Text("output_destination_attribute"), maxAttribute: config.Count("max_attribute_length"), timeout: config.Duration("timeout"),
	}
	switch strategy := config.Text("command_arguments_strategy"); {
	case strategy == "" && config.Has("arguments") && config.Has("command_arguments"):
		return nil, component.Invalid("arguments", "stands in place of command_arguments; remove one")
	case strategy == fromMap, strategy == "" && config.Has("arguments"):
		p.arguments, p.delimiter = numbered(config.Entries("arguments")), "\t"
	default:
		if p.arguments, err = split(config, p.secrets); err != nil {
			return nil, err
		}
	}
	p.assignRoles()
	return p, g.check(&p.command)
}

func numbered(entries []component.Entry) (words []word) {
	number := func(e component.Entry) int { n, _ := strconv.Atoi(e.Name); return n }
	for _, e := range slices.SortedStableFunc(slices.Values(entries), func(a, b component.Entry) int { return cmp.Compare(number(a), number(b)) }) {
		words = append(words, word{key: "arguments", parts: e.Value.(*component.Template).Parts})
	}
	return words
}
