package program

import (
	"io"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAProgramCannotReadPenstocksEnvironment(t *testing.T) {
	ch, err := start(call{program: "sh", arguments: []string{"-c", "cat /proc/$PPID/environ 2>/dev/null"}}, nil, io.Discard, 0)
	if err != nil {
		t.Fatal(err)
	}
	seen, _ := io.ReadAll(ch.stdout)
	_, _ = ch.finish()
	// Root may read it all the same, so there only the setting shows.
	if open, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0); err != nil || open != 0 || len(seen) > 0 && os.Geteuid() != 0 {
		t.Errorf("the program read %d bytes; dumpable is %d, %v", len(seen), open, err)
	}
}
