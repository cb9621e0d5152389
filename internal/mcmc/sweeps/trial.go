package sweeps

import (
	"context"
	"fmt"
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

const (
	// A trial lets the chains settle, and then watches them.
	settlingSweeps, watchedSweeps = 6, 26
	// Below leastMobility a trial is too short to see how slow the chains can be.
	// Above ampleMobility twice the particles cannot halve the autocorrelation.
	leastMobility, ampleMobility = 0.05, 0.4
	// pilotBudget bounds the memory of the particles that a pilot may choose.
	// It is not the machine's, which must not decide any draw.
	pilotBudget = 2e9
	mostPiloted = 1 << 14
	blindWarmup = 200
)

// Work is what a sweep costs, in particles: it has the overhead of a few.
func Work(particles int) float64 { return float64(particles + 5) }

// A Trial says how well sweeps with some number of particles move the path.
type Trial struct {
	Particles int
	// Mobility is the update rate at the worst time, where a move that is
	// shorter than an independent draw's counts for less. It is NaN if the trial
	// was not run.
	Mobility float64
	// Time is the worst time, from 0.
	Time int
	rest Rest
}

// Rest tells of what else an iteration does: its work, in particles, and the
// iterations that it adds to each effective draw, however many particles there are.
type Rest struct{ Work, Iterations float64 }

// Sluggish reports whether the path hardly moved at some time.
func (t Trial) Sluggish() bool { return t.Mobility < leastMobility }

// Reason tells a user what a trial that chose the particles found.
func (t Trial) Reason() string {
	if t.Sluggish() {
		return fmt.Sprintf("In a pilot run with %d particles the path hardly moved at time step %d, so convergence will be slow. "+
			"Look there for an outlier or a very precise observation.", t.Particles, t.Time+1)
	}
	return fmt.Sprintf("A pilot run chose %d particles, for an effective update rate of about %.0f%% at the worst time (time step %d).",
		t.Particles, 100*t.Mobility, t.Time+1)
}

// sweepsPerDraw is the autocorrelation time of a chain that is renewed at that rate.
func (t Trial) sweepsPerDraw() float64 { return 2/t.Mobility - 1 }

// cost is in proportion to the time for one effective draw at the worst time.
// A sluggish trial is taken to be worse than it looks.
func (t Trial) cost() float64 {
	const doubt = 2
	cost := (Work(t.Particles) + t.rest.Work) * (t.sweepsPerDraw() + t.rest.Iterations)
	if t.Sluggish() {
		return doubt * cost
	}
	return cost
}

// Warmup returns enough sweeps for such chains to forget their start.
func (t Trial) Warmup() int {
	const lifetimes, least, most = 10, 30, 1000
	if math.IsNaN(t.Mobility) {
		return blindWarmup
	}
	return int(min(max(lifetimes*t.sweepsPerDraw(), least), most))
}

// Tune finds the number of particles, from the sweeper's own upwards, that gives
// the most effective draws a second at the worst time. The sweeper must be a
// started group whose draws are not kept. It takes the streams of key with any
// Block. bytes says how much memory the whole run needs for so many particles.
func (s *Sweeper[S]) Tune(ctx context.Context, key random.Key, bytes func(particles int) float64) (Trial, error) {
	var best Trial
	for particles := s.Chain.Options().Particles; ; {
		trial, err := s.Try(ctx, key)
		if err != nil {
			return trial, err
		}
		if best.Particles == 0 || trial.beats(best) {
			best = trial
		}
		particles *= 2
		if trial.Sluggish() && Affordable(2*particles, bytes) {
			particles *= 2
		}
		declining := trial.Mobility > 0 && trial.cost() > 2*best.cost()
		hopeless := !Trial{Particles: particles, Mobility: ampleMobility, rest: s.Rest}.beats(best)
		if trial.Mobility >= ampleMobility || declining || hopeless || !Affordable(particles, bytes) {
			return best, nil
		}
		if err := s.Resize(particles); err != nil {
			return trial, err
		}
		key.Block += settlingSweeps + watchedSweeps
	}
}

// Affordable reports whether a pilot may use that many particles.
func Affordable(particles int, bytes func(particles int) float64) bool {
	return particles <= mostPiloted && bytes(particles) <= pilotBudget
}

// beats compares a trial with one of fewer particles. It favours more of them,
// since short trials miss the rare long stays that few particles make.
func (t Trial) beats(fewer Trial) bool {
	const favour = 1.25
	return t.cost() < favour*fewer.cost()
}

// Try watches some sweeps of a started group, from the Block of key on.
func (s *Sweeper[S]) Try(ctx context.Context, key random.Key) (Trial, error) {
	stays := kernel.Aligned[int](s.Chain.Path().Len())
	var watched []jumps
	for sweep := range settlingSweeps + watchedSweeps {
		if err := s.sweep(ctx, key); err != nil {
			return Trial{}, err
		}
		key.Block++
		if sweep == settlingSweeps-1 {
			for _, column := range s.Path() {
				watched = append(watched, newJumps(column))
			}
		} else if sweep >= settlingSweeps {
			s.CountStays(stays)
			for c, column := range s.Path() {
				watched[c].add(column)
			}
		}
	}
	options := s.Chain.Options()
	trial := Trial{Particles: options.Particles, rest: s.Rest}
	trial.Mobility, trial.Time = lowest(mobilities(watched, stays, options.Lanes), float64(watchedSweeps*options.Lanes))
	return trial, nil
}

// jumps follows one state, laid out like a path. Its sums are of offsets from
// the first values.
type jumps struct{ first, last, sum, squares, moves, squaredMoves []float64 }

func newJumps(column []float64) jumps {
	table := func() []float64 { return kernel.Aligned[float64](len(column)) }
	j := jumps{table(), table(), table(), table(), table(), table()}
	copy(j.first, column)
	copy(j.last, column)
	return j
}

func (j jumps) add(column []float64) {
	kernel.Accumulate(j.sum, j.squares, column, j.first)
	kernel.Accumulate(j.moves, j.squaredMoves, column, j.last)
	copy(j.last, column)
}

// reach returns the mean squared jump at one time over that of independent
// draws. It is NaN where the state is constant or does not exist.
func (j jumps) reach(t, lanes int) float64 {
	var sum, squares, squaredMoves float64
	for k := t * lanes; k < (t+1)*lanes; k++ {
		offset := j.first[k] - j.first[t*lanes]
		sum += j.sum[k] + float64(watchedSweeps*offset)
		squares += j.squares[k] + float64(offset*(2*j.sum[k]+float64(watchedSweeps*offset)))
		squaredMoves += j.squaredMoves[k]
	}
	spread := squares - sum*sum/float64(watchedSweeps*lanes)
	if !(spread > 0) {
		return math.NaN()
	}
	return squaredMoves / (2 * spread)
}

// mobilities returns the mobility at each time: 1 where there is nothing to move.
func mobilities(states []jumps, stays []int, lanes int) []float64 {
	rates := make([]float64, len(stays)/lanes)
	for t := range rates {
		stayed := 0
		for _, count := range stays[t*lanes:][:lanes] {
			stayed += count
		}
		rates[t] = 1
		for _, state := range states {
			if reach := state.reach(t, lanes); !math.IsNaN(reach) {
				rates[t] = min(rates[t], reach, 1-float64(stayed)/float64(watchedSweeps*lanes))
			}
		}
	}
	return rates
}

// lowest returns the least of some rates, each estimated from that many draws,
// and its time. The least of k equal rates falls about sqrt(2 log k) standard
// errors short, so that much is added for those that lie near it.
func lowest(rates []float64, draws float64) (rate float64, time int) {
	for t := range rates {
		if rates[t] < rates[time] {
			time = t
		}
	}
	rate = rates[time]
	noise, rivals := math.Sqrt(rate*(1-rate)/draws), 0.
	for _, other := range rates {
		if other <= rate+float64(3*noise) {
			rivals++
		}
	}
	return min(rate+float64(noise*math.Sqrt(2*kernel.Log(rivals))), 1), time
}
