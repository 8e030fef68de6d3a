package cmd

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"penstock/internal/cluster"
	"penstock/internal/control"
	"penstock/internal/live"
	"penstock/internal/server"
	"penstock/internal/server/status"
)

// runNode is run in a cluster: the service, which answers only other nodes.
func (c *runCommand) runNode(command *cobra.Command, path string, node *cluster.Options, log *slog.Logger) error {
	overrides, err := c.overrides()
	if err == nil && isNiFi(path) {
		path, err = importOnce(command, path, c.data, c.registry)
	}
	if err != nil {
		return err
	}
	service, err := openService(command, server.Options{
		Options: live.Options{Path: path, DataDir: c.data, Registry: c.registry, Overrides: overrides, Log: log, Strict: true}, Node: node,
	})
	if err != nil {
		return err
	}
	stopMetrics, err := c.listen(log, status.Watch(service.Live()))
	if err != nil {
		return unusable(errors.Join(err, service.Close()))
	}
	log.Info("running; stop with Ctrl-C or SIGTERM", "data", c.data)
	stopCommands := takeCommands(service.Live(), log)
	service.Run(command.Context())
	stopCommands()
	stopMetrics()
	if err := service.Close(); err != nil {
		return attention(err)
	}
	log.Info("stopped")
	return nil
}

func openService(command *cobra.Command, options server.Options) (*server.Server, error) {
	service, err := server.Open(command.Context(), options)
	if bad, is := errors.AsType[*live.Unusable](err); is {
		return nil, refuse(command, bad.Path, bad.Problems)
	} else if err != nil {
		return nil, unusable(err)
	}
	return service, nil
}

func takeCommands(service *live.Service, log *slog.Logger) (stop func()) {
	return control.Listen(control.Host{Repo: service.Repo(), Engine: service.Engine(), Service: service}, log)
}
