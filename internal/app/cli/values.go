package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mote/mote/internal/simd/kernel"
)

// largestCount keeps products of counts within an int.
const largestCount = 1e9

// A count is a flag's whole number from 1, so zero means that it was not given.
type count int

func (c *count) UnmarshalText(text []byte) error { return parseWhole((*int)(c), text, 1) }

// A whole is a flag's whole number from 0.
type whole int

func (w *whole) UnmarshalText(text []byte) error { return parseWhole((*int)(w), text, 0) }

// parseWhole accepts 1e6 as well as 1000000.
func parseWhole(into *int, text []byte, least float64) error {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || value != math.Floor(value) || value < least || value > largestCount {
		return fmt.Errorf("%q is not a whole number from %.0f to %.0f", text, least, largestCount)
	}
	*into = int(value)
	return nil
}

// A fraction is a flag's number from 0 to 1.
type fraction float64

func (f *fraction) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(value >= 0 && value <= 1) {
		return fmt.Errorf("%q is not a number from 0 to 1", text)
	}
	*f = fraction(value)
	return nil
}

// assignments reads the values of a repeated flag of the form name=value.
func assignments[T any](flag string, words []string, parse func(string) (T, error)) (map[string]T, error) {
	values := map[string]T{}
	for _, word := range words {
		name, text, found := strings.Cut(word, "=")
		name = strings.TrimSpace(name)
		if !found || name == "" {
			return nil, usagef("--%s: %q is not of the form name=value", flag, word)
		}
		if _, repeated := values[name]; repeated {
			return nil, usagef("--%s gives %s more than once", flag, name)
		}
		value, err := parse(strings.TrimSpace(text))
		if err != nil {
			return nil, usagef("--%s %s: %w", flag, word, err)
		}
		values[name] = value
	}
	return values, nil
}

func finiteNumber(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !kernel.IsFinite(value) {
		return 0, fmt.Errorf("%q is not a finite number", text)
	}
	return value, nil
}
