package scan

import (
	"maps"
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/vm"
)

// The tables in which a machine keeps values. Each is a base of the code.
const (
	// columns are laid out like a path.
	columns = iota
	// rows have one value for each chain.
	rows
	// partialSums have a column of chunk times for each total.
	partialSums
	// scratch has the columns that only the passes read. Like frames, it holds one stretch of time.
	scratch
	// frames hold, time by time, what only recursions write and read. There is a
	// table from this base on for each stage.
	frames
)

// chunk is the number of times whose terms are added side by side. It is the same
// for any number of lanes, so that totals are too.
const chunk = 32

// A Program is compiled formulas. It is immutable, and serves any number of times.
type Program struct {
	// A column holds width values for each time, and a row holds rowWidth. A
	// single chain fills whole rows, and whole columns too if there is a recursion.
	lanes, width, rowWidth int
	// margin is the number of times of zeros at either end of a column.
	margin int
	// first is the number of times that have code of their own.
	first int
	// restarts are as in Formulas.
	restarts []int
	// sizes counts the entries of each table.
	sizes map[int]int
	// given holds the places of the leaves that the caller or the data set, and
	// results those of the outputs.
	given, results map[*expr.Node]vm.Place
	steps          *expr.Node
	// outputs lists the columns that the passes write.
	outputs []int
	// data lists the given leaves that are the model's.
	data []*expr.Node
	// ofData lists the columns that the passes read and that depend on the data alone.
	ofData                     []vm.Output
	derived, prelude, postlude *vm.Code
	passes                     []pass
}

// A pass is the code of a stage.
type pass struct {
	stage
	// code serves the first times, and later the rest.
	code, later *vm.Code
	// totals are the rows that it adds to: from its partialSums, in order, if it runs at once.
	// carried are those that pass from each time to the next.
	totals, carried []vm.Place
}

// A use says how a vertex is read beyond its own stage and time.
type use struct {
	// inColumn says that something which runs at once, or the caller, takes part.
	inColumn bool
	// far says that it is read by another stage, or further than one time away.
	far bool
	// last is the last stage that reads it, or byCaller.
	last stage
}

const byCaller stage = math.MaxInt

type compiler struct {
	*Program
	plan
	uses map[*vertex]use
	// homes holds the places of the varying expressions that are kept, and hoisted
	// those of the others, in order of first use.
	homes, hoisted   map[*expr.Node]vm.Place
	ofRows, ofLeaves []vm.Output
	// timed lists the outputs that are not timeless.
	timed []*expr.Node
	// totals holds the row of each expression that is added up, and summed lists them.
	totals map[*expr.Node]vm.Place
	summed []*vertex
}

// Compile returns a program for 1, 8 or 16 chains, which computes the outputs.
func (f *Formulas) Compile(lanes int, outputs ...*expr.Node) *Program {
	c := &compiler{
		Program: &Program{
			lanes: lanes, width: lanes, rowWidth: kernel.Padded(lanes), steps: f.steps, restarts: f.Restarts,
			sizes: map[int]int{}, given: map[*expr.Node]vm.Place{}, results: map[*expr.Node]vm.Place{},
		},
		plan: plan{system: f.system(), vertices: map[*expr.Node]*vertex{}}, uses: map[*vertex]use{},
		homes: map[*expr.Node]vm.Place{}, hoisted: map[*expr.Node]vm.Place{}, totals: map[*expr.Node]vm.Place{},
	}
	var timeless []*expr.Node
	for _, output := range outputs {
		if f.Timeless(output) {
			timeless = append(timeless, output)
			continue
		}
		c.timed = append(c.timed, output)
		c.uses[c.visit(c.inline(output))] = use{inColumn: true, last: byCaller}
	}
	expr.Walk(c.findTotal, timeless...)
	c.findUses()
	c.compileStages()
	for _, output := range c.timed {
		c.results[output] = c.homes[c.inline(output)]
	}
	c.ofData = slices.Clone(c.ofLeaves)
	for _, leaf := range c.data {
		c.ofData = append(c.ofData, vm.Output{Node: leaf, Place: c.given[leaf]})
	}
	c.compileTimeless(timeless)
	c.derived = vm.CompileFused(c.ofLeaves, c.placeOfLeaf)
	return c.Program
}

func (c *compiler) findTotal(n *expr.Node) {
	if c.plan.totals[n] == nil {
		return
	}
	term := c.inline(c.plan.totals[n])
	if _, known := c.totals[term]; !known {
		c.totals[term], c.summed = c.newPlace(rows), append(c.summed, c.visit(term))
	}
}

// findUses notes what must be kept, and sets the shape of a column.
func (c *compiler) findUses() {
	read := func(v *vertex, by stage) {
		lag := 0
		if v.node.IsLeaf() {
			lag = max(v.node.Lag, -v.node.Lag)
			if c.reads(v.node) != fromSeries {
				return
			}
			if c.margin = max(c.margin, lag); v.operands == nil {
				return
			}
			v = v.operands[0]
		}
		if u := c.uses[v]; lag > 0 || v.stage != by {
			c.uses[v] = use{u.inColumn || by.kind() == atOnce || v.stage.kind() == atOnce, u.far || lag > 1 || v.stage != by, max(u.last, by)}
		}
	}
	for _, v := range c.order {
		if v.stage.kind() != atOnce {
			c.width = c.rowWidth
		}
		if v.node.IsLeaf() {
			continue
		}
		for _, w := range v.operands {
			read(w, v.stage)
		}
	}
	// A leaf that is kept or added up is read by its own stage, and may keep another.
	for count := -1; count < len(c.uses); {
		count = len(c.uses)
		for _, v := range slices.Concat(slices.Collect(maps.Keys(c.uses)), c.summed) {
			if v.node.IsLeaf() {
				read(v, v.stage)
			}
		}
	}
}

func (c *compiler) newPlace(table int) vm.Place {
	index := c.sizes[table]
	c.sizes[table]++
	if table == rows {
		return vm.Place{Base: rows, Offset: index * c.rowWidth, Row: true}
	}
	return vm.Place{Base: table, Column: index, Offset: c.margin * c.width}
}

func (c *compiler) compileStages() {
	kept, summed := map[stage][]*vertex{}, map[stage][]*vertex{}
	var last stage
	for _, v := range c.order {
		if _, isKept := c.uses[v]; isKept {
			kept[v.stage], last = append(kept[v.stage], v), max(last, v.stage)
		}
	}
	for _, v := range c.summed {
		summed[v.stage], last = append(summed[v.stage], v), max(last, v.stage)
	}
	// Columns are used again once nothing will read them, so that more fit in the cache.
	var spare []vm.Place
	freed := map[stage][]vm.Place{}
	for s := range last + 1 {
		for _, v := range kept[s] {
			switch u := c.uses[v]; {
			case u.last == byCaller:
				c.homes[v.node] = c.newPlace(columns)
				c.outputs = append(c.outputs, c.homes[v.node].Column)
			case u.inColumn && len(spare) > 0:
				c.homes[v.node], spare = spare[len(spare)-1], spare[:len(spare)-1]
			case u.inColumn:
				c.homes[v.node] = c.newPlace(scratch)
			case u.far:
				c.homes[v.node] = c.newPlace(frames + int(s))
			default:
				c.homes[v.node] = c.newPlace(rows)
			}
			if u := c.uses[v]; u.inColumn {
				freed[u.last] = append(freed[u.last], c.homes[v.node])
			}
		}
		if len(kept[s])+len(summed[s]) > 0 {
			asWritten := func(n *expr.Node) *expr.Node { return n }
			fromEarlier := func(n *expr.Node) bool { return c.vertices[n].stage != s }
			c.passes = append(c.passes, c.compileStage(s, kept[s], summed[s], asWritten, fromEarlier))
		}
		spare = append(spare, freed[s]...)
	}
	c.peel(kept, summed)
}

// compileStage rewrites the formulas first. fromEarlier says which of their varying parts an earlier stage has kept.
func (c *compiler) compileStage(s stage, kept, summed []*vertex, rewrite func(*expr.Node) *expr.Node, fromEarlier func(*expr.Node) bool) pass {
	p := pass{stage: s}
	var outputs []vm.Output
	sums := map[*expr.Node]vm.Place{}
	for k, v := range summed {
		sum, place := c.Graph.Leaf(expr.Input, -1-k, 0), c.totals[v.node]
		p.totals = append(p.totals, place)
		if s.kind() == atOnce {
			place = vm.Place{Base: partialSums, Offset: k * chunk * c.rowWidth}
			c.sizes[partialSums] = max(c.sizes[partialSums], k+1)
		}
		if term := rewrite(v.node); !term.Is(0) {
			sums[sum], outputs = place, append(outputs, vm.Output{Node: sum.Add(term), Place: place})
		}
	}
	for _, v := range kept {
		outputs = append(outputs, vm.Output{Node: rewrite(v.node), Place: c.homes[v.node]})
		if c.homes[v.node].Row {
			p.carried = append(p.carried, c.homes[v.node])
		}
	}
	compile := vm.CompileLoop
	if s.kind() == atOnce {
		compile = vm.CompileFused
	}
	p.code = compile(outputs, func(n *expr.Node) (vm.Place, bool) {
		if place, isSum := sums[n]; isSum || len(n.Args) > 0 && sums[n.Args[0]] != (vm.Place{}) {
			return place, isSum
		}
		return c.placeIn(n, fromEarlier)
	})
	return p
}

// placeIn says where a stage finds an expression, unless it computes that itself.
func (c *compiler) placeIn(n *expr.Node, fromEarlier func(*expr.Node) bool) (vm.Place, bool) {
	switch reads := c.reads(n); {
	case n.Op == expr.Const:
		return vm.Place{}, false
	case c.formula(n) != nil:
		return c.lagged(c.homes[c.formula(n)], n.Lag), true
	case n.IsLeaf():
		return c.placeOfLeaf(n)
	case reads.varies():
		return c.homes[n], fromEarlier(n)
	}
	if _, known := c.hoisted[n]; !known {
		table, list := columns, &c.ofLeaves
		if c.Timeless(n) {
			table, list = rows, &c.ofRows
		}
		c.hoisted[n] = c.newPlace(table)
		*list = append(*list, vm.Output{Node: n, Place: c.hoisted[n]})
	}
	return c.hoisted[n], true
}

func (c *compiler) lagged(place vm.Place, lag int) vm.Place {
	if !place.Row {
		place.Offset -= lag * c.width
	}
	return place
}

// placeOfLeaf says where a given leaf, or a total, is.
func (c *compiler) placeOfLeaf(n *expr.Node) (vm.Place, bool) {
	if !n.IsLeaf() || n.Op == expr.Const {
		return vm.Place{}, false
	}
	leaf, lag, table := n, 0, columns
	switch c.reads(n) {
	case fromTotals:
		return c.totals[c.inline(c.plan.totals[n])], true
	case fromRows:
		table = rows
	case fromSeries:
		leaf, lag = present(n), n.Lag
	}
	if _, known := c.given[leaf]; !known {
		c.given[leaf] = c.newPlace(table)
		if c.reads(n) == fromData && n.Op != expr.Input {
			c.data = append(c.data, leaf)
		}
	}
	return c.lagged(c.given[leaf], lag), true
}

func (c *compiler) compileTimeless(nodes []*expr.Node) {
	var outputs []vm.Output
	for _, n := range nodes {
		if _, known := c.results[n]; !known {
			c.results[n] = c.newPlace(rows)
			outputs = append(outputs, vm.Output{Node: n, Place: c.results[n]})
		}
	}
	c.prelude = vm.CompileFused(c.ofRows, c.placeOfLeaf)
	c.postlude = vm.CompileFused(outputs, func(n *expr.Node) (vm.Place, bool) {
		if place, known := c.hoisted[n]; known {
			return place, true
		}
		return c.placeOfLeaf(n)
	})
}

// Work returns about the time that a run over so many times takes, in units of one
// instruction on one time of eight chains.
func (p *Program) Work(steps int) float64 {
	// An instruction on a single row costs this many, as does a turn of a loop.
	const timeless, inLoop, perTurn = 6, 2, 30
	work := timeless * (p.prelude.Len() + p.postlude.Len())
	first := min(p.first, steps)
	for _, pass := range p.passes {
		instructions := first*pass.code.Len() + (steps-first)*pass.later.Len()
		if pass.kind() == atOnce {
			work += instructions
		} else {
			work += inLoop*instructions + steps*min(perTurn, timeless*pass.later.Len())
		}
	}
	return float64(work)
}
