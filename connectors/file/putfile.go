package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

// PutFile declares PutFile.
var PutFile = &component.Spec{
	Type:     "PutFile",
	NiFi:     origins["PutFile"],
	Summary:  "Writes each FlowFile to a file named by its filename attribute.",
	Tags:     []string{"file", "destination", "write"},
	External: true,
	Notes: []string{
		"Guarantee: exactly once, even if another program takes the file away. It is written under a name that starts with `.penstock-`, " +
			"synced, and then renamed. After a crash, leave such files alone: the next run finishes them.",
		filesys.RepeatNote,
		"A file stays inside the fixed part of `directory` (the whole directories before its first `${}`), whatever the attributes or symbolic links say.",
		"A full or read-only disk, or a fixed directory that may not be written, is an outage: the FlowFiles stay queued. A subdirectory that may not be written fails its FlowFiles.",
	},
	Properties: []component.Property{
		{Key: "directory", Kind: component.Expression, Required: true, Help: "Where to write."},
		filesys.ConflictProperty,
		{Key: "create_missing_directories", Kind: component.Bool, Default: "true", Help: "If false, a missing directory fails the FlowFile."},
		{Key: "maximum_file_count", Kind: component.Count, Help: "Fail a FlowFile whose directory already has this many files."},
		{
			Key: "permissions", Kind: component.Expression, Check: component.IfConstant(filesys.ParsePermissions),
			Help: "The file's permissions, as `rw-r-----` or `640`. New directories get them too, with `x` added.",
		},
		{Key: "owner", Kind: component.Expression, Help: "The file's owner, by name or number."},
		{Key: "group", Kind: component.Expression, Help: "The file's group, by name or number."},
		{
			Key: "last_modified_time", Kind: component.Expression, Check: component.IfConstant(filesys.ParseTime),
			Help: "The file's time, as `2024-01-31T09:30:00+0000`.",
		},
	},
	Relationships: []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles that are on disk under their name."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles that could not be written, with the cause in `error.message`."},
	},
	NewProcessor: newPutFile,
}

// syncers is how many files are synced at once, which lets the file system share its journal commits.
const syncers = 16

type putFile struct {
	disk
	place    *filesys.Place
	conflict string
	create   bool
	maxFiles int

	permissions, owner, group, modified *component.Template
	log                                 *slog.Logger
}

func newPutFile(config *component.Config) (_ component.Processor, err error) {
	p := &putFile{
		conflict: config.Text(filesys.ConflictProperty.Key),
		create:   config.Bool("create_missing_directories"), maxFiles: config.Count("maximum_file_count"),
		permissions: config.Template("permissions"), owner: config.Template("owner"),
		group: config.Template("group"), modified: config.Template("last_modified_time"),
	}
	p.place, err = filesys.NewPlace(&p.disk, config, "directory")
	return p, err
}

func (p *putFile) Start(env component.Env) error {
	p.log = env.Log
	return p.start(env)
}

func (p *putFile) Process(ctx context.Context, s component.Session) error {
	batch := s.Take(filesys.PutBatch)
	if len(batch) == 0 {
		return nil
	}
	d := filesys.Delivery[metadata]{To: p, Place: p.place, Conflict: p.conflict, Writers: syncers, Session: s, Log: p.log}
	if p.maxFiles > 0 {
		d.Admit = func(dir filesys.Directory[metadata]) error { return dir.(*directory).admit(p.maxFiles) }
	}
	return d.Run(ctx, batch)
}

func (p *putFile) OpenDirectory(relative string, m metadata) (filesys.Directory[metadata], error) {
	base := p.place.Base
	dir, err := openDirectory(base, relative)
	switch {
	case errors.Is(err, fs.ErrNotExist) && p.create:
		dir, err = createDirectory(base, relative, m)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("directory %s does not exist; create it, or set create_missing_directories", filepath.Join(base, relative))
	}
	if err == nil {
		dir.batched = true
	}
	return dir, err
}

// Explain names the directory, which errors from inside it leave out.
func (p *putFile) Explain(dir string, err error) error {
	if errors.As(err, new(syscall.Errno)) {
		err = fmt.Errorf("writing in %s: %w", dir, err)
	}
	if isOutage(err) || errors.Is(err, syscall.EACCES) && p.isFixed(dir) {
		return component.Outage(err)
	}
	return err
}

// isFixed reports whether a refusal at path is the fixed directory's, and so would meet every FlowFile.
func (p *putFile) isFixed(path string) bool {
	_, err := os.Stat(p.place.Base + "/.")
	return path == p.place.Base || err != nil
}

// metadata is what to set on a file. An id of -1 is left as it is.
type metadata struct {
	mode         fs.FileMode
	hasMode      bool
	owner, group int
	modified     time.Time
}

func (p *putFile) Metadata(f *component.FlowFile) (m metadata, err error) {
	m.owner, m.group = -1, -1
	set := func(key string, template *component.Template, parse func(string) error) {
		err = cmp.Or(err, filesys.ParseSetting(f, key, template, parse))
	}
	set("permissions", p.permissions, func(text string) (err error) {
		m.mode, err = filesys.ParsePermissions(text)
		m.hasMode = true
		return err
	})
	set("owner", p.owner, func(text string) (err error) {
		if owner, err := user.Lookup(text); err == nil {
			text = owner.Uid
		}
		m.owner, err = parseID(text)
		return err
	})
	set("group", p.group, func(text string) (err error) {
		if group, err := user.LookupGroup(text); err == nil {
			text = group.Gid
		}
		m.group, err = parseID(text)
		return err
	})
	set("last_modified_time", p.modified, func(text string) (err error) {
		m.modified, err = filesys.ParseTime(text)
		return err
	})
	return m, err
}

func parseID(text string) (int, error) {
	id, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%q is not known on this machine", text)
	}
	return int(id), nil
}
