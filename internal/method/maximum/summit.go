package maximum

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/method/ascent"
	"github.com/mote/mote/internal/simd/kernel"
)

// A hill is the top that a start led to. The quadratic is in the coordinates of Found.Read.
type hill struct {
	ascent.Polished
	x     []float64
	score Score
}

// summit takes the best start to the top, and others where they are in doubt, and then scores the highest.
func (p *Problem[S]) summit(l *ledger.Ledger, f *Found, best Start) error {
	top, err := p.highest(l, f, best)
	if err != nil {
		return err
	}
	if err := p.conclude(l, f, top, best); err != nil {
		return err
	}
	if inner, err := p.lookInwards(l, f, best); err != nil {
		return err
	} else if inner.X != nil {
		if top, err = p.polish(l, f, inner.X, inner); err != nil {
			return err
		}
		if err := p.conclude(l, f, top, inner); err != nil {
			return err
		}
	}
	return p.rescore(l, f)
}

// highest returns the highest hill that the starts lead to, and marks those that agree with it. As their scores are rough,
// one that is nearly as high and on another hill may lead higher. Lower ones are followed until two starts agree.
func (p *Problem[S]) highest(l *ledger.Ledger, f *Found, best Start) (hill, error) {
	const mostHills = 4
	top, err := p.polish(l, f, amongAgreeing(f.Starts), best)
	if err != nil {
		return top, err
	}
	hills, order, reached := []hill{top}, ascent.Rows(len(f.Starts)), make([]float64, len(f.Starts))
	for k, start := range f.Starts {
		reached[k] = start.Score.Value
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(reached[b], reached[a]) })
	reached[order[0]] = max(reached[order[0]], top.score.Value)
	mark := func() (agreeing float64) {
		for k, start := range f.Starts {
			f.Starts[k].Agrees = reached[k] > top.score.Value-p.margin(f) || top.explains(ascent.Pick(start.X, f.Read), start.Score.Value, f.noise)
			agreeing += flagOf(f.Starts[k].Agrees)
		}
		return agreeing
	}
	for _, k := range order {
		if p.options.Rough || len(hills) == mostHills || !kernel.IsFinite(reached[k]) {
			break
		}
		follow := mark() < 2 && !f.Starts[k].Agrees
		start := f.Starts[k]
		if start.Score.Value > top.score.Value-p.margin(f) {
			if follow, err = p.isApart(l, f, start, hills); err != nil {
				return top, err
			}
		}
		if !follow {
			continue
		}
		next, err := p.polish(l, f, start.X, start)
		if err != nil {
			return top, err
		}
		hills, reached[k] = append(hills, next), max(reached[k], next.score.Value)
		if next.score.Value > top.score.Value+math.Hypot(next.score.SE, top.score.SE) {
			top = next
		}
	}
	mark()
	return top, nil
}

// explains reports whether a point is on the hill's own slope, within eight standard errors. Iterated filtering
// stops there where its swarm is too small for some observation, or its walk does the work of a noise in the model.
func (h hill) explains(x []float64, height, noise float64) bool {
	const farthest = 8 * 8 / 2
	expected := h.Fall(x)
	return expected < farthest && math.Abs(h.score.Value-height-expected) < expected/3+noise
}

// lookInwards returns a point that is higher than a maximum at an edge, if there is one across the bulk of the
// prior. A walk can stand in for a small noise, whose sd then runs off to where the likelihood has no slope to come back by.
func (p *Problem[S]) lookInwards(l *ledger.Ledger, f *Found, best Start) (inner Start, err error) {
	const level, mostEdges = 0.05, 8
	var points [][]float64
	for _, row := range f.Edge[:min(len(f.Edge), mostEdges)] {
		for _, spreads := range []float64{-2, -1, 0, 1} {
			points = append(points, with(f.X, row, p.medians[row]+spreads*math.Copysign(p.spreads[row], p.medians[row]-f.X[row])))
		}
	}
	scores, err := scoreAll(l, "looking for other maxima", f.objective, points, p.replicates(f, 2, 3))
	inner.Score.Value = f.Score.Value + level + 2*f.noise
	for k, s := range scores {
		if s.Value > inner.Score.Value {
			inner = Start{X: points[k], Score: s, SDs: best.SDs}
		}
	}
	return inner, err
}

// amongAgreeing returns the mean of the starts that agree. Their errors are independent, so on one hill it is nearer the top than they are.
func amongAgreeing(starts []Start) []float64 {
	mean, count := make([]float64, len(starts[0].X)), 0.
	for _, start := range starts {
		if start.Agrees {
			floats.Add(mean, start.X)
			count++
		}
	}
	floats.Scale(1/count, mean)
	return mean
}

// isApart reports whether a start is on none of the hills: their quadratics do not explain its height, and a valley lies between.
func (p *Problem[S]) isApart(l *ledger.Ledger, f *Found, start Start, hills []hill) (bool, error) {
	for _, h := range hills {
		if h.Fall(ascent.Pick(start.X, f.Read)) < max(h.score.Value-start.Score.Value, 0)+2*p.margin(f) {
			return false, nil
		}
		var between [][]float64
		for _, share := range []float64{1. / 3, 2. / 3} {
			between = append(between, floats.AddScaledTo(make([]float64, len(h.x)), h.x, share, floats.SubTo(make([]float64, len(h.x)), start.X, h.x)))
		}
		scores, err := scoreAll(l, "looking for other maxima", f.objective, between, p.replicates(f, 2, 3))
		if err != nil || min(scores[0].Value, scores[1].Value) > min(start.Score.Value, h.score.Value)-0.5-2*f.noise {
			return false, err
		}
	}
	return true, nil
}

// polish takes a point to the top of its hill, and scores that. It falls back on the start if the point is lower.
// Filters may be far noisier at the top than where they were tuned, and it then goes on with larger ones.
func (p *Problem[S]) polish(l *ledger.Ledger, f *Found, x []float64, start Start) (h hill, err error) {
	const mostRounds = 3
	if !slices.Equal(x, start.X) {
		s, err := score(l, "judging the starts", f.objective, x, p.replicates(f, 2, 3))
		if err != nil {
			return h, err
		}
		if !(s.Value > start.Score.Value-2*f.noise) {
			x = start.X
		}
	}
	// The scales are wanted only roughly, so dear filters give way to smaller ones.
	scout, rough := f.objective, p.polishOptions(f)
	if fewer := max(f.Particles/3, scouts); rough.Affordable < 4*len(f.Read) && fewer < f.Particles {
		scout, rough.Noise = f.estimator(fewer), f.noise*math.Sqrt(float64(f.Particles)/float64(fewer))
	}
	h.x = x
	h.Quadratic, err = ascent.Axes(l, scout.Restricted(x, f.Read), ascent.Pick(x, f.Read), ascent.Pick(start.SDs, f.Read), rough)
	for round := 1; err == nil; round++ {
		if h.Polished, err = ascent.Polish(l, f.objective.Restricted(x, f.Read), h.Quadratic, p.polishOptions(f)); err != nil {
			break
		}
		h.x = ascent.Put(x, f.Read, h.Centre)
		h.score, err = score(l, "scoring", f.objective, h.x, p.replicates(f, 14, 20))
		if err != nil || p.options.Rough || round == mostRounds || h.score.burden() < 2*mostBurden || p.resize(f, h.score) < 1.5 {
			break
		}
	}
	return h, err
}

func (p *Problem[S]) polishOptions(f *Found) ascent.PolishOptions {
	options := ascent.PolishOptions{Noise: f.noise, Scales: ascent.Pick(p.scales, f.Read), Affordable: p.affordable(f), Rough: p.options.Rough}
	if p.options.Posterior {
		for _, spread := range ascent.Pick(p.spreads, f.Read) {
			options.Base = append(options.Base, 1/(spread*spread))
		}
	}
	return options
}

// rescore uses larger filters, where those that suit a search would leave the log of their mean too low and too rough to compare models by.
func (p *Problem[S]) rescore(l *ledger.Ledger, f *Found) error {
	const wantedBurden = 0.8
	particles := p.allowed(f.Particles, float64(f.Particles)*f.Score.burden()/wantedBurden)
	if p.options.Rough || 2*particles < 3*f.Particles {
		return nil
	}
	finer, err := score(l, "scoring", f.estimator(particles), f.X, p.replicates(f, 14, 20))
	f.Score.Value, f.Score.SE = finer.Value, finer.SE
	for g, term := range finer.Terms {
		f.Score.Terms[g].Value, f.Score.Terms[g].SE = term.Value, term.SE
	}
	return err
}

// conclude makes a hill the maximum, and looks for the parameters that are at an edge there.
func (p *Problem[S]) conclude(l *ledger.Ledger, f *Found, top hill, best Start) error {
	const replicates = 5
	f.X, f.Quadratic, f.Score, f.Inside, f.Edge = top.x, top.Quadratic, top.score, nil, nil
	// The best start's score is the highest of several noisy ones.
	f.Settled = top.Settled && f.Score.Value > best.Score.Value-0.5-3*max(f.noise, min(f.Score.Noise, mostNoise))
	f.Work = float64(f.Particles) * (f.noise*f.noise + 2*f.Score.Noise*f.Score.Noise) / 3
	if p.options.Posterior {
		f.Inside = f.Read
		return nil
	}
	if err := p.findEdges(l, f, func(k int) bool { return top.Flat[k] || top.SD(k) > p.scales[f.Read[k]]/3 }, replicates); err != nil {
		return err
	}
	for _, row := range slices.Backward(f.Edge) {
		k, _ := slices.BinarySearch(f.Read, row)
		f.Quadratic = f.Quadratic.Given(k, f.X[row])
	}
	return nil
}
