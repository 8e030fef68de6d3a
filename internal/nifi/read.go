// Package nifi turns Apache NiFi's flow files into Penstock's flows, and back.
package nifi

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is that of a NiFi file, after gzip is undone.
const MaxSize = 128 << 20

const (
	maxComponents = 20_000
	// maxParts bounds the objects or elements of a file, and so the memory for it.
	maxParts = 2_000_000
	// maxDepth leaves room for a group around the flow.
	maxDepth = 30
)

var (
	errTooMany = fmt.Errorf("it has more than %d components, or more parts than those would; export its groups one by one", maxComponents)
	errNoFlow  = errors.New("it is no flow definition, template, flow.json.gz or flow.xml.gz of NiFi")
	gzipMagic  = []byte{0x1f, 0x8b}
)

// Recognises reports whether content that starts like this is meant as a NiFi file, and not as a flow in YAML.
func Recognises(content []byte) bool {
	if bytes.HasPrefix(content, gzipMagic) {
		return true
	}
	content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	content = bytes.TrimSpace(content)
	return bytes.HasPrefix(content, []byte("<")) ||
		bytes.HasPrefix(content, []byte("{")) && (bytes.Contains(content, []byte(`"flowContents"`)) || bytes.Contains(content, []byte(`"rootGroup"`)))
}

func read(source io.Reader) (d *document, err error) {
	buffered := bufio.NewReader(source)
	source = buffered
	if start, _ := buffered.Peek(2); bytes.Equal(start, gzipMagic) {
		if source, err = gzip.NewReader(io.LimitReader(buffered, MaxSize)); err != nil {
			return nil, err
		}
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), MaxSize+1))
	switch start := bytes.TrimSpace(data); {
	case err != nil:
	case len(data) > MaxSize:
		err = fmt.Errorf("it is larger than %d MB; export its groups one by one", MaxSize>>20)
	case len(start) == 0:
		err = errors.New("it is empty")
	case bytes.HasPrefix(start, []byte("<")):
		d, err = readXML(data)
	case bytes.HasPrefix(start, []byte("{")):
		d, err = readJSON(data)
	default:
		err = errNoFlow
	}
	if err != nil {
		return nil, err
	}
	return d, d.Contents.tidy(0, new(int))
}

// envelope is a definition, the file of a whole NiFi, or what Registry and the REST API put around a definition.
type envelope struct {
	document
	Content  *envelope
	Snapshot *envelope `json:"flowSnapshot"`
	Entity   *envelope `json:"versionedFlowSnapshot"`

	RootGroup                                                        *group
	ControllerServices, ReportingTasks, FlowAnalysisRules, Templates keyed[reference]
	ParameterProviders                                               keyed[reference]
}

func readJSON(data []byte) (*document, error) {
	if bytes.Count(data, []byte("{")) > maxParts/4 || bytes.Count(data, []byte(",")) > 2*maxParts {
		return nil, errTooMany
	}
	e := &envelope{}
	var syntax *json.SyntaxError
	var mistyped *json.UnmarshalTypeError
	switch err := json.Unmarshal(data, e); {
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	case errors.As(err, &mistyped):
		return nil, fmt.Errorf("%s cannot be a JSON %s", strings.NewReplacer("document.", "", "item.", "", "running.", "").Replace(mistyped.Field), mistyped.Value)
	case err != nil:
		return nil, err
	}
	for e != nil && e.Contents == nil && e.RootGroup == nil {
		e = cmp.Or(e.Content, e.Snapshot, e.Entity)
	}
	if e == nil {
		return nil, errNoFlow
	}
	e.instance, e.Contents = e.Contents == nil, cmp.Or(e.Contents, e.RootGroup)
	for _, other := range slices.Concat(e.ControllerServices, e.ReportingTasks, e.FlowAnalysisRules, e.ParameterProviders, e.Templates) {
		e.outside = append(e.outside, other.Name)
	}
	return &e.document, nil
}

func present[T any](list *[]*T) int {
	*list = slices.DeleteFunc(*list, func(one *T) bool { return one == nil })
	return len(*list)
}

// tidy removes nulls, and checks the limits.
func (g *group) tidy(depth int, count *int) error {
	*count += present(&g.Groups) + present(&g.Remotes) + present(&g.Processors) + present(&g.Inputs) + present(&g.Outputs) +
		present(&g.Labels) + present(&g.Funnels) + present(&g.Services)
	for _, r := range g.Remotes {
		*count += present(&r.Inputs) + present(&r.Outputs)
	}
	if present(&g.Connections) > maxComponents || *count > maxComponents {
		return errTooMany
	} else if depth > maxDepth {
		return fmt.Errorf("its groups are nested more than %d deep", maxDepth)
	}
	const maxProperties = 5000
	for _, e := range slices.Concat(g.Processors, g.Services, []*extension{{Properties: g.Variables}}) {
		if len(e.Properties) > maxProperties {
			return fmt.Errorf("%s has more than %d properties or variables", cmp.Or(e.Name, g.Name), maxProperties)
		}
	}
	for _, child := range g.Groups {
		if err := child.tidy(depth+1, count); err != nil {
			return err
		}
	}
	return nil
}
