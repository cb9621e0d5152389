package lang_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mote/mote/lang"
	"github.com/mote/mote/smc"
)

func ExampleCompile() {
	model, err := lang.Compile(`
		param sd ~ half_normal(1)
		x[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1], sd)
		observe y[t] ~ normal(x[t], 1)`,
		lang.Data{"y": {0.5, 1.1, 0.9}},
		lang.Options{Set: map[string]float64{"sd": 0.5}})
	if err != nil {
		log.Fatal(err)
	}
	filter, err := smc.NewFilter(model, smc.Options{Particles: 100_000, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	if err := filter.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v proposal, log-likelihood %.1f\n", model.Proposal(), filter.LogLikelihood(0))
	// Output: optimal proposal, log-likelihood -3.9
}
