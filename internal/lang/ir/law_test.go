package ir

import (
	"math"
	"testing"

	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/internal/testutil/near"
)

func TestLawTruncatedOnOneSide(t *testing.T) {
	var g expr.Graph
	whole := Law{Family: family.Lookup("normal"), Args: []*expr.Node{g.Const(3), g.Const(2)}}
	half := whole
	half.Upper = g.Const(3)

	if got := half.LogDensity(g.Const(1)).Value - whole.LogDensity(g.Const(1)).Value; !near.Within(got, math.Ln2, 1e-15) {
		t.Errorf("cutting at the mean adds %v to the log density, want log 2", got)
	}
	if lower, upper := half.Support(); lower != nil || upper != half.Upper {
		t.Errorf("the support is %v to %v", lower, upper)
	}
}
