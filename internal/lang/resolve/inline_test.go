package resolve_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/testutil/near"
)

// A sketch is a random model, simple enough to run straight from its lines.
// Each value is cos of a sum of terms, plus a made-up noise if it is random.
type sketch []sketchLine

type sketchLine struct {
	variable, time int // time 0 is t
	random         bool
	terms          []sketchTerm
}

// A sketchTerm reads a variable, or the covariate if that is negative.
type sketchTerm struct{ variable, lag int }

const sketchVariables, sketchSteps = 4, 9

func newSketch(rng *rand.Rand) sketch {
	var s sketch
	for v := range sketchVariables {
		random := rng.IntN(3) == 0
		for _, time := range []int{1, 2, 0} {
			if time > 0 && rng.IntN(3) == 0 {
				continue
			}
			line := sketchLine{variable: v, time: time, random: random != (rng.IntN(10) == 0)}
			for range 1 + rng.IntN(2) {
				term := sketchTerm{rng.IntN(v+1) - 1, 0}
				if time != 1 && rng.IntN(2) == 0 {
					term = sketchTerm{rng.IntN(sketchVariables+1) - 1, 1 + rng.IntN(2-time/2)}
				}
				line.terms = append(line.terms, term)
			}
			s = append(s, line)
		}
	}
	return s
}

func (s sketch) String() string {
	text := "data u\n"
	for _, line := range s {
		sum := fmt.Sprint("t + ", line.time)
		for _, term := range line.terms {
			sum += strings.Replace(fmt.Sprintf(" + v%d[t-%d]", term.variable, term.lag), "v-1", "u", 1)
		}
		format := "v%d[%s] = cos(%s)\n"
		if line.random {
			format = "v%d[%s] ~ normal(cos(%s), 1)\n"
		}
		text += fmt.Sprintf(format, line.variable, []string{"t", "1", "2"}[line.time], sum)
	}
	return text
}

func madeUp(name string, time int) float64 { return math.Sin(float64(int(name[len(name)-1]) * time)) }

// value is NaN where the variable does not exist.
func (s sketch) value(variable, time int) float64 {
	if time < 1 {
		return math.NaN()
	}
	if variable < 0 {
		return madeUp("u", time)
	}
	line := s[slices.IndexFunc(s, func(l sketchLine) bool { return l.variable == variable && (l.time == time || l.time == 0) })]
	sum := float64(time + line.time)
	for _, term := range line.terms {
		sum += s.value(term.variable, time-term.lag)
	}
	if line.random {
		return math.Cos(sum) + madeUp(fmt.Sprint(variable), time)
	}
	return math.Cos(sum)
}

func TestInliningKeepsEveryValue(t *testing.T) {
	rng, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 1500 {
		s := newSketch(rng)
		m, err := load(s.String(), nil)
		if err != nil {
			wantError(t, err, "has no value at")
			continue
		}
		accepted++
		checkPromises(t, m)
		var path [1 + sketchSteps][sketchVariables]float64
		for time := 1; time <= sketchSteps; time++ {
			leaf := func(n *expr.Node) float64 {
				switch n.Op {
				case expr.Time:
					return float64(time)
				case expr.Data:
					return madeUp("u", time-n.Lag)
				}
				return path[time-n.Lag][n.Index]
			}
			for k, v := range slices.Concat(m.States, m.Intermediates) {
				got := math.NaN()
				if statement := v.At(time - 1); statement != nil {
					if got = expr.Eval(statement.Roots()[0], leaf); statement.Law != nil {
						got += madeUp(v.Name, time)
					}
				}
				path[time][k] = got
				if want := s.value(int(v.Name[1]-'0'), time); !near.OrAbsent(got, want, 1e-12) {
					t.Fatalf("%s at %d is %v, want %v, in\n%s\n%s", v.Name, time, got, want, s, printModel(m))
				}
			}
		}
	}
	if accepted < 500 {
		t.Errorf("only %d models were valid", accepted)
	}
}
