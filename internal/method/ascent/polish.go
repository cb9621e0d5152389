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
	// Affordable is the number of points that a round may have, even where fewer would do.
	Affordable int
	// Base, if set, is a curvature in each coordinate that the Parts of the objective's one term do not show, such as a prior's.
	Base []float64
	// Rough stops at the first round that finds little to change. Otherwise two in a row must, and the maximum and its curvature be well known.
	Rough bool
}

// A Polished is the quadratic of the last round. Settled says that enough rounds were calm.
type Polished struct {
	Quadratic
	Settled bool
}

// Polish maximises a noisy objective by response surfaces (Box and Wilson, 1951), from a guess at its
// quadratic. Each round scatters points over the guess's ellipsoid, fits a quadratic to each term (see
// data.fit), and takes a step of Newton's within the ellipsoid. Earlier points count while they are near.
func Polish(l *ledger.Ledger, o Objective, guess Quadratic, options PolishOptions) (Polished, error) {
	const mostRounds, mostCalm = 16, 6
	if len(guess.Centre) == 0 {
		return Polished{guess, true}, nil
	}
	p := polisher{PolishOptions: options, design: guess}
	for _, term := range o {
		if len(term.Rows) > 0 {
			p.surfaces = append(p.surfaces, &surface{Term: term, terms: len(o), noise: options.Noise / math.Sqrt(float64(len(o)))})
		}
	}
	p.fitted = Quadratic{guess.Centre, guess.Covariance, slices.Repeat([]bool{true}, len(guess.Centre))}
	calm, needed := 0, 2
	if options.Rough {
		needed = 1
	}
	for round := 0; round < mostRounds && calm < mostCalm && !(calm >= needed && (p.precise || options.Rough)); round++ {
		if err := p.scatter(l); err != nil {
			return Polished{}, err
		}
		if calm++; !p.step(round) {
			calm = 0
		}
	}
	return Polished{p.fitted, calm >= needed}, nil
}

type polisher struct {
	PolishOptions
	surfaces []*surface
	// design is where the next points go. It follows fitted, within limits.
	design, fitted Quadratic
	// precise says that more points would improve fitted by little.
	precise bool
}

// scatter evaluates a round of points.
func (p *polisher) scatter(l *ledger.Ledger) error {
	var owners []*surface
	var points [][]float64
	rng := l.Random()
	for _, s := range p.surfaces {
		for _, point := range s.design(p.design, p.Affordable, rng) {
			owners, points = append(owners, s), append(points, point)
		}
	}
	parts, err := l.Run("fitting a quadratic", len(points), func(i int, key random.Key) ([]float64, error) {
		return owners[i].evaluate(l.Context(), points[i], key)
	})
	if err != nil {
		return err
	}
	for i, s := range owners {
		if kernel.IsFinite(floats.Sum(parts[i])) {
			s.points, s.parts = append(s.points, points[i]), append(s.parts, parts[i])
		}
	}
	return nil
}

// step moves the design, and reports whether it had little cause to.
func (p *polisher) step(round int) (calm bool) {
	// These are curvatures, where the design expects 1.
	const flat, least, calmBelow = 0.1, 0.3, 3
	d := len(p.design.Centre)
	total := sum{gradient: make([]float64, d), noise: mat.NewSymDense(d, nil), precision: mat.NewSymDense(d, nil), unproven: mat.NewSymDense(d, nil)}
	for _, s := range p.surfaces {
		if !s.addTo(&total, p.Base) {
			p.design.Covariance = scaled(p.design.Covariance, 0.1)
			return false
		}
	}
	root, _ := p.design.Root()
	white := congruent(root.T(), total.precision)
	values, vectors := eigen(white)
	var directions mat.Dense
	directions.Mul(root, vectors)

	inverse := compose(&directions, values, func(v float64) float64 { return 1 / max(v, least) })
	step := Times(inverse, total.gradient)
	gain, chance := floats.Dot(step, total.gradient)/2, floats.Sum(elementwise(inverse, total.noise))/2
	reach := 1.0
	for _, s := range p.surfaces {
		reach = max(reach, floats.Norm(Times(s.inverse, Pick(step, s.Rows)), 2)/s.radius())
	}
	centre := floats.AddScaledTo(make([]float64, d), p.design.Centre, 1/reach, step)
	p.fitted = newQuadratic(centre, root, white, flat)
	proven := scaled(total.unproven, -1/math.Sqrt(float64(len(p.surfaces)))) // as the surfaces' errors are independent
	proven.AddSym(proven, total.precision)
	proven = congruent(root.T(), proven)
	for k, doubtful := range newQuadratic(centre, root, proven, flat).Flat { // a design cannot widen past its scales to settle that
		p.fitted.Flat[k] = p.fitted.Flat[k] || doubtful && p.fitted.SD(k) > p.Scales[k]
	}
	growth := p.redesign(round, centre, root, proven)

	// The slope's noise costs the maximum chance on average. These leave an estimate
	// a quarter of a standard error out, and a standard error a sixth.
	const mostLoss, mostDoubt, steady = 0.03, 0.35, 1.5
	p.precise = chance < mostLoss*float64(d) && total.doubt < mostDoubt && growth < steady
	// Noise alone gains chance on average, and spreads the curvatures.
	const slight, mostGrowth = 0.05, 1.8
	allowance := 1 + 2*chance/math.Sqrt(float64(d))
	fits := floats.Max(values) < calmBelow*allowance && growth < mostGrowth*allowance
	return fits && reach == 1 && gain < slight*float64(d)+4*chance
}

// redesign follows the curvature, in the units of the present design's root, and returns the most that any variance grew.
//
// Where a design is far too narrow it sees only noise, which half of the time looks like some of the curvature
// that it expects. So it follows only what is proven, and widens until the curvature stands out.
func (p *polisher) redesign(round int, centre []float64, root *mat.Dense, proven *mat.SymDense) (growth float64) {
	const least, most = 0.2, 30
	values, vectors := eigen(proven)
	var directions mat.Dense
	directions.Mul(root, vectors)
	// Half of a small change, in logarithms, keeps the noise in one fit from steering the next.
	next := compose(&directions, values, func(v float64) float64 { return 1 / max(math.Sqrt(max(v, least*least)), min(v/2, most)) })
	next = bounded(next, p.Scales)
	// Where the objective levels off towards the edge of a range, a design that is already wide would widen without end.
	const mostWidenings, wide = 3, 0.3
	for k := range centre {
		if round < mostWidenings || p.design.SD(k) < wide {
			growth = max(growth, next.At(k, k)/p.design.Covariance.At(k, k))
		}
	}
	p.design = Quadratic{Centre: centre, Covariance: next}
	return growth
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
