// Package health judges a particle filter from its one run, by what its effective sample
// size does not show: the error of its likelihood and states (precision.go), whether it has lost the
// data (lookout.go), and whether its particles tried a discrete state's rare values (rare.go).
// It also finds the defensive proposals that guard against the last two (defence.go).
package health

import (
	"math"
	"slices"
	"sort"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/smc"
)

// families is the number of parts into which the particles are divided.
const families = 32

// A Precision estimates the error of a filter's log-likelihood.
//
// The particles are divided into equal families, each of which estimates the likelihood by
// its descendants' share of the weight. The spread of the shares gives the variance (Chan and
// Lai, 2013). When few families are left, they are divided afresh and the variances add up.
type Precision[S any] struct {
	filter *smc.Filter[S]
	// Where resampling keeps the particles in order, a family is a range of them, which ends
	// at its element of ends. Elsewhere each has a label.
	ends          [families]int
	labels, spare []uint8
	flattened     bool
	variance      float64
	Tails         Tails
}

// NewPrecision follows a filter of one lane, which has yet to step and has those options.
func NewPrecision[S any](filter *smc.Filter[S], options smc.Options) *Precision[S] {
	p := &Precision[S]{filter: filter, flattened: options.Flatten > 0}
	if options.Resampling != smc.Systematic && options.Resampling != smc.Stratified {
		p.labels, p.spare = make([]uint8, p.particles()), make([]uint8, p.particles())
	}
	p.divide()
	return p
}

func (p *Precision[S]) particles() int { return p.filter.States().Len() }

// size returns the number of particles that a family begins with.
func (p *Precision[S]) size(family int) int {
	return (family+1)*p.particles()/families - family*p.particles()/families
}

func (p *Precision[S]) divide() {
	end := 0
	for family := range p.ends {
		for k := end; p.labels != nil && k < end+p.size(family); k++ {
			p.labels[k] = uint8(family)
		}
		end += p.size(family)
		p.ends[family] = end
	}
}

// mostTails bounds the memory of a stream. So many are far beyond any error that is allowed.
const mostTails = 1 << 16

// Follow takes in the filter's last step.
func (p *Precision[S]) Follow() {
	if len(p.Tails) < mostTails && p.filter.Report(0).ESS < min(leastSoundESS, float64(p.particles())/50) {
		p.Tails = append(p.Tails, tailOf(p.filter.LogWeights()))
	}
	ancestors := p.filter.Ancestors()
	if ancestors == nil {
		return
	}
	var sizes [families]float64
	if p.labels != nil {
		for k, parent := range ancestors {
			p.spare[k] = p.labels[parent]
			sizes[p.spare[k]]++
		}
		p.labels, p.spare = p.spare, p.labels
	} else {
		from := 0
		for family, end := range p.ends {
			p.ends[family] = sort.SearchInts(ancestors, end)
			sizes[family], from = float64(p.ends[family]-from), p.ends[family]
		}
	}
	if p.flattened { // a family's size then says little of its weight
		sizes = p.weights()
	}
	const mostVariance = 0.3 // about four families are left
	if variance := p.varianceOf(sizes); variance > mostVariance {
		p.variance += variance
		p.divide()
	}
}

// varianceOf returns that of the log-likelihood since the last division, given the families' weights.
func (p *Precision[S]) varianceOf(weights [families]float64) float64 {
	var total, squares, atFirst float64
	for family, weight := range weights {
		share := float64(p.size(family)) / float64(p.particles())
		total, squares, atFirst = total+weight, squares+float64(weight*weight), atFirst+float64(share*share)
	}
	// The chance that two draws are of different families falls as the likelihood's square over its estimate's.
	const least = 0.1
	kept := (1 - squares/(total*total)) / (1 - atFirst)
	if !(kept > least) {
		kept = least
	}
	return max(-kernel.Log(kept), 0)
}

// eachRun visits the stretches of particles that are of one family.
func (p *Precision[S]) eachRun(visit func(family, from, to int)) {
	for k, label := range p.labels {
		visit(int(label), k, k+1)
	}
	for family, from := 0, 0; p.labels == nil && family < families; family++ {
		visit(family, from, p.ends[family])
		from = p.ends[family]
	}
}

func (p *Precision[S]) weights() (sums [families]float64) {
	weights := p.filter.Weights()
	p.eachRun(func(family, from, to int) {
		for _, weight := range weights[from:to] {
			sums[family] += weight
		}
	})
	return sums
}

// SD returns the standard deviation of the log-likelihood so far.
func (p *Precision[S]) SD() float64 { return math.Sqrt(p.variance + p.varianceOf(p.weights())) }

// Tails describe the weights of the times at which few particles had any.
type Tails []tail

// Shortfall returns about how much the log of the mean likelihood of that many such filters lacks, because
// at some times most of the weight lies where none of their particles went. No spread shows that.
func (tails Tails) Shortfall(filters int) (shortfall float64) {
	// If log weights are normal with sd s, the weight lies s sds out. But n particles reach only
	// z = sqrt(2 log n) sds, and so miss a factor of about exp((s - z)^2 / 2).
	for _, t := range tails {
		lack := max(t.sd-math.Sqrt(2*kernel.Log(t.particles*float64(filters))), 0)
		shortfall += float64(lack * lack / 2)
	}
	return shortfall
}

// leastSoundESS is the ESS below which the weights may have no mean that the particles can find.
const leastSoundESS = 15

// A tail gives the sd of normal log weights whose largest would lie as far apart as some particles' do.
type tail struct{ sd, particles float64 }

func tailOf(logWeights []float64) tail {
	const most = 40
	count := min(most, len(logWeights)/10)
	var largest []float64 // in rising order
	for _, log := range logWeights {
		if log > math.Inf(-1) && (len(largest) <= count || log > largest[0]) {
			at, _ := slices.BinarySearch(largest, log)
			largest = slices.Insert(largest, at, log)
			largest = largest[max(len(largest)-count-1, 0):]
		}
	}
	// Beyond z sds the mean excess is about s/z, which is Hill's estimate of the weights' Pareto index.
	index, particles := 0.0, float64(len(logWeights))
	for _, log := range largest[1:] {
		index += (log - largest[0]) / float64(len(largest)-1)
	}
	return tail{index * math.Sqrt(2*kernel.Log(particles/float64(len(largest)))), particles}
}

// StateError returns the standard error of a state's mean or of its sd, whichever is larger, in units of that sd.
// It is the spread of what the families add to each, so it shows when a few particles stand for a far mode.
func (p *Precision[S]) StateError(values []float64, mean, sd float64) float64 {
	if !(sd > 0) {
		return 0
	}
	var total float64
	var means, variances [families]float64
	weights := p.filter.Weights()
	p.eachRun(func(family, from, to int) {
		var sum, first, second float64
		for k := from; k < to; k++ {
			if weight, distance := weights[k], values[k]-mean; weight > 0 {
				sum, first, second = sum+weight, first+float64(weight*distance), second+float64(weight*distance*distance)
			}
		}
		total += sum
		means[family] += first / sd
		variances[family] += second/(sd*sd) - sum
	})
	ofMean, ofVariance := kernel.Dot(means[:], means[:]), kernel.Dot(variances[:], variances[:])
	return math.Sqrt(max(ofMean, ofVariance/4)) / total
}
