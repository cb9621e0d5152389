package kernel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/mote/mote/internal/testutil/near"
)

const precision = 200

func exactly(x float64) *big.Float { return new(big.Float).SetPrec(precision).SetFloat64(x) }

// exactExp sums the series of exp(x / 2^20), and squares it twenty times.
func exactExp(x *big.Float) *big.Float {
	small := new(big.Float).SetMantExp(x, -20)
	sum, term := exactly(1), exactly(1)
	for k := 1.; k < 16; k++ {
		sum.Add(sum, term.Quo(term.Mul(term, small), exactly(k)))
	}
	for range 20 {
		sum.Mul(sum, sum)
	}
	return sum
}

// exactLog refines a close guess by Newton's method: y + x/exp(y) - 1.
func exactLog(x *big.Float, guess float64) *big.Float {
	y := exactly(guess)
	for range 2 {
		ratio := exactly(0).Quo(x, exactExp(y))
		y.Add(y, ratio.Sub(ratio, exactly(1)))
	}
	return y
}

func ulps(got float64, want *big.Float) float64 {
	nearest, _ := want.Float64()
	spacing := math.Nextafter(math.Abs(nearest), math.Inf(1)) - math.Abs(nearest)
	difference := exactly(0).Sub(exactly(got), want)
	count, _ := difference.Quo(difference, exactly(spacing)).Float64()
	return math.Abs(count)
}

func TestElementaryFunctionsAreAccurate(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	between := func(low, high float64) func() float64 {
		return func() float64 { return low + (high-low)*rng.Float64() }
	}
	anyPositive := func() float64 { return math.Float64frombits(1 + rng.Uint64N(math.Float64bits(math.MaxFloat64))) }
	subnormal := func() float64 { return math.Float64frombits(1 + rng.Uint64N(1<<52)) }
	tiny := func() float64 { return math.Ldexp(rng.Float64()-0.5, -rng.IntN(60)) }
	for _, c := range []struct {
		name   string
		f      func(float64) float64
		exact  func(x, got float64) *big.Float
		limit  float64
		ranges []func() float64
	}{
		{"exp", Exp, func(x, _ float64) *big.Float { return exactExp(exactly(x)) }, 2,
			[]func() float64{between(-745, 709.78), between(-745, -708), between(-1, 1), tiny}},
		{"log", Log, func(x, got float64) *big.Float { return exactLog(exactly(x), got) }, 2,
			[]func() float64{anyPositive, subnormal, between(0.3, 3), func() float64 { return 1 + tiny() }}},
		{"expm1", Expm1, func(x, _ float64) *big.Float { return exactly(0).Sub(exactExp(exactly(x)), exactly(1)) }, 5,
			[]func() float64{between(-40, 700), between(-1, 1), tiny}},
		{"log1p", Log1p, func(x, got float64) *big.Float { return exactLog(exactly(0).Add(exactly(x), exactly(1)), got) }, 3,
			[]func() float64{between(-1, 3), between(0, 1e300), tiny}},
	} {
		worst := 0.
		for _, draw := range c.ranges {
			for range 2000 {
				x := draw()
				miss := ulps(c.f(x), c.exact(x, c.f(x)))
				if !(miss <= c.limit) {
					t.Fatalf("%s(%v) = %v is off by %.2f ulp", c.name, x, c.f(x), miss)
				}
				worst = max(worst, miss)
			}
		}
		t.Logf("%s: worst error %.2f ulp", c.name, worst)
	}
}

func TestLogGammaMatchesTheStandardLibrary(t *testing.T) {
	for x := 1e-300; x < 1e300; x *= 1.013 {
		want, _ := math.Lgamma(x)
		if got := LogGamma(x); !near.Within(got, want, 2e-14+1e-15*math.Abs(want)) {
			t.Fatalf("LogGamma(%v) = %v, want %v", x, got, want)
		}
	}
}

func TestSpecialValues(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for _, c := range []struct {
		op            Op
		a, b, c, want float64
	}{
		{op: OpExp, a: 0, want: 1}, {op: OpExp, a: -inf, want: 0}, {op: OpExp, a: inf, want: inf}, {op: OpExp, a: nan, want: nan},
		{op: OpExp, a: 709.79, want: inf}, {op: OpExp, a: -745.2, want: 0}, {op: OpExp, a: -745.1, want: 5e-324},
		{op: OpLog, a: 1, want: 0}, {op: OpLog, a: 0, want: -inf}, {op: OpLog, a: -1, want: nan},
		{op: OpLog, a: inf, want: inf}, {op: OpLog, a: -inf, want: nan}, {op: OpLog, a: nan, want: nan},
		{op: OpLog1p, a: -1, want: -inf}, {op: OpLog1p, a: -2, want: nan}, {op: OpLog1p, a: inf, want: inf},
		{op: OpExpm1, a: -inf, want: -1}, {op: OpExpm1, a: inf, want: inf}, {op: OpExpm1, a: nan, want: nan},
		{op: OpLogGamma, a: 0, want: inf}, {op: OpLogGamma, a: 1, want: 0}, {op: OpLogGamma, a: 2, want: 0},
		{op: OpLogGamma, a: inf, want: inf}, {op: OpLogGamma, a: -1.5, want: nan}, {op: OpLogGamma, a: nan, want: nan},
		{op: OpMin, a: nan, b: 1, want: nan}, {op: OpMax, a: 1, b: nan, want: nan}, {op: OpLess, a: nan, b: 1, want: nan},
		{op: OpSelect, a: nan, b: 1, c: 2, want: nan}, {op: OpSelect, a: 0, b: nan, c: 2, want: 2}, {op: OpSelect, a: -3, b: 1, c: nan, want: 1},
		{op: OpSin, a: 0, want: 0}, {op: OpCos, a: 0, want: 1}, {op: OpCos, a: math.Pi, want: -1}, {op: OpSin, a: inf, want: nan}, {op: OpCos, a: nan, want: nan},
		{op: OpFloor, a: -0.5, want: -1},
	} {
		if got := Apply(c.op, c.a, c.b, c.c, 0); bitsOf(got) != bitsOf(c.want) {
			t.Errorf("op %d of (%v, %v, %v) = %v, want %v", c.op, c.a, c.b, c.c, got, c.want)
		}
	}
}

func TestWeightsAreAsAccurateAsTheirLogs(t *testing.T) {
	const rows = 4000
	weights, logs := NewWeights(rows, Width), Aligned[float64](rows*Width)
	for k := Width; k < len(logs); k++ {
		logs[k] = -800 * math.Pow(float64(k)/float64(len(logs)), 4)
	}
	for coarse, allowed := range map[bool]float64{false: 0, true: WeightError} {
		weights.Coarse = coarse
		if !weights.Exponentiate(logs) || weights.Values[0] != 1 {
			t.Fatalf("the largest weight is %v", weights.Values[0])
		}
		for k, got := range weights.Values {
			if want := Exp(logs[k]); !near.Within(got, want, (allowed+(4-logs[k])*0x1p-52)*want+1e-307) {
				t.Fatalf("the weight for %v is %v, want %v", logs[k], got, want)
			}
		}
	}
}

func TestSineAndCosineMatchTheStandardLibrary(t *testing.T) {
	for size := 1e-300; size < 0x1p46; size *= 1.0007 + 1e-3/(size+1e-3) {
		for _, x := range []float64{size, -size} {
			if sin, cos := math.Sincos(x); !(near.Within(Sin(x), sin, 7e-16*min(size, 1)) && near.Within(Cos(x), cos, 7e-16)) {
				t.Fatalf("at %v: sine %v for %v, cosine %v for %v", x, Sin(x), sin, Cos(x), cos)
			}
		}
	}
	if got := Cos(math.Pi / 2); !near.Within(got/6.123233995736766e-17, 1, 1e-15) {
		t.Errorf("the cosine of pi/2, rounded, is %v", got)
	}
}
