package bank

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Choose returns count of the draws, at random and with none twice while there are others.
func Choose(draws []summary.Draw, count int, seed uint64) []summary.Draw {
	order := rand.New(random.NewLanes(1, random.Key{Seed: seed, Purpose: purpose.BankDraws, Chain: 1})).Perm(len(draws))
	chosen := make([]summary.Draw, count)
	for k := range chosen {
		chosen[k] = draws[order[k%len(order)]]
	}
	return chosen
}

// Draw returns at least count equally weighted draws from the filters' laws, which are mixed by shares that sum to 1.
// Each has the Parameters of its filter's member, and the model's states at the last times that a forecast starts from.
func (b *Bank) Draw(members []summary.Draw, shares []float64, count int) []summary.Draw {
	rng := random.NewLanes(1, random.Key{Seed: b.Seed, Purpose: purpose.BankDraws, Block: uint64(b.time)})
	each, columns := (count-1)/len(shares)+1, lastColumns(b.shape, b.time)
	width := len(columns)
	draws, values := make([]summary.Draw, 0, each*len(shares)), make([]float64, 0, each*len(shares)*width)
	var scaled []float64
	for _, k := range importance.Resample(shares, len(shares), rng.Uniform()) {
		states, weights, first, stride := b.groups[k/lanes].cloud(b.time-1, k%lanes, each, rng)
		var picked []int
		if weights != nil {
			scaled = append(scaled[:0], weights...)
			floats.Scale(1/floats.Sum(weights), scaled)
			picked = importance.Resample(scaled, each, rng.Uniform())
		}
		for i := range each {
			position := i
			if picked != nil {
				position = first + stride*picked[i]
			}
			for _, column := range columns {
				if values = append(values, math.NaN()); column >= 0 {
					values[len(values)-1] = states.Column(column)[position]
				}
			}
			draws = append(draws, summary.Draw{Parameters: members[k].Parameters, States: values[len(values)-width:]})
		}
	}
	return draws
}

// lastColumns returns the column of a particle that holds each of the States of a draw after that many steps, or -1 if no later time reads it.
func lastColumns(shape ssm.Shape, steps int) (columns []int) {
	for state := range shape.Columns {
		for age := min(shape.Reach(), steps) - 1; age > 0; age-- {
			if columns = append(columns, -1); state < len(shape.Earlier) && age <= len(shape.Earlier[state]) {
				columns[len(columns)-1] = shape.Earlier[state][age-1]
			}
		}
		columns = append(columns, state)
	}
	return columns
}
