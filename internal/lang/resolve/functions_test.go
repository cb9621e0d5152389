package resolve

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestManualNamesEveryFunction(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/functions.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(functions)), maps.Keys(arrayFunctions)) {
		if !regexp.MustCompile("[` ]" + name + "[`( ]").Match(manual) {
			t.Errorf("docs/functions.md does not name %s", name)
		}
		if foreignFunctions[name] != "" {
			t.Errorf("%s is a function of the language, and no longer foreign", name)
		}
	}
}
