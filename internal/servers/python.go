package servers

import (
	"os"
	"os/exec"
)

var nipyapiPackages = software{"nipyapi", []string{"nipyapi==1.8.1"}, fromPyPI}

// Nipyapi returns a command of Python that can import NiFi's client. If that cannot be installed, the command fails.
func Nipyapi(args ...string) *exec.Cmd {
	dir, err := nipyapiPackages.install()
	cmd := exec.Command("python3", args...)
	if cmd.Env = append(os.Environ(), "PYTHONPATH="+dir); err != nil {
		cmd.Err = err
	}
	return cmd
}

func fromPyPI(dir string, packages []string) error {
	return run(exec.Command("python3", append([]string{"-m", "pip", "install", "--quiet", "--target", dir}, packages...)...))
}
