package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

type simulateCommand struct {
	modelFlags
	covariateFlags
	Steps      count `placeholder:"T" group:"Length" help:"The number of time steps. By default the rows of --covariates."`
	Replicates count `placeholder:"R" group:"Length" help:"Write this many data sets, with columns for the replicate and its parameters."`
	runFlags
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
	p, err := c.loadModel()
	if err != nil {
		return err
	}
	if err := p.loadCovariates(c.covariateFlags, int(c.Steps)); err != nil {
		return err
	}
	model, err := p.compile(compile.Bootstrap)
	if err != nil {
		return err
	}
	s, seed := &simulation{p, model.Batch(1).(simulator), ssm.NewStates[float64](model.Shape().Columns, model.Steps())}, c.seed()
	e.note(p.notes()...)
	if c.Seed == nil {
		e.note(fmt.Sprintf("the seed is %d", seed))
	}
	w, rng := table.NewWriter(e.stdout), random.New(seed)
	for replicate := range max(int(c.Replicates), 1) {
		rng.Reset(random.Key{Seed: seed, Chain: uint64(replicate)})
		if err := cmp.Or(e.ctx.Err(), s.batch.Simulate(s.path, rng)); err != nil {
			return cmp.Or(w.Flush(), err)
		}
		if err := s.write(w, replicate, c.Replicates != 0); err != nil {
			return err
		}
	}
	if c.Replicates == 0 {
		for k, value := range s.parameters() {
			e.note(fmt.Sprintf("%s = %v was drawn from its prior", p.unknowns()[k], value))
		}
	}
	return w.Flush()
}

func (s *simulation) parameters() (values []float64) {
	for k, parameter := range s.model.Parameters {
		if !parameter.Hidden {
			values = append(values, s.batch.Parameters()[k])
		}
	}
	return values
}

// columns returns the observations, the states and the covariates, so that the
// output can be read back as data.
func (s *simulation) columns() (names []string, columns [][]float64) {
	var covariateNames []string
	var covariates [][]float64
	for k, column := range s.model.Columns {
		if column.Observed {
			names, columns = append(names, column.Name), append(columns, s.batch.Data(k))
		} else {
			covariateNames, covariates = append(covariateNames, column.Name), append(covariates, s.data.Columns[k])
		}
	}
	return slices.Concat(names, s.batch.Names(), covariateNames), slices.Concat(columns, s.batch.MeasurePath(s.path), covariates)
}

// write writes the last data set, if labelled with its number and its parameters.
func (s *simulation) write(w *table.Writer, replicate int, labelled bool) error {
	names, columns := s.columns()
	var parameters []float64
	if names = append([]string{"t"}, names...); labelled {
		names, parameters = slices.Concat([]string{"replicate"}, names, s.unknowns()), s.parameters()
	}
	if replicate == 0 {
		_ = w.Header(names...) // EndRow returns any error
	}
	for t := range s.data.Steps {
		if labelled {
			w.Int(replicate + 1)
		}
		w.Int(t + 1)
		for _, column := range columns {
			w.Float(column[t])
		}
		for _, value := range parameters {
			w.Float(value)
		}
		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return nil
}
