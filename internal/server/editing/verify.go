package editing

import (
	"strings"

	"penstock/internal/live"
	"penstock/internal/server/editing/form"
	"penstock/internal/server/rest"
)

type verificationEntity struct {
	Request verification `json:"request"`
}

// finished is what an asynchronous request of NiFi's says when it is done.
type finished struct {
	ID       string `json:"requestId"`
	URI      string `json:"uri"`
	Complete bool   `json:"complete"`
	Percent  int    `json:"percentCompleted"`
	State    string `json:"state"`
}

func done() finished { return finished{Complete: true, Percent: 100, State: "Complete"} }

// number names the request that r has submitted.
func (f *finished) number(r *rest.Request, id string) {
	f.ID, f.URI = id, r.Base+strings.TrimPrefix(r.URL.Path, rest.Prefix)+"/"+id
}

type verification struct {
	finished
	ComponentID string      `json:"componentId"`
	Properties  form.Values `json:"properties,omitzero"`
	Results     []outcome   `json:"results"`
}

type outcome struct {
	Step        string `json:"verificationStepName"`
	Outcome     string `json:"outcome"`
	Explanation string `json:"explanation"`
}

type descriptorEntity struct {
	Descriptor form.Descriptor `json:"propertyDescriptor"`
}

// configRoutes are those of a kind that has properties. With makes a change of those alone.
func (s resource[C, E]) configRoutes(with func(properties) *C) []rest.Route {
	path, requests := pathOf(s.kind)+"/{id}/config/verification-requests", &recent[verificationEntity]{}
	return append(finishedRoutes(requests, path, "verification request"),
		rest.JSON("POST "+path, rest.Administer, "Validate properties of one "+string(s.kind)+", and save nothing", func(r *rest.Request, in *verificationEntity) (*verificationEntity, error) {
			v, err := s.validate(r, &change[C]{Component: with(properties{Values: in.Request.Properties})})
			if err != nil {
				return nil, err
			}
			item := v.index.Item(r.PathValue("id"))
			reply := &verificationEntity{verification{finished: done(), ComponentID: item.UUID, Results: v.outcomes(item)}}
			reply.Request.number(r, requests.add(reply))
			return reply, nil
		}),
		get(s.api, pathOf(s.kind)+"/{id}/descriptors", "Describe a property of one "+string(s.kind), func(v *view) (reply descriptorEntity, _ error) {
			item, err := v.request.Find(v.index, s.kind)
			if err != nil {
				return reply, err
			}
			if reply.Descriptor, err = v.form(item).Descriptor(v.request.URL.Query().Get("propertyName")); err != nil {
				return reply, badRequest("propertyName: %v", err)
			}
			return reply, nil
		}).WithQuery("propertyName"),
	)
}

func (v *view) outcomes(item *live.Item) []outcome {
	const validation = "Perform Validation"
	if len(item.Problems) > 0 {
		return each(item.Problems, func(message string) outcome { return outcome{validation, "FAILED", message} })
	}
	results := []outcome{{validation, "SUCCESSFUL", "The settings are valid."}}
	if spec, _ := v.spec(item.Component); spec.External {
		results = append(results, outcome{"Connect", "SKIPPED", "Nothing outside the flow is tried before it runs."})
	}
	return results
}
