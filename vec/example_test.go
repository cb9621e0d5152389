package vec_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/vec"
)

// walk is a random walk observed in noise. It has no scratch memory, so one
// value serves as the model and as every worker.
type walk struct{ y []float64 }

func (m walk) Steps() int                   { return len(m.y) }
func (m walk) Shape() ssm.Shape             { return ssm.Shape{Columns: 1} }
func (m walk) Batch(int) ssm.Batch[float64] { return m }

func (m walk) Move(step *ssm.Step[float64], rng *random.Stream) {
	x := step.States.Column(0)
	if step.Time == 0 {
		copy(x, rng.Normals(len(x)))
		return
	}
	vec.AddScaled(x, 0.5, rng.Normals(len(x)), step.Parents.Column(0))
}

func (m walk) Weigh(step *ssm.Step[float64], logPotentials []float64) {
	vec.Parabola(logPotentials, -0.5, step.States.Column(0), m.y[step.Time], -0.5*math.Log(2*math.Pi))
}

func Example() {
	filter, err := smc.NewFilter[float64](walk{[]float64{0.5, 1.1, 0.9}}, smc.Options{Particles: 100_000, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	if err := filter.Finish(context.Background()); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("log-likelihood %.1f\n", filter.LogLikelihood(0))
	// Output: log-likelihood -3.9
}
