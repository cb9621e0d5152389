package csmc

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

func startedChain(t *testing.T, model ssm.Model[float64], options Options, key random.Key) *Chain[float64] {
	t.Helper()
	chain, err := NewChain(model, options)
	modeltest.OK(t, err)
	modeltest.OK(t, chain.Start(t.Context(), key))
	return chain
}

func pathOf(path ssm.States[float64], lane, lanes int) []float64 {
	return modeltest.Lane(path.Column(0), lane, lanes)
}

func samePath(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// sweptPath returns the paths of chains that start and then sweep a few times.
func sweptPath(t *testing.T, model ssm.Model[float64], options Options, key random.Key) ssm.States[float64] {
	chain := startedChain(t, model, options, key)
	for range 4 {
		key.Block++
		modeltest.OK(t, chain.Sweep(t.Context(), key))
	}
	return chain.Path()
}

// eachSweep visits options that reach every branch of a sweep.
func eachSweep(particles []int, visit func(Options)) {
	for _, n := range particles {
		for _, scheme := range schemes {
			for _, rule := range []Rule{AT, FMAT, BS, FMBS, MBS, CMBS, ownRule{CMBS}} {
				visit(Options{Particles: n, Resampling: scheme, Rule: rule})
			}
			visit(Options{Particles: n, Resampling: scheme, Parent: Force})
			visit(Options{Particles: n, Resampling: scheme, Parent: ownKernel{Force}})
		}
	}
}

func TestDrawsAreTheSameOnEveryTier(t *testing.T) {
	model := modeltest.NewLinearGaussian(6, false)
	eachSweep([]int{3, 67}, func(options Options) {
		for _, options.Lanes = range layouts {
			want := sweptPath(t, model, options, random.Key{Seed: 1}).Column(0)
			kernel.EachTier(func(tier kernel.Tier) {
				samePath(t, fmt.Sprintf("%v, %+v", tier, options), sweptPath(t, model, options, random.Key{Seed: 1}).Column(0), want)
			})
		}
	})
}

// narrow has so small a chance of surviving its second time that filters of 32
// particles nearly always die, and those of 256 often do.
func narrow(width float64) ssm.OneByOne[float64] {
	return ssm.OneByOne[float64]{
		Times: 3, First: (*random.Stream).Uniform,
		Next:          func(_ int, _ float64, rng *random.Stream) float64 { return rng.Uniform() },
		LogTransition: func(int, float64, float64) float64 { return 0 },
		LogPotential: func(t int, x float64) float64 {
			if t == 1 && x > width {
				return math.Inf(-1)
			}
			return 0
		},
	}
}

func TestAChainsDrawsIgnoreItsNeighbours(t *testing.T) {
	check := func(model ssm.Model[float64], options Options) {
		options.Lanes = 16
		wide := sweptPath(t, model, options, random.Key{Seed: 1, Chain: 3})
		options.Lanes = 8
		for _, offset := range []int{0, 5, 8} {
			part := sweptPath(t, model, options, random.Key{Seed: 1, Chain: uint64(3 + offset)})
			for lane := range 8 {
				samePath(t, fmt.Sprintf("%T, %+v, chain %d", model, options, offset+lane), pathOf(part, lane, 8), pathOf(wide, offset+lane, 16))
			}
		}
	}
	lg := modeltest.NewLinearGaussian(6, false)
	eachSweep([]int{3, 67}, func(options Options) { check(lg, options) })
	eachSweep([]int{2}, func(options Options) { check(lg.OneByOne(), options) })
	check(narrow(0.004), Options{Particles: 2})
}

func TestStartOutgrowsFiltersThatDie(t *testing.T) {
	const width = 0.004
	for _, lanes := range layouts {
		chain := startedChain(t, narrow(width), Options{Particles: 2, Lanes: lanes}, random.Key{Seed: 1})
		for lane, x := range row(chain.Path().Column(0), 1, lanes) {
			if !(x > 0 && x <= width) {
				t.Errorf("chain %d of %d starts at %v, which has no density", lane, lanes, x)
			}
		}
	}
	chain, err := NewChain(narrow(0), Options{Particles: 2})
	modeltest.OK(t, err)
	err = chain.Start(t.Context(), random.Key{})
	if failure, ok := errors.AsType[*ssm.Failure](err); !ok || failure.Time != 1 || failure.Cause != ssm.ErrZeroWeights {
		t.Errorf("an impossible model gave the error %v", err)
	}
}

func TestChainsReachThePosteriorFromTheirStart(t *testing.T) {
	checks, lg := modeltest.NewChecks(t), modeltest.NewLinearGaussian(5, false)
	lg.Inputs, lg.StateSD = []float64{0, 0, 10, 0, 0}, 0.5
	for time := 2; time < len(lg.Y); time++ {
		lg.Y[time] += 10
	}
	smoothed, draws := lg.Exact().Smoothed, make([][]float64, len(lg.Y))
	for seed := range uint64(modeltest.Draws(40)) {
		chain := startedChain(t, lg, Options{Particles: 4, Lanes: 16}, random.Key{Seed: seed})
		modeltest.OK(t, chain.Resize(8))
		for block := range uint64(100) {
			modeltest.OK(t, chain.Sweep(t.Context(), random.Key{Seed: seed, Block: 1 + block}))
		}
		for time := range draws {
			draws[time] = append(draws[time], row(chain.Path().Column(0), time, 16)...)
		}
	}
	for time, values := range draws {
		checks.Normal(fmt.Sprint("time ", time), values, smoothed.Means(0)[time], smoothed.Variances(0)[time])
	}
}

func TestAFailingChainKeepsItsPathAndSparesTheOthers(t *testing.T) {
	const lanes, failing, when = 8, 5, 2
	lg := modeltest.NewLinearGaussian(6, false)
	for _, fault := range []modeltest.Fault{
		{Value: math.Inf(-1)}, {Value: math.NaN()}, {Value: math.Inf(1)}, {Value: math.NaN(), InJoin: true},
	} {
		fault.Time, fault.Lane = when, failing
		eachSweep([]int{3}, func(options Options) {
			options.Lanes = lanes
			sound := startedChain(t, lg, options, random.Key{Seed: 1})
			if fault.InJoin && sound.Options().Parent == Keep && (options.Rule == AT || options.Rule == FMAT) {
				return
			}
			faulty, err := NewChain(fault.In(lg), options)
			modeltest.OK(t, err)
			copy(faulty.Path().Column(0), sound.Path().Column(0))
			before := pathOf(sound.Path(), failing, lanes)
			modeltest.OK(t, sound.Sweep(t.Context(), random.Key{Block: 1}))
			err = faulty.Sweep(t.Context(), random.Key{Block: 1})
			name := fmt.Sprintf("%+v, %+v", fault, options)
			if failure, ok := errors.AsType[*ssm.Failure](err); !ok || failure.Time != when || failure.Cause != fault.Cause() {
				t.Errorf("%s: got the error %v", name, err)
			}
			for lane := range lanes {
				want := pathOf(sound.Path(), lane, lanes)
				if lane == failing {
					want = before
				}
				samePath(t, fmt.Sprint(name, ", lane ", lane), pathOf(faulty.Path(), lane, lanes), want)
				if (faulty.Err(lane) != nil) != (lane == failing) {
					t.Errorf("%s: lane %d has the error %v", name, lane, faulty.Err(lane))
				}
			}
		})
	}
}

func TestCountStaysCountsUnchangedStates(t *testing.T) {
	for _, lanes := range layouts {
		chain := startedChain(t, modeltest.NewLinearGaussian(11, true), Options{Particles: 2, Lanes: lanes}, random.Key{})
		counts, want := kernel.Aligned[int](chain.Path().Len()), make([]int, chain.Path().Len())
		for block := range uint64(20) {
			before := pathOf(chain.Path(), 0, 1)
			modeltest.OK(t, chain.Sweep(t.Context(), random.Key{Block: 1 + block}))
			chain.CountStays(counts)
			for k, x := range chain.Path().Column(0) {
				if x == before[k] {
					want[k]++
				}
			}
		}
		if !slices.Equal(counts, want) {
			t.Errorf("%d lanes: got %v, want %v", lanes, counts, want)
		}
	}
}

func TestSweepAllocatesNothing(t *testing.T) {
	lg := modeltest.NewLinearGaussian(6, false)
	eachSweep([]int{3, 67}, func(options Options) {
		for _, options.Lanes = range layouts {
			for _, model := range []ssm.Model[float64]{lg, lg.OneByOne()} {
				chain, key := startedChain(t, model, options, random.Key{}), random.Key{}
				sweep := func() { key.Block++; modeltest.OK(t, chain.Sweep(context.Background(), key)) }
				if allocations := testing.AllocsPerRun(3, sweep); allocations > 0 {
					t.Errorf("%T, %+v: %v allocations in a sweep", model, options, allocations)
				}
			}
		}
	})
}
