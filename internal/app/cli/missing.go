package cli

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/simulate"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// imputed returns the observed columns whose missing cells are unknowns of the model.
func (p *problem) imputed() (columns []int) {
	for _, column := range p.model.Columns {
		if column.Origin == ir.Missing {
			columns = append(columns, column.Of)
		}
	}
	return columns
}

func (p *problem) missingNotes() []string {
	var columns, states []string
	for _, k := range p.imputed() {
		name := p.model.Columns[k].Name
		columns, states = append(columns, name), append(states, ir.ReplicateName(name))
	}
	if columns == nil {
		return nil
	}
	return []string{fmt.Sprintf("lines read missing values of %s, which are integrated out; %s is a draw of each, and elsewhere of a replicate",
		phrase.List(columns), phrase.List(states))}
}

// planMissing returns the further times whose states the joint draws must keep, for describeMissing.
func (o *output) planMissing() (times []int, err error) {
	p := o.problem
	hasGaps := func(observation ir.Observation) bool {
		return slices.ContainsFunc(p.table.Columns[observation.Column], math.IsNaN)
	}
	if !slices.ContainsFunc(p.model.OfData(), hasGaps) {
		return nil, nil
	}
	if o.withGaps, err = p.compile(lang.Auto); err != nil {
		return nil, err
	}
	if replay := o.env.replay; replay != nil && replay.drawnBy != "" { // whose checkpoints may lack them
		return nil, nil
	}
	return simulate.MissingTimes(o.withGaps), nil
}

// finalDraws returns the joint draws without those further times.
func (o *output) finalDraws(posterior *summary.Posterior) drawTable {
	all, last := posterior.FinalTimes, posterior.FinalTimes
	if o.withGaps != nil && len(all) > 0 {
		last = ssm.LastTimes(o.withGaps)
	}
	return drawTable{posterior.ParameterNames, posterior.StateNames, last, func(yield func(summary.Draw) bool) {
		for _, draw := range posterior.Joint {
			var states []float64
			for state := range slices.Chunk(draw.States, max(len(all), 1)) {
				states = append(states, state[len(all)-len(last):]...)
			}
			if draw.States = states; !yield(draw) {
				return
			}
		}
	}}
}

// describeMissing adds the missing cells to the result of a fit or a smoother. A failure costs a note, and never the run.
func (o *output) describeMissing(r *result) {
	if o.withGaps == nil || r.posterior == nil || o.Shard.Count > 0 || o.env.ctx.Err() != nil {
		return
	}
	columns, err := simulate.Missing(o.env.ctx, o.withGaps, r.posterior, o.seed)
	if err != nil {
		r.note(fmt.Sprintf("The missing cells are not described: %v.", err))
	}
	for _, column := range columns {
		cells := runfolder.Cells{Series: column.Series}
		for _, t := range column.Steps {
			cells.T = append(cells.T, t+1)
		}
		r.summary.Missing.Add(column.Name, cells)
	}
	if len(columns) > 0 {
		r.files = append(r.files, file{runfolder.MissingFile, func(w io.Writer) error {
			return runfolder.WriteMissing(w, o.problem.times, r.summary.Missing)
		}})
	}
}

func showMissing(w io.Writer, times runfolder.Times, missing runfolder.Named[runfolder.Cells]) {
	const most = 20
	rows, all := [][]string{times.Header("missing", "mean", "sd")}, 0
	for k, cells := range missing.Values {
		all += len(cells.T)
		for j, t := range cells.T[:min(len(cells.T), most+1-len(rows))] {
			rows = append(rows, append(times.Cells(t-1), missing.Names[k], number(cells.Mean[j], cells.SD[j]), number(cells.SD[j], cells.SD[j])))
		}
	}
	if all == 0 {
		return
	}
	fmt.Fprintln(w)
	showTable(w, rows)
	if all > most {
		fmt.Fprintf(w, "These are the first %d of %d: --json and --out DIR give them all.\n", most, all)
	}
}
