package benchmarks

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

func perParticleStep(b *testing.B, particleSteps int) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(particleSteps), "ns/particle-step")
}

func sweeps(options csmc.Options) func(*testing.B, ssm.Model[float64]) {
	return func(b *testing.B, model ssm.Model[float64]) {
		chain, err := csmc.NewChain(model, options)
		modeltest.OK(b, err)
		modeltest.OK(b, chain.Start(b.Context(), random.Key{}))
		modeltest.OK(b, chain.Sweep(b.Context(), random.Key{})) // the first touch of the memory is not timed
		for block := uint64(1); b.Loop(); block++ {
			modeltest.OK(b, chain.Sweep(b.Context(), random.Key{Block: block}))
		}
		perParticleStep(b, model.Steps()*options.Particles*options.Lanes)
	}
}

func filters(options smc.Options) func(*testing.B, ssm.Model[float64]) {
	options.Trigger = smc.WhenESSBelow(1)
	return func(b *testing.B, model ssm.Model[float64]) {
		filter, err := smc.NewFilter(model, options)
		modeltest.OK(b, err)
		for chain := uint64(0); b.Loop(); chain++ {
			filter.Restart(random.Key{Chain: chain})
			modeltest.OK(b, filter.Finish(b.Context()))
		}
		perParticleStep(b, model.Steps()*options.Particles*max(options.Lanes, 1))
	}
}

var layouts = []csmc.Options{{Particles: 2, Lanes: 16}, {Particles: 4, Lanes: 16}, {Particles: 16, Lanes: 16}, {Particles: 128, Lanes: 8},
	{Particles: 16, Lanes: 1}, {Particles: 64, Lanes: 1}, {Particles: 1024, Lanes: 1}}

func describe(o csmc.Options) string { return fmt.Sprintf("N=%d,chains=%d", o.Particles, o.Lanes) }

func BenchmarkSweep(b *testing.B) {
	for _, options := range layouts {
		b.Run(describe(options), func(b *testing.B) { eachInterface(b, sweeps(options)) })
	}
}

func BenchmarkFilter(b *testing.B) {
	for _, particles := range []int{100, 1000, 100_000} {
		b.Run(fmt.Sprint("N=", particles), func(b *testing.B) { eachInterface(b, filters(smc.Options{Particles: particles})) })
	}
}

func BenchmarkRulesAndSchemes(b *testing.B) {
	model, _ := simulated(b, volatility, 200)
	for _, rule := range csmc.Builtins() {
		b.Run(fmt.Sprint("sweep/", rule), func(b *testing.B) { sweeps(csmc.Options{Particles: 8, Lanes: 16, Rule: rule})(b, model) })
	}
	for scheme := smc.Multinomial; scheme <= smc.Residual; scheme++ {
		if scheme != smc.Residual {
			b.Run(fmt.Sprint("sweep/", scheme), func(b *testing.B) { sweeps(csmc.Options{Particles: 8, Lanes: 16, Resampling: scheme})(b, model) })
		}
		b.Run(fmt.Sprint("filter/", scheme), func(b *testing.B) { filters(smc.Options{Particles: 10_000, Resampling: scheme})(b, model) })
		b.Run(fmt.Sprint("lanes/", scheme), func(b *testing.B) { filters(smc.Options{Particles: 100, Lanes: 8, Resampling: scheme})(b, model) })
	}
}

// epidemic is examples/seir.mote at fixed parameters, reported daily.
const epidemic = `
	S[1] = 49900
	E[1] = 50
	I[1] = 50
	exposed[t] ~ binomial(S[t-1], 1 - exp(-0.5 * I[t-1] / 50000))
	onsets[t] ~ binomial(E[t-1], 1 - exp(-1 / 3))
	removed[t] ~ binomial(I[t-1], 1 - exp(-1 / 5))
	S[t] = S[t-1] - exposed[t]
	E[t] = E[t-1] + exposed[t] - onsets[t]
	I[t] = I[t-1] + onsets[t] - removed[t]
	observe reports[t] ~ neg_binomial_2(0.4 * I[t] + 0.1, 10)`

func BenchmarkTiers(b *testing.B) {
	model, _ := simulated(b, volatility, 200)
	compartments, _ := simulated(b, epidemic, 84)
	kernel.EachTier(func(tier kernel.Tier) {
		for _, options := range layouts {
			b.Run(fmt.Sprint(tier, "/", describe(options)), func(b *testing.B) { sweeps(options)(b, model) })
		}
		b.Run(fmt.Sprint(tier, "/filter"), func(b *testing.B) { filters(smc.Options{Particles: 1000})(b, model) })
		b.Run(fmt.Sprint(tier, "/epidemic"), func(b *testing.B) { filters(smc.Options{Particles: 1000})(b, compartments) })
	})
}

func BenchmarkLength(b *testing.B) {
	for steps := 1000; steps <= 1_000_000; steps *= 10 {
		b.Run(fmt.Sprint("T=", steps), func(b *testing.B) {
			model, _ := simulated(b, volatility, steps)
			b.Run("sweep", func(b *testing.B) { sweeps(csmc.Options{Particles: 4, Lanes: 8})(b, model) })
			b.Run("filter", func(b *testing.B) { filters(smc.Options{Particles: 200})(b, model) })
			b.Run("memory", func(b *testing.B) { memory(b, model) })
		})
	}
}

// memory reports what a chain holds after a sweep, beside what csmc.Bytes says it will.
func memory(b *testing.B, model ssm.Model[float64]) {
	const particles, lanes = 4, 8
	inUse := func() float64 {
		var statistics runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&statistics)
		return float64(statistics.HeapAlloc)
	}
	var held float64
	for b.Loop() {
		before := inUse()
		chain, err := csmc.NewChain(model, csmc.Options{Particles: particles, Lanes: lanes})
		modeltest.OK(b, err)
		modeltest.OK(b, chain.Sweep(b.Context(), random.Key{}))
		held = inUse() - before
		runtime.KeepAlive(chain)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(held/float64(model.Steps()*particles*lanes), "B/particle-step")
	b.ReportMetric(held/csmc.Bytes(model, particles, lanes), "held/stated")
}

// Each distribution is timed as the law of the observation, which costs its
// density, and as that of a second state, which costs its draws.
func BenchmarkDistributions(b *testing.B) {
	const e, p = "exp(x[t])", "inv_logit(x[t])"
	for _, law := range []string{
		"normal(x[t], 1)", "normal(x[t], 1) T[0, ]", "lognormal(x[t], 1)", "student_t(4, x[t], 1)", "cauchy(x[t], 1)",
		"double_exponential(x[t], 1)", "logistic(x[t], 1)", "uniform(x[t] - 9, x[t] + 9)", "exponential(" + e + ")", "gamma(2, " + e + ")",
		"inv_gamma(2, " + e + ")", "beta(1 + " + e + ", 2)", "weibull(2, " + e + ")", "half_normal(" + e + ")", "half_cauchy(" + e + ")",
		"bernoulli(" + p + ")", "bernoulli_logit(x[t])", "binomial(50, " + p + ")", "binomial_logit(50, x[t])", "beta_binomial(50, " + e + ", 2)",
		"poisson(5 * " + e + ")", "poisson_log(x[t])", "neg_binomial_2(5 * " + e + ", 3)", "neg_binomial_2_log(x[t], 3)",
		"categorical(" + p + " / 2, 0.5, 0.5 - " + p + " / 2)",
	} {
		name, _, _ := strings.Cut(law, "(")
		if strings.Contains(law, "T[") {
			name = "truncated_" + name
		}
		for use, lines := range map[string]string{"density": "observe y[t] ~ " + law, "draw": "z[t] ~ " + law + "\nobserve y[t] ~ normal(x[t], 1)"} {
			b.Run(use+"/"+name, func(b *testing.B) {
				model, _ := simulated(b, autoregression+lines, 200)
				filters(smc.Options{Particles: 1000})(b, model)
			})
		}
	}
}

// The model of a bearings-only tracker has several states and trigonometry.
func BenchmarkTracking(b *testing.B) {
	model, _ := simulated(b, `
		heading[1] ~ normal(0, 0.1)
		east[1] ~ normal(0, 1)
		north[1] ~ normal(0, 1)
		heading[t] ~ normal(heading[t-1], 0.05)
		east[t] ~ normal(east[t-1] + cos(heading[t-1]), 0.3)
		north[t] ~ normal(north[t-1] + sin(heading[t-1]), 0.3)
		observe range[t] ~ normal(sqrt(east[t]^2 + north[t]^2), 1)`, 200)
	b.Run("sweep", func(b *testing.B) { sweeps(csmc.Options{Particles: 16, Lanes: 8})(b, model) })
	b.Run("filter", func(b *testing.B) { filters(smc.Options{Particles: 1000})(b, model) })
}
