// Command penstock runs flows.
package main

import (
	"os"

	"penstock/cmd"
	"penstock/internal/vault"
)

func main() {
	vault.TakePassphrase()
	os.Exit(cmd.Main())
}
