package ir

import (
	"math"
	"testing"

	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/internal/family"
	"github.com/mote/mote/random"
)

func TestLawTruncatedOnOneSide(t *testing.T) {
	var g expr.Graph
	whole := Law{Family: family.Lookup("normal"), Args: []*expr.Node{g.Const(3), g.Const(2)}}
	half := whole
	half.Upper = g.Const(3)

	if got := half.LogDensity(g.Const(1)).Value - whole.LogDensity(g.Const(1)).Value; math.Abs(got-math.Ln2) > 1e-15 {
		t.Errorf("cutting at the mean adds %v to the log density, want log 2", got)
	}
	if lower, upper := half.Support(); lower != nil || upper != half.Upper {
		t.Errorf("the support is %v to %v", lower, upper)
	}
	if got := whole.Sampler().Formula(g.Const(-1)).Value; got != 1 {
		t.Errorf("one sd below the mean is %v", got)
	}
	sampler := half.Sampler()
	if sampler.Formula != nil {
		t.Error("the truncated law kept the whole law's formula")
	}
	var args []float64
	for _, arg := range sampler.Args {
		args = append(args, arg.Value)
	}
	rng := random.New(1)
	for range 100 {
		if x := sampler.Draw(rng, args); !(x <= 3) {
			t.Fatalf("drew %v", x)
		}
	}
}
