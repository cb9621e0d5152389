package compile

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// Reports implements ssm.Reporter. A panel has each report for each group.
func (m *Model) Reports() (reports ssm.Reports) {
	if len(m.ir.Reports.Values) == 0 {
		return reports
	}
	parameters := map[string]int{}
	for k, name := range m.space().Names {
		parameters[name] = k
	}
	var all []*seriesReports
	for _, group := range m.data.Series() {
		own := func(name string, isOwn bool) string {
			if isOwn && m.ir.Group != "" {
				return ir.OwnName(name, group.Name)
			}
			return name
		}
		s := &seriesReports{Reports: m.ir.Of(group.Name).Reports, data: m.data, Group: group, byTime: m.ir.Uneven() || m.ir.Start != nil}
		for _, operand := range s.Operands {
			place, of := 0, tape{}
			switch operand.Kind {
			case ir.ShownParameter:
				place = parameters[own(operand.Name, operand.Own)]
			case ir.ShownState:
				place = slices.Index(m.names(), operand.Name)
			case ir.GivenColumn:
				place = slices.IndexFunc(m.ir.Columns, func(column ir.Column) bool { return column.Name == operand.Name })
			default:
				of = newTape(operand.Of)
			}
			s.places, s.series = append(s.places, place), append(s.series, of)
		}
		for _, value := range s.Values {
			s.values, reports.Names = append(s.values, newTape(value.Value)), append(reports.Names, own(value.Name, true))
		}
		all = append(all, s)
	}
	reports.Compute = func(out, parameters []float64, path [][]float64, lanes int) {
		for _, s := range all {
			e := &reportRun{seriesReports: s, parameters: parameters, path: path, lanes: lanes, reduced: make([]float64, len(s.Operands))}
			for lane := range lanes {
				e.compute(out, lane)
			}
			out = out[len(s.values)*lanes:]
		}
	}
	return reports
}

// seriesReports are the reports of one series. For each operand it has a place among
// the parameters, the states or the columns, or else the series that it reduces.
type seriesReports struct {
	ir.Reports
	ir.Group
	data           *ir.Data
	places         []int
	series, values []tape
	// byTime says that argmax and argmin give a step's time, and not its number.
	byTime bool
}

// A reportRun computes them for one lane after another.
type reportRun struct {
	*seriesReports
	parameters       []float64
	path             [][]float64
	lanes, lane, t   int
	reduced, scratch []float64
	// absent is set when a state or a cell that does not exist is read.
	absent bool
}

func (e *reportRun) compute(out []float64, lane int) {
	e.lane = lane
	for k, operand := range e.Operands {
		if operand.Of != nil {
			e.reduced[k] = e.reduce(operand, e.series[k])
		}
	}
	for k, value := range e.values {
		out[k*e.lanes+lane] = e.run(value)
	}
}

// reduce passes over the times at which the series does not exist. Any other NaN spoils the result.
func (e *reportRun) reduce(operand ir.Operand, series tape) float64 {
	result, when, count := math.NaN(), math.NaN(), 0.0
	for e.t = e.From; e.t < e.To; e.t++ {
		e.absent = false
		value := e.run(series)
		switch kind := operand.Kind; {
		case operand.AtRows && e.data.Between(e.t), math.IsNaN(value) && e.absent:
			continue
		case math.IsNaN(value), kind == ir.First:
			return value
		case count > 0 && (kind == ir.Sum || kind == ir.Mean):
			result += value
		case count == 0, kind == ir.Last,
			value > result && (kind == ir.Max || kind == ir.ArgMax), value < result && (kind == ir.Min || kind == ir.ArgMin):
			result, when = value, e.time()
		}
		count++
	}
	switch operand.Kind {
	case ir.Mean:
		return result / count
	case ir.ArgMax, ir.ArgMin:
		return when
	}
	return result
}

func (e *reportRun) time() float64 {
	if e.byTime {
		return e.data.Times[e.t]
	}
	return float64(e.t - e.From + 1)
}

func (e *reportRun) leaf(n *expr.Node) (value float64) {
	switch n.Op {
	case expr.Const:
		return n.Value
	case expr.Time:
		return float64(e.t - e.From + 1)
	}
	switch place := e.places[n.Index]; e.Operands[n.Index].Kind {
	case ir.ShownParameter:
		return e.parameters[place*e.lanes+e.lane]
	case ir.ShownState:
		value = e.path[place][e.t*e.lanes+e.lane]
	case ir.GivenColumn:
		value = e.data.Columns[place][e.t]
	default:
		return e.reduced[n.Index]
	}
	e.absent = e.absent || math.IsNaN(value)
	return value
}

// A tape lists the nodes of a formula, each after its arguments, with their places in the list.
type tape []tapeEntry

type tapeEntry struct {
	*expr.Node
	args []int
}

func newTape(root *expr.Node) (t tape) {
	places := map[*expr.Node]int{}
	expr.Walk(func(n *expr.Node) {
		entry := tapeEntry{Node: n}
		for _, arg := range n.Args {
			entry.args = append(entry.args, places[arg])
		}
		places[n], t = len(t), append(t, entry)
	}, root)
	return t
}

func (e *reportRun) run(t tape) float64 {
	values := e.scratch[:0]
	for k, entry := range t {
		if entry.IsLeaf() {
			values = append(values, e.leaf(entry.Node))
			continue
		}
		for _, arg := range entry.args {
			values = append(values, values[arg])
		}
		values = append(values[:k], entry.Compute(values[k:]))
	}
	e.scratch = values
	return values[len(t)-1]
}
