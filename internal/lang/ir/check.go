package ir

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
)

// Check finds the first cell that no run could use: a missing value that a
// statement reads, an infinite one, or an observation outside its law's range.
func (m *Model) Check(data *Data) error {
	if err := m.checkObserves(); err != nil {
		return err
	}
	return m.checkEach(data, false)
}

// CheckCovariates is Check for a simulation, which draws the observed columns.
// They are not looked at, and may be nil.
func (m *Model) CheckCovariates(data *Data) error { return m.checkEach(data, true) }

// MissingReads returns the observed columns of which some statement reads a missing cell.
func (m *Model) MissingReads(data *Data) []int {
	found := map[int]bool{}
	for _, g := range data.Series() {
		part := data.Part(g)
		c := m.Of(g.Name).NewChecker(part.Place)
		c.missingReads = found
		_ = c.all(part) // any other fault is for Check to tell
	}
	return slices.Sorted(maps.Keys(found))
}

// checkObserves catches a forgotten observe: data are given, no line observes
// them, and the last state is one that no time passes on.
func (m *Model) checkObserves() error {
	if len(m.Observations) > 0 || len(m.States) == 0 {
		return nil
	}
	last := m.States[len(m.States)-1]
	if len(last.Early) > 0 || last.Later == nil || last.Later.Law == nil {
		return nil
	}
	return source.Errorf(last.Later.Span, "the model observes nothing").
		WithHint("If %s is a column of the data, start this line with observe.", last.Name)
}

// A Checker does the work of Check one row at a time, in constant memory.
type Checker struct {
	model *Model
	place func(row, column int) string
	// simulated says that the observed columns will be drawn.
	simulated bool
	// missingReads, if set, collects the observed columns whose missing cells are read, which are then no fault.
	missingReads map[int]bool
	// phases holds the statements of each phase that concern the data.
	phases [][]term
	nodes  map[*expr.Node]*checkNode

	// time is the current row, from 0. recent is a ring of as many rows as the model looks back.
	time   int
	first  []float64
	recent [][]float64
	// read marks the columns that expressions read. Until time complete, one of
	// their gaps is within reach.
	read       []bool
	readsFirst bool
	complete   int
}

// A term is a statement as the checker sees it.
type term struct {
	*Statement
	roots []*checkNode
	// column is what it observes, or -1. The data narrow allowed to lower and upper, if set.
	column       int
	allowed      Range
	lower, upper *checkNode
}

// NewChecker returns a Checker at the first row. place is as in Data.
func (m *Model) NewChecker(place func(row, column int) string) *Checker {
	return m.newChecker(place, false)
}

func (m *Model) newChecker(place func(row, column int) string, simulated bool) *Checker {
	c := &Checker{model: m, place: place, simulated: simulated, nodes: map[*expr.Node]*checkNode{},
		recent: make([][]float64, 1), read: make([]bool, len(m.Columns)), phases: make([][]term, m.Phases())}
	add := func(timeline Timeline, column int) {
		terms := map[*Statement]term{}
		for _, s := range timeline.Statements() {
			terms[s] = c.newTerm(s, column)
		}
		for phase := range c.phases {
			if t := terms[timeline.At(phase)]; t.Statement != nil && (t.column >= 0 || len(t.roots) > 0) {
				c.phases[phase] = append(c.phases[phase], t)
			}
		}
	}
	for _, v := range slices.Concat(m.States, m.Intermediates) {
		add(v.Timeline, -1)
	}
	for _, o := range m.Observations {
		add(o.Timeline, o.Column)
	}
	return c
}

func (c *Checker) newTerm(s *Statement, column int) term {
	t := term{Statement: s, column: -1}
	for _, root := range s.Roots() {
		if n := c.node(root); n.readsData {
			t.roots = append(t.roots, n)
		}
	}
	if column < 0 || c.simulated {
		return t
	}
	t.column, t.allowed = column, s.Law.Range()
	t.allowed.OpenLower, t.allowed.OpenUpper = s.Law.degenerateAt(t.allowed.Lower), s.Law.degenerateAt(t.allowed.Upper)
	lower, upper := s.Law.Support()
	t.lower, t.upper = c.boundFromData(lower), c.boundFromData(upper)
	return t
}

func (c *Checker) boundFromData(bound *expr.Node) *checkNode {
	if bound == nil || bound.Op == expr.Const || !c.node(bound).known {
		return nil
	}
	return c.node(bound)
}

func (c *Checker) drawn(column int) bool { return c.simulated && c.model.Columns[column].Observed }

func (c *Checker) all(data *Data) error {
	row := make([]float64, len(c.model.Columns))
	for t := range data.Steps {
		for k := range row {
			if !c.drawn(k) {
				row[k] = data.Columns[k][t]
			}
		}
		if err := c.Next(row); err != nil {
			return err
		}
	}
	return nil
}

// Next checks the next row, which has a value for each of the model's Columns.
func (c *Checker) Next(row []float64) error {
	if err := c.store(row); err != nil {
		return err
	}
	terms := c.phases[min(c.time, len(c.phases)-1)]
	for k := range terms {
		if err := c.check(&terms[k], row); err != nil {
			return err
		}
	}
	c.time++
	return nil
}

// Reach returns the number of rows that a time reads, its own included.
func (c *Checker) Reach() int { return len(c.recent) }

// Resume takes a new Checker past the first rows of data, which were checked before.
func (c *Checker) Resume(data *Data, rows int) {
	row := make([]float64, len(data.Columns))
	for c.time = 0; c.time < rows; c.time = max(c.time+1, rows-c.Reach()) {
		for k, column := range data.Columns {
			row[k] = column[data.Row(c.time)]
		}
		_ = c.store(row)
	}
}

func (c *Checker) store(row []float64) error {
	slot := &c.recent[c.time%len(c.recent)]
	*slot = append((*slot)[:0], row...)
	if c.time == 0 {
		c.first = slices.Clone(row)
	}
	for k, value := range row {
		switch {
		case math.IsInf(value, 0):
			return c.fault(c.time, k, "the value is infinite", source.Errorf(c.model.Columns[k].Span, "the model uses that column here"))
		case !math.IsNaN(value) || !c.read[k]:
		case c.time == 0 && c.readsFirst:
			c.complete = math.MaxInt
		default:
			c.complete = max(c.complete, c.time+len(c.recent))
		}
	}
	return nil
}

func (c *Checker) check(t *term, row []float64) error {
	if t.column >= 0 && math.IsNaN(row[t.column]) {
		return nil
	}
	if c.time < c.complete {
		if leaf := c.findMissing(t.roots); leaf != nil {
			return c.missing(t, leaf)
		}
	}
	if t.column < 0 {
		return nil
	}
	allowed, value := t.allowed, row[t.column]
	if t.lower != nil {
		allowed.Lower = c.value(t.lower)
	}
	if t.upper != nil {
		allowed.Upper = c.value(t.upper)
	}
	if why := allowed.Excludes(value); why != "" {
		return c.fault(c.time, t.column, fmt.Sprintf("%v is impossible: under %s it %s", value, t.Law.Family.Name, why),
			source.Errorf(t.Span, "the model observes it here"))
	}
	return nil
}

func (c *Checker) fault(row, column int, what string, statement *source.Error) error {
	if derived := c.model.Columns[column]; derived.Origin == Unscored || derived.Origin == Midway {
		column = derived.Of
	}
	return fmt.Errorf("%s: %s\n%w", c.place(row, column), what, statement)
}
