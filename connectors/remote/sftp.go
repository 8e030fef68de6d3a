package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

var sftpProtocol = &protocol{
	name: "SFTP", scheme: "sftp", port: "22", atOnce: 16, owners: true, properties: sshProperties, nifi: nifiSFTP, newLogin: newSSHLogin,
	note: "The server's key must be in `host_key_file` or match `host_key_fingerprint`. See [FTP and SFTP](../ftp.md) for that, and for limits.",
}

const (
	// Every server takes the small packet, and OpenSSH says so if it takes the large one.
	smallPacket, largePacket = 32 << 10, 255 << 10
	// inFlight is how many bytes of a file are asked for or sent before the first is answered.
	inFlight = 4 << 20
	// syncEvery keeps one sync from outlasting the data_timeout.
	syncEvery = 256 << 20
)

type sftpClient struct {
	*sftp.Client
	packet             int
	isOpenSSH, canSync bool
}

func newSFTPClient(conn *ssh.Client) (client, error) {
	inner, err := sftp.NewClient(conn)
	if err != nil {
		return nil, fmt.Errorf("logged in, but SFTP did not start: %w", err)
	}
	c := &sftpClient{Client: inner, packet: smallPacket, isOpenSSH: bytes.Contains(conn.ServerVersion(), []byte("OpenSSH"))}
	if c.canSync = c.has("fsync"); c.isOpenSSH && c.has("limits") {
		c.packet = largePacket
	}
	return c, errors.Join(sftp.MaxPacketUnchecked(c.packet)(inner), sftp.MaxConcurrentRequestsPerFile(inFlight/c.packet)(inner))
}

func (c *sftpClient) has(extension string) bool {
	version, _ := c.HasExtension(extension + "@openssh.com")
	return version == "1"
}

// sftpAnswer makes a refusal of a status that the server sent.
func sftpAnswer(err error) error {
	var status *sftp.StatusError
	switch {
	case err == nil || errors.Is(err, sftp.ErrSSHFxConnectionLost):
	case errors.Is(err, fs.ErrNotExist):
		return refusal{"no such file or directory", fs.ErrNotExist}
	case errors.Is(err, fs.ErrPermission):
		return refusal{"permission denied", fs.ErrPermission}
	case errors.As(err, &status) && status.FxCode() != sftp.ErrSSHFxNoConnection && status.FxCode() != sftp.ErrSSHFxConnectionLost:
		return refusal{message: status.Error()}
	}
	return err
}

func ignoreRefusal(err error) error {
	if isRefusal(err) {
		return nil
	}
	return err
}

func (*sftpClient) home() string { return "." }

func (c *sftpClient) ping() error {
	_, err := c.Getwd()
	return ignoreRefusal(sftpAnswer(err))
}

func (c *sftpClient) list(dir string) ([]fs.DirEntry, error) {
	infos, err := c.ReadDir(dir)
	if err == nil {
		// The library takes the EOF of a closed channel for the end of the directory.
		err = c.ping()
	}
	entries := make([]fs.DirEntry, len(infos))
	for i, info := range infos {
		entries[i] = fs.FileInfoToDirEntry(info)
	}
	return entries, sftpAnswer(err)
}

func (c *sftpClient) stat(path string) (fs.FileInfo, error) {
	info, err := c.Lstat(path)
	return info, sftpAnswer(err)
}

func (c *sftpClient) checkDirectory(path string) error {
	info, err := c.Stat(path)
	if err == nil && !info.IsDir() {
		return refusal{message: path + " is not a directory"}
	}
	return sftpAnswer(err)
}

func (c *sftpClient) mkdir(path string) error  { return sftpAnswer(c.Mkdir(path)) }
func (c *sftpClient) remove(path string) error { return sftpAnswer(c.Remove(path)) }

// syncDirectory relies on OpenSSH's opening a directory as it does a file.
func (c *sftpClient) syncDirectory(path string) error {
	if !c.canSync || !c.isOpenSSH {
		return nil
	}
	dir, err := c.Open(path)
	if err == nil {
		err = cmp.Or(dir.Sync(), dir.Close())
	}
	return ignoreRefusal(sftpAnswer(err))
}

func (c *sftpClient) read(path string, size int64, out io.Writer) error {
	file, err := c.Open(path)
	if err != nil {
		return sftpAnswer(err)
	}
	if size > int64(c.packet) {
		_, err = file.WriteTo(out)
	} else {
		// One request is enough, where WriteTo makes three.
		_, err = io.CopyN(out, file, size)
	}
	if err == io.EOF { //nolint:errorlint // a wrapped one is a lost connection
		err = nil
	}
	return sftpAnswer(cmp.Or(err, file.Close()))
}

func (c *sftpClient) write(path string, in io.Reader, m metadata) error {
	file, err := c.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return sftpAnswer(err)
	}
	// Access is narrowed before there is anything to read.
	if err := sftpAnswer(setAccess(file, m)); err != nil {
		_ = file.Close()
		return ofOneFile("setting permissions, remote_owner or remote_group", err)
	}
	if err := cmp.Or(c.fill(file, in), file.Close()); err != nil {
		// This is no refusal: SFTP has no other word for a full disk.
		return fmt.Errorf("writing %s failed, perhaps for lack of space: %s", path, err.Error())
	}
	if m.modified.IsZero() {
		return nil
	}
	return ofOneFile("setting last_modified_time", sftpAnswer(c.Chtimes(path, m.modified, m.modified)))
}

func (c *sftpClient) fill(file *sftp.File, in io.Reader) error {
	// A small file is spared the goroutines and buffers of a pipeline.
	start, err := io.ReadAll(io.LimitReader(in, smallPacket))
	if err != nil {
		return err
	}
	more := len(start) == smallPacket
	if len(start) > 0 && !more {
		_, err = file.Write(start)
	}
	in = io.MultiReader(bytes.NewReader(start), in)
	for err == nil {
		if more {
			var sent int64
			sent, err = file.ReadFromWithConcurrency(io.LimitReader(in, syncEvery), 0)
			more = sent == syncEvery
		}
		if err == nil {
			err = c.sync(file)
		}
		if !more {
			break
		}
	}
	return err
}

// sync does nothing on a server that cannot, or has been told not to.
func (c *sftpClient) sync(file *sftp.File) error {
	err := file.Sync()
	if status := new(sftp.StatusError); errors.Is(err, fs.ErrPermission) || errors.As(err, &status) && status.FxCode() == sftp.ErrSSHFxOpUnsupported {
		return nil
	}
	return err
}

func setAccess(file *sftp.File, m metadata) error {
	if m.mode != nil {
		if err := file.Chmod(*m.mode); err != nil {
			return err
		}
	}
	if m.owner == nil && m.group == nil {
		return nil
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	now := info.Sys().(*sftp.FileStat)
	return file.Chown(int(*cmp.Or(m.owner, &now.UID)), int(*cmp.Or(m.group, &now.GID)))
}

func (c *sftpClient) rename(from, to string, replace bool) error {
	if replace && c.has("posix-rename") {
		return sftpAnswer(c.PosixRename(from, to))
	}
	// The protocol forbids replacing, but not every server obeys.
	if !replace && !c.isOpenSSH {
		if err := checkFree(c, to); err != nil {
			return err
		}
	}
	return explainRename(c, to, sftpAnswer(c.Rename(from, to)))
}

func checkFree(c client, path string) error {
	if _, err := c.stat(path); err != nil {
		return ignoreRefusal(err)
	}
	return errTaken
}

// explainRename finds out whether a refusal is due to a file of that name, for which neither protocol has a code.
func explainRename(c client, to string, err error) error {
	if isRefusal(err) && !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(checkFree(c, to), err)
	}
	return err
}
