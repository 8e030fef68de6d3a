package server

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"testing"
	"time"

	"penstock/internal/server/privatedir"
)

func TestGeneratedCertificateIsKeptUntilItIsDue(t *testing.T) {
	dir, now, last := privatedir.Dir(t.TempDir()), time.Now(), ""
	for i, step := range []struct {
		later   time.Duration
		name    string
		renewed bool
	}{
		{0, "localhost", true},
		{certificateLifetime - renewBefore - time.Hour, "127.0.0.1", false},
		{2 * time.Hour, "::1", true},
		{0, "flows.example", true},
		{0, "flows.example", false},
	} {
		now = now.Add(step.later)
		pair, err := generatedCertificate(dir, []string{step.name}, now)
		if err != nil {
			t.Fatal(err)
		}
		serial := pair.Leaf.SerialNumber.String()
		if (serial != last) != step.renewed || pair.Leaf.VerifyHostname(step.name) != nil {
			t.Errorf("step %d: serial %s after %s, for %v", i, serial, last, pair.Leaf.DNSNames)
		}
		last = serial
	}
}

func TestAHalfReplacedCertificateIsPassedOver(t *testing.T) {
	var next tls.Certificate
	var problem error
	c := &certificates{log: slog.New(slog.DiscardHandler), load: func() (tls.Certificate, error) { return next, problem }}
	for _, step := range []struct {
		file, want string
		problem    error
	}{{"old", "old", nil}, {"half", "old", errors.New("no pair")}, {"new", "new", nil}} {
		next.OCSPStaple, problem, c.loaded = []byte(step.file), step.problem, time.Time{}
		if got, err := c.get(nil); err != nil || string(got.OCSPStaple) != step.want {
			t.Errorf("with %s: got %v, %v", step.file, got, err)
		}
	}
}
