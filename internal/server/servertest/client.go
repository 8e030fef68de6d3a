package servertest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"penstock/internal/server/rest"
)

// Client calls the API as one user. Paths are below /nifi-api, unless they are whole URLs.
// A body is nil, text or bytes to send as they are, a url.Values, or a value to send as JSON.
type Client struct {
	HTTP  *http.Client
	Token string

	t   testing.TB
	url string
}

// NewClient calls the service at a URL, with no token yet.
func NewClient(t testing.TB, url string) *Client {
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{HTTP: &http.Client{Transport: &http.Transport{}, CheckRedirect: stay}, t: t, url: url}
}

// Reply is a whole answer.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	t    testing.TB
	call string
}

// Open leaves the body of the answer to be read and closed. Headers are names and values in turn.
func (c *Client) Open(method, path string, body any, headers ...string) *http.Response {
	c.t.Helper()
	if strings.HasPrefix(path, "/") {
		path = c.url + rest.Prefix + path
	}
	var data []byte
	var err error
	contentType := "application/json"
	switch body := body.(type) {
	case nil:
	case string:
		data = []byte(body)
	case []byte:
		data = body
	case url.Values:
		data, contentType = []byte(body.Encode()), "application/x-www-form-urlencoded"
	default:
		if data, err = json.Marshal(body); err != nil {
			c.t.Fatal(err)
		}
	}
	request, err := http.NewRequest(method, path, bytes.NewReader(data))
	if err != nil {
		c.t.Fatal(err)
	}
	if request.Header.Set("Content-Type", contentType); c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	return response
}

// Do accepts any status.
func (c *Client) Do(method, path string, body any, headers ...string) *Reply {
	c.t.Helper()
	response := c.Open(method, path, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	return &Reply{response.StatusCode, response.Header, string(text), c.t, method + " " + path}
}

func (c *Client) succeed(method, path string, body any) *Reply {
	c.t.Helper()
	reply := c.Do(method, path, body)
	if reply.Status/100 != 2 {
		reply.Expect(http.StatusOK)
	}
	return reply
}

// Get fails the test unless the status is 2xx.
func (c *Client) Get(path string) *Reply { c.t.Helper(); return c.succeed(http.MethodGet, path, nil) }

// Post is like Get.
func (c *Client) Post(path string, body any) *Reply {
	c.t.Helper()
	return c.succeed(http.MethodPost, path, body)
}

// Put is like Get.
func (c *Client) Put(path string, body any) *Reply {
	c.t.Helper()
	return c.succeed(http.MethodPut, path, body)
}

// Delete is like Get.
func (c *Client) Delete(path string) *Reply {
	c.t.Helper()
	return c.succeed(http.MethodDelete, path, nil)
}

// Expect fails the test unless the reply has the status, and each of the texts in its body.
func (r *Reply) Expect(status int, texts ...string) *Reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: got %d, want %d: %s", r.call, r.Status, status, r.Body)
	}
	for _, text := range texts {
		if !strings.Contains(r.Body, text) {
			r.t.Fatalf("%s: no %q in %s", r.call, text, r.Body)
		}
	}
	return r
}

// Into decodes the body.
func (r *Reply) Into(value any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Body), value); err != nil {
		r.t.Fatalf("%s: %v in %s", r.call, err, r.Body)
	}
}

// At returns what a path like "component.relationships.0.name" leads to, or nil. A last step "#" counts a list.
func (r *Reply) At(path string) (value any) {
	r.t.Helper()
	r.Into(&value)
	for step := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		} else if value = object[step]; step == "#" {
			value = len(list)
		}
	}
	return value
}

// Text is At as text: a string as it is, anything else as JSON.
func (r *Reply) Text(path string) string {
	r.t.Helper()
	value := r.At(path)
	if text, is := value.(string); is {
		return text
	}
	text, _ := json.Marshal(value) // it came from JSON
	return string(text)
}
