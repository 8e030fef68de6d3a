//go:build soak

package soak

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"
)

type object = map[string]any

// errRefused is an answer that is no success.
var errRefused = errors.New("refused")

func call(ctx context.Context, method, url, token string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= 300 {
		err = fmt.Errorf("%s %s was %w with %s: %s", method, url, errRefused, response.Status, reply)
	}
	return reply, err
}

// api calls Penstock, and decodes the reply if there is a place for it.
func (s *soak) api(method, path string, body object, reply any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	text, _ := json.Marshal(body)
	text, err := call(ctx, method, "http://"+s.address+"/nifi-api"+path, s.token, text)
	if err != nil || reply == nil {
		return err
	}
	return json.Unmarshal(text, reply)
}

type entity struct {
	ID        string
	Revision  object
	Component struct {
		Name   string
		Source struct{ Name string }
	}
}

// canvas is the flow as one edit finds it.
type canvas struct {
	*soak
	*rand.Rand
	Processors, Connections, ControllerServices []entity
}

func named(entities []entity, name string) entity {
	return entities[slices.IndexFunc(entities, func(e entity) bool { return e.Component.Name == name })]
}

func (c *canvas) change(kind string, e entity, changes object) error {
	changes["id"] = e.ID
	return c.api("PUT", "/"+kind+"/"+e.ID, object{"revision": e.Revision, "component": changes}, nil)
}

func (c *canvas) seconds() string { return fmt.Sprintf("%d millis", 8000+c.IntN(1000)) }

var edits = []struct {
	name string
	make func(*canvas) error
}{
	{"processor replaced", func(c *canvas) error {
		return c.change("processors", pick(c.Rand, c.Processors...), object{"config": object{"penaltyDuration": c.seconds()}})
	}},
	{"processor stopped and started", func(c *canvas) error {
		// The spare stays disabled, as one that runs cannot be deleted.
		working := slices.DeleteFunc(c.Processors, func(e entity) bool { return e.Component.Name == "spare" })
		err := c.change("processors", pick(c.Rand, working...), object{"state": "STOPPED"})
		time.Sleep(between(c.Rand, 0, 3*time.Second))
		return errors.Join(err, c.startAll())
	}},
	{"service replaced", func(c *canvas) error {
		setting := pick(c.Rand, [2]string{"kafka", "default_api_timeout_ms"}, [2]string{"mongo", "timeout"}, [2]string{"postgres", "max_wait_time"})
		return c.change("controller-services", named(c.ControllerServices, setting[0]), object{"properties": object{setting[1]: c.seconds()}})
	}},
	{"query changed", func(c *canvas) error {
		const query = "select * from FLOWFILE where length(payload) %s %d"
		limit := c.IntN(400)
		return c.change("processors", named(c.Processors, "divide"), object{"config": object{
			"concurrentlySchedulableTaskCount": 1 + c.IntN(2),
			"properties":                       object{"short": fmt.Sprintf(query, "<", limit), "long": fmt.Sprintf(query+" order by id", ">=", limit)},
		}})
	}},
	{"connection led elsewhere", func(c *canvas) error {
		splits := c.Connections[slices.IndexFunc(c.Connections, func(e entity) bool { return e.Component.Source.Name == "split" })]
		return c.change("connections", splits, object{"destination": object{"id": named(c.Processors, pick(c.Rand, "left", "right")).ID, "type": "PROCESSOR"}})
	}},
	{"queue's settings changed", func(c *canvas) error {
		return c.change("connections", pick(c.Rand, c.Connections...), object{
			"backPressureObjectThreshold": 200 + c.IntN(10_000),
			"prioritizers":                pick(c.Rand, []string{}, []string{"org.apache.nifi.prioritizer.NewestFlowFileFirstPrioritizer"}),
		})
	}},
	{"processor added or deleted", func(c *canvas) error {
		for _, e := range c.Processors {
			if e.Component.Name == "spare" {
				return c.api("DELETE", fmt.Sprintf("/processors/%s?version=%.0f", e.ID, e.Revision["version"]), nil, nil)
			}
		}
		return c.api("POST", "/process-groups/root/processors", object{"revision": object{"version": 0}, "component": object{"type": "LogAttribute", "name": "spare", "state": "DISABLED"}}, nil)
	}},
	{"provenance searched", func(c *canvas) error {
		var search struct{ Provenance struct{ ID string } }
		if err := c.api("POST", "/provenance", object{"provenance": object{"request": object{"maxResults": 500}}}, &search); err != nil {
			return err
		}
		return c.api("DELETE", "/provenance/"+search.Provenance.ID, nil, nil)
	}},
}

func (s *soak) startAll() error {
	return s.api("PUT", "/flow/process-groups/root", object{"id": "root", "state": "RUNNING"}, nil)
}

// editFlow changes how the records travel, but never where they end.
func (s *soak) editFlow(ctx context.Context, random *rand.Rand) {
	for pause(ctx, random, 500*time.Millisecond, 4*time.Second) {
		edit, c, starts, calm := pick(random, edits...), &canvas{soak: s, Rand: random}, s.starts.Load(), s.calm.Load()
		var err error
		for _, list := range []string{"/process-groups/root/processors", "/process-groups/root/connections", "/flow/process-groups/root/controller-services"} {
			err = errors.Join(err, s.api("GET", list, nil, c))
		}
		if err == nil {
			err = edit.make(c)
		}
		switch {
		case err == nil:
			s.note("live edits", edit.name)
		case !calm && !errors.Is(err, errRefused), s.starts.Load() != starts: // Penstock was ended
		case strings.Contains(err.Error(), "no space left"):
			s.note("edits refused for want of room", err)
		default:
			s.t.Errorf("%s: %v", edit.name, err)
		}
	}
}
