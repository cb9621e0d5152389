package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
)

const root = "../.."

// A page is a file of the manual, with its fenced blocks apart from its prose.
type page struct {
	path, prose string
	blocks      []block
}

// A block of shell lines has an output if a block of text comes straight after it.
type block struct{ language, text, output string }

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$(?:\n\n```text\n(.*?)^```$)?")

func readPage(t *testing.T, path string) page {
	t.Helper()
	text, err := os.ReadFile(path)
	modeltest.OK(t, err)
	p := page{path: path, prose: fenced.ReplaceAllString(string(text), "")}
	for _, match := range fenced.FindAllStringSubmatch(string(text), -1) {
		p.blocks = append(p.blocks, block{match[1], match[2], match[3]})
	}
	return p
}

func manual(t *testing.T) (pages []page) {
	t.Helper()
	paths, err := filepath.Glob(root + "/docs/*.md")
	modeltest.OK(t, err)
	for _, path := range append(paths, root+"/README.md", root+"/CHANGELOG.md") {
		pages = append(pages, readPage(t, path))
	}
	return pages
}

// captures returns the first group of every match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// anchors names the headings as GitHub does.
func (p page) anchors() (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\d _-]`)
	for _, heading := range captures(`(?m)^#+ (.*)`, p.prose) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return names
}

func TestManualLinksResolve(t *testing.T) {
	for _, p := range manual(t) {
		withoutCode := regexp.MustCompile("`[^`]*`").ReplaceAllString(p.prose, "")
		for _, link := range captures(`\]\(([^):]+)\)`, withoutCode) {
			name, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if name != "" {
				target = filepath.Join(filepath.Dir(p.path), name)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s: the link %s leads nowhere", p.path, link)
			}
		}
	}
}

func TestManualHasEveryCommandAndFlagAndNoOthers(t *testing.T) {
	help := func(args ...string) string {
		text, err := exec.Command("mote", append(args, "--help")...).Output()
		modeltest.OK(t, err)
		return string(text)
	}
	const flag = `(--[a-z][a-z-]*)`
	reference := readPage(t, root+"/docs/commands.md")
	_, listing, _ := strings.Cut(help(), "\nCommands:")
	flags, listed := captures(flag, listing), captures(flag, reference.prose)
	for _, command := range captures(`(?m)^  ([a-z]+) `, listing) {
		if !strings.Contains(reference.prose, "\n| [`mote "+command+" ") {
			t.Errorf("%s does not list mote %s", reference.path, command)
		}
		flags = append(flags, captures(flag, help(command))...)
	}
	slices.Sort(flags)
	for _, name := range slices.Compact(slices.Clone(flags)) {
		if !slices.Contains(listed, name) {
			t.Errorf("%s lacks %s", reference.path, name)
		}
	}
	for _, p := range manual(t) {
		for _, name := range captures(flag, strings.Join(captures("`((?:mote |--)[^`]*)`", p.prose), " ")) {
			if !slices.Contains(flags, name) {
				t.Errorf("%s names %s, which no command takes", p.path, name)
			}
		}
	}
}

func TestManualNamesOnlyGoIdentifiersThatExist(t *testing.T) {
	for _, p := range manual(t) {
		for _, name := range captures("`\\*?([a-z]+\\.[A-Z]\\w*)", p.prose) {
			folder, identifier, _ := strings.Cut(name, ".")
			paths, err := filepath.Glob(filepath.Join(root, folder, "*.go"))
			modeltest.OK(t, err)
			declaration := regexp.MustCompile(`(?m)^(func |type |var |const |\t)` + identifier + `\b`)
			// Without paths, the package is not a public one of mote's.
			if paths != nil && !slices.ContainsFunc(paths, func(path string) bool {
				text, err := os.ReadFile(path)
				return err == nil && !strings.HasSuffix(path, "_test.go") && declaration.Match(text)
			}) {
				t.Errorf("%s names %s, which is not declared", p.path, name)
			}
		}
	}
}
