package simulate_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/simulate"
)

func ExampleRun() {
	const text = `
		param sd ~ uniform(0.5, 2)
		x[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1], sd)
		observe y[t] ~ normal(x[t], 0.5)`
	truth, err := lang.Compile(text, nil, lang.Options{Steps: 300, Set: map[string]float64{"sd": 1}})
	if err != nil {
		log.Fatal(err)
	}
	drawn, err := simulate.Run(truth, 1)
	if err != nil {
		log.Fatal(err)
	}
	model, err := lang.Compile(text, drawn.Data(), lang.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fitted, err := fit.Run(context.Background(), model, fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d rows of %s; sd is about %.0f\n", len(drawn.Rows), drawn.Observations[0].Name, fitted.Parameters[0].Mean)
	// Output: 300 rows of y; sd is about 1
}

func TestReplicatesFollowThePriorPredictiveLaw(t *testing.T) {
	model, err := lang.Compile(`
		data u
		param a ~ normal(1, 2)
		x[t] ~ normal(a, 1)
		observe y[t] ~ normal(x[t] + u[t], 3)`, lang.Data{"u": {10, 20}}, lang.Options{Steps: 2})
	modeltest.OK(t, err)
	simulator := simulate.New(model, 1)
	var a, last, squares, noises []float64
	for replicate := range 4000 {
		d, err := simulator.Draw(replicate)
		modeltest.OK(t, err)
		x, y := d.States[0].Values[1], d.Data()["y"][1]
		a, last = append(a, d.Parameters[0].Values[0]), append(last, y)
		squares, noises = append(squares, (y-21)*(y-21)), append(noises, (x-a[replicate])*(x-a[replicate]))
	}
	checks := modeltest.NewChecks(t)
	checks.Mean("a", a, 1)
	checks.Mean("y", last, 21)
	checks.Mean("variance of y", squares, 4+1+9)
	checks.Mean("variance of x about a", noises, 1)

	alone, err := simulate.New(model, 1).Draw(17)
	modeltest.OK(t, err)
	if got := alone.Data(); got["y"][1] != last[17] || !slices.Equal(got["u"], []float64{10, 20}) {
		t.Errorf("replicate 17 alone is %v, and among others had y = %v", got, last[17])
	}
}

func TestAPanelWithStepsReadsItsOwnSimulation(t *testing.T) {
	const text = `
		group site
		step 0.5
		param a ~ normal(0, 1)
		x[1] ~ normal(a, 1)
		x[t] ~ normal(x[t-1], sqrt(dt))
		observe y[t] ~ normal(x[t], 1)`
	options := lang.Options{Steps: 4, Groups: []string{"n", "n", "s", "s"}}
	times := []float64{1, 3, 1, 2}
	model, err := lang.Compile(text, lang.Data{"time": times}, options)
	modeltest.OK(t, err)
	drawn, err := simulate.Run(model, 2)
	modeltest.OK(t, err)
	data := drawn.Data()
	if !slices.Equal(drawn.Rows, []int{0, 4, 5, 7}) || !slices.Equal(data["time"], times) || slices.ContainsFunc(data["y"], math.IsNaN) {
		t.Errorf("the rows are the steps %v, with %v", drawn.Rows, data)
	}
	options.Steps = 0
	again, err := lang.Compile(text, data, options)
	modeltest.OK(t, err)
	if again.ObservationsUsed() != 4 {
		t.Errorf("%d observations were read back", again.ObservationsUsed())
	}
}
