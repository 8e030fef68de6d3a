package wide

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/goccy/go-yaml"
)

//go:embed cases.yaml
var casesText string

// suite is cases.yaml, which explains its keys.
type suite struct {
	Shell     string
	Inputs    map[string]input
	Services  map[string]any
	Cases     map[string]*trial
	Elsewhere map[string]string
}

type input struct {
	Rows int
	Make string
}

// trial is one case.
type trial struct {
	In, Each, Show, Run string
	Like                *trial
	Source              bool
	Want                map[string]string
	Type                string
	Properties          any
	Routes              map[string]string
	Then                map[string]any
}

func load() (*suite, error) {
	var text bytes.Buffer
	if err := template.Must(template.New("").Funcs(template.FuncMap{"split": strings.Fields}).Delims("<<", ">>").Parse(casesText)).Execute(&text, nil); err != nil {
		return nil, err
	}
	s := &suite{}
	return s, yaml.UnmarshalWithOptions(text.Bytes(), s, yaml.Strict())
}

// covers fails unless every processor on the reference's index has a case, or a reason to have none.
func (s *suite) covers(root string) error {
	index, err := os.ReadFile(filepath.Join(root, "docs", "reference", "README.md"))
	if err != nil {
		return err
	}
	var missing []string
	for _, row := range regexp.MustCompile(`(?m)^\| \[(\w+)\]\S+ \| (?:processor|source) \|`).FindAllSubmatch(index, -1) {
		missing = append(missing, string(row[1]))
	}
	for name := range s.Cases {
		missing = slices.DeleteFunc(missing, func(kind string) bool { return kind == typeOf(name) })
	}
	for pattern := range s.Elsewhere {
		missing = slices.DeleteFunc(missing, regexp.MustCompile(pattern).MatchString)
	}
	if len(missing) > 0 {
		return fmt.Errorf("bench/wide/cases.yaml has neither a case nor a reason for %s", strings.Join(missing, ", "))
	}
	return nil
}

func typeOf(name string) string { return strings.Split(name, "/")[0] }

// flow surrounds the processor of a case with a source and a destination. With no kind, it has only those.
func (s *suite) flow(kind string, t *trial, rows int) ([]byte, error) {
	type object = map[string]any
	processors, next := object{}, "write"
	// Each step goes before those added so far.
	add := func(name, kind string, properties any, relationship string) {
		processors[name], next = object{"type": kind, "properties": properties, "routes": object{relationship: next}}, name
	}
	processors[next] = object{"type": "PutFile", "properties": object{"directory": "out"}}
	add("rename", "UpdateAttribute", object{"attributes": object{"filename": "${uuid}"}}, "success")
	add("merge", "MergeContent", object{"demarcator": "\n", "minimum_number_of_entries": 5000, "max_bin_age": "1 min"}, "merged")
	if t.Show != "" {
		add("show", "ReplaceText", object{"replacement_strategy": "always_replace", "evaluation_mode": "entire_text", "replacement_value": t.Show}, "success")
	}
	add("out", "UpdateAttribute", object{}, "success")
	if kind != "" {
		step := object{"type": cmp.Or(t.Type, kind), "routes": t.Routes}
		if t.Properties != nil {
			step["properties"] = t.Properties
		}
		if t.Routes == nil {
			step["routes"] = object{"success": "out"}
		}
		processors["step"], next = step, "step"
		maps.Copy(processors, t.Then)
	}
	if t.Each != "" && (kind == "" || !t.Source) {
		add("label", "UpdateAttribute", object{"attributes": object{"n": "${fragment.index}", "filename": "${fragment.index}"}}, "success")
		add("split", "SplitText", object{"line_split_count": t.Each, "header_line_count": strings.Count(t.In, ".csv")}, "splits")
	}
	if kind == "" || !t.Source {
		add("read", "GetFile", object{"input_directory": "in", "keep_source_file": true}, "success")
	}
	steps, err := json.Marshal(processors)
	if err != nil {
		return nil, err
	}
	services := object{}
	for name, service := range s.Services {
		if bytes.Contains(steps, []byte(strconv.Quote(name))) {
			services[name] = service
		}
	}
	return json.Marshal(object{"parameters": object{"rows": rows}, "services": services, "processors": processors})
}

// count works out a number such as 20, N, 3N or N/100, where N is the input's rows.
func count(formula string, rows int) (int, error) {
	parts := regexp.MustCompile(`^(\d*)(N?)(?:/(\d+))?$`).FindStringSubmatch(formula)
	if parts == nil {
		return 0, fmt.Errorf("%q is not a count", formula)
	}
	factor := func(digits string) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return 1
	}
	if parts[2] == "" {
		rows = 1
	}
	return factor(parts[1]) * rows / factor(parts[3]), nil
}
