package rules_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/rules"
)

// metropolis is a rule of the user's own. Where the two paths are together it
// proposes another particle uniformly, and where they are apart it is BS.
type metropolis struct{}

func (metropolis) String() string { return "metropolis" }

func (metropolis) Final(w []float64, from int, row []float64) {
	stay := 1.
	for k := range row {
		row[k] = 1 / float64(len(row)-1)
		if w[k] < w[from] {
			row[k] *= w[k] / w[from]
		}
		if k != from {
			stay -= row[k]
		}
	}
	row[from] = stay
}

func (m metropolis) Step(pair csmc.Pair, from int, row []float64) {
	if pair.Reference == pair.Output {
		m.Final(pair.P, from, row)
	} else {
		copy(row, pair.Q)
	}
}

// A rule of one's own is checked, and then compared with the built-in ones. With
// two particles this one is the same as M-BS; with more it falls behind BS.
func Example() {
	fmt.Println("fault:", csmc.CheckRule(metropolis{}))

	model, err := lang.Compile(`
		x[1] ~ normal(0, 2)
		x[t] ~ normal(0.9 * x[t-1], 1)
		observe y[t] ~ normal(x[t], 1)`, nil, lang.Options{Steps: 10, Proposal: lang.Bootstrap})
	if err != nil {
		log.Fatal(err)
	}
	experiment, err := rules.New(model, rules.Options{
		Rules: []csmc.Rule{csmc.BS, csmc.MBS, metropolis{}}, Particles: []int{2, 8}, Replicates: 400, Exact: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	result, err := experiment.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range result.Rows {
		fmt.Printf("N = %d, %s: %.1f times the update rate of BS\n", row.Particles, row.Rule, row.UpdateRateRatio)
	}
	// Output:
	// fault: <nil>
	// N = 2, bs: 1.0 times the update rate of BS
	// N = 2, m-bs: 1.4 times the update rate of BS
	// N = 2, metropolis: 1.4 times the update rate of BS
	// N = 8, bs: 1.0 times the update rate of BS
	// N = 8, m-bs: 1.1 times the update rate of BS
	// N = 8, metropolis: 0.8 times the update rate of BS
}
