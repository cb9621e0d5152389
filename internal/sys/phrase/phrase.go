// Package phrase writes counts, lists and users' own text into messages.
package phrase

import (
	"fmt"
	"strings"
	"unicode"
)

// Count writes "1 row" or "3 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins names as in "a, b and c".
func List(names []string) string {
	switch last := len(names) - 1; last {
	case -1:
		return "none"
	case 0:
		return names[0]
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}

// FirstOf is List for at most that many names, and a count of the rest.
func FirstOf(names []string, most int) string {
	if len(names) > most {
		names = append(names[:most:most], fmt.Sprint(len(names)-most, " more"))
	}
	return List(names)
}

// Printable blanks the control characters of a user's text.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

// ShellWord quotes a word, if it must, so that it can be pasted into a POSIX shell.
func ShellWord(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.,:/=+-", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Arrays is List, with each run of an array's elements named by the array.
func Arrays(names []string) string {
	var arrays []string
	for k, name := range names {
		array, _, _ := strings.Cut(name, "[")
		switch sibling := func(j int) bool { return j >= 0 && j < len(names) && strings.HasPrefix(names[j], array+"[") }; {
		case sibling(k - 1):
		case sibling(k + 1):
			arrays = append(arrays, array)
		default:
			arrays = append(arrays, name)
		}
	}
	return List(arrays)
}
