package csmc_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
)

// An outcome is one chain's forward pass on the two-state model with two
// particles: x[t][i], the ancestors a[t][i] and the reference's slots b[t].
type outcome struct {
	x, a [3][2]int
	b    [3]int
}

func outcomeOf(f *csmc.Forward[float64], lane int) (o outcome) {
	for t, states := range f.States {
		o.b[t] = f.Slots[t*f.Lanes+lane] / f.Lanes
		for i := range 2 {
			o.x[t][i], o.a[t][i] = int(states.Column(0)[i*f.Lanes+lane]), f.Ancestors.Column(t)[i*f.Lanes+lane]/f.Lanes
		}
	}
	return o
}

// densities returns the outcome's probability step by step as conditional SMC
// draws it, and that of its positions and ancestors under an ordinary filter.
func (o outcome) densities(m modeltest.TwoState, options csmc.ForwardOptions) (conditional, ordinary float64) {
	posterior, _ := m.Posterior()
	code := 0
	for t := range m.Steps() {
		code = code<<1 | o.x[t][o.b[t]]
	}
	conditional, ordinary = posterior[code]/2*m.Initial[o.x[0][1-o.b[0]]], m.Initial[o.x[0][0]]*m.Initial[o.x[0][1]]
	w := []float64{m.Potential[0][o.x[0][0]], m.Potential[0][o.x[0][1]]}
	for t := 1; t < m.Steps(); t++ {
		before, x, a, b := o.x[t-1], o.x[t], o.a[t], o.b[t]
		floats.Scale(1/floats.Sum(w), w)
		backward, row := make([]float64, 2), make([]float64, 2)
		for i := range backward {
			backward[i] = w[i] * m.Transition[before[i]][x[b]] * m.PairFactor[before[i]][x[b]]
		}
		floats.Scale(1/floats.Sum(backward), backward)
		options.Parent.Row(backward, o.b[t-1], row)
		r := w[a[0]] * w[a[1]]
		if options.Resampling == smc.Stratified {
			r = 1
			for stratum, ancestor := range a {
				first := min(max(2*w[0]-float64(stratum), 0), 1)
				r *= []float64{first, 1 - first}[ancestor]
			}
		}
		moves := []float64{m.Transition[before[a[0]]][x[0]], m.Transition[before[a[1]]][x[1]]}
		conditional, ordinary = conditional*row[a[b]]*r/(2*w[a[b]])*moves[1-b], ordinary*r*moves[0]*moves[1]
		for i := range w {
			w[i] = m.Potential[t][x[i]] * m.PairFactor[before[a[i]]][x[i]]
		}
	}
	return conditional, ordinary
}

// At every outcome that turns up, the density is the product of the pass's own
// steps; and the outcomes turn up as often as it says.
func TestJointDensityHoldsPointwise(t *testing.T) {
	checks, model := modeltest.NewChecks(t), modeltest.NewTwoState(3, true)
	posterior, z := model.Posterior()
	cumulative := floats.CumSum(posterior, posterior)
	for k := range 6 {
		options := csmc.ForwardOptions{
			Particles: 2, Lanes: 1 + 7*(k/3), UniformSlots: true,
			Parent: []csmc.Move{csmc.Keep, csmc.Sample, csmc.Force}[k%3], Resampling: []smc.Resampling{smc.Multinomial, smc.Stratified}[k%2],
		}
		forward, err := csmc.NewForward(model, options)
		modeltest.OK(t, err)
		reference, rng := forward.NewPath(), random.NewLanes(options.Lanes, random.Key{Seed: uint64(k)})
		counts, densities := map[outcome]float64{}, map[outcome]float64{}
		draws := modeltest.Draws(40_000)
		for range draws / options.Lanes {
			for lane, u := range rng.Uniforms(options.Lanes) {
				modeltest.SetCode(reference, lane, options.Lanes, floats.Count(func(sum float64) bool { return sum < u }, cumulative))
			}
			modeltest.OK(t, forward.Run(t.Context(), reference, rng))
			for lane := range options.Lanes {
				o := outcomeOf(forward, lane)
				if counts[o]++; counts[o] > 1 {
					continue
				}
				logRelative, err := forward.LogRelativeDensity(lane)
				modeltest.OK(t, err)
				conditional, ordinary := o.densities(model, options)
				if densities[o] = ordinary * math.Exp(logRelative) / z; !near.Within(densities[o]/conditional, 1, 1e-12) {
					t.Fatalf("under %+v the density of %v is %v, want %v", options, o, densities[o], conditional)
				}
			}
		}
		checks.Add(fmt.Sprintf("%+v", options), fitOfCommon(counts, densities, float64(draws)).P())
	}
}

// fitOfCommon pools the rare outcomes, seen or not, in one cell.
func fitOfCommon(counts, densities map[outcome]float64, draws float64) modeltest.ChiSquare {
	seen, expected := []float64{draws}, []float64{1}
	for o, density := range densities {
		if density*draws >= 30 {
			seen, expected = append(seen, counts[o]), append(expected, density)
			seen[0], expected[0] = seen[0]-counts[o], expected[0]-density
		}
	}
	return modeltest.Pearson(seen, expected)
}

func TestJointDensityNeedsUniformSlots(t *testing.T) {
	forward, err := csmc.NewForward(modeltest.NewTwoState(2, false), csmc.ForwardOptions{Particles: 2})
	modeltest.OK(t, err)
	modeltest.OK(t, forward.Run(t.Context(), forward.NewPath(), random.New(1)))
	if _, err := forward.LogRelativeDensity(0); err == nil {
		t.Error("a pass with the reference always first was given a density")
	}
}
