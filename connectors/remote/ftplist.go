package remote

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/jlaffaye/ftp"

	"penstock/connectors/internal/filesys"
)

// detailCache has, by directory and name, the exact size and time behind a line of a listing, which gives only the minute.
type detailCache map[string]map[string]*detail

type detail struct {
	line        ftp.Entry
	info        fs.FileInfo
	seen, asked time.Time
}

// holds reports whether the answer was had after the line's minute was over, so that any later write changes the line.
// It is asked again now and then, for a file that was replaced and given an old time.
func (d *detail) holds() bool {
	return !d.line.Time.IsZero() && d.asked.Sub(d.seen) > time.Minute && time.Since(d.asked) < time.Hour
}

// ftpEntry asks for its details only if they are wanted.
type ftpEntry struct {
	*detail
	client *ftpClient
	dir    string
	// rechecks is how many more times the directory may be listed to explain a missing file.
	rechecks *int
}

func (e ftpEntry) Name() string { return e.line.Name }
func (e ftpEntry) IsDir() bool  { return e.line.Type == ftp.EntryTypeFolder }

func (e ftpEntry) Type() fs.FileMode {
	return map[ftp.EntryType]fs.FileMode{ftp.EntryTypeFolder: fs.ModeDir, ftp.EntryTypeLink: fs.ModeSymlink}[e.line.Type]
}

func (e ftpEntry) Info() (fs.FileInfo, error) {
	if !e.holds() {
		asked := time.Now()
		info, err := e.client.stat(path.Join(e.dir, e.line.Name))
		if errors.Is(err, fs.ErrNotExist) {
			err = e.explainMissing(err)
		}
		if err != nil {
			return nil, err
		}
		e.info, e.asked = info, asked
	}
	return e.info, nil
}

// explainMissing tells a file that has just gone from one that the server will not tell of, which would be missed without a word.
func (e ftpEntry) explainMissing(missing error) error {
	if *e.rechecks--; *e.rechecks < 0 {
		return missing
	}
	lines, err := e.client.lines(e.dir)
	if slices.ContainsFunc(lines, func(line *ftp.Entry) bool { return line.Name == e.line.Name }) {
		return refusal{message: "it is listed, but when asked for its size and time " + missing.Error() + "; check its permissions, and that its name has no line break"}
	}
	return cmp.Or(ignoreRefusal(err), missing)
}

// lines enters the directory first, since servers take an argument of LIST for a pattern or for options, and list nothing if it is missing.
func (c *ftpClient) lines(dir string) ([]*ftp.Entry, error) {
	if err := c.conn.ChangeDir(dir); err != nil {
		return nil, ftpAnswer(err, nil)
	}
	lines, err := c.conn.List("")
	if err != nil {
		return nil, ftpAnswer(err, nil)
	}
	// The library drops the lines that it cannot read. Some servers refuse NLST in an empty directory.
	names, err := c.conn.NameList("")
	if err := ignoreRefusal(ftpAnswer(err, nil)); err != nil {
		return nil, err
	}
	for _, name := range names {
		lines = append(lines, &ftp.Entry{Name: strings.TrimPrefix(name, "./")})
	}
	return lines, nil
}

func (c *ftpClient) list(dir string) ([]fs.DirEntry, error) {
	if !c.conn.IsGetTimeSupported() {
		return nil, errNoTimes
	}
	lines, err := c.lines(dir)
	if err != nil {
		return nil, err
	}
	var entries []fs.DirEntry
	details, rechecks := map[string]*detail{}, 5
	for _, line := range lines {
		if details[line.Name] != nil {
			continue
		}
		d := c.details[dir][line.Name]
		if d == nil || d.line != *line {
			d = &detail{line: *line, seen: time.Now()}
		}
		details[line.Name], entries = d, append(entries, ftpEntry{d, c, dir, &rechecks})
	}
	if len(c.details) > filesys.ListLimit {
		clear(c.details)
	}
	c.details[dir] = details
	return entries, nil
}
