package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"penstock/internal/cluster"
	"penstock/internal/control"
	"penstock/internal/engine"
)

// cacheRequest is a cache command as it goes to the process that has the data directory open.
type cacheRequest struct {
	Action, Cache, Key string
	Limit              int
	Yes                bool
}

var cacheAction = control.Declare("cache", func(ctx context.Context, host control.Host, c *cacheRequest, out io.Writer) error {
	var caches engine.Caches = host.Repo.Caches()
	if host.Engine != nil {
		caches = host.Engine.Caches
	} else if cluster.IsMember(host.Repo.Dir()) {
		return errors.New("a cluster's caches are in etcd; give --data the directory of a node that is running")
	}
	names, err := caches.Names(ctx)
	switch {
	case err != nil:
		return err
	case len(names) == 0 && (c.Cache == "" || c.Action == "clear"):
		return said(out, nil, "No cache holds anything.")
	case c.Action != "show" && c.Action != "clear":
		return listCaches(ctx, out, caches, names)
	case c.Cache == "" && len(names) == 1:
		c.Cache = names[0]
	case c.Cache == "":
		return fmt.Errorf("choose with --cache among %s", strings.Join(names, ", "))
	case !slices.Contains(names, c.Cache):
		return fmt.Errorf("no cache named %s holds anything; 'penstock cache list' shows those that do", c.Cache)
	}
	if c.Action == "show" {
		return c.show(ctx, out, caches)
	}
	return c.clear(ctx, out, caches)
})

func newCache() *cobra.Command {
	var data string
	c := &cacheRequest{}
	run := func(command *cobra.Command, args []string) error {
		if slices.Contains(args, "") {
			return errors.New("the key is empty")
		}
		c.Action, c.Key = command.Name(), strings.Join(args, "")
		if err := cacheAction.Once(command.Context(), data, c, command.OutOrStdout()); err != nil {
			return unusable(err)
		}
		return nil
	}
	cache := &cobra.Command{
		Use:   "cache",
		Short: "Show or clear the keys that DetectDuplicate, Notify and others have stored",
		Long: `Cache works on a data directory, whether or not a flow is running on it. In a
cluster it covers all nodes, and needs the directory of one that is running.

A cache is named by the host and port of its MapCacheClientService.`,
		Example: "  penstock cache list\n  penstock cache show order-\n  penstock cache clear order-17",
		Args:    cobra.NoArgs, RunE: run,
	}
	addDataFlag(cache, &data)
	list := &cobra.Command{Use: "list", Short: "List the caches", Args: arguments(), RunE: run}
	show := &cobra.Command{Use: "show [PREFIX]", Short: "Show the entries whose keys start with PREFIX", Args: cobra.MaximumNArgs(1), RunE: run}
	show.Flags().IntVar(&c.Limit, "limit", 50, "show at most `N` entries")
	remove := &cobra.Command{Use: "clear [KEY]", Short: "Remove one entry, or all", Args: cobra.MaximumNArgs(1), RunE: run}
	remove.Flags().BoolVarP(&c.Yes, "yes", "y", false, "confirm clearing a whole cache")
	for _, command := range []*cobra.Command{show, remove} {
		command.Flags().StringVar(&c.Cache, "cache", "", "the `NAME` of the cache, if there are several")
	}
	cache.AddCommand(list, show, remove)
	return cache
}

func listCaches(ctx context.Context, out io.Writer, caches engine.Caches, names []string) error {
	rows := []string{"CACHE\tENTRIES"}
	for _, name := range names {
		_, total, err := caches.List(ctx, name, "", 0)
		if err != nil {
			return err
		}
		rows = append(rows, printable(name)+"\t"+grouped(total))
	}
	_, err := io.WriteString(out, table(rows))
	return err
}

// shownBytes is how much of a value fits in a table.
const shownBytes = 200

func (c *cacheRequest) show(ctx context.Context, out io.Writer, caches engine.Caches) error {
	entries, total, err := caches.List(ctx, c.Cache, c.Key, max(c.Limit, 0))
	if err != nil || total == 0 {
		return said(out, err, "There is no such entry in %s.", c.Cache)
	}
	rows := []string{"KEY\tSTORED\tAGES OFF\tVALUE"}
	for _, e := range entries {
		value, end := string(e.Value), "never"
		if len(value) > shownBytes {
			value = strings.ToValidUTF8(value[:shownBytes], "") + "..."
		}
		if e.Life > 0 {
			end = time.UnixMilli(e.Stored + e.Life).Format(time.DateTime)
		}
		rows = append(rows, strings.Join([]string{printable(e.Key), time.UnixMilli(e.Stored).Format(time.DateTime), end, printable(value)}, "\t"))
	}
	fmt.Fprint(out, table(rows))
	if more := total - int64(len(entries)); more > 0 {
		fmt.Fprintf(out, "and %s more; raise --limit to see them\n", grouped(more))
	}
	return nil
}

func (c *cacheRequest) clear(ctx context.Context, out io.Writer, caches engine.Caches) error {
	if c.Key == "" && !c.Yes {
		return fmt.Errorf("this would make the flow forget every key and signal in %s; add --yes to do it", c.Cache)
	} else if c.Key == "" {
		return said(out, caches.Clear(ctx, c.Cache, ""), "Cleared %s.", c.Cache)
	}
	first, _, err := caches.List(ctx, c.Cache, c.Key, 1)
	if err != nil {
		return err
	} else if len(first) == 0 || first[0].Key != c.Key {
		return fmt.Errorf("%s has no key %q", c.Cache, c.Key)
	}
	return said(out, caches.Clear(ctx, c.Cache, c.Key), "Removed %q from %s.", c.Key, c.Cache)
}
