package maximum

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/method/ascent"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
)

// A Start is where one search ended, with its height after each iteration.
type Start struct {
	X, Trace []float64
	Score    Score
	// Agrees says that it came nearly as high as the maximum, ended on its slope, or led there.
	Agrees bool
	// SDs are rough standard errors.
	SDs []float64
	// settled says that it stopped of its own accord.
	settled bool
}

func (s Start) last() float64 { return s.Trace[len(s.Trace)-1] }

// lately is the mean of a noisy trace's end.
func (s Start) lately() float64 { return stat.Mean(s.Trace[len(s.Trace)*3/4:], nil) }

// flagOf puts a truth among the numbers that a task returns.
func flagOf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// runStarts runs searches, each from the best of a few draws from the prior.
func (p *Problem[S]) runStarts(l *ledger.Ledger, phase string, count int, judge ascent.Objective,
	search func(index int, x []float64, key random.Key) (Start, error)) (starts []Start, err error) {
	run := l.Run
	if p.options.Split {
		run = l.Split
	}
	results, err := run(phase, cmp.Or(p.options.Starts, count), func(index int, key random.Key) ([]float64, error) {
		x, err := p.firstPoint(l, judge, key)
		if err != nil {
			return nil, err
		}
		key.Part = 1 << 60
		s, err := search(index, x, key)
		return slices.Concat([]float64{flagOf(s.settled)}, s.X, s.SDs, s.Trace), err
	})
	if err != nil {
		return nil, err
	}
	for _, r := range results {
		d := p.Dimension
		starts = append(starts, Start{settled: r[0] == 1, X: r[1 : 1+d], SDs: r[1+d : 1+2*d], Trace: r[1+2*d:]})
	}
	return starts, nil
}

// firstPoint may take many draws, as an exact likelihood must be above zero where its climb begins.
func (p *Problem[S]) firstPoint(l *ledger.Ledger, judge ascent.Objective, key random.Key) ([]float64, error) {
	const mostRounds = 100
	for round := 1; ; round++ {
		key.Part += 1 << 50
		points := p.Draw(lanes, key)
		for _, point := range points {
			p.initialise(point)
		}
		heights, err := judge.Evaluate(l.Context(), points, key)
		if err != nil {
			return nil, err
		}
		best := floats.MaxIdx(heights)
		if kernel.IsFinite(heights[best]) || round == mostRounds || !p.options.Exact && kernel.IsFinite(floats.Sum(points[best])) {
			return points[best], nil
		}
	}
}

// initialise gives a point the values of Init, and names the first that is out of its range there.
func (p *Problem[S]) initialise(x []float64) (outside string) {
	for _, name := range slices.SortedFunc(maps.Keys(p.options.Init), func(a, b string) int { return p.rows[a] - p.rows[b] }) {
		row := p.rows[name]
		if x[row] = p.Free(x, row, p.options.Init[name]); !kernel.IsFinite(x[row]) {
			return name
		}
	}
	return ""
}

// StartsApart reports whether the starts begin at different values of a row, as they do unless Init gives one.
func (p *Problem[S]) StartsApart(row int) bool {
	for name := range p.options.Init {
		if p.rows[name] == row {
			return false
		}
	}
	return true
}

func (p *Problem[S]) checkInit() error {
	var outside string
	for _, draw := range p.draws {
		if outside = p.initialise(slices.Clone(draw)); outside == "" {
			return nil
		}
	}
	return &sampling.InitError{
		Parameter: outside,
		Message:   fmt.Sprintf("the starting value %s = %v is not inside the range of its prior", outside, p.options.Init[outside]),
	}
}

// choose marks the starts that came within a margin of the best, and returns that one.
func (p *Problem[S]) choose(l *ledger.Ledger, starts []Start, margin float64) (Start, error) {
	best := slices.MaxFunc(starts, func(a, b Start) int { return cmp.Compare(a.Score.Value, b.Score.Value) })
	if !kernel.IsFinite(best.Score.Value) {
		cause := cmp.Or(initial.Explain(l.Context(), p.model, p.Values(best.X)), errors.New("the prior rules it out, or filters die there"))
		return best, fmt.Errorf("none of %d starts found a likelihood above zero. Where the first ended, %w", len(starts), cause)
	}
	for k := range starts {
		starts[k].Agrees = starts[k].Score.Value >= best.Score.Value-margin
	}
	return best, nil
}
