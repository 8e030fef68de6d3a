package file

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func detailsOf(file *os.File) (details, error) {
	d, err := statx(int(file.Fd()), "", unix.AT_EMPTY_PATH)
	if err != nil {
		return d, &fs.PathError{Op: "stat", Path: file.Name(), Err: err}
	}
	return d, nil
}

func statx(dir int, path string, flags int) (details, error) {
	var st unix.Statx_t
	if err := unix.Statx(dir, path, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &st); err != nil {
		return details{}, err
	}
	d := details{inode: st.Ino, accessed: time.Unix(st.Atime.Sec, 0), owner: st.Uid, group: st.Gid}
	if st.Mask&unix.STATX_BTIME != 0 {
		d.born = time.Unix(st.Btime.Sec, int64(st.Btime.Nsec))
	}
	return d, nil
}

func renameNoReplace(fromDir *directory, from string, toDir *directory, to string) error {
	err := unix.Renameat2(int(fromDir.file.Fd()), from, int(toDir.file.Fd()), to, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOSYS) {
		return renameIfAbsent(fromDir, from, toDir, to)
	}
	return err
}

// birthOf returns the zero time if the file system does not say.
func birthOf(path string) time.Time {
	d, _ := statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW)
	return d.born
}

// startWriteBack waits for nothing, so it leaves any failure of the disk for the sync to report.
func startWriteBack(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
