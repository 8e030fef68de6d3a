// Package transfer takes NiFi's flow files into the running flow, and gives groups out as NiFi's definitions.
package transfer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"mime"
	"net/http"
	"slices"
	"strconv"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/nifi"
	"penstock/internal/server/rest"
)

type api struct{ live *live.Service }

// Routes lists the endpoints.
func Routes(service *live.Service) []rest.Route {
	a := &api{service}
	return []rest.Route{
		rest.Raw("POST /process-groups/{id}/process-groups/upload", rest.Administer,
			"Add a NiFi definition, template, flow.json.gz or flow.xml.gz as a stopped group. The multipart form has file, groupName, positionX and positionY; the reply has the report", a.upload),
		rest.JSON("POST /process-groups/{id}/process-groups/import", rest.Administer, "Add a NiFi definition as a stopped group", a.importSnapshot).Created(),
		rest.Raw("GET /process-groups/{id}/download", rest.View, "Download a group as a definition for NiFi 2, without secrets", a.download).WithQuery(outerServices),
		rest.JSON("GET /penstock/process-groups/{id}/export-report", rest.View, "Say what NiFi could not run of that download", a.exportReport).WithQuery(outerServices),
	}
}

type position struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

type importRequest struct {
	GroupName string          `json:"groupName"`
	Position  position        `json:"positionDTO"`
	Snapshot  json.RawMessage `json:"flowSnapshot"`
}

// addedEntity is NiFi's ProcessGroupEntity as far as it tells the new group, and the report.
type addedEntity struct {
	ID       string `json:"id"`
	URI      string `json:"uri"`
	Revision struct {
		Version int64 `json:"version"`
	} `json:"revision"`
	Position  position `json:"position"`
	Component struct {
		ID       string   `json:"id"`
		Parent   string   `json:"parentGroupId"`
		Name     string   `json:"name"`
		Comments string   `json:"comments"`
		Position position `json:"position"`
	} `json:"component"`
	Report *nifi.Report `json:"report"`
}

func (a *api) upload(w http.ResponseWriter, r *rest.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, nifi.MaxSize)
	// With this much memory, no part is written to a temporary file.
	err := r.ParseMultipartForm(nifi.MaxSize)
	if errors.As(err, new(*http.MaxBytesError)) {
		return rest.Errorf(http.StatusRequestEntityTooLarge, "The upload is larger than %d MB; export its groups one by one.", nifi.MaxSize>>20)
	} else if err != nil {
		return rest.Errorf(http.StatusBadRequest, "Send a multipart form with the field file: %v.", err)
	}
	var source io.Reader = bytes.NewReader([]byte(r.FormValue("file")))
	if file, _, err := r.FormFile("file"); err == nil {
		defer file.Close()
		source = file
	}
	var at position
	for field, to := range map[string]*float64{"positionX": &at.X, "positionY": &at.Y} {
		if *to, err = strconv.ParseFloat(cmp.Or(r.FormValue(field), "0"), 64); err != nil || math.IsNaN(*to) || math.IsInf(*to, 0) {
			return rest.Errorf(http.StatusBadRequest, "%s must be a number.", field)
		}
	}
	entity, err := a.add(r, source, r.FormValue("groupName"), at)
	if err != nil {
		return err
	}
	return rest.Reply(w, http.StatusCreated, entity)
}

func (a *api) importSnapshot(r *rest.Request, in *importRequest) (*addedEntity, error) {
	return a.add(r, bytes.NewReader(in.Snapshot), in.GroupName, in.Position)
}

const outerServices = "includeReferencedServices"

func (a *api) export(r *rest.Request) (item *live.Item, definition []byte, report *nifi.Report, err error) {
	now := a.live.Now()
	if item, err = r.Find(now.Index, live.Group); err != nil {
		return nil, nil, nil, err
	}
	part := nifi.Part{OuterServices: r.URL.Query().Get(outerServices) == "true"}
	for at := item; at.Parent != nil; at = at.Parent {
		part.Groups = slices.Insert(part.Groups, 0, at.Group.Key)
	}
	definition, report = part.Export(now.Flow, a.live.Registry())
	return item, definition, report, nil
}

func (a *api) download(w http.ResponseWriter, r *rest.Request) error {
	item, definition, _, err := a.export(r)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": cmp.Or(item.Name(), "flow") + ".json"}))
	_, _ = w.Write(definition) // the client has gone
	return nil
}

func (a *api) exportReport(r *rest.Request, _ *rest.None) (*nifi.Report, error) {
	_, _, report, err := a.export(r)
	return report, err
}

func (a *api) add(r *rest.Request, source io.Reader, name string, at position) (*addedEntity, error) {
	parent, err := r.Find(a.live.Now().Index, live.Group)
	if err != nil {
		return nil, err
	}
	imported, err := (&nifi.Into{Name: name, Services: visibleServices(parent)}).Import(source, a.live.Registry())
	if err != nil {
		return nil, rest.Errorf(http.StatusBadRequest, "The file cannot be read: %v.", err)
	}
	imported.Flow.Groups[0].Position = (*flow.Position)(&at)
	addition := &addition{Imported: imported, parent: parent.UUID}
	if err := addition.disableInvalidServices(a.live); err != nil {
		return nil, err
	}
	after, err := a.live.Edit(r.User.Name, addition.apply)
	if err != nil {
		return nil, err
	}
	added := after.ByPath(addition.path)
	entity := &addedEntity{ID: added.UUID, URI: r.Base + "/process-groups/" + added.UUID, Position: at, Report: imported.Report}
	entity.Revision.Version = added.Revision
	c := &entity.Component
	c.ID, c.Parent, c.Name, c.Comments, c.Position = added.UUID, parent.UUID, added.Name(), added.Group.Comment, at
	return entity, nil
}
