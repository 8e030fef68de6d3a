package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"penstock/internal/server/privatedir"
)

// shutdownLimit is what requests under way are given to end.
const shutdownLimit = 10 * time.Second

// TLS says which certificate to show.
type TLS struct {
	// CertificateFile and KeyFile are the user's own. Without them one is generated, which is good for Names too.
	CertificateFile, KeyFile string
	Names                    []string
}

// TLSConfig loads or generates the certificate, and returns the path of its file.
func (s *Server) TLSConfig(t TLS) (config *tls.Config, path string, err error) {
	c := &certificates{log: s.log, load: func() (tls.Certificate, error) { return ownCertificate(t.CertificateFile, t.KeyFile) }}
	if path = t.CertificateFile; path == "" {
		dir, err := privatedir.Open(s.live.Options().DataDir, "tls")
		if err != nil {
			return nil, "", err
		}
		path, c.load = dir.Path(certificateFile), func() (tls.Certificate, error) { return generatedCertificate(dir, t.Names, time.Now()) }
	}
	first, err := c.get(nil)
	if err == nil && time.Now().After(first.Leaf.NotAfter) {
		s.log.Warn("the certificate has expired", "file", path, "since", first.Leaf.NotAfter)
	}
	return &tls.Config{GetCertificate: c.get}, path, err
}

// Serve is Run, with requests taken from listener meanwhile. With no config they are plain HTTP.
// Requests end before the flow does.
func (s *Server) Serve(ctx context.Context, listener net.Listener, config *tls.Config) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	flowCtx, stopFlow := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer stopFlow()
	running.Go(func() { s.Run(flowCtx); stop() })

	s.stopping, listener = ctx, netutil.LimitListener(listener, maxConnections)
	front := &http.Server{
		Handler: s, TLSConfig: config, ReadHeaderTimeout: headerLimit, IdleTimeout: idleLimit, MaxHeaderBytes: maxHeader,
		HTTP2: &http.HTTP2Config{WriteByteTimeout: stallLimit},
		// These are mostly handshakes with browsers that doubt the certificate.
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
	}
	failed := make(chan error, 1)
	go func() {
		defer stop()
		if config == nil {
			failed <- front.Serve(listener)
		} else {
			failed <- front.ServeTLS(listener, "", "")
		}
	}()
	<-ctx.Done()
	patience, cancel := context.WithTimeout(flowCtx, shutdownLimit)
	defer cancel()
	if front.Shutdown(patience) != nil {
		_ = front.Close()
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
