package editing_test

import "testing"

const nested = `
groups:
  outer:
    state: stopped
    services: {link: {type: Chained}}
    processors:
      a: {type: Vaulted, properties: {link: link}}
      bad: {type: PutFile}
      off: {type: Vaulted, state: disabled}
    groups:
      inner:
        processors: {b: {type: Vaulted}, c: {type: Vaulted}}
`

func TestStartingOneInAStoppedGroupStartsNoOther(t *testing.T) {
	s := start(t, nested)
	s.setState("outer.inner.b", "RUNNING").Expect(200)
	s.hasStates("outer.inner.b", "RUNNING", "outer.inner.c", "STOPPED", "outer.a", "STOPPED", "outer.off", "DISABLED", "outer.link", "ENABLED")
}

func TestSchedulingAGroupPassesOverTheInvalidAndDisabled(t *testing.T) {
	s := start(t, nested)
	s.schedule("", "RUNNING")
	s.hasStates("outer.inner.b", "RUNNING", "outer.a", "RUNNING", "outer.bad", "STOPPED", "outer.off", "DISABLED")
	s.schedule("outer.inner", "STOPPED")
	s.hasStates("outer.inner.b", "STOPPED", "outer.a", "RUNNING")
	s.schedule("outer", "DISABLED")
	s.hasStates("outer.inner.b", "DISABLED", "outer.a", "RUNNING", "outer.bad", "DISABLED")
	s.schedule("outer", "ENABLED")
	s.hasStates("outer.inner.b", "STOPPED", "outer.a", "RUNNING", "outer.off", "STOPPED")
	s.Operator.Put("/flow/process-groups/root", `{"state": "RUNNING", "components": {"`+s.id("outer.inner.c")+`": `+s.get("outer.inner.c").Text("revision")+`}}`)
	s.hasStates("outer.inner.b", "STOPPED", "outer.inner.c", "RUNNING")
}

func TestServicesAreMadeEnabledAndFollowed(t *testing.T) {
	s := start(t, "groups: {g: {processors: {p: {type: Vaulted, state: stopped}}}}")
	s.create("", "controller-services", `{"type": "Chained", "name": "far"}`).Expect(201)
	s.create("g", "controller-services", `{"type": "Chained", "name": "near", "properties": {"Next": %q}}`, s.id("far")).Expect(201)
	has(t, s.create("g", "controller-services", `{"type": "Chained", "name": "far", "properties": {"Count": "x"}}`).Expect(201), "component.validationStatus", "INVALID")
	s.put("far", `{"properties": {"Next": %q}}`, s.id("g.near")).Expect(400, "no service")
	using := s.put("g.p", `{"config": {"properties": {"Link": %q}}}`, s.id("g.near")).Expect(200)
	has(t, using, "component.config.properties.Link", s.id("g.near"), "component.config.descriptors.Link.allowableValues.#", "3", "component.validationStatus", "INVALID")
	s.fileHas("link: near", "next: far")
	has(t, s.Viewer.Get("/flow"+s.url("g")+"/controller-services"), "controllerServices.#", "3")
	has(t, s.Viewer.Get("/flow/process-groups/root/controller-services"), "controllerServices.#", "1")
	has(t, s.get("far"), "component.referencingComponents.0.component.referencingComponents.0.id", s.id("g.p"))

	s.Operator.Put("/flow/process-groups/root/controller-services", `{"state": "ENABLED"}`)
	s.hasStates("far", "ENABLED", "g.near", "ENABLED", "g.far_2", "DISABLED")
	s.Operator.Put(s.url("far")+"/references", `{"state": "RUNNING"}`)
	s.hasStates("g.p", "RUNNING")
	s.setState("far", "DISABLED").Expect(409)
	s.Operator.Put(s.url("far")+"/references", `{"state": "STOPPED"}`)
	s.Operator.Put(s.url("far")+"/references", `{"state": "DISABLED"}`)
	s.setState("far", "DISABLED").Expect(200)
	s.delete("far").Expect(200)
}
