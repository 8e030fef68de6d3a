package transfer_test

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
	"testing"

	"penstock/cmd"
	"penstock/internal/flow"
	"penstock/internal/server/servertest"
)

const uploadPath = "/process-groups/root/process-groups/upload"

func start(t *testing.T) *servertest.Server {
	return servertest.Start(t, servertest.Options{Specs: cmd.Builtins(), Flow: "services: {rows: {type: CSVReader, label: Shared rows}}\n"})
}

func upload(c *servertest.Client, file []byte) *servertest.Reply {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.WriteField("groupName", "Uploaded")
	_ = form.WriteField("positionX", "40")
	part, _ := form.CreateFormFile("file", "flow")
	_, _ = part.Write(file)
	_ = form.Close()
	return c.Do(http.MethodPost, uploadPath, body.Bytes(), "Content-Type", form.FormDataContentType())
}

func TestATemplateArrivesStoppedAndCanBeDownloaded(t *testing.T) {
	s := start(t)
	template, err := os.ReadFile("../../nifi/testdata/template.xml")
	if err != nil {
		t.Fatal(err)
	}
	upload(s.Operator, template).Expect(http.StatusForbidden)
	upload(s.Admin, []byte("<html/>")).Expect(http.StatusBadRequest, "no flow definition")
	id := upload(s.Admin, template).Expect(http.StatusCreated, `"complete":true`, "is parked").Text("id")
	upload(s.Admin, template).Expect(http.StatusCreated)
	for _, path := range []string{"Uploaded.Take parcels", "Uploaded 2.Weigh.Find heavy"} {
		if item := s.Live().Now().ByPath(path); item.State() != flow.Stopped || len(item.Problems) > 0 {
			t.Errorf("%s is %s, with %v", path, item.State(), item.Problems)
		}
	}

	var snapshot map[string]any
	s.Viewer.Get("/process-groups/" + id + "/download").Into(&snapshot)
	s.Viewer.Get("/penstock/process-groups/"+id+"/export-report").Expect(http.StatusOK, `"complete":true`)
	s.Admin.Post("/process-groups/root/process-groups/import", map[string]any{"groupName": "Again", "flowSnapshot": snapshot})
	if item := s.Live().Now().ByPath("Again.Weigh.Find heavy"); item == nil || len(item.Problems) > 0 {
		t.Errorf("got %+v", item)
	}
}

func TestSecretsAndServicesOfAnUpload(t *testing.T) {
	t.Setenv("SITE_KEY", "the server's own")
	s := start(t)
	reply := upload(s.Admin, []byte(`{
		"externalControllerServices": {"x": {"identifier": "x", "name": "Shared rows"}},
		"parameterContexts": {"c": {"name": "c", "parameters": [{"name": "site key", "sensitive": true}]}},
		"flowContents": {"parameterContextName": "c",
			"controllerServices": [
				{"identifier": "db", "type": "DBCPConnectionPool", "name": "db", "properties": {"Database Connection URL": "postgresql://db.example/x", "Database User": "me", "Password": "hunter22"}},
				{"identifier": "lost", "type": "PigeonLoft"}],
			"funnels": [{"identifier": "f"}],
			"processors": [
				{"name": "load", "type": "PutDatabaseRecord", "properties": {"Record Reader": "x", "Database Connection Pooling Service": "db", "Table Name": "t"}},
				{"name": "call", "type": "InvokeHTTP", "properties": {"HTTP URL": "http://a.example", "Request Username": "me", "Request Password": "#{site key}"}}]}}`))
	reply.Expect(http.StatusCreated, `"complete":false`, "PigeonLoft")

	now := s.Live().Now()
	if problems := now.ByPath("Uploaded.load").Problems; len(problems) > 0 {
		t.Error(problems)
	}
	if problems := strings.Join(now.ByPath("Uploaded.call").Problems, ""); !strings.Contains(problems, "site key has no value") {
		t.Errorf("the environment was read: %s", problems)
	}
	saved, _ := os.ReadFile(s.Live().Options().Path)
	var download map[string]any
	s.Viewer.Get("/process-groups/root/download").Into(&download)
	if text := string(saved) + fmt.Sprint(download); strings.Contains(text, "hunter22") || !strings.Contains(text, "stored:") {
		t.Error(text)
	}
}
