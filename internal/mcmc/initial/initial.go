// Package initial finds starting parameters for a group of chains: apart from one
// another, but none of them where the posterior has no mass to speak of.
package initial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
)

// Lanes is the number of candidates that a search judges at a time, and the
// number of starts that it finds.
const Lanes = kernel.Width

// A Likelihood is a model's likelihood, or an estimate of it, for some lanes.
type Likelihood interface {
	// Evaluate writes each lane's log-likelihood at values, which has a row of
	// lanes for each parameter. It is NaN where they are not valid.
	Evaluate(ctx context.Context, out, values []float64, key random.Key) error
	// Err says why a lane's last result was -Inf or NaN.
	Err(lane int) error
}

// A Refiner is a Likelihood that estimates, and may wrongly give zero.
type Refiner interface {
	// Refine makes later estimates better, and says whether it could.
	Refine() bool
}

// A Problem is a posterior to search. Its Prior and Likelihood have Lanes lanes.
type Problem struct {
	Prior      ssm.Prior
	Likelihood Likelihood
	// Init gives some parameters the value at which every chain starts.
	Init map[string]float64
	// MostRounds, if set, cuts the search short, for a sampler that climbs well itself.
	MostRounds int
}

// A Result has a row of lanes for each parameter, on the free scale.
type Result struct {
	Free []float64
	// Spread is a rough posterior standard deviation, for a move.Move to Guess from.
	Spread []float64
	// LogMass is the log of the density found times the Spreads, which is good to a few units for comparing searches.
	LogMass float64
}

// Find returns starts for 1, 8 or 16 chains, of which the first is key.Chain.
// Each group of eight has a search of its own.
func Find(ctx context.Context, problem Problem, lanes int, key random.Key) (Result, error) {
	d := problem.Prior.Dimension()
	result := Result{Free: bylane.Table(d, lanes), Spread: bylane.Table(d, lanes)}
	pins, err := pinned(problem.Prior, problem.Init)
	if err != nil {
		return result, err
	}
	for first := 0; first < lanes; first += Lanes {
		s := newSearch(ctx, problem, pins, key)
		if err := s.run(); err != nil {
			return result, err
		}
		for lane, chosen := range s.choose(min(lanes, Lanes)) {
			bylane.Set(result.Free, first+lane, lanes, chosen.free)
			bylane.Set(result.Spread, first+lane, lanes, s.spread)
		}
		result.LogMass = s.population[len(s.population)/8].score
		for _, spread := range s.spread {
			result.LogMass += kernel.Log(cmp.Or(spread, 1))
		}
		key.Chain += Lanes
	}
	return result, nil
}

// Scatter returns points of the free scale from a prior of Lanes lanes. In case that is vague, some lie nearer zero.
// It uses the key's Block and the next.
func Scatter(prior ssm.Prior, count int, key random.Key) (points [][]float64) {
	s := newSearch(context.Background(), Problem{Prior: prior}, nil, key)
	for len(points) < count {
		for _, c := range s.scatter(len(points)%(2*Lanes) == 0) {
			points = append(points, c.free)
		}
	}
	return points[:count]
}

// A pin is a parameter that Init sets.
type pin struct {
	name  string
	row   int
	value float64
}

// CheckInit returns a *sampling.InitError if init names something that is not a parameter.
func CheckInit(prior ssm.Prior, init map[string]float64) error {
	_, err := pinned(prior, init)
	return err
}

// Rows returns the row of each name that is a parameter's own. The prior has Lanes lanes.
func Rows(prior ssm.Prior) map[string]int {
	// A name is a parameter's if it reports that parameter, whatever the values.
	values, reported := bylane.Table(prior.Dimension(), Lanes), bylane.Table(len(prior.Names()), Lanes)
	copy(values, random.NewLanes(Lanes, random.Key{}).Normals(len(values)))
	prior.Report(reported, values)
	rows, rowWith := map[string]int{}, map[[Lanes]float64]int{}
	for row := range prior.Dimension() {
		rowWith[[Lanes]float64(values[row*Lanes:])] = row
	}
	for k, name := range prior.Names() {
		if row, ok := rowWith[[Lanes]float64(reported[k*Lanes:])]; ok {
			rows[name] = row
		}
	}
	return rows
}

func pinned(prior ssm.Prior, init map[string]float64) (pins []pin, err error) {
	if len(init) == 0 {
		return nil, nil
	}
	rows := Rows(prior)
	for _, name := range slices.Sorted(maps.Keys(init)) {
		row, ok := rows[name]
		if !ok {
			return nil, &sampling.InitError{
				Parameter: name,
				Message: fmt.Sprintf("%s cannot be given a starting value: the parameters that can are %v",
					name, slices.Sorted(maps.Keys(rows))),
			}
		}
		pins = append(pins, pin{name, row, init[name]})
	}
	slices.SortStableFunc(pins, func(a, b pin) int { return a.row - b.row })
	return pins, nil
}

// failure explains a search that found nothing.
func (s *search) failure() error {
	if s.firstFailure != nil {
		return fmt.Errorf("no starting values were found: none of %d tries had a likelihood above zero. The first failed %w",
			s.judged, s.firstFailure)
	}
	for _, p := range s.pins {
		if !slices.ContainsFunc(s.free[p.row*Lanes:][:Lanes], kernel.IsFinite) {
			return &sampling.InitError{
				Parameter: p.name,
				Message:   fmt.Sprintf("the starting value %s = %v is not inside the range of its prior", p.name, p.value),
			}
		}
	}
	return errors.New("no starting values were found: the prior's density was zero or not a number at every try")
}

// Constrain returns the values of free parameters, under a prior of one lane.
func Constrain(prior ssm.Prior, free []float64) []float64 {
	values := bylane.Table(len(free), 1)
	prior.Constrain(values, bylane.Table(1, 1), free)
	return values
}

// Describe names the values of one lane's parameters, or of the first of many.
func Describe(prior ssm.Prior, values []float64, lane, lanes int) string {
	const most = 12
	names := prior.Names()
	reported := bylane.Table(len(names), lanes)
	prior.Report(reported, values)
	var parts []string
	for k, name := range names[:min(len(names), most)] {
		parts = append(parts, fmt.Sprintf("%s = %.4g", name, reported[k*lanes+lane]))
	}
	if len(names) > most {
		parts = append(parts, "...")
	}
	return cmp.Or(strings.Join(parts, ", "), "no parameters")
}
