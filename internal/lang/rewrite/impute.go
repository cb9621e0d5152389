package rewrite

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// Impute is the one pass that depends on the data, and stands in for ir.Model.Check. It makes
// an unknown of each missing observation that a line reads, and adds to the model and the data in place.
//
// Such a column y gets a state y.rep with the law of y[t], and y[t-k] becomes
//
//	missing(y[t-k]) ? y.rep[t-k] : y[t-k]
//
// Where y has a value nothing reads y.rep, which integrates to 1. So the likelihood is that of the
// values seen, and the model keeps its transition density and, if it is linear, its Kalman filter.
func Impute(m *ir.Model, data *ir.Data) error {
	for {
		err := m.Check(data)
		if err == nil {
			return nil
		}
		// The law of a new state may read the gaps of further columns.
		columns := slices.DeleteFunc(m.MissingReads(data), m.Imputes)
		if len(columns) == 0 {
			return err
		}
		impute(m, data, columns)
	}
}

// ImputeLast does the same for the missing observations that only steps after the data would read, and reports whether there are any.
func ImputeLast(m *ir.Model, data *ir.Data) (bool, error) {
	var columns []int
	for _, group := range data.Series() {
		scored := min(group.From+m.ConditionOn, group.To)
		expr.Walk(func(n *expr.Node) {
			if n.Op != expr.Data || m.Step > 0 || !m.Columns[n.Index].Observed || m.Imputes(n.Index) || slices.Contains(columns, n.Index) {
				return
			}
			if slices.ContainsFunc(data.Columns[n.Index][max(group.To-n.Lag, scored):group.To], math.IsNaN) {
				columns = append(columns, n.Index)
			}
		}, readAfter(m.Of(group.Name), group.To-group.From)...)
	}
	if columns == nil {
		return false, nil
	}
	impute(m, data, columns)
	return true, Impute(m, data)
}

// readAfter returns the formulas of the statements that hold after that many steps.
func readAfter(m *ir.Model, steps int) (roots []*expr.Node) {
	for t := min(steps, m.Phases()-1); t < m.Phases(); t++ {
		for _, timeline := range m.Timelines() {
			if s := timeline.At(t); s != nil {
				roots = append(roots, s.Roots()...)
			}
		}
	}
	return roots
}

func impute(m *ir.Model, data *ir.Data, columns []int) {
	for _, series := range m.WithVariants() {
		addReplicates(series, columns)
		orderStates(series)
		settleNoiseless(series)
	}
	for _, column := range columns {
		data.Columns = append(data.Columns, gaps(m, data, column))
	}
}

// gaps returns the column Missing. A step between two rows lacks no observation.
func gaps(m *ir.Model, data *ir.Data, column int) []float64 {
	missing := make([]float64, data.Steps)
	for t, value := range data.Columns[column] {
		if math.IsNaN(value) && !(m.Step > 0 && data.Between(t)) {
			missing[t] = 1
		}
	}
	return missing
}

// A replicate stands in for an observed column where that is missing.
type replicate struct {
	state, missing int
	law            ir.Timeline
}

func addReplicates(m *ir.Model, columns []int) {
	replicates := map[int]replicate{}
	for _, column := range columns {
		o := m.Observations[slices.IndexFunc(m.Observations, func(o ir.Observation) bool { return o.Column == column })]
		replicates[column] = replicate{len(m.States), m.Derive(ir.Missing, column), o.Timeline}
		m.States = append(m.States, ir.Variable{Name: ir.ReplicateName(m.Columns[column].Name), Timeline: o.Timeline})
	}
	longest := 0
	expr.Walk(func(n *expr.Node) { longest = max(longest, n.Lag) }, m.Expressions()...)
	timelines := m.Timelines()
	statements := make([][]*ir.Statement, len(timelines))
	for t := range m.Phases() + longest {
		fill := expr.Substitution(func(leaf *expr.Node) *expr.Node { return filled(leaf, t, replicates) })
		for k, l := range timelines {
			s := l.At(t)
			if s != nil {
				s = s.Map(fill)
			}
			statements[k] = append(statements[k], s)
		}
	}
	for k, l := range timelines {
		*l = ir.NewTimeline(statements[k])
	}
}

// filled returns a leaf at time t, with the replicate in place of a missing cell.
func filled(leaf *expr.Node, t int, replicates map[int]replicate) *expr.Node {
	r, ok := replicates[leaf.Index]
	if !ok || leaf.Op != expr.Data && leaf.Op != expr.Present || r.law.At(t-leaf.Lag) == nil {
		return leaf
	}
	g := leaf.Graph()
	missing := g.Leaf(expr.Data, r.missing, leaf.Lag)
	if leaf.Op == expr.Present {
		return missing.Select(g.Const(1), leaf)
	}
	return missing.Select(g.Leaf(expr.State, r.state, leaf.Lag), leaf)
}
