//go:build !linux

package file

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func detailsOf(file *os.File) (details, error) {
	var st unix.Stat_t
	err := unix.Fstat(int(file.Fd()), &st)
	return details{inode: st.Ino, accessed: time.Unix(st.Atim.Unix()), owner: st.Uid, group: st.Gid}, err
}

func renameNoReplace(fromDir *directory, from string, toDir *directory, to string) error {
	return renameIfAbsent(fromDir, from, toDir, to)
}

func birthOf(string) time.Time { return time.Time{} }

func startWriteBack(*os.File) {}
