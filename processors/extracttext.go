package processors

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"penstock/component"
	"penstock/internal/lang/pattern"
)

var patternFlags = []struct {
	key, help string
	flag      pattern.Flags
}{
	{"enable_dotall_mode", "Whether `.` also matches a line's end, as with `(?s)`.", pattern.DotAll},
	{"enable_multiline_mode", "Whether `^` and `$` match at each line, as with `(?m)`.", pattern.Multiline},
	{"enable_case_insensitive_matching", "Whether the case of ASCII letters is ignored, as with `(?i)`.", pattern.IgnoreCase},
	{"enable_unicode_aware_case_folding", "Whether that holds for all letters, as with `(?u)`.", pattern.UnicodeCase},
	{"enable_unicode_predefined_character_classes", "Whether `\\w`, `\\d` and the like go beyond ASCII, as with `(?U)`.", pattern.UnicodeClasses},
	{"enable_unix_lines_mode", "Whether only LF ends a line, as with `(?d)`.", pattern.UnixLines},
	{"permit_whitespace_and_comments_in_pattern", "Whether blanks and `#` remarks are skipped, as with `(?x)`.", pattern.Comments},
	{"enable_literal_parsing_of_the_pattern", "Whether the patterns are plain text.", pattern.Literal},
}

func flagProperties() (properties []component.Property) {
	for _, f := range patternFlags {
		properties = append(properties, component.Property{Key: f.key, Kind: component.Bool, Default: "false", Help: f.help})
	}
	return properties
}

// ExtractText declares ExtractText.
var ExtractText = &component.Spec{
	Type:    "ExtractText",
	NiFi:    origins["ExtractText"],
	Summary: "Copies what regular expressions find in the content into attributes.",
	Tags:    []string{"text", "attribute", "regex", "extract"},
	Notes: []string{
		"Patterns are Java's regular expressions, and see the whole content. A capture is never cut. One that is empty sets no attribute.",
		"The attributes taken from one FlowFile may fill 256 MB.",
	},
	Properties: append([]component.Property{
		{Key: "patterns", Kind: component.Text, Map: true, Required: true, Help: "The regular expressions, by attribute name."},
		{Key: "include_capture_group_0", Kind: component.Bool, Default: "true", Help: "Whether the whole match becomes an attribute."},
		{
			Key: "enable_repeating_capture_group", OlderKeys: []string{"extract-text-enable-repeating-capture-group"}, Kind: component.Bool, Default: "false",
			Help: "Whether later matches are taken too. Their groups continue the numbering; with no groups, each match has a number.",
		},
		{
			Key: "enable_named_groups", OlderKeys: []string{"extract-text-enable-named-groups", "Enable named group support"}, Kind: component.Bool, Default: "false",
			Help: "Whether attributes are named after groups such as `(?<year>...)`. Groups with no name are then left out.",
		},
		{Key: "maximum_capture_group_length", Kind: component.Count, Help: "The most characters in a capture. A FlowFile with a longer one goes to `failure`."},
		charsetProperty,
		bufferProperty("maximum_buffer_size", "content"),
	}, flagProperties()...),
	Relationships: []component.Relationship{
		{Name: matched, Help: "FlowFiles that got an attribute."},
		{Name: unmatched, Help: "The other FlowFiles."},
		failure("FlowFiles that pass a limit, or whose captures are not text."),
	},
	Writes: []component.WrittenAttribute{
		{Name: "NAME", Help: "The first group; with named groups, the whole match."},
		{Name: "NAME.0", Help: "The whole match."},
		{Name: "NAME.1, NAME.2, ...", Help: "Each group."},
		{Name: "NAME.GROUP, NAME.GROUP.1, ...", Help: "A named group, in the first match and in later ones."},
	},
	Concurrent:   true,
	NewProcessor: newExtractText,
}

const (
	maxCaptured = 256 << 20
	// attributeOverhead is about what an attribute takes beside its value.
	attributeOverhead = 64
)

type extractText struct {
	content                 *content
	extractions             []extraction
	whole, repeating, named bool
	maxLength               int

	arena  arena
	setter setter
	// What follows is about the FlowFile in hand.
	layer []component.Attribute
	size  int
	err   error
}

type extraction struct {
	name    string
	pattern *pattern.Pattern
	// keys has the attribute's name for each group of a first match.
	keys []string
}

func newExtractText(config *component.Config) (component.Processor, error) {
	e := &extractText{
		content: newContent(config, "maximum_buffer_size"), whole: config.Bool("include_capture_group_0"),
		repeating: config.Bool("enable_repeating_capture_group"), named: config.Bool("enable_named_groups"),
		maxLength: cmp.Or(config.Count("maximum_capture_group_length"), maxCaptured),
	}
	var flags pattern.Flags
	for _, f := range patternFlags {
		if config.Bool(f.key) {
			flags |= f.flag
		}
	}
	for _, entry := range config.Entries("patterns") {
		x, err := e.newExtraction(entry.Name, entry.Value.(string), flags)
		if err = cmp.Or(err, checkSettable(entry.Name)); err != nil {
			return nil, component.Invalid("patterns", "%s: %w", entry.Name, err)
		}
		e.extractions = append(e.extractions, x)
	}
	return each(e.handle), nil
}

// newExtraction leaves the key empty for a group that is not wanted.
func (e *extractText) newExtraction(name, source string, flags pattern.Flags) (x extraction, err error) {
	p, err := pattern.CompileWith(source, flags)
	if err != nil {
		return x, err
	}
	x = extraction{name: name, pattern: p, keys: make([]string, p.Groups()+1)}
	for group := range x.keys {
		switch {
		case group == 0 && !e.whole:
		case !e.named:
			x.keys[group] = name + "." + strconv.Itoa(group)
		case group == 0:
			x.keys[group] = name
		case p.GroupName(group) != "":
			x.keys[group] = name + "." + p.GroupName(group)
		}
	}
	if cmp.Or(x.keys...) == "" {
		return x, errors.New("sets no attribute; give it a group, or set include_capture_group_0")
	}
	return x, nil
}

func (e *extractText) handle(s component.Session, f *component.FlowFile) error {
	text, err := e.content.text(s, f)
	if err != nil {
		return err
	}
	e.layer, e.size, e.err = e.layer[:0], 0, nil
	for i := range e.extractions {
		x, number := &e.extractions[i], 0
		err := x.pattern.Each(text, func(m pattern.Match) bool {
			e.capture(x, m, number)
			number++
			return e.repeating && e.err == nil
		})
		if err != nil || e.err != nil {
			return fmt.Errorf("%s: %w", x.name, cmp.Or(err, e.err))
		}
	}
	if len(e.layer) == 0 {
		s.Transfer(f, unmatched)
		return nil
	}
	e.setter.set(f, e.layer...)
	s.Transfer(f, matched)
	return nil
}

// capture adds the attributes of a match, which is numbered from 0.
func (e *extractText) capture(x *extraction, m pattern.Match, number int) {
	groups := len(x.keys) - 1
	for group, key := range x.keys {
		value, _ := m.Group(group)
		switch {
		case key == "" || value == "" && key != x.name, number > 0 && group == 0 && (groups > 0 || e.named):
			continue
		case number > 0 && e.named:
			key += "." + strconv.Itoa(number)
		case number > 0:
			key = x.name + "." + strconv.Itoa(group+number*max(groups, 1))
		}
		if e.err = e.admit(value); e.err != nil {
			return
		}
		value = e.arena.keep(value)
		if e.layer = append(e.layer, component.Attribute{Name: key, Value: value}); group == 1 && number == 0 && !e.named {
			e.layer = append(e.layer, component.Attribute{Name: x.name, Value: value})
		}
	}
}

func (e *extractText) admit(value string) error {
	if e.size += len(value) + attributeOverhead; e.size > maxCaptured {
		return fmt.Errorf("the captures fill more than %d MB; capture less, or split the FlowFile first", maxCaptured>>20)
	}
	if len(value) > e.maxLength && utf8.RuneCountInString(value) > e.maxLength {
		return fmt.Errorf("a capture has %d characters; raise or remove maximum_capture_group_length, which is %d", utf8.RuneCountInString(value), e.maxLength)
	}
	return checkCaptured(value)
}

// checkCaptured keeps out of attributes what a later step would have to alter.
func checkCaptured(value string) error {
	if !utf8.ValidString(value) {
		return errors.New("a capture is not valid UTF-8; set character_set to the content's encoding")
	}
	return nil
}
