package main

import (
	"encoding/binary"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"
)

// checkWords decodes each word of some assembly, and compares it with its comment.
func checkWords(t *testing.T, assembly string) {
	t.Helper()
	words := regexp.MustCompile(`WORD \$(\w+) // (.*)`).FindAllStringSubmatch(assembly, -1)
	if len(words) == 0 || len(words) != strings.Count(assembly, "WORD") {
		t.Fatalf("%d of %d words have a comment", len(words), strings.Count(assembly, "WORD"))
	}
	for _, match := range words {
		word, err := strconv.ParseUint(match[1], 0, 32)
		if err != nil {
			t.Fatal(err)
		}
		decoded, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, uint32(word)))
		if err != nil {
			t.Errorf("%s: %v", match[0], err)
		} else if got := arm64asm.GNUSyntax(decoded); got != match[2] {
			t.Errorf("%s is %s", match[0], got)
		}
	}
}

func generatedArm64(t *testing.T) string {
	t.Helper()
	assembly, err := os.ReadFile("../kernels_arm64.s")
	if err != nil {
		t.Fatal(err)
	}
	return string(assembly)
}

func TestGeneratedWordsAreWhatTheirCommentsSay(t *testing.T) { checkWords(t, generatedArm64(t)) }

func TestEveryMnemonicDecodes(t *testing.T) {
	check := func(e encoding) { checkWords(t, e.with([]int{3, 17, 30}[:strings.Count(e.text, "?")]...)) }
	for name, m := range mnemonics {
		if m.sizing == bitwise {
			check(encode(name + ".16b"))
			continue
		}
		check(encodeShift(name+".4s", 23))
		if m.sizing != integers { // not all of those exist for 64 bits
			check(encodeShift(name+".2d", 52))
		}
	}
	for _, e := range mixed {
		check(e)
	}
}

// Emulating Linux would not show that R18 is lost on darwin.
func TestReservedRegistersAreLeftAlone(t *testing.T) {
	if used := regexp.MustCompile(`\bR(18|2[7-9]|30)\b`).FindString(generatedArm64(t)); used != "" {
		t.Errorf("the kernels use %s", used)
	}
}
