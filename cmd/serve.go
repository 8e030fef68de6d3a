package cmd

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"penstock/component"
	"penstock/internal/server"
	"penstock/internal/server/access"
	"penstock/internal/server/status"
)

type serveCommand struct {
	flowLoader
	clusterFlags
	observe                      observeFlags
	data, listen, ldap, lifetime string
	proxies                      []string
	plain                        bool
	tls                          server.TLS
}

func newServe(registry *component.Registry) *cobra.Command {
	c := &serveCommand{flowLoader: flowLoader{registry: registry}}
	command := &cobra.Command{
		Use:   "serve [FLOW]",
		Short: "Run a flow that is changed while it runs, with the canvas and NiFi's REST API",
		Long: `Serve runs a flow until it gets SIGINT or SIGTERM. Changes from the canvas or the
API are saved to FLOW, and edits of that file are applied. FLOW defaults to
flow.yaml in the data directory, and is created if it is missing.

The first start generates a certificate, and a password for the user admin. Set your
own with 'penstock set-credentials', or in PENSTOCK_USERNAME and PENSTOCK_PASSWORD.`,
		Example: `  penstock serve flow.yaml
  penstock serve --listen 0.0.0.0:8443 --tls-cert cert.pem --tls-key key.pem --ldap ldap.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.serve,
	}
	c.addFlags(command)
	c.observe.add(command)
	c.addNode(command)
	addDataFlag(command, &c.data)
	flags := command.Flags()
	flags.StringVar(&c.listen, "listen", "127.0.0.1:8443", "the `ADDR` to listen on; 0.0.0.0:PORT is all addresses")
	flags.StringVar(&c.tls.CertificateFile, "tls-cert", "", "your own certificate, as a PEM `FILE`")
	flags.StringVar(&c.tls.KeyFile, "tls-key", "", "its key, as a PEM `FILE`")
	flags.StringSliceVar(&c.tls.Names, "hostname", nil, "a further `NAME` for the generated certificate (repeatable)")
	flags.BoolVar(&c.plain, "plain-http", false, "use no TLS, for behind a proxy")
	flags.StringSliceVar(&c.proxies, "trusted-proxy", nil, "believe the forwarding headers from this `ADDRESS` or network (repeatable)")
	flags.StringVar(&c.ldap, "ldap", "", "take users from the LDAP directory that `FILE` describes")
	flags.StringVar(&c.lifetime, "token-lifetime", "8h", "the `PERIOD` that a login lasts")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	command.MarkFlagsMutuallyExclusive("tls-cert", "hostname", "plain-http")
	return command
}

func (c *serveCommand) options(args []string) (o server.Options, err error) {
	o.Path, o.DataDir, o.Registry = filepath.Join(c.data, "flow.yaml"), c.data, c.registry
	if len(args) > 0 {
		o.Path = args[0]
	}
	if o.Overrides, err = c.overrides(); err != nil {
		return o, err
	}
	if o.TokenLifetime, err = parseLifetime("--token-lifetime", c.lifetime); err != nil {
		return o, err
	}
	for _, text := range c.proxies {
		network, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return o, fmt.Errorf("--trusted-proxy takes an address like 10.0.0.5 or a network like 10.0.0.0/24, not %q", text)
		}
		o.TrustedProxies = append(o.TrustedProxies, network)
	}
	if c.ldap != "" {
		if o.Directory, err = access.LoadDirectory(c.ldap); err != nil {
			return o, unusable(err)
		}
	}
	o.Log, err = c.observe.logger(os.Stderr)
	return o, err
}

func (c *serveCommand) serve(command *cobra.Command, args []string) error {
	options, err := c.options(args)
	if err == nil && isNiFi(options.Path) {
		options.Path, err = importOnce(command, options.Path, c.data, c.registry)
	}
	if err != nil {
		return err
	}
	host, _, err := net.SplitHostPort(c.listen)
	if err != nil {
		return fmt.Errorf("--listen takes HOST:PORT, such as 127.0.0.1:8443, not %q", c.listen)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	c.tls.Names = append(c.tls.Names, host)
	given, err := takeCredentials()
	if err != nil {
		return unusable(err)
	}
	listener, err := net.Listen("tcp", c.listen)
	if err != nil {
		return unusable(fmt.Errorf("%w; choose another address with --listen", err))
	}
	defer func() { _ = listener.Close() }()
	bound, details := listener.Addr().(*net.TCPAddr), []any{"data", c.data}
	address := map[bool]string{true: "http://", false: "https://"}[c.plain] + net.JoinHostPort(host, fmt.Sprint(bound.Port))
	c.node.URL = address
	if options.Node, err = c.clusterOptions(command); err != nil {
		return err
	}
	service, err := openService(command, options)
	if err != nil {
		return err
	}

	details = append(details, "flow", service.Live().Options().Path)
	var config *tls.Config
	if !c.plain {
		var path string
		config, path, err = service.TLSConfig(c.tls)
		details = append(details, "certificate", path)
	} else if !bound.IP.IsLoopback() {
		options.Log.Warn("with --plain-http, passwords and data cross the network in clear unless only a proxy can reach this address", "listen", c.listen)
	}
	if err == nil {
		err = service.PrepareUsers(command.Context(), func() error { return c.prepareUsers(command.OutOrStdout(), options.Log, service, given) })
	}
	if err != nil {
		return unusable(errors.Join(err, service.Close()))
	}
	stopMetrics, err := c.observe.listen(options.Log, status.Watch(service.Live()))
	if err != nil {
		return unusable(errors.Join(err, service.Close()))
	}
	options.Log.Info("serving; stop with Ctrl-C or SIGTERM", append([]any{"url", address}, details...)...)
	stopCommands := takeCommands(service.Live(), options.Log)
	err = service.Serve(command.Context(), listener, config)
	stopCommands()
	stopMetrics()
	if err := errors.Join(err, service.Close()); err != nil {
		return attention(err)
	}
	options.Log.Info("stopped")
	return nil
}

type credentials struct{ name, password string }

// takeCredentials removes them from the environment, which flows and their commands can read.
func takeCredentials() (given credentials, err error) {
	take := func(name string) string {
		defer func() { _ = os.Unsetenv(name) }()
		return os.Getenv(name)
	}
	given.name = cmp.Or(take("PENSTOCK_USERNAME"), take("SINGLE_USER_CREDENTIALS_USERNAME"))
	given.password = cmp.Or(take("PENSTOCK_PASSWORD"), take("SINGLE_USER_CREDENTIALS_PASSWORD"))
	if path := take("PENSTOCK_PASSWORD_FILE"); path != "" {
		text, err := os.ReadFile(path)
		if given.password = strings.TrimRight(string(text), "\r\n"); given.password == "" {
			return given, fmt.Errorf("PENSTOCK_PASSWORD_FILE: %w", cmp.Or(err, errors.New("the file is empty")))
		}
	}
	if given.name != "" && given.password == "" {
		return given, errors.New("the environment has a user name but no PENSTOCK_PASSWORD")
	}
	given.name = cmp.Or(given.name, access.FirstUser)
	return given, nil
}

// prepareUsers sees to it that somebody can log in.
func (c *serveCommand) prepareUsers(out io.Writer, log *slog.Logger, service *server.Server, given credentials) error {
	a := &accounts{service.Users(), service.Trail(), "(environment)"}
	switch {
	case given.password != "" && !a.HasPassword(given.name, given.password):
		said, err := a.setCredentials(given.name, given.password)
		if err != nil {
			return fmt.Errorf("the credentials in the environment: %w", err)
		}
		log.Info("took credentials from the environment: " + said)
	case c.ldap == "":
		err := a.Bootstrap(func(password string) error {
			// Output that is no terminal is usually collected with the log.
			if !term.IsTerminal(int(os.Stdout.Fd())) {
				return a.LeavePassword(password)
			}
			_, err := fmt.Fprintf(out, "\nLog in with these. They are not shown again; 'penstock set-credentials' sets others.\n\n  user      %s\n  password  %s\n\n", access.FirstUser, password)
			return err
		})
		if err != nil {
			return err
		}
	}
	if path := a.LeftPassword(); path != "" {
		log.Info("the generated password is in a file until the first login", "user", access.FirstUser, "file", path)
	}
	return nil
}
