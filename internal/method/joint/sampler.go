package joint

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
)

// Options configure Tune.
type Options struct {
	sampling.Options
	Init map[string]float64
	// Insists says to go on whatever the pilot's doubts, as there is no other method to try.
	Insists bool
	// OnlyPlain says to fail if the parameters have several peaks or an arm, as the next method then does better.
	OnlyPlain bool
	// Survey has the modes in which the chains of a switching model start, as the pilot cannot search for those.
	Survey *modes.Survey
}

// A Design is what the pilot found, which all of a run's groups share.
type Design struct {
	*whiten.Posterior
	// Steps is the mean number of leapfrog steps, or 0 if the move takes no gradient.
	Steps float64
	// Survey is nil unless the parameters have several peaks.
	Survey *modes.Survey

	model         ssm.Bayesian[float64]
	states        []string
	approximation approximation
	coordinates   whiten.Coordinates
	path          whiten.Path
	folded        bool
	timetable     *timetable
	pathModes     pathModes
	// saved is the pilot's last state.
	saved []byte
}

// Tune runs the pilot. Unless it insists, it fails wherever another method may be the safer choice.
func Tune[S any](ctx context.Context, given ssm.Bayesian[S], posterior *whiten.Posterior, options Options) (*Design, error) {
	model, plain := any(given).(ssm.Bayesian[float64])
	if !plain {
		return nil, errors.New("the states are not plain numbers")
	}
	measurer, err := ssm.MeasurerOf(model.Shape(), model.Batch(1))
	if err != nil {
		return nil, err
	}
	// What the run will keep is known already, and no pilot is spent on one that cannot be held.
	kept := chains.Method{Parameters: model.Prior(1).Names(), States: measurer.Names(), Steps: model.Steps()}
	if err := kept.Fits(options.Options, options.Draws); err != nil {
		return nil, err
	}
	p := newPilot(ctx, posterior, model.Prior(Lanes), options)
	tuned, err := p.run(options)
	if err != nil {
		return nil, err
	}
	d := &Design{
		Posterior: posterior, Survey: p.survey, model: model, states: measurer.Names(),
		approximation: p.approximation, coordinates: p.coordinates, path: p.path, folded: p.folded(),
		timetable: p.timetable, pathModes: p.pathModes,
	}
	if h, ok := tuned.(*hamiltonian); ok {
		_, d.Steps = h.Tuning(0)
	}
	var saved bytes.Buffer
	err = (&sampler{group: p.group, mover: tuned}).Save(0, gob.NewEncoder(&saved))
	d.saved = saved.Bytes()
	return d, err
}

// Method returns what the runner needs. Its warm-up only parts the groups, which all begin where the pilot ended.
func (d *Design) Method() chains.Method {
	warmup := 8
	if d.Steps == 0 {
		warmup = 24
	}
	if d.jumps() {
		warmup = 48
	}
	if d.timetable != nil {
		warmup = 96
	}
	return chains.Method{
		Parameters: d.model.Prior(1).Names(), States: d.states, Steps: d.model.Steps(), Warmup: warmup,
		Bytes: func(int) float64 { return d.Bytes(d.Steps > 0) }, New: d.newSampler,
		Unseen: d.pathModes.unseen(),
	}
}

// A sampler always runs a whole group. If it is asked for one chain, it shows the first.
type sampler struct {
	*group
	mover
	design *Design
	lanes  int
	rng    *random.Stream

	batch                      ssm.Batch[float64]
	measurer                   ssm.Measurer[float64]
	states                     ssm.States[float64]
	values, logPrior, reported []float64
}

func (d *Design) newSampler(lanes, _ int) (_ chains.Sampler, err error) {
	g := newGroup(d.Posterior, d.model.Prior(Lanes), d.New())
	g.approximate(d.approximation)
	g.recentre(d.coordinates)
	s := &sampler{
		group: g, design: d, lanes: lanes, rng: random.NewLanes(Lanes, random.Key{}), batch: d.model.Batch(Lanes),
		states: ssm.NewStates[float64](d.model.Shape().Columns, d.model.Steps()*Lanes),
		values: bylane.Table(d.Parameters, Lanes), logPrior: bylane.Table(1, Lanes), reported: bylane.Table(len(g.prior.Names()), Lanes),
	}
	if g.timetable = d.timetable; g.holdsPath() {
		g.path = clone(d.path)
	}
	switch {
	case d.Steps > 0:
		h := newHamiltonian(g)
		s.mover = d.withJumps(h, h.State)
	case d.Switches:
		s.mover = newSweeper(g)
	default:
		m := newProposals(g)
		s.mover = d.withJumps(m, m.State)
	}
	s.measurer, err = ssm.MeasurerOf(d.model.Shape(), s.batch)
	return s, err
}

func (s *sampler) Start(_ context.Context, key random.Key) error {
	err := s.Load(0, gob.NewDecoder(bytes.NewReader(s.design.saved)))
	if s.lanes == 1 {
		s.follow(0, int(key.Chain%Lanes))
		s.refresh()
	}
	if j, ok := s.mover.(jumping); ok && err == nil {
		s.rng.Reset(key)
		j.mover.Draw(s.rng) // which gives a move with no gradient its random numbers
		j.jumps.Scatter(s.design.Survey.Heavy(), s.rng)
	}
	return err
}

func (s *sampler) Warm(ctx context.Context, key random.Key) error {
	err := s.Draw(ctx, key)
	clear(s.mover.Tallies())
	return err
}

func (s *sampler) Draw(_ context.Context, key random.Key) error {
	s.rng.Reset(key)
	s.mover.Draw(s.rng)
	s.prior.Constrain(s.values, s.logPrior, s.density.Free(s.x))
	return nil
}

func (s *sampler) Parameters() []float64 {
	s.prior.Report(s.reported, s.values)
	return s.shown(s.reported)
}

func (s *sampler) Path() [][]float64 {
	s.density.Complete(s.states, s.x, s.path, s.rng)
	s.batch.(ssm.Parametric).SetParameters(s.values)
	var columns [][]float64
	for _, column := range s.measurer.MeasurePath(s.states) {
		columns = append(columns, s.shown(column))
	}
	return columns
}

func (s *sampler) shown(table []float64) []float64 {
	if s.lanes == Lanes {
		return table
	}
	return bylane.Append(bylane.Table(len(table)/Lanes, 1)[:0], table, 0, Lanes)
}

func (s *sampler) Tallies() []move.Tally { return s.mover.Tallies()[:s.lanes] }

func (s *sampler) saver() chains.Saver {
	tables := [][]float64{s.x}
	if s.holdsPath() {
		tables = append(tables, s.path...)
	}
	return move.Savers{chains.Tables[float64]{Lanes: Lanes, All: tables}, s.mover}
}

func (s *sampler) Save(group int, to *gob.Encoder) error { return s.saver().Save(group, to) }

func (s *sampler) Load(group int, from *gob.Decoder) error {
	err := s.saver().Load(group, from)
	s.refresh()
	return err
}
