package csmc

import (
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/ssm"
)

// join sets logs and weights to the backward probabilities of the particles of
// time t-1, as parents of path's state at time t.
func (f *Forward[S]) join(t int, path *ssm.States[S], logs []float64, weights *resample.Weights) {
	previous := &f.frames[t-1]
	f.transitions.Join(t, previous.states, *path, previous.logWeights, logs)
	f.setJoined(t, path, logs, weights)
}

func (f *Forward[S]) setJoined(t int, path *ssm.States[S], logs []float64, weights *resample.Weights) {
	if weights.Set(logs); f.tape.If(weights.AnyBroken()) {
		f.tape.Pause(t, func(t int) { f.replaceDegenerate(t, *path, logs, weights) })
		f.tape.EndIf()
	}
}

// replaceDegenerate deals with backward weights that cannot be normalised. Where they are
// all zero they are the particles' own weights, by definition; NaN is a failure.
func (f *Forward[S]) replaceDegenerate(t int, path ssm.States[S], logs []float64, weights *resample.Weights) {
	own := f.LogWeights.Column(t - 1)
	for lane := range f.Lanes {
		if !weights.Broken(lane) {
			continue
		}
		particle, cause := propagate.Diagnose(logs, own, lane, f.Lanes)
		if cause == ssm.ErrNotANumber {
			f.failures.Note(t, lane, cause, f.States[t-1], particle, path, t*f.Lanes+lane)
		}
		for k := lane; cause != nil && k < len(logs); k += f.Lanes {
			logs[k] = own[k]
		}
	}
	weights.Set(logs)
}

// Weights writes W_t, the normalised weights of one chain's particles at time t.
func (f *Forward[S]) Weights(out []float64, t, lane int) {
	f.shown.Set(f.LogWeights.Column(t))
	f.shown.Probabilities(out, lane)
}

// BackwardProbabilities writes B_t(i | j) for every chain, at position
// i*Lanes + lane of out: the probability that particle i of time t is the
// parent of particle j of time t+1. It overwrites row t+1 of scratch, a path.
func (f *Forward[S]) BackwardProbabilities(out []float64, t, j int, scratch ssm.States[S]) error {
	if f.transitions == nil || f.setting.lags {
		return ErrNoDensity
	}
	for c := range f.columns {
		copy(row(scratch.Column(c), t+1, f.Lanes), row(f.States[t+1].Column(c), j, f.Lanes))
	}
	f.scratch = scratch
	f.join(t+1, &f.scratch, f.joinedLogs, f.shown)
	for k, weight := range f.shown.Values() {
		out[k] = weight / f.shown.Sum(k&(f.Lanes-1))
	}
	return f.failures.First()
}
