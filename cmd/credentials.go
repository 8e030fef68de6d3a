package cmd

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"penstock/internal/server/access"
	"penstock/internal/server/audit"
	"penstock/repo"
)

// accounts changes the users of a data directory, whether or not the service runs on it.
type accounts struct {
	*access.Store
	trail *audit.Trail
	// actor is who the audit trail says did it.
	actor string
}

// openAccounts with create makes the data directory if there is none.
func openAccounts(command *cobra.Command, data string, create bool) (*accounts, error) {
	a := &accounts{actor: "(command line)"}
	if me, err := user.Current(); err == nil {
		a.actor = fmt.Sprintf("(command line, %s)", me.Username)
	}
	if err := becomeOwner(data); err != nil {
		return nil, err
	}
	if !repo.Exists(data) {
		if !create {
			return nil, fmt.Errorf("%s is not a data directory that can be read; name the service's with --data", data)
		}
		store, err := repo.Open(command.Context(), data, repo.Options{})
		if err != nil {
			return nil, err
		}
		if err := store.Close(); err != nil {
			return nil, err
		}
		fmt.Fprintf(command.ErrOrStderr(), "Created the data directory %s.\n", data)
	}
	var storeErr, trailErr error
	a.Store, storeErr = access.OpenStore(data)
	a.trail, trailErr = audit.Open(data)
	return a, errors.Join(storeErr, trailErr)
}

// becomeOwner keeps sudo from leaving files that the service cannot read.
func becomeOwner(data string) error {
	var owner syscall.Stat_t
	if os.Geteuid() != 0 || syscall.Stat(data, &owner) != nil || owner.Uid == 0 {
		return nil
	}
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(int(owner.Gid)), syscall.Setuid(int(owner.Uid))); err != nil {
		return fmt.Errorf("becoming user %d, who owns %s: %w", owner.Uid, data, err)
	}
	return nil
}

func (a *accounts) record(operation, name, what, value string) error {
	return a.trail.Append(audit.Change, audit.Record{
		User: a.actor, Operation: operation, SourceType: audit.UserType, SourceID: name, SourceName: name, Name: what, Value: value,
	})
}

// setCredentials returns a sentence on what it did.
func (a *accounts) setCredentials(name, password string) (string, error) {
	did, err := a.SetCredentials(name, password)
	switch {
	case err != nil:
		return "", err
	case !did.Created:
		return fmt.Sprintf("%s has a new password, and is logged out everywhere.", name), a.record("Configure", name, "password", "")
	}
	said, err := fmt.Sprintf("%s is now an admin who may read data.", name), a.record("Add", name, "rights", access.Owner.String())
	if did.ReplacedFirst {
		said += fmt.Sprintf(" The user %s, with the generated password, is gone.", access.FirstUser)
		err = errors.Join(err, a.record("Remove", access.FirstUser, "", ""))
	}
	return said, err
}

// readPassword asks twice on a terminal, and otherwise takes the first line of standard input.
func readPassword(command *cobra.Command, name string) (string, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		line, err := bufio.NewReader(io.LimitReader(os.Stdin, 2*access.MaxPassword)).ReadString('\n')
		if line = strings.TrimRight(line, "\r\n"); line == "" {
			return "", errors.New("standard input holds no password")
		} else if !errors.Is(err, io.EOF) {
			return line, err
		}
		return line, nil
	}
	first, err := askHidden(command, fmt.Sprintf("Password for %s: ", name))
	if err != nil {
		return "", err
	} else if first == "" {
		return "", errors.New("no password was typed")
	}
	second, err := askHidden(command, "Again: ")
	if err == nil && first != second {
		err = errors.New("the passwords differ")
	}
	return first, err
}

// askHidden gives the terminal its echo back even after Ctrl-C.
func askHidden(command *cobra.Command, prompt string) (string, error) {
	terminal := int(os.Stdin.Fd())
	before, err := term.MakeRaw(terminal)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(terminal, before) }()
	typed, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, command.ErrOrStderr()}, "").ReadPassword(prompt)
	if errors.Is(err, io.EOF) {
		return "", errors.New("nothing was changed")
	} else if errors.Is(err, term.ErrPasteIndicator) {
		return typed, nil
	}
	return typed, err
}

func newSetCredentials() *cobra.Command {
	var data string
	command := &cobra.Command{
		Use:   "set-credentials USER",
		Short: "Set the password of a user of the service",
		Long: `Set-credentials reads a password from the terminal, or the first line of standard
input, and ends the user's tokens. It may be used while the service runs.

A new user becomes an admin who may read data, and replaces the user of the first
start if that one still has the generated password. For others see 'penstock users'.`,
		Example: `  penstock set-credentials admin
  penstock set-credentials admin --data /var/lib/penstock < password.txt`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("give only the USER: the password is read from the terminal or standard input")
			}
			return arguments("USER")(command, args)
		},
		RunE: onAccounts(&data, true, func(a *accounts, command *cobra.Command, args []string) (string, error) {
			password, err := readPassword(command, args[0])
			if err != nil {
				return "", err
			}
			return a.setCredentials(args[0], password)
		}),
	}
	addDataFlag(command, &data)
	return command
}

// onAccounts makes a command of run, and prints what that returns.
func onAccounts(data *string, create bool, run func(*accounts, *cobra.Command, []string) (string, error)) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a, err := openAccounts(command, *data, create)
		if err != nil {
			return unusable(err)
		}
		said, err := run(a, command, args)
		if err != nil {
			return unusable(err)
		}
		fmt.Fprintln(command.OutOrStdout(), strings.TrimSuffix(said, "\n"))
		return nil
	}
}
