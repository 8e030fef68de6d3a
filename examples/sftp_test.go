//go:build integration

package examples

import (
	"maps"
	"net"
	"os"
	"path/filepath"
	"testing"

	"penstock/internal/deliverytest"
	"penstock/internal/servers"
)

func TestSFTPToS3AndHDFS(t *testing.T) {
	t.Parallel()
	sftp, w := servers.ForTest(t, servers.StartSFTP, servers.Options{}), deliverytest.NewWorkspace(t)
	sales := read(t, "sftp-to-s3-and-hdfs/monday.csv")
	output(t, sftp.Client("put sftp-to-s3-and-hdfs/monday.csv"))
	s3, hdfs := servers.ForTest(t, servers.StartS3, servers.Options{}), servers.ForTest(t, servers.StartHDFS, servers.Options{})
	_, port, _ := net.SplitHostPort(sftp.Addr)
	w.Env = []string{"SFTP_PASSWORD=" + servers.Password, "S3_SECRET=" + servers.Password}
	w.Run(0, "run", deliverytest.Example(t, "sftp-to-s3-and-hdfs/flow.yaml"), "--once",
		"-p", "sftp_port="+port, "-p", "known_hosts="+sftp.KnownHosts, "-p", "s3="+s3.URL(), "-p", "namenode="+hdfs.Addr)

	const want = "Country,Units\nCanada,5\nFrance,4\nGermany,3\n"
	if got, err := s3.Objects(servers.Database); err != nil || !maps.Equal(got, map[string]string{"totals/monday.csv": want}) {
		t.Errorf("S3 holds %q (%v)", got, err)
	}
	if got := output(t, hdfs.Shell("-cat", "/totals/*")); got != want {
		t.Errorf("HDFS holds %q", got)
	}
	if left, _ := os.ReadDir(sftp.Home); len(left) != 1 || read(t, filepath.Join(sftp.Home, "done", "monday.csv")) != sales {
		t.Errorf("the SFTP server holds %v", left)
	}
}
