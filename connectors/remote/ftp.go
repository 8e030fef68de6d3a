package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/textproto"
	"time"

	"github.com/jlaffaye/ftp"

	"penstock/connectors/internal/filesys"
)

var ftpProtocol = &protocol{
	name: "FTP", scheme: "ftp", port: "21", atOnce: 1, properties: ftpProperties, nifi: nifiFTP, newLogin: newFTPLogin,
	note: "TLS is required, and the server's certificate is checked, unless `tls` is `none`. Transfers are passive and binary. See [FTP and SFTP](../ftp.md) for limits.",
}

type ftpClient struct {
	conn    *ftp.ServerConn
	start   string
	details detailCache
}

// ftpAnswer makes a refusal of a reply that is about one path. The usual code means both
// "missing" and "not allowed", so the caller says which is likely.
func ftpAnswer(err, likely error) error {
	var reply *textproto.Error
	if !errors.As(err, &reply) {
		return err
	}
	message := fmt.Sprintf("the server says %d %s", reply.Code, reply.Msg)
	switch reply.Code {
	case ftp.StatusFileUnavailable:
		return refusal{message, likely}
	case ftp.StatusBadFileName:
		return refusal{message, fs.ErrPermission}
	case ftp.StatusFileActionIgnored:
		return refusal{message, filesys.ErrBusy}
	case ftp.StatusBadArguments:
		return refusal{message: message}
	}
	return err
}

func (c *ftpClient) home() string { return c.start }
func (c *ftpClient) ping() error  { return c.conn.NoOp() }

// syncDirectory can do nothing: FTP has no such command.
func (*ftpClient) syncDirectory(string) error { return nil }

func (c *ftpClient) checkDirectory(path string) error {
	return ftpAnswer(c.conn.ChangeDir(path), fs.ErrNotExist)
}

func (c *ftpClient) mkdir(path string) error {
	return ftpAnswer(c.conn.MakeDir(path), fs.ErrPermission)
}
func (c *ftpClient) remove(path string) error {
	return ftpAnswer(c.conn.Delete(path), fs.ErrPermission)
}

// ftpFile is all that every server tells of a file.
type ftpFile struct {
	size     int64
	modified time.Time
}

func (ftpFile) Name() string         { return "" }
func (ftpFile) Mode() fs.FileMode    { return 0 }
func (ftpFile) IsDir() bool          { return false }
func (ftpFile) Sys() any             { return nil }
func (f ftpFile) Size() int64        { return f.size }
func (f ftpFile) ModTime() time.Time { return f.modified }

func (c *ftpClient) stat(path string) (_ fs.FileInfo, err error) {
	file := ftpFile{modified: time.Unix(0, 0)}
	if file.size, err = c.conn.FileSize(path); err == nil && c.conn.IsGetTimeSupported() {
		file.modified, err = c.conn.GetTime(path)
	}
	return file, ftpAnswer(err, fs.ErrNotExist)
}

var errNoTimes = errors.New("the server lacks the command MDTM, without which a change to a file cannot be seen")

func (c *ftpClient) read(path string, _ int64, out io.Writer) error {
	if !c.conn.IsGetTimeSupported() {
		return errNoTimes
	}
	in, err := c.conn.Retr(path)
	if err != nil {
		return ftpAnswer(err, fs.ErrPermission)
	}
	// The link ends the transfer by closing its sockets.
	_, err = filesys.Copy(context.Background(), out, in)
	return cmp.Or(err, ftpAnswer(in.Close(), nil))
}

// largeReads has io.Copy use a buffer eight times its own.
type largeReads struct{ io.Reader }

func (r largeReads) WriteTo(out io.Writer) (int64, error) {
	return filesys.Copy(context.Background(), out, r.Reader)
}

func (c *ftpClient) write(path string, in io.Reader, m metadata) error {
	if err := ftpAnswer(c.conn.Stor(path, largeReads{in}), fs.ErrPermission); err != nil || m.modified.IsZero() {
		return err
	}
	if !c.conn.IsSetTimeSupported() {
		return refusal{message: "the server has no command to set last_modified_time"}
	}
	return ofOneFile("setting last_modified_time", ftpAnswer(c.conn.SetTime(path, m.modified), fs.ErrPermission))
}

func (c *ftpClient) rename(from, to string, replace bool) error {
	if !replace {
		if err := checkFree(c, to); err != nil {
			return err
		}
	}
	err := ftpAnswer(c.conn.Rename(from, to), fs.ErrPermission)
	if isRefusal(err) {
		if _, missing := c.stat(from); missing != nil {
			return missing
		}
	}
	return explainRename(c, to, err)
}
