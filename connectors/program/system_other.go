//go:build !linux

package program

import (
	"os"
	"os/exec"
	"syscall"
)

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func hideSelf() {}

// tie cannot make the group die with Penstock here.
func tie(group int) (untie func(), err error) {
	return func() { _ = syscall.Kill(-group, syscall.SIGKILL) }, nil
}

func awaitExit(cmd *exec.Cmd) { _ = cmd.Wait() }

func widen(*os.File) {}
