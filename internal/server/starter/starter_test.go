package starter_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"penstock/examples"
	"penstock/internal/server/servertest"
	"penstock/internal/server/starter"
)

func TestEveryExampleIsOffered(t *testing.T) {
	s := servertest.Start(t, servertest.Options{Flow: "name: empty\n"})
	var list starter.List
	s.Viewer.Get("/penstock/examples").Into(&list)
	for _, example := range list.Examples {
		if example.Title == "" || example.Summary == "" {
			t.Errorf("%+v is not described", example)
		}
		for _, file := range example.Samples {
			s.Viewer.Get("/penstock/examples/" + example.Name + "/" + file)
		}
	}
	// One needs a binary of its own, and the other several nodes and settings that a group cannot hold.
	unfit := []string{"own-processor", "cluster"}
	flows, _ := filepath.Glob("../../../examples/*/flow.yaml")
	for _, path := range flows {
		if name := filepath.Base(filepath.Dir(path)); !slices.Contains(unfit, name) && !slices.Contains(examples.Names, name) {
			t.Errorf("%s is not offered", name)
		}
	}
	s.Viewer.Do(http.MethodGet, "/penstock/examples/sales/none.csv", nil).Expect(http.StatusNotFound)
}

func TestAnExampleReplacesNothing(t *testing.T) {
	s := servertest.Start(t, servertest.Options{Flow: "groups: {mine: {}}\n"})
	const path = "/penstock/process-groups/root/example"
	s.Admin.Do(http.MethodPost, path, starter.Choice{Name: "sales"}).Expect(http.StatusConflict, "nothing in it")
	s.Admin.Do(http.MethodPost, path, starter.Choice{Name: "none"}).Expect(http.StatusNotFound, "move-files")
}
