package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/user"
	"slices"

	"github.com/spf13/cobra"

	"penstock/internal/flow"
	"penstock/internal/live"
	"penstock/internal/versions"
)

// latest stands for the latest version.
const latest = "latest"

func (f *versionedFile) commit() *cobra.Command {
	var note versions.Note
	var bucket, name string
	command := f.command("commit FLOW GROUP", "Store a version of a group; the first puts it under version control", func(ctx context.Context, args []string) error {
		group, err := f.group(args[0])
		if err != nil {
			return err
		}
		base := group.Group.Version
		if base == nil {
			base = &flow.Version{Registry: f.shelf, Bucket: cmp.Or(bucket, versions.DefaultBucket), Flow: cmp.Or(name, versions.FlowName(cmp.Or(group.Component.Key, group.Name())))}
		} else if cmp.Or(f.shelf, base.Registry) != base.Registry || cmp.Or(bucket, base.Bucket) != base.Bucket || cmp.Or(name, base.Flow) != base.Flow {
			return fmt.Errorf("%s is %s; untrack it before you commit it elsewhere", group.Title(), versionName(base))
		}
		if who, err := user.Current(); err == nil {
			note.Author = cmp.Or(note.Author, who.Username)
		}
		if group.Group.Version, err = f.Commit(ctx, f.Flow, group, *base, note); err != nil {
			return err
		}
		if group.Group.Version.Commit == base.Commit {
			f.say("nothing to commit")
			return nil
		}
		return f.finish(&versions.Outcome{Group: group.UUID}, nil)
	})
	flags := f.addRegistryFlag(command).Flags()
	flags.StringVarP(&note.Message, "message", "m", "", "say what has changed, in this `TEXT`")
	flags.StringVar(&note.Author, "author", "", "commit under this `NAME` (default your user name)")
	flags.BoolVar(&note.Force, "force", false, "supersede a later version, which stays in the history")
	flags.StringVar(&bucket, "bucket", "", "at the first commit, store it in this `BUCKET` (default \"default\")")
	flags.StringVar(&name, "name", "", "at the first commit, store it under this `NAME` (default its key)")
	return command
}

func (f *versionedFile) revert() *cobra.Command {
	return f.command("revert FLOW GROUP", "Undo the changes of a group since its version", func(ctx context.Context, args []string) error {
		group, base, err := f.tracked(ctx, args[0])
		if err != nil {
			return err
		}
		return f.finish(f.Apply(f.Flow, group.UUID, base))
	})
}

func (f *versionedFile) fetch(ctx context.Context, at flow.Version, version string) (*versions.Release, error) {
	if at.Commit = version; version == latest {
		at.Commit = ""
	}
	return f.Fetch(ctx, f.Flow, at)
}

func (f *versionedFile) switchVersion() *cobra.Command {
	return f.command("switch FLOW GROUP [VERSION]", "Change a group to another version, by default the latest", func(ctx context.Context, args []string) error {
		group, base, err := f.tracked(ctx, args[0])
		if err != nil {
			return err
		}
		release, err := f.fetch(ctx, base.Version, args[1])
		if err = cmp.Or(err, f.CheckUnchanged(f.Flow, group, base)); err != nil {
			return err
		}
		return f.finish(f.Apply(f.Flow, group.UUID, release))
	})
}

func (f *versionedFile) importGroup() *cobra.Command {
	var into, key string
	var start bool
	command := f.command("import FLOW BUCKET/NAME [VERSION]", "Add a stored flow as a new group, which is stopped", func(ctx context.Context, args []string) error {
		parent, err := f.group(into)
		if err != nil {
			return err
		}
		release, err := f.fetch(ctx, f.storedFlow(args[0]), args[1])
		if err != nil {
			return err
		}
		outcome, err := f.Import(f.Flow, release, versions.Placement{Parent: parent.UUID, Key: key, State: flow.Running})
		if err == nil && !start {
			live.NewIndex(f.Flow, nil).Item(outcome.Group).Component.State = flow.Stopped
			outcome.Notes = append(outcome.Notes, "remove the group's state: stopped to let it run")
		}
		return f.finish(outcome, err)
	})
	flags := f.addRegistryFlag(command).Flags()
	flags.StringVar(&into, "into", wholeFlow, "add it to this `GROUP`")
	flags.StringVar(&key, "as", "", "give the new group this `KEY`")
	flags.BoolVar(&start, "start", false, "let it run")
	return command
}

func (f *versionedFile) untrack() *cobra.Command {
	return f.command("untrack FLOW GROUP", "Stop version control of a group; its versions are kept", func(_ context.Context, args []string) error {
		group, err := f.group(args[0])
		if err != nil {
			return err
		} else if group.Group.Version == nil {
			return errors.New(group.Title() + " is not under version control")
		}
		group.Group.Version = nil
		return f.save()
	})
}

// finish saves a group's new version, and says what came with it.
func (f *versionedFile) finish(outcome *versions.Outcome, err error) error {
	if err != nil {
		return err
	}
	if err := f.save(); err != nil {
		return err
	}
	group := live.NewIndex(f.Flow, nil).Item(outcome.Group)
	f.say("%s is %s", group.Title(), versionName(group.Group.Version))
	for _, note := range outcome.Notes {
		f.say("%s", note)
	}
	for _, queue := range slices.AppendSeq(outcome.Lost, maps.Keys(outcome.Moves)) {
		f.say("queue %s has gone; any FlowFiles in it are kept for penstock queue retry", queue)
	}
	return nil
}
