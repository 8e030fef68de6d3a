package versioning

import (
	"cmp"
	"strings"

	"penstock/internal/live"
	"penstock/internal/versions"
)

// maxDifferences bounds the components of a comparison.
const maxDifferences = 10_000

type difference struct {
	Type string `json:"differenceType"`
	Text string `json:"difference"`
	// Name, Before and After are those of a changed value.
	Name   string  `json:"name,omitempty"`
	Before *string `json:"before,omitempty"`
	After  *string `json:"after,omitempty"`
}

type componentDifference struct {
	Type        string       `json:"componentType"`
	ID          string       `json:"componentId"`
	Name        string       `json:"componentName"`
	Group       string       `json:"processGroupId"`
	Differences []difference `json:"differences"`
}

type comparison struct {
	Components []componentDifference `json:"componentDifferences"`
}

var componentTypes = map[live.Kind]string{
	live.Group: "Process Group", live.Processor: "Processor", live.InputPort: "Input Port", live.OutputPort: "Output Port",
	live.Funnel: "Funnel", live.Label: "Label", live.ControllerService: "Controller Service", live.Connection: "Connection",
}

// differenceTypes has NiFi's words for a change of each field that scripts tell apart.
var differenceTypes = map[string]string{
	"properties": "Property Value Changed", "position": "Position Changed", "label": "Component Name Changed", "key": "Component Name Changed",
	"comment": "Comments Changed", "state": "Scheduled State Changed", "schedule": "Run Schedule Changed", "to": "Destination Changed",
}

func describeDifferences(differences []versions.Difference) *comparison {
	all := &comparison{[]componentDifference{}}
	for _, d := range differences[:min(len(differences), maxDifferences)] {
		item := d.Item
		c := componentDifference{componentTypes[item.Kind], item.UUID, cmp.Or(item.Name(), item.Title()), cmp.Or(item.Parent, item).UUID, nil}
		switch d.Operation {
		case live.Add:
			c.Differences = []difference{{Type: "Component Added", Text: c.Type + " was added"}}
		case live.Remove:
			c.Differences = []difference{{Type: "Component Removed", Text: c.Type + " was removed"}}
		}
		for _, detail := range d.Details {
			field, _, _ := strings.Cut(detail.Name, ".")
			c.Differences = append(c.Differences, difference{cmp.Or(differenceTypes[field], "Setting Changed"), detail.String(), detail.Name, detail.Before, detail.After})
		}
		all.Components = append(all.Components, c)
	}
	return all
}
