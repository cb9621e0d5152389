package summary

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"
)

func TestJSON(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	type results struct {
		Quantity
		X Series `json:"x"`
	}
	const want = `{"mean":1000000000.25,"sd":0.5,"mcse":1e-07,"q05":-1e+300,"q50":0,"q95":3,"ess_bulk":1200,"ess_tail":null,"rhat":null,` +
		`"x":{"mean":[null,0.1,null],"sd":[]}}`
	text, err := json.Marshal(results{
		Quantity{1e9 + 0.25, 0.5, 1e-7, -1e300, 0, 3, 1200, Number(nan), Number(inf), false},
		Series{Mean: Numbers{nan, 0.1, -inf}},
	})
	if err != nil || string(text) != want {
		t.Fatalf("got %s, error %v", text, err)
	}
	var read results
	if err := json.Unmarshal(text, &read); err != nil {
		t.Fatal(err)
	}
	if again, _ := json.Marshal(read); string(again) != want {
		t.Errorf("read back as %s", again)
	}
}

func TestSeriesMixing(t *testing.T) {
	nan := math.NaN()
	got := Series{ESS: Numbers{nan, 900, 400, 700}, RHat: Numbers{nan, 1, 1.01, 1.2}}.Mixing("x")
	if want := (Mixing{Name: "x", ESS: 400, ESSTime: 3, RHat: 1.2, RHatTime: 4}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := (Series{ESS: Numbers{nan}, RHat: Numbers{nan}}).Mixing("x"); !got.Exempt {
		t.Errorf("a constant state gives %+v", got)
	}
	if got := (Series{ESS: Numbers{5000}, RHat: Numbers{nan}}).Mixing("x"); !math.IsInf(got.RHat, 1) {
		t.Errorf("a null R-hat gives %+v", got)
	}
}

func TestJudgeLimits(t *testing.T) {
	for _, c := range []struct {
		mixing           Mixing
		parameter, state bool
	}{
		{Mixing{ESS: 1000, RHat: 1.01}, true, true},
		{Mixing{ESS: 999.9, RHat: 1}, false, false},
		{Mixing{ESS: 1000, RHat: 1.05}, false, true},
		{Mixing{ESS: 1000, RHat: 1.051}, false, false},
		{Mixing{ESS: math.NaN(), RHat: 1}, false, false},
		{Mixing{ESS: 1000, RHat: math.NaN()}, false, false},
		{Mixing{ESS: math.NaN(), RHat: math.NaN(), Exempt: true}, true, true},
	} {
		list := []Mixing{c.mixing}
		if parameter, state := Judge(1000, list, nil).Converged, Judge(1000, nil, list).Converged; parameter != c.parameter || state != c.state {
			t.Errorf("%+v: converged as a parameter %v, as a state %v", c.mixing, parameter, state)
		}
	}
}

func ExampleJudge() {
	parameters := []Mixing{{Name: "mu", ESS: 5200, RHat: 1.0101}, {Name: "sigma", ESS: 212.7, RHat: 1.004}}
	states := []Mixing{{Name: "x", ESS: 640, ESSTime: 17, RHat: 1.31, RHatTime: 18}}
	for _, problem := range Judge(DefaultESS, parameters, states).Problems {
		fmt.Println(problem)
	}
	// Output:
	// x at t = 18 has R-hat 1.310, above 1.05: its chains disagree
	// sigma has an effective sample size of 212, below the 1000 wanted
	// x at t = 17 has an effective sample size of 640, below the 1000 wanted
	// mu has R-hat 1.011, above 1.01: its chains disagree
}
