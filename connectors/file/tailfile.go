package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"penstock/component"
	"penstock/connectors/internal/filesys"
	"penstock/internal/lang/pattern"
)

const (
	singleFile, multipleFiles               = "Single file", "Multiple files"
	startOfTime, startOfFile, startAtTheEnd = "Beginning of Time", "Beginning of File", "Current Time"

	// startedKey is no path, as those are absolute. Its value says which files the first step was for.
	startedKey = "started"
)

// TailFile declares TailFile.
var TailFile = &component.Spec{
	Type:    "TailFile",
	NiFi:    origins["TailFile"],
	Summary: "Follows growing files, such as logs, and makes a FlowFile of the whole lines that were added.",
	Tags:    []string{"file", "source", "log", "tail"},
	Source:  true,
	Local:   true,
	Poll:    "1 sec",
	Notes: []string{
		"Guarantee: each byte exactly once, for as long as it is in the file or in a rotated one beside it. The position is committed with the FlowFile. " +
			"Files are known by their content, so rotation may be by rename or by copy and truncate, with or without gzip, also while Penstock is stopped.",
		"A line is taken when its newline is written. The end of a rotated file is taken without one, once nobody is writing it. " +
			"Lines that are still added to a rotated file are taken too, and may then follow newer ones.",
		"What a program writes between a copy and the truncation is in neither file, and no reader can be sure to get it; rotation by rename has no such gap. " +
			"The NUL bytes that start a truncated file whose writer does not append are passed over.",
	},
	Properties: []component.Property{
		{
			Key: "files_to_tail", OlderKeys: []string{"file_to_tail"}, Kind: component.Text, Required: true,
			Help: "The file's path; it need not exist yet. With `Multiple files`, a regular expression for whole paths below `base_directory`.",
		},
		{Key: "tailing_mode", OlderKeys: []string{"tail-mode"}, Kind: component.Choice, Default: singleFile, Choices: []string{singleFile, multipleFiles}, Help: "Whether to follow one file, or all that match."},
		{Key: "base_directory", OlderKeys: []string{"tail-base-directory"}, Kind: component.Text, Help: "Where to look for `Multiple files`."},
		{Key: "recursive_lookup", OlderKeys: []string{"tailfile-recursive-lookup"}, Kind: component.Bool, Default: "false", Help: "Look in its subdirectories too."},
		{
			Key: "rolling_filename_pattern", Kind: component.Expression,
			Help: "The names of rotated files, with `*`, `?`, and `${filename}` for the file's name less its extension. " +
				"By default such as `app.log.1`, `app.log-20240131`, `app.1.log` and `app-2024-01-31.log`. Any of them may end in `.gz`.",
		},
		{
			Key: "initial_start_position", Kind: component.Choice, Default: startOfFile, Choices: []string{startOfTime, startOfFile, startAtTheEnd},
			Help: "Where the very first run starts: at the oldest rotated file, at the start of the file, or after its last whole line. A file that appears later is read from its start.",
		},
	},
	Relationships: []component.Relationship{{Name: component.Success, Help: "Lines, up to about 64 MB in a FlowFile. The rest of a compressed file is one FlowFile."}},
	Writes: []component.WrittenAttribute{
		{Name: component.AttrFilename, Help: "The file's name with the range of bytes, as `app.0-120.log`."},
		{Name: "tailfile.original.path", Help: "The path of the file that is followed."},
		{Name: component.AttrMimeType, Help: "`text/plain`."},
	},
	NewProcessor: newTailFile,
}

type tailFile struct {
	disk
	filesys.Reporter
	// target is the file or, if there is a pattern, the base directory.
	target          string
	pattern         *component.Pattern
	recurse         bool
	rolling, origin string
	// selection is the value of startedKey.
	selection string

	env       component.Env
	followers map[string]*follower
	// turn lets each file be the first to use the room downstream.
	turn int
}

func newTailFile(config *component.Config) (_ component.Processor, err error) {
	t := &tailFile{
		target: config.Text("files_to_tail"), recurse: config.Bool("recursive_lookup"), followers: map[string]*follower{},
		origin: config.Text("initial_start_position"),
	}
	if rolling := config.Template("rolling_filename_pattern"); rolling != nil {
		for _, part := range rolling.Parts {
			if t.rolling += part.Text; part.Expression != nil && part.Text != "${filename}" {
				return nil, component.Invalid("rolling_filename_pattern", "takes no expression other than ${filename}")
			}
		}
	}
	switch multiple := config.Text("tailing_mode") == multipleFiles; {
	case multiple && !config.Has("base_directory"):
		return nil, component.Invalid("base_directory", "is required when tailing_mode is %s", multipleFiles)
	case !multiple && (config.Has("base_directory") || t.recurse):
		return nil, component.Invalid("tailing_mode", "must be %s for base_directory or recursive_lookup to have an effect", multipleFiles)
	case strings.HasSuffix(t.target, ".gz"):
		return nil, component.Invalid("files_to_tail", "names a compressed file, which cannot be followed; take it with GetFile")
	case strings.Contains(t.rolling, "/"):
		return nil, component.Invalid("rolling_filename_pattern", "is a name, not a path: rotated files must be beside the file")
	case multiple && t.rolling != "" && !strings.Contains(t.rolling, "${filename}"):
		return nil, component.Invalid("rolling_filename_pattern", "must have ${filename} in it, to tell whose a rotated file is")
	case multiple:
		if t.pattern, err = pattern.Compile(t.target); err != nil {
			return nil, component.Invalid("files_to_tail", "%w", err)
		}
		t.selection, t.target = t.target, config.Text("base_directory")
	}
	t.target, err = filepath.Abs(t.target)
	t.selection += " " + t.target
	return t, err
}

func (t *tailFile) Start(env component.Env) error {
	t.env = env
	return t.start(env)
}

func (t *tailFile) Stop() {
	for _, f := range t.followers {
		f.close()
	}
}

func (t *tailFile) Process(ctx context.Context, s component.Session) error {
	step := &tailStep{ctx: ctx, session: s, log: t.env.Log, listings: map[string][]string{}}
	step.count, step.bytes = s.Room()
	step.bytes = min(step.bytes, filesys.BatchBytes)
	if string(s.State(startedKey)) != t.selection {
		step.origin = t.origin
		s.SetState(startedKey, []byte(t.selection))
	}
	if err := t.discover(s); err != nil {
		return component.Outage(err)
	}
	paths := slices.Sorted(maps.Keys(t.followers))
	t.turn++
	for i := range paths {
		f := t.followers[paths[(i+t.turn)%len(paths)]]
		switch err := f.advance(step); {
		case errors.Is(err, errMoved) && step.origin != "":
			return component.Outage(fmt.Errorf("%s: %w", f.path, err))
		case errors.Is(err, errMoved):
			s.WakeAfter(0)
		case isOutage(err) || component.IsOutage(err) || ctx.Err() != nil:
			return component.Outage(errors.Join(err, ctx.Err()))
		case err != nil:
			t.Report(s, fmt.Errorf("following %s: %w", f.path, err))
		}
		if len(f.open) == 0 && s.State(f.path) == nil {
			delete(t.followers, f.path)
		}
	}
	if step.full() {
		s.WakeAfter(0)
	}
	return nil
}

// discover adds a follower for each file to tail. One that is gone may have left rotated files.
func (t *tailFile) discover(s component.Session) error {
	if t.pattern == nil {
		t.follow(t.target)
		return nil
	}
	var paths []string
	consider := func(path string) {
		relative, inside := filesys.Below(t.target, path)
		if !inside || t.followers[path] != nil || strings.HasPrefix(filepath.Base(path), stagingPrefix) || strings.HasSuffix(path, ".gz") {
			return
		}
		if matches, err := t.pattern.Matches(relative); err != nil {
			t.Report(s, fmt.Errorf("%s is not followed: %w", path, err))
		} else if matches {
			paths = append(paths, path)
		}
	}
	if len(t.followers) == 0 {
		s.EachState(func(path string, _ []byte) { consider(path) })
	}
	err := fs.WalkDir(os.DirFS(t.target), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.Join(t.target, name); {
		case name == ".":
			return err
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			t.Report(s, fmt.Errorf("looking in %s: %w", t.target, err))
		case err == nil && !entry.IsDir():
			consider(path)
		case !t.recurse || path == t.dataDir:
			return fs.SkipDir
		}
		return nil
	})
	// Shortest first, so that a rotated file that matches too is known for what it is.
	slices.SortFunc(paths, func(a, b string) int { return len(a) - len(b) })
	for _, path := range paths {
		if !t.isRotated(path) {
			t.follow(path)
		}
	}
	return err
}

func (t *tailFile) isRotated(path string) bool {
	dir, name := filepath.Split(path)
	for _, f := range t.followers {
		if filepath.Dir(f.path)+"/" == dir && f.rotated.MatchString(name) {
			return true
		}
	}
	return false
}

func (t *tailFile) follow(path string) {
	if t.followers[path] == nil {
		t.followers[path] = &follower{path: path, rotated: rotatedNames(filepath.Base(path), t.rolling)}
	}
}

// rotatedNames by default leaves out worker-1.log, which is more likely another program's than worker.log's.
func rotatedNames(name, glob string) *regexp.Regexp {
	name = strings.ToValidUTF8(name, "\uFFFD")
	extension := filepath.Ext(name)
	stem := regexp.QuoteMeta(strings.TrimSuffix(name, extension))
	const rest = `[-._:T\d]*`
	names := regexp.QuoteMeta(name) + `[-._]\d` + rest + "|" + stem + `(\.\d+|[-._]\d{4}-?\d\d-?\d\d` + rest + ")" + regexp.QuoteMeta(extension)
	if glob != "" {
		names = strings.NewReplacer(`\$\{filename\}`, stem, `\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ToValidUTF8(glob, "\uFFFD")))
	}
	return regexp.MustCompile(`^(` + names + `)(\.gz)?$`)
}
