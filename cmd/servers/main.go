// Command servers runs real servers on their usual ports until Ctrl-C, for trying the examples.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"penstock/internal/servers"
)

// instance is one server to start. The name on the command line may stand for several.
type instance struct {
	port  int
	start func(servers.Options) (server *servers.Server, description string, err error)
}

var instances = map[string][]instance{
	"kafka":    {{9092, startKafka}, {9192, startKafka}},
	"etcd":     {{2379, startEtcd}},
	"ftp":      {{2121, startFTP}},
	"sftp":     {{2222, startSFTP}},
	"hdfs":     {{8020, startHDFS}},
	"mongo":    {{27017, startMongo}},
	"postgres": {{5432, startPostgres}},
	"mariadb":  {{3306, startMariaDB}},
	"s3":       {{8333, startS3}},
	"moto":     {{5000, startMoto}},
}

func main() {
	installOnly := flag.Bool("install", false, "install all servers and start none")
	flag.Parse()
	var err error
	if *installOnly {
		err = servers.Install()
	} else {
		err = serve(flag.Args())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "servers:", err)
		os.Exit(1)
	}
}

func serve(names []string) error {
	known := slices.Sorted(maps.Keys(instances))
	if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		if instances[name] == nil {
			return fmt.Errorf("there is no server %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	dir, err := os.MkdirTemp("", "penstock-servers-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, name := range names {
		for _, i := range instances[name] {
			server, description, err := i.start(servers.Options{Dir: filepath.Join(dir, fmt.Sprint(name, "-", i.port)), Port: i.port})
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			defer server.Stop()
			if ctx.Err() != nil {
				return nil
			}
			fmt.Printf("%-9s %s\n", name, description)
		}
	}
	fmt.Printf("\nUser %s, password %s. Logs and certificates are in %s.\n", servers.User, servers.Password, dir)
	fmt.Println("Ctrl-C stops the servers and deletes their data.")
	<-ctx.Done()
	return nil
}

func startKafka(options servers.Options) (*servers.Server, string, error) {
	k, err := servers.StartKafka(options)
	if err != nil {
		return nil, "", err
	}
	return &k.Server, fmt.Sprintf("%s (SASL_SSL at %s, SSL at %s)", k.Addr, k.SASLAddr, k.SSLAddr), nil
}

func startHDFS(options servers.Options) (*servers.Server, string, error) {
	h, err := servers.StartHDFS(options)
	if err != nil {
		return nil, "", err
	}
	return &h.Server, fmt.Sprintf("hdfs://%s (%s)", h.Addr, h.CoreSite), nil
}

func startEtcd(options servers.Options) (*servers.Server, string, error) {
	e, err := servers.StartEtcd(options)
	if err != nil {
		return nil, "", err
	}
	return &e.Server, "http://" + e.Addr, nil
}

func startMongo(options servers.Options) (*servers.Server, string, error) {
	m, err := servers.StartMongo(options)
	if err != nil {
		return nil, "", err
	}
	return &m.Server, m.URI(), nil
}

func startPostgres(options servers.Options) (*servers.Server, string, error) {
	p, err := servers.StartPostgres(options)
	if err != nil {
		return nil, "", err
	}
	return &p.Server, p.URL(), nil
}

func startMariaDB(options servers.Options) (*servers.Server, string, error) {
	m, err := servers.StartMariaDB(options)
	if err != nil {
		return nil, "", err
	}
	return &m.Server, fmt.Sprintf("jdbc:mariadb://%s/%s", m.Addr, servers.Database), nil
}

func startS3(options servers.Options) (*servers.Server, string, error) {
	s, err := servers.StartS3(options)
	if err != nil {
		return nil, "", err
	}
	return &s.Server, fmt.Sprintf("%s (bucket %s)", s.URL(), servers.Database), nil
}

func startMoto(options servers.Options) (*servers.Server, string, error) {
	m, err := servers.StartMoto(options)
	if err != nil {
		return nil, "", err
	}
	return m, m.URL() + " (SNS and SQS)", nil
}

func startFTP(options servers.Options) (*servers.Server, string, error) {
	f, err := servers.StartFTP(options)
	if err != nil {
		return nil, "", err
	}
	return &f.Server, fmt.Sprintf("%s as user %s, with files in %s", f.Addr, servers.FTPUser, f.Home), nil
}

func startSFTP(options servers.Options) (*servers.Server, string, error) {
	s, err := servers.StartSFTP(options)
	if err != nil {
		return nil, "", err
	}
	return &s.Server, fmt.Sprintf("%s, with files in %s and its key in %s", s.Addr, s.Home, s.KnownHosts), nil
}
