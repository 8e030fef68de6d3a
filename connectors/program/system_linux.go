package program

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// ownSession also takes the terminal away, so that no program waits at a prompt. Pdeathsig covers the moment before tie.
func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// hideSelf closes Penstock's environment, memory and open files in /proc to processes without CAP_SYS_PTRACE. It also ends core dumps.
func hideSelf() { _ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// tie has the kernel kill a process group when untie is called or Penstock dies, however it does. Both ends of a pipe
// that only Penstock holds are told to send the group SIGKILL, in place of SIGIO, as soon as the other end closes.
func tie(group int) (untie func(), err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	untie = func() { _, _ = unix.Close(ends[0]), unix.Close(ends[1]) }
	for _, end := range ends {
		for _, setting := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
			// A group that is gone already needs no end.
			if _, err := unix.FcntlInt(uintptr(end), setting[0], setting[1]); err != nil && !errors.Is(err, unix.ESRCH) {
				untie()
				return nil, err
			}
		}
	}
	return untie, nil
}

// awaitExit leaves the process unreaped, so that no other gets its id while signals may be sent to it.
func awaitExit(cmd *exec.Cmd) {
	for errors.Is(unix.Waitid(unix.P_PID, cmd.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
		continue
	}
}

// widen saves switches between the two processes. The system may refuse.
func widen(pipe *os.File) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pumpSize) })
	}
}
