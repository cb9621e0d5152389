package source

import "strings"

// longestCompared bounds the quadratic work of comparing two names.
const longestCompared = 100

// Nearest returns the candidate that name is most likely a slip for, the
// first of equals, or "" if none is close.
func Nearest(name string, candidates []string) string {
	typed := []rune(strings.ToLower(name))
	if len(typed) > longestCompared {
		return ""
	}
	nearest, least := "", 2+len(typed)/4
	for _, candidate := range candidates {
		meant := []rune(strings.ToLower(candidate))
		if len(meant) > len(typed)+least {
			continue
		}
		// Names with nothing in common, such as a and b, are not slips for each other.
		if edits := editDistance(typed, meant); edits < least && edits < max(len(typed), len(meant)) {
			nearest, least = candidate, edits
		}
	}
	return nearest
}

// editDistance counts the insertions, deletions, changes and swaps of
// neighbours that turn a into b.
func editDistance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			change := old[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
