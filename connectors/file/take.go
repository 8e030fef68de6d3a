package file

import (
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"penstock/component"
	"penstock/component/steady"
	"penstock/connectors/internal/filesys"
)

var (
	// quietPeriod stands in for "closed" where the system cannot tell.
	quietPeriod = 5 * time.Second
	// removalPeriod is how long such a file must rest before it is removed, as its writer may only have paused.
	removalPeriod = 5 * time.Minute
	// probe is a variable so that tests can play a system that cannot tell.
	probe = steady.WritersOf
)

// readFlags keep a named pipe from blocking whoever opens it.
const readFlags = os.O_RDONLY | syscall.O_NONBLOCK

// linkSize is where a file is worth a segment of its own.
const linkSize = 4 << 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// version is how much of which file has been taken. It is stored under the
// file's path from the commit of its FlowFile until the file is gone.
type version struct {
	Inode    uint64 `json:"inode"`
	Born     int64  `json:"born,omitempty"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	Changed  int64  `json:"changed"`
	Checksum uint32 `json:"checksum"`
}

func (v *version) describes(info fs.FileInfo) bool {
	return v.Size == info.Size() && v.Modified == info.ModTime().UnixNano() && v.Inode == info.Sys().(*syscall.Stat_t).Ino
}

func storedVersion(s component.Session, path string) (v version) {
	_ = json.Unmarshal(s.State(path), &v) // with none stored, the zero version matches no file
	return v
}

// source is an open input file.
type source struct {
	name    string
	file    *os.File
	version version
	// next is the version once the step under way is committed.
	next    version
	removed time.Time
	// growing is set when a removed file is being written, or has been.
	growing bool
	// detach is set while the repository has a name for the file too.
	detach func() error
}

func (g *getFile) isTaken(s component.Session, name string, info fs.FileInfo) bool {
	path := filepath.Join(g.dir, name)
	if !g.keep && time.Now().After(g.leftUntil[path]) {
		return false
	}
	v := storedVersion(s, path)
	return v.describes(info) && v.Changed == steady.ChangeTime(info)
}

// forgetVanished drops the records of files that are gone.
func (g *getFile) forgetVanished(s component.Session) {
	synced := map[string]bool{}
	s.EachState(func(path string, _ []byte) {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			if dir := filepath.Dir(path); !synced[dir] {
				_ = syncDirectory(dir) // it may be gone too
				synced[dir] = true
			}
			s.SetState(path, nil)
			delete(g.leftUntil, path)
		}
	})
}

// take brings in a listed file, if it is ready, and returns how many bytes that was.
func (g *getFile) take(ctx context.Context, s component.Session, name string) (int64, error) {
	file, err := g.root.OpenFile(name, readFlags, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, nil
	case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE):
		return 0, component.Outage(err)
	case err != nil:
		return 0, err
	}
	src := &source{name: name, file: file, version: storedVersion(s, filepath.Join(g.dir, name))}
	size, ready, err := g.read(ctx, s, src)
	if err != nil || !ready {
		if err == nil {
			g.unready = append(g.unready, name)
		}
		_ = file.Close()
		return 0, err
	}
	filesys.Remember(s, filepath.Join(g.dir, name), src.next)
	g.taken = append(g.taken, src)
	return size, nil
}

// settled returns the file's state, and whether nobody seems to be writing it.
func settled(file *os.File) (fs.FileInfo, bool, error) {
	state := probe(file)
	info, err := file.Stat()
	if err != nil {
		return nil, false, err
	}
	return info, state == steady.NoWriter || state == steady.WritersUnknown && time.Since(info.ModTime()).Abs() >= quietPeriod, nil
}

// read makes a FlowFile of what has not been taken from src yet, and sets src.next.
func (g *getFile) read(ctx context.Context, s component.Session, src *source) (size int64, ready bool, err error) {
	info, ready, err := settled(src.file)
	if err != nil || !ready {
		return 0, false, err
	}
	if !info.Mode().IsRegular() {
		return 0, false, errors.New("it is not a regular file")
	}
	d, err := detailsOf(src.file)
	if err != nil {
		return 0, false, err
	}
	src.next = version{Inode: d.inode, Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: steady.ChangeTime(info)}
	if !d.born.IsZero() {
		src.next.Born = d.born.UnixNano()
	}
	offset, known := g.alreadyTaken(src)
	if known && offset == info.Size() {
		src.next.Checksum = src.version.Checksum
		return 0, true, nil
	}

	content, ready, err := g.store(ctx, s, src, offset, links(info))
	if err != nil || !ready {
		return 0, false, err
	}
	if src.next.Checksum = content.Checksum; offset > 0 {
		src.next.Checksum = g.checksum(src.file, info.Size())
	}
	f := s.Create()
	f.Content, f.Attributes = content, (*component.Attributes)(nil).With(describe(g.dir, src.name, info, d))
	f.Event = component.Event{Kind: component.EventReceive, Detail: fileURL(filepath.Join(g.dir, src.name))}
	s.Transfer(f, component.Success)
	return content.Size, true, nil
}

func links(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Nlink) }

// store makes content of src from offset on, and reports false if the file changed meanwhile.
func (g *getFile) store(ctx context.Context, s component.Session, src *source, offset int64, names int) (content component.Content, unchanged bool, err error) {
	size, path := src.next.Size-offset, filepath.Join(g.dir, src.name)
	stillAsListed := func() (fs.FileInfo, bool) {
		info, ready, err := settled(src.file)
		return info, err == nil && ready && src.next.describes(info)
	}
	// Once its one name is removed, a closed file can never change, so it need not be copied.
	if size >= linkSize && offset == 0 && names == 1 && !g.keep && src.removed.IsZero() &&
		probe(src.file) == steady.NoWriter && unix.Access(filepath.Dir(path), unix.W_OK) == nil {
		if content, detach, linked := s.Link(path); linked {
			src.detach = detach
			info, unchanged := stillAsListed()
			return content, unchanged && links(info) == 2 && content.Size == size, nil
		}
	}
	out := s.NewContent()
	copied, err := filesys.Copy(ctx, out, io.NewSectionReader(src.file, offset, size))
	if _, unchanged = stillAsListed(); err != nil || !unchanged || copied != size {
		out.Discard()
		return content, false, err
	}
	content, err = out.Finish()
	return content, true, err
}

// alreadyTaken returns how much of the file, as it is now, is in the flow.
func (g *getFile) alreadyTaken(src *source) (size int64, known bool) {
	old, now := src.version, src.next
	if old.Inode != now.Inode || old.Born != now.Born || old.Size > now.Size {
		return 0, false
	}
	// A copy that keeps times can overwrite a file and leave only its change time different.
	if old.Size == now.Size && old.Modified == now.Modified && (old.Changed == now.Changed || g.checksum(src.file, old.Size) == old.Checksum) {
		return old.Size, true
	}
	// With no birth time, only a file still open is surely not a new one in a reused inode.
	if g.keep || now.Born == 0 && src.removed.IsZero() || g.checksum(src.file, old.Size) != old.Checksum {
		return 0, false
	}
	return old.Size, true
}

// checksum gives a wrong sum if the file cannot be read, which at worst has it taken whole again.
func (g *getFile) checksum(file *os.File, size int64) uint32 {
	sum := crc32.New(castagnoli)
	_, _ = filesys.Copy(context.Background(), sum, io.NewSectionReader(file, 0, size))
	return sum.Sum32()
}

// describe returns the fileAttributes of the file at name below dir.
func describe(dir, name string, info fs.FileInfo, d details) []component.Attribute {
	attributes := []component.Attribute{
		{Name: component.AttrFilename, Value: filepath.Base(name)},
		{Name: "path", Value: filepath.Dir(name) + "/"},
		{Name: "absolute.path", Value: filepath.Dir(filepath.Join(dir, name)) + "/"},
		{Name: "file.lastModifiedTime", Value: info.ModTime().Format(filesys.TimeLayout)},
		{Name: "file.lastAccessTime", Value: d.accessed.Format(filesys.TimeLayout)},
		{Name: "file.owner", Value: nameOf(d.owner, false)},
		{Name: "file.group", Value: nameOf(d.group, true)},
		{Name: "file.permissions", Value: filesys.FormatPermissions(info.Mode())},
	}
	if !d.born.IsZero() {
		attributes = append(attributes, component.Attribute{Name: "file.creationTime", Value: d.born.Format(filesys.TimeLayout)})
	}
	return attributes
}
