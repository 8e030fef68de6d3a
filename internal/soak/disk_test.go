//go:build soak

package soak

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const diskSize = 128 << 20

// TestMain starts the test again in namespaces of its own, where anyone may mount, and where the mount ends with it.
func TestMain(m *testing.M) {
	const marker = "SOAK_IN_NAMESPACE"
	if os.Getenv(marker) != "" {
		os.Exit(m.Run())
	}
	runtime.LockOSThread() // the child is tied to this thread
	again := exec.Command("/proc/self/exe", os.Args[1:]...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), marker+"=1"), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN},
	}
	if err := again.Run(); err != nil {
		if !errors.As(err, new(*exec.ExitError)) {
			fmt.Println("the soak needs user namespaces:", err)
		}
		os.Exit(1)
	}
}

// disk is a small file system in memory.
type disk struct{ dir string }

func mountDisk(t *testing.T, dir string) disk {
	check(t, os.Mkdir(dir, 0o700))
	check(t, unix.Mount("soak", dir, "tmpfs", 0, fmt.Sprintf("size=%d", diskSize)))
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	return disk{dir}
}

func (d disk) ballast() string { return filepath.Join(d.dir, "ballast") }

func (d disk) free() int64 {
	var stat unix.Statfs_t
	_ = unix.Statfs(d.dir, &stat)
	return int64(stat.Bavail) * stat.Bsize
}

// used leaves the ballast out, and counts files that are deleted but still open.
func (d disk) used() int64 {
	used := diskSize - d.free()
	if info, err := os.Stat(d.ballast()); err == nil {
		used -= info.Size()
	}
	return used
}

// fill takes all but some bytes, as another program might.
func (d disk) fill(leave int64) error {
	ballast, err := os.OpenFile(d.ballast(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer ballast.Close()
	if _, err = ballast.Write(make([]byte, max(0, d.free()-leave))); errors.Is(err, syscall.ENOSPC) {
		return nil
	}
	return err
}
