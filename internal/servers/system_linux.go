package servers

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// tieToParent has the command die with this process, and leaves Ctrl-C to this process.
func tieToParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig, cmd.SysProcAttr.Setpgid = syscall.SIGKILL, true
}

// asOrdinaryUser is for a program that refuses root. Root becomes nobody in a user namespace,
// since the real nobody could not reach a cache in root's home.
func asOrdinaryUser(cmd *exec.Cmd) *exec.Cmd {
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: 0, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Getegid(), Size: 1}},
		}
	}
	return cmd
}

// status reports whether a process runs, and whose child it is.
func status(pid int) (alive bool, parent int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var state string
	_, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return err == nil && state != "Z", parent
}

func isAlive(pid int) bool {
	alive, _ := status(pid)
	return alive
}

// childrenOf includes theirs, as sshd serves a connection from a grandchild.
func childrenOf(pid int) (children []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if other, err := strconv.Atoi(entry.Name()); err == nil {
			if _, parent := status(other); parent == pid {
				children = append(append(children, other), childrenOf(other)...)
			}
		}
	}
	return children
}
