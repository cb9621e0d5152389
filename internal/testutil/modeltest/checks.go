package modeltest

import (
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Draws returns a test's sample size: n, or 20 n if MOTE_LONG_TESTS is set.
func Draws(n int) int {
	if os.Getenv("MOTE_LONG_TESTS") != "" {
		return 20 * n
	}
	return n
}

// FalseAlarm is the most that a right sampler risks failing one test, however
// many checks it holds.
const FalseAlarm = 1e-3

// Checks collects p-values, which may be dependent. When the test ends, it
// fails for each that is below FalseAlarm over their number.
type Checks struct {
	names   []string
	pValues []float64
}

// NewChecks returns the checks of one test.
func NewChecks(t testing.TB) *Checks {
	c := &Checks{}
	t.Cleanup(func() {
		if len(c.pValues) == 0 {
			t.Error("nothing was checked")
			return
		}
		threshold := FalseAlarm / float64(len(c.pValues))
		least := floats.MinIdx(c.pValues)
		t.Logf("%d checks at %.2g; the least p-value is %.2g, for %s", len(c.pValues), threshold, c.pValues[least], c.names[least])
		for k, p := range c.pValues {
			if !(p >= threshold) {
				t.Errorf("%s: the p-value is %.2g", c.names[k], p)
			}
		}
	})
	return c
}

// Add records one p-value.
func (c *Checks) Add(name string, p float64) {
	c.names, c.pValues = append(c.names, name), append(c.pValues, p)
}

// Fit checks that counts are multinomial, in proportion to weights.
func (c *Checks) Fit(name string, counts, weights []float64) {
	c.Add(name, Pearson(counts, weights).P())
}

// Mean checks the mean of independent values, which must be many.
func (c *Checks) Mean(name string, values []float64, want float64) {
	mean, sd := stat.MeanStdDev(values, nil)
	z := (mean - want) / stat.StdErr(sd, float64(len(values)))
	c.Add(name, ChiSquare{z * z, 1}.P())
}

// Normal checks the mean and the variance of independent normal values.
func (c *Checks) Normal(name string, values []float64, mean, variance float64) {
	var sum, squares float64
	for _, value := range values {
		sum, squares = sum+(value-mean), squares+(value-mean)*(value-mean)
	}
	n := float64(len(values))
	c.Add(name+", mean", ChiSquare{sum * sum / (n * variance), 1}.P())
	above := ChiSquare{squares / variance, n}.P()
	c.Add(name+", variance", 2*min(above, 1-above))
}

// A ChiSquare is a statistic with its degrees of freedom.
type ChiSquare struct{ Statistic, Freedom float64 }

// Plus returns the sum of two independent statistics.
func (c ChiSquare) Plus(other ChiSquare) ChiSquare {
	return ChiSquare{c.Statistic + other.Statistic, c.Freedom + other.Freedom}
}

// P returns the p-value.
func (c ChiSquare) P() float64 {
	switch {
	case !(c.Statistic < math.Inf(1)):
		return 0
	case c.Freedom == 0:
		return 1
	}
	return distuv.ChiSquared{K: c.Freedom}.Survival(c.Statistic)
}

// Pearson compares counts with weights. It is infinite if a cell of weight zero
// has a count. Rare cells are merged, or the far tail would not be chi-square.
func Pearson(counts, weights []float64) ChiSquare {
	const leastExpected = 30
	type cell struct{ seen, expected float64 }
	var cells []cell
	var open cell
	scale := floats.Sum(counts) / floats.Sum(weights)
	for k, count := range counts {
		if weights[k] == 0 && count > 0 {
			return ChiSquare{math.Inf(1), 1}
		}
		open = cell{open.seen + count, open.expected + scale*weights[k]}
		if open.expected >= leastExpected {
			cells, open = append(cells, open), cell{}
		}
	}
	if len(cells) == 0 {
		return ChiSquare{math.NaN(), 1} // too few counts to say anything
	}
	last := &cells[len(cells)-1]
	*last = cell{last.seen + open.seen, last.expected + open.expected}
	result := ChiSquare{Freedom: float64(len(cells) - 1)}
	for _, c := range cells {
		result.Statistic += (c.seen - c.expected) * (c.seen - c.expected) / c.expected
	}
	return result
}
