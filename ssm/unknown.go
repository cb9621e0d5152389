package ssm

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/prior"
	"github.com/mote/mote/random"
)

// A Parameter is an unknown number with its prior.
type Parameter struct {
	Name  string
	Prior dist.Prior
}

// Independent returns the Prior of independent parameters, for that many chains.
func Independent(parameters []Parameter, lanes int) Prior {
	graph := &expr.Graph{}
	var space prior.Space
	for k, p := range parameters {
		bound := func(end float64) *expr.Node {
			if math.IsInf(end, 0) {
				return nil
			}
			return graph.Const(end)
		}
		lower, upper := p.Prior.Support()
		value := graph.Leaf(expr.Parameter, k, 0)
		space.Unknowns = append(space.Unknowns, prior.Unknown{
			Lower: bound(lower), Upper: bound(upper),
			LogDensity: graph.Call(&expr.Function{
				Name: p.Name, Eval: func(x []float64) float64 { return p.Prior.LogDensity(x[0]) },
			}, value),
			Draw: graph.Draw(expr.Function{Draw: func(rng *random.Stream, _ []float64) float64 { return p.Prior.Draw(rng) }}),
		})
		space.Names, space.Reported = append(space.Names, p.Name), append(space.Reported, value)
	}
	return space.Worker(graph, lanes)
}

// Unknown is a Bayesian model written for one particle at a time.
type Unknown[S any] struct {
	Parameters []Parameter
	// Given returns the model for values of the parameters, in their order.
	// The model may keep the slice. Its Times, and which of its functions are
	// set, must not depend on the values.
	Given func(values []float64) OneByOne[S]
}

// example returns the model at some draw from the prior, for what is the same at all.
func (m Unknown[S]) example() OneByOne[S] {
	rng, values := random.New(0), make([]float64, len(m.Parameters))
	for k, p := range m.Parameters {
		values[k] = p.Prior.Draw(rng)
	}
	return m.Given(values)
}

// Steps implements Model.
func (m Unknown[S]) Steps() int { return m.example().Steps() }

// Shape implements Model.
func (m Unknown[S]) Shape() Shape { return m.example().Shape() }

// Batch implements Model.
func (m Unknown[S]) Batch(lanes int) Batch[S] {
	return newLoops(m.example(), lanes, m.Given)
}

// Prior implements Bayesian.
func (m Unknown[S]) Prior(lanes int) Prior { return Independent(m.Parameters, lanes) }

// Validate implements Validator.
func (m Unknown[S]) Validate() error {
	if m.Given == nil {
		return errors.New("an Unknown model needs Given")
	}
	if err := checkParameters(m.Parameters); err != nil {
		return err
	}
	return m.example().Validate()
}

func checkParameters(parameters []Parameter) error {
	for k, p := range parameters {
		repeated := slices.ContainsFunc(parameters[:k], func(other Parameter) bool { return other.Name == p.Name })
		if p.Name == "" || p.Prior == nil || repeated {
			return fmt.Errorf("parameter %d (%q) needs a name of its own and a prior", k, p.Name)
		}
		if checked, ok := p.Prior.(interface{ Check() error }); ok && checked.Check() != nil {
			return fmt.Errorf("the prior of %s: %w", p.Name, checked.Check())
		}
	}
	return nil
}
