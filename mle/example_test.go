package mle_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mote/mote/lang"
	"github.com/mote/mote/mle"
)

func ExampleRun() {
	model, err := lang.Compile(`
		param rate ~ exponential(0.1)
		observe y[t] ~ poisson(rate)`, lang.Data{"y": {3, 5, 2, 6, 4}}, lang.Options{})
	if err != nil {
		log.Fatal(err)
	}
	found, err := mle.Run(context.Background(), model, mle.Options{Profiles: []mle.Over{{Name: "rate"}}})
	if err != nil {
		log.Fatal(err)
	}
	rate, profile := found.Estimates[0], found.Profiles[0]
	fmt.Printf("%.2f (se %.2f), %.2f to %.2f, converged: %v\n", rate.Value, rate.SE, profile.Lower, profile.Upper, found.Converged())
	// Output: 4.00 (se 0.89), 2.49 to 6.02, converged: true
}
