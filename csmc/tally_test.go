package csmc

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

var (
	schemes = []smc.Resampling{smc.Multinomial, smc.Stratified, smc.Systematic}
	layouts = []int{1, 8}
)

// A sweepKind names a forward pass and a backward pass.
type sweepKind struct {
	scheme smc.Resampling
	parent Move
	pair   bool
	rule   Builtin
	origin Origin
}

// A size is a number of times and of particles.
type size struct{ T, N int }

var exactSizes = []size{{T: 3, N: 2}, {T: 2, N: 3}}

// exactSweeps holds the transition matrices of one sweep of the two-state model,
// computed in rational arithmetic. A kind that is biased has an empty map.
type exactSweeps map[sweepKind]map[size][][]float64

func loadExactSweeps(t *testing.T) exactSweeps {
	var file struct {
		Cases []struct {
			Resampling smc.Resampling
			Parent     string `json:"reference_ancestor"`
			Pair       bool   `json:"pair_potential"`
			Rule       Builtin
			Start      string
			Kernels    []struct {
				size
				Matrix [][]float64
			}
		}
	}
	text, err := os.ReadFile("testdata/csmc-exact.json")
	modeltest.OK(t, err)
	modeltest.OK(t, json.Unmarshal(text, &file))
	exact := exactSweeps{}
	for _, c := range file.Cases {
		parent := map[string]Move{"keep": Keep, "sample": Sample, "forced": Force}[c.Parent]
		origin := map[string]Origin{"reference": FromReference, "ancestor": FromAncestor}[c.Start]
		matrices := map[size][][]float64{}
		for _, kernel := range c.Kernels {
			matrices[kernel.size] = kernel.Matrix
		}
		exact[sweepKind{c.Resampling, parent, c.Pair, c.Rule, origin}] = matrices
	}
	if want := 3 * 3 * 2 * (6 + 5); len(exact) != want {
		t.Fatalf("the file has %d kinds of sweep, not %d", len(exact), want)
	}
	return exact
}

// eachForward visits every scheme, parent and potential.
func eachForward(visit func(sweepKind)) {
	for _, scheme := range schemes {
		for _, parent := range []Move{Keep, Sample, Force} {
			for _, pair := range []bool{false, true} {
				visit(sweepKind{scheme: scheme, parent: parent, pair: pair})
			}
		}
	}
}

// after returns the kinds of sweep, valid or not, that have forward's forward pass.
func (e exactSweeps) after(forward sweepKind) (valid, biased []sweepKind) {
	for _, rule := range Builtins() {
		for _, origin := range []Origin{FromReference, FromAncestor} {
			forward.rule, forward.origin = rule, origin
			if matrices, known := e[forward]; len(matrices) > 0 {
				valid = append(valid, forward)
			} else if known {
				biased = append(biased, forward)
			}
		}
	}
	return valid, biased
}

func (k sweepKind) String() string {
	return fmt.Sprintf("%v, parent %d, pair potential %t, %v, origin %d", k.scheme, k.parent, k.pair, k.rule, k.origin)
}

func (k sweepKind) options(particles, lanes int) ForwardOptions {
	return ForwardOptions{Particles: particles, Lanes: lanes, Resampling: k.scheme, Parent: k.parent}
}

// A tally counts, at [r][o], the sweeps that turned path r into path o.
type tally [][]float64

func newTally(paths int) tally {
	counts := make(tally, paths)
	for r := range counts {
		counts[r] = make([]float64, paths)
	}
	return counts
}

// fit compares every row with the matrix's.
func (counts tally) fit(matrix [][]float64) (total modeltest.ChiSquare) {
	for r, row := range counts {
		total = total.Plus(modeltest.Pearson(row, matrix[r]))
	}
	return total
}

// drift tests pi K = pi, for the matrix K that the counts estimate. Weighting
// the rows, where drawing references from pi would do, takes out their noise.
func (counts tally) drift(pi []float64) modeltest.ChiSquare {
	free := len(pi) - 1
	gap, covariance := mat.NewVecDense(free, nil), mat.NewSymDense(free, nil)
	gap.ScaleVec(-1, mat.NewVecDense(free, pi[:free]))
	for r, row := range counts {
		n, k := floats.Sum(row), mat.NewVecDense(free, nil)
		k.ScaleVec(1/n, mat.NewVecDense(free, row[:free]))
		gap.AddScaledVec(gap, pi[r], k)
		covariance.SymRankOne(covariance, -pi[r]*pi[r]/n, k)
		for o := range free {
			covariance.SetSym(o, o, covariance.At(o, o)+pi[r]*pi[r]/n*k.AtVec(o))
		}
	}
	var solved mat.VecDense
	if err := solved.SolveVec(covariance, gap); err != nil {
		panic(fmt.Sprintf("the sweeps do not reach every path: %v", err))
	}
	return modeltest.ChiSquare{Statistic: mat.Dot(gap, &solved), Freedom: float64(free)}
}

// A bench runs several backward passes on each forward pass of a two-state model.
type bench struct {
	t         *testing.T
	forward   *Forward[float64]
	backwards []*Backward[float64]
	// runForward is forward.Run, unless a test puts a faulty pass in its place.
	runForward func(context.Context, ssm.States[float64], *random.Stream) error
}

func newBench(t *testing.T, model ssm.Model[float64], options ForwardOptions) *bench {
	forward, err := NewForward(model, options)
	modeltest.OK(t, err)
	return &bench{t: t, forward: forward, runForward: forward.Run}
}

func (b *bench) add(rule Rule, origin Origin) *bench {
	backward, err := b.forward.NewBackward(rule, origin)
	modeltest.OK(b.t, err)
	b.backwards = append(b.backwards, backward)
	return b
}

func (b *bench) addKinds(kinds []sweepKind) *bench {
	for _, kind := range kinds {
		b.add(kind.rule, kind.origin)
	}
	return b
}

// run returns a tally for each backward pass. The references take turns, so
// that neighbouring lanes have different ones.
func (b *bench) run(sweeps int, seed uint64) []tally {
	lanes, paths := b.forward.Lanes, 1<<len(b.forward.States)
	tallies, references := make([]tally, len(b.backwards)), make([]ssm.States[float64], paths)
	for k := range tallies {
		tallies[k] = newTally(paths)
	}
	for turn := range references {
		references[turn] = b.forward.NewPath()
		for lane := range lanes {
			modeltest.SetCode(references[turn], lane, lanes, (turn+lane)%paths)
		}
	}
	out, rng := b.forward.NewPath(), random.NewLanes(lanes, random.Key{Seed: seed})
	for turn := range sweeps / lanes {
		modeltest.OK(b.t, b.runForward(context.Background(), references[turn%paths], rng))
		for k, backward := range b.backwards {
			modeltest.OK(b.t, backward.Run(out, rng))
			for lane := range lanes {
				tallies[k][(turn+lane)&(paths-1)][modeltest.Code(out, lane, lanes)]++
			}
		}
	}
	return tallies
}

// counter returns a function that counts from 1, for independent seeds.
func counter() func() uint64 {
	var count uint64
	return func() uint64 { count++; return count }
}
