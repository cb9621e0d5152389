package near

import (
	"math"
	"testing"
)

func TestNotANumberIsNearNothing(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		got, want, limit float64
		within, orAbsent bool
	}{
		{1, 1.5, 0.5, true, true}, {1, 1.5, 0.4, false, false},
		{nan, 1, 1, false, false}, {1, nan, 1, false, false}, {1, 1, nan, false, false}, {nan, nan, 1, false, true},
		{inf, inf, 0, true, true}, {-inf, inf, inf, false, false}, {1, 2, inf, false, false},
	} {
		if Within(c.got, c.want, c.limit) != c.within || OrAbsent(c.got, c.want, c.limit) != c.orAbsent {
			t.Errorf("%+v does not hold", c)
		}
	}
}
