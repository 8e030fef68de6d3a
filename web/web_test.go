package web

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func TestHandler(t *testing.T) {
	page, err := fs.ReadFile(static, "static/absent/index.html")
	if err != nil {
		t.Fatal(err)
	}
	without := fstest.MapFS{"static/absent/index.html": {Data: page}}
	with := fstest.MapFS{
		"static/absent/index.html": {Data: page},
		"static/app/index.html":    {Data: []byte("the canvas")},
		"static/app/assets/a.js":   {Data: []byte("a script")},
	}
	for _, c := range []struct {
		files       fs.FS
		path        string
		status      int
		body, cache string
	}{
		{without, "/", http.StatusOK, "make build", "no-cache"},
		{with, "/", http.StatusOK, "the canvas", "no-cache"},
		{with, "/assets/a.js", http.StatusOK, "a script", "immutable"},
		{with, "/assets", http.StatusNotFound, "", ""},
		{with, "/assets/gone.js", http.StatusNotFound, "", ""},
		{with, "/../absent/index.html", http.StatusNotFound, "", ""},
	} {
		w := httptest.NewRecorder()
		handler(c.files).ServeHTTP(w, httptest.NewRequest(http.MethodGet, c.path, nil))
		if w.Code != c.status || !strings.Contains(w.Body.String(), c.body) || !strings.Contains(w.Header().Get("Cache-Control"), c.cache) {
			t.Errorf("%s: got %d %v %q", c.path, w.Code, w.Header(), w.Body)
		}
	}
}
