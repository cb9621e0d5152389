package diagnose

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

// A run holds draw i of quantity q in chain c at [q][c][i].
type run [][][]float64

func newRun(quantities, chains, draws int, phi float64) run {
	rng, r := seeded(), make(run, quantities)
	for q := range r {
		r[q] = autoregression(rng, chains, draws, phi)
	}
	return r
}

// feed adds draws from to to-1 of the chains that start at first, as two columns.
func (r run) feed(tracker *Tracker, first, from, to int) *Tracker {
	values := make([]float64, len(r)*tracker.lanes)
	for i := from; i < to; i++ {
		for q, chains := range r {
			for lane, chain := range chains[first:min(first+tracker.lanes, len(chains))] {
				values[q*tracker.lanes+lane] = chain[i]
			}
		}
		cut := len(r) / 2 * tracker.lanes
		tracker.Add(values[:cut:cut], values[cut:])
	}
	return tracker
}

func (r run) tracker(lanes int) *Tracker {
	return NewTracker(len(r), lanes, TrackerOptions{Chains: len(r[0]), Quantiles: true})
}

func (r run) track(lanes int) (trackers []*Tracker) {
	for first := 0; first < len(r[0]); first += lanes {
		trackers = append(trackers, r.feed(r.tracker(lanes), first, 0, len(r[0][0])))
	}
	return trackers
}

func (r run) series(lanes int) summary.Series { return Combine(r.track(lanes), len(r[0]), 1)[0] }

func TestTrackerMatchesKeptDraws(t *testing.T) {
	r := newRun(3, 8, 32, 0.6) // too short to be thinned
	for c, chain := range r[1] {
		for i := range chain {
			chain[i] += 1e9
			r[2][c][i] += float64(c) + float64(i)/100
		}
	}
	got := r.series(8)
	for q, chains := range r {
		var kept Workspace
		want := kept.Summarize(chains)
		kept.split.load(kept.draws, kept.length)
		for name, pair := range map[string][2]float64{
			"sd": {got.SD[q], float64(want.SD)}, "R-hat": {got.RHat[q], kept.split.rHat()},
			"q05": {got.Q05[q], float64(want.Q05)}, "q50": {got.Q50[q], float64(want.Q50)}, "q95": {got.Q95[q], float64(want.Q95)},
		} {
			if !near.OrAbsent(pair[0], pair[1], 1e-12) {
				t.Errorf("quantity %d: %s is %v, want %v", q, name, pair[0], pair[1])
			}
		}
		if !near.OrAbsent(got.Mean[q], float64(want.Mean), 1e-12+1e-15*math.Abs(got.Mean[q])) {
			t.Errorf("quantity %d: mean is %v, want %v", q, got.Mean[q], want.Mean)
		}
	}
}

func TestThinningIsEvenAndBounded(t *testing.T) {
	tracker := NewTracker(1, 1, TrackerOptions{Chains: 100, Quantiles: true})
	for draw := 1; draw <= 3000; draw++ {
		tracker.Add([]float64{float64(draw)})
		store := tracker.thinned
		if len(store.Rows) != draw/store.Spacing || len(store.Rows) < min(rowLimit(draw/2, 100)/2, draw, 10) || len(store.Rows) > 20 {
			t.Fatalf("draw %d: %d rows, %d apart", draw, len(store.Rows), store.Spacing)
		}
		for k, row := range store.Rows {
			if row[0] != float64((k+1)*store.Spacing) {
				t.Fatalf("draw %d: row %d holds draw %v", draw, k, row[0])
			}
		}
	}
}

func TestResultsDoNotDependOnLanes(t *testing.T) {
	r := newRun(22, 13, 777, 0.7)
	want := fmt.Sprint(Combine(r.track(16), 13, 2))
	for _, lanes := range []int{1, 8} {
		if got := fmt.Sprint(Combine(r.track(lanes), 13, 2)); got != want {
			t.Errorf("%d lanes give other results than 16", lanes)
		}
	}
	trackers := r.track(8)
	for k, mixing := range StateMixing(trackers, 13, []string{"a", "b"}) {
		if want := Combine(trackers, 13, 2)[k].Mixing(mixing.Name); mixing != want {
			t.Errorf("StateMixing gives %+v, Combine %+v", mixing, want)
		}
	}
}

func TestResumingFromAnyDrawChangesNothing(t *testing.T) {
	const draws = 600
	r := newRun(5, 11, draws, 0.7)
	want := fmt.Sprint(r.series(16))
	for _, stop := range []int{0, 1, 2, 7, 64, 65, 373, draws} {
		var saved bytes.Buffer
		shards := slices.Concat(r.feed(r.tracker(8), 0, 0, stop).Export(), r.feed(r.tracker(8), 8, 0, stop).Export())
		if err := gob.NewEncoder(&saved).Encode(shards[:11]); err != nil {
			t.Fatal(err)
		}
		var states []sampling.StateSums
		if err := gob.NewDecoder(&saved).Decode(&states); err != nil {
			t.Fatal(err)
		}
		resumed := r.tracker(16)
		if err := resumed.Import(states); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(Combine([]*Tracker{r.feed(resumed, 0, stop, draws)}, 11, 1)[0]); got != want {
			t.Errorf("stopping at draw %d changes the results", stop)
		}
	}
}

func TestImportRefusesDamage(t *testing.T) {
	r := newRun(3, 2, 100, 0)
	for name, damage := range map[string]func(*sampling.StateSums){
		"options":   func(s *sampling.StateSums) { s.Options.Chains++ },
		"draws":     func(s *sampling.StateSums) { s.Draws++ },
		"short sum": func(s *sampling.StateSums) { s.Sum = s.Sum[1:] },
		"lost row":  func(s *sampling.StateSums) { s.Totals.Rows = s.Totals.Rows[1:] },
		"short row": func(s *sampling.StateSums) { s.Thinned.Rows[3] = nil },
		"spacing":   func(s *sampling.StateSums) { s.Totals.Spacing = 0 },
	} {
		states, fresh := r.track(8)[0].Export(), r.tracker(8)
		damage(&states[1])
		if err := fresh.Import(states); err == nil || fresh.draws != 0 {
			t.Errorf("%s: error %v, and %d draws", name, err, fresh.draws)
		}
	}
}

func TestChainsOfUnequalLength(t *testing.T) {
	r := newRun(1, 24, 900, 0)
	trackers := []*Tracker{r.feed(r.tracker(8), 0, 0, 900), r.feed(r.tracker(8), 8, 0, 131), r.tracker(8)}
	var all []float64
	for c := range 8 {
		all = slices.Concat(all, r[0][c], r[0][8+c][:131])
	}
	got := Combine(trackers, 24, 1)[0]
	mean, sd := stat.MeanStdDev(all, nil)
	// With some 400 batches the ESS has a relative error of about 0.15.
	if !near.OrAbsent(got.Mean[0], mean, 1e-12) || !near.OrAbsent(got.SD[0], sd, 1e-12) || !near.OrAbsent(got.ESS[0]/float64(len(all)), 1, 0.5) || !near.OrAbsent(got.RHat[0], 1, 0.01) {
		t.Errorf("got %+v, want mean %v and sd %v from %d independent draws", got, mean, sd, len(all))
	}
}

func TestTrackerVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		value func(x float64, chain, draw int) float64
		want  string
	}{
		"mixing":   {func(x float64, _, _ int) float64 { return x }, "converged"},
		"absent":   {func(float64, int, int) float64 { return math.NaN() }, "converged"},
		"constant": {func(float64, int, int) float64 { return 0.1 }, "converged"},
		"rare":     {func(_ float64, c, i int) float64 { return float64(indicator(c == 3 && i == 0)) }, "converged"},
		"stuck":    {func(_ float64, c, _ int) float64 { return 0.1 * float64(c%2) }, "not converged: x at t = 2 is stuck"},
		"apart":    {func(x float64, c, _ int) float64 { return x + float64(indicator(c == 3)) }, "not converged: x at t = 2 has an effective"},
		"drifting": {func(x float64, _, i int) float64 { return x + float64(i)/250 }, "not converged: x at t = 2 has"},
		"late NaN": {func(x float64, _, i int) float64 { return x + math.Sqrt(float64(400-i)) }, "not converged: x at t = 2 cannot"},
		"infinite": {func(float64, int, int) float64 { return math.Inf(1) }, "not converged: x at t = 2 cannot"},
	} {
		r := newRun(3, 8, 501, 0)
		for chain, draws := range r[1] {
			for i, x := range draws {
				draws[i] = c.value(x, chain, i)
			}
		}
		if got := summary.Judge(1000, nil, StateMixing(r.track(8), 8, []string{"x"})).String(); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestShortRunsAreNotConverged(t *testing.T) {
	for _, chains := range []int{1, 8} {
		for draws := range 20 {
			r := newRun(2, chains, draws, 0)
			if verdict := summary.Judge(1000, nil, StateMixing(r.track(8), chains, []string{"x"})); verdict.Converged {
				t.Errorf("%d chains of %d draws: %v", chains, draws, verdict)
			}
		}
	}
}

// exactESS is the number of independent draws whose mean has the same variance
// as that of stationary autoregressions.
func exactESS(chains, draws int, phi float64) float64 {
	time := 1.0
	for lag := 1; lag < draws; lag++ {
		time += 2 * (1 - float64(lag)/float64(draws)) * math.Pow(phi, float64(lag))
	}
	return float64(chains*draws) / time
}

// The variance that the ESS implies may be a little too high, as in any initial
// sequence estimator, but must not be too low by more than the test's own error.
func TestBatchESSIsCalibrated(t *testing.T) {
	const quantities = 200
	for _, c := range []struct {
		chains, draws int
		phi           float64
	}{
		{16, 100, 0}, {16, 200, 0.5}, {16, 1203, 0.9}, {16, 130, -0.4}, {16, 1000, -0.4},
		{16, 1000, 0.99}, {8, 300, 0.99}, {1, 3000, 0.5}, {1, 20000, 0.9}, {1, 5000, 0.97},
	} {
		ratios := newRun(quantities, c.chains, c.draws, c.phi).series(min(c.chains, 16)).ESS
		exact := exactESS(c.chains, c.draws, c.phi)
		for q, ess := range ratios {
			ratios[q] = exact / ess
		}
		mean, sd := stat.MeanStdDev(ratios, nil)
		t.Logf("%+v: exact ESS %.0f; exact over estimate has mean %.3f, sd %.3f, max %.2f", c, exact, mean, sd, slices.Max(ratios))
		if mean < 1-3*sd/math.Sqrt(quantities) || mean > 1.15 {
			t.Errorf("%+v: the variance of the mean is estimated at %.3f times its value", c, mean)
		}
		if exact > 900 && slices.Max(ratios) > 2 {
			t.Errorf("%+v: the lowest ESS is %.2f times too low", c, slices.Max(ratios))
		}
	}
}

func TestTrackerMemory(t *testing.T) {
	options := TrackerOptions{Chains: 16, Quantiles: true}
	if size := TrackerBytes(1e5, 16, options); size > 400e6 {
		t.Errorf("100000 quantities need %d bytes", size)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	tracker := NewTracker(501, 8, options)
	runtime.ReadMemStats(&after)
	if got, want := float64(after.TotalAlloc-before.TotalAlloc), float64(TrackerBytes(501, 8, options)); !near.OrAbsent(got/want, 1, 0.02) {
		t.Errorf("allocated %v bytes, predicted %v", got, want)
	}
	values := make([]float64, 501*8)
	if n := testing.AllocsPerRun(1, func() {
		for range 1000 {
			tracker.Add(values[:800], values[800:])
		}
	}); n != 0 {
		t.Errorf("Add made %v allocations", n)
	}
}

// BenchmarkTracker gives each cost per value of a whole run.
func BenchmarkTracker(b *testing.B) {
	const quantities, lanes, draws = 1000, 16, 1000
	sweeps := autoregression(seeded(), 97, quantities*lanes, 0)
	var tracker *Tracker
	fill := func(quantiles bool) {
		tracker = NewTracker(quantities, lanes, TrackerOptions{lanes, quantiles})
		rng := seeded()
		for range draws {
			tracker.Add(sweeps[rng.IntN(len(sweeps))])
		}
	}
	for _, step := range []struct {
		name string
		call func()
	}{
		{"Add", func() { fill(false) }},
		{"AddWithQuantiles", func() { fill(true) }},
		{"StateMixing", func() { StateMixing([]*Tracker{tracker}, lanes, []string{"x"}) }},
		{"Combine", func() { Combine([]*Tracker{tracker}, lanes, 1) }},
	} {
		b.Run(step.name, func(b *testing.B) {
			fill(true)
			perValue(b, quantities*lanes*draws, step.call)
		})
	}
}
