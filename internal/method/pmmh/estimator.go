package pmmh

import (
	"context"
	"encoding/gob"
	"slices"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// mostFrameBytes bounds a copy of every time's particles, which is quicker to
// keep than the filter's pruned tree.
const mostFrameBytes = 128 << 20

// An estimator is the marginal.Filter of a particle filter. Each chain's path
// comes from the same run as its estimate, and is kept as long.
type estimator[S any] struct {
	*smc.Filter[S]
	model    ssm.Model[S]
	options  smc.Options
	measurer ssm.Measurer[S]
	path     ssm.States[S]
	columns  int

	// frames is nil if the filter keeps the paths.
	frames []frame[S]
	// room is the most bytes that they may take.
	room float64
	// keepFrame is the method value of keep, made once.
	keepFrame func() error
	// last holds each lane's choice among the final particles.
	last []int
	rng  *random.Stream
}

// A frame is one time's particles. Ancestors is empty unless they were resampled.
type frame[S any] struct {
	states    ssm.States[S]
	ancestors []int
}

func newEstimator[S any](model ssm.Model[S], options smc.Options) (*estimator[S], error) {
	return newEstimatorAmong(model, options, 1)
}

// newEstimatorAmong returns one of that many, which share mostFrameBytes.
func newEstimatorAmong[S any](model ssm.Model[S], options smc.Options, count int) (*estimator[S], error) {
	batch := model.Batch(options.Lanes)
	measurer, err := ssm.MeasurerOf(model.Shape(), batch)
	if err != nil {
		return nil, err
	}
	e := &estimator[S]{
		model: ssm.WithBatch(model, batch), options: options, measurer: measurer, columns: model.Shape().Columns,
		room: mostFrameBytes / float64(count),
		path: ssm.NewStates[S](model.Shape().Columns, model.Steps()*options.Lanes),
		last: kernel.Aligned[int](options.Lanes), rng: random.NewLanes(options.Lanes, random.Key{}),
	}
	e.keepFrame = e.keep
	return e, e.resize(options.Particles)
}

// NewFilter returns a filter that keeps its paths, for a sampler that makes its own proposals.
func NewFilter[S any](model ssm.Model[S], options smc.Options) (marginal.Filter, error) {
	return newEstimator(model, options)
}

// Save implements chains.Saver, for the paths.
func (e *estimator[S]) Save(group int, to *gob.Encoder) error {
	return chains.PathTables(e.path, e.columns, len(e.last)).Save(group, to)
}

// Load implements chains.Saver.
func (e *estimator[S]) Load(group int, from *gob.Decoder) error {
	return chains.PathTables(e.path, e.columns, len(e.last)).Load(group, from)
}

// Bytes returns about how much memory such a filter takes.
func Bytes[S any](model ssm.Model[S], options smc.Options) float64 {
	return smc.Bytes(model, options) + min(frameBytes(model, options.Particles, options.Lanes), mostFrameBytes)
}

func frameBytes[S any](model ssm.Model[S], particles, lanes int) float64 {
	return (propagate.Bytes[S](model.Shape().Columns) + 8) * float64(kernel.Padded(particles*lanes)) * float64(model.Steps())
}

func (e *estimator[S]) resize(particles int) error {
	options := e.options
	options.Particles = particles
	if frameBytes(e.model, particles, options.Lanes) > e.room {
		options.Keep = smc.Paths
	}
	filter, err := smc.NewFilter(e.model, options)
	if err != nil {
		return err
	}
	e.Filter, e.options.Particles, e.frames = filter, particles, nil
	if size := particles * options.Lanes; options.Keep == 0 {
		ancestors := make([]int, size*e.model.Steps())
		for t, states := range ssm.NewFrames[S](e.model.Steps(), e.columns, size) {
			e.frames = append(e.frames, frame[S]{states, ancestors[t*size:][:0:size]})
		}
	}
	return nil
}

func (e *estimator[S]) Evaluate(ctx context.Context, out, values []float64, key random.Key) error {
	if err := initial.Estimate(ctx, e.Filter, out, values, key, e.keepFrame); err != nil {
		return err
	}
	const apart = 1 << 40
	key.Part += apart
	e.rng.Reset(key)
	e.Draw(e.last, e.rng)
	return nil
}

func (e *estimator[S]) keep() error {
	if e.frames != nil {
		f := &e.frames[e.Time()-1]
		for c := range e.columns {
			copy(f.states.Column(c), e.States().Column(c))
		}
		f.ancestors = append(f.ancestors[:0], e.Ancestors()...)
	}
	return nil
}

func (e *estimator[S]) Accept(lane int) {
	if e.frames == nil {
		_ = e.TraceBack(e.path, e.last[lane:lane+1]) // it fails only if paths are not kept
		return
	}
	for c := range e.columns {
		out, position := e.path.Column(c), e.last[lane]
		for t, f := range slices.Backward(e.frames) {
			out[t*len(e.last)+lane] = f.states.Column(c)[position]
			if len(f.ancestors) > 0 {
				position = f.ancestors[position]
			}
		}
	}
}

func (e *estimator[S]) Paths(values []float64, _ random.Key) [][]float64 {
	initial.SetParameters(e.Batch(), values)
	return e.measurer.MeasurePath(e.path)
}
