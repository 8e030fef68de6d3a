package versions

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"penstock/component"
	"penstock/internal/flow"
	"penstock/internal/live"
)

var specs = component.NewRegistry(
	&component.Spec{
		Type: "Send", Relationships: []component.Relationship{{Name: "success", Unrouted: component.Ends}},
		Properties: []component.Property{
			{Key: "url", Kind: component.Text, TakesSecrets: true}, {Key: "password", Kind: component.Text, Sensitive: true},
			{Key: "body", Kind: component.Expression}, {Key: "set", Kind: component.Expression, Map: true},
			{Key: "headers", Kind: component.Text, Map: true, TakesSecrets: true}, {Key: "pool", Kind: component.Service, Role: "pool"},
		},
		NewProcessor: func(*component.Config) (component.Processor, error) { return nil, nil },
	},
	&component.Spec{
		Type: "Pool", Provides: "pool", NewService: func(*component.Config) (any, error) { return 1, nil },
		Properties: []component.Property{{Key: "user", Kind: component.Text}, {Key: "key", Kind: component.Text, Sensitive: true}},
	},
)

func newControl(t *testing.T) *Control {
	stored := func(string) (string, error) { return "value", nil }
	return &Control{Path: filepath.Join(t.TempDir(), "flow.yaml"), Builder: flow.Builder{Registry: specs, Stored: stored}}
}

// parse returns a flow and its group g.
func parse(t *testing.T, text string) (*flow.Flow, *live.Item) {
	t.Helper()
	f, problems := flow.Parse([]byte(text))
	if len(problems) > 0 {
		t.Fatal(problems.Format("flow"))
	}
	return f, live.NewIndex(f, nil).ByPath("g")
}

func commit(t *testing.T, c *Control, name, text string) *Release {
	t.Helper()
	f, group := parse(t, text)
	version, err := c.Commit(t.Context(), f, group, flow.Version{Bucket: "b", Flow: name}, Note{})
	check(t, err)
	release, err := c.Fetch(t.Context(), f, *version)
	check(t, err)
	return release
}

const withSecrets = `
parameter_contexts:
  base: {parameters: {host: h, db_password: planted1}}
  site: {inherits: base, parameters: {entered: {stored: planted2}, from_env: {env: PATH}}}
  unused: {parameters: {x: y}}
parameters: {who: "#{name}", name: me, word: "#{inner}", inner: planted3, other: z}
services:
  pool: {type: Pool, state: running, properties: {user: "#{who}", key: planted4}}
  spare: {type: Pool}
groups:
  g:
    position: [1, 2]
    parameter_context: site
    processors:
      a:
        type: Send
        state: stopped
        properties:
          url: https://u:planted5@#{host}/?access_token=planted6&page=1
          password: "#{word}"
          headers: {Accept: text/csv, Authorization: Bearer planted7, X-Own: "#{stored:planted8}", X-Token: "Bearer #{entered}"}
          pool: pool
      b:
        type: Unknown
        state: disabled
        properties: {Secret Key: planted9}
`

func TestWhatIsStored(t *testing.T) {
	const want = `parameter_contexts:
  site:
    inherits: [base]
    parameters:
      entered: {sensitive: true}
      from_env: {env: PATH}
  base:
    parameters: {host: h, db_password: "#{stored:withheld}"}
parameters:
  inner: "#{stored:withheld}"
  word: "#{inner}"
  name: me
  who: "#{name}"
services:
  pool:
    type: Pool
    properties: {user: "#{who}", key: "#{stored:withheld}"}
groups:
  g:
    parameter_context: site
    processors:
      a:
        type: Send
        properties:
          url: "https://u:#{stored:withheld}@#{host}/?access_token=#{stored:withheld}&page=1"
          password: "#{word}"
          headers:
            Accept: text/csv
            Authorization: "#{stored:withheld}"
            X-Own: "#{stored:withheld}"
            X-Token: "Bearer #{entered}"
          pool: pool
      b:
        type: Unknown
        state: disabled
        properties: {Secret Key: "#{stored:withheld}"}
`
	c := newControl(t)
	release := commit(t, c, "f", withSecrets)
	if release.Text != want {
		t.Errorf("stored\n%s", release.Text)
	}
	f, group := parse(t, withSecrets)
	before := string(flow.Marshal(f))
	_, err := c.Apply(f, group.UUID, release)
	if group.Group.Version = nil; err != nil || string(flow.Marshal(f)) != before {
		t.Errorf("reverting an unchanged group gave %v and\n%s", err, flow.Marshal(f))
	}
}

func TestSecretsInOrdinaryPropertiesAreNotStored(t *testing.T) {
	const text = `
groups:
  g:
    parameters: {dbPwd: planted1}
    processors:
      a:
        type: Send
        properties:
          url: https://a.example/?appid=planted2&key=planted3&page=1
          headers: {Ocp-Apim-Subscription-Key: planted4}
          body: '{"user": "me", "password": "planted5"}'
          set: {api_key: planted6, token: "${other}"}
`
	c := newControl(t)
	release := commit(t, c, "f", text)
	if strings.Contains(release.Text, "planted") || !strings.Contains(release.Text, "page=1") || !strings.Contains(release.Text, "${other}") {
		t.Errorf("stored\n%s", release.Text)
	}
	f, group := parse(t, text)
	before := string(flow.Marshal(f))
	_, err := c.Apply(f, group.UUID, release)
	if group.Group.Version = nil; err != nil || string(flow.Marshal(f)) != before {
		t.Errorf("reverting an unchanged group gave %v and\n%s", err, flow.Marshal(f))
	}
}

func TestRevertKeepsTheSecretsInsideAChangedValue(t *testing.T) {
	const text = `
groups:
  g:
    parameters: {address: "https://me:planted1@a.example/?page=1"}
    processors:
      a:
        type: Send
        properties: {url: "https://u:planted2@a.example/?page=1&token=planted3"}
`
	c := newControl(t)
	release := commit(t, c, "f", text)
	want, _ := parse(t, text)
	for _, edit := range []string{"page=2", "sig=planted4&page=1", "page=1&token=planted3&more=1"} {
		f, group := parse(t, strings.ReplaceAll(text, "page=1", edit))
		_, err := c.Apply(f, group.UUID, release)
		if group.Group.Version = nil; err != nil || string(flow.Marshal(f)) != string(flow.Marshal(want)) {
			t.Errorf("reverting %s gave %v and\n%s", edit, err, flow.Marshal(f))
		}
	}
}

func TestDifferences(t *testing.T) {
	c := newControl(t)
	release := commit(t, c, "f", withSecrets)
	for _, edit := range [][3]string{
		{"state: stopped", "state: running"},
		{"planted5", "another"},
		{"Bearer planted7", `"#{entered}"`},
		{"Accept: text/csv", "Accept: text/csv, Cookie: planted"},
		{"host: h", "host: elsewhere"},
		{"position: [1, 2]", "label: Mine"},
		{"parameter_context: site", "parameter_context: unused"},
		{`password: "#{word}"`, `Password: "#{word}"`},
		{"state: stopped", "state: disabled", `g.a: state has changed from "stopped" to "disabled"`},
		{"state: stopped", "position: [3, 4]", `g.a: position is set to "3, 4"`},
		{"page=1", "page=2", `g.a: properties.url has changed from "https://u:********@#{host}/?access_token=********&page=1" to "https://u:********@#{host}/?access_token=********&page=2"`},
		{"Accept: text/csv", `Accept: text/csv, Empty: ""`, `g.a: properties.headers.Empty is set to ""`},
		{"Accept: text/csv, Authorization: Bearer planted7", "Authorization: x, Accept: text/csv", "g.a: properties.headers.(order) has changed"},
		{" Authorization: Bearer planted7,", "", `g.a: properties.headers.Authorization is no longer set; it was "********"`},
		{"state: stopped", "routes: {success: b}", "g.a to g.b: Add"},
		{"      b:\n", "      c:\n", "g.b: Remove; g.c: Add"},
	} {
		f, group := parse(t, strings.Replace(withSecrets, edit[0], edit[1], 1))
		var got []string
		for _, d := range c.Differences(f, group, release) {
			if len(d.Details) == 0 {
				got = append(got, fmt.Sprint(d.Item.Title(), ": ", d.Operation))
			}
			for _, detail := range d.Details {
				got = append(got, fmt.Sprint(d.Item.Title(), ": ", detail))
			}
		}
		if all := strings.Join(got, "; "); !strings.HasPrefix(all, edit[2]) || (all == "") != (edit[2] == "") {
			t.Errorf("%q gave %q", edit[1], all)
		}
	}
}

func TestImportSuppliesWhatIsLacking(t *testing.T) {
	c := newControl(t)
	release := commit(t, c, "f", withSecrets)
	f, _ := parse(t, "parameter_contexts: {base: {parameters: {host: mine}}}\nparameters: {name: you}\ngroups: {g: {}}")
	outcome, err := c.Import(f, release, Placement{Parent: "root", State: flow.Running})
	check(t, err)
	for _, note := range []string{"added parameter context site", "added parameter db_password to context site", "added parameter who", "added service pool", "cannot start yet: pool", "cannot start yet: g_2.a"} {
		if !slices.ContainsFunc(outcome.Notes, func(got string) bool { return strings.HasPrefix(got, note) }) {
			t.Errorf("no %q in %q", note, outcome.Notes)
		}
	}
	group := live.NewIndex(f, nil).Item(outcome.Group)
	if f.Contexts[0].Parameters[0].Value != "mine" || f.Parameters[0].Value != "you" || f.Services[0].State != flow.Disabled || group.Group.Processors[0].State != flow.Stopped {
		t.Errorf("got\n%s", flow.Marshal(f))
	}
	if state, why := c.StateOf(f, group, release, nil); state != UpToDate {
		t.Errorf("it %s", why)
	}
	outcome, err = c.Import(f, release, Placement{Parent: outcome.Group, OwnContexts: true})
	if check(t, err); live.NewIndex(f, nil).Item(outcome.Group).Group.Context != "site (2)" || !slices.Equal(contextNamed(f, "site (2)").Inherits, []string{"base (2)"}) {
		t.Errorf("got\n%s", flow.Marshal(f))
	}
}

func TestAVersionMayNotBreakWhatRuns(t *testing.T) {
	const text = "processors: {feed: {type: Send, routes: {success: g}}}\ngroups: {g: {inputs: {in: a}, processors: {a: {type: Send}}}}"
	c := newControl(t)
	for name, edit := range map[string][2]string{"feed": {"inputs: {in: a}, ", ""}, "g.a": {"a: {type: Send}", "a: {type: Send, properties: {password: new}}"}} {
		f, group := parse(t, text)
		_, err := c.Apply(f, group.UUID, commit(t, c, name, strings.Replace(text, edit[0], edit[1], 1)))
		refused(t, err, "\n"+name+": ")
	}
}

func TestAStoredFlowNamesNoFile(t *testing.T) {
	c, f, at := newControl(t), &flow.Flow{}, flow.Version{Bucket: "b", Flow: "f"}
	store, err := c.Store(f, "")
	check(t, err)
	_, err = store.Put(t.Context(), at, []byte("groups: {g: {file: part.yaml}}"), Note{})
	check(t, err)
	_, err = c.Fetch(t.Context(), f, at)
	refused(t, err, "cannot name other files")
}
