package density_test

import (
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

const lanes = whiten.Lanes

var missing = math.NaN()

// A subject is a model's density, with a different point in each lane.
type subject struct {
	*whiten.Posterior
	whiten.Density
	model *lang.Model
	x     []float64
	rng   *random.Stream
}

// newSubject whitens by an approximation that is made of noise, as any must give the exact density.
func newSubject(t *testing.T, text string, data lang.Data) *subject {
	t.Helper()
	model, err := lang.Compile(text, data, lang.Options{})
	modeltest.OK(t, err)
	posterior, err := whiten.Of(model)
	modeltest.OK(t, err)
	s := &subject{Posterior: posterior, Density: posterior.New(), model: model, rng: random.NewLanes(lanes, random.Key{Seed: 1})}
	s.x = s.noise(s.Parameters+s.Innovations, -0.7, 0.7)
	if s.Innovations > 0 {
		reference := copyOf(s.Unwhitened(s.noise(s.Parameters+s.Innovations, -0.5, 0.5)))
		_, probes := s.Probe(s.x, reference)
		sites := make([]whiten.Site, len(probes))
		for k := range sites {
			sites[k] = whiten.Site{Precision: s.noise(model.Steps(), 0.5, 2), Shift: s.noise(model.Steps(), -0.5, 0.5)}
		}
		s.Approximate(sites, reference)
	}
	return s
}

// noise returns a table of uniform values.
func (s *subject) noise(rows int, from, to float64) []float64 {
	table := bylane.Table(rows, lanes)
	for k, u := range s.rng.Uniforms(len(table)) {
		table[k] = from + (to-from)*u
	}
	return table
}

func copyOf(path whiten.Path) (copied whiten.Path) {
	for _, column := range path {
		copied = append(copied, slices.Clone(column))
	}
	return copied
}

func (s *subject) logDensity(x []float64) []float64 {
	logDensity := bylane.Table(1, lanes)
	s.Evaluate(x, logDensity, nil)
	return logDensity
}

// moved returns the points with one coordinate changed.
func (s *subject) moved(coordinate int, by float64) []float64 {
	x := slices.Clone(s.x)
	for lane := range lanes {
		x[coordinate*lanes+lane] += by
	}
	return x
}

// parameters returns a lane's values, and their log prior density on the free scale.
func (s *subject) parameters(lane int) (values []float64, logPrior float64) {
	table, logPriors := bylane.Table(s.Parameters, lanes), bylane.Table(1, lanes)
	s.model.Prior(lanes).Constrain(table, logPriors, s.x[:len(table)])
	return modeltest.Lane(table, lane, lanes), logPriors[lane]
}

// states returns the model's own at x, by lane, state and time.
func (s *subject) states(x []float64) (byLane [lanes][][]float64) {
	columns := s.model.Shape().Columns
	out := ssm.NewStates[float64](columns, s.model.Steps()*lanes)
	s.logDensity(x)
	s.Complete(out, x, copyOf(s.Path()), s.rng)
	for lane := range byLane {
		for column := range columns {
			byLane[lane] = append(byLane[lane], modeltest.Lane(out.Column(column), lane, lanes))
		}
	}
	return byLane
}

// A law is any of package dist.
type law interface{ LogDensity(float64) float64 }

// score returns an observation's log density, or 0 if it is missing.
func score(y float64, l law) float64 {
	if math.IsNaN(y) {
		return 0
	}
	return l.LogDensity(y)
}
