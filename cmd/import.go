package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"penstock/component"
	"penstock/internal/durable"
	"penstock/internal/flow"
	"penstock/internal/nifi"
	"penstock/internal/vault"
	"penstock/repo"
)

// outputFlags say where a converted flow goes.
type outputFlags struct {
	path  string
	force bool
}

func (o *outputFlags) add(command *cobra.Command) {
	command.Flags().StringVarP(&o.path, "output", "o", "", "write to `FILE`, not to standard output")
	command.Flags().BoolVarP(&o.force, "force", "f", false, "replace that file if it exists")
}

// deliver writes the result and its report, which goes to standard error only if the result needs standard output.
func (o *outputFlags) deliver(command *cobra.Command, source string, result []byte, report *nifi.Report, incomplete string) (err error) {
	out := command.OutOrStdout()
	from, _ := os.Stat(source)
	switch to, missing := os.Stat(o.path); {
	case o.path == "" || o.path == "-":
		_, err = out.Write(result)
		out = command.ErrOrStderr()
	case missing == nil && os.SameFile(from, to):
		err = fmt.Errorf("%s is the file that is read; name another", o.path)
	case missing == nil && !to.Mode().IsRegular():
		err = os.WriteFile(o.path, result, 0o666)
	case missing == nil && to.Size() > 0 && !o.force:
		err = fmt.Errorf("%s exists; pass --force to replace it", o.path)
	default:
		if err = durable.WriteFile(o.path, result, 0o644); err == nil {
			fmt.Fprintf(out, "Wrote %s.\n", o.path)
		}
	}
	if err != nil {
		return unusable(err)
	}
	if fmt.Fprint(out, report.Format()); !report.Complete {
		return attention(errors.New(incomplete))
	}
	return nil
}

func newImport(registry *component.Registry) *cobra.Command {
	var output outputFlags
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Turn a NiFi flow into a flow file",
		Long: `Import reads a flow definition of NiFi 1 or 2, an XML template, a flow.json.gz or a
flow.xml.gz; - is standard input. It writes the flow, and reports what has no
counterpart, what cannot be honoured, what you must still supply, and what behaves
differently. It connects to nothing.

Exit status: 0 if every component and setting is supported, 1 if not, 2 if FILE
cannot be read.`,
		Example: "  penstock import Orders.json -o flow.yaml",
		Args:    arguments("FILE"),
		RunE: func(command *cobra.Command, args []string) error {
			imported, err := importFile(command, args[0], registry)
			if err != nil {
				return err
			}
			return output.deliver(command, args[0], flow.Marshal(imported.Flow), imported.Report, "not every component and setting is supported")
		},
	}
	output.add(command)
	return command
}

func importFile(command *cobra.Command, path string, registry *component.Registry) (*nifi.Imported, error) {
	source := command.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, unusable(err)
		}
		defer file.Close()
		source = file
	}
	imported, err := nifi.Import(source, registry)
	if err != nil {
		return nil, unusable(fmt.Errorf("%s cannot be read: %w", path, err))
	}
	return imported, nil
}

// isNiFi leaves a pipe unread.
func isNiFi(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, flow.MaxFileSize))
	return nifi.Recognises(start)
}

// restore returns the secrets that it has put back, by their keys.
func restore(imported *nifi.Imported) map[string]string {
	secrets := map[string]string{}
	imported.Restore(func(secret string) string {
		key := vault.NewKey()
		secrets[key] = secret
		return key
	})
	return secrets
}

// loadNiFi runs a NiFi file as it is, with the passwords that it holds.
func (l *flowLoader) loadNiFi(command *cobra.Command, path string, overrides map[string]string) (*flow.Graph, error) {
	imported, err := importFile(command, path, l.registry)
	if err != nil {
		return nil, err
	}
	secrets := restore(imported)
	found := func(key string) (string, error) { return secrets[key], nil }
	graph, problems := flow.Builder{Registry: l.registry, Overrides: overrides, Stored: found}.Build(imported.Flow)
	fmt.Fprintf(command.ErrOrStderr(), "%s is a NiFi flow; 'penstock import' makes a flow file of it, and reports what behaves differently.\n", path)
	if len(problems) == 0 && !imported.Report.Complete {
		fmt.Fprint(command.ErrOrStderr(), imported.Report.Format(nifi.NoCounterpart, nifi.NotHonoured))
		if imported.Report.Lossy {
			return nil, unusable(fmt.Errorf("%s would not run as it does in NiFi; import it, and run the result if you accept that", path))
		}
	}
	return graph, refuse(command, path, problems)
}

// importOnce returns the flow file that stands for a NiFi file in a data directory, and makes it the first time.
// The service saves changes to its flow file, so it is never given NiFi's.
func importOnce(command *cobra.Command, path, data string, registry *component.Registry) (string, error) {
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	target := filepath.Join(data, name+".imported.yaml")
	if _, err := os.Stat(target); err == nil {
		fmt.Fprintf(command.ErrOrStderr(), "Serving %s, which was imported earlier. To import %s again, remove it.\n", target, path)
		return target, nil
	}
	imported, err := importFile(command, path, registry)
	if err != nil {
		return "", err
	}
	secrets := restore(imported)
	if imported.Report.Lossy {
		nifi.Stop(&imported.Flow.Group)
	}
	if !repo.Exists(data) {
		var made *repo.Repo
		if made, err = repo.Open(command.Context(), data, repo.Options{}); err == nil {
			err = made.Close()
		}
	}
	if err == nil {
		err = vault.At(data).Put(secrets)
	}
	if err == nil {
		err = durable.WriteFile(target, flow.Marshal(imported.Flow), 0o600)
	}
	if err != nil {
		return "", unusable(err)
	}
	fmt.Fprintf(command.ErrOrStderr(), "%sImported %s as %s. Changes are saved there, and the NiFi file stays as it is.\n", imported.Report.Format(), path, target)
	return target, nil
}
