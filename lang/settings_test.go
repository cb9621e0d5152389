package lang_test

import (
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/simulate"
)

func TestSettingArrays(t *testing.T) {
	const text = "param A[2, 2] ~ normal(0, 1)\nv = [0, 0]\nobserve y[t] ~ binomial(A * v, 1)"
	options := lang.Options{Steps: 1, SetVectors: map[string][]float64{"v": {1, 10}}, SetMatrices: map[string][][]float64{"A": {{1, 2}, {3, 4}}}}
	model, err := lang.Compile(text, nil, options)
	modeltest.OK(t, err)
	drawn, err := simulate.Run(model, 1)
	modeltest.OK(t, err)
	if y := drawn.Observations; y[0].Values[0] != 21 || y[1].Values[0] != 43 {
		t.Errorf("A * v is %v", y)
	}
	options.SetMatrices["A"] = [][]float64{{1, 2}, {3}}
	if _, err := lang.Compile(text, nil, options); err == nil || !strings.Contains(err.Error(), "equal length") {
		t.Errorf("got %v", err)
	}
}
