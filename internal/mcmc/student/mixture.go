// Package student fits mixtures of multivariate Student's t laws to weighted
// points, and proposes moves from them. Both of its moves are reversible for
// the mixture q, so that for a target p they are accepted with probability
// (p/q)(to) / (p/q)(from).
package student

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// mostComponents bounds the cost of a fit. Guarded adds one more.
const mostComponents = 16

// A Mixture is shared between goroutines. Its methods take a scratch slice as
// long as a point.
type Mixture struct {
	freedom    float64
	components []component
}

type component struct {
	weight float64
	centre []float64
	// factor holds the rows of a lower triangle L, where L L' is the scale matrix.
	factor [][]float64
	// logPeak is the log of the weight times the density at the centre.
	logPeak float64
}

// Components returns the number of components.
func (m *Mixture) Components() int { return len(m.components) }

// distance sets z to the solution of L z = x - centre, and returns its squared length.
func (c *component) distance(z, x []float64) (squared float64) {
	for i, row := range c.factor {
		rest := x[i] - c.centre[i]
		for j, value := range row[:i] {
			rest -= float64(value * z[j])
		}
		z[i] = rest / row[i]
		squared += float64(z[i] * z[i])
	}
	return squared
}

// place undoes distance.
func (c *component) place(x, z []float64) {
	for i, row := range c.factor {
		x[i] = c.centre[i] + floats.Dot(row, z[:i+1])
	}
}

// A membership tells how near a point is to each component, and how likely to come from it.
type membership struct{ distances, shares [mostComponents + 1]float64 }

// locate fills in the membership of x, and returns its log density.
func (m *Mixture) locate(in *membership, x, scratch []float64) float64 {
	shares := in.shares[:len(m.components)]
	for k := range m.components {
		c := &m.components[k]
		in.distances[k] = c.distance(scratch, x)
		shares[k] = c.logPeak - float64((m.freedom+float64(len(x)))/2*kernel.Log(1+in.distances[k]/m.freedom))
	}
	top, sum := floats.Max(shares), 0.
	if len(shares) == 1 {
		shares[0] = 1
		return top
	}
	for k := range shares {
		shares[k] = kernel.Exp(shares[k] - top)
		sum += shares[k]
	}
	floats.Scale(1/sum, shares)
	return top + kernel.Log(sum)
}

// LogDensity returns log q(x).
func (m *Mixture) LogDensity(x, scratch []float64) float64 {
	return m.locate(new(membership), x, scratch)
}

// pick draws a component with the given probabilities.
func (m *Mixture) pick(probability func(k int) float64, rng *random.Stream) *component {
	k := 0
	for u := rng.Uniform(); k < len(m.components)-1; k++ {
		if u -= probability(k); u < 0 {
			break
		}
	}
	return &m.components[k]
}

func chiSquare(freedom float64, rng *random.Stream) float64 {
	return dist.Gamma{Shape: freedom / 2, Rate: 0.5}.Draw(rng)
}

// Jump draws a point from the mixture.
func (m *Mixture) Jump(to, scratch []float64, rng *random.Stream) {
	c := m.pick(func(k int) float64 { return m.components[k].weight }, rng)
	stretch := math.Sqrt(m.freedom / chiSquare(m.freedom, rng))
	c.place(to, floats.ScaleTo(scratch, stretch, rng.Normals(len(to))))
}

// Slide draws a point near another. It draws the component and the variance that
// the point came from, and takes an autoregressive step in that normal law. With
// a small stride this is a random walk, and with a stride of 1 nearly a Jump.
func (m *Mixture) Slide(to, from, scratch []float64, stride float64, rng *random.Stream) {
	in := membership{shares: [mostComponents + 1]float64{1}}
	if len(m.components) > 1 {
		m.locate(&in, from, scratch)
	}
	c := m.pick(func(k int) float64 { return in.shares[k] }, rng)
	variance := (m.freedom + c.distance(scratch, from)) / chiSquare(m.freedom+float64(len(from)), rng)
	floats.Scale(Memory(stride), scratch)
	floats.AddScaled(scratch, stride*math.Sqrt(variance), rng.Normals(len(to)))
	c.place(to, scratch)
}

// Memory returns the correlation between the two ends of a Slide.
func Memory(stride float64) float64 { return math.Sqrt(1 - float64(stride*stride)) }
