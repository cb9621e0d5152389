package family

import (
	"math"

	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/random"
)

// Poisson and binomial draws are the inner loop of epidemic models, where the
// arguments change at every draw, so set-up counts as much as the draw. Small
// means invert the distribution function. Large ones use the transformed
// rejection of Hörmann (1993), PTRS and BTRS, with his names for the constants.

const (
	// invertBelow is the mean from which rejection is quicker than inversion.
	invertBelow = 30
	// longestSearch is beyond any value that inversion can reach, but by rounding.
	longestSearch = 128
)

var reciprocals = func() (table [longestSearch]float64) {
	for k := range table {
		table[k] = 1 / float64(k)
	}
	return table
}()

// events draws from the Poisson distribution.
func events(rng *random.Stream, mean float64) float64 {
	switch {
	case !NonNegative.Contains(mean):
		return math.NaN()
	case mean >= invertBelow:
		return manyEvents(rng, mean)
	}
	for {
		u := rng.Uniform()
		if u <= 1-mean {
			return 0
		}
		if k, found := search(u, kernel.Exp(-mean), mean, 0); found {
			return k
		}
	}
}

// rareSuccesses draws from the binomial distribution with p <= 1/2.
func rareSuccesses(rng *random.Stream, n, p float64) float64 {
	if n*p >= invertBelow {
		return manySuccesses(rng, n, p)
	}
	for {
		u := rng.Uniform()
		if u <= 1-n*p {
			return 0
		}
		odds := p / (1 - p)
		if k, found := search(u, kernel.Exp(n*kernel.Log1p(-p)), (n+1)*odds, odds); found && k <= n {
			return k
		}
	}
}

// search finds the u quantile of the law with P(0) = mass and
// P(k) = P(k-1) (a/k - b). It fails if rounding leaves the total below u.
func search(u, mass, a, b float64) (quantile float64, found bool) {
	for k := 1; k < longestSearch; k++ {
		if u <= mass {
			return float64(k - 1), true
		}
		u -= mass
		mass *= a*reciprocals[k] - b
	}
	return 0, false
}

func manyEvents(rng *random.Stream, mean float64) float64 {
	b := 0.931 + 2.53*math.Sqrt(mean)
	a := -0.059 + 0.02483*b
	for {
		u, v := rng.Uniform()-0.5, rng.Uniform()
		margin := 0.5 - math.Abs(u)
		k := math.Floor((2*a/margin+b)*u + mean + 0.43)
		if margin >= 0.07 && (0.9277-v)*(b-2) >= 3.6224 {
			return k
		}
		if k < 0 || margin < 0.013 && v > margin {
			continue
		}
		height := v * (1.1239 + 1.1328/(b-3.4)) / (a/(margin*margin) + b)
		if kernel.Log(height) <= poissonLogMass(k, mean) {
			return k
		}
	}
}

func poissonLogMass(k, mean float64) float64 {
	if k < tabulated {
		return k*kernel.Log(mean) - mean - logFactorials[int(k)]
	}
	return k - mean - k*kernel.Log1p((k-mean)/mean) - 0.5*kernel.Log(k) - halfLog2Pi - stirlingError(k)
}

func manySuccesses(rng *random.Stream, n, p float64) float64 {
	variance := n * p * (1 - p)
	sd := math.Sqrt(variance)
	b := 1.15 + 2.53*sd
	a := -0.0873 + 0.0248*b + 0.01*p
	for {
		u, v := rng.Uniform()-0.5, rng.Uniform()
		margin := 0.5 - math.Abs(u)
		k := math.Floor((2*a/margin+b)*u + n*p + 0.5)
		if margin >= 0.07 && (0.92-v)*b >= 4.2 {
			return k
		}
		if k < 0 || k > n {
			continue
		}
		logHeight := kernel.Log(v * (2.83 + 5.1/b) * sd / (a/(margin*margin) + b))
		mode := math.Floor((n + 1) * p)
		if logHeight <= logFactorialRatio(mode, k)+logFactorialRatio(n-mode, n-k)+(k-mode)*kernel.Log(p/(1-p)) {
			return k
		}
	}
}
