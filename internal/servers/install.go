package servers

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// software is a set of packages that are installed together.
type software struct {
	name     string
	packages []string
	fetch    func(dir string, packages []string) error
}

// Install installs all that the tests run. Each program also installs itself when it is first used.
func Install() error {
	var problems []error
	for _, s := range []software{kafkaJars, hadoopJars, kerberosPrograms, avroJars, registryProgram, mongoPrograms, postgresPrograms, mariaDBPrograms, ldapPrograms, vsftpdPrograms, opensshPrograms, smtpPackages, etcdPrograms, nipyapiPackages, seaweedPrograms, motoPackages} {
		_, err := s.install()
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// install returns the software's directory, whose name changes with the list of packages.
func (s software) install() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256([]byte(strings.Join(s.packages, " ")))
	dir := filepath.Join(cache, "penstock", fmt.Sprintf("%s-%x", s.name, digest[:4]))
	if err := s.installOnce(dir); err != nil {
		return "", fmt.Errorf("installing %s: %w", s.name, err)
	}
	return dir, nil
}

// installOnce marks a finished directory instead of renaming it, as conda's packages cannot be moved.
func (s software) installOnce(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	finished := filepath.Join(dir, "installed")
	if _, err := os.Stat(finished); err == nil {
		return nil
	}
	fmt.Fprintf(os.Stderr, "Installing %s in %s\n", s.name, dir)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := s.fetch(dir, s.packages); err != nil {
		return err
	}
	return os.WriteFile(finished, nil, 0o644)
}

// fromMaven copies jars, named as group:artifact:version, and all that they need. What has a fourth part, its type, comes alone.
func fromMaven(dir string, packages []string) error {
	pom := "<project><modelVersion>4.0.0</modelVersion><groupId>penstock</groupId><artifactId>servers</artifactId><version>1</version><dependencies>\n"
	for _, name := range packages {
		parts := strings.Split(name, ":")
		pom += fmt.Sprintf("<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version>", parts[0], parts[1], parts[2])
		if len(parts) > 3 {
			pom += "<type>" + parts[3] + "</type><exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"
		}
		pom += "</dependency>\n"
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	pomFile := filepath.Join(dir, "pom.xml")
	if err := os.WriteFile(pomFile, []byte(pom+"</dependencies></project>\n"), 0o644); err != nil {
		return err
	}
	return run(exec.Command("mvn", "--batch-mode", "--quiet", "--file", pomFile,
		"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DoutputDirectory="+dir))
}

func fromCondaForge(dir string, packages []string) error {
	create := []string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
	return run(exec.Command("micromamba", append(create, packages...)...))
}

// fromApt unpacks packages, and those of their libraries that the system lacks.
// It keeps lists of its own, so it needs no root and changes nothing on the system.
func fromApt(dir string, packages []string) error {
	state := filepath.Join(dir, "apt")
	defer os.RemoveAll(state)
	for _, folder := range []string{"lists", "archives"} {
		if err := os.MkdirAll(filepath.Join(state, folder, "partial"), 0o755); err != nil {
			return err
		}
	}
	private := []string{"-qq", "-o", "Dir::State::Lists=" + filepath.Join(state, "lists"), "-o", "Dir::Cache=" + state, "-o", "Debug::NoLocking=1"}
	download := append([]string{"install", "--download-only", "--reinstall", "--no-install-recommends"}, packages...)
	for _, args := range [][]string{{"update"}, download} {
		if err := run(exec.Command("apt-get", slices.Concat(private, args)...)); err != nil {
			return err
		}
	}
	archives, err := filepath.Glob(filepath.Join(state, "archives", "*.deb"))
	for _, archive := range archives {
		err = errors.Join(err, run(exec.Command("dpkg-deb", "--extract", archive, dir)))
	}
	return err
}

// withLibraries is the environment for a program that fromApt has unpacked.
func withLibraries(prefix string) []string {
	libraries, _ := filepath.Glob(filepath.Join(prefix, "usr", "lib", "*-linux-*"))
	older, _ := filepath.Glob(filepath.Join(prefix, "lib", "*-linux-*"))
	return append(os.Environ(), "LD_LIBRARY_PATH="+strings.Join(append(libraries, older...), ":"))
}
