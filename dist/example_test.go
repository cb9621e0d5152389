package dist_test

import (
	"fmt"
	"math"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/random"
)

// One step of an epidemic: who falls ill, and how well that explains 7 reported cases.
func Example() {
	rng := random.New(1)
	susceptible, infected := 990.0, 10.0
	risk := -math.Expm1(-1.5 * infected / 1000)
	cases := dist.Binomial{Trials: susceptible, Probability: risk}.Draw(rng)
	logWeight := dist.NegBinomial2{Mean: 0.5 * cases, Precision: 10}.LogDensity(7)
	fmt.Printf("%v cases, log weight %.3f\n", cases, logWeight)
	// Output: 14 cases, log weight -2.173
}

func ExampleTruncatedNormal() {
	var prior dist.Prior = dist.TruncatedNormal{Mean: 0, SD: 1, Lower: 0, Upper: math.Inf(1)}
	fmt.Println(prior.Support())
	fmt.Printf("%.4f %v\n", prior.LogDensity(1), prior.LogDensity(-1))
	// Output:
	// 0 +Inf
	// -0.7258 -Inf
}

func ExampleGamma_Check() {
	d := dist.Gamma{Shape: 2, Rate: -1}
	fmt.Println(d.LogDensity(1))
	fmt.Println(d.Check())
	// Output:
	// NaN
	// the rate of gamma must be positive, but is -1
}
