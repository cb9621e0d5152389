package modeltest

import (
	"testing"

	"github.com/mote/mote/internal/simd/bylane"
)

// OK ends the test if err is not nil.
func OK(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// Lane returns a copy of one chain's elements of a table.
func Lane[T any](table []T, lane, lanes int) []T { return bylane.Append(nil, table, lane, lanes) }
