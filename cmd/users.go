package cmd

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"penstock/internal/lang/units"
	"penstock/internal/server/access"
	"penstock/internal/server/rest"
)

type usersCommand struct {
	data, role, lifetime string
	readData, noPassword bool
}

func newUsers() *cobra.Command {
	c := &usersCommand{}
	command := &cobra.Command{
		Use:   "users",
		Short: "List, add, change and remove the users of the service",
		Long: `Users changes who may use 'penstock serve'. It holds at once if the service runs.

  viewer    sees the flow and its status
  operator  also starts and stops processors, and acts on queues
  admin     also changes the flow

No role may read the attributes or content of FlowFiles; --read-data allows that.`,
		Example: `  penstock users add oncall --role operator --read-data
  penstock users set oncall --read-data=false
  penstock users add prometheus --no-password
  penstock users token prometheus --lifetime "365 days"`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	addDataFlag(command, &c.data)
	sub := func(use, short string, run func(*accounts, *cobra.Command, []string) (string, error)) *cobra.Command {
		child := &cobra.Command{Use: use, Short: short, Args: arguments("USER"), RunE: onAccounts(&c.data, use == "add USER", run)}
		command.AddCommand(child)
		return child
	}
	sub("list", "List the users, apart from those of LDAP", c.list).Args = arguments()
	add := sub("add USER", "Add a user, with a password from the terminal or standard input", c.add)
	add.Flags().BoolVar(&c.noPassword, "no-password", false, "for a program that only has a token")
	set := sub("set USER", "Change what a user may do", c.set)
	for _, child := range []*cobra.Command{add, set} {
		child.Flags().StringVar(&c.role, "role", string(rest.Viewer), "the `ROLE`: viewer, operator or admin")
		child.Flags().BoolVar(&c.readData, "read-data", false, "allow reading attributes and content")
	}
	set.Flag("role").DefValue = ""
	sub("remove USER", "Remove a user", c.remove)
	sub("token USER", "Print a token of a user, for a program", c.token).
		Flags().StringVar(&c.lifetime, "lifetime", "30 days", "the `PERIOD` after which it expires")
	sub("logout USER", "End all tokens of a user, who may be from LDAP", c.logout)
	return command
}

func (c *usersCommand) list(a *accounts, _ *cobra.Command, _ []string) (string, error) {
	users, err := a.Users()
	rows, yes := []string{"USER\tROLE\tREADS DATA\tPASSWORD"}, map[bool]string{true: "yes", false: "no"}
	for _, name := range slices.Sorted(maps.Keys(users)) {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s", name, users[name].Role, yes[users[name].ReadData], yes[users[name].Hash != ""]))
	}
	return table(rows), err
}

func (c *usersCommand) add(a *accounts, command *cobra.Command, args []string) (string, error) {
	role, err := access.ParseRole(c.role)
	name, password, grant := args[0], "", access.Grant{Role: role, ReadData: c.readData}
	if err == nil && !c.noPassword {
		password, err = readPassword(command, name)
	}
	if err == nil {
		err = a.Add(name, password, grant)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Added %s: %s.", name, grant), a.record("Add", name, "rights", grant.String())
}

func (c *usersCommand) set(a *accounts, command *cobra.Command, args []string) (string, error) {
	newRole, newReadData := command.Flags().Changed("role"), command.Flags().Changed("read-data")
	role, err := access.ParseRole(c.role)
	if err != nil {
		return "", err
	} else if !newRole && !newReadData {
		return "", errors.New("give --role, --read-data or --read-data=false")
	}
	grant, err := a.SetGrant(args[0], func(grant *access.Grant) {
		if newRole {
			grant.Role = role
		}
		if newReadData {
			grant.ReadData = c.readData
		}
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Changed %s: %s.", args[0], grant), a.record("Configure", args[0], "rights", grant.String())
}

func (c *usersCommand) remove(a *accounts, _ *cobra.Command, args []string) (string, error) {
	if err := a.Remove(args[0]); err != nil {
		return "", err
	}
	return fmt.Sprintf("Removed %s.", args[0]), a.record("Remove", args[0], "", "")
}

func (c *usersCommand) token(a *accounts, _ *cobra.Command, args []string) (string, error) {
	lifetime, err := parseLifetime("--lifetime", c.lifetime)
	if err != nil {
		return "", err
	}
	token, err := a.Token(args[0], lifetime)
	if err != nil {
		return "", err
	}
	return token, a.record("Configure", args[0], "token", "until "+time.Now().Add(lifetime).UTC().Format(time.RFC3339))
}

func (c *usersCommand) logout(a *accounts, _ *cobra.Command, args []string) (string, error) {
	users, err := a.Users()
	if err = errors.Join(err, a.EndTokens(args[0])); err != nil {
		return "", err
	}
	said := fmt.Sprintf("%s is logged out everywhere.", args[0])
	if _, own := users[args[0]]; !own {
		said = fmt.Sprintf("Penstock has no user %s of its own. One that LDAP spells exactly so is logged out everywhere.", args[0])
	}
	return said, a.record("Configure", args[0], "token", "all ended")
}

func parseLifetime(flag, text string) (time.Duration, error) {
	lifetime, err := units.ParseDuration(text)
	if err != nil || lifetime < time.Second {
		return 0, fmt.Errorf("%s takes a period of at least a second, such as 8h or \"30 days\"", flag)
	}
	return lifetime, nil
}
