package dist_test

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"gonum.org/v1/gonum/stat/distuv"
)

const draws = 200_000

func TestEveryFamilyHasCases(t *testing.T) {
	covered := map[*family.Family]bool{nil: true}
	for _, c := range cases {
		covered[c.law.family] = true
	}
	for _, name := range family.Names() {
		if f := family.Lookup(name); !covered[f] || goTypes[name+" T"] != nil && !covered[f.Truncated] {
			t.Errorf("%s has no case", name)
		}
	}
}

func TestManualListsEveryFamily(t *testing.T) {
	manual, err := os.ReadFile("../docs/distributions.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range family.Names() {
		if !strings.Contains(string(manual), "\n| `"+name+"(") {
			t.Errorf("docs/distributions.md has no row for %s", name)
		}
	}
}

func TestDistributions(t *testing.T) {
	for k, c := range slices.Concat(cases, combinedCases) {
		t.Run(c.law.String(), func(t *testing.T) {
			rng := random.New(uint64(k))
			points := quantiles(c.law, rng)
			checkDensity(t, c.law, points, c.oracle)
			masses, count := masses(c.law, points), draws
			if k >= len(cases) {
				count = 2000 // some invert their distribution function, which is slow
			}
			checkTails(t, c.law, points, masses)
			for _, s := range c.law.samplers() {
				checkDraws(t, c.law, points, masses, s.name, s.sample(uint64(k), count))
			}
			checkFormsAgree(t, c.law, points)
			checkOutsideSupport(t, c.law)
			checkInvalidArguments(t, c.law, points[0])
			checkGradient(t, c.law, points[len(points)/3])
			if combined[c.law.name] != nil {
				return // these take their working memory from a pool, which may be emptied
			}
			if n := testing.AllocsPerRun(20, func() { c.law.LogDensity(c.law.Draw(rng)) }); n > 0 {
				t.Errorf("%v allocations", n)
			}
		})
	}
}

// quantiles returns distinct values that span the law, from a pilot sample.
func quantiles(l law, rng *random.Stream) []float64 {
	pilot := make([]float64, 2000)
	for k := range pilot {
		pilot[k] = l.Draw(rng)
	}
	slices.Sort(pilot)
	points := []float64{pilot[3], pilot[12]}
	for k := 40; k < len(pilot); k += 60 {
		points = append(points, pilot[k])
	}
	return slices.Compact(append(points, pilot[len(pilot)-13], pilot[len(pilot)-4]))
}

// agrees allows an error of tolerance, relative to want where that is beyond 1.
func agrees(got, want, tolerance float64) bool {
	if math.IsNaN(want) || math.IsInf(want, 0) {
		return got == want || math.IsNaN(got) && math.IsNaN(want)
	}
	return near.Within(got, want, tolerance*max(1, math.Abs(want)))
}

func checkDensity(t *testing.T, l law, points []float64, oracle func(float64) float64) {
	if err := l.Check(); err != nil {
		t.Error(err)
	}
	for _, x := range points {
		if oracle != nil && !agrees(l.LogDensity(x), oracle(x), 1e-9) {
			t.Errorf("log density at %v is %v, want %v", x, l.LogDensity(x), oracle(x))
		}
	}
}

// checkDraws integrates the density between the points, and compares the masses
// with 1 and, by a chi-square test, with the draws.
func checkDraws(t *testing.T, l law, points, masses []float64, how string, sample []float64) {
	lower, upper := l.support()
	counts := make([]float64, len(points)+1)
	for _, x := range sample {
		if !(lower <= x && x <= upper) || l.family.Discrete && x != math.Floor(x) {
			t.Fatalf("drew %v %s", x, how)
		}
		bin, _ := slices.BinarySearch(points, x)
		counts[bin]++
	}
	total, statistic := 0.0, 0.0
	for bin, mass := range masses {
		total += mass
		if expected := mass * float64(len(sample)); expected > 0 || counts[bin] > 0 {
			statistic += (counts[bin] - expected) * (counts[bin] - expected) / expected
		}
	}
	// The tolerance is for the quadrature, across the corner of double_exponential.
	if !agrees(total, 1, 1e-6) {
		t.Errorf("the total mass is %v", total)
	}
	if p := (distuv.ChiSquared{K: float64(len(points))}).Survival(statistic); !(p > 0.01/float64(len(cases)*len(l.samplers()))) {
		t.Errorf("the draws %s do not follow the density: p = %v", how, p)
	}
}

// masses returns the probability up to the first point, between each two, and beyond the last.
func masses(l law, points []float64) []float64 {
	lower, upper := l.support()
	mass, first, last := integral, points[0], points[len(points)-1]
	if l.family.Discrete {
		reach := 10 * (last - first + 1)
		mass, lower, upper = sum, max(lower-1, first-reach), min(upper, last+reach)
	}
	edges := slices.Concat([]float64{lower}, points, []float64{upper})
	result := make([]float64, len(points)+1)
	for k := range result {
		result[k] = mass(func(x float64) float64 { return math.Exp(l.LogDensity(x)) }, edges[k], edges[k+1])
	}
	return result
}

func sum(probability func(float64) float64, above, upper float64) (total float64) {
	for x := above + 1; x <= upper; x++ {
		total += probability(x)
	}
	return total
}

// integral uses double-exponential quadrature, which copes with poles and heavy tails.
func integral(density func(float64) float64, lower, upper float64) (total float64) {
	if lower == -inf {
		return integral(func(x float64) float64 { return density(-x) }, -upper, inf)
	}
	const step = 1.0 / 128
	for s := -5.0; s <= 5; s += step {
		offset := math.Exp(math.Pi * math.Sinh(s))
		slope := offset * math.Pi * math.Cosh(s)
		if upper < inf {
			offset, slope = (upper-lower)/(1+1/offset), (upper-lower)*slope/(1+offset)/(1+offset)
		}
		total += density(lower+offset) * slope * step
	}
	return total
}

// checkFormsAgree compares the Go type with the family's formulas.
func checkFormsAgree(t *testing.T, l law, points []float64) {
	for _, x := range append([]float64{-inf, -1, 0, 0.5, 1, 1e300, inf, math.NaN()}, points...) {
		got, want := l.LogDensity(x), l.formula(l.family.LogDensity, x)
		if !agrees(got, want, 1e-9) || math.IsNaN(got) != math.IsNaN(x) || got == inf {
			t.Errorf("log density at %v is %v, and %v by the formula", x, got, want)
		}
	}
	if prior, ok := l.Law.(dist.Prior); ok == l.family.Discrete && combined[l.name] == nil {
		t.Error("the priors should be the continuous distributions")
	} else if ok {
		lower, upper := prior.Support()
		if wantLower, wantUpper := l.support(); lower != wantLower || upper != wantUpper {
			t.Errorf("the support is %v to %v, want %v to %v", lower, upper, wantLower, wantUpper)
		}
	}
}

func checkOutsideSupport(t *testing.T, l law) {
	lower, upper := l.support()
	outside := []float64{
		-inf, math.Nextafter(lower, -inf), lower - 1 - math.Abs(lower),
		inf, math.Nextafter(upper, inf), upper + 1 + math.Abs(upper),
	}
	if l.family.Discrete {
		outside = append(outside, lower+0.5)
	}
	for _, x := range outside {
		if got := l.LogDensity(x); got != -inf {
			t.Errorf("log density at %v is %v, want -Inf", x, got)
		}
	}
}

var invalid = map[family.Domain][]float64{
	family.Positive:    {0, -0.5, -inf},
	family.NonNegative: {-0.5, -inf},
	family.Probability: {-0.5, -1e-11, 1 + 1e-7, 1.5, inf},
	family.BelowOne:    {-0.5, 1, 1.5},
	family.Whole:       {2.5, inf},
	family.Count:       {-1, 2.5, inf},
}

func checkInvalidArguments(t *testing.T, valid law, x float64) {
	for k := range valid.args {
		for _, value := range append([]float64{math.NaN()}, invalid[valid.family.Argument(k).Domain]...) {
			checkRefused(t, valid.with(k, value), x)
		}
	}
}

func checkRefused(t *testing.T, l law, x float64) {
	results := []float64{l.LogDensity(x), l.formula(l.family.LogDensity, x)}
	for _, s := range l.samplers() {
		results = append(results, s.sample(1, 8)...)
	}
	if slices.ContainsFunc(results, func(v float64) bool { return !math.IsNaN(v) }) || l.Check() == nil {
		t.Errorf("%v gives densities and draws %v, and error %v", l, results, l.Check())
	}
}

// checkGradient compares the derivatives of the formula with central differences.
func checkGradient(t *testing.T, l law, x float64) {
	leaves, values := l.leaves(x)
	gradient := expr.Gradient(l.family.LogDensity(leaves[0], leaves[1:]), leaves)
	for k, value := range values {
		step := 1e-6 * max(math.Abs(value), 1e-300)
		if value == 0 {
			step = 1e-6
		}
		at := func(v float64) float64 {
			if k == 0 {
				return l.LogDensity(v)
			}
			return l.with(k-1, v).LogDensity(x)
		}
		above, below := at(value+step), at(value-step)
		if math.IsInf(value, 0) || !family.Real.Contains(above-below) {
			continue // a count, or at the end of its range
		}
		got := expr.Eval(gradient[k], func(leaf *expr.Node) float64 { return values[leaf.Index] })
		// The difference has the rounding of two densities, and the curvature that it ignores.
		curvature := math.Abs(above + below - 2*at(value))
		if change := 2 * step * got; !near.Within(change, above-below, 1e-9+curvature) {
			t.Errorf("derivative %d at %v is %v, want %v", k, x, got, (above-below)/(2*step))
		}
	}
}
