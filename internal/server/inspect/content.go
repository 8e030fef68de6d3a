package inspect

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"path"
	"time"

	"penstock/component"
	"penstock/internal/provenance"
	"penstock/internal/server/rest"
)

// contentRoute sends content as a download, whatever its mime.type, so that no browser runs it.
func (s inspector) contentRoute(pattern, summary string, find func(*rest.Request) (*component.FlowFile, error)) rest.Route {
	return rest.Raw(pattern, rest.ReadData, summary, func(w http.ResponseWriter, r *rest.Request) error {
		f, err := find(r)
		if err != nil {
			return err
		}
		content, err := s.Repo().OpenKept(f.Content.Claim)
		if err != nil {
			return withStatus(err)
		}
		defer content.Close()
		name := path.Base(provenance.Text(cmp.Or(f.Get(component.AttrFilename), f.ID.String())))
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": shortened(name)}))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
		http.ServeContent(w, r.Request, "", time.Time{}, io.NewSectionReader(&checkedReader{content: content}, 0, f.Content.Size))
		return nil
	})
}

// checkedReader has the checksum verified if it is read through from the start. Damage then cuts the reply short.
type checkedReader struct {
	content io.Reader
	read    int64
}

func (c *checkedReader) ReadAt(p []byte, offset int64) (int, error) {
	if offset != c.read {
		return c.content.(io.ReaderAt).ReadAt(p, offset)
	}
	n, err := io.ReadFull(c.content, p)
	c.read += int64(n)
	return n, err
}
