// Package student fits mixtures of multivariate Student's t laws to weighted
// points, and draws proposals from them. A Jump and a Slide are reversible for
// the mixture q, so that for a target p they are accepted with probability
// (p/q)(to) / (p/q)(from). A Step is symmetric.
package student

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

const (
	// MostComponents bounds the cost of a fit.
	MostComponents = 16
	// Room is the most that a Mixture may have, with those that are added to a fit.
	Room = 28
)

// A Mixture is shared between goroutines. Its methods take a scratch slice as
// long as a point. Its fields are exported for gob.
type Mixture struct {
	Freedom    float64
	Components []component
}

type component struct {
	Weight float64
	Centre []float64
	// Factor holds the rows of a lower triangle L, where L L' is the scale matrix.
	Factor [][]float64
	// LogPeak is the log of the weight times the density at the centre.
	LogPeak float64
}

// Diagonal returns one component at the origin, with those scales.
func Diagonal(freedom float64, scales []float64) *Mixture {
	c := component{Weight: 1, Centre: make([]float64, len(scales))}
	for i, scale := range scales {
		c.Factor = append(c.Factor, append(make([]float64, i, i+1), scale))
	}
	m := &Mixture{Freedom: freedom}
	m.include(c)
	return m
}

// include adds a component that lacks only its LogPeak.
func (m *Mixture) include(c component) {
	half := float64(len(c.Centre)) / 2
	c.LogPeak = kernel.Log(c.Weight) + kernel.LogGamma(m.Freedom/2+half) - kernel.LogGamma(m.Freedom/2)
	c.LogPeak -= float64(half * kernel.Log(math.Pi*m.Freedom))
	for i, row := range c.Factor {
		c.LogPeak -= kernel.Log(row[i])
	}
	m.Components = append(m.Components, c)
}

// Add adds a component whose scale matrix is the sum of the outer products of the axes.
func (m *Mixture) Add(weight float64, centre []float64, axes [][]float64) {
	// The 2 d points at sqrt(d) times each axis, on either side, have that covariance.
	var points [][]float64
	for _, axis := range axes {
		for _, side := range []float64{-1, 1} {
			points = append(points, floats.AddScaledTo(make([]float64, len(centre)), centre, side*math.Sqrt(float64(len(axes))), axis))
		}
	}
	new(Fitter).add(m, weight, points, slices.Repeat([]float64{1}, len(points)))
}

// Widened returns a copy whose components are that many times as wide.
func (m *Mixture) Widened(factor float64) *Mixture {
	wide := &Mixture{Freedom: m.Freedom}
	for _, c := range m.Components {
		c.Factor = slices.Clone(c.Factor)
		for i, row := range c.Factor {
			c.Factor[i] = floats.ScaleTo(make([]float64, len(row)), factor, row)
		}
		wide.include(c)
	}
	return wide
}

// With returns the mixture of m and, for that share, another. All components take m's Freedom.
func (m *Mixture) With(other *Mixture, share float64) *Mixture {
	both := &Mixture{Freedom: m.Freedom}
	for k, part := range []*Mixture{m, other} {
		for _, c := range part.Components {
			c.Weight *= []float64{1 - share, share}[k]
			both.include(c)
		}
	}
	return both
}

// distance sets z to the solution of L z = x - centre, and returns its squared length.
func (c *component) distance(z, x []float64) (squared float64) {
	for i, row := range c.Factor {
		rest := x[i] - c.Centre[i]
		for j, value := range row[:i] {
			rest -= float64(value * z[j])
		}
		z[i] = rest / row[i]
		squared += float64(z[i] * z[i])
	}
	return squared
}

// place sets x to origin + L z.
func (c *component) place(x, origin, z []float64) {
	for i, row := range c.Factor {
		x[i] = origin[i] + floats.Dot(row, z[:i+1])
	}
}

// Narrowness returns the length of the first component's longest axis in the units of another. It takes two scratch slices.
func (m *Mixture) Narrowness(component int, x, z []float64) float64 {
	c, longest := &m.Components[component], 0.0
	for axis := range x {
		for i, row := range m.Components[0].Factor {
			if x[i] = c.Centre[i]; i >= axis {
				x[i] += row[axis]
			}
		}
		longest = max(longest, c.distance(z, x))
	}
	return math.Sqrt(longest)
}

// A membership tells how near a point is to each component, and how likely to come from it.
type membership struct{ distances, shares [Room]float64 }

// locate fills in the membership of x, and returns its log density.
func (m *Mixture) locate(in *membership, x, scratch []float64) float64 {
	shares := in.shares[:len(m.Components)]
	for k := range m.Components {
		c := &m.Components[k]
		in.distances[k] = c.distance(scratch, x)
		shares[k] = c.LogPeak - float64((m.Freedom+float64(len(x)))/2*kernel.Log(1+in.distances[k]/m.Freedom))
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
	for k := range shares { // a library call would move the membership to the heap
		shares[k] /= sum
	}
	return top + kernel.Log(sum)
}

// LogDensity returns log q(x).
func (m *Mixture) LogDensity(x, scratch []float64) float64 {
	return m.locate(new(membership), x, scratch)
}

// Shares returns the probability that x came from each component.
func (m *Mixture) Shares(x, scratch []float64) []float64 {
	var in membership
	m.locate(&in, x, scratch)
	return in.shares[:len(m.Components)]
}

// pick draws a component with the given probabilities.
func (m *Mixture) pick(probability func(k int) float64, rng *random.Stream) *component {
	last := len(m.Components) - 1
	if last == 0 {
		return &m.Components[0]
	}
	for k, u := 0, rng.Uniform(); k < last; k++ {
		u -= probability(k)
		if u < 0 {
			return &m.Components[k]
		}
	}
	return &m.Components[last]
}

// chiSquare takes a whole number. A few squares cost less than seeding the uniforms for a gamma draw.
func chiSquare(freedom float64, rng *random.Stream) float64 {
	if freedom <= 12 {
		z := rng.Normals(int(freedom))
		return floats.Dot(z, z)
	}
	return dist.Gamma{Shape: freedom / 2, Rate: 0.5}.Draw(rng)
}

// Jump draws a point from the mixture.
func (m *Mixture) Jump(to, scratch []float64, rng *random.Stream) {
	m.draw(m.pick(func(k int) float64 { return m.Components[k].Weight }, rng), to, scratch, rng)
}

// DrawFrom draws a point from one component.
func (m *Mixture) DrawFrom(k int, to, scratch []float64, rng *random.Stream) {
	m.draw(&m.Components[k], to, scratch, rng)
}

func (m *Mixture) draw(c *component, to, scratch []float64, rng *random.Stream) {
	scale := math.Sqrt(m.Freedom / chiSquare(m.Freedom, rng))
	c.place(to, c.Centre, floats.ScaleTo(scratch, scale, rng.Normals(len(to))))
}

// Step draws a step of a normal random walk, whose covariance is size^2 times the first component's scale matrix.
func (m *Mixture) Step(to, from, scratch []float64, size float64, rng *random.Stream) {
	m.Components[0].place(to, from, floats.ScaleTo(scratch, size, rng.Normals(len(to))))
}

// Slide draws a point near another. It draws the component and the variance that
// the point came from, and takes an autoregressive step in that normal law (Nishihara,
// Murray and Adams, 2014; Cotter et al., 2013). With a small stride this is a random walk,
// and with a stride of 1 nearly a Jump.
func (m *Mixture) Slide(to, from, scratch []float64, stride float64, rng *random.Stream) {
	in := membership{shares: [Room]float64{1}}
	if len(m.Components) > 1 {
		m.locate(&in, from, scratch)
	}
	c := m.pick(func(k int) float64 { return in.shares[k] }, rng)
	variance := (m.Freedom + c.distance(scratch, from)) / chiSquare(m.Freedom+float64(len(from)), rng)
	floats.Scale(Memory(stride), scratch)
	floats.AddScaled(scratch, stride*math.Sqrt(variance), rng.Normals(len(to)))
	c.place(to, c.Centre, scratch)
}

// Memory returns the correlation between the two ends of a Slide.
func Memory(stride float64) float64 { return math.Sqrt(1 - float64(stride*stride)) }
