package editing_test

import "testing"

func TestTheRootGroupHasTheFlowsSettings(t *testing.T) {
	s := start(t, "settings: {provenance_max_age: 2 days}\ngroups: {g: {}}")
	has(t, s.get(""), "component.settings.properties.Provenance Max Age", "2 days")
	s.put("", `{"settings": {"properties": {"sql_memory": "1 GB"}}}`).Expect(200)
	s.fileHas("sql_memory: 1 GB", "provenance_max_age: 2 days")
	before := s.file()
	s.put("", `{"settings": {"properties": {"sql_memory": "much"}}}`).Expect(409, "much")
	s.put("", `{"settings": {"properties": {"memory": "1 GB"}}}`).Expect(400, "memory")
	s.put("g", `{"settings": {"properties": {"sql_memory": "1 GB"}}}`).Expect(400, "root group")
	if after := s.file(); after != before {
		t.Errorf("a refused change left:\n%s", after)
	}
}
