package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
)

// nifiFlow is a file in bench/nifi. A relationship with no route ends there.
type nifiFlow struct {
	Services, Processors map[string]struct {
		Type, Schedule     string
		Tasks, Queue       int
		RunDuration        int `yaml:"run_duration"`
		Properties, Routes map[string]string
	}
}

type object = map[string]any

// entity is what is read of any reply about a component.
type entity struct {
	ID        string
	Revision  object
	Component struct {
		State, ValidationStatus string
		ValidationErrors        []string
		Relationships           []struct{ Name string }
		Descriptors             map[string]descriptor
		Config                  struct{ Descriptors map[string]descriptor }
	}
}

type descriptor struct{ IdentifiesControllerService string }

var errNoNAR = errors.New("no NAR has the type")

func (n *nifi) call(method, path string, body, reply any) error {
	text, _ := json.Marshal(body) // only maps, strings and numbers
	request, err := http.NewRequest(method, "http://"+n.Addr+"/nifi-api"+path, bytes.NewReader(text))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: 2 * time.Minute}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if text, err = io.ReadAll(response.Body); err != nil || response.StatusCode/100 != 2 {
		return errors.Join(err, fmt.Errorf("NiFi: %s %s: %s: %s", method, path, response.Status, text))
	} else if reply == nil {
		return nil
	}
	return json.Unmarshal(text, reply)
}

// learnTypes finds the class for each short name.
func (n *nifi) learnTypes() error {
	var found struct{ ProcessorTypes, ControllerServiceTypes []struct{ Type string } }
	err := errors.Join(n.call("GET", "/flow/processor-types", nil, &found), n.call("GET", "/flow/controller-service-types", nil, &found))
	for _, t := range slices.Concat(found.ProcessorTypes, found.ControllerServiceTypes) {
		n.classes[t.Type[strings.LastIndex(t.Type, ".")+1:]] = t.Type
	}
	return err
}

func (n *nifi) create(group, kind string, component object) (made entity, err error) {
	return made, n.call("POST", "/process-groups/"+group+"/"+kind, object{"revision": object{"version": 0}, "component": component}, &made)
}

// readFlow takes parameters as pairs of name and value.
func (n *nifi) readFlow(name string, parameters ...string) (flow nifiFlow, err error) {
	text, err := os.ReadFile(filepath.Join(n.flows, name+".yaml"))
	for pair := range slices.Chunk(append(parameters, "cores", strconv.Itoa(runtime.NumCPU())), 2) {
		text = bytes.ReplaceAll(text, []byte("#{"+pair[0]+"}"), []byte(pair[1]))
	}
	return flow, cmp.Or(err, yaml.UnmarshalWithOptions(text, &flow, yaml.DisallowUnknownField(), yaml.AllowDuplicateMapKey()))
}

// addServices returns once they are enabled.
func (n *nifi) addServices(group string, flow nifiFlow) error {
	for name, s := range flow.Services {
		if n.classes[s.Type] == "" {
			return fmt.Errorf("%w %s", errNoNAR, s.Type)
		}
		made, err := n.create(group, "controller-services", object{"name": name, "type": n.classes[s.Type], "properties": s.Properties})
		path := "/controller-services/" + made.ID
		if err != nil {
			return err
		} else if err := n.awaitValid(path, name); err != nil {
			return err
		}
		if err := n.call("PUT", path+"/run-status", object{"revision": made.Revision, "state": "ENABLED"}, nil); err != nil {
			return err
		}
		n.services[name] = made.ID
	}
	return nil
}

func (n *nifi) awaitValid(path, name string) error {
	return eventually(func() error {
		var now entity
		if err := n.call("GET", path, nil, &now); err != nil || now.Component.ValidationStatus == "VALID" {
			return err
		}
		return fmt.Errorf("NiFi finds %s invalid: %q", name, now.Component.ValidationErrors)
	})
}

// addProcessor leaves it unconnected.
func (n *nifi) addProcessor(group, name string, flow nifiFlow) (id string, err error) {
	p := flow.Processors[name]
	made, err := n.create(group, "processors", object{"name": name, "type": cmp.Or(n.classes[p.Type], p.Type)})
	if err != nil {
		return "", err
	}
	for key, value := range p.Properties {
		if made.Component.Config.Descriptors[key].IdentifiesControllerService != "" {
			p.Properties[key] = n.services[value]
		}
	}
	configure := func(config object) error {
		return n.call("PUT", "/processors/"+made.ID, object{"revision": made.Revision, "component": object{"id": made.ID, "config": config}}, &made)
	}
	err = configure(object{
		"properties": p.Properties, "concurrentlySchedulableTaskCount": max(p.Tasks, 1), "runDurationMillis": p.RunDuration,
		"schedulingPeriod": cmp.Or(p.Schedule, "0 sec"), "yieldDuration": "10 ms",
	})
	ends := []string{}
	for _, r := range made.Component.Relationships { // the properties add some
		if p.Routes[r.Name] == "" {
			ends = append(ends, r.Name)
		}
	}
	return made.ID, errors.Join(err, configure(object{"autoTerminatedRelationships": ends}))
}

// start builds a flow in a group of its own, and runs it until the next start or stop.
func (n *nifi) start(name string, parameters ...string) error {
	flow, err := n.readFlow(name, parameters...)
	if err := errors.Join(err, n.stop()); err != nil {
		return err
	}
	group, err := n.create("root", "process-groups", object{"name": name})
	if err != nil {
		return err
	} else if err := n.addServices(group.ID, flow); err != nil {
		return err
	}
	ends := map[string]object{}
	for name := range flow.Processors {
		id, err := n.addProcessor(group.ID, name, flow)
		if err != nil {
			return err
		}
		ends[name] = object{"id": id, "groupId": group.ID, "type": "PROCESSOR"}
	}
	for name, p := range flow.Processors {
		for relationship, to := range p.Routes {
			if _, err := n.create(group.ID, "connections", object{
				"source": ends[name], "destination": ends[to], "selectedRelationships": []string{relationship}, "backPressureObjectThreshold": cmp.Or(p.Queue, 10_000),
			}); err != nil {
				return err
			}
		}
	}
	for name, end := range ends {
		if err := n.awaitValid(fmt.Sprint("/processors/", end["id"]), name); err != nil {
			return err
		}
	}
	n.awaitQuiet()
	n.running = group.ID
	return n.schedule("RUNNING")
}

func (n *nifi) schedule(state string) error {
	return n.call("PUT", "/flow/process-groups/"+n.running, object{"id": n.running, "state": state}, nil)
}

func (n *nifi) stop() (err error) {
	if n.running != "" {
		err, n.running = n.schedule("STOPPED"), ""
	}
	return err
}
