package dist_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/random"
)

func BenchmarkDraw(b *testing.B) {
	for _, c := range cases {
		b.Run(c.law.String(), func(b *testing.B) {
			rng := random.New(1)
			for b.Loop() {
				c.law.Draw(rng)
			}
		})
	}
}

func BenchmarkLogDensity(b *testing.B) {
	for _, c := range cases {
		b.Run(c.law.String(), func(b *testing.B) {
			x := c.law.Draw(random.New(1))
			for b.Loop() {
				c.law.LogDensity(x)
			}
		})
	}
}

// BenchmarkHandWritten is the yardstick for BenchmarkLogDensity/normal.
func BenchmarkHandWritten(b *testing.B) {
	normal := func(x, mean, sd float64) float64 {
		z := (x - mean) / sd
		return -z*z/2 - math.Log(sd) - math.Log(2*math.Pi)/2
	}
	for b.Loop() {
		normal(0.3, 1, 2)
	}
}

// BenchmarkCounts changes the arguments at every draw, as an epidemic model does.
func BenchmarkCounts(b *testing.B) {
	for _, mean := range []float64{0.1, 1, 3, 9, 15, 25, 40, 100, 1e4} {
		run := func(name string, draw func(rng *random.Stream, mean float64) float64) {
			b.Run(fmt.Sprint(name, "/", mean), func(b *testing.B) {
				rng := random.New(1)
				for k := 0; b.Loop(); k++ {
					draw(rng, mean*(1+float64(k&63)/1000))
				}
			})
		}
		run("poisson", func(rng *random.Stream, mean float64) float64 { return dist.Poisson{Mean: mean}.Draw(rng) })
		for _, trials := range []float64{math.Ceil(3 * mean), 1e3 * mean} {
			run(fmt.Sprint("binomial of ", trials), func(rng *random.Stream, mean float64) float64 {
				return dist.Binomial{Trials: trials, Probability: mean / trials}.Draw(rng)
			})
		}
	}
}
