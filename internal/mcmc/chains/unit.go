package chains

import (
	"context"
	"math/bits"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
)

// jointDraws bounds the joint draws of parameters and final states, over all chains. There
// are fewer where they would hold more than jointValues.
const jointDraws, jointValues = 8192, 1 << 24

// A unit is one sampler with the record of its chains. One goroutine runs it at a time.
type unit struct {
	place
	run     *runner
	sampler Sampler
	counter StayCounter
	tracker *diagnose.Tracker
	stays   []int
	records []sampling.Record
	values  []float64 // of the last draw
	// paths holds the whole paths that the sink has yet to see, chain after
	// chain for each iteration.
	paths []float64
	// aside is the sampler as it was before an iteration that is under way, or was cut short.
	aside [][]byte
}

func newUnit(run *runner, p place) (*unit, error) {
	method := run.method
	sampler, err := method.New(p.lanes, run.warmup)
	if err != nil {
		return nil, err
	}
	u := &unit{place: p, run: run, sampler: sampler, records: make([]sampling.Record, p.chains)}
	for c := range u.records {
		u.records[c].Parameters = make([][]float64, len(method.Parameters))
	}
	if len(method.States) > 0 {
		u.tracker = diagnose.NewTracker(len(method.States)*method.Steps, p.lanes, tracking(run.options))
		u.counter, _ = sampler.(StayCounter)
		if u.counter != nil {
			u.stays = kernel.Aligned[int](method.Steps * p.lanes)
		}
	}
	return u, nil
}

func (u *unit) key(use uint64, iteration int) random.Key {
	return random.Key{Seed: u.run.options.Seed, Purpose: use, Chain: uint64(u.first), Block: uint64(iteration)}
}

func (u *unit) warm(ctx context.Context, iteration int) error {
	return u.sampler.Warm(ctx, u.key(purpose.Warmup, iteration))
}

func (u *unit) draw(ctx context.Context, iteration int) error {
	return u.sampler.Draw(ctx, u.key(purpose.Draw, iteration))
}

// record keeps what the run needs of the sampler's last draw.
func (u *unit) record(iteration int) {
	var path [][]float64
	if u.tracker != nil {
		path = u.sampler.Path()
	}
	values := u.shown(path)
	for lane, record := range u.records {
		for p, draws := range record.Parameters {
			record.Parameters[p] = append(draws, values[p*u.lanes+lane])
		}
	}
	if u.tracker == nil {
		return
	}
	u.tracker.Add(path...)
	if u.counter != nil {
		u.counter.CountStays(u.stays)
	}
	u.keepFinal(path, iteration+1)
	if u.run.options.Paths != nil {
		u.keepPaths(path)
	}
}

// finalSpacing returns the power of two by which that many draws are thinned.
func (r *runner) finalSpacing(draws int) int {
	rows := max(min(jointDraws, jointValues/max(r.finalWidth(), 1))/r.options.Chains, 2)
	return 1 << bits.Len(uint(max(draws-1, 0)/rows))
}

func (r *runner) finalWidth() int { return len(r.method.States) * len(r.options.FinalTimes) }

func (u *unit) keepFinal(path [][]float64, draws int) {
	spacing, width := u.run.finalSpacing(draws), u.run.finalWidth()
	if spacing > u.run.finalSpacing(draws-1) {
		for c := range u.records {
			u.records[c].Final = everySecondRow(u.records[c].Final, width)
		}
	}
	if draws%spacing != 0 {
		return
	}
	for lane := range u.records {
		record := &u.records[lane]
		for _, column := range path {
			for _, t := range u.run.options.FinalTimes {
				record.Final = append(record.Final, column[t*u.lanes+lane])
			}
		}
	}
}

func everySecondRow(rows []float64, width int) []float64 {
	kept := rows[:0]
	for from := width; from < len(rows); from += 2 * width {
		kept = append(kept, rows[from:from+width]...)
	}
	return kept
}

func (u *unit) keepPaths(path [][]float64) {
	for lane := range u.chains {
		for _, column := range path {
			u.paths = bylane.Append(u.paths, column, lane, u.lanes)
		}
	}
}

// appendParameters appends the parameters of one of the chain's draws.
func appendParameters(out []float64, r sampling.Record, iteration int) []float64 {
	for _, draws := range r.Parameters {
		out = append(out, draws[iteration])
	}
	return out
}
