package cmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"penstock/internal/live"
	"penstock/internal/versions"
)

func (f *versionedFile) status() *cobra.Command {
	return f.command("status FLOW", "Say how each group stands to its registry; exit with 1 unless all are up to date", func(ctx context.Context, _ []string) (result error) {
		var rows []string
		for _, group := range f.Items {
			if group.Kind != live.Group || group.Group.Version == nil {
				continue
			}
			base, err := f.Base(ctx, f.Flow, group)
			state, explanation := f.StateOf(f.Flow, group, base, err)
			if state != versions.UpToDate {
				result = attention(nil)
			}
			rows = append(rows, printable(cmp.Or(group.Key, wholeFlow))+"\t"+printable(versionName(group.Group.Version))+"\t"+printable(explanation))
		}
		if len(rows) == 0 {
			f.say("no group is under version control")
		}
		fmt.Fprint(f.out, table(rows))
		return result
	})
}

func (f *versionedFile) diff() *cobra.Command {
	return f.command("diff FLOW GROUP [VERSION]", "List how a group differs from its version, or another; exit with 1 if it does", func(ctx context.Context, args []string) error {
		group, base, err := f.tracked(ctx, args[0])
		if err == nil && args[1] != "" {
			base, err = f.fetch(ctx, base.Version, args[1])
		}
		if err != nil {
			return err
		}
		differences := f.Differences(f.Flow, group, base)
		for _, d := range differences {
			title := fmt.Sprintf("%s %s", d.Item.Kind, d.Item.Title())
			if verb := map[live.Operation]string{live.Add: "added", live.Remove: "removed"}[d.Operation]; verb != "" {
				f.say("%s: %s", title, verb)
			}
			for _, detail := range d.Details {
				f.say("%s: %s", title, detail)
			}
		}
		if len(differences) > 0 {
			return attention(nil)
		}
		return nil
	})
}

func (f *versionedFile) log() *cobra.Command {
	return f.addRegistryFlag(f.command("log FLOW GROUP|BUCKET/NAME", "List the versions of a group or a stored flow, the latest first", func(ctx context.Context, args []string) error {
		at := f.storedFlow(args[0])
		if !strings.Contains(args[0], "/") {
			_, base, err := f.tracked(ctx, args[0])
			if err != nil {
				return err
			}
			at = base.Version
		}
		store, err := f.Store(f.Flow, at.Registry)
		if err != nil {
			return err
		}
		commits, err := store.History(ctx, at.Bucket, at.Flow)
		var rows []string
		for _, commit := range commits {
			subject, _, _ := strings.Cut(commit.Message, "\n")
			if commit.ID == at.Commit {
				subject += " (in use)"
			}
			rows = append(rows, strings.Join([]string{versions.Short(commit.ID), commit.Time.Format(time.RFC3339), printable(commit.Author), printable(subject)}, "\t"))
		}
		fmt.Fprint(f.out, table(rows))
		return err
	}))
}

func (f *versionedFile) list() *cobra.Command {
	return f.addRegistryFlag(f.command("list FLOW", "List the buckets and flows of a registry", func(ctx context.Context, _ []string) error {
		store, err := f.Store(f.Flow, f.shelf)
		if err != nil {
			return err
		}
		buckets, err := store.Buckets(ctx)
		for _, bucket := range buckets {
			names, err := store.Flows(ctx, bucket)
			if err != nil {
				return err
			} else if len(names) == 0 {
				names = []string{""}
			}
			for _, name := range names {
				f.say("%s/%s", bucket, name)
			}
		}
		return err
	}))
}
