//go:build integration

package deploy

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"penstock/internal/deliverytest"
	"penstock/internal/servers"
)

func TestTheFlowOfTheComposeExample(t *testing.T) {
	flow, err := os.ReadFile("compose/flow.yaml")
	if err != nil {
		t.Fatal(err)
	}
	mongo, w := servers.ForTest(t, servers.StartMongo, servers.Options{}), deliverytest.NewWorkspace(t)
	w.Env = []string{"MONGO_PASSWORD=" + servers.Password, "PENSTOCK_USERNAME=admin", "PENSTOCK_PASSWORD=" + servers.Password}
	w.Write("flow.yaml", string(flow))
	p := w.Start("serve", "flow.yaml", "--listen", "localhost:0", "--param", "port=0", "--param", "mongo="+mongo.Addr)
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`)
	p.Await("the listener", func() bool { return address.MatchString(p.Output()) })
	reply, err := http.Post("http://"+address.FindString(p.Output())+"/orders", "text/csv", strings.NewReader("Country,Units\nFrance,3\n"))
	if err != nil || reply.Body.Close() != nil || reply.StatusCode != http.StatusOK {
		t.Fatal(reply, err)
	}
	p.Await("the document", func() bool {
		exported, _ := mongo.Tool("mongoexport", "--quiet", "-d", "shop", "-c", "orders").Output()
		return strings.Contains(string(exported), `"Country":"France","Units":3`)
	})
	p.Stop(0)
}
