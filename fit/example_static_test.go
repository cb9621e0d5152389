package fit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/ssm"
)

// A model with no states is tempered, which gives its evidence too. Here the exact
// posterior mean is 23/7, and the log evidence -13.31.
func ExampleRun_evidence() {
	counts := []float64{3, 1, 4, 2, 6, 5}
	model := ssm.Static{
		Parameters: []ssm.Parameter{{Name: "rate", Prior: dist.Gamma{Shape: 2, Rate: 1}}},
		Rows:       len(counts),
		LogLikelihood: func(row int, values []float64) float64 {
			return dist.Poisson{Mean: values[0]}.LogDensity(counts[row])
		},
	}
	result, err := fit.Run(context.Background(), model, fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: rate %.1f, log evidence %.1f\n", result.Method, result.Parameters[0].Mean, result.Evidence.Log)
	// Output: temper: rate 3.3, log evidence -13.3
}
