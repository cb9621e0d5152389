package dist_test

import (
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/testutil/near"
)

func numbers(t *testing.T, fields []string) (values []float64) {
	for _, field := range fields {
		value, err := strconv.ParseFloat(field, 64)
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	return values
}

// derivatives returns the first and second derivatives of a formula in x and in each argument, as they are compiled.
func (l law) derivatives(formula func(*expr.Node, []*expr.Node) *expr.Node, x float64) (first, second []float64) {
	leaves, values := l.leaves(x)
	eval := func(n *expr.Node) float64 {
		n = expr.Optimize([]*expr.Node{n}, func(leaf *expr.Node) int { return 1 + min(leaf.Index, 1) })[0]
		return expr.Eval(n, func(leaf *expr.Node) float64 { return values[leaf.Index] })
	}
	for k, slope := range expr.Gradient(formula(leaves[0], leaves[1:]), leaves) {
		first, second = append(first, eval(slope)), append(second, eval(expr.Derivative(slope, leaves[k])))
	}
	return first, second
}

func TestTailsAndTheirDerivativesMatchHighPrecision(t *testing.T) {
	text, err := os.ReadFile("testdata/tails.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		parts := strings.Split(line, "|")
		head, want := strings.Fields(parts[0]), numbers(t, strings.Fields(parts[1]))
		at := numbers(t, head[1:])
		l, x := newLaw(head[0], at[1:]...), at[0]
		for side, got := range []float64{dist.LogCDF(l.Law, x), dist.LogCCDF(l.Law, x)} {
			// The logarithm of the larger tail is about minus the smaller tail, and has its relative error.
			if !near.Within(got, want[side], 1e-11*math.Abs(want[side])*max(1, min(-want[1-side], 1e3))) {
				t.Errorf("%v at %v: tail %d is %v, want %v", l, x, side, got, want[side])
			}
		}
		smaller := l.family.LogCDF
		if want[1] < want[0] {
			smaller = l.family.LogCCDF
		}
		first, second := l.derivatives(smaller, x)
		wantFirst, wantSecond := numbers(t, strings.Fields(parts[2])), numbers(t, strings.Fields(parts[3]))
		for k, slope := range wantFirst {
			// Samplers move the logarithm of a large argument, which scales its derivatives.
			unit := 1 / max(1, math.Abs(at[k]))
			size := math.Abs(slope) + unit
			// A second difference in a shape has four roundings of the tail, over the square of a step of 1e-4.
			limit := 1e-4*(math.Abs(wantSecond[k])+size*unit) - 4e-8*min(want[0], want[1])*unit*unit
			if !math.IsNaN(slope) && !(near.Within(first[k], slope, 1e-7*size) && near.Within(second[k], wantSecond[k], limit)) {
				t.Errorf("%v at %v: derivatives %d are %v and %v, want %v and %v", l, x, k, first[k], second[k], slope, wantSecond[k])
			}
		}
	}
}

// checkTails compares the distribution function with the integral of the density.
func checkTails(t *testing.T, l law, points, masses []float64) {
	below := 0.0
	for k, x := range points {
		below += masses[k]
		for side, got := range []float64{math.Exp(dist.LogCDF(l.Law, x)), -math.Expm1(dist.LogCCDF(l.Law, x))} {
			if !near.Within(got, below, 1e-6) {
				t.Errorf("by tail %d, the probability up to %v is %v, want %v", side, x, got, below)
			}
		}
	}
	last := -inf
	for _, x := range []float64{-inf, -1e300, -1e30, -1, -1e-300, 0, 1e-300, 0.5, 1, 1e30, 1e300, inf} {
		logBelow, logAbove := dist.LogCDF(l.Law, x), dist.LogCCDF(l.Law, x)
		if !(logBelow >= last || agrees(logBelow, last, 1e-9)) || !near.Within(math.Exp(logBelow)+math.Exp(logAbove), 1, 1e-9) {
			t.Errorf("at %v the log tails are %v and %v, after %v", x, logBelow, logAbove, last)
		}
		last = logBelow
	}
}
