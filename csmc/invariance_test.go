package csmc

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// A population is a number of particles in a layout.
type population struct{ particles, lanes int }

// populations reach what the exact matrices do not: a single chain's full row
// and ragged rows, and lanes either side of taking them one by one.
var populations = []population{{8, 1}, {13, 1}, {27, 1}, {5, 16}, {64, 8}, {67, 8}}

func TestLargerPopulationsKeepThePosterior(t *testing.T) {
	exact, checks, seed := loadExactSweeps(t), modeltest.NewChecks(t), counter()
	for _, p := range populations {
		eachForward(func(forward sweepKind) {
			// One potential for each parent keeps the cost down, and still meets every rule.
			if forward.pair == (forward.parent == Keep) {
				return
			}
			model := modeltest.NewTwoState(3, forward.pair)
			pi, _ := model.Posterior()
			valid, _ := exact.after(forward)
			b := newBench(t, model, forward.options(p.particles, p.lanes)).addKinds(valid)
			for k, counts := range b.run(modeltest.Draws(8_000), seed()) {
				checks.Add(fmt.Sprintf("%v, %+v", valid[k], p), counts.drift(pi).P())
			}
		})
	}
}

// stepLaw returns the law of one chain's slots at the two times of a record.
func stepLaw(t *testing.T, f *Forward[float64], kind sweepKind, lane int) (law []float64) {
	n, lanes := f.Particles, f.Lanes
	backwardRow := func(j int) (row []float64) {
		all := make([]float64, n*lanes)
		modeltest.OK(t, f.BackwardProbabilities(all, 0, j, f.NewPath()))
		return modeltest.Lane(all, lane, lanes)
	}
	w, final := make([]float64, n), make([]float64, n)
	f.Weights(w, 1, lane)
	kind.rule.Final(w, f.Slots[lanes+lane]/lanes, final)
	for l, probability := range final {
		j, from := f.Slots[lanes+lane]/lanes, f.Slots[lane]/lanes
		if kind.origin == FromAncestor {
			j, from = l, f.Ancestors.Column(1)[l*lanes+lane]/lanes
		}
		step := make([]float64, n)
		kind.rule.Step(Pair{Reference: j, Output: l, P: backwardRow(j), Q: backwardRow(l)}, from, step)
		floats.Scale(probability, step)
		law = append(law, step...)
	}
	return law
}

// logTable is a model of two times whose particles are their own numbers, with
// given log weights, and log transitions at [next][previous].
type logTable struct {
	lanes       int
	weights     [2][]float64
	transitions [][]float64
}

func (logTable) Steps() int                              { return 2 }
func (logTable) Shape() ssm.Shape                        { return ssm.Shape{Columns: 1} }
func (m logTable) Batch(lanes int) ssm.Batch[float64]    { m.lanes = lanes; return m }
func (logTable) Move(*ssm.Step[float64], *random.Stream) {}

func (m logTable) Weigh(step *ssm.Step[float64], logPotentials []float64) {
	for k := range logPotentials {
		step.States.Column(0)[k], logPotentials[k] = float64(k/m.lanes), m.weights[step.Time][k/m.lanes]
	}
}

func (m logTable) Join(t int, _, path ssm.States[float64], logWeights, out []float64) {
	for k, logWeight := range logWeights {
		out[k] = logWeight + m.transitions[int(path.Column(0)[t*m.lanes+k%m.lanes])][k/m.lanes]
	}
}

// newLogTable draws log weights of order one, and replaces a share of them by
// logs of 0, 1e-20, 1e-300 and a subnormal number.
func newLogTable(particles int, extremeShare float64, rng *random.Stream) logTable {
	draw := func() []float64 {
		logs := slices.Clone(rng.Normals(particles))
		for i := 1; i < particles; i++ { // one weight stays ordinary
			if rng.Uniform() < extremeShare {
				logs[i] = []float64{math.Inf(-1), -46, -691, -720}[int(4*rng.Uniform())]
			}
		}
		other := int(rng.Uniform() * float64(particles))
		logs[0], logs[other] = logs[other], logs[0]
		return logs
	}
	table := logTable{weights: [2][]float64{draw(), draw()}}
	for range particles {
		table.transitions = append(table.transitions, draw())
	}
	return table
}

// Given the particles, a wrong kernel is far from the right one, where the law
// of whole sweeps would hardly show it.
func TestVectorDrawsFollowTheRulesRows(t *testing.T) {
	exact, checks, tables := loadExactSweeps(t), modeltest.NewChecks(t), random.New(1)
	kinds, _ := exact.after(sweepKind{scheme: smc.Multinomial, parent: Keep})
	for _, p := range []population{{2, 1}, {3, 1}, {8, 1}, {11, 1}, {19, 1}, {2, 8}, {3, 8}, {4, 16}, {11, 8}} {
		for _, extremeShare := range []float64{0, 0, 0.3, 0.3} {
			options := ForwardOptions{Particles: p.particles, Lanes: p.lanes, UniformSlots: true}
			b := newBench(t, newLogTable(p.particles, extremeShare, tables), options).addKinds(kinds)
			f, out, rng := b.forward, b.forward.NewPath(), random.NewLanes(p.lanes, random.Key{Seed: tables.Uint64()})
			modeltest.OK(t, f.Run(t.Context(), f.NewPath(), rng))
			for k, slot := range f.Slots {
				f.Reference.Column(0)[k] = float64(slot / p.lanes)
			}
			for k, backward := range b.backwards {
				counts := make([]float64, p.particles*p.particles*p.lanes)
				for range modeltest.Draws(4_000) {
					modeltest.OK(t, backward.Run(out, rng))
					for lane := range p.lanes {
						counts[backward.Slots[p.lanes+lane]/p.lanes*p.particles*p.lanes+backward.Slots[lane]]++
					}
				}
				for lane := range p.lanes {
					name := fmt.Sprintf("%v, %+v, extreme share %v, lane %d", kinds[k], p, extremeShare, lane)
					checks.Fit(name, modeltest.Lane(counts, lane, p.lanes), stepLaw(t, f, kinds[k], lane))
				}
			}
		}
	}
}

func TestForcedRowKeepsTinyWeights(t *testing.T) {
	for _, tiny := range []float64{1e-20, 1e-300, 5e-320} {
		weights, row := []float64{tiny, 1, 0, 3 * tiny}, make([]float64, 4)
		for from, want := range [][]float64{{0, 1, 0, 3 * tiny}, {tiny, 1, 0, 3 * tiny}, {tiny, 1, 0, 3 * tiny}, {tiny, 1, 0, 0}} {
			Force.Row(weights, from, row)
			for k := range row {
				// Staying on a tiny weight has a chance of its order; every move is exact.
				if k != from && !near.Within(row[k], want[k], 1e-15*want[k]) || !near.Within(row[k], want[k], 1e-15) {
					t.Errorf("from %d of %v: got %v, want %v", from, weights, row, want)
				}
			}
		}
	}
}

// checkKalman sweeps twice from each of many exact draws, which leaves exact,
// independent draws, and checks that they have moved.
func checkKalman(t *testing.T, checks *modeltest.Checks, lg modeltest.LinearGaussian, model ssm.Model[float64], options Options, seed uint64) {
	chain, err := NewChain(model, options)
	modeltest.OK(t, err)
	lanes, draw, smoothed := options.Lanes, lg.PosteriorSampler(), lg.Exact().Smoothed
	draws, rng, moved := make([][]float64, len(lg.Y)), random.NewLanes(lanes, random.Key{Seed: seed, Purpose: 1}), 0
	for replicate := range uint64(modeltest.Draws(1_600) / lanes) {
		draw(chain.Path(), rng)
		before := pathOf(chain.Path(), 0, lanes)
		for sweep := range uint64(2) {
			modeltest.OK(t, chain.Sweep(t.Context(), random.Key{Seed: seed, Block: 2*replicate + sweep}))
		}
		if !slices.Equal(pathOf(chain.Path(), 0, lanes), before) {
			moved++
		}
		for time := range draws {
			draws[time] = append(draws[time], row(chain.Path().Column(0), time, lanes)...)
		}
	}
	name := fmt.Sprintf("%T, guided %t, %+v", model, lg.Guided, chain.Options())
	if moved == 0 {
		t.Errorf("%s: the chain never moved", name)
	}
	for time, values := range draws {
		checks.Normal(fmt.Sprint(name, ", time ", time), values, smoothed.Means(0)[time], smoothed.Variances(0)[time])
	}
}

func TestSweepsKeepTheKalmanPosterior(t *testing.T) {
	checks, seed := modeltest.NewChecks(t), counter()
	for _, p := range []population{{3, 1}, {13, 1}, {4, 8}, {67, 8}} {
		for s, scheme := range schemes {
			for r, rule := range Builtins() {
				// Each rule and each scheme meets both proposals and both ways of writing the model.
				lg := modeltest.NewLinearGaussian(4, (s+r)%2 == 0)
				var model ssm.Model[float64] = lg
				if (s+r/2)%2 == 0 && p.particles < 10 {
					model = lg.OneByOne()
				}
				checkKalman(t, checks, lg, model, Options{Particles: p.particles, Lanes: p.lanes, Resampling: scheme, Rule: rule}, seed())
			}
		}
	}
}

func TestSweepsOfAGuidedModelKeepThePosterior(t *testing.T) {
	checks, seed, lg := modeltest.NewChecks(t), counter(), modeltest.NewLinearGaussian(4, false)
	model := lg.Misguided()
	model.LogLookAhead = func(_ int, x float64) float64 { return x } // which sweeps must ignore
	for _, rule := range Builtins() {
		checkKalman(t, checks, lg, model, Options{Particles: 3, Lanes: 8, Rule: rule}, seed())
	}
}

// An outlier leaves the reference with all of the weight at its time and, as it
// drags the path away from its neighbours' observations, with none at theirs.
func TestSweepsSurviveAnOutlier(t *testing.T) {
	checks, seed := modeltest.NewChecks(t), counter()
	lg := modeltest.NewLinearGaussian(16, false)
	lg.Y[1] = 250
	for _, lanes := range layouts {
		for _, scheme := range schemes {
			for _, parent := range []Move{Keep, Sample} {
				checkKalman(t, checks, lg, lg, Options{Particles: 4, Lanes: lanes, Resampling: scheme, Parent: parent}, seed())
			}
		}
	}
}
