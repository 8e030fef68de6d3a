package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"penstock/component"
	"penstock/internal/formats"
	"penstock/records"
	"penstock/records/recordio"
)

// inputFlags say how query and schema read their FILE.
type inputFlags struct {
	from   string
	reader []string
}

func (f *inputFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.from, "from", "", "the `FORMAT` of the input: "+formats.Names(formats.Readable)+" (default by its extension, or else by its first bytes, or csv)")
	flags.StringArrayVar(&f.reader, "reader", nil, "set a property of the reader, as `KEY=VALUE` (repeatable)")
}

// withOptionalFile checks for the named arguments and a FILE, which standard input stands in for unless it is a terminal.
func withOptionalFile(names ...string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) == len(names) && !isTerminal(command.InOrStdin()) {
			return nil
		}
		return arguments(append(slices.Clip(names), "FILE")...)(command, args)
	}
}

func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// recordFile is an input that can be read any number of times.
type recordFile struct {
	// name is for messages.
	name   string
	open   recordio.Opener
	format formats.Format
	reader records.Reader
	// copy has what a stream gave, and no name.
	copy *os.File
}

// open takes the FILE argument, if there is one. The caller closes the result.
func (f *inputFlags) open(command *cobra.Command, args []string) (_ *recordFile, err error) {
	in := &recordFile{name: "standard input"}
	if f.from != "" {
		if in.format, err = formats.Named("--from", f.from, formats.Readable); err != nil {
			return nil, err
		}
	}
	if len(args) == 0 || args[0] == "-" {
		err = in.copyFrom(command.Context(), command.InOrStdin())
	} else {
		err = in.find(command.Context(), args[0])
	}
	if err != nil {
		in.close()
		return nil, unusable(err)
	}
	if f.from == "" {
		in.format = formats.Guess(in.name, in.open)
	}
	service, err := newService(in.format.Reader, nil, "--reader", f.reader)
	if err != nil {
		in.close()
		return nil, err
	}
	in.reader = service.(records.Reader)
	return in, nil
}

func (in *recordFile) find(ctx context.Context, path string) error {
	in.name, in.open = path, func() (io.ReadCloser, error) { return os.Open(path) }
	info, err := os.Stat(path)
	if err != nil || info.Mode().IsRegular() {
		return err
	} else if info.IsDir() {
		return fmt.Errorf("%s is a directory", path)
	}
	pipe, err := os.Open(path)
	if err != nil {
		return err
	}
	defer pipe.Close()
	return in.copyFrom(ctx, pipe)
}

// copyFrom keeps a stream in a temporary file, as a query may have to read it twice.
func (in *recordFile) copyFrom(ctx context.Context, stream io.Reader) error {
	file, err := os.CreateTemp("", "penstock-input-")
	if err != nil {
		return fmt.Errorf("cannot keep %s in the temporary directory; set TMPDIR: %w", in.name, err)
	}
	in.copy = file
	_ = os.Remove(file.Name()) // so that nothing is left, however the process ends
	// A read cannot be interrupted, so it is left behind.
	copied := make(chan error, 1)
	go func() {
		size, err := io.Copy(file, stream)
		in.open = recordio.SectionOpener(io.NewSectionReader(file, 0, size))
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("copying %s to the temporary directory: %w", in.name, err)
	}
	return nil
}

func (in *recordFile) close() {
	if in.copy != nil {
		_ = in.copy.Close()
	}
}

// blame makes an error about the data, which may quote it, fit for a terminal.
func (in *recordFile) blame(err error) error {
	if err == nil {
		return nil
	}
	return attention(errors.New(string(appendVisible(nil, []byte(in.name+": "+err.Error()), "\n"))))
}

func newService(spec *component.Spec, settings []component.Setting, flag string, assignments []string) (any, error) {
	for _, assignment := range assignments {
		key, value, err := splitAssignment(flag, assignment)
		if err != nil {
			return nil, err
		}
		// What the user sets takes the place of the format's own setting.
		if p, err := spec.Property(key); err == nil {
			settings = slices.DeleteFunc(slices.Clone(settings), func(s component.Setting) bool { return s.Key == p.Key })
		}
		settings = append(settings, component.Setting{Key: key, Value: value})
	}
	config, problems := spec.Configure(settings, func(string, string) (any, error) {
		return nil, errors.New("needs a flow; here, set schema_text")
	})
	if len(problems) > 0 {
		return nil, fmt.Errorf("%s %w", flag, problems[0])
	}
	service, err := spec.NewService(config)
	if err != nil {
		return nil, fmt.Errorf("%s %w", flag, err)
	}
	return service, nil
}
