package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

type simulateCommand struct {
	modelFlags
	covariateFlags
	Groups     count `placeholder:"G" group:"Model and data" help:"Without --covariates, the number of a panel's groups."`
	Steps      count `placeholder:"T" group:"Length" help:"The number of rows, in each group of a panel. By default the rows of --covariates."`
	Replicates count `placeholder:"R" group:"Length" help:"Write this many data sets, with columns for the replicate and its parameters."`
	shardFlags
	serialFlags
}

func (*simulateCommand) Help() string {
	return `Parameters that are not set are drawn from their priors, so --replicates gives a prior predictive check.

Examples:

	mote simulate nile.mote --steps 100 --set sx=38 --set sy=123 > simulated.csv
	mote simulate nile.mote --steps 100 --replicates 50 > prior.csv`
}

// A simulation draws one data set after another.
type simulation struct {
	*problem
	batch simulator
	path  ssm.States[float64]
}

type simulator interface {
	ssm.Simulator[float64]
	ssm.Measurer[float64]
	compile.Simulated
}

func (c *simulateCommand) Run(e *env) error {
	p, err := c.loadModel(scoringFlags{})
	if err != nil {
		return err
	}
	if err := p.loadCovariates(c.covariateFlags, int(c.Steps), int(c.Groups)); err != nil {
		return err
	}
	model, err := p.compile(compile.Bootstrap)
	if err != nil {
		return err
	}
	s, seed := &simulation{p, model.Batch(1).(simulator), ssm.NewStates[float64](model.Shape().Columns, model.Steps())}, c.seed()
	from, to, err := c.Shard.replicates(c.seedFlags, c.Replicates)
	if err != nil {
		return err
	}
	e.note(p.notes()...)
	if c.Seed == nil {
		e.note(fmt.Sprintf("the seed is %d", seed))
	}
	e.progress.starts("simulate")
	tell := summary.Progress(e.progress.tell)
	if e.stdout.shares != nil { // the line would land among the rows
		e.progress.hide()
		tell = nil
	}
	w, rng := table.NewWriter(e.stdout), random.New(seed)
	for replicate := from; replicate < to; replicate++ {
		tell.Tell("data sets", replicate-from, to-from)
		rng.Reset(random.Key{Seed: seed, Chain: uint64(replicate)})
		if err := cmp.Or(e.ctx.Err(), s.batch.Simulate(s.path, rng)); err != nil {
			return cmp.Or(w.Flush(), locate(err, p.times))
		}
		if err := s.write(w, replicate, c.Replicates != 0); err != nil {
			return err
		}
	}
	for _, d := range s.parameters() {
		if c.Replicates == 0 && !d.Own {
			e.note(fmt.Sprintf("%s = %v was drawn from its prior", d.Name, d.values[0]))
		}
	}
	return w.Flush()
}

// A drawn is a parameter that was drawn from its prior.
type drawn struct {
	ir.Parameter
	// values has one for each group if the parameter is Own, and NaN where it was set.
	values []float64
}

func (s *simulation) parameters() (all []drawn) {
	places := map[string]int{}
	for k, parameter := range s.model.Unknowns(s.data) {
		places[parameter.Name] = k
	}
	value := func(name string) float64 {
		if k, ok := places[name]; ok {
			return s.batch.Parameters()[k]
		}
		return math.NaN()
	}
	for _, parameter := range s.model.Parameters {
		d := drawn{Parameter: parameter}
		if !parameter.Own {
			d.values = []float64{value(parameter.Name)}
		}
		for g := 0; parameter.Own && g < len(s.data.Groups); g++ {
			d.values = append(d.values, value(ir.OwnName(parameter.Name, s.data.Groups[g].Name)))
		}
		if !parameter.Hidden {
			all = append(all, d)
		}
	}
	return all
}

// columns returns the observations, the states and the covariates, so that the
// output can be read back as data.
func (s *simulation) columns() (names []string, columns [][]float64) {
	var covariateNames []string
	var covariates [][]float64
	for k, column := range s.model.Given() {
		if column.Observed {
			names, columns = append(names, column.Name), append(columns, s.batch.Data(k))
		} else {
			covariateNames, covariates = append(covariateNames, column.Name), append(covariates, s.data.Columns[k])
		}
	}
	return slices.Concat(names, s.batch.Names(), covariateNames), slices.Concat(columns, s.batch.MeasurePath(s.path), covariates)
}

// keepsTimes says whether the rows are labelled by their times, in place of t.
func (s *simulation) keepsTimes() bool {
	return s.model.Timed() || s.model.Group != "" && s.times.Labels != nil
}

// header returns the names that go before the others: the replicate, the group and the time.
func (s *simulation) header(labelled bool, others []string) (names []string) {
	if labelled {
		names = append(names, "replicate")
	}
	if s.model.Group != "" {
		names = append(names, s.model.Group)
	}
	if name := s.times.Name; s.keepsTimes() && !slices.Contains(others, name) {
		return append(names, name)
	}
	return append(names, "t")
}

// write writes the rows of the last data set, with each group's own parameters.
// If labelled, they also hold its number and the shared parameters.
func (s *simulation) write(w *table.Writer, replicate int, labelled bool) error {
	names, columns := s.columns()
	parameters := slices.DeleteFunc(s.parameters(), func(d drawn) bool { return !labelled && !d.Own })
	for _, d := range parameters {
		names = append(names, d.Name)
	}
	if replicate == 0 {
		w.Header(slices.Concat(s.header(labelled, names), names)...)
	}
	timed := s.keepsTimes()
	for g, group := range s.data.Series() {
		for t := group.From; t < group.To; t++ {
			if s.data.Between(t) {
				continue
			}
			if labelled {
				w.Int(replicate + 1)
			}
			if s.model.Group != "" {
				w.Text(group.Name)
			}
			if timed {
				w.Text(s.times.Labels[t])
			} else {
				w.Int(t - group.From + 1)
			}
			for _, column := range columns {
				w.Float(column[t])
			}
			for _, d := range parameters {
				w.Float(d.values[min(g, len(d.values)-1)])
			}
			if err := w.EndRow(); err != nil {
				return err
			}
		}
	}
	return nil
}
