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
	parameters := placesOf(m.space().Names)
	var all []*seriesReports
	for _, group := range m.data.Series() {
		all = append(all, m.newSeriesReports(group, parameters))
		reports.Names = append(reports.Names, all[len(all)-1].names...)
	}
	reports.Compute = func(out, parameters []float64, path [][]float64, lanes int) {
		for _, s := range all {
			s.compute(out, parameters, path, lanes)
			out = out[len(s.values)*lanes:]
		}
	}
	return reports
}

func placesOf(names []string) map[string]int {
	places := map[string]int{}
	for k, name := range names {
		places[name] = k
	}
	return places
}

// seriesReports are the reports of one series. For each operand it has a place among
// the parameters, the states or the columns, or else the series that it reduces.
type seriesReports struct {
	ir.Reports
	ir.Group
	names          []string
	data           *ir.Data
	places         []int
	series, values []tape
	// byTime says that argmax and argmin give a step's time, and not its number.
	byTime bool
}

func (m *description) newSeriesReports(group ir.Group, parameters map[string]int) *seriesReports {
	own := func(name string, isOwn bool) string {
		if isOwn && m.data.Groups != nil {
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
		s.values, s.names = append(s.values, newTape(value.Value)), append(s.names, own(value.Name, true))
	}
	return s
}

func (s *seriesReports) compute(out, parameters []float64, path [][]float64, lanes int) {
	e := &reportRun{seriesReports: s, reduced: make([]float64, len(s.Operands))}
	e.read = func(kind ir.OperandKind, place int) float64 {
		switch kind {
		case ir.ShownParameter:
			return parameters[place*lanes+e.lane]
		case ir.ShownState:
			return path[place][e.t*lanes+e.lane]
		}
		return s.data.Columns[place][e.t]
	}
	for e.lane = 0; e.lane < lanes; e.lane++ {
		for k, operand := range s.Operands {
			var r reduction
			for e.t = s.From; e.t < s.To && operand.Of != nil && !r.settled; e.t++ {
				if !(operand.AtRows && s.data.Between(e.t)) {
					e.include(&r, k, e.time())
				}
			}
			e.reduced[k] = r.value(operand.Kind)
		}
		for k, value := range s.values {
			out[k*lanes+e.lane] = e.run(value)
		}
	}
}

// A reportRun computes reports for one lane after another.
type reportRun struct {
	*seriesReports
	// read returns the value of a parameter, a state or a column in the lane, at time t.
	read             func(kind ir.OperandKind, place int) float64
	lane, t          int
	reduced, scratch []float64
	// absent is set when a state or a cell that does not exist is read.
	absent bool
}

// A reduction takes a series to one number, a time at a time. Once it is settled no later time counts.
type reduction struct {
	result, when, count float64
	settled             bool
}

// reductionValues is the size of a reduction, in numbers.
const reductionValues = 4

// include adds time t of operand k. It passes over a time at which the series does not exist. Any other NaN spoils the result.
func (e *reportRun) include(r *reduction, k int, time float64) {
	e.absent = false
	value := e.run(e.series[k])
	switch kind := e.Operands[k].Kind; {
	case r.settled, math.IsNaN(value) && e.absent:
		return
	case math.IsNaN(value), kind == ir.First:
		r.result, r.when, r.settled = value, value, true
	case r.count > 0 && (kind == ir.Sum || kind == ir.Mean):
		r.result += value
	case r.count == 0, kind == ir.Last,
		value > r.result && (kind == ir.Max || kind == ir.ArgMax), value < r.result && (kind == ir.Min || kind == ir.ArgMin):
		r.result, r.when = value, time
	}
	r.count++
}

func (r reduction) value(kind ir.OperandKind) float64 {
	switch {
	case r.count == 0:
		return math.NaN()
	case kind == ir.Mean:
		return r.result / r.count
	case kind == ir.ArgMax, kind == ir.ArgMin:
		return r.when
	}
	return r.result
}

func (e *reportRun) time() float64 {
	if e.byTime {
		return e.data.Times[e.t]
	}
	return float64(e.t - e.From + 1)
}

func (e *reportRun) leaf(n *expr.Node) float64 {
	switch n.Op {
	case expr.Const:
		return n.Value
	case expr.Time:
		return float64(e.t - e.From + 1)
	}
	operand := &e.Operands[n.Index]
	if operand.Of != nil {
		return e.reduced[n.Index]
	}
	value := e.read(operand.Kind, e.places[n.Index])
	e.absent = e.absent || math.IsNaN(value) && operand.Kind != ir.ShownParameter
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
