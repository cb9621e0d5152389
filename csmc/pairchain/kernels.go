package pairchain

import "github.com/mote/mote/csmc"

// kernels gives a rule's departures from independent draws: for the pair (j, j'),
// with p = B_t(· | j) and q = B_t(· | j'), the matrix
//
//	p[i] K_{t,j,j'}(i, i') - p[i] q[i'].
//
// Everything in this package is its value under independence plus a linear
// function of these. The built-in rules have few that are not zero.
type kernels struct {
	rule csmc.Rule
	// together and apart say whether the rule departs where j = j' and where not.
	together, apart bool
	// Under the coupling, flows gathers the departures below the diagonal until flush.
	coupled      bool
	flows        [][]float64
	row, factors []float64
}

func newKernels(rule csmc.Rule, particles int) *kernels {
	k := &kernels{rule: rule, together: true, apart: true, row: make([]float64, particles)}
	if builtin, ok := rule.(csmc.Builtin); ok {
		definition := builtin.Definition()
		k.together, k.apart, k.coupled = definition.Together != csmc.Sample, definition.Coupled, definition.Coupled
	}
	if k.coupled {
		k.flows, k.factors = newMatrix(particles), make([]float64, particles)
	}
	return k
}

func pairOf(t int, b [][]float64, reference, output int) csmc.Pair {
	return csmc.Pair{Time: t, Reference: reference, Output: output, P: b[reference], Q: b[output]}
}

func (k *kernels) departs(reference, output int) bool {
	if reference == output {
		return k.together
	}
	return k.apart
}

// addDepartures adds the mean departure, for pairs whose law is later.
func (k *kernels) addDepartures(sum, later [][]float64, t int, b [][]float64) {
	for reference, row := range later {
		for output, probability := range row {
			if k.coupled && output != reference {
				// The coupling departs alike for (j, j') and (j', j).
				if output > reference {
					break
				}
				probability += later[output][reference]
			}
			if probability != 0 && k.departs(reference, output) {
				k.addDeparture(sum, probability, pairOf(t, b, reference, output))
			}
		}
	}
	k.flush(sum)
}

// addDeparture adds a multiple of one pair's departure, in full only after flush.
func (k *kernels) addDeparture(sum [][]float64, scale float64, pair csmc.Pair) {
	if k.coupled && pair.Reference != pair.Output {
		k.addCouplingFlows(scale, pair.P, pair.Q)
		return
	}
	for i, p := range pair.P {
		k.rule.Step(pair, i, k.row)
		addScaled(k.row, -1, pair.Q)
		addScaled(sum[i], scale*p, k.row)
	}
}

// addCouplingFlows is the N^4 part of CM-BS, so it uses a closed form. Two
// independent draws meet at i with probability u[i] = p[i] q[i], and the forced
// move then carries u[i] u[i'] / (S - min(u[i], u[i'])) from there to (i, i'),
// where S is the sum of u. That denominator is at least S/2, so nothing cancels.
func (k *kernels) addCouplingFlows(scale float64, p, q []float64) {
	total := 0.
	for i := range p {
		k.row[i] = p[i] * q[i]
		total += k.row[i]
	}
	if total == 0 {
		return
	}
	for i, flows := range k.flows {
		share := k.row[i] / total
		mass, factor := scale*k.row[i], 1/(1-min(share, 0.5))
		k.row[i], k.factors[i] = share, factor
		shares, factors := k.row[:i], k.factors[:i]
		for other := range flows[:i] {
			flows[other] += mass * shares[other] * min(factor, factors[other])
		}
	}
}

// flush moves the gathered flows, which are symmetric, off the diagonal of sum.
func (k *kernels) flush(sum [][]float64) {
	for i, flows := range k.flows {
		for other, flow := range flows[:i] {
			sum[i][other] += flow
			sum[other][i] += flow
			sum[i][i] -= flow
			sum[other][other] -= flow
		}
		clear(flows)
	}
}
