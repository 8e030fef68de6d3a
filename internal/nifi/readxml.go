package nifi

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

// A template and a flow.xml say the same things under other names, so each look-up here takes the names of both.

// element is a node of an XML document. Attributes are children too. A nil element is empty.
type element struct {
	name     string
	content  []byte
	children []*element
}

func parseXML(data []byte) (*element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(charset string, input io.Reader) (io.Reader, error) {
		encoding, err := htmlindex.Get(charset)
		if err != nil || utf8.Valid(data) {
			return input, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	open := []*element{{}}
	for parts := 0; parts < maxParts; {
		token, err := decoder.Token()
		top := open[len(open)-1]
		if errors.Is(err, io.EOF) {
			return top, nil
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			e := &element{name: token.Name.Local}
			for _, attribute := range token.Attr {
				e.children = append(e.children, &element{name: attribute.Name.Local, content: []byte(attribute.Value)})
			}
			parts += 1 + len(token.Attr)
			if top.children, open = append(top.children, e), append(open, e); len(open) > 8*maxDepth {
				return nil, errors.New("its elements are nested too deep for a flow")
			}
		case xml.EndElement:
			if open = open[:len(open)-1]; len(top.children) > 0 {
				top.content = bytes.Clone(bytes.TrimSpace(top.content))
			}
		case xml.CharData:
			top.content = append(top.content, token...)
		}
	}
	return nil, errTooMany
}

func (e *element) all(names ...string) (found []*element) {
	for _, child := range cmp.Or(e, &element{}).children {
		if slices.Contains(names, child.name) {
			found = append(found, child)
		}
	}
	return found
}

func (e *element) child(names ...string) *element {
	if found := e.all(names...); len(found) > 0 {
		return found[0]
	}
	return nil
}

// raw keeps white space, which matters in a value.
func (e *element) raw(names ...string) string {
	return string(cmp.Or(e.child(names...), &element{}).content)
}

func (e *element) text(names ...string) string { return strings.TrimSpace(e.raw(names...)) }

func (e *element) texts(names ...string) []string {
	return each(e.all(names...), func(child *element) string { return string(child.content) })
}

func (e *element) number(name string) float64 {
	if n, _ := strconv.ParseFloat(e.text(name), 64); !math.IsNaN(n) && !math.IsInf(n, 0) {
		return n
	}
	return 0
}

func (e *element) count(names ...string) *int {
	if n, err := strconv.Atoi(e.text(names...)); err == nil {
		return &n
	}
	return nil
}

func each[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, one := range list {
		converted[i] = convert(one)
	}
	return converted
}

// pairs reads the entries of a template's map, or flow.xml's repeated elements.
func (e *element) pairs(outer, repeated string) (found properties) {
	for _, entry := range slices.Concat(e.child(outer).all("entry", repeated), e.all(repeated)) {
		if value := cmp.Or(entry.child("value"), entry); value != entry || len(entry.content) > 0 {
			found = append(found, property{entry.raw("key", "name"), string(value.content)})
		}
	}
	return found
}

func readXML(data []byte) (*document, error) {
	top, err := parseXML(data)
	if err != nil {
		return nil, err
	}
	if template := top.child("template"); template.child("snippet") != nil {
		root := template.child("snippet").group()
		root.Name, root.Comments = template.text("name"), template.text("description")
		return &document{Contents: root}, nil
	}
	controller := top.child("flowController")
	if controller.child("rootGroup") == nil {
		return nil, errNoFlow
	}
	d := &document{Contents: controller.child("rootGroup").group(), instance: true}
	contexts, names := controller.child("parameterContexts").all("parameterContext"), map[string]string{}
	for _, e := range contexts {
		names[e.text("id")] = e.raw("name")
	}
	named := func(id string) string { return names[id] }
	for _, e := range contexts {
		d.Contexts = append(d.Contexts, context{
			Name: e.raw("name"), Description: e.text("description"),
			Inherits: each(e.texts("inheritedParameterContextId"), named), Parameters: each(e.all("parameter"), (*element).parameter),
		})
	}
	for _, list := range controller.all("controllerServices", "reportingTasks", "parameterProviders") {
		d.outside = append(d.outside, each(list.children, func(e *element) string { return e.text("name") })...)
	}
	d.Contents.walk(func(g *group) { g.Context = named(g.Context) })
	var templates func(*element)
	templates = func(g *element) {
		d.outside = append(d.outside, each(g.all("template"), func(e *element) string { return e.text("name") })...)
		for _, child := range g.all("processGroup") {
			templates(child)
		}
	}
	templates(controller.child("rootGroup"))
	return d, nil
}

func (e *element) parameter() *parameter {
	p := &parameter{Name: e.raw("name"), Description: e.text("description"), Sensitive: e.text("sensitive") == "true"}
	if value := e.raw("value"); e.child("value") != nil {
		p.Value = &value
	}
	return p
}

func (e *element) point() point { return point{e.number("x"), e.number("y")} }

func (e *element) item() item {
	it := item{ID: e.text("id"), Name: e.raw("name"), Comments: e.text("comments", "comment"), State: e.text("state", "scheduledState")}
	if position := e.child("position").point(); e.child("position") != nil {
		it.Position = &position
	}
	return it
}

func (e *element) group() *group {
	in := cmp.Or(e.child("contents"), e)
	g := &group{
		item: e.item(), Variables: e.pairs("variables", "variable"), Context: e.text("parameterContextId"),
		Concurrency: e.text("flowfileConcurrency"), Outbound: e.text("flowfileOutboundPolicy"),
		Groups:      each(in.all("processGroups", "processGroup"), (*element).group),
		Remotes:     each(in.all("remoteProcessGroups", "remoteProcessGroup"), (*element).remote),
		Processors:  each(in.all("processors", "processor"), (*element).extension),
		Services:    each(in.all("controllerServices", "controllerService"), (*element).extension),
		Inputs:      each(in.all("inputPorts", "inputPort"), (*element).port),
		Outputs:     each(in.all("outputPorts", "outputPort"), (*element).port),
		Funnels:     each(in.all("funnels", "funnel"), (*element).port),
		Labels:      each(in.all("labels", "label"), (*element).label),
		Connections: each(in.all("connections", "connection"), (*element).connection),
	}
	if e.child("versionControlInformation") != nil {
		g.Versioned = &struct{}{}
	}
	return g
}

func (e *element) port() *port {
	return &port{item: e.item(), Remote: e.text("allowRemoteAccess") == "true"}
}

func (e *element) remote() *remote {
	in := cmp.Or(e.child("contents"), e)
	return &remote{
		item: e.item(), URLs: e.text("targetUris", "targetUri", "urls", "url"),
		Inputs: each(in.all("inputPorts", "inputPort"), (*element).port), Outputs: each(in.all("outputPorts", "outputPort"), (*element).port),
	}
}

func (e *element) style() map[string]string {
	return map[string]string{backgroundColor: append(e.pairs("style", ""), e.pairs("styles", "style")...).get(backgroundColor)}
}

func (e *element) label() *label {
	size := cmp.Or(e.child("size"), e)
	return &label{item: e.item(), Text: e.raw("label", "value"), Width: size.number("width"), Height: size.number("height"), Style: e.style()}
}

func (e *element) extension() *extension {
	config := cmp.Or(e.child("config"), e)
	x := &extension{
		item: e.item(), Type: e.text("type", "class"), Bundle: bundle{Version: e.child("bundle").text("version")},
		Properties: config.pairs("properties", "property"), Descriptors: map[string]descriptor{}, Annotation: config.text("annotationData"),
		running: &running{
			Style: e.style(), Period: config.text("schedulingPeriod"), Strategy: config.text("schedulingStrategy"), Node: config.text("executionNode"),
			RunMillis: int(max(config.number("runDurationMillis"), config.number("runDurationNanos")/1e6)),
			Penalty:   config.text("penaltyDuration", "penalizationPeriod"), Yield: config.text("yieldDuration", "yieldPeriod"),
			Tasks:      *cmp.Or(config.count("concurrentlySchedulableTaskCount", "maxConcurrentTasks"), new(int)),
			Terminated: config.texts("autoTerminatedRelationship", "autoTerminatedRelationships"), Retried: config.texts("retriedRelationship", "retriedRelationships"),
			RetryCount: config.count("retryCount"), BackOff: config.text("backoffMechanism"), MaxBackOff: config.text("maxBackoffPeriod"),
		},
	}
	x.Comments, x.Bulletins = config.text("comments", "comment"), config.text("bulletinLevel")
	for _, entry := range config.child("descriptors").all("entry") {
		value := entry.child("value")
		x.Descriptors[entry.raw("key")] = descriptor{Service: value.text("identifiesControllerService") != "", Sensitive: value.text("sensitive") == "true"}
	}
	for _, r := range e.all("relationships") {
		if r.text("autoTerminate") == "true" {
			x.Terminated = append(x.Terminated, r.raw("name"))
		}
	}
	return x
}

func (e *element) end(side string) end {
	if nested := e.child(side); nested != nil {
		return end{ID: nested.text("id"), Group: nested.text("groupId")}
	}
	return end{ID: e.text(side + "Id"), Group: e.text(side + "GroupId")}
}

func (e *element) connection() *connection {
	return &connection{
		item: e.item(), Source: e.end("source"), Destination: e.end("destination"), Relationships: e.texts("selectedRelationships", "relationship"),
		Count: e.count("backPressureObjectThreshold", "maxWorkQueueSize"), Size: e.text("backPressureDataSizeThreshold", "maxWorkQueueDataSize"),
		Expiry: e.text("flowFileExpiration"), Prioritizers: e.texts("prioritizers", "queuePrioritizerClass"), Balance: e.text("loadBalanceStrategy"),
		Attribute: e.text("loadBalancePartitionAttribute", "partitioningAttribute"),
		Bends:     each(append(e.all("bends"), e.child("bendPoints").all("bendPoint")...), (*element).point),
	}
}
