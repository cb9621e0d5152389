package pmmh

import (
	"context"
	"math"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// A spread is the marginal.Filter that runs each chain's filter by itself, on some threads.
// Large filters fill the lanes with their own particles, so they gain nothing by running in step.
type spread[S any] struct {
	workers        []*estimator[S]
	batch          ssm.Batch[S]
	measurer       ssm.Measurer[S]
	path, proposed ssm.States[S]
	columns        int
	failures       []error
}

// newWorkers returns a filter of one lane for each thread. Spreads that never run at once may share them.
func newWorkers[S any](model ssm.Model[S], options smc.Options, threads int) (workers []*estimator[S], err error) {
	workers = make([]*estimator[S], threads)
	for k := 0; k < threads && err == nil; k++ {
		workers[k], err = newEstimator(model, options)
	}
	return workers, err
}

func newSpread[S any](model ssm.Model[S], workers []*estimator[S], lanes int) (_ *spread[S], err error) {
	columns, length := model.Shape().Columns, model.Steps()*lanes
	s := &spread[S]{
		workers: workers, batch: model.Batch(lanes), columns: columns, failures: make([]error, lanes),
		path: ssm.NewStates[S](columns, length), proposed: ssm.NewStates[S](columns, length),
	}
	s.measurer, err = ssm.MeasurerOf(model.Shape(), s.batch)
	return s, err
}

func (s *spread[S]) Evaluate(ctx context.Context, out, values []float64, key random.Key) error {
	lanes := len(s.failures)
	return parallel.Each(len(s.workers), lanes, func(worker, lane int) error {
		e, own := s.workers[worker], key
		own.Chain = own.Chain*Row + uint64(lane)
		if err := e.Evaluate(ctx, out[lane:lane+1], bylane.Append(nil, values, lane, lanes), own); err != nil {
			return err
		}
		if s.failures[lane] = e.Err(0); out[lane] > math.Inf(-1) {
			e.Accept(0)
			for c := range s.columns {
				bylane.Set(s.proposed.Column(c), lane, lanes, e.path.Column(c))
			}
		}
		return nil
	})
}

func (s *spread[S]) Err(lane int) error { return s.failures[lane] }

func (s *spread[S]) Accept(lane int) {
	copyPath(s.path.From(lane), len(s.failures), s.proposed.From(lane), len(s.failures), s.columns)
}

func (s *spread[S]) Paths(values []float64, _ random.Key) [][]float64 {
	initial.SetParameters(s.batch, values)
	return s.measurer.MeasurePath(s.path)
}

// copyPath copies the path of the chain that one table begins with to that of another. Each has its number of lanes.
func copyPath[S any](to ssm.States[S], toLanes int, from ssm.States[S], fromLanes, columns int) {
	for t := 0; t*fromLanes < from.Len() && columns > 0; t++ {
		to.Copy(t*toLanes, from, t*fromLanes, columns)
	}
}
