// Package csv reads and writes separated values.
package csv

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"penstock/component"
	"penstock/records"
	"penstock/records/internal/cells"
	"penstock/records/internal/stated"
)

// Reader declares CSVReader.
var Reader = &component.Spec{
	Type:     "CSVReader",
	NiFi:     origins["CSVReader"],
	Summary:  "Reads separated values, inferring types that hold every value exactly.",
	Tags:     []string{"record", "csv", "reader"},
	Provides: records.ReaderRole,
	Notes: []string{
		"An empty field is null. A row with too few fields, or with values beyond the header's, is a [bad row](../records.md#bad-rows).",
		"Blank lines, rows of bare separators, comments and a title above the header are skipped, and counted in the attribute `" + records.AttrSkipped + "`.",
		"Values such as `115,5` or `N/A` that are [read as numbers or null](../records.md#other-spellings) are counted in `" + records.AttrRespelled + "`.",
		"A repeated name in the header gets the suffix `_2`, `_3` and so on, and an empty one becomes `column_N`. Empty names at the end are ignored.",
	},
	Properties: slices.Concat([]component.Property{
		{
			Key: "value_separator", Kind: component.Text, Check: checkSeparator,
			Help: "What stands between fields; `\\t` is a tab. If not set, the header decides among comma, semicolon, tab and bar.",
		},
		quoteProperty,
		{
			Key: "escape_character", Kind: component.Text, Check: checkCharacter,
			Help: "Makes the next quote, separator or line break part of the value; before n, r or t it gives a line feed, return or tab. If not set, a backslash is an ordinary character.",
		},
		{Key: "comment_marker", Kind: component.Text, Check: checkCharacter, Help: "Lines that start with this character are skipped."},
		{Key: "null_string", Kind: component.Text, Help: "An unquoted field with this text is null."},
		{Key: "trim_fields", Kind: component.Bool, Default: "true", Help: "Remove blanks and tabs around unquoted fields."},
		{
			Key: "treat_first_line_as_header", OlderKeys: []string{"Skip Header Line"}, Kind: component.Bool, Default: "true",
			Help: "If false, the fields are named column_1, column_2 and so on, or fill those of a stated schema in order.",
		},
		{
			Key: "ignore_csv_header_column_names", OlderKeys: []string{"ignore-csv-header"}, Kind: component.Bool, Default: "false",
			Help: "Fill the fields of a stated schema in order, whatever the header calls them.",
		},
		{Key: "lines_to_skip", Kind: component.Whole, Help: "How many lines stand above the header. If not set, a title is skipped where it is plainly one."},
		{Key: "allow_short_rows", Kind: component.Bool, Default: "false", Help: "Take the fields that a row lacks at its end for null."},
		cells.BadRowsProperty,
		records.CharsetProperty("The encoding of the content. A byte order mark overrides it."),
	}, cells.SpellingProperties, stated.Properties("Infer the type of each field, read them all as text, or use a stated schema.", "infer_schema", allText+"|csv-header-derived"), stated.TimeProperties),
	NewService: newReader,
}

const allText = "use_string_fields_from_header"

var quoteProperty = component.Property{
	Key: "quote_character", Kind: component.Text, Default: `"`, Check: checkCharacter,
	Help: "Encloses a value that holds separators or line breaks. Inside one it is written twice.",
}

// visible lets a flow file spell characters that are hard to type.
var visible = strings.NewReplacer(`\t`, "\t", `\n`, "\n", `\r`, "\r", `\u0001`, "\x01", `\\`, `\`)

func checkSeparator(value string) error {
	if value = visible.Replace(value); value == "" || strings.ContainsAny(value, "\r\n\x00") {
		return errors.New("must be one or more characters, and no line break")
	}
	return nil
}

func checkCharacter(value string) error {
	if value = visible.Replace(value); len(value) != 1 || value[0] <= ' ' {
		return errors.New("must be one visible ASCII character")
	}
	return nil
}

// character returns a property that passed checkCharacter, or 0 if it is not set.
func character(config *component.Config, key string) byte {
	return (visible.Replace(config.Text(key)) + "\x00")[0]
}

func newReader(config *component.Config) (any, error) {
	s := &syntax{
		dialect: dialect{
			quote: character(config, "quote_character"), escape: character(config, "escape_character"),
			comment: character(config, "comment_marker"), trim: config.Bool("trim_fields"),
		},
		fixed:     visible.Replace(config.Text("value_separator")),
		hasHeader: config.Bool("treat_first_line_as_header"), nullString: config.Text("null_string"),
		linesToSkip: -1, fillShort: config.Bool("allow_short_rows"),
	}
	if config.Has("lines_to_skip") {
		s.linesToSkip = config.Count("lines_to_skip")
	}
	if s.escape == s.quote {
		s.escape = 0 // a doubled quote is always understood
	}
	spellings, err := cells.NewSpellings(config)
	if err := cmp.Or(s.checkMarks("value_separator"), err); err != nil {
		return nil, err
	}
	text := &cells.Reader{
		Syntax: s, Charset: records.Charset(config.Text("character_set")), AllText: config.Text(stated.StrategyKey) == allText,
		Spellings: spellings, Lenient: cells.RoutesBadRows(config),
	}
	ignoreNames := config.Bool("ignore_csv_header_column_names")
	reader, err := stated.NewTextReader(config, text, ignoreNames || !s.hasHeader)
	if err == nil && ignoreNames && reader == text {
		return nil, component.Invalid("ignore_csv_header_column_names", "needs a stated schema; set schema_text or schema_registry")
	}
	return reader, err
}
