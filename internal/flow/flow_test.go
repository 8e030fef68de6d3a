package flow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"penstock/component"
)

// build returns the problems of a flow of Probe processors, and the configuration of the last.
func build(text string, overrides map[string]string) (config *component.Config, problems string) {
	probe := &component.Spec{
		Type: "Probe",
		Properties: []component.Property{
			{Key: "plain_text", OlderKeys: []string{"old.name"}, Kind: component.Text},
			{Key: "password", Kind: component.Count, Sensitive: true, Help: "Digits."},
			{Key: "expression", Kind: component.Expression},
			{Key: "header", Kind: component.Expression, TakesSecrets: true},
			{Key: "entries", Kind: component.Text, Map: true},
		},
		NewProcessor: func(c *component.Config) (component.Processor, error) { config = c; return nil, nil },
	}
	f, found := Parse([]byte(text))
	if f != nil {
		_, more := Build(f, component.NewRegistry(probe), overrides)
		found = append(found, more...)
	}
	return config, found.Format("f")
}

func withProperty(line string) string {
	return "parameters: {p: &anchor one, q: '#{p}'}\nprocessors:\n  a:\n    type: probe\n    properties:\n      " + line + "\n"
}

func TestValuesAreTakenAsWritten(t *testing.T) {
	for line, want := range map[string]string{
		"plain_text: 007": "007", "Plain Text: 1.10": "1.10", "plain-text: no": "no", "OLD.NAME: 0x1F": "0x1F", "plain_text: 1_000": "1_000",
		`plain_text: ""`: "", `plain_text: "\t"`: "\t", "plain_text: *anchor": "one", "plain_text: >-\n        a\n        b": "a b",
		`plain_text: "#{p}/#{'p'}"`: "one/one", `plain_text: "##{p} # ###{p}"`: "#{p} # #one", `plain_text: "#{q}"`: "one",
	} {
		for _, text := range []string{withProperty(line), "\uFEFF" + strings.ReplaceAll(withProperty(line), "\n", "\r\n")} {
			if config, problems := build(text, nil); problems != "" || config.Text("plain_text") != want {
				t.Errorf("%q: %s", text, problems)
			}
		}
	}
	if config, _ := build(withProperty(`entries: {k: "#{p}#{extra}"}`), map[string]string{"p": "two", "extra": "!"}); config.Entries("entries")[0].Value != "two!" {
		t.Error("the overrides were not used")
	}
}

func TestProblems(t *testing.T) {
	for text, want := range map[string]string{
		withProperty("plain_text: #{p}"):                   `f:6: YAML takes this #{...} for a comment`,
		withProperty("plain_text: a #{p}"):                 `f:6: YAML takes this #{...} for a comment`,
		withProperty("plain_text:"):                        "f:6: a: plain_text has no value",
		withProperty("plain_text: [1]"):                    "f:6: a: expected one value",
		withProperty("plain_text: ${HOME}"):                "does not take ${} expressions",
		withProperty(`plain_text: "#{z}"`):                 `f:6: a: plain_text: parameter "z" is not defined`,
		withProperty("plain_text: a\n      Plain Text: b"): "f:7: a: plain_text: is set twice",
		withProperty("plain_text: a\n      plain_text: b"): "f:7: mapping key",
		withProperty("entries: x"):                         "needs indented lines",
		withProperty("plain_text: caf\xe9"):                "f:6: this line is not UTF-8",
		"processors: &a {x: {type: *b}}":                   "this * names no anchor",
		"":                                                 "one YAML document",
		"parameters: {p: '#{q}', q: '#{p}'}\nprocessors: {a: {type: Probe, yield_duration: '#{p}'}}": "refers to itself",
		"just text":                       "expected lines of the form name: value",
		"a: " + strings.Repeat("[", 1000): "nested deeper",
		"processors: {a: {type: Probe, id: b}, b: {type: Probe}}":                   `a already has the id "b"`,
		"processors: {a: {type: Probe, routes: {failure: [a, drop]}}}":              "drop stands alone",
		"processors: {a: {type: Probe, routes: {failure: }}}":                       "leads nowhere",
		"processors: {a: {type: Probe, position: here}}":                            "position is two numbers",
		"settings: {sql_memory: 1 KB}\nprocessors: {a: {type: Probe}}":              "must be at least 16.0 MB",
		"parameters: {p: }\nprocessors: {a: {type: Probe, yield_duration: '#{p}'}}": "pass --param p=VALUE",
	} {
		if _, problems := build(text, nil); !strings.Contains(problems, want) {
			t.Errorf("%.90q\n got %s\nwant %s", text, problems, want)
		}
	}
}

func TestSecretsStayOutOfMessages(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(path, []byte("1234\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("FLOW_TEST_SECRET", "hunter2")
	flow := func(property string) string {
		return "parameters: {e: {env: FLOW_TEST_SECRET}, f: {file: " + path + "}}\nprocessors: {a: {type: Probe, properties: {" + property + "}}}"
	}
	if config, problems := build(flow(`password: "#{f}"`), nil); problems != "" || config.Count("password") != 1234 {
		t.Fatal(problems)
	}
	for _, property := range []string{`password: "#{e}"`, `plain_text: "#{e}"`, `entries: {k: "#{e}"}`} {
		if _, problems := build(flow(property), nil); !strings.Contains(problems, "sensitive") || strings.Contains(problems, "hunter2") {
			t.Errorf("%s: %s", property, problems)
		}
	}
}

func TestASecretIsNeverSyntax(t *testing.T) {
	render := func(value string) (string, error) {
		config, problems := build("parameters: {s: {env: FLOW_TEST_SECRET}, both: '#{s} ${filename}'}\nprocessors: {a: {type: Probe, properties: {header: '"+value+"'}}}", nil)
		if problems != "" {
			t.Fatal(problems)
		}
		f := &component.FlowFile{}
		f.Set("filename", "f")
		return config.Template("header").Render(f)
	}
	for _, secret := range []string{"a${b}c", "a${", "a$${b", "ends$", "{starts}", "#{s}"} {
		t.Setenv("FLOW_TEST_SECRET", secret)
		for value, want := range map[string]string{"$#{s}${filename}": "$" + secret + "f", "#{both}": secret + " f", "${#{s}:trim()}": secret} {
			if got, err := render(value); got != want {
				t.Errorf("%s with %s: %q, %v", value, secret, got, err)
			}
		}
		if _, err := render(`${#{s}:toUpper():toDate("yyyy")}`); err == nil || strings.Contains(err.Error(), strings.ToUpper(secret)) {
			t.Errorf("%s: %v", secret, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(withProperty(`entries: {k: "#{p}", j: *anchor}`) + "    routes: {failure: [{to: a, back_pressure: {count: 1}}]}\n    position: [1, 2]")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file") {
			return // a secret parameter would read whatever path the fuzzer made up
		}
		if _, problems := build(text, nil); problems != "" && !strings.HasPrefix(problems, "f:") {
			t.Fatal(problems)
		}
	})
}

func TestAParameterInsideAnExpressionIsALiteral(t *testing.T) {
	const value = `a'b"c\\d}${e}$${f}$`
	for source, want := range map[string]string{
		"#{v}": `a'b"c\\d}${f}$`, "${#{v}:append(#{v})}": value + value, `${literal('<#{v}'):append("#{v}>")}`: "<" + value + value + ">",
		"${literal(${ #{v} })}": value, `${literal("${x:append('#{v}')}${#{v}}")}`: value + value,
		"${x # don't\n        :append(#{v})}": value,
	} {
		config, problems := build(withProperty("expression: |-\n        "+source), map[string]string{"v": value})
		if problems != "" {
			t.Fatal(source, problems)
		}
		if got, err := config.Template("expression").Render(&component.FlowFile{}); got != want {
			t.Errorf("%s gives %s, %v", source, got, err)
		}
	}
}
