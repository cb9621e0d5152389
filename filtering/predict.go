package filtering

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// A Prediction is the law of one observation given the times before it, beside
// what was then observed.
type Prediction struct {
	// Observed is NaN where it is missing, and so is PIT.
	Observed float64
	// PIT is the probability integral transform: the chance of a value below the
	// one observed, with ties split at random. If the model is right, the PIT
	// values are independent and uniform.
	PIT           float64
	Q05, Q50, Q95 float64
}

// Predictions hold each time's Prediction of one column.
type Predictions struct {
	Name                         string
	Observed, PIT, Q05, Q50, Q95 summary.Numbers
}

func recordPredictions(all []Predictions, latest []Prediction) {
	for k, p := range latest {
		c := &all[k]
		c.Observed, c.PIT = append(c.Observed, p.Observed), append(c.PIT, p.PIT)
		c.Q05, c.Q50, c.Q95 = append(c.Q05, p.Q05), append(c.Q50, p.Q50), append(c.Q95, p.Q95)
	}
}

// A predictor simulates each time's observations from draws of the time before.
// That serves every distribution and every proposal alike, and draws nothing
// from the filter's own stream. A nil predictor does nothing.
type predictor[S any] struct {
	model ssm.Predictor[S]
	names []string
	// parents are equally weighted, and have that many columns.
	parents   ssm.States[S]
	columns   int
	positions []int
	key       random.Key
	rng       *random.Stream
	selector  diagnose.Selector
}

func newPredictor[S any](model ssm.Model[S], options Options) (*predictor[S], error) {
	if !options.Predict {
		return nil, nil
	}
	batch, columns, width := model.Batch(1), 1, model.Shape().Width()
	if predicts, ok := batch.(ssm.Predictor[S]); ok {
		columns = len(predicts.Observed())
	}
	// A long or wide series has its many values to show a fault, and gets fewer draws of each.
	const leastDraws, mostDraws, mostWork = 400, 1 << 20, 2e7
	draws := min(options.firstParticles(), mostDraws)
	if steps := model.Steps(); steps != ssm.Endless {
		draws = min(draws, max(leastDraws, mostWork/float64(steps)/float64(max(columns, width, 1))))
	}
	return predictorOf(batch, width, int(draws), random.Key{Seed: options.Seed, Purpose: purpose.FilterPredictions})
}

// predictorOf makes that many draws at each time, from states of that width.
func predictorOf[S any](batch ssm.Batch[S], width, draws int, key random.Key) (*predictor[S], error) {
	model, ok := batch.(ssm.Predictor[S])
	if !ok {
		return nil, errors.New("the model cannot predict its observations: its Batch is not an ssm.Predictor")
	}
	return &predictor[S]{
		model: model, names: model.Observed(), parents: ssm.NewStates[S](width, draws), columns: width,
		positions: kernel.Aligned[int](draws), key: key, rng: random.New(0),
	}, nil
}

func (p *predictor[S]) observed() []string {
	if p == nil {
		return nil
	}
	return p.names
}

func (p *predictor[S]) newPredictions() (all []Predictions) {
	for _, name := range p.observed() {
		all = append(all, Predictions{Name: name})
	}
	return all
}

func (p *predictor[S]) newEstimate(states int) *Estimate {
	return &Estimate{States: make([]State, states), Predictions: make([]Prediction, len(p.observed()))}
}

func (p *predictor[S]) predict(t int, out []Prediction) {
	if p != nil {
		p.describe(t, p.simulate(t), out)
	}
}

// simulate returns draws of each column at time t, which last until the next call.
func (p *predictor[S]) simulate(t int) [][]float64 {
	p.key.Block = uint64(t)
	p.rng.Reset(p.key)
	return p.model.Predict(t, p.parents, p.rng)
}

func (p *predictor[S]) describe(t int, draws [][]float64, out []Prediction) {
	for k, values := range draws {
		observed := p.model.Observation(t, k)
		q, pit := p.selector.Predict(observed, values, p.rng.Uniform())
		out[k] = Prediction{observed, pit, q[0], q[1], q[2]}
	}
}

// followFilter takes the next time's parents from a filter.
func (p *predictor[S]) followFilter(filter *smc.Filter[S]) error {
	if p == nil {
		return nil
	}
	err := filter.Draw(p.positions, p.rng)
	gather := propagate.NewGather[S]()
	for c := range p.columns {
		gather(nil, p.parents.Column(c), filter.States().Column(c), p.positions)
	}
	return err
}

// followLaw takes them from an exact filter.
func followLaw(p *predictor[float64], law exact.Law) {
	if p == nil {
		return
	}
	count := p.parents.Len()
	cloud := law.Particles(count, p.rng)
	if cloud.Weights == nil {
		for c := range p.columns {
			copy(p.parents.Column(c), cloud.States.Column(c))
		}
		return
	}
	ends := floats.CumSum(make([]float64, len(cloud.Weights)), cloud.Weights)
	for k, u := range p.rng.Uniforms(count) {
		atom, _ := slices.BinarySearch(ends, u*ends[len(ends)-1])
		p.parents.Copy(k, cloud.States, atom, p.columns)
	}
}
