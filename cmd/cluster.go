package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"penstock/internal/cluster"
	"penstock/internal/lang/units"
)

const etcdPasswordVariable = "PENSTOCK_ETCD_PASSWORD"

// clusterFlags say which cluster a command joins or administers.
type clusterFlags struct{ node cluster.Options }

func (c *clusterFlags) addEtcd(flags *pflag.FlagSet) {
	flags.StringSliceVar(&c.node.Endpoints, "etcd", nil, "the `URL`s of the etcd that holds the cluster, with commas between them")
	flags.StringVar(&c.node.Name, "cluster-name", "default", "the cluster's `NAME`, if that etcd holds several")
	flags.StringVar(&c.node.CAFile, "etcd-ca", "", "trust the authority in this PEM `FILE` for etcd")
	flags.StringVar(&c.node.CertFile, "etcd-cert", "", "show etcd the certificate in this PEM `FILE`")
	flags.StringVar(&c.node.KeyFile, "etcd-key", "", "its key, as a PEM `FILE`")
	flags.StringVar(&c.node.User, "etcd-user", "", "log in to etcd as `USER`, with the password in "+etcdPasswordVariable)
}

func (c *clusterFlags) addNode(command *cobra.Command) {
	flags := command.Flags()
	c.addEtcd(flags)
	flags.StringVar(&c.node.NodeName, "node-name", "", "this node's `NAME` in the cluster (default: from the host's)")
	flags.StringVar(&c.node.Listen, "cluster-listen", "", "the `ADDR` at which other nodes are answered (default with etcd on loopback: a free port there)")
	flags.StringVar(&c.node.Advertise, "cluster-advertise", "", "the `HOST[:PORT]` that other nodes dial, if not that one")
}

// clusterOptions is nil for a node alone.
func (c *clusterFlags) clusterOptions(command *cobra.Command) (options *cluster.Options, err error) {
	if len(c.node.Endpoints) == 0 {
		command.Flags().Visit(func(flag *pflag.Flag) {
			if name := flag.Name; strings.HasPrefix(name, "etcd") || strings.HasPrefix(name, "cluster-") || name == "node-name" {
				err = fmt.Errorf("--%s needs the URLs in --etcd", name)
			}
		})
		// Alone, it would do the primary's work a second time, by a flow file that may be out of date.
		if data := command.Flags().Lookup("data"); err == nil && data != nil && cluster.IsMember(data.Value.String()) {
			err = unusable(fmt.Errorf("data directory %s is that of a cluster's node; give --etcd, or remove cluster/membership.json from it to run alone", data.Value))
		}
		return nil, err
	}
	c.node.Password = os.Getenv(etcdPasswordVariable)
	if _ = os.Unsetenv(etcdPasswordVariable); (c.node.User == "") != (c.node.Password == "") {
		return nil, errors.New("--etcd-user and " + etcdPasswordVariable + " go together")
	}
	return &c.node, nil
}

func newCluster() *cobra.Command {
	c := &clusterFlags{}
	action := func(use, short string, args []string, act func(context.Context, io.Writer, *cluster.Admin, cluster.Report) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: arguments(args...), RunE: func(command *cobra.Command, args []string) error {
			options, err := c.clusterOptions(command)
			if options == nil {
				return errors.Join(err, errors.New("name the cluster's etcd with --etcd"))
			}
			admin, err := cluster.Dial(options.Etcd)
			if err != nil {
				return unusable(err)
			}
			defer admin.Close()
			var node cluster.Report
			if len(args) > 0 {
				node, err = admin.Find(command.Context(), args[0])
			}
			if err == nil {
				err = act(command.Context(), command.OutOrStdout(), admin, node)
			}
			if _, isExit := errors.AsType[*exitError](err); err != nil && !isExit {
				return unusable(err)
			}
			return err
		}}
	}
	var patience time.Duration
	one := []string{"NODE"}
	drain := action("drain NODE", "Have a node take in nothing more, and wait until its queues are empty", one,
		func(ctx context.Context, out io.Writer, admin *cluster.Admin, node cluster.Report) error {
			return drainNode(ctx, out, admin, node, patience)
		})
	drain.Flags().DurationVar(&patience, "patience", time.Minute, "how long to wait while its queues do not shrink")
	command := action("cluster", "List, drain and remove the nodes of a cluster", nil, listNodes)
	command.Example = "  penstock cluster nodes --etcd http://127.0.0.1:2379\n  penstock cluster drain node-2 --etcd http://127.0.0.1:2379"
	c.addEtcd(command.PersistentFlags())
	command.AddCommand(action("nodes", "List the nodes", nil, listNodes), drain,
		action("resume NODE", "Let a drained node work again", one, func(_ context.Context, out io.Writer, admin *cluster.Admin, node cluster.Report) error {
			return said(out, admin.Drain(node.ID, false), "%s takes work again.", node.Name)
		}),
		action("remove NODE", "End a drained node, or forget one that is away", one, func(_ context.Context, out io.Writer, admin *cluster.Admin, node cluster.Report) error {
			return said(out, admin.Remove(node), "%s is removed. Its data directory is as it was.", node.Name)
		}))
	return command
}

// noteNode is for the commands that work on one data directory.
func noteNode(command *cobra.Command, data string) {
	if cluster.IsMember(data) {
		fmt.Fprintln(command.ErrOrStderr(), "This covers only one node of a cluster. The canvas and the API cover them all.")
	}
}

func said(out io.Writer, err error, format string, args ...any) error {
	if err == nil {
		fmt.Fprintf(out, format+"\n", args...)
	}
	return err
}

func listNodes(ctx context.Context, out io.Writer, admin *cluster.Admin, _ cluster.Report) error {
	nodes, err := admin.Nodes(ctx)
	rows := []string{"NODE\tSTATE\tROLE\tFLOWFILES\tSIZE\tURL\tID"}
	for _, node := range nodes {
		role, count, size := "-", "?", "?"
		if node.Primary {
			role = "primary"
		}
		if node.Alive && node.Err == nil {
			count, size = grouped(node.Queued.Count), units.FormatSize(node.Queued.Bytes)
		}
		rows = append(rows, strings.Join([]string{printable(node.Name), node.State(), role, count, size, printable(node.URL), node.ID}, "\t"))
	}
	text := table(rows)
	for _, node := range nodes {
		if node.Err != nil {
			text += printable(fmt.Sprintf("%v; its --cluster-advertise address must be reachable from here", node.Err)) + "\n"
		}
	}
	return said(out, err, "%s", strings.TrimSuffix(text, "\n"))
}

func drainNode(ctx context.Context, out io.Writer, admin *cluster.Admin, node cluster.Report, patience time.Duration) (err error) {
	if err := admin.Drain(node.ID, true); err != nil {
		return err
	}
	for least, since := node.Queued.Count, time.Now(); ; time.Sleep(200 * time.Millisecond) {
		if node, err = admin.Find(ctx, node.ID); err != nil {
			return err
		}
		switch {
		case node.State() == "drained":
			return said(out, nil, "%s is drained, and can be removed.", node.Name)
		case !node.Alive:
			return attention(fmt.Errorf("%s is away; it will drain when it is started", node.Name))
		case node.Queued.Count < least:
			least, since = node.Queued.Count, time.Now()
		case time.Since(since) > patience || ctx.Err() != nil:
			return attention(errors.Join(fmt.Errorf("%s goes on draining, but still holds %s; see 'penstock queue list' there", node.Name, plural(node.Queued.Count, "FlowFile")), node.Err))
		}
	}
}
