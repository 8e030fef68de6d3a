// Package boot does what is worth doing before the libraries initialise themselves. Go initialises
// a package as soon as its imports allow, so this one must import nothing that needs reflect or unicode.
package boot

import (
	"os"

	"penstock/sqlproc/headstart"
)

// The live heap is usually so small that the collector would run all the time. These pages are never touched.
var ballast []byte //nolint:unused // it only has to stay alive

func init() {
	ballast = make([]byte, 24<<20)
	if expectsSQL(os.Args) && !hasSettings(os.Environ()) {
		go headstart.First() //nolint:errcheck // whoever needs the database gets the error
	}
}

// expectsSQL is only a guess: a wrong one costs a few milliseconds or megabytes.
func expectsSQL(args []string) bool {
	if len(args) < 3 {
		return false
	}
	switch args[1] {
	case "query":
		return true
	case "run", "check", "test":
		for _, arg := range args[2:] {
			if mentions(arg, "QueryRecord") {
				return true
			}
		}
	}
	return false
}

// hasSettings finds the secrets that Penstock takes out of its environment, which DuckDB must not be reading meanwhile.
func hasSettings(environment []string) bool {
	const prefix = "PENSTOCK_"
	for _, entry := range environment {
		if len(entry) > len(prefix) && entry[:len(prefix)] == prefix {
			return true
		}
	}
	return false
}

func mentions(path, word string) bool {
	// Reading a pipe would take its text from the command.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return false
	}
	text, _ := os.ReadFile(path)
	for ; len(text) >= len(word); text = text[1:] {
		if text[0] == word[0] && string(text[:len(word)]) == word {
			return true
		}
	}
	return false
}
