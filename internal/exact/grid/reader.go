package grid

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A reader is the exact.Recursion of a solution, which has all been worked out.
type reader struct {
	*solution
	worker *worker
	// atoms are several for each point, so that quantiles can fall between the points.
	atoms exact.Cloud
}

const atomsPerPoint = 8

func (s *solution) newReader() *reader {
	count := (len(s.points) - 1) * atomsPerPoint
	states := ssm.NewStates[float64](s.model.Shape().Width(), count)
	for k := range count {
		states.Column(0)[k], _ = s.at((float64(k) + 0.5) / atomsPerPoint)
	}
	return &reader{s, s.newWorker(), exact.Cloud{States: states, Parents: states, Weights: make([]float64, count)}}
}

func (*reader) Remember(exact.Memory) {}
func (*reader) Carried() []float64    { return nil }

func (r *reader) Step(t int, logLikelihood []float64) {
	for lane := range logLikelihood {
		logLikelihood[lane] += r.increments[t]
	}
}

func (r *reader) Filtered(t, _ int) exact.Law { return law{r, r.filtered[t]} }

func (r *reader) Smoothed(visit func(int, exact.Law)) {
	for t, probabilities := range slices.Backward(r.smoothed) {
		visit(t, law{r, probabilities})
	}
}

// DrawPaths samples backwards. Each path is then shifted by a random part of the spacing, the
// same at all times, so that its values are continuous and its steps gain no noise.
func (r *reader) DrawPaths(path ssm.States[float64], rng *random.Stream) {
	w, last, transitions := r.worker, len(r.filtered)-1, r.table()
	shifts, chosen := slices.Clone(rng.Uniforms(exact.Lanes)), make([]int, exact.Lanes)
	for t := last; t >= 0; t-- {
		for lane, u := range rng.Uniforms(exact.Lanes) {
			if t == last {
				kernel.Map(kernel.OpLog, w.logs, r.filtered[last])
				w.weights.Set(w.logs)
			} else {
				w.into(t+1, chosen[lane], transitions)
				w.join(r.parents[t+1], transitions)
			}
			w.weights.Draw(chosen[lane:lane+1], []float64{u})
			path.Column(0)[t*exact.Lanes+lane], _ = r.at(float64(chosen[lane]) + shifts[lane] - 0.5)
		}
	}
}

// A law is the probabilities of the points, and between them their geometric interpolation.
type law struct {
	*reader
	probabilities []float64
}

func (law) Normal(int) (mean, sd float64, ok bool) { return 0, 0, false }

func (l law) Particles(int, *random.Stream) exact.Cloud {
	total := 0.0
	for k := range l.atoms.Weights {
		left, right := l.probabilities[k/atomsPerPoint], l.probabilities[k/atomsPerPoint+1]
		weight, along := 0.0, (float64(k%atomsPerPoint)+0.5)/atomsPerPoint
		if math.Min(left, right) > 0 {
			weight = kernel.Exp(float64((1-along)*kernel.Log(left)) + float64(along*kernel.Log(right)))
		}
		l.atoms.Weights[k], total = weight, total+weight
	}
	for k := range l.atoms.Weights {
		l.atoms.Weights[k] /= total
	}
	return l.atoms
}
