package smc

import (
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// leastInParts is the size from which a single chain is cut into parts.
const leastInParts = 4 * resample.PartSize

// A spread shares one large population between threads. The parts are the same
// for any number of them, and each draws from a stream of its own.
type spread[S any] struct {
	filter  *Filter[S]
	parts   *resample.Parts
	team    *parallel.Team
	workers []worker[S]
	rooms   []resample.Room
	// key names the streams of the round in hand, but for the part.
	key random.Key
	// logs are the log weights that the parts hold. fresh says that they have just
	// taken the new ones, and whole that the filter's own weights have them too.
	logs         []float64
	fresh, whole bool
	visit        func(Part)
	// The rounds are bound once, as a method value allocates.
	setPart, propagatePart, stratifyPart, resamplePart, lookPart, visitPart func(worker, part int)
}

func newSpread[S any](f *Filter[S], model ssm.Model[S]) *spread[S] {
	s := &spread[S]{filter: f, parts: resample.NewParts(f.options.Particles)}
	const leastPartsEach = 2
	s.workers = []worker[S]{{mover: f.mover, rng: random.New(0)}}
	for !ssm.HasOneBatch(model) && len(s.workers) < min(f.options.Threads, s.parts.Count()/leastPartsEach) {
		s.workers = append(s.workers, worker[S]{mover: propagate.NewMover(f.shape, model.Batch(1), blockSize), rng: random.New(0)})
	}
	s.team, s.rooms = parallel.NewTeam(len(s.workers)), make([]resample.Room, len(s.workers))
	s.bindRounds()
	return s
}

func (s *spread[S]) bindRounds() {
	f := s.filter
	s.setPart = func(_, part int) { s.parts.Set(part, s.logs) }
	s.propagatePart = func(worker, part int) {
		w, from, to := s.begin(worker, part)
		if f.propagate(w, from, to) {
			s.parts.Set(part, f.logWeights)
		}
	}
	s.stratifyPart = func(worker, part int) {
		w, from, to := s.begin(worker, part)
		copy(s.parts.Uniforms()[from:to], w.rng.Uniforms(resample.PartSize))
	}
	s.resamplePart = func(worker, part int) {
		w, _, _ := s.begin(worker, part)
		s.parts.Resample(part, f.ancestors, &s.rooms[worker], w.rng)
	}
	s.lookPart = func(worker, part int) { f.guess(s.begin(worker, part)) }
	s.visitPart = func(worker, part int) {
		w, from, to := s.begin(worker, part)
		shown := Part{Index: part, Thread: worker, Values: f.measure(w, from, to)}
		shown.Weights, shown.Sum, shown.Share = s.parts.Weights(part)
		s.visit(shown)
	}
}

// begin gives a worker the stream of a part.
func (s *spread[S]) begin(worker, part int) (w *worker[S], from, to int) {
	w, key := &s.workers[worker], s.key
	key.Part = uint64(part)
	w.rng.Reset(key)
	from, to = s.parts.Range(part)
	return w, from, to
}

func (s *spread[S]) each(round func(worker, part int)) { s.team.Each(s.parts.Count(), round) }

// eachDrawing is each with new streams, named by draws from the filter's own.
func (s *spread[S]) eachDrawing(round func(worker, part int)) {
	rng := s.filter.rng
	s.key = random.Key{Seed: rng.Uint64(), Purpose: rng.Uint64(), Block: uint64(s.filter.time)}
	s.each(round)
}

// propagate also sets each part's weights, while they are in the cache.
func (s *spread[S]) propagate() {
	s.eachDrawing(s.propagatePart)
	s.fresh = true
}

func (s *spread[S]) set(logs []float64) bool {
	if s.logs = logs; !s.fresh {
		s.each(s.setPart)
	}
	s.fresh, s.whole = false, false
	return s.parts.Join()
}

func (s *spread[S]) resample() {
	scheme := resample.Scheme(s.filter.options.Resampling)
	if scheme == resample.Stratified {
		s.parts.Uniforms() // which is made on first use
		s.eachDrawing(s.stratifyPart)
	}
	s.parts.Plan(scheme, s.filter.rng)
	s.eachDrawing(s.resamplePart)
}

// dismiss leaves all the work to the first worker.
func (s *spread[S]) dismiss() {
	if len(s.workers) > 1 {
		s.workers, s.team = s.workers[:1], parallel.NewTeam(1)
	}
}

// whole returns the weights as one table, which a filter in parts seldom needs.
func (f *Filter[S]) whole() *resample.Weights {
	if s := f.spread; s != nil && !s.whole && s.logs != nil {
		f.weights.Set(s.logs)
		s.whole = true
	}
	return f.weights
}
