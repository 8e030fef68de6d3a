package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"penstock/component"
	"penstock/connectors/internal/filesys"
)

// ListFile declares ListFile.
var ListFile = &component.Spec{
	Type:    "ListFile",
	NiFi:    origins["ListFile"],
	Summary: "Makes an empty FlowFile for each new or changed file of a directory, oldest first, for FetchFile to read.",
	Tags:    []string{"file", "source", "list"},
	Source:  true,
	Local:   true,
	Poll:    "1 min",
	Notes: []string{
		filesys.ListGuarantee,
		"A file that a program has open for writing is left until it is closed or, where the system cannot tell (see GetFile), until it has not changed for 5 seconds.",
		"Symbolic links are not followed. The data directory and PutFile's unfinished files are never listed.",
	},
	Properties: slices.Concat([]component.Property{
		{Key: "input_directory", Kind: component.Text, Required: true, Help: "The directory to list. It must exist."},
		{
			Key: "listing_strategy", Kind: component.Choice, Default: "entities", Choices: []string{"entities|timestamps|time-window", "none"},
			Help: fmt.Sprintf("With `none`, nothing is recorded: each run lists every file (the oldest %d) under a new `uuid`.", filesys.ListLimit),
		},
	}, filterProperties),
	Relationships: []component.Relationship{{Name: component.Success, Help: "A FlowFile for each file."}},
	Writes:        slices.Concat(fileAttributes, []component.WrittenAttribute{{Name: "file.size", Help: "Its size in bytes."}}),
	NewProcessor: func(config *component.Config) (component.Processor, error) {
		filter, err := newFilter(config)
		if err != nil {
			return nil, err
		}
		return &listFile{Listing: filesys.Listing{Filter: filter, Untracked: config.Text("listing_strategy") == "none"}}, nil
	},
}

type listFile struct {
	filesys.Listing
	disk
	localTree
}

// Offers lets FetchFile use the files that are listed.
func (l *listFile) Offers() []string { return []string{l.URL(l.Dir)} }

func (l *listFile) Start(env component.Env) (err error) {
	l.Env = env
	l.localTree, err = newLocalTree(env, l.Dir)
	return err
}

func (l *listFile) Process(_ context.Context, s component.Session) error {
	return l.List(s, l, l.describe)
}

func (l *listFile) describe(full, relative string) (v filesys.Version, attributes []component.Attribute, err error) {
	file, err := os.OpenFile(full, readFlags|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return v, nil, markOutage(err)
	}
	defer file.Close()
	info, ready, err := settled(file)
	if err != nil {
		return v, nil, markOutage(err)
	} else if !ready {
		return v, nil, filesys.ErrBusy
	}
	d, err := detailsOf(file)
	size := component.Attribute{Name: "file.size", Value: strconv.FormatInt(info.Size(), 10)}
	return versionOf(info, d.born), append(describe(l.Dir, relative, info, d), size), err
}

func (*listFile) VersionOf(path string, info fs.FileInfo) filesys.Version {
	return versionOf(info, birthOf(path))
}

func (*listFile) Gone(path string) bool {
	info, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && info.IsDir()
}

// versionOf includes the time of birth, as a new file often gets the inode of one just removed.
func versionOf(info fs.FileInfo, born time.Time) filesys.Version {
	v := filesys.Version{ID: info.Sys().(*syscall.Stat_t).Ino, Size: info.Size(), Modified: info.ModTime().UnixNano()}
	if !born.IsZero() {
		v.Born = born.UnixNano()
	}
	return v
}

func markOutage(err error) error {
	if isOutage(err) {
		return component.Outage(err)
	}
	return err
}
