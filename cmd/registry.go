package cmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"penstock/component"
	"penstock/internal/durable"
	"penstock/internal/flow"
	"penstock/internal/lang/suggest"
	"penstock/internal/live"
	"penstock/internal/vault"
	"penstock/internal/versions"
)

// wholeFlow stands for the root where a group is named.
const wholeFlow = "."

// versionedFile is the flow file that a registry command works on.
type versionedFile struct {
	flowLoader
	*versions.Control
	// Index is of a copy of before, for the command to change.
	*live.Index
	before *flow.Flow
	out    io.Writer
	// shelf is the name of the registry that --registry gives.
	shelf string
}

func newRegistry(registry *component.Registry) *cobra.Command {
	f := &versionedFile{flowLoader: flowLoader{registry: registry}}
	command := &cobra.Command{
		Use:   "registry",
		Short: "Keep the groups of a flow under version control in git",
		Long: `Registry commits groups to a git repository, and brings versions of them back. The commands
change the flow file, which a running service follows. GROUP is a key such as outer.inner, or
. for the whole flow.`,
		Example: `  penstock registry commit flow.yaml tidy --bucket sales -m "Lower-case the names"
  penstock registry status flow.yaml
  penstock registry import other.yaml sales/tidy`,
	}
	command.AddCommand(f.status(), f.diff(), f.log(), f.list(), f.commit(), f.revert(), f.switchVersion(), f.importGroup(), f.untrack())
	addDataFlag(command, &f.data)
	return command
}

// command makes a subcommand from a use such as "switch FLOW GROUP [VERSION]". Run gets the arguments after FLOW.
func (f *versionedFile) command(use, short string, run func(ctx context.Context, args []string) error) *cobra.Command {
	names := strings.Fields(use)[1:]
	command := &cobra.Command{
		Use: use, Short: short,
		Args: func(command *cobra.Command, args []string) error {
			if strings.HasSuffix(use, "]") && len(args) < len(names) {
				return arguments(names[:len(names)-1]...)(command, args)
			}
			return arguments(names...)(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			if err := f.open(command, args[0]); err != nil {
				return err
			}
			err := run(command.Context(), append(args[1:], ""))
			if refusal, refused := errors.AsType[*versions.Refusal](err); refused && !refusal.Missing || versions.IsUnavailable(err) {
				return attention(err)
			} else if err != nil && !errors.As(err, new(*exitError)) {
				return unusable(err)
			}
			return err
		},
	}
	f.addFlags(command)
	return command
}

func (f *versionedFile) addRegistryFlag(command *cobra.Command) *cobra.Command {
	command.Flags().StringVar(&f.shelf, "registry", "", "use the registry of this `NAME` in the flow file, and not the local one")
	return command
}

func (f *versionedFile) open(command *cobra.Command, path string) error {
	overrides, err := f.overrides()
	if err != nil {
		return err
	}
	model, problems, err := flow.Load(path)
	if errors.Is(err, fs.ErrNotExist) && command.Name() == "import" {
		model, _ = flow.ParseFiles(path, map[string][]byte{path: flow.Marshal(&flow.Flow{})})
	} else if err != nil {
		return unusable(err)
	}
	if err := refuse(command, path, problems); err != nil {
		return err
	}
	f.Control = &versions.Control{Path: path, Builder: flow.Builder{Registry: f.registry, Overrides: overrides, Stored: vault.At(f.data).Get}}
	f.before, f.Index, f.out = model, live.NewIndex(model.Clone(), nil), command.OutOrStdout()
	return nil
}

func (f *versionedFile) group(key string) (*live.Item, error) {
	var keys []string
	for _, item := range f.Items {
		if item.Kind != live.Group {
			continue
		}
		if keys = append(keys, cmp.Or(item.Key, wholeFlow)); keys[len(keys)-1] == key {
			return item, nil
		}
	}
	return nil, fmt.Errorf("%s has no group %q; %s", f.Path, key, suggest.Hint(key, keys))
}

// tracked finds a group and reads the version that it is at.
func (f *versionedFile) tracked(ctx context.Context, key string) (*live.Item, *versions.Release, error) {
	group, err := f.group(key)
	if err != nil {
		return nil, nil, err
	}
	base, err := f.Base(ctx, f.Flow, group)
	return group, base, err
}

// save writes the changed flow, unless someone else has written it meanwhile.
func (f *versionedFile) save() error {
	files, _, err := flow.Save(f.Path, f.before, f.Flow)
	if err != nil {
		return err
	}
	for path, text := range f.before.Sources {
		if now, err := os.ReadFile(path); err == nil && !bytes.Equal(now, text) {
			return attention(fmt.Errorf("%s was edited meanwhile, and is left as it is; run the command again", path))
		}
	}
	// The flow's own file goes last, so that it claims no version that a group's file lacks.
	for _, own := range []bool{false, true} {
		for path, text := range files {
			if own == (path == f.Path) {
				err = cmp.Or(err, durable.WriteFile(path, text, 0o640))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *versionedFile) say(format string, args ...any) {
	fmt.Fprintln(f.out, printable(fmt.Sprintf(format, args...)))
}

func versionName(v *flow.Version) string {
	return fmt.Sprintf("%s/%s %s in %s", v.Bucket, v.Flow, versions.Short(v.Commit), cmp.Or(v.Registry, versions.Local.Name))
}

// storedFlow reads BUCKET/NAME, or a NAME in the default bucket.
func (f *versionedFile) storedFlow(name string) flow.Version {
	bucket, rest, found := strings.Cut(name, "/")
	if !found {
		bucket, rest = versions.DefaultBucket, name
	}
	return flow.Version{Registry: f.shelf, Bucket: bucket, Flow: rest}
}
