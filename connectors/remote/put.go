package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

const reject = "reject"

var ownerProperties = []component.Property{
	{Key: "permissions", Kind: component.Expression, Check: component.IfConstant(filesys.ParsePermissions), Help: "The file's permissions, as `rw-r-----` or `640`."},
	{Key: "remote_owner", Kind: component.Expression, Check: component.IfConstant(parseID), Help: "The number of the file's owner."},
	{Key: "remote_group", Kind: component.Expression, Check: component.IfConstant(parseID), Help: "The number of the file's group."},
}

func putSpec(p *protocol) *component.Spec {
	properties := []component.Property{
		{Key: "remote_path", Kind: component.Expression, Default: ".", Help: "The directory to write in. A relative path starts where the login does."},
		{Key: "create_directory", Kind: component.Bool, Default: "false", Help: "Make directories that are missing."},
		{
			Key: "conflict_resolution", Kind: component.Choice, Default: filesys.Fail,
			Choices: []string{filesys.Fail + "|NONE", reject, filesys.Replace, filesys.Ignore, filesys.Number},
			Help: "When the name is taken: send the FlowFile to failure or to reject, replace the file, send it to success unwritten, with a warning, " +
				"or put `1.`, `2.` and so on before the name.",
		},
		{Key: "reject_zero_byte_files", Kind: component.Bool, Default: "true", Help: "Send empty FlowFiles to reject."},
		{
			Key: "dot_rename", Kind: component.Bool, Default: "true",
			Help: "If false, write under the final name, for a server that allows no renaming. Others may then see part of a file, and after a crash it may be written twice.",
		},
		{Key: "batch_size", Kind: component.Count, Default: strconv.Itoa(filesys.PutBatch), Help: "The most files to write in one step."},
		{Key: "last_modified_time", Kind: component.Expression, Check: component.IfConstant(filesys.ParseTime), Help: "The file's time, as `2024-01-31T09:30:00+0000`."},
	}
	if p.owners {
		properties = slices.Concat(properties, ownerProperties)
	}
	return &component.Spec{
		Type:     "Put" + p.name,
		NiFi:     p.origin("Put", nifiPut),
		Summary:  fmt.Sprintf("Writes each FlowFile to a file on an %s server, named by its filename attribute.", p.name),
		Tags:     []string{p.scheme, "remote", "destination", "write"},
		External: true,
		Notes: []string{
			"Guarantee: exactly once, even if another program takes the file away. It is written under a name that starts with `.penstock-`, " +
				"and then renamed. Leave such files alone: after a crash, the next run finishes them.",
			filesys.RepeatNote,
			"A file stays inside the fixed part of `remote_path` (the whole directories before its first `${}`).",
			"A server that is down or full, a refused login, and a fixed directory that may not be written are outages: the FlowFiles stay queued.",
			p.note,
		},
		Properties: p.allProperties(properties),
		Relationships: []component.Relationship{
			{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles that are on the server, with their name there in `filename`."},
			{Name: reject, Unrouted: component.Parks, Help: "FlowFiles that `conflict_resolution` or `reject_zero_byte_files` turns away."},
			{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles that could not be written, with the cause in `error.message`."},
		},
		NewProcessor: func(config *component.Config) (component.Processor, error) { return newPutter(p, config) },
	}
}

type putter struct {
	*server
	config   *component.Config
	place    *filesys.Place
	conflict string
	inPlace  bool
	log      *slog.Logger
}

func newPutter(protocol *protocol, config *component.Config) (_ component.Processor, err error) {
	p := &putter{config: config, conflict: config.Text("conflict_resolution"), inPlace: !config.Bool("dot_rename")}
	if p.inPlace && p.conflict == filesys.Number {
		return nil, component.Invalid("conflict_resolution", "cannot be rename if dot_rename is false")
	}
	if p.server, err = newServer(protocol, config); err != nil {
		return nil, err
	}
	p.place, err = filesys.NewPlace(p.server, config, "remote_path")
	return p, err
}

func (p *putter) Start(env component.Env) error {
	p.log = env.Log
	return nil
}

func (p *putter) Process(ctx context.Context, s component.Session) error {
	batch := slices.DeleteFunc(slices.Clone(s.Take(p.config.Count("batch_size"))), func(f *component.FlowFile) bool {
		empty := f.Content.Size == 0 && p.config.Bool("reject_zero_byte_files")
		if empty {
			filesys.Divert(s, f, reject, errors.New("it is empty; set reject_zero_byte_files to false to write such files"))
		}
		return empty
	})
	if len(batch) == 0 {
		return nil
	}
	d := filesys.Delivery[metadata]{Place: p.place, Conflict: p.conflict, Writers: p.atOnce, KeepStaged: true, Attempts: true, Session: s, Log: p.log}
	if d.InPlace = p.inPlace; p.inPlace {
		d.Writers = 1
	}
	d.Taken = func(f *component.FlowFile, cause error) {
		if p.conflict == reject {
			filesys.Divert(s, f, reject, cause)
		} else {
			s.Fail(f, fmt.Errorf("%w; give the FlowFile another filename, or set conflict_resolution", cause))
		}
	}
	return p.during(ctx, func(l *link) error {
		d.To = upload{p, l}
		return d.Run(ctx, batch)
	})
}

// metadata is what to set on a file. What is nil or zero is left to the server.
type metadata struct {
	mode         *fs.FileMode
	owner, group *uint32
	modified     time.Time
}

func (p *putter) Metadata(f *component.FlowFile) (m metadata, err error) {
	set := func(key string, parse func(string) error) {
		err = cmp.Or(err, filesys.ParseSetting(f, key, p.config.Template(key), parse))
	}
	set("last_modified_time", func(text string) (err error) {
		m.modified, err = filesys.ParseTime(text)
		return err
	})
	if p.owners {
		set("permissions", func(text string) error {
			mode, err := filesys.ParsePermissions(text)
			m.mode = &mode
			return err
		})
		set("remote_owner", func(text string) (err error) { m.owner, err = parseID(text); return err })
		set("remote_group", func(text string) (err error) { m.group, err = parseID(text); return err })
	}
	return m, err
}

func parseID(text string) (*uint32, error) {
	id, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return nil, fmt.Errorf("%q is not a number; SFTP knows users and groups by no name", text)
	}
	return new(uint32(id)), nil
}

// upload is the destination of one step.
type upload struct {
	*putter
	link *link
}

func (u upload) OpenDirectory(relative string, _ metadata) (filesys.Directory[metadata], error) {
	d := &directory{upload: u, path: path.Join(u.place.Base, relative)}
	if err := u.link.refuseLinks(u.place.Base, relative); err != nil {
		return nil, err
	}
	if u.config.Bool("create_directory") {
		return d, u.link.makeDirectories(d.path)
	}
	err := u.link.checkDirectory(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; create the directory, or set create_directory", err)
	}
	return d, err
}

// Explain takes a refusal for an outage if it is the fixed directory's, and so would meet every FlowFile.
func (u upload) Explain(dir string, err error) error {
	if !isRefusal(err) {
		return err
	}
	if err = fmt.Errorf("writing in %s: %w", dir, err); errors.Is(err, fs.ErrPermission) && dir == u.place.Base {
		return u.outage(err)
	}
	return err
}

// ofOneFile keeps a refusal that may be due to a FlowFile's name or settings from holding up all others.
func ofOneFile(action string, err error) error {
	var r refusal
	if !errors.As(err, &r) {
		return err
	}
	if r.message = action + ": " + r.message; errors.Is(r.kind, fs.ErrPermission) {
		r.kind = nil
	}
	return r
}

type directory struct {
	upload
	path    string
	renamed bool
}

func (d *directory) Identity() string    { return d.URL(d.path) }
func (d *directory) Close()              {}
func (d *directory) Discard(name string) { _ = d.link.remove(path.Join(d.path, name)) }

func (d *directory) Lstat(name string) (fs.FileInfo, error) {
	if d.inPlace && d.conflict == filesys.Replace {
		// The answer would change nothing, and a server that takes only uploads refuses the question.
		return nil, fs.ErrNotExist
	}
	return d.link.stat(path.Join(d.path, name))
}

func (d *directory) Rename(from, to string, replace bool) error {
	d.renamed = true
	return ofOneFile("renaming to "+to, d.link.rename(path.Join(d.path, from), path.Join(d.path, to), replace))
}

func (d *directory) Sync() error {
	if !d.renamed {
		return nil
	}
	return d.link.judge(d.link.client.syncDirectory(d.link.onServer(d.path)))
}

func (d *directory) Describe(f *component.FlowFile, name string) {
	if sub, given := path.Split(f.Get(component.AttrFilename)); given != name {
		f.Set(component.AttrFilename, sub+name)
	}
}

func (d *directory) Read(ctx context.Context, name string, out io.Writer) error {
	file, err := d.link.Open(filesys.Path{Base: d.path, Name: name})
	if err == nil {
		defer file.Close()
		_, err = filesys.Copy(ctx, out, file)
	}
	return err
}

// contentReader tells trouble with the content from trouble with the server.
type contentReader struct {
	io.Reader
	size int64
	err  error
}

func (r *contentReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	r.size, r.err = r.size+int64(n), cmp.Or(r.err, filesys.IgnoreEOF(err))
	return n, err
}

func (d *directory) Write(_ context.Context, name string, content io.Reader, m metadata) error {
	l, in, full := d.link, &contentReader{Reader: content}, path.Join(d.path, name)
	err := l.client.write(l.onServer(full), in, m)
	if in.err != nil {
		return in.err
	}
	staged := strings.HasPrefix(name, filesys.StagingPrefix)
	if err = l.judge(err); err != nil && !staged {
		return ofOneFile("creating "+name, err)
	} else if err != nil {
		return err
	}
	// The size shows an upload that was cut short. It also proves that the server admits to a staged file, whose absence will mean that it was delivered.
	switch info, err := l.stat(full); {
	case isRefusal(err) && !staged:
		return nil
	case isRefusal(err):
		return fmt.Errorf("%s cannot be found after it was written (%s); if the server hides or takes away uploads, set dot_rename to false", full, err.Error())
	case err != nil:
		return err
	case info.Size() != in.size:
		return l.outage(fmt.Errorf("%s has %d of the %d bytes that were sent", full, info.Size(), in.size))
	}
	return nil
}
