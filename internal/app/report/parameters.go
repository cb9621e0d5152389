package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

const chainColumn, iterationColumn = ".chain", ".iteration"

// lanes is the most chains that a model runs side by side.
const lanes = 16

// readDraws reads the thinned draws of the parameters, and of the states that traces show.
func (r Run) readDraws() (runfolder.Columns, error) {
	wanted := map[string]bool{chainColumn: true, iterationColumn: true}
	for _, name := range slices.Concat(r.Summary.Parameters.Names, r.traced()) {
		wanted[name] = true
	}
	return runfolder.ReadColumns(r.Files, runfolder.FinalFile, func(header string) bool { return wanted[header] })
}

func (r Run) parameters(draws runfolder.Columns) (s section) {
	names := r.Summary.Parameters.Names
	if r.Summary.Parameters.IsZero() {
		return s
	}
	s = section{ID: "parameters", Title: "Parameters", Table: [][]string{r.ParameterTable[0]}}
	for _, p := range r.choose(names, mostTableRows) {
		s.Table = append(s.Table, append([]string{label(names[p], mostNameRunes)}, r.ParameterTable[1+p][1:]...))
	}
	s.say("Blue bars are the posterior, and the orange line is the prior on the same scale. Where they are alike, the data say little.")
	shown := r.choose(names, mostParameters)
	priors := r.priorDraws(shown)
	for _, p := range shown {
		s.Tiles = append(s.Tiles, posteriorTile(names[p], finite(draws[names[p]]), finite(priors[names[p]])))
	}
	s.sayLeftOut("parameters are in the table", len(s.Table)-1, len(names), runfolder.SummaryFile)
	s.sayLeftOut("parameters are drawn", len(shown), len(names), runfolder.DrawsFile)
	return s
}

// priorDraws draws some of the reported parameters from their joint prior.
func (r Run) priorDraws(shown []int) runfolder.Columns {
	const mostValues, fewestDraws, mostDraws = 1 << 20, 1 << 10, 1 << 16
	prior, rng := r.Model.Prior(lanes), random.NewLanes(lanes, random.Key{Seed: r.Summary.Seed, Purpose: purpose.ReportPrior})
	size, names := prior.Dimension()*lanes, prior.Names()
	free, values := make([]float64, size), make([]float64, size)
	logDensity, reported := make([]float64, lanes), make([]float64, len(names)*lanes)
	draws := runfolder.Columns{}
	if ssm.IsTilted(prior) {
		return draws
	}
	for range min(max(mostValues/max(len(names), 1), fewestDraws), mostDraws) / lanes {
		prior.Draw(free, rng)
		prior.Constrain(values, logDensity, free)
		prior.Report(reported, values)
		for _, p := range shown {
			if p < len(names) {
				draws[names[p]] = append(draws[names[p]], reported[p*lanes:][:lanes]...)
			}
		}
	}
	return draws
}

func finite(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), func(value float64) bool { return !kernel.IsFinite(value) })
}

func quantiles(values []float64, probabilities ...float64) []float64 {
	out := make([]float64, len(probabilities))
	new(diagnose.Selector).Quantiles(out, probabilities, values)
	return out
}

func posteriorTile(name string, posterior, prior []float64) tile {
	panel, note := plot.Panel{Y: plot.Axis{Bare: true}}, ""
	if len(posterior) > 0 {
		grid := binsFor(posterior, prior)
		panel.X.Whole, panel.Marks = grid.whole, []plot.Mark{grid.histogram(plot.Bars, plot.Blue, posterior)}
		if len(prior) > 0 {
			ends := quantiles(prior, 0.05, 0.95)
			panel.Marks = append(panel.Marks, grid.histogram(plot.Curve, plot.Orange, prior))
			note = fmt.Sprintf("prior 90%%: %.9g to %.9g", rounded(ends[0], ends[1]-ends[0]), rounded(ends[1], ends[1]-ends[0]))
		}
	}
	return newTile(name, note, panel)
}

// rounded keeps three digits, or more where that many would not tell apart the ends of a span.
func rounded(value, span float64) float64 {
	digits := 3
	if ratio := math.Abs(value) / span; ratio > 1 {
		digits += int(min(math.Log10(ratio), 9))
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return value
}

// bins are equally wide, and the first starts at from.
type bins struct {
	from, width float64
	count       int
	whole       bool
}

// binsFor covers the posterior but for its far tails, with a margin as far as the prior reaches.
func binsFor(posterior, prior []float64) bins {
	const count, tail, margin = 36, 0.002, 0.15
	ends, all := quantiles(posterior, tail, 1-tail), slices.Concat(posterior, prior)
	room := margin * (ends[1] - ends[0])
	low, high := max(ends[0]-room, slices.Min(all)), min(ends[1]+room, slices.Max(all))
	if !slices.ContainsFunc(posterior, func(value float64) bool { return value != math.Floor(value) }) {
		low, high = math.Floor(low), math.Ceil(high)
		width := math.Ceil((high - low + 1) / count)
		return bins{low - 0.5, width, int(min((high-low)/width, count)) + 1, true}
	}
	if !(high > low) {
		width := math.Abs(low) / count
		return bins{low - width*count/2, width, count, false}
	}
	return bins{low, high/count - low/count, count, false}
}

// histogram returns the share of all the values that lies in each bin.
func (b bins) histogram(shape plot.Shape, ink plot.Ink, values []float64) plot.Mark {
	shares := make([]float64, b.count)
	for _, value := range values {
		if at := (value - b.from) / b.width; at >= 0 && at < float64(b.count) {
			shares[int(at)] += 1 / float64(len(values))
		}
	}
	return plot.Mark{Shape: shape, Ink: ink, From: b.from + b.width/2, Step: b.width, Y: shares}
}

// traced names the columns of final.csv that have a trace: the parameters or,
// if there are none, the last time's states.
func (r Run) traced() (names []string) {
	for _, p := range r.choose(r.Summary.Parameters.Names, mostParameters) {
		names = append(names, r.Summary.Parameters.Names[p])
	}
	if names == nil {
		for _, k := range r.choose(r.Summary.States.Names, mostStates) {
			names = append(names, r.Times.PathColumn(r.Summary.States.Names[k], r.Data.Steps-1))
		}
	}
	return names
}

func (r Run) traces(draws runfolder.Columns) (s section) {
	const mostChains = 16
	chains := byChain(draws[chainColumn])
	// A method without warm-up has independent draws or a population, in no order.
	if r.Summary.Warmup == nil || len(chains) == 0 || len(chains[0]) < 2 {
		return s
	}
	s = section{ID: "traces", Title: "Traces"}
	shown, iterations := chains[:min(len(chains), mostChains)], draws[iterationColumn]
	first, spacing := iterations[chains[0][0]], iterations[chains[0][1]]-iterations[chains[0][0]]
	s.say("Each line is a chain after warm-up. They should overlap in a level band, with no drift and none apart from the rest.")
	if spacing > 1 {
		s.say("One draw in %.0f is shown.", spacing)
	}
	if len(shown) < len(chains) {
		s.say("Only the first %d of the %d chains are shown.", len(shown), len(chains))
	}
	for _, name := range r.traced() {
		if draws[name] == nil {
			continue
		}
		panel := plot.Panel{X: plot.Axis{Whole: true, Include: []float64{0}}}
		for c, rows := range shown {
			trace := plot.Mark{Shape: plot.Thread, Ink: plot.Ink(c) % (plot.Grey + 1), From: first, Step: spacing}
			for _, row := range rows {
				trace.Y = append(trace.Y, draws[name][row])
			}
			panel.Marks = append(panel.Marks, trace)
		}
		note := ""
		if p := slices.Index(r.Summary.Parameters.Names, name); p >= 0 && r.Summary.Parameters.Values[p].ESSBulk > 0 {
			note = fmt.Sprintf("R-hat %.3f, ESS %.0f", r.Summary.Parameters.Values[p].RHat, r.Summary.Parameters.Values[p].ESSBulk)
		}
		s.Tiles = append(s.Tiles, newTile(name, note, panel))
	}
	return s
}

// byChain returns the rows of each chain.
func byChain(column []float64) (chains [][]int) {
	places := map[float64]int{}
	for row, chain := range column {
		if _, seen := places[chain]; !seen {
			places[chain], chains = len(chains), append(chains, nil)
		}
		chains[places[chain]] = append(chains[places[chain]], row)
	}
	return chains
}
