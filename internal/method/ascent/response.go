package ascent

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// data are a term's noisy values at some points, in the standard deviations of a design. Each value is the sum of its parts.
type data struct {
	points, parts [][]float64
	values        []float64
	// terms counts those of the objective.
	terms int
}

// A response is a quadratic that was fitted to data: its slope at the origin, the covariance that noise gives that slope, and minus its Hessian.
type response struct {
	slope             []float64
	spread, curvature *mat.SymDense
	// unproven is the part of the curvature that is beyond the belief, and that noise may have made.
	unproven *mat.SymDense
	// doubt is the greatest sd of the curvature along an axis, as a share of that, or of half the design's if that is more.
	doubt float64
	// residuals are scaled up for the freedom that the fit took, and freedom is what it left.
	residuals []float64
	freedom   float64
}

// fit is Bayesian regression, with the outer product of the parts' slopes as a prior for the curvature. Where the
// values are many or precise, they decide. A filter that loses the data gives a value far below the rest, so
// outliers lose weight. noise is a guess at the values' sd, and known is a part of the curvature.
func (d data) fit(noise float64, known *mat.SymDense) (r response, ok bool) {
	const mostRounds, guessWorth, outlying, perMedian, least = 5, 4, 3, 1.483, 1e-4
	roots, sd := slices.Repeat([]float64{1}, len(d.values)), max(noise, least)
	for round := range mostRounds {
		b, errors := vague(len(d.points[0])), []float64{0}
		if len(d.parts[0]) > 1 {
			// The outer product is right only if the model is. The data choose how far to trust it.
			errors = []float64{0.15, 0.5, 1.5, 5}
			if b, ok = d.outer(roots, sd, known); !ok {
				return r, false
			}
		}
		if r, ok = d.regress(b, errors, roots, sd); !ok {
			return r, false
		}
		var sizes []float64
		for _, residual := range r.residuals {
			sizes = append(sizes, math.Abs(residual))
		}
		seen, before := perMedian*slices.Sorted(slices.Values(sizes))[len(sizes)/2], sd
		sd = max(math.Sqrt((guessWorth*noise*noise+r.freedom*seen*seen)/(guessWorth+r.freedom)), least)
		change := math.Abs(math.Log(sd / before))
		for i, size := range sizes {
			root := min(outlying*sd/size, 1)
			change, roots[i] = max(change, math.Abs(root-roots[i])), root
		}
		if change < 0.1*float64(1+round) {
			break
		}
	}
	return r, true
}

// regress fits value = c + (slope + skew z'z) z - z' H z / 2, where H is (1 + excess) times the belief, plus a symmetric
// matrix. Both have a relative error, and of those that are offered it takes the likeliest, with a leaning to the first.
// roots are those of the points' weights.
//
// On a sphere, the part of any cubic that looks like a slope is in proportion to z'z. Without the skew,
// the top would be put nearer to the likelihood's mean than to its mode.
func (d data) regress(b belief, errors, roots []float64, sd float64) (r response, ok bool) {
	n, k := len(d.values), len(b.values)
	x, y := mat.NewDense(n, 2+2*k+k*(k+1)/2, nil), make([]float64, n)
	for i, point := range d.points {
		z, expected := Times(b.axes.T(), point), 0.
		row := append(append(x.RawRowView(i)[:0], 1), z...)
		row = append(row, floats.ScaleTo(make([]float64, k), floats.Dot(z, z), z)...)
		for a := range z {
			for _, other := range z[:a] {
				row = append(row, -z[a]*other)
			}
			row, expected = append(row, -z[a]*z[a]/2), expected-b.values[a]*z[a]*z[a]/2
		}
		floats.Scale(roots[i]/sd, append(row, expected))
		y[i] = (d.values[i] - d.values[0] - expected) * roots[i] / sd
	}
	squares, products := squaresOf(x), Times(x.T(), y)
	var best posterior
	for rank, relative := range errors {
		p, found := newPosterior(squares, products, b.precisions(relative, d.terms))
		if p.logEvidence -= float64(rank); found && (!ok || p.logEvidence > best.logEvidence) {
			best, ok = p, true
		}
	}
	if !ok {
		return r, false
	}
	r = best.response(b, squares)
	r.freedom, r.residuals = max(float64(n)-best.taken, 1), floats.SubTo(y, y, Times(x, best.mean))
	floats.Scale(sd*math.Sqrt(float64(n)/r.freedom), floats.DivTo(r.residuals, r.residuals, roots))
	return r, true
}

// precisions returns the prior's for each coefficient of regress. The constant and the slopes have none.
// It shrinks a skew the less for each of many terms, as what that leaves adds up over them faster than noise does.
func (b belief) precisions(relative float64, terms int) []float64 {
	const leastSize, leastExcess, thirdDerivative = 0.3, 0.5, 0.7
	k := len(b.values)
	skew := thirdDerivative / float64(2*(k+2))
	precisions := append(make([]float64, 1+k), slices.Repeat([]float64{1 / (skew * skew * float64(terms))}, k)...)
	for i := range b.values {
		for j := range i + 1 {
			variance := relative * relative * max(b.values[i], leastSize) * max(b.values[j], leastSize)
			if j < i {
				variance /= 2
			}
			precisions = append(precisions, 1/(variance+b.variance.At(i, j)))
		}
	}
	return append(precisions, 1/max(relative*relative, leastExcess*leastExcess))
}

// A posterior is that of a regression with errors of variance 1, and a normal prior about zero.
type posterior struct {
	mean       []float64
	covariance *mat.SymDense
	// logEvidence omits what the prior does not change. taken is the effective number of coefficients.
	logEvidence, taken float64
}

// newPosterior takes x'x and x'y.
func newPosterior(squares *mat.SymDense, products, precisions []float64) (p posterior, ok bool) {
	all := scaled(squares, 1)
	for j, precision := range precisions {
		all.SetSym(j, j, all.At(j, j)+precision)
	}
	var logDeterminant float64
	if p.covariance, logDeterminant, ok = invert(all); !ok {
		return p, false
	}
	p.mean = Times(p.covariance, products)
	p.logEvidence = (floats.Dot(p.mean, products) - logDeterminant) / 2
	for j, precision := range precisions {
		if p.taken += 1 - precision*p.covariance.At(j, j); precision > 0 {
			p.logEvidence += math.Log(precision) / 2
		}
	}
	return p, true
}

// response turns the coefficients of regress back to the design's axes.
func (p posterior) response(b belief, squares *mat.SymDense) (r response) {
	k, excess := len(b.values), len(p.mean)-1
	curvature, unproven, at := mat.NewSymDense(k, nil), mat.NewSymDense(k, nil), 1+2*k
	for i, value := range b.values {
		for j := range i + 1 {
			curvature.SetSym(i, j, p.mean[at+j])
		}
		at += i
		curvature.SetSym(i, i, p.mean[at]+(1+p.mean[excess])*value)
		variance := p.covariance.At(at, at) + 2*value*p.covariance.At(at, excess) + value*value*p.covariance.At(excess, excess)
		r.doubt = max(r.doubt, math.Sqrt(variance)/max(curvature.At(i, i), 0.5))
		unproven.SetSym(i, i, min(max(curvature.At(i, i)-value, 0), 2*math.Sqrt(variance)))
		at++
	}
	spread := congruent(mat.DenseCopyOf(p.covariance).Slice(1, 1+k, 0, len(p.mean)), squares)
	r.slope, r.spread = Times(b.axes, p.mean[1:1+k]), congruent(b.axes, spread)
	r.curvature, r.unproven = congruent(b.axes, curvature), congruent(b.axes, unproven)
	return r
}
