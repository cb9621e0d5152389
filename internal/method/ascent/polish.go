package ascent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// PolishOptions describe a noisy objective.
type PolishOptions struct {
	// Noise is about the standard deviation of its values.
	Noise float64
	// Scales bound the standard deviations of the design, where the objective is flat.
	Scales []float64
	// Calm is the number of rounds in a row that must find little to change.
	Calm int
}

// A Polished is the quadratic of the last round. Settled says that enough rounds were calm.
type Polished struct {
	Quadratic
	Settled bool
}

// Polish maximises a noisy objective by response surfaces (Box and Wilson, 1951), from a guess at its
// quadratic. Each round scatters points over the guess's ellipsoid, fits a quadratic to each term by
// least squares, and takes a step of Newton's within the ellipsoid. Earlier points count while they are near.
func Polish(l *ledger.Ledger, o Objective, guess Quadratic, options PolishOptions) (Polished, error) {
	const mostRounds = 16
	if len(guess.Centre) == 0 {
		return Polished{guess, true}, nil
	}
	p := polisher{PolishOptions: options, design: guess}
	for _, term := range o {
		if len(term.Rows) > 0 {
			p.surfaces = append(p.surfaces, &surface{Term: term, noise: options.Noise / math.Sqrt(float64(len(o)))})
		}
	}
	p.fitted = Quadratic{guess.Centre, guess.Covariance, slices.Repeat([]bool{true}, len(guess.Centre))}
	for round, calm := 0, 0; round < mostRounds; round++ {
		if err := p.scatter(l); err != nil {
			return Polished{}, err
		}
		if calm++; !p.step(round) {
			calm = 0
		}
		if calm == options.Calm {
			return Polished{p.fitted, true}, nil
		}
	}
	return Polished{Quadratic: p.fitted}, nil
}

type polisher struct {
	PolishOptions
	surfaces []*surface
	// design is where the next points go. It follows fitted, within limits.
	design, fitted Quadratic
}

// scatter evaluates a round of points.
func (p *polisher) scatter(l *ledger.Ledger) error {
	var owners []*surface
	var points [][]float64
	rng := l.Random()
	for _, s := range p.surfaces {
		for _, point := range s.design(p.design, rng) {
			owners, points = append(owners, s), append(points, point)
		}
	}
	values, err := l.Run("fitting a quadratic", len(points), func(i int, key random.Key) ([]float64, error) {
		return owners[i].Evaluate(l.Context(), points[i:i+1], key)
	})
	if err != nil {
		return err
	}
	for i, s := range owners {
		if kernel.IsFinite(values[i][0]) {
			s.points, s.values = append(s.points, points[i]), append(s.values, values[i][0])
		}
	}
	return nil
}

// step moves the design, and reports whether it had little cause to.
func (p *polisher) step(round int) (calm bool) {
	// These are curvatures, where the design expects 1.
	const flat, least, most, calmBelow = 0.1, 0.3, 30, 3
	d := len(p.design.Centre)
	gradient, precision, noise := make([]float64, d), mat.NewSymDense(d, nil), mat.NewSymDense(d, nil)
	for _, s := range p.surfaces {
		if !s.fit(gradient, precision, noise) {
			p.design.Covariance = scaled(p.design.Covariance, 0.1)
			return false
		}
	}
	root, _ := p.design.Root()
	white := congruent(root.T(), precision)
	values, vectors := eigen(white)
	var directions mat.Dense
	directions.Mul(root, vectors)

	inverse := compose(&directions, values, func(v float64) float64 { return 1 / max(v, least) })
	step := Times(inverse, gradient)
	gain, chance := floats.Dot(step, gradient)/2, floats.Sum(elementwise(inverse, noise))/2
	reach := 1.0
	for _, s := range p.surfaces {
		reach = max(reach, floats.Norm(Times(s.inverse, Pick(step, s.Rows)), 2)/s.radius())
	}
	centre := floats.AddScaledTo(make([]float64, d), p.design.Centre, 1/reach, step)
	p.fitted = newQuadratic(centre, root, white, flat)

	// Half of a small change, in logarithms, keeps the noise in one fit from steering the next.
	next := compose(&directions, values, func(v float64) float64 { return 1 / max(math.Sqrt(max(v, least*least)), min(v/2, most)) })
	next = bounded(next, p.Scales)
	growth := 1.0
	for k := range d {
		growth = max(growth, next.At(k, k)/p.design.Covariance.At(k, k))
	}
	p.design = Quadratic{Centre: centre, Covariance: next}
	// Noise alone gains chance on average, and spreads the curvatures. Where the objective
	// levels off towards the edge of a range, the design would widen without end.
	const slight, mostGrowth, mostWidenings = 0.05, 2, 3
	allowance := 1 + 2*chance/math.Sqrt(float64(d))
	fits := floats.Max(values) < calmBelow*allowance && (growth < mostGrowth*allowance || round >= mostWidenings)
	return fits && reach == 1 && gain < slight*float64(d)+4*chance
}

// bounded shrinks a covariance wherever it is wider than the scales.
func bounded(covariance *mat.SymDense, scales []float64) *mat.SymDense {
	inverses := make([]float64, len(scales))
	for k, scale := range scales {
		inverses[k] = 1 / scale
	}
	values, vectors := eigen(congruent(mat.NewDiagDense(len(scales), inverses), covariance))
	if floats.Max(values) <= 1 {
		return covariance
	}
	var directions mat.Dense
	directions.Mul(mat.NewDiagDense(len(scales), scales), vectors)
	return compose(&directions, values, func(v float64) float64 { return min(max(v, 1e-16), 1) })
}

// congruent returns a s a'.
func congruent(a mat.Matrix, s mat.Symmetric) *mat.SymDense {
	var product mat.Dense
	product.Product(a, s, a.T())
	n, _ := product.Dims()
	return mat.NewSymDense(n, product.RawMatrix().Data)
}

func scaled(s *mat.SymDense, by float64) *mat.SymDense {
	product := new(mat.SymDense)
	product.ScaleSym(by, s)
	return product
}

func elementwise(a, b mat.Matrix) []float64 {
	var product mat.Dense
	product.MulElem(a, b)
	return product.RawMatrix().Data
}
