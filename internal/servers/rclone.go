package servers

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Only the benchmark runs it, so Install leaves it out.
var rclonePrograms = software{"rclone", []string{"rclone=1.73.3"}, fromCondaForge}

// Rclone returns a maker of rclone commands, in which this server is the remote "s3:".
func (s *S3) Rclone() (func(args ...string) *exec.Cmd, error) {
	dir, err := rclonePrograms.install()
	return func(args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(dir, "bin", "rclone"), append([]string{"--config", os.DevNull}, args...)...)
		cmd.Env = append(withoutAWS(), "RCLONE_CONFIG_S3_TYPE=s3", "RCLONE_CONFIG_S3_PROVIDER=SeaweedFS", "RCLONE_CONFIG_S3_ENDPOINT="+s.URL(),
			"RCLONE_CONFIG_S3_ACCESS_KEY_ID="+User, "RCLONE_CONFIG_S3_SECRET_ACCESS_KEY="+Password)
		return cmd
	}, err
}
