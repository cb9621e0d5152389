package resolve

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// An inliner replaces the reading of a named intermediate by its definition.
type inliner struct {
	*schedule
	// isState marks the variables that are random or must be carried through time.
	isState map[*element]bool
	views   map[view]*rewriter
	shifts  map[int]*rewriter
	// From time last on, the inlined statements are the same.
	last int
}

// A view is a way to read the variables at one time.
type view struct {
	time int
	// seeThrough replaces the deterministic states of that time as well. States
	// are defined so: then only their random parts constrain their order.
	seeThrough bool
}

// inline decides which variables are states. A deterministic one is carried
// only if later times read it and it looks back at a variable itself.
func (r *resolver) inline(s *schedule) *inliner {
	in := &inliner{schedule: s, isState: map[*element]bool{}, views: map[view]*rewriter{}, shifts: map[int]*rewriter{}}
	laggedBy := map[*element]int{}
	for _, l := range r.lines {
		for _, read := range l.reads {
			if l.time == everyTime {
				laggedBy[read.element] = max(laggedBy[read.element], read.lag)
			}
		}
	}
	looksBack, lineLooksBack := map[*element]bool{}, map[*line]bool{}
	in.last = s.steady
	for _, e := range s.defined {
		if e.symbol.kind != variable {
			continue
		}
		// What a law determines reads only the latent states of its own time.
		if d := e.definitions[everyTime]; d != nil && d.line.Law == nil {
			if _, known := lineLooksBack[d.line]; !known {
				lineLooksBack[d.line] = slices.ContainsFunc(d.line.reads, func(read reading) bool {
					return read.element.symbol.kind == variable && (read.lag > 0 || looksBack[read.element])
				})
			}
			looksBack[e] = lineLooksBack[d.line]
		}
		if e.isRandom() || looksBack[e] && laggedBy[e] > 0 {
			in.isState[e], looksBack[e] = true, false
		} else {
			in.last = max(in.last, s.steady+laggedBy[e])
		}
	}
	return in
}

func (e *element) isRandom() bool {
	for _, d := range e.definitions {
		if d.Law != nil {
			return true
		}
	}
	return false
}

// timeline returns the inlined statements of an element.
func (in *inliner) timeline(e *element) ir.Timeline {
	in.span = e.span
	statements := make([]*ir.Statement, in.last)
	for k := range statements {
		if d := in.definitionAt(e, k+1); d != nil {
			statements[k] = in.rewriterFor(view{k + 1, in.isState[e]}).statement(&d.Statement)
		}
	}
	return ir.NewTimeline(statements)
}

func (in *inliner) rewriterFor(v view) *rewriter {
	if in.views[v] == nil {
		in.views[v] = in.newRewriter(func(leaf *expr.Node) *expr.Node { return in.replace(leaf, v) })
	}
	return in.views[v]
}

func (in *inliner) replace(leaf *expr.Node, v view) *expr.Node {
	if leaf.Op != expr.State {
		return leaf
	}
	e, then := in.series[leaf.Index], v.time-leaf.Lag
	d := e.definitionFor(then)
	value := d.Value
	switch {
	case d.Derivative:
		return leaf
	case leaf.Lag == 0 && value != nil && (v.seeThrough || !in.isState[e]):
		return in.rewriterFor(v).rewrite(value)
	case in.isState[e]:
		return leaf
	}
	return in.shift(leaf.Lag).rewrite(in.rewriterFor(view{time: then}).rewrite(value))
}

// shift moves expressions lag times into the past.
func (in *inliner) shift(lag int) *rewriter {
	if in.shifts[lag] == nil {
		in.shifts[lag] = in.newRewriter(func(leaf *expr.Node) *expr.Node {
			switch leaf.Op {
			case expr.Time:
				return leaf.Sub(leaf.Const(float64(lag)))
			case expr.State, expr.Data:
				return in.graph.Leaf(leaf.Op, leaf.Index, leaf.Lag+lag)
			}
			return leaf
		})
	}
	return in.shifts[lag]
}
