package bank

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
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
	each, times := (count-1)/len(shares)+1, min(b.shape.Reach(), b.time)
	width := b.shape.Columns * times
	draws, values := make([]summary.Draw, 0, each*len(shares)), make([]float64, 0, each*len(shares)*width)
	for _, k := range importance.Resample(shares, len(shares), rng.Uniform()) {
		states, weights, first, stride := b.groups[k/lanes].cloud(b.time-1, k%lanes, each, rng)
		var picked []int
		if weights != nil {
			picked = importance.Resample(floats.ScaleTo(make([]float64, len(weights)), 1/floats.Sum(weights), weights), each, rng.Uniform())
		}
		for i := range each {
			position := i
			if picked != nil {
				position = first + stride*picked[i]
			}
			for state := range b.shape.Columns {
				for age := times - 1; age > 0; age-- {
					value := math.NaN() // which no later time reads
					if state < len(b.shape.Earlier) && age <= len(b.shape.Earlier[state]) {
						value = states.Column(b.shape.Earlier[state][age-1])[position]
					}
					values = append(values, value)
				}
				values = append(values, states.Column(state)[position])
			}
			draws = append(draws, summary.Draw{Parameters: members[k].Parameters, States: values[len(values)-width:]})
		}
	}
	return draws
}
