package expr

import "slices"

// maxRounds bounds the passes of Optimize. One pass can free a node of its
// second reader, which lets the next take it apart.
const maxRounds = 4

// Optimize returns the roots rewritten so that as much as possible lies in
// subexpressions of low level, and the rest takes few instructions. Roots that
// share work should be optimised together; a nil root stays nil.
//
// Values change by rounding, in the sign of a zero, and where an intermediate
// result overflows or underflows. What was NaN because of an invalid argument
// stays NaN. The result depends on the structure of the roots alone.
func Optimize(roots []*Node, levels Levels) []*Node {
	facts := facts{level: levels.Memo(), span: spans()}
	for range maxRounds {
		previous := roots
		if roots = regroup(simplify(roots, facts), facts); slices.Equal(roots, previous) {
			break
		}
	}
	return roots
}

// facts are what the passes know of any node.
type facts struct {
	level func(*Node) int
	span  func(*Node) span
}

// delicate returns the nodes whose last bit may decide something: floor(t/49)
// is not floor(t * (1/49)), and sqrt(1 - x/k) must not be NaN at x = k. Their
// arithmetic is left as written.
func delicate(roots []*Node, facts facts) map[*Node]bool {
	exact, _ := needs(roots, facts)
	return exact
}

// A Need is what must be exactly right in a value, for its readers' sake.
type Need uint8

const (
	NeedsNothing Need = iota
	NeedsSign
	NeedsValue
)

// Needs returns what the roots need of any node under them.
func Needs(roots []*Node) func(*Node) Need {
	exact, signed := needs(roots, facts{span: spans()})
	return func(n *Node) Need {
		switch {
		case exact[n]:
			return NeedsValue
		case signed[n]:
			return NeedsSign
		}
		return NeedsNothing
	}
}

// Reader returns a root that has this need of n, or nil. It stands for readers
// that are optimised apart from n.
func (need Need) Reader(n *Node) *Node {
	switch need {
	case NeedsValue:
		return n.Floor()
	case NeedsSign:
		return n.Const(0).Less(n)
	}
	return nil
}

func needs(roots []*Node, facts facts) (exact, signed map[*Node]bool) {
	exact, signed = map[*Node]bool{}, map[*Node]bool{}
	var needsValue, needsSign func(*Node)
	seen, isNoisy := map[*Node]bool{}, noisy()
	needsValue = func(n *Node) {
		if seen[n] {
			return
		}
		switch n.Op {
		case Exp, Expm1, Sin, Cos, Tanh, LogGamma: // never exact in any case
			return
		}
		seen[n] = true
		if !isNoisy(n) {
			exact[n] = true
		}
		for _, arg := range n.Args {
			needsValue(arg)
		}
	}
	needsSign = func(n *Node) {
		if signed[n] || facts.span(n).lo >= 0 && n.Op != Sub && n.Op != Select {
			return
		}
		signed[n] = true
		switch n.Op {
		case Add, Sub:
			needsValue(n)
		case Mul, Div, Neg, Min, Max, Select:
			for _, arg := range n.Args {
				needsSign(arg)
			}
		}
	}
	Walk(func(n *Node) {
		switch n.Op {
		case Less, LessEqual, Equal, Floor, Call, Draw:
			needs := needsValue
			if n.Op != Call && n.Op != Draw && slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.Is(0) }) {
				needs = needsSign
			}
			for _, arg := range n.Args {
				needs(arg)
			}
		case Log, Sqrt, Pow, LogGamma, Select:
			needsSign(n.Args[0])
		}
	}, roots...)
	return exact, signed
}

// noisy finds arithmetic on a normal value, whose last bit is as random as the
// rest. Its other operands may still be delicate, as the noise may have no weight.
func noisy() func(*Node) bool {
	return memoize(func(n *Node, isNoisy func(*Node) bool) bool {
		return n.Op == Normal || n.Op >= Add && n.Op <= Div && slices.ContainsFunc(n.Args, isNoisy)
	})
}
