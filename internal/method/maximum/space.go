package maximum

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

const lanes = kernel.Width

// A pool keeps workers for whichever goroutine needs one next.
type pool[W any] struct {
	make  func() (W, error)
	mutex sync.Mutex
	idle  []W
}

func (p *pool[W]) use(work func(W) error) (err error) {
	var worker W
	p.mutex.Lock()
	last := len(p.idle) - 1
	if last >= 0 {
		worker, p.idle = p.idle[last], p.idle[:last]
	}
	p.mutex.Unlock()
	if last < 0 {
		if worker, err = p.make(); err != nil {
			return err
		}
	}
	err = work(worker)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, worker)
	return err
}

// inLanes maps points to points, eight at a time, by a function of tables.
func inLanes(points [][]float64, rows int, f func(out, in []float64)) (results [][]float64) {
	if len(points) == 0 {
		return nil
	}
	in, out := bylane.Table(len(points[0]), lanes), bylane.Table(rows, lanes)
	for chunk := range slices.Chunk(points, lanes) {
		for lane := range lanes {
			bylane.Set(in, lane, lanes, chunk[min(lane, len(chunk)-1)])
		}
		f(out, in)
		for lane := range chunk {
			results = append(results, bylane.Append(nil, out, lane, lanes))
		}
	}
	return results
}

// A Space is an ssm.Prior that takes points one by one, and may be shared between goroutines.
type Space struct {
	Dimension int
	Names     []string
	priors    pool[ssm.Prior]
}

// NewSpace takes a model's method Prior.
func NewSpace(prior func(lanes int) ssm.Prior) *Space {
	first := prior(lanes)
	return &Space{first.Dimension(), first.Names(), pool[ssm.Prior]{
		make: func() (ssm.Prior, error) { return prior(lanes), nil }, idle: []ssm.Prior{first},
	}}
}

func (s *Space) apply(points [][]float64, rows int, f func(prior ssm.Prior, out, in []float64)) (results [][]float64) {
	_ = s.priors.use(func(prior ssm.Prior) error {
		results = inLanes(points, rows, func(out, in []float64) { f(prior, out, in) })
		return nil
	})
	return results
}

// Constrain returns the values of free points, and their log prior densities on the free scale.
func (s *Space) Constrain(points [][]float64) (values [][]float64, logPriors []float64) {
	values = s.apply(points, s.Dimension+1, func(prior ssm.Prior, out, in []float64) {
		prior.Constrain(out[:len(in)], out[len(in):], in)
	})
	for i, both := range values {
		values[i], logPriors = both[:s.Dimension], append(logPriors, both[s.Dimension])
	}
	return values, logPriors
}

// Values is Constrain for one point.
func (s *Space) Values(x []float64) []float64 {
	values, _ := s.Constrain([][]float64{x})
	return values[0]
}

// Report returns what Names shows of free points.
func (s *Space) Report(points ...[]float64) [][]float64 {
	values, _ := s.Constrain(points)
	return s.apply(values, len(s.Names), ssm.Prior.Report)
}

// Free returns the free value that puts one parameter of a point at a value. It is not finite if that is out of range.
func (s *Space) Free(x []float64, row int, value float64) float64 {
	return s.apply([][]float64{with(s.Values(x), row, value)}, s.Dimension, ssm.Prior.Free)[0][row]
}

// Draw returns free points from the prior. A vague prior draws values that overflow, whose place is taken by 0.
func (s *Space) Draw(count int, key random.Key) [][]float64 {
	rng := random.NewLanes(lanes, key)
	return s.apply(make([][]float64, count), s.Dimension, func(prior ssm.Prior, out, _ []float64) {
		prior.Draw(out, rng)
		for k, value := range out {
			if !kernel.IsFinite(value) {
				out[k] = 0
			}
		}
	})
}

// middles returns the medians of some draws, and robust standard deviations.
func middles(draws [][]float64) (medians, sds []float64) {
	const quartileRange = 1.349
	for k := range draws[0] {
		var column []float64
		for _, draw := range draws {
			column = append(column, draw[k])
		}
		slices.Sort(column)
		quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, column, nil) }
		sd := (quantile(0.75) - quantile(0.25)) / quartileRange
		if sd == 0 {
			sd = 1
		}
		medians, sds = append(medians, quantile(0.5)), append(sds, sd)
	}
	return medians, sds
}

// with returns a copy of x with another value in one row.
func with(x []float64, row int, value float64) []float64 {
	x = slices.Clone(x)
	x[row] = value
	return x
}
