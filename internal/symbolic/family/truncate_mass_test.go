package family

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mathext"

	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/testutil/near"
)

func TestStudentTailMatchesIncompleteBeta(t *testing.T) {
	for _, nu := range []float64{0.01, 0.5, 1, 2, 4, 8.9, 9, 30, 300, 1001} {
		for _, z := range []float64{0.09, 0.5, 1, 1.5, 2, 2.99, 3, 5, 20} {
			want := math.Log(mathext.RegIncBeta(nu/2, 0.5, nu/(nu+z*z)) / 2)
			for _, got := range []float64{StudentTLogMass(nu, z, math.Inf(1)), StudentTLogMass(nu, math.Inf(-1), -z)} {
				if !near.Within(got, want, 1e-10) {
					t.Errorf("nu %v, z %v: %v, want %v", nu, z, got, want)
				}
			}
		}
	}
}

// The t distribution's algorithm shares no formula with the other two.
func TestLogMassesAgreeFarInTheTails(t *testing.T) {
	ends := []float64{math.Inf(-1), -1e8, -300, -31, -29, -2, -1e-9, 0, 0.5, 1, 8, 37, 40, 1e4, math.Inf(1)}
	for k, lower := range ends {
		for _, upper := range ends[k+1:] {
			for nu, got := range map[float64]float64{1: CauchyLogMass(lower, upper), 1e60: NormalLogMass(lower, upper)} {
				if want := StudentTLogMass(nu, lower, upper); !near.Within(got, want, 1e-12*max(1, -want)) {
					t.Errorf("nu %v, from %v to %v: %v, want %v", nu, lower, upper, got, want)
				}
			}
		}
	}
}

func TestTheNormalTailFormulaMatchesTheMassAndItsHazard(t *testing.T) {
	z := new(expr.Graph).Leaf(expr.Input, 0, 0)
	formula := expr.Optimize([]*expr.Node{normalLogAbove(z)}, func(*expr.Node) int { return 1 })[0]
	slope := expr.Derivative(formula, z)
	points := []float64{0, math.Inf(-1)}
	for size := 1e-9; size < 1e3; size *= 1.02 {
		points = append(points, size, -size)
	}
	for _, at := range points {
		leaf := func(*expr.Node) float64 { return at }
		want := NormalLogMass(at, math.Inf(1))
		if got := expr.Eval(formula, leaf); !near.Within(got, want, 4e-15*max(1, -want)) {
			t.Fatalf("above %v the log mass is %v, want %v", at, got, want)
		}
		hazard := math.Exp(-at*at/2 - halfLog2Pi - want)
		if got := expr.Eval(slope, leaf); !math.IsInf(at, 0) && !near.Within(got, -hazard, 1e-9*max(1, hazard)) {
			t.Fatalf("at %v its slope is %v, want %v", at, got, -hazard)
		}
	}
}
