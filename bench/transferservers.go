package main

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"penstock/internal/servers"
)

var transports = []struct {
	name  string
	start func(servers.Options) (*transport, error)
}{
	{"ftp", func(o servers.Options) (*transport, error) { return ftpTransport(o, false) }},
	{"ftps", func(o servers.Options) (*transport, error) { return ftpTransport(o, true) }},
	{"sftp", sftpTransport}, {"s3", s3Transport}, {"hdfs", hdfsTransport},
}

// homeTransport is for a server that keeps the file in a directory of this machine.
func homeTransport(protocol, addr, home string, login settings) *transport {
	login["hostname"], login["port"], _ = net.SplitHostPort(addr)
	login["password"] = servers.Password
	file := filepath.Join(home, transferName)
	return &transport{
		put: processor("Put"+protocol, login),
		// The clients do not wait to see whether the file is finished.
		get:    []settings{processor("Get"+protocol, login, settings{"delete_original": false, "quiet_period": "0 sec"})},
		show:   func() *exec.Cmd { return exec.Command("cat", file) },
		remove: func() error { return os.Remove(file) },
	}
}

func ftpTransport(options servers.Options, secure bool) (*transport, error) {
	s, err := servers.StartFTP(options)
	if err != nil {
		return nil, err
	}
	addr, login := s.PlainAddr, settings{"username": servers.FTPUser, "tls": "none"}
	args := []string{"--disable", "--silent", "--show-error", "--noproxy", "*", "--user", servers.FTPUser + ":" + servers.Password}
	if secure {
		addr, login["tls"], login["ssl_context_service"] = s.Addr, "explicit", "trust"
		args = append(args, "--ssl-reqd", "--cacert", s.Certificates.Authority)
	}
	t := homeTransport("FTP", addr, s.Home, login)
	if secure {
		t.services = settings{"trust": processor("StandardSSLContextService", settings{"truststore_filename": s.Certificates.Authority})}
	}
	curl := func(option, file string) func() *exec.Cmd {
		return func() *exec.Cmd {
			return exec.Command("curl", append(args, option, file, "ftp://"+addr+"/"+transferName)...)
		}
	}
	t.stop, t.client, t.clientPut, t.clientGet = s.Stop, "curl", curl("--upload-file", transferFrom), curl("--output", transferTo)
	return t, nil
}

func sftpTransport(options servers.Options) (*transport, error) {
	s, err := servers.StartSFTP(options)
	if err != nil {
		return nil, err
	}
	t := homeTransport("SFTP", s.Addr, s.Home, settings{"username": servers.User, "host_key_file": s.KnownHosts})
	t.stop, t.client = s.Stop, "OpenSSH sftp"
	// With -f it syncs the copy, as Penstock does.
	t.clientPut = func() *exec.Cmd { return s.Client("put -f " + transferFrom) }
	t.clientGet = func() *exec.Cmd { return s.Client("get -f " + transferName + " " + transferTo) }
	return t, nil
}

func s3Transport(options servers.Options) (*transport, error) {
	s, err := servers.StartS3(options)
	if err != nil {
		return nil, err
	}
	rclone, err := s.Rclone()
	if err == nil {
		err = awaitBucket(s)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	const bucket, object = "s3:" + servers.Database, "s3:" + servers.Database + "/" + transferName
	login := settings{"endpoint_override_url": s.URL(), "region": servers.Region, "access_key_id": servers.User, "secret_access_key": servers.Password, "bucket": servers.Database}
	return &transport{
		stop: s.Stop, put: processor("PutS3Object", login), get: []settings{processor("ListS3", login), processor("FetchS3Object", login)},
		client:    "rclone",
		clientPut: func() *exec.Cmd { return rclone("copyto", transferFrom, object) },
		clientGet: func() *exec.Cmd { return rclone("copyto", object, transferTo) },
		show:      func() *exec.Cmd { return rclone("cat", object) },
		// SeaweedFS gives space back at once only for a whole bucket.
		remove: func() error {
			return errors.Join(new(samples).run(rclone("purge", bucket)), s.MakeBucket(servers.Database), awaitBucket(s))
		},
	}, nil
}

// awaitBucket has SeaweedFS make the bucket's volume. A new server puts that off for 15 s, which would count against whoever goes first.
func awaitBucket(s *servers.S3) error {
	const key = "first"
	if err := eventually(func() error { return s.Put(servers.Database, key, bytes.NewReader(make([]byte, 4096))) }); err != nil {
		return err
	}
	_, err := s.Client.DeleteObject(context.Background(), &s3.DeleteObjectInput{Bucket: new(servers.Database), Key: new(key)})
	return err
}

func hdfsTransport(options servers.Options) (*transport, error) {
	s, err := servers.StartHDFS(options)
	if err != nil {
		return nil, err
	}
	const file = "/" + transferName
	place := settings{"hadoop_configuration_resources": s.CoreSite + "," + s.HDFSSite, "user": servers.User, "directory": "/"}
	return &transport{
		stop: s.Stop, put: processor("PutHDFS", place), get: []settings{processor("GetHDFS", place, settings{"keep_source_file": true})},
		client:    "hdfs dfs",
		clientPut: func() *exec.Cmd { return s.Shell("-put", transferFrom, file) },
		clientGet: func() *exec.Cmd { return s.Shell("-get", file, transferTo) },
		show:      func() *exec.Cmd { return s.Shell("-cat", file) },
		remove:    func() error { return new(samples).run(s.Shell("-rm", "-skipTrash", file)) },
	}, nil
}
