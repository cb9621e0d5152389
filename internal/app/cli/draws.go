package cli

import (
	"io"
	"iter"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/summary"
)

// pathSink returns what streams whole paths to draws.csv, or nil without --paths.
func (o *output) pathSink(parameters []string) (func(summary.Draw) error, error) {
	if !o.Paths {
		return nil, nil
	}
	var kept []string
	var places []int
	for k, state := range stateNames(o.problem.model) {
		if o.keeps(state) {
			kept, places = append(kept, state), append(places, k)
		}
	}
	times := firstSteps(o.problem.data.Steps)
	w, err := o.folder.OpenPaths(o.continued, func(out io.Writer) runfolder.DrawWriter {
		return o.problem.times.NewDrawWriter(out, parameters, kept, times)
	})
	if err != nil {
		return nil, o.writeError(err)
	}
	o.streamed = append(o.streamed, w.Flush)
	values := make([]float64, 0, len(kept)*len(times))
	return func(draw summary.Draw) error {
		values = values[:0]
		for _, k := range places {
			values = append(values, draw.States[k*len(times):][:len(times)]...)
		}
		draw.States = values
		return w.Write(draw)
	}, nil
}

func firstSteps(count int) []int {
	steps := make([]int, count)
	for t := range steps {
		steps[t] = t
	}
	return steps
}

// A drawTable holds draws of some parameters, and of some states at some times.
type drawTable struct {
	parameters, states []string
	times              []int
	draws              iter.Seq[summary.Draw]
}

func (o *output) drawFile(name string, d drawTable) file {
	return file{name, func(out io.Writer) error {
		states := ir.WithoutIndicators(d.states)
		w := o.problem.times.NewDrawWriter(out, d.parameters, states, d.times)
		for draw := range d.draws {
			draw.States = draw.States[:len(states)*len(d.times)]
			if err := w.Write(draw); err != nil {
				return err
			}
		}
		return w.Flush()
	}}
}

// drawFiles returns final.csv, of the joint draws, and draws.csv unless that has
// been streamed. Where there are no parameters, it holds the final states too.
func (o *output) drawFiles(joint drawTable, parameters iter.Seq[summary.Draw]) []file {
	files := []file{o.drawFile(runfolder.FinalFile, joint)}
	switch {
	case o.Paths:
		return files
	case len(joint.parameters) == 0:
		return append(files, o.drawFile(runfolder.DrawsFile, joint))
	}
	return append(files, o.drawFile(runfolder.DrawsFile, drawTable{parameters: joint.parameters, draws: parameters}))
}

func parameterDraws(posterior *summary.Posterior) iter.Seq[summary.Draw] {
	return func(yield func(summary.Draw) bool) {
		values := make([]float64, len(posterior.ParameterDraws))
		for chain := range posterior.Chains {
			for iteration := range posterior.Draws {
				for p, draws := range posterior.ParameterDraws {
					values[p] = draws[chain][iteration]
				}
				if !yield(summary.Draw{Chain: posterior.FirstChain + chain, Iteration: iteration, Parameters: values}) {
					return
				}
			}
		}
	}
}
