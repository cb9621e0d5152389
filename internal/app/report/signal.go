package report

import (
	"math"
	"slices"
	"strings"

	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/summary"
)

// signals draws the data over the centre of their law, given all the data.
func (r Run) signals() (s section) {
	const mostSteps = 50_000 // as formulas are interpreted at each
	if r.Manifest.Command == "filter" || r.Data.Steps > mostSteps {
		return s
	}
	rows, _ := r.onRows(prediction{})
	observations := r.Model.IR().OfData()
	var panels []plot.Panel
	var unread []string
	for k, observation := range observations[:min(len(observations), mostColumns)] {
		name := r.Model.IR().Columns[observation.Column].Name
		signal, known := r.signal(k)
		if !known {
			unread = append(unread, label(name, mostNameRunes))
		} else if slices.ContainsFunc(signal.Q50, kernel.IsFinite) {
			steps := r.rowSteps()
			marks := banded(pick(signal.Q05, steps), pick(signal.Q50, steps), pick(signal.Q95, steps))
			panels = append(panels, plot.Panel{Title: name, Marks: slices.Insert(marks, 0, overTime(plot.Dots, plot.Grey, rows.data(name)))})
		}
	}
	if panels == nil && unread == nil {
		return s
	}
	s = section{ID: "signal", Title: "Smoothed signal"}
	if panels != nil {
		s.say("Dots are the data. The signal is the centre of their law, without its noise, given all the data. " +
			"Where it follows one state, the line is its median and the band its central 90%%. " +
			"Where it follows a sum, the line is its value at the sum's mean, and a name for the sum in the model gives it a band.")
		s.sayThinned(rows.Data.Steps)
	}
	if unread != nil {
		s.say("The signal of %s does not follow from the run's summaries of single states. "+
			"To see it, name it in the model, as in signal[t] = a * x[t], and use that name in the observe line.", phrase.List(unread))
	}
	s.addStack(rows.Times, rows.Data.Steps, tall, panels)
	return s
}

// signal returns the band and the line of an observation's signal. They are NaN where it has none, or
// one that is certain. It reports false if the summaries do not decide the signal at the model's later times.
func (r Run) signal(observation int) (signal summary.Series, known bool) {
	known = true
	for _, group := range r.Data.Series() {
		model := r.Model.IR().Of(group.Name)
		var reading *reading
		for t := range group.To - group.From {
			if t < model.Phases() {
				var ok bool
				reading, ok = r.readCentre(model, group, observation, t)
				known = known && (ok || t < model.Phases()-1)
			}
			low, line, high := reading.at(t)
			signal.Q05, signal.Q50, signal.Q95 = append(signal.Q05, low), append(signal.Q50, line), append(signal.Q95, high)
		}
	}
	return signal, known
}

// centre returns the mean of a law of counts, and the location of another, or nil.
// Censoring, rounding and truncation count as noise.
func centre(law *ir.Law) *expr.Node {
	args := slices.Clone(law.Args)
	name := strings.TrimPrefix(strings.TrimPrefix(law.Family.Name, "censored "), "rounded ")
	switch name {
	case "poisson", "neg_binomial_2", "bernoulli":
		return args[0]
	case "poisson_log", "neg_binomial_2_log", "lognormal":
		return args[0].Exp()
	case "bernoulli_logit":
		return family.InverseLogit(args[0])
	case "binomial":
		return args[0].Mul(args[1])
	case "binomial_logit":
		return args[0].Mul(family.InverseLogit(args[1]))
	case "transformed normal":
		if law.Family.Base() == family.Lookup("normal") {
			args[1] = args[1].Const(1)
			return law.Family.Draw(family.Noise{Normal: func() *expr.Node { return args[0].Const(0) }}, args)
		}
	}
	if plain := family.Lookup(name); plain != nil && plain.LocationScale != nil {
		return args[plain.LocationScale.Location]
	}
	return nil
}

// A reading works out a signal from a run's summaries, which say nothing of how
// quantities vary together. That leaves two cases which are exact: quantiles pass
// through a monotone function of one series, and means through a sum.
type reading struct {
	// formula is monotone in its Input, which stands for the series. Without a series it is monotone in a sum of its leaves.
	formula *expr.Node
	series  *summary.Series
	group   ir.Group
	// leaves give the mean or the value of each other leaf at a time of the group.
	leaves map[*expr.Node]func(t int) float64
}

// readCentre returns nil and true where there is nothing uncertain to draw.
func (r Run) readCentre(model *ir.Model, group ir.Group, observation, t int) (_ *reading, ok bool) {
	statement := model.Observations[observation].At(t)
	if statement == nil || statement.Law == nil {
		return nil, true
	}
	formula := centre(statement.Law)
	// An element of a multivariate law is written given the elements before it, which is no signal.
	conditional := func(leaf *expr.Node) bool {
		return leaf.Op == expr.Data && leaf.Lag == 0 && model.Columns[leaf.Index].Observed
	}
	if formula == nil || !isUncertain(formula) || expr.Reads(formula, conditional) {
		return nil, true
	}
	read := &reading{formula: formula, group: group, leaves: map[*expr.Node]func(int) float64{}}
	core := formula
	for inner := formula; inner != nil && read.series == nil; inner = monotoneIn(inner) {
		core, read.series = inner, r.seriesNamed(nameOf(model, inner, t))
	}
	if read.series != nil {
		read.formula = expr.Replace(formula, map[*expr.Node]*expr.Node{core: core.Graph().Leaf(expr.Input, 0, 0)})
	}
	var uncertain []*expr.Node
	ok = true
	expr.Walk(func(n *expr.Node) {
		if n.IsLeaf() && n.Op != expr.Const && n.Op != expr.Input {
			read.leaves[n] = r.leafMean(model, group, n)
			ok = ok && read.leaves[n] != nil
			if isUncertain(n) {
				uncertain = append(uncertain, n)
			}
		}
	}, read.formula)
	if _, _, isSum := expr.Affine(core, uncertain); !ok || read.series == nil && !isSum {
		return nil, false
	}
	return read, true
}

func isUncertain(n *expr.Node) bool {
	return expr.Reads(n, func(leaf *expr.Node) bool { return leaf.Op == expr.State || leaf.Op == expr.Parameter })
}

// monotoneIn returns the one uncertain argument of n if n is monotone in it, or nil.
func monotoneIn(n *expr.Node) *expr.Node {
	uncertain := slices.DeleteFunc(slices.Clone(n.Args), func(arg *expr.Node) bool { return !isUncertain(arg) })
	if len(uncertain) != 1 {
		return nil
	}
	switch n.Op {
	case expr.Add, expr.Sub, expr.Mul, expr.Neg, expr.Exp, expr.Expm1, expr.Log, expr.Log1p, expr.Sqrt, expr.Tanh, expr.Min, expr.Max:
		return uncertain[0]
	case expr.Div:
		if uncertain[0] == n.Args[0] || expr.NonNegative(n.Args[1]) {
			return uncertain[0]
		}
	}
	return nil
}

// nameOf returns the state or intermediate that has this value at time t, or "".
func nameOf(model *ir.Model, n *expr.Node, t int) string {
	if n.Op == expr.State && n.Lag == 0 {
		return model.States[n.Index].Name
	}
	for _, named := range model.Intermediates {
		if statement := named.At(t); statement != nil && statement.Value == n {
			return named.Name
		}
	}
	return ""
}

func (r Run) seriesNamed(name string) *summary.Series {
	if k := slices.Index(r.Summary.States.Names, name); k >= 0 && r.Summary.States.Values[k].Q50 != nil {
		return &r.Summary.States.Values[k]
	}
	return nil
}

// leafMean returns nil for a leaf of which the run does not tell.
func (r Run) leafMean(model *ir.Model, group ir.Group, leaf *expr.Node) func(t int) float64 {
	lagged := func(values []float64) func(int) float64 {
		return func(t int) float64 { return values[group.From+t-leaf.Lag] }
	}
	switch leaf.Op {
	case expr.Time:
		return func(t int) float64 { return float64(t + 1) }
	case expr.Data:
		return lagged(r.Data.Columns[leaf.Index])
	case expr.State:
		if series := r.seriesNamed(model.States[leaf.Index].Name); series != nil {
			return lagged(series.Mean)
		}
	case expr.Parameter:
		parameter := model.Parameters[leaf.Index]
		name := parameter.Name
		if parameter.Own {
			name = ir.OwnName(name, group.Name)
		}
		if k := slices.Index(r.Summary.Parameters.Names, name); k >= 0 {
			return func(int) float64 { return float64(r.Summary.Parameters.Values[k].Mean) }
		}
	}
	return nil
}

// at returns the band and the line at a time of the group. The reading may be nil.
func (read *reading) at(t int) (low, line, high float64) {
	nan := math.NaN()
	if read == nil {
		return nan, nan, nan
	}
	given := func(input float64) float64 {
		return expr.Eval(read.formula, func(leaf *expr.Node) float64 {
			if leaf.Op == expr.Input {
				return input
			}
			return read.leaves[leaf](t)
		})
	}
	if read.series == nil {
		return nan, given(nan), nan
	}
	step := read.group.From + t
	a, b := given(read.series.Q05[step]), given(read.series.Q95[step])
	return min(a, b), given(read.series.Q50[step]), max(a, b)
}
