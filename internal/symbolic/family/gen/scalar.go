package main

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/mote/mote/internal/symbolic/expr"
)

// A block is a Go block being written, with the text of the values in its scope.
type block struct {
	*function
	known map[*expr.Node]string
}

// A function is the body of a Go function that computes expressions. It keeps
// their meaning for NaN, but computes only the branches that are taken.
type function struct {
	code      strings.Builder
	named     map[*expr.Node]bool // the nodes that get a variable
	written   map[*expr.Node]int
	variables int
}

// returning gives statements that return the results, given the text of each leaf.
func returning(leaves map[*expr.Node]string, results ...*expr.Node) string {
	results = expr.Values(results)
	_, written := write(leaves, nil, results)
	code, _ := write(leaves, written, results)
	return code
}

// write also counts the places in which it writes each node. A draw that a first
// go wrote in several branches is made before them, so that they share its value.
func write(leaves map[*expr.Node]string, before map[*expr.Node]int, results []*expr.Node) (string, map[*expr.Node]int) {
	f := &function{named: map[*expr.Node]bool{}, written: map[*expr.Node]int{}}
	used := map[*expr.Node]bool{}
	expr.Walk(func(n *expr.Node) {
		for _, arg := range n.Args {
			f.named[arg] = used[arg] || isComparison(n) || f.named[arg]
			used[arg] = true
		}
	}, results...)
	body := block{f, maps.Clone(leaves)}
	expr.Walk(func(n *expr.Node) {
		if n.Op == expr.Draw && before[n] > 1 {
			f.named[n] = true
			body.compute(n)
		}
	}, results...)
	texts := make([]string, len(results))
	for k, result := range results {
		texts[k] = body.compute(result)
	}
	return f.code.String() + "return " + strings.Join(texts, ", "), f.written
}

func isComparison(n *expr.Node) bool { return comparisons[n.Op] != "" }

// isCondition reports whether n is a comparison or a product of them.
func isCondition(n *expr.Node) bool {
	return isComparison(n) || n.Op == expr.Mul && isCondition(n.Args[0]) && isCondition(n.Args[1])
}

// compute declares what root needs whichever branches are taken, so that the
// branches share it, and returns root's text.
func (b block) compute(root *expr.Node) string {
	needed := map[*expr.Node]bool{}
	var need func(n *expr.Node)
	need = func(n *expr.Node) {
		needed[n] = true
		for k, arg := range n.Args {
			if b.known[n] == "" && (n.Op != expr.Select || k == 0) {
				need(arg)
			}
		}
	}
	need(root)
	expr.Walk(func(n *expr.Node) {
		if needed[n] && b.named[n] && !isCondition(n) {
			b.text(n)
		}
	}, root)
	return b.text(root)
}

var (
	comparisons = map[expr.Op]string{expr.Less: "<", expr.LessEqual: "<=", expr.Equal: "=="}
	operators   = map[expr.Op]string{expr.Add: "+", expr.Sub: "-", expr.Mul: "*", expr.Div: "/"}
	functions   = map[expr.Op]string{
		expr.Exp: "kernel.Exp", expr.Log: "kernel.Log", expr.Log1p: "kernel.Log1p", expr.Expm1: "kernel.Expm1",
		expr.Sqrt: "math.Sqrt", expr.Abs: "math.Abs", expr.Floor: "math.Floor", expr.LogGamma: "family.LogGamma",
		expr.Sin: "kernel.Sin", expr.Cos: "kernel.Cos", expr.Min: "min", expr.Max: "max",
	}
)

func (b block) text(n *expr.Node) string {
	switch {
	case b.known[n] != "":
	case n.Op == expr.Const:
		return number(n.Value)
	case n.Op == expr.Select:
		b.known[n] = b.branch(n.Args[0], n.Args[1], n.Args[2])
	case isCondition(n):
		b.known[n] = b.branch(n, n.Const(1), n.Const(0))
	case b.named[n]:
		value := b.operation(n)
		b.known[n] = b.newVariable()
		fmt.Fprintf(&b.code, "%s := %s\n", b.known[n], value)
	default:
		return b.operation(n)
	}
	return b.known[n]
}

func (b block) operation(n *expr.Node) string {
	b.written[n]++
	args := make([]string, len(n.Args))
	for k, arg := range n.Args {
		args[k] = b.text(arg)
		if operators[arg.Op] != "" && b.known[arg] == "" && (operators[n.Op] != "" || n.Op == expr.Neg) {
			args[k] = "(" + args[k] + ")"
		}
	}
	name := functions[n.Op]
	switch {
	case operators[n.Op] != "":
		return args[0] + " " + operators[n.Op] + " " + args[1]
	case n.Op == expr.Neg:
		return "-" + args[0]
	case n.Op == expr.Call:
		name = "family." + exported(n.Function.Name)
	case n.Op == expr.Draw && len(args) == 0:
		name = "rng." + n.Function.Name
	case n.Op == expr.Draw:
		name, args = "family."+n.Function.Name, []string{"rng", "[]float64{" + strings.Join(args, ", ") + "}"}
	case name == "":
		panic(fmt.Sprintf("no scalar form for %v: write it with Exp and Log, which round alike on every CPU", n))
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// branch writes a Select, and returns the variable that holds it.
func (b block) branch(condition, yes, no *expr.Node) string {
	holds, operands := b.test(condition)
	variable := b.newVariable()
	assign := func(opening string, value *expr.Node) {
		fmt.Fprintf(&b.code, "%s {\n", opening)
		text := block{b.function, maps.Clone(b.known)}.compute(value)
		fmt.Fprintf(&b.code, "%s = %s\n}", variable, text)
	}
	fmt.Fprintf(&b.code, "%s := math.NaN()\n", variable)
	assign("if "+holds, yes)
	if no.Op != expr.Const || !math.IsNaN(no.Value) {
		assign(" else if "+noneIsNaN(operands), no)
	}
	b.code.WriteString("\n")
	return variable
}

// test returns a condition as a Go one, which is false if any operand is NaN.
func (b block) test(condition *expr.Node) (holds string, operands []string) {
	if !isCondition(condition) {
		return "math.Abs(" + b.text(condition) + ") > 0", []string{b.text(condition)}
	}
	left, right := condition.Args[0], condition.Args[1]
	if condition.Op == expr.Mul {
		first, firstOperands := b.test(left)
		second, secondOperands := b.test(right)
		return first + " && " + second, append(firstOperands, secondOperands...)
	}
	for _, side := range condition.Args {
		if side.Op != expr.Const {
			operands = append(operands, b.text(side))
		}
	}
	return b.text(left) + " " + comparisons[condition.Op] + " " + b.text(right), operands
}

func noneIsNaN(operands []string) string {
	var tests []string
	seen := map[string]bool{}
	for _, operand := range operands {
		if !seen[operand] {
			tests = append(tests, "!math.IsNaN("+operand+")")
		}
		seen[operand] = true
	}
	return strings.Join(tests, " && ")
}

func (f *function) newVariable() string {
	f.variables++
	return "v" + strconv.Itoa(f.variables)
}

func number(value float64) string {
	if math.IsInf(value, 0) {
		return fmt.Sprintf("math.Inf(%v)", math.Copysign(1, value))
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}
