package hdfs

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

// PutHDFS declares PutHDFS.
var PutHDFS = &component.Spec{
	Type:     "PutHDFS",
	NiFi:     origins["PutHDFS"],
	Summary:  "Writes each FlowFile to a file in HDFS named by its filename attribute.",
	Tags:     []string{"hdfs", "hadoop", "destination", "write"},
	External: true,
	Notes: []string{
		"Guarantee: exactly once, even if another program takes the file away. It is written under a name that starts with `.penstock-`, " +
			"each block is synced on its DataNodes, and it is closed and then renamed. After a crash, leave such files alone: the next run finishes them.",
		filesys.RepeatNote,
		"A file stays inside the fixed part of `directory` (the whole directories before its first `${}`). Missing directories are made.",
		"A cluster that is down, in safe mode or full, an exhausted quota, and a fixed directory that may not be written are outages: the FlowFiles stay queued.",
		clusterNote,
	},
	Properties: slices.Concat([]component.Property{
		{Key: "directory", Kind: component.Expression, Required: true, Help: "Where to write."},
		filesys.ConflictProperty,
	}, clusterProperties, []component.Property{
		{Key: "block_size", Kind: component.Size, Help: "A multiple of 512 bytes. By default `dfs.blocksize`, or else the NameNode's."},
		{Key: "replication", Kind: component.Count, Help: "How many copies to keep. By default `dfs.replication`, or else the NameNode's."},
		{Key: "permissions_umask", Kind: component.Text, Help: "The permissions to withhold from new files and directories, in octal. By default `fs.permissions.umask-mode`, or else `022`."},
		{Key: "remote_owner", Kind: component.Expression, Help: "The file's owner. Only a superuser may set it."},
		{Key: "remote_group", Kind: component.Expression, Help: "The file's group."},
	}),
	Relationships: []component.Relationship{
		{Name: component.Success, Unrouted: component.Ends, Help: "FlowFiles that are in HDFS under their name."},
		{Name: component.Failure, Unrouted: component.Parks, Help: "FlowFiles that could not be written, with the cause in `error.message`."},
	},
	Writes: []component.WrittenAttribute{
		{Name: "absolute.hdfs.path", Help: "The file's directory."},
		urlAttribute,
		{Name: "target.dir.created", Help: "`true` if the directory was made for this FlowFile."},
	},
	NewProcessor: newPutHDFS,
}

type putHDFS struct {
	*cluster
	place        *filesys.Place
	conflict     string
	owner, group *component.Template
	// Zero leaves these to the NameNode.
	blockSize   int64
	replication int
	log         *slog.Logger
}

func newPutHDFS(config *component.Config) (_ component.Processor, err error) {
	p := &putHDFS{
		conflict: config.Text(filesys.ConflictProperty.Key), owner: config.Template("remote_owner"), group: config.Template("remote_group"),
		blockSize: config.Size("block_size"), replication: config.Count("replication"),
	}
	fixed, _ := config.Template("directory").Prefix()
	if p.cluster, err = newCluster(config, fixed); err != nil {
		return nil, err
	}
	if err := p.readLayout(config); err != nil {
		return nil, err
	}
	p.place, err = filesys.NewPlace(p.cluster, config, "directory")
	return p, err
}

func (p *putHDFS) readLayout(config *component.Config) (err error) {
	if config.Has("permissions_umask") {
		if p.umask, err = parseUmask(config.Text("permissions_umask")); err != nil {
			return component.Invalid("permissions_umask", "%w", err)
		}
	}
	size, err := p.number("dfs.blocksize")
	if p.blockSize = cmp.Or(p.blockSize, size); err != nil {
		return err
	} else if p.blockSize%512 != 0 {
		return component.Invalid("block_size", "%d is not a multiple of 512 bytes", p.blockSize)
	}
	copies, err := p.number("dfs.replication")
	p.replication = cmp.Or(p.replication, int(copies))
	return err
}

// number reads a setting such as 3 or 128m, and gives 0 for none.
func (c *cluster) number(name string) (int64, error) {
	text, shift := strings.ToLower(cmp.Or(c.conf[name], "0")), 0
	if unit := strings.IndexByte("kmgt", text[len(text)-1]); unit >= 0 {
		text, shift = text[:len(text)-1], 10*(unit+1)
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 || n > math.MaxInt64>>shift {
		return 0, component.Invalid(resourcesKey, "%s is %q, which is not a number such as 3 or 128m", name, c.conf[name])
	}
	return n << shift, nil
}

func parseUmask(text string) (fs.FileMode, error) {
	mask, err := strconv.ParseUint(text, 8, 9)
	if err != nil {
		return 0, fmt.Errorf("%q is not an octal umask such as 022", text)
	}
	return fs.FileMode(mask), nil
}

func (p *putHDFS) Start(env component.Env) error {
	p.log = env.Log
	return nil
}

func (p *putHDFS) Process(ctx context.Context, s component.Session) error {
	batch := s.Take(filesys.PutBatch)
	if len(batch) == 0 {
		return nil
	}
	u := &upload{putHDFS: p, links: p.newLinks(ctx)}
	defer u.close()
	d := filesys.Delivery[ownership]{To: u, Place: p.place, Conflict: p.conflict, Writers: atOnce, KeepStaged: true, Session: s, Log: p.log}
	return d.Run(ctx, batch)
}

// ownership leaves as it is what is empty.
type ownership struct{ owner, group string }

func (p *putHDFS) Metadata(f *component.FlowFile) (o ownership, err error) {
	if p.owner != nil {
		if o.owner, err = p.owner.Render(f); err != nil {
			return o, fmt.Errorf("remote_owner: %w", err)
		}
	}
	if p.group != nil {
		if o.group, err = p.group.Render(f); err != nil {
			return o, fmt.Errorf("remote_group: %w", err)
		}
	}
	return o, nil
}
