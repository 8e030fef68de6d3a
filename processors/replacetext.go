package processors

import (
	"errors"
	"io"

	"penstock/component"
)

const (
	regexReplace = "regex_replace"
	lineByLine   = "line_by_line"
)

// ReplaceText declares ReplaceText.
var ReplaceText = &component.Spec{
	Type:    "ReplaceText",
	NiFi:    origins["ReplaceText"],
	Summary: "Replaces, prepends or appends text in the content.",
	Tags:    []string{"text", "replace", "regex", "edit"},
	Notes: []string{
		patternNote,
		"In a `regex_replace` replacement, `$1` is a group and `$0` the match; `\\` makes the next character plain, so `\\$1` is that text and `\\n` is n. " +
			"A `$` that names no group is plain. `${'$1':toUpper()}` and `${'$name'}` compute with a group. The value of a `${}` is always plain text.",
		"A line ends with LF, CR or CRLF, and a search sees that ending. Empty content has no lines, so filling it takes `entire_text`. " +
			"The search `.*` alone replaces each line, or the entire text, once.",
		"`substitute_variables` replaces each `${name}` or `${name:-default}` in the content with that attribute. Others stay, and `$${` becomes `${`.",
		"In UTF-8 content, bytes that are not text stay as they are. Lines are streamed; so is the entire text, unless it is searched.",
	},
	Properties: []component.Property{
		{
			Key: "replacement_strategy", Kind: component.Choice, Default: regexReplace, Help: "What is done to each line, or to the entire text.",
			Choices: []string{regexReplace, "literal_replace", "always_replace", "prepend", "append", "surround", "substitute_variables"},
		},
		{Key: "search_value", OlderKeys: []string{"Regular Expression"}, Kind: component.Expression, Help: "What `regex_replace` and `literal_replace` look for. The first defaults to `" + defaultSearch + "`."},
		{Key: "replacement_value", Kind: component.Expression, Help: "The new text, for all but `surround` and `substitute_variables`. For `regex_replace` it defaults to `$1`."},
		{Key: "text_to_prepend", Kind: component.Expression, Help: "What `surround` puts before."},
		{Key: "text_to_append", Kind: component.Expression, Help: "What `surround` puts after."},
		{Key: "evaluation_mode", Kind: component.Choice, Default: lineByLine, Choices: []string{lineByLine, "entire_text"}, Help: "Whether each line is changed on its own."},
		{
			Key: "line_by_line_evaluation_mode", Kind: component.Choice, Default: "all", Help: "Which lines are changed.",
			Choices: []string{"all", "first_line", "last_line", "except_first_line", "except_last_line"},
		},
		charsetProperty,
		bufferProperty("maximum_buffer_size", "line, or entire text to search"),
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Help: "FlowFiles, whether or not anything matched."},
		failure("FlowFiles that pass a limit or cannot be converted, unchanged."),
	},
	Concurrent:   true,
	NewProcessor: newReplaceText,
}

var lineSelections = map[string]func(line) bool{
	"all":               func(line) bool { return true },
	"first_line":        func(l line) bool { return l.number == 1 },
	"last_line":         func(l line) bool { return l.last },
	"except_first_line": func(l line) bool { return l.number > 1 },
	"except_last_line":  func(l line) bool { return !l.last },
}

// editor is a replacement strategy.
type editor interface {
	// prepare is called before each FlowFile.
	prepare(f *component.FlowFile) error
	// edit writes a line, or the entire text as a line with no ending, and reports whether it replaced anything.
	edit(out *output, l line) (bool, error)
}

type replaceText struct {
	content *content
	editor  editor
	// selects is nil for the entire text.
	selects func(line) bool
	out     output
}

func newReplaceText(config *component.Config) (component.Processor, error) {
	r := &replaceText{content: newContent(config, "maximum_buffer_size")}
	if config.Text("evaluation_mode") == lineByLine {
		r.selects = lineSelections[config.Text("line_by_line_evaluation_mode")]
	}
	var err error
	r.editor, err = newEditor(config)
	return each(r.handle), err
}

var errUnchanged = errors.New("nothing was replaced")

func (r *replaceText) handle(s component.Session, f *component.FlowFile) error {
	if err := r.editor.prepare(f); err != nil {
		return err
	}
	r.out.start(s, r.content)
	changed, err := r.rewrite(s, f)
	if err == nil && !changed {
		err = errUnchanged
	}
	if content, err := r.out.finish(err); err == nil {
		f.Content = content
	} else if !errors.Is(err, errUnchanged) {
		return err
	}
	s.Transfer(f, component.Success)
	return nil
}

func (r *replaceText) rewrite(s component.Session, f *component.FlowFile) (changed bool, err error) {
	if r.selects != nil {
		err = r.content.eachLine(s, f, func(l line) error {
			if !r.selects(l) {
				r.out.put(l.text)
				return nil
			}
			edited, err := r.editor.edit(&r.out, l)
			changed = changed || edited
			return err
		})
		return changed, err
	}
	if w, blind := r.editor.(*wrapper); blind && (w.drop || f.Content.Size > min(smallContent, r.content.limit)) {
		if r.out.put(w.texts[0]); !w.drop {
			err = r.content.open(s, f, func(in io.Reader) error {
				// Wrapped, or it would read in pieces as small as its own buffer.
				_, err := io.Copy(struct{ io.Writer }{&r.out}, in)
				return err
			})
		}
		r.out.put(w.texts[1])
		return true, err
	}
	text, err := r.content.text(s, f)
	if err != nil {
		return false, err
	}
	return r.editor.edit(&r.out, line{text: text, end: len(text)})
}
