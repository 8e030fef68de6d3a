package servers

import (
	"os"
	"os/exec"
	"path/filepath"
)

const apicurio = "apicurio-registry-app-2.3.1.Final"

var registryProgram = software{"apicurio", []string{"io.apicurio:apicurio-registry-app:2.3.1.Final:tar.gz:all"}, func(dir string, packages []string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	unpack := exec.Command("mvn", "--batch-mode", "--quiet", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:unpack",
		"-Dartifact="+packages[0], "-DoutputDirectory="+dir)
	unpack.Dir = dir // Maven leaves a marker where it runs
	return run(unpack)
}}

// Registry is Apicurio Registry, which serves the API of Confluent's Schema Registry. It keeps its schemas in memory.
type Registry struct{ Server }

// StartRegistry starts an empty registry that asks for no password.
func StartRegistry(options Options) (*Registry, error) {
	dir, err := registryProgram.install()
	if err != nil {
		return nil, err
	}
	r := &Registry{}
	return r, r.open(options, func() error {
		r.processes = []*process{{
			command: func() *exec.Cmd {
				cmd := jvm{classPath: filepath.Join(dir, apicurio+"-runner.jar")}.command("info", "io.quarkus.runner.GeneratedMain")
				cmd.Env = append(cmd.Environ(), "QUARKUS_HTTP_HOST="+loopback, "QUARKUS_HTTP_PORT="+portOf(r.DirectAddr))
				return cmd
			},
			logFile: r.path("registry.log"), readyLine: "Listening on",
		}}
		return r.Restart()
	})
}

// URL leads to Confluent's API at Addr.
func (r *Registry) URL() string { return "http://" + r.Addr + "/apis/ccompat/v6" }
