//go:build integration

package editing_test

import (
	"path/filepath"
	"regexp"
	"testing"

	"penstock/internal/deliverytest"
	"penstock/internal/servers"
)

func TestNipyapi(t *testing.T) {
	for _, name := range []string{"move_files", "helpers"} {
		t.Run(name, func(t *testing.T) {
			script, err := filepath.Abs(filepath.Join("testdata", name+".py"))
			if err != nil {
				t.Fatal(err)
			}
			w := deliverytest.NewWorkspace(t)
			w.Env = []string{"PENSTOCK_PASSWORD=" + servers.Password}
			service, address := w.Start("serve", "flow.yaml", "--listen", "127.0.0.1:0"), regexp.MustCompile(`url=(https://127.0.0.1:\d+) `)
			service.Await("the service", func() bool { return address.MatchString(service.Output()) })
			python := servers.Nipyapi("-B", script, address.FindStringSubmatch(service.Output())[1], servers.Password)
			python.Dir = w.Dir
			if output, err := python.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			service.Stop(0)
		})
	}
}
