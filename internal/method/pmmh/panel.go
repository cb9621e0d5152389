package pmmh

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/panel"
	"github.com/mote/mote/internal/method/maximum"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// sweeps is the number of proposals for each group's own parameters in an iteration.
const sweeps = 6

// ByGroup returns PMMH within Gibbs for a panel, whose chains start where iterated filtering leaves them.
//
// Each group holds one small filter's estimate, and accepts its own proposals. Shared parameters that only priors
// read need no filter. The rest are judged by all groups at once, whose noises add up, so for that move each group
// has several filters and takes their mean. Under the target of such means, one filter that is chosen in proportion
// to its estimate has the target of single filters, and the others are fresh. So the chain may pass between the two.
func ByGroup[S any](l *ledger.Ledger, model ssm.Bayesian[S], options Options, threads int) (chains.Method, error) {
	measurer, err := ssm.MeasurerOf(model.Shape(), model.Batch(1))
	if err != nil {
		return chains.Method{}, err
	}
	p, err := maximum.New(model, maximum.Options{Rough: true, Starts: 2, Init: options.Init})
	if err != nil {
		return chains.Method{}, err
	}
	starts, err := p.Approach(l)
	if err != nil {
		return chains.Method{}, err
	}
	d := &panelDesign[S]{model: model, members: panel.Of(model), options: options, starts: starts, threads: threads}
	d.sortRows(p.Dimension)
	widest := len(d.judged)
	for _, member := range d.members {
		widest = max(widest, len(d.ownRows(member))/2)
	}
	return chains.Method{
		Parameters: p.Names, States: measurer.Names(), Steps: model.Steps(), Warmup: move.MetropolisWarmup(widest, options.Chains) * 2 / 3,
		Costly: true,
		Bytes: func(lanes int) float64 {
			return Bytes(model, smc.Options{Particles: cmp.Or(options.Filter.Particles, firstParticles), Lanes: lanes})
		},
		New: d.newSampler,
	}, nil
}

type panelDesign[S any] struct {
	model   ssm.Bayesian[S]
	members []panel.Member[S]
	options Options
	starts  []maximum.Start
	threads int
	// The shared rows are judged by filters, or else hyper: only priors read them.
	judged, hyper []int
}

func (d *panelDesign[S]) sortRows(dimension int) {
	members, read := make([]int, dimension), make([]bool, dimension)
	for _, member := range d.members {
		for k, row := range member.Rows {
			members[row], read[row] = members[row]+1, read[row] || member.Read[k]
		}
	}
	for row, count := range members {
		if count > 1 && read[row] {
			d.judged = append(d.judged, row)
		} else if count > 1 {
			d.hyper = append(d.hyper, row)
		}
	}
}

func (d *panelDesign[S]) ownRows(member panel.Member[S]) []int {
	return slices.DeleteFunc(slices.Clone(member.Rows), func(row int) bool { return row < len(d.judged)+len(d.hyper) })
}

// filters is the number that each group has for a move of the shared parameters.
func (d *panelDesign[S]) filters() int { return min(max(len(d.members)/2, 3), 8) }

type panelSampler[S any] struct {
	*panelDesign[S]
	groups                 []*group[S]
	judgedMove, hyperMove  block
	prior                  ssm.Prior
	batch                  ssm.Batch[S]
	measurer               ssm.Measurer[S]
	path                   ssm.States[S]
	lanes, adapting        int
	rng                    *random.Stream
	x, tried, values, show []float64
	logPrior               []float64
}

func (d *panelDesign[S]) newSampler(lanes, warmup int) (_ chains.Sampler, err error) {
	prior := d.model.Prior(lanes)
	table := func(rows int) []float64 { return bylane.Table(rows, lanes) }
	s := &panelSampler[S]{
		panelDesign: d, prior: prior, batch: d.model.Batch(lanes), lanes: lanes, adapting: warmup - warmup/8,
		path: ssm.NewStates[S](d.model.Shape().Columns, d.model.Steps()*lanes), rng: random.NewLanes(lanes, random.Key{}),
		x: table(prior.Dimension()), tried: table(prior.Dimension()), values: table(prior.Dimension()),
		show: table(len(prior.Names())), logPrior: table(1),
	}
	noisy := move.MetropolisOptions{Jumps: true, Noisy: true}
	s.judgedMove = newBlock(judgedTarget[S]{s}, d.judged, lanes, s.adapting, noisy)
	s.hyperMove = newBlock(hyperTarget[S]{s}, d.hyper, lanes, sweeps*s.adapting, move.MetropolisOptions{Repeats: 3 * len(d.hyper)})
	filter, from := d.options.Filter, 0
	filter.Lanes, filter.Particles = lanes, cmp.Or(filter.Particles, firstParticles)
	for _, member := range d.members {
		to, rows := from+member.Model.Steps()*lanes, len(member.Rows)
		g := &group[S]{
			Member: member, prior: member.Model.Prior(lanes), lanes: lanes, whole: s.x, path: s.path.Slice(from, to),
			held: table(1), chosen: table(1), fresh: table(1), sums: table(1), logPrior: table(1),
			free: table(rows), values: table(rows), current: table(rows),
			rng: random.NewLanes(lanes, random.Key{}), choices: random.NewLanes(lanes, random.Key{}),
		}
		if g.estimator, err = newEstimatorAmong(member.Model, filter, len(d.members)); err != nil {
			return nil, err
		}
		g.own = newBlock(g, d.ownRows(member), lanes, sweeps*s.adapting, noisy)
		s.groups, from = append(s.groups, g), to
	}
	s.measurer, err = ssm.MeasurerOf(d.model.Shape(), s.batch)
	return s, err
}

func (s *panelSampler[S]) blocks() []block {
	blocks := []block{s.judgedMove, s.hyperMove}
	for _, g := range s.groups {
		blocks = append(blocks, g.own)
	}
	return slices.DeleteFunc(blocks, func(b block) bool { return b.State == nil })
}

func (s *panelSampler[S]) each(task func(g *group[S])) {
	_ = parallel.Each(s.threads, len(s.groups), func(_, k int) error {
		task(s.groups[k])
		return nil
	})
}

// iterate gives everything its random numbers, and returns the first failure among some steps.
func (s *panelSampler[S]) iterate(ctx context.Context, key random.Key, steps func()) (err error) {
	s.rng.Reset(key)
	for index, g := range s.groups {
		g.begin(ctx, key, index)
	}
	steps()
	for _, g := range s.groups {
		err = cmp.Or(err, g.err)
	}
	return err
}

func (s *panelSampler[S]) Start(ctx context.Context, key random.Key) error {
	const mostTries, triesToGrow = 60, 3
	sds, stranded := bylane.Table(len(s.x)/s.lanes, s.lanes), func(held float64) bool { return !possible(held) }
	err := s.iterate(ctx, key, func() {
		for k, z := range s.rng.Normals(len(s.x)) {
			start := s.starts[(int(key.Chain)+k%s.lanes)%len(s.starts)]
			sds[k] = start.SDs[k/s.lanes]
			s.x[k] = start.X[k/s.lanes] + sds[k]*z/2
		}
		s.each(func(g *group[S]) {
			kernel.Fill(g.held, math.Inf(-1))
			for try := 1; try <= mostTries && g.err == nil && slices.ContainsFunc(g.held, stranded); try++ {
				if g.renew(); try%triesToGrow == 0 {
					s.resize(g, 2)
				}
			}
			if lane := slices.IndexFunc(g.held, stranded); lane >= 0 && g.err == nil {
				g.err = fmt.Errorf("a chain could not start: %w", g.failure(lane))
			}
		})
	})
	for _, b := range s.blocks() {
		bylane.Gather(b.Current.X, sds, b.rows, s.lanes)
		b.mover.Guess(b.Current.X)
	}
	return err
}

// resize multiplies a group's particles, unless they were given.
func (s *panelSampler[S]) resize(g *group[S], factor float64) {
	if s.options.Filter.Particles == 0 {
		most := min(mostParticles, max(mostWork/g.Model.Steps(), firstParticles))
		particles := min(max(int(math.Ceil(factor*float64(g.estimator.options.Particles))), fewestParticles), most)
		g.err = cmp.Or(g.err, g.estimator.resize(particles))
	}
}

// Warm tunes the particles at iterations that are powers of two. The means of all groups' filters are to have about the ideal variance together.
func (s *panelSampler[S]) Warm(ctx context.Context, key random.Key) error {
	iteration := int(key.Block)
	wanted := move.IdealVariance
	if s.judged != nil {
		wanted = min(wanted, 1.5*float64(s.filters())/float64(len(s.groups)))
	}
	return s.iterate(ctx, key, func() {
		if iteration > 1 && iteration < s.adapting && bits.OnesCount(uint(iteration)) == 1 {
			s.each(func(g *group[S]) {
				g.extend(s.filters())
				s.resize(g, min(max(g.noise.Variance()/wanted, 0.25), 4))
				g.noise = move.Noise{}
				g.renew()
			})
		}
		s.update(true)
	})
}

func (s *panelSampler[S]) Draw(ctx context.Context, key random.Key) error {
	return s.iterate(ctx, key, func() { s.update(false) })
}

func (s *panelSampler[S]) update(warms bool) {
	for range sweeps {
		if s.hyper != nil {
			s.prior.Constrain(s.values, s.hyperMove.Current.LogDensity, s.x)
			s.hyperMove.move(s.x, s.rng, warms)
		}
		s.each(func(g *group[S]) { g.moveOwn(warms) })
	}
	if s.judged != nil {
		s.each(func(g *group[S]) { g.extend(s.filters()) })
		s.total(s.x, s.judgedMove.Current.LogDensity)
		s.judgedMove.move(s.x, s.rng, warms)
	}
}

// total writes the log prior at a table of the whole, plus the groups' sums.
func (s *panelSampler[S]) total(whole, logDensity []float64) {
	s.prior.Constrain(s.values, logDensity, whole)
	for _, g := range s.groups {
		floats.Add(logDensity, g.sums)
	}
}

// try returns where the chains are, with other values in some rows.
func (s *panelSampler[S]) try(x []float64, rows []int) []float64 {
	copy(s.tried, s.x)
	bylane.Scatter(s.tried, x, rows, s.lanes)
	return s.tried
}

type (
	hyperTarget[S any]  struct{ s *panelSampler[S] }
	judgedTarget[S any] struct{ s *panelSampler[S] }
)

func (t hyperTarget[S]) Evaluate(x, logDensity, _ []float64) {
	t.s.prior.Constrain(t.s.values, logDensity, t.s.try(x, t.s.hyper))
}

func (t judgedTarget[S]) Evaluate(x, logDensity, _ []float64) {
	tried := t.s.try(x, t.s.judged)
	t.s.each(func(g *group[S]) { g.propose(tried, t.s.filters()) })
	t.s.total(tried, logDensity)
}

func (t judgedTarget[S]) Accept(lane int) {
	for _, g := range t.s.groups {
		g.keep(lane)
	}
}

func (s *panelSampler[S]) Parameters() []float64 {
	s.prior.Constrain(s.values, s.logPrior, s.x)
	s.prior.Report(s.show, s.values)
	return s.show
}

func (s *panelSampler[S]) Path() [][]float64 {
	s.prior.Constrain(s.values, s.logPrior, s.x)
	initial.SetParameters(s.batch, s.values)
	return s.measurer.MeasurePath(s.path)
}

// Tallies implements move.Tallier, for all the blocks together.
func (s *panelSampler[S]) Tallies() []move.Tally {
	tallies := make([]move.Tally, s.lanes)
	for _, b := range s.blocks() {
		for lane, tally := range b.Tallies {
			tallies[lane] = move.Total(tallies[lane], tally)
		}
	}
	return tallies
}

func (s *panelSampler[S]) saver() chains.Saver {
	tables := chains.Tables[float64]{Lanes: s.lanes, All: [][]float64{s.x}}
	for _, g := range s.groups {
		tables.All = append(tables.All, g.held)
	}
	savers := move.Savers{tables, chains.PathTables(s.path, s.model.Shape().Columns, s.lanes)}
	for _, b := range s.blocks() {
		savers = append(savers, b.State, b.mover)
	}
	return savers
}

func (s *panelSampler[S]) Save(group int, to *gob.Encoder) error {
	err := s.saver().Save(group, to)
	for _, g := range s.groups {
		err = cmp.Or(err, to.Encode(g.estimator.options.Particles), to.Encode(g.noise))
	}
	return err
}

func (s *panelSampler[S]) Load(group int, from *gob.Decoder) error {
	err := s.saver().Load(group, from)
	for _, g := range s.groups {
		var particles int
		if err = cmp.Or(err, from.Decode(&particles), from.Decode(&g.noise)); err == nil {
			err = g.estimator.resize(particles)
		}
	}
	return err
}

// ParticlesByGroup returns the fewest and the most particles of any group in a run of ByGroup[S].
func ParticlesByGroup[S any](result *chains.Result) (fewest, most int) {
	fewest = math.MaxInt
	for _, sampler := range result.Samplers {
		for _, g := range sampler.(*panelSampler[S]).groups {
			fewest, most = min(fewest, g.estimator.options.Particles), max(most, g.estimator.options.Particles)
		}
	}
	return fewest, most
}
