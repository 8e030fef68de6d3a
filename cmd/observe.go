package cmd

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"penstock/internal/monitor"
)

const metricsTokenVariable = "PENSTOCK_METRICS_TOKEN"

// observeFlags say how run and serve are watched from outside.
type observeFlags struct {
	verbose            bool
	logFormat, metrics string
}

func (o *observeFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "log details too, such as the stack of a panic")
	flags.StringVar(&o.logFormat, "log-format", "text", "the `FORMAT` of the log: text or json")
	flags.StringVar(&o.metrics, "metrics-listen", "",
		"serve /metrics, /health and /ready over plain HTTP at `[HOST:]PORT`, on loopback unless HOST is given; see "+metricsTokenVariable+" in the manual")
}

func (o *observeFlags) logger(out io.Writer) (*slog.Logger, error) {
	options := &slog.HandlerOptions{}
	if o.verbose {
		options.Level = slog.LevelDebug
	}
	switch o.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(out, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, options)), nil
	}
	return nil, errors.New("--log-format takes text or json")
}

// listen serves the metrics, if they were asked for, until stop is called.
func (o *observeFlags) listen(log *slog.Logger, watched monitor.Watched) (stop func(), _ error) {
	if o.metrics == "" {
		return func() {}, nil
	}
	address := o.metrics
	if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
		address = "127.0.0.1:" + port
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--metrics-listen: %w", err)
	}
	server := &http.Server{
		Handler:     watched.Handler(os.Getenv(metricsTokenVariable)),
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 5 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("no longer serving metrics", "error", err)
		}
	}()
	log.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	return func() { _ = server.Close() }, nil
}
