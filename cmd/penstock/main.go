// Command penstock runs flows.
package main

import (
	"os"

	"penstock/cmd"
)

func main() {
	os.Exit(cmd.Main())
}
