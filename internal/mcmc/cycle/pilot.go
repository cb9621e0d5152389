package cycle

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
	"github.com/mote/mote/summary"
)

const (
	// The pilot runs in rounds, each as long as all before it, until its chains
	// agree. Warm-up is then as long as the pilot was.
	FirstRound, LeastWarmup, mostWarmup = 50, 150, 3200
	// Chains agree when the variance of their means is below this share of that
	// within them. A round is then over three autocorrelation times long.
	agreement = 0.3
	lanes     = chains.GroupSize
)

// A Pilot is a group of chains of its own, the same in every shard, whose draws are not
// kept. It judges everything by the work for one effective draw of the slowest parameter.
type Pilot struct {
	// Cycle has eight lanes, and has been started. Between rounds it may be replaced by one of the same updates.
	Cycle *Cycle
	// Key names the last streams that were used. Whoever needs more raises its Purpose.
	Key random.Key

	// The last round's length, and its sums and squares of the parameters' offsets from origin.
	length                int
	origin, sums, squares []float64
	// jumps holds, for each update, the mean squared jump of each of its parameters in that round's second half.
	jumps [][]float64
}

// Run returns the length of warm-up. After each round it calls between, which may tune
// what else the method has to choose, with the number of iterations so far.
func (p *Pilot) Run(ctx context.Context, progress summary.Progress, between func(done int) error) (warmup int, err error) {
	done := 0
	for done < mostWarmup && (done <= FirstRound || !p.agrees()) {
		length := max(done, FirstRound)
		if err := p.round(ctx, length, func(i int) { progress.Tell(summary.Pilot, done+i, 0) }); err != nil {
			return 0, err
		}
		done += length
		if err := between(done); err != nil {
			return 0, err
		}
	}
	return max(done, LeastWarmup), nil
}

// round is a warm-up of its own, which begins from the last one's spread.
func (p *Pilot) round(ctx context.Context, length int, tell func(iteration int)) error {
	c := p.Cycle
	c.Schedule(length)
	if p.length > 0 {
		deviations := make([]float64, len(c.Free))
		for row := range len(c.Free) / lanes {
			within, _ := p.variances(row)
			deviations[row*lanes] = math.Sqrt(within)
		}
		c.Guess(deviations)
	}
	p.Key.Purpose++
	p.length, p.origin = length, slices.Clone(c.Free)
	p.sums, p.squares = make([]float64, len(c.Free)), make([]float64, len(c.Free))
	for i, key := 0, p.Key; i < length; i, key.Block = i+1, key.Block+1 {
		if i == length/2 { // updates are judged once they are tuned
			c.watch = p.watcher(length - i)
		}
		tell(i)
		if err := c.Warm(ctx, key); err != nil {
			return err
		}
		for k, value := range c.Free {
			offset := value - p.origin[k]
			p.sums[k] += offset
			p.squares[k] += float64(offset * offset)
		}
	}
	c.watch = nil
	return nil
}

// watcher returns the function that measures each update, for that many iterations.
func (p *Pilot) watcher(iterations int) func(update int) {
	c, n := p.Cycle, float64(iterations)
	before := slices.Clone(c.Free)
	p.jumps = nil
	for _, u := range c.Updates {
		p.jumps = append(p.jumps, make([]float64, len(u.About().Parameters)))
	}
	return func(k int) {
		for i, row := range c.Updates[k].About().Parameters {
			for at := row * lanes; at < (row+1)*lanes; at++ {
				jump := c.Free[at] - before[at]
				p.jumps[k][i] += jump * jump / (n * lanes)
				before[at] = c.Free[at]
			}
		}
	}
}

// means returns each chain's mean of a parameter over the last round, less the first chain's origin.
func (p *Pilot) means(row int) []float64 {
	means := make([]float64, lanes)
	for lane := range means {
		k := row*lanes + lane
		means[lane] = p.origin[k] - p.origin[row*lanes] + p.sums[k]/float64(p.length)
	}
	return means
}

// variances returns a parameter's variance within the chains, and that of their means.
func (p *Pilot) variances(row int) (within, between float64) {
	n := float64(p.length)
	for k := row * lanes; k < (row+1)*lanes; k++ {
		within += (p.squares[k] - p.sums[k]*p.sums[k]/n) / (n * lanes)
	}
	return within, stat.Variance(p.means(row), nil)
}

func (p *Pilot) agrees() bool {
	for row := range len(p.origin) / lanes {
		if within, between := p.variances(row); between > agreement*within {
			return false
		}
	}
	return true
}

// Centre returns the free parameters at the median of the chains' means.
func (p *Pilot) Centre() []float64 {
	free := bylane.Table(len(p.origin)/lanes, 1)
	for row := range free {
		free[row] = p.origin[row*lanes] + slices.Sorted(slices.Values(p.means(row)))[lanes/2]
	}
	return free
}

// TypicalLane returns the chain whose parameters are nearest to all the others'.
func (p *Pilot) TypicalLane() int {
	distances := make([]float64, lanes)
	for row := range len(p.origin) / lanes {
		within, between := p.variances(row)
		values := p.Cycle.Free[row*lanes:][:lanes]
		for lane := 0; lane < lanes && within+between > 0; lane++ {
			for _, other := range values {
				distances[lane] += math.Abs(values[lane]-other) / math.Sqrt(within+between)
			}
		}
	}
	return slices.Index(distances, slices.Min(distances))
}

// paces returns each parameter's mean squared jump in an iteration, and the
// autocorrelation time of a diffusion at that pace: 4 variance / jump.
func (p *Pilot) paces() (jumps, times []float64) {
	jumps = make([]float64, len(p.origin)/lanes)
	for k, u := range p.Cycle.Updates {
		for i, row := range u.About().Parameters {
			jumps[row] += p.jumps[k][i]
		}
	}
	for row, jump := range jumps {
		within, between := p.variances(row)
		times = append(times, 4*(within+between)/max(jump, math.SmallestNonzeroFloat64))
	}
	return jumps, times
}

// Slowest returns the longest of the parameters' autocorrelation times.
func (p *Pilot) Slowest() float64 {
	_, times := p.paces()
	return slices.Max(append(times, 0))
}

// Dropped marks each update whose share of every slow parameter's movement is well
// below its share of an iteration's total work.
func (p *Pilot) Dropped() map[int]bool {
	const slack, quick = 0.5, 5
	total := 0.
	for _, u := range p.Cycle.Updates {
		total += u.Work()
	}
	jumps, times := p.paces()
	slowest, dropped := p.Slowest(), map[int]bool{}
	for k, u := range p.Cycle.Updates {
		about := u.About()
		work := u.Work() * float64(1+about.Peers)
		dropped[k] = !about.Essential
		for i, row := range about.Parameters {
			// A quick parameter matters only if it would be slow without this update.
			share := p.jumps[k][i] / jumps[row]
			dropped[k] = dropped[k] && (share < slack*work/total || quick*times[row] < (1-share)*slowest)
		}
	}
	return dropped
}
