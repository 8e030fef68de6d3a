// Package suggest compares names loosely and finds the one that a typo meant.
package suggest

import (
	"fmt"
	"strings"
	"unicode"
)

// Fold drops what does not matter in a key or choice: case, blanks, dots, hyphens and underscores.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ' ' || r == '.' || r == '-' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Nearest returns the candidate closest to name and its distance in edits, or -1 when there is none.
func Nearest(name string, candidates []string) (nearest string, edits int) {
	edits = -1
	folded := []rune(Fold(name))
	for _, candidate := range candidates {
		if d := distance(folded, []rune(Fold(candidate))); edits < 0 || d < edits {
			nearest, edits = candidate, d
		}
	}
	return nearest, edits
}

const maxListed = 40

// Hint is the second half of a message about an unknown name: the likely one, or else all of them.
func Hint(name string, candidates []string) string {
	nearest, edits := Nearest(name, candidates)
	if edits < 0 {
		return "there are none"
	}
	if edits <= max(1, len(name)/3) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	for _, candidate := range candidates {
		if len(name) > 3 && strings.Contains(Fold(candidate), Fold(name)) {
			return fmt.Sprintf("did you mean %q?", candidate)
		}
	}
	if len(candidates) > maxListed {
		return fmt.Sprintf("the nearest of %d is %q", len(candidates), nearest)
	}
	return "choose from " + strings.Join(candidates, ", ")
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
