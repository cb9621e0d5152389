package data

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestShortNumbersAreRoundedAsStrconvDoes(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`[-+]?[0-9]{0,9}\.?[0-9]{0,9}`), 50, 50).Draw(t, "texts") {
			want, err := strconv.ParseFloat(text, 64)
			if got, ok := parseNumber(text); ok != (err == nil) || got.value != want {
				t.Fatalf("%q gives %v, %v, want %v", text, got.value, ok, want)
			}
		}
	})
}
