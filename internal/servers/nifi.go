package servers

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// NiFiVersion is the release that StartNiFi runs.
const NiFiVersion = "2.3.0"

// NiFi is put together as its distribution is: the runtime's jars, and the NARs beside them.
var (
	nifiLibrary = software{"nifi", slices.Concat(
		nifiArtifacts("", "runtime", "framework-api", "nar-utils", "server-api", "stateless-api", "python-framework-api", "properties", "property-utils"),
		nifiArtifacts(":nar", "framework-nar", "jetty-nar", "server-nar", "provenance-repository-nar",
			"standard-services-api-nar", "standard-shared-nar", "record-serialization-services-nar"),
		[]string{loggingAPI, loggingPrinter, "org.slf4j:jul-to-slf4j:2.0.17", "org.slf4j:jcl-over-slf4j:2.0.17", "org.slf4j:log4j-over-slf4j:2.0.17"},
	), fromMaven}
	nifiJava = software{"nifi-java", []string{"openjdk=21"}, fromCondaForge}
	// These two are packed here from their released jars.
	nifiProcessors = []software{
		{"nifi-standard-nar", nifiArtifacts("", "standard-processors"), packNAR},
		{"nifi-update-attribute-nar", nifiArtifacts("", "update-attribute-processor"), packNAR},
	}
)

func nifiArtifacts(suffix string, names ...string) (artifacts []string) {
	for _, name := range names {
		artifacts = append(artifacts, "org.apache.nifi:nifi-"+name+":"+NiFiVersion+suffix)
	}
	return artifacts
}

// packNAR makes a NAR named after its directory. Where the shared NAR has one of the jars too, NiFi takes that one.
func packNAR(dir string, packages []string) error {
	content, id := filepath.Join(dir, "content"), filepath.Base(dir[:strings.LastIndex(dir, "-")])
	defer os.RemoveAll(content)
	if err := fromMaven(filepath.Join(content, "META-INF", "bundled-dependencies"), packages); err != nil {
		return err
	}
	manifest := fmt.Sprintf("Manifest-Version: 1.0\nNar-Group: org.apache.nifi\nNar-Id: %s\nNar-Version: %s\n"+
		"Nar-Dependency-Group: org.apache.nifi\nNar-Dependency-Id: nifi-standard-shared-nar\nNar-Dependency-Version: %[2]s\n", id, NiFiVersion)
	if err := os.WriteFile(filepath.Join(content, "META-INF", "MANIFEST.MF"), []byte(manifest), 0o644); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, id+".nar"))
	if err != nil {
		return err
	}
	archive := zip.NewWriter(file)
	return errors.Join(archive.AddFS(os.DirFS(content)), archive.Close(), file.Close())
}

// NiFi is one node of Apache NiFi. Addr serves its API over HTTP, and asks for no password.
type NiFi struct{ Server }

// StartNiFi starts it with an empty flow. Relative paths in a flow start at Options.Dir. It also loads the NARs in the given folders.
func StartNiFi(options Options, folders ...string) (*NiFi, error) {
	java, javaErr := nifiJava.install()
	library, err := nifiLibrary.install()
	for _, nar := range nifiProcessors {
		dir, narErr := nar.install()
		folders, err = append(folders, dir), errors.Join(err, narErr)
	}
	if err := errors.Join(javaErr, err); err != nil {
		return nil, err
	}
	n := &NiFi{}
	return n, n.open(options, func() error { return n.launch(filepath.Join(java, "bin", "java"), library, folders) })
}

// Pid is that of the Java process.
func (n *NiFi) Pid() int { return n.processes[0].running.Pid }

func (n *NiFi) launch(java, library string, folders []string) error {
	properties := nifiProperties + "nifi.web.http.host=" + loopback + "\nnifi.web.http.port=" + portOf(n.Addr) + "\nnifi.nar.library.directory=" + library + "\n"
	for i, folder := range folders {
		properties += fmt.Sprintf("nifi.nar.library.directory.more%d=%s\n", i, folder)
	}
	for name, text := range map[string]string{"nifi.properties": properties, "state.xml": nifiState, "Loopback.java": nifiLauncher} {
		if err := os.WriteFile(n.path(name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	args := []string{"-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}
	if n.options.Benchmark {
		args = []string{"-Xms4g", "-Xmx4g", "-XX:+UseParallelGC"}
	}
	const level = "-Dorg.slf4j.simpleLogger."
	args = append(args, "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true", "-Djava.awt.headless=true", "--add-opens=java.base/java.net=ALL-UNNAMED",
		level+"defaultLogLevel=warn", level+"showDateTime=true", level+"log.org.apache.nifi.runtime=info", level+"log.org.apache.calcite.runtime=off",
		"-Dnifi.properties.file.path="+n.path("nifi.properties"), "-Dorg.apache.nifi.management.server.address="+freeAddress(),
		"-cp", jarsIn(library), "Loopback.java")
	n.processes = []*process{{command: func() *exec.Cmd { return exec.Command(java, args...) }, logFile: n.path("nifi.log"), readyLine: "Started Application in"}}
	return n.Restart()
}

// ListenHTTP has no property for its address, so "any address" is made to mean loopback.
const nifiLauncher = `import java.net.InetAddress;

class Loopback {
    public static void main(String[] args) throws Exception {
        var impl = InetAddress.class.getDeclaredField("impl");
        impl.setAccessible(true);
        var any = impl.get(null).getClass().getDeclaredField("anyLocalAddress");
        any.setAccessible(true);
        any.set(impl.get(null), InetAddress.getLoopbackAddress());
        org.apache.nifi.NiFi.main(args);
    }
}
`

const nifiState = `<stateManagement><local-provider>
<id>local</id><class>org.apache.nifi.controller.state.providers.local.WriteAheadLocalStateProvider</class>
<property name="Directory">./state</property>
</local-provider></stateManagement>
`

// The repositories are set as in the distribution, but for the archive of old content, which is off.
const nifiProperties = `nifi.flow.configuration.file=./flow.json.gz
nifi.flow.configuration.archive.enabled=false
nifi.sensitive.props.key=` + Password + `
nifi.sensitive.props.algorithm=NIFI_PBKDF2_AES_GCM_256
nifi.state.management.configuration.file=./state.xml
nifi.state.management.provider.local=local
nifi.database.directory=./database_repository
nifi.nar.library.autoload.directory=./extensions
nifi.nar.persistence.provider.properties.directory=./nar_repository
nifi.asset.manager.properties.directory=./assets
nifi.flowcontroller.graceful.shutdown.period=10 sec
nifi.flowservice.writedelay.interval=500 ms
nifi.administrative.yield.duration=30 sec
nifi.bored.yield.duration=10 millis
nifi.queue.swap.threshold=20000
nifi.flowfile.repository.directory=./flowfile_repository
nifi.flowfile.repository.checkpoint.interval=20 secs
nifi.flowfile.repository.always.sync=false
nifi.content.repository.directory.default=./content_repository
nifi.content.claim.max.appendable.size=50 KB
nifi.content.repository.archive.enabled=false
nifi.content.repository.always.sync=false
nifi.provenance.repository.implementation=org.apache.nifi.provenance.WriteAheadProvenanceRepository
nifi.provenance.repository.directory.default=./provenance_repository
nifi.provenance.repository.max.storage.time=30 days
nifi.provenance.repository.max.storage.size=10 GB
nifi.provenance.repository.rollover.time=10 mins
nifi.provenance.repository.rollover.size=100 MB
nifi.provenance.repository.index.threads=2
nifi.provenance.repository.compress.on.rollover=true
nifi.provenance.repository.indexed.fields=EventType, FlowFileUUID, Filename, ProcessorID, Relationship
nifi.provenance.repository.index.shard.size=500 MB
nifi.provenance.repository.max.attribute.length=65536
nifi.provenance.repository.always.sync=false
`
