// Package simulate draws data sets from a model in the language: parameters from their
// priors or from a posterior, unless they were set, then states, then observations. It
// also draws the cells that a data set lacks.
package simulate

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/method/bank"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// A DataSet is one draw from a model. Its columns have a value for each of the model's Steps.
type DataSet struct {
	// Parameters are those that were drawn.
	Parameters []Parameter
	// States include the model's named functions of them. A value that does not exist is NaN.
	States, Observations []Column
	// Covariates and Times are the model's own, and must not be changed.
	Covariates []Column
	Times      []float64
	// Rows lists the steps that are rows of data: all, unless the model has a step statement.
	Rows []int
}

// A Column is a named series of values.
type Column struct {
	Name   string
	Values []float64
}

// A Parameter is a draw from a prior or a posterior.
type Parameter struct {
	Name string
	// Values has one element or, if ByGroup, one for each group of a panel: its draw, or the value that was set for it.
	Values  []float64
	ByGroup bool
}

// Data returns a copy of the rows, for [lang.Compile]. A panel also needs its Groups again.
func (d *DataSet) Data() lang.Data {
	columns := slices.Concat(d.Observations, d.Covariates)
	if d.Times != nil {
		columns = append(columns, Column{"time", d.Times})
	}
	data := lang.Data{}
	for _, column := range columns {
		values := make([]float64, len(d.Rows))
		for row, t := range d.Rows {
			values[row] = column.Values[t]
		}
		data[column.Name] = values
	}
	return data
}

// Run draws one data set, which is a Simulator's replicate 0. The model's own observations
// are not read, so it may have been compiled with Steps in their place.
func Run(model *lang.Model, seed uint64) (*DataSet, error) { return New(model, seed).Draw(0) }

// A Simulator draws many data sets in the memory of one. It serves one goroutine.
type Simulator struct {
	model *lang.Model
	seed  uint64
	rng   *random.Stream
	batch batch
	path  ssm.States[float64]
	rows  []int
	// shown holds what results would show of the parameters, and places where each name is in it.
	prior  ssm.Prior
	shown  []float64
	places map[string]int
	// posterior is nil unless the parameters come from its draws, each as SimulateAt takes it.
	posterior [][]float64
}

type batch interface {
	ssm.Simulator[float64]
	ssm.Measurer[float64]
	compile.Simulated
}

// New returns a simulator of the model.
func New(model *lang.Model, seed uint64) *Simulator {
	s := &Simulator{
		model: model, seed: seed, rng: random.New(seed), batch: model.Batch(1).(batch),
		path: ssm.NewStates[float64](model.Shape().Columns, model.Steps()), prior: model.Prior(1), places: map[string]int{},
	}
	s.rows = model.Rows()
	for k, name := range s.prior.Names() {
		s.places[name] = k
	}
	s.shown = make([]float64, len(s.prior.Names()))
	return s
}

// NewPredictive returns a simulator of the posterior predictive law: each data set takes its parameters from
// one of the Joint draws, and then has states and observations of its own. The model need not have the fit's rows.
func NewPredictive(model *lang.Model, posterior *summary.Posterior, seed uint64) (*Simulator, error) {
	s := New(model, seed)
	if len(posterior.Joint) == 0 {
		return nil, errors.New("the posterior has no joint draws")
	}
	places := map[string]int{}
	for _, unknown := range model.Unknowns() {
		if places[unknown.Shown()] = slices.Index(posterior.ParameterNames, unknown.Shown()); places[unknown.Shown()] < 0 {
			return nil, fmt.Errorf("the posterior has no draws of %s", unknown.Shown())
		}
	}
	valuesOf := model.ParametersFrom(1)
	for _, draw := range bank.Choose(posterior.Joint, len(posterior.Joint), seed) {
		s.posterior = append(s.posterior, valuesOf(func(name string, _ int) float64 { return draw.Parameters[places[name]] }))
	}
	return s, nil
}

// simulate returns the parameters at which it did.
func (s *Simulator) simulate(replicate int) ([]float64, error) {
	if s.posterior == nil {
		err := s.batch.Simulate(s.path, s.rng)
		return s.batch.Parameters(), err
	}
	values := s.posterior[replicate%len(s.posterior)]
	return values, s.batch.SimulateAt(values, s.path, s.rng)
}

// Draw returns a data set that depends only on the seed and the replicate's number, and
// lasts until the next call. If a value drawn is not finite, the error is an
// *ssm.SimulationFailure, and other replicates can still be drawn.
func (s *Simulator) Draw(replicate int) (*DataSet, error) {
	s.rng.Reset(random.Key{Seed: s.seed, Chain: uint64(replicate)})
	parameters, err := s.simulate(replicate)
	if err != nil {
		return nil, err
	}
	d := &DataSet{Parameters: s.parameters(parameters), Times: s.model.Times(), Rows: s.rows}
	names := s.batch.Names()
	for k, values := range s.batch.MeasurePath(s.path) {
		d.States = append(d.States, Column{names[k], values})
	}
	for k, column := range s.model.IR().Given() {
		if column.Observed {
			d.Observations = append(d.Observations, Column{column.Name, s.batch.Data(k)})
		} else {
			d.Covariates = append(d.Covariates, Column{column.Name, s.model.Data().Columns[k]})
		}
	}
	return d, nil
}

func (s *Simulator) parameters(values []float64) (all []Parameter) {
	s.prior.Report(s.shown, values)
	for _, declared := range s.model.IR().ShownParameters() {
		parameter := Parameter{Name: declared.Name, ByGroup: declared.Own}
		if declared.Own {
			for _, group := range s.model.Groups() {
				parameter.Values = append(parameter.Values, s.ownValue(declared.Name, group.Name))
			}
		} else {
			parameter.Values = []float64{s.value(declared.Name)}
		}
		all = append(all, parameter)
	}
	return all
}

func (s *Simulator) ownValue(name, group string) float64 {
	for _, fixed := range s.model.IR().Of(group).Fixed {
		if fixed.Name == name {
			return fixed.Value.Value
		}
	}
	return s.value(ir.OwnName(name, group))
}

func (s *Simulator) value(name string) float64 {
	if k, drawn := s.places[name]; drawn {
		return s.shown[k]
	}
	return math.NaN()
}
