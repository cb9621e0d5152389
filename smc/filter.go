// Package smc is the sequential Monte Carlo loop: resample or not, move, weigh.
// It runs any [ssm.Model], so the same loop is a particle filter for a
// state-space model and a sampler for any other sequence of targets.
package smc

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// blockSize is the most particles that the model is given at once, so that
// their parents, states and weights stay in the first-level cache.
const blockSize = 512

const mostLanes = 2 * kernel.Width

// A Filter holds a weighted population and advances it one time at a time.
// Particles are named by position, particle*lanes + lane, which for one lane is
// their index. Slices that it returns are its own, and last until the next Step.
type Filter[S any] struct {
	options Options
	steps   int
	shape   ssm.Shape
	// block is the number of particles that the model is given at once.
	block     int
	inherited []int
	// logEqual is the logarithm of the sum of equal weights.
	logEqual float64
	// The filter is its own first worker.
	worker[S]
	failures *propagate.Failures[S]
	weights  *resample.Weights
	tree     *tree[S]
	// spread is nil unless the particles come in parts, and ahead unless the model looks ahead or the weights are flattened.
	spread     *spread[S]
	ahead      []float64
	looksAhead bool

	time             int
	states, previous ssm.States[S]
	// logWeights are not normalised: their sum is exp(chain.logSum).
	logWeights, carried []float64
	ancestors           []int
	chains              []chain
	// inherits says that some chain resampled, and carries that new weights multiply carried ones.
	inherits, carries bool
	// lacksCache says that the states were restored without their cached columns.
	lacksCache bool
}

// A worker is what one goroutine needs to move particles.
type worker[S any] struct {
	mover    *propagate.Mover[S]
	rng      *random.Stream
	measurer ssm.Measurer[S]
}

// chain is what a filter knows of one lane.
type chain struct {
	Report
	logSum, logLikelihood float64
	// logAhead is the logarithm of the weighted mean of the last look-ahead.
	logAhead float64
}

// A Report describes one time step of one chain.
type Report struct {
	// LogIncrement estimates the log of the ratio of this target's normalising
	// constant to the last one's: log p(y_t | y_0..t-1), for a filter.
	LogIncrement float64
	// ESS is the effective sample size after weighing.
	ESS float64
	// Resampled says whether the step began by resampling.
	Resampled bool
}

// NewFilter returns a filter before its first step.
func NewFilter[S any](model ssm.Model[S], options Options) (*Filter[S], error) {
	options.Lanes, options.Resampling = cmp.Or(options.Lanes, 1), cmp.Or(options.Resampling, Systematic)
	if err := check(model, options); err != nil {
		return nil, err
	}
	shape, batch, size := model.Shape(), model.Batch(options.Lanes), options.Particles*options.Lanes
	if defensive, ok := batch.(interface{ Flattening() float64 }); ok {
		options.Flatten = cmp.Or(options.Flatten, defensive.Flattening())
	}
	// Sixteen lanes take as many particles each as eight do, or their chains would draw in another order.
	block := min(size, blockSize*max(options.Lanes/kernel.Width, 1))
	if shape.Together {
		block = size
	}
	f := &Filter[S]{
		options: options, steps: model.Steps(), shape: shape, block: block, inherited: shape.InheritedColumns(),
		logEqual: kernel.Log(float64(options.Particles)),
		worker:   worker[S]{mover: propagate.NewMover(shape, batch, block), rng: random.NewLanes(options.Lanes, random.Key{Seed: options.Seed})},
		failures: propagate.NewFailures(shape, batch, options.Lanes),
		weights:  newWeights(options.Particles, options.Lanes),
		states:   ssm.NewStates[S](shape.Width(), size), previous: ssm.NewStates[S](shape.Width(), size),
		logWeights: kernel.Aligned[float64](size), carried: kernel.Aligned[float64](size),
		ancestors: kernel.Aligned[int](size),
		chains:    make([]chain, options.Lanes),
	}
	if looker, ok := batch.(ssm.LookAheader[S]); ok {
		f.looksAhead = looker.LooksAhead()
	}
	if f.looksAhead || options.Flatten > 0 {
		f.ahead = kernel.Aligned[float64](size)
	}
	if options.Lanes == 1 && size >= leastInParts && !shape.Together {
		f.spread = newSpread(f, model)
	}
	if options.Keep&Paths != 0 {
		f.tree = newTree[S](shape.Columns, options.Lanes)
	} else if options.Keep&Lineages != 0 {
		f.tree = newTree[S](0, options.Lanes)
	}
	return f, nil
}

// newWeights keeps all digits for a handful of particles, where they cost nothing that shows.
func newWeights(particles, lanes int) *resample.Weights {
	if particles <= kernel.Width {
		return resample.New(particles, lanes)
	}
	return resample.NewCoarse(particles, lanes)
}

func check[S any](model ssm.Model[S], options Options) error {
	if err := propagate.Check(model, options.Particles, options.Lanes); err != nil {
		return err
	}
	if fraction := options.Trigger.Fraction(); !(fraction >= 0 && fraction <= 1) {
		return fmt.Errorf("the ESS threshold is %v; it must be from 0 to 1", fraction)
	}
	if !(options.Flatten >= 0 && options.Flatten <= 1) {
		return fmt.Errorf("the flattening is %v; it must be from 0 to 1", options.Flatten)
	}
	if options.Resampling < Multinomial || options.Resampling > Residual {
		return fmt.Errorf("%v is not a resampling scheme", options.Resampling)
	}
	return resources.Holds(Bytes(model, options), fmt.Sprintf("a filter of %d particles", options.Particles))
}

// Bytes returns about how much memory a filter needs. A family tree is counted
// at its usual size, and a step fails if it would outgrow the machine.
func Bytes[S any](model ssm.Model[S], options Options) float64 {
	const indicesAndWeights = 9 * 8
	each := 2*propagate.Bytes[S](model.Shape().Width()) + indicesAndWeights
	if options.Keep&Ancestors != 0 {
		each += 8 * float64(model.Steps())
	}
	if options.Keep&Paths != 0 {
		each += treeBytes[S](model.Shape().Columns, model.Steps(), options)
	} else if options.Keep&Lineages != 0 && options.Trigger.Fraction() > 0 {
		each += treeBytes[S](0, model.Steps(), options)
	}
	return each * float64(options.Particles) * float64(max(options.Lanes, 1))
}

// Restart returns to before the first step, with the random stream of key.
func (f *Filter[S]) Restart(key random.Key) {
	f.rng.Reset(key)
	f.failures.Clear()
	clear(f.chains)
	f.time, f.lacksCache = 0, false
	if f.tree != nil {
		f.tree.clear()
	}
}

// ErrFinished is returned by a Step after the model's last.
var ErrFinished = errors.New("the filter has passed the model's last time")

// Step advances by one time. It returns an *ssm.Failure once every chain has
// failed; Err tells of single ones.
func (f *Filter[S]) Step() error {
	if f.failures.Count() == len(f.chains) {
		return f.failures.First()
	}
	if f.time == f.steps {
		return ErrFinished
	}
	if f.tree != nil {
		if err := f.tree.fits(len(f.ancestors)); err != nil {
			return err
		}
	}
	if f.lacksCache {
		f.refillCache()
	}
	resampled, err := f.resample()
	if err != nil {
		return err
	}
	f.states, f.previous = f.previous, f.states
	f.logWeights, f.carried = f.carried, f.logWeights
	f.inherits, f.carries = resampled > 0, f.time > 0 && resampled < len(f.chains)
	if f.spread != nil {
		f.spread.propagate()
		f.settle(f.carries)
	} else if f.propagate(&f.worker, 0, len(f.logWeights)) {
		f.settle(f.carries)
	} else {
		f.account()
	}
	if f.tree != nil {
		f.tree.grow(f.states, f.ancestors, f.inherits)
	}
	f.time++
	if f.failures.Count() == len(f.chains) {
		return f.failures.First()
	}
	return nil
}

// propagate moves and weighs some of the particles, block by block. It says whether
// their weights must be set again, which between observations they need not.
func (f *Filter[S]) propagate(w *worker[S], start, end int) (changed bool) {
	changed = !f.carries || f.inherits || f.ahead != nil
	for from := start; from < end; from += f.block {
		to := min(from+f.block, end)
		var parents ssm.States[S]
		if f.inherits {
			w.mover.Inherit(f.previous, f.ancestors[from:to])
			parents = w.mover.Room.Slice(0, to-from)
		} else if f.time > 0 {
			parents = f.previous.Slice(from, to)
		}
		states, logs := f.states.Slice(from, to), f.logWeights[from:to]
		w.mover.SetParents(parents, 0)
		w.mover.Move(f.time, states, w.rng)
		w.mover.Weigh(f.time, states, logs)
		if f.carries {
			kernel.Map(kernel.OpAdd, logs, logs, f.carried[from:to])
		}
		if f.ahead != nil && f.inherits {
			f.undoLookAhead(from, to)
		}
		changed = changed || !kernel.SameBits(logs, f.carried[from:to])
	}
	return changed
}

// setWeights takes log weights, and says whether every chain's can be used.
func (f *Filter[S]) setWeights(logs []float64) bool {
	if f.spread != nil {
		return f.spread.set(logs)
	}
	return f.weights.Set(logs)
}

// totals writes the logarithm of the sum of each chain's weights, and their ESS.
func (f *Filter[S]) totals(logSums, ess *[mostLanes]float64) {
	if f.spread != nil {
		logSums[0], ess[0] = f.spread.parts.LogSum(), f.spread.parts.ESS()
		return
	}
	f.weights.ESS(ess[:])
	for lane := range f.chains {
		logSums[lane] = f.weights.LogSum(lane)
	}
}

// settle normalises the new weights, and brings each chain's figures up to date.
func (f *Filter[S]) settle(carries bool) {
	if !f.setWeights(f.logWeights) {
		f.noteFailures(carries)
	}
	f.account()
}

func (f *Filter[S]) account() {
	var logSums, ess [mostLanes]float64
	f.totals(&logSums, &ess)
	for lane := range f.chains {
		c := &f.chains[lane]
		if f.time == 0 || c.Resampled {
			c.logSum = f.logEqual - c.logAhead
		}
		c.LogIncrement, c.logSum, c.ESS = logSums[lane]-c.logSum, logSums[lane], ess[lane]
		switch f.failures.Cause(lane) {
		case ssm.ErrZeroWeights:
			c.LogIncrement, c.ESS = math.Inf(-1), 0
		case ssm.ErrNotANumber:
			c.LogIncrement, c.ESS = math.NaN(), math.NaN()
		}
		c.logLikelihood += c.LogIncrement
	}
}

func (f *Filter[S]) noteFailures(carries bool) {
	var earlier []float64
	if carries {
		earlier = f.carried
	}
	for lane, c := range f.chains {
		if f.spread == nil && !f.weights.Broken(lane) {
			continue
		}
		if particle, cause := propagate.Diagnose(f.logWeights, earlier, lane, len(f.chains)); cause != nil {
			parent := particle
			if c.Resampled {
				parent = f.ancestors[particle]
			}
			f.failures.Note(f.time, lane, cause, f.previous, parent, f.states, particle)
			propagate.Level(f.logWeights, lane, len(f.chains))
		}
	}
	f.setWeights(f.logWeights)
}
