package processors

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"penstock/component"
)

var (
	logLevels = map[string]slog.Level{"trace": slog.LevelDebug, "debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}

	logPrefix = component.Property{Key: "log_prefix", Kind: component.Expression, Help: "Text that the message starts with."}
	logged    = []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "Every FlowFile, unchanged."},
		failure("FlowFiles for which an expression cannot be evaluated."),
	}
)

const (
	logNote        = "A line break or control character in a value is escaped, so data cannot forge a line of the log. `trace` and `debug` show with `--verbose`."
	maxLogPayload  = 1 << 20
	logSingleLine  = "single_line"
	logLevelChoice = "`trace`, `debug`, `info`, `warn` or `error`"
)

// logger is a processor that has the log of its Env.
type logger struct {
	each
	log *slog.Logger
}

func (l *logger) Start(env component.Env) error {
	l.log = env.Log
	return nil
}

// LogMessage declares LogMessage.
var LogMessage = &component.Spec{
	Type:    "LogMessage",
	NiFi:    origins["LogMessage"],
	Summary: "Writes a message to the log for each FlowFile.",
	Tags:    []string{"log", "debug"},
	Notes:   []string{logNote},
	Properties: []component.Property{
		{Key: "log_message", Kind: component.Expression, Help: "The message."},
		logPrefix,
		{Key: "log_level", Kind: component.Expression, Default: "info", Check: component.IfConstant(parseLogLevel), Help: "One of " + logLevelChoice + "."},
	},
	Relationships: logged,
	Concurrent:    true,
	NewProcessor:  newLogMessage,
}

func parseLogLevel(name string) (slog.Level, error) {
	level, known := logLevels[strings.ToLower(name)]
	if !known {
		return 0, fmt.Errorf("%q is not a log level; use %s", name, strings.ReplaceAll(logLevelChoice, "`", ""))
	}
	return level, nil
}

func optional(config *component.Config, key string) *component.Template {
	if config.Has(key) {
		return config.Template(key)
	}
	return plain("")
}

func newLogMessage(config *component.Config) (component.Processor, error) {
	l, levelName := &logger{}, config.Template("log_level")
	message := render(optional(config, "log_prefix"), optional(config, "log_message"))
	l.each = func(s component.Session, f *component.FlowFile) error {
		name, err := levelName.Render(f)
		if err != nil {
			return err
		}
		level, err := parseLogLevel(name)
		if err != nil {
			return err
		}
		if err := message.prepare(f); err != nil {
			return err
		}
		l.log.Log(context.Background(), level, message.texts[0]+message.texts[1])
		s.Transfer(f, component.Success)
		return nil
	}
	return l, nil
}

// LogAttribute declares LogAttribute.
var LogAttribute = &component.Spec{
	Type:    "LogAttribute",
	NiFi:    origins["LogAttribute"],
	Summary: "Writes each FlowFile's attributes, and its content if asked, to the log.",
	Tags:    []string{"log", "debug", "attribute"},
	Notes:   []string{logNote, "An attribute is logged if it passes all four lists and patterns."},
	Properties: []component.Property{
		{Key: "log_level", Kind: component.Choice, Default: "info", Choices: []string{"trace", "debug", "info", "warn", "error"}, Help: "The level."},
		logPrefix,
		{Key: "log_payload", Kind: component.Bool, Default: "false", Help: "Whether content of up to 1 MB is logged too."},
		{Key: "attributes_to_log", Kind: component.Text, Help: "Names with commas between them. By default, all."},
		{Key: "attributes_to_log_regular_expression", OlderKeys: []string{"attributes-to-log-regex"}, Kind: component.Regexp, Help: "What the whole name must match."},
		{Key: "attributes_to_ignore", Kind: component.Text, Help: "Names with commas between them."},
		{Key: "attributes_to_ignore_regular_expression", OlderKeys: []string{"attributes-to-ignore-regex"}, Kind: component.Regexp, Help: "What the whole name must not match."},
		{Key: "log_flowfile_properties", Kind: component.Bool, Default: "true", Help: "Whether `fileSize` and `lineageStartDate` are logged."},
		{Key: "output_format", Kind: component.Choice, Default: logSingleLine, Choices: []string{logSingleLine, "line_per_attribute"}, Help: "How many lines a FlowFile takes."},
		charsetProperty,
	},
	Relationships: logged,
	Concurrent:    true,
	NewProcessor:  newLogAttribute,
}

type logAttribute struct {
	logger
	level                           slog.Level
	prefix                          *component.Template
	listed, ignored                 []string
	wanted, unwanted                *component.Pattern
	payload, properties, singleLine bool
	content                         *content
}

func newLogAttribute(config *component.Config) (component.Processor, error) {
	names := func(key string) (names []string) {
		for name := range strings.SplitSeq(config.Text(key), ",") {
			if name = strings.TrimSpace(name); name != "" {
				names = append(names, name)
			}
		}
		return names
	}
	l := &logAttribute{
		level: logLevels[config.Text("log_level")], prefix: optional(config, "log_prefix"),
		listed: names("attributes_to_log"), wanted: config.Pattern("attributes_to_log_regular_expression"),
		ignored: names("attributes_to_ignore"), unwanted: config.Pattern("attributes_to_ignore_regular_expression"),
		payload: config.Bool("log_payload"), properties: config.Bool("log_flowfile_properties"),
		singleLine: config.Text("output_format") == logSingleLine, content: newContent(config, ""),
	}
	l.content.limit, l.each = maxLogPayload, l.handle
	return l, nil
}

func (l *logAttribute) handle(s component.Session, f *component.FlowFile) error {
	if ctx := context.Background(); l.log.Enabled(ctx, l.level) {
		prefix, err := l.prefix.Render(f)
		if err != nil {
			return err
		}
		fields, err := l.fields(s, f)
		if err != nil {
			return err
		}
		message, size := strings.TrimSpace(prefix+" FlowFile "+f.ID.String()), 1
		if l.singleLine {
			size = len(fields)
		}
		for first := true; first || len(fields) > 0; first = false {
			size = min(size, len(fields))
			l.log.LogAttrs(ctx, l.level, message, fields[:size]...)
			fields = fields[size:]
		}
	}
	s.Transfer(f, component.Success)
	return nil
}

func (l *logAttribute) fields(s component.Session, f *component.FlowFile) (fields []slog.Attr, err error) {
	all := f.Attributes.All()
	fields = make([]slog.Attr, 0, len(all)+3)
	for _, a := range all {
		if selected, err := l.selects(a.Name); err != nil {
			return nil, err
		} else if selected {
			// Grouped, so that an attribute called level or msg cannot pass for the log's own.
			fields = append(fields, slog.GroupAttrs("attr", slog.String(a.Name, a.Value)))
		}
	}
	if l.properties {
		fields = append(fields, slog.Int64("fileSize", f.Content.Size), slog.Time("lineageStartDate", time.UnixMilli(f.Born)))
	}
	if l.payload && f.Content.Size > maxLogPayload {
		fields = append(fields, slog.String("payloadLeftOut", "it is larger than 1 MB"))
	} else if l.payload {
		text, err := l.content.text(s, f)
		if err != nil {
			return nil, err
		}
		fields = append(fields, slog.String("payload", strings.Clone(text)))
	}
	return fields, nil
}

func (l *logAttribute) selects(name string) (selected bool, err error) {
	selected = (l.listed == nil || slices.Contains(l.listed, name)) && !slices.Contains(l.ignored, name)
	if selected && l.wanted != nil {
		selected, err = l.wanted.Matches(name)
	}
	if selected && l.unwanted != nil {
		selected, err = l.unwanted.Matches(name)
		selected = !selected
	}
	return selected, err
}
