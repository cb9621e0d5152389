package main

import (
	"fmt"
	"math"
	"strings"
)

// An op is an instruction of the interpreter. Ops with a scalarDoc are also
// exported as functions of one number.
type op struct {
	name, doc, scalarDoc string
	operands             int
	pressure             pressure
	// readsOnce lets the last operand stay in memory.
	readsOnce bool
	// reloads leaves them all there, for want of registers.
	reloads bool
	body    func(t target, in []value) value
}

var ops = []op{
	{name: "Copy", doc: "a", operands: 1, body: func(_ target, in []value) value { return in[0] }},
	{name: "Add", doc: "a + b", operands: 2, readsOnce: true, body: direct(add)},
	{name: "Sub", doc: "a - b", operands: 2, readsOnce: true, body: direct(sub)},
	{name: "Mul", doc: "a * b", operands: 2, readsOnce: true, body: direct(mul)},
	{name: "Div", doc: "a / b", operands: 2, readsOnce: true, body: direct(div)},
	{name: "MulAdd", doc: "a*b + c, rounded once", operands: 3, readsOnce: true, body: func(t target, in []value) value {
		t.fmaInto(in[0], in[1], in[2])
		return in[0]
	}},
	{name: "SquareDiff", doc: "(a-b)^2 * c + d: the normal log density", operands: 4, readsOnce: true, body: func(t target, in []value) value {
		difference := t.apply(sub, in[0], in[1])
		square := t.apply(mul, difference, difference)
		t.fmaInto(square, in[2], in[3])
		return square
	}},
	{name: "Exp", doc: "exp(a)", scalarDoc: "returns e^a to within 2 ulp.", operands: 1, body: unary(exp)},
	{name: "ExpMul", doc: "exp(a * b)", operands: 2, readsOnce: true, body: func(t target, in []value) value { return exp(t, t.apply(mul, in...)) }},
	{name: "ExpMulAdd", doc: "exp(a*b) * c + d, as OpExpMul and then OpMulAdd", operands: 4, readsOnce: true, body: func(t target, in []value) value {
		result := exp(t, t.apply(mul, in[0], in[1]))
		t.fmaInto(result, in[2], in[3])
		return result
	}},
	{name: "Log", doc: "log(a)", scalarDoc: "returns the natural logarithm to within 2 ulp.", operands: 1, body: unary(logarithm)},
	{name: "Log1p", doc: "log(1 + a)", scalarDoc: "returns log(1 + a), accurately for small a.", operands: 1, body: unary(log1p)},
	{name: "Expm1", doc: "exp(a) - 1", scalarDoc: "returns e^a - 1, accurately for small a.", operands: 1, body: unary(expm1)},
	{name: "LogGamma", doc: "see LogGamma", scalarDoc: "returns log Gamma(a), or NaN for a < 0.\n// Near its zeros the error is absolute, about 1e-14.",
		operands: 1, pressure: heavy, body: unary(logGamma)},
	{name: "Sin", doc: "see Sin", scalarDoc: "returns the sine, or NaN from 2^46 on.", operands: 1, body: unary(sin)},
	{name: "Cos", doc: "see Cos", scalarDoc: "returns the cosine, or NaN from 2^46 on.", operands: 1, body: unary(cos)},
	{name: "Sqrt", doc: "sqrt(a)", operands: 1, body: direct(sqrt)},
	{name: "Abs", doc: "|a|", operands: 1, body: unary(abs)},
	{name: "Floor", doc: "floor(a)", operands: 1, body: direct(floor)},
	{name: "Min", doc: "the smaller of a and b", operands: 2, body: keepingNaN(direct(smaller))},
	{name: "Max", doc: "the larger of a and b", operands: 2, body: keepingNaN(direct(larger))},
	{name: "Less", doc: "1 if a < b, else 0", operands: 2, body: keepingNaN(indicator(less))},
	{name: "LessEqual", doc: "1 if a <= b, else 0", operands: 2, body: keepingNaN(indicator(lessEqual))},
	{name: "Equal", doc: "1 if a == b, else 0", operands: 2, body: keepingNaN(indicator(equal))},
	{name: "Select", doc: "b if a != 0, else c", operands: 3, body: func(t target, in []value) value {
		chosen := t.choose(t.compare(equal, in[0], lit(t, 0)), in[2], in[1])
		return t.choose(t.compare(unordered, in[0], lit(t, 0)), in[0], chosen)
	}},
	{name: "SubMul", doc: "c - a*b, rounded once", operands: 3, readsOnce: true, body: func(t target, in []value) value {
		negated := t.variable(t.apply(mul, in[0], lit(t, -1)))
		t.fmaInto(negated, in[1], in[2])
		return negated
	}},
	{name: "Finite", doc: "1 if a is finite, else 0, even for NaN", operands: 1, body: func(t target, in []value) value {
		return indicator(less)(t, []value{abs(t, in[0]), t.variable(lit(t, math.Inf(1)))})
	}},
	{name: "MulThenAdd", doc: "a*b + c, rounded twice", operands: 3, readsOnce: true, body: func(t target, in []value) value {
		return t.apply(add, t.apply(mul, in[0], in[1]), in[2])
	}},
	{name: "TwoProducts", doc: "a*b + c*d, rounded three times", operands: 4, readsOnce: true, body: func(t target, in []value) value {
		return t.apply(add, t.apply(mul, in[0], in[1]), t.apply(mul, in[2], in[3]))
	}},
	{name: "CountTimes", doc: "a * b if a is a count, else NaN", operands: 2, body: countTimes},
	{name: "Hazard", doc: "-log(1-a) / a, for a from 0 to 1/2", operands: 1, body: unary(hazard)},
	{name: "Target", doc: "what OpQuantile needs of the uniform a, for a count with mean b and hazard c", operands: 3, reloads: true, body: countTarget},
	{name: "Quantile", doc: "the count with mean b and chance c at a from OpTarget, or NaN if in doubt", operands: 3, reloads: true, body: countQuantile},
	{name: "Rarer", doc: "the lesser share of a + b, or NaN if either is below -1e-12", operands: 2, body: rarerChance},
	{name: "Flip", doc: "d if a <= b, else c - d", operands: 4, body: flipCount},
	{name: "Gamma", doc: "the gamma proposal c (1+a)^3 if uniform b surely accepts it, else NaN", operands: 3, body: proposeGamma},
}

type opBody = func(target, []value) value

func direct(o operation) opBody { return func(t target, in []value) value { return t.apply(o, in...) } }

func unary(f func(target, value) value) opBody {
	return func(t target, in []value) value { return f(t, in[0]) }
}

func indicator(c comparison) opBody {
	return func(t target, in []value) value { return t.choose(t.compare(c, in[0], in[1]), lit(t, 1), lit(t, 0)) }
}

func keepingNaN(body opBody) opBody {
	return func(t target, in []value) value {
		return t.choose(t.compare(unordered, in[0], in[1]), lit(t, math.NaN()), body(t, in))
	}
}

func opConstants() string {
	var text strings.Builder
	text.WriteString("const (\n")
	for code, op := range ops {
		fmt.Fprintf(&text, "Op%s Op = %d // %s\n", op.name, code, op.doc)
	}
	fmt.Fprintf(&text, "OpCount Op = %d\n)\n", len(ops))
	text.WriteString("\n// operands returns how many the Op reads.\nfunc (op Op) operands() int {\nreturn [...]int{")
	for _, op := range ops {
		fmt.Fprint(&text, op.operands, ", ")
	}
	text.WriteString("}[op]\n}\n")
	return text.String()
}

// The words of a kernel.Instruction: its Op, then five Operands, the output first.
const (
	baseWord, offsetWord, maskWord = 0, 1, 2
	operandWords                   = 3
	instructionWords               = 1 + 5*operandWords
)

// interpreter runs a whole program in one call, which matters when each
// instruction has only sixteen elements to work on.
var interpreter = kernel{"run", "program bases", "words n", func(t target, p []pointer, ints []scalar) {
	program, bases, words, n := t.spilled(p[0]), p[1], ints[0], ints[1]
	t.loop(t.number(0), words, t.number(instructionWords), func(start scalar) {
		instruction := t.advance(program, start)
		field := func(operand, word int) scalar {
			return t.loadScalar(at(instruction, t.number(1+operand*operandWords+word)))
		}
		locate := func(operand int) pointer {
			return t.advance(t.loadPointer(at(bases, field(operand, baseWord))), field(operand, offsetWord))
		}
		out := locate(0)
		dispatchOp(t, t.loadScalar(at(instruction, t.number(0))), func(op op) {
			op.over(t, n, out, func(k int) (pointer, scalar) { return locate(1 + k), field(1+k, maskWord) })
		})
	})
}}

// recurrence runs a program on single rows, once for each of many steps. See kernel.Recurrence.
var recurrence = kernel{"recur", "memory operands runs strides", "runWords words steps", func(t target, p []pointer, ints []scalar) {
	memory, operands, runs, strides := p[0], p[1], t.spilled(p[2]), t.spilled(p[3])
	t.loop(t.number(0), ints[2], t.number(1), func(scalar) {
		t.loop(t.number(0), ints[0], t.number(3), func(start scalar) {
			run := t.advance(runs, start)
			field := func(word int) scalar { return t.loadScalar(at(run, t.number(word))) }
			dispatchOp(t, field(0), func(op op) {
				t.loop(field(1), field(2), t.number(1+op.operands/2), func(i scalar) {
					offsets := make([]scalar, 1+op.operands)
					for k := range offsets {
						offsets[k] = t.loadHalf(address{operands, i, k / 2}, k%2)
					}
					t.row(memory, op.pressure, func(first pointer) {
						t.store(at(first, offsets[0]), op.apply(t, func(k int) address { return at(first, offsets[1+k]) }))
					})
				})
			})
		})
		t.lanes(ints[1], light, func(k scalar) {
			t.store(at(operands, k), t.apply(addInt, t.load(at(operands, k), integer), t.operand(at(strides, k), integer)))
		})
	})
}}

// over computes n elements of out. Element i of an operand lies at i & mask.
func (op op) over(t target, n scalar, out pointer, operand func(k int) (first pointer, mask scalar)) {
	sources, masks := make([]pointer, op.operands), make([]scalar, op.operands)
	for k := range sources {
		sources[k], masks[k] = operand(k)
		masks[k] = t.inverse(masks[k])
	}
	t.lanes(n, op.pressure, func(i scalar) {
		t.store(at(out, i), op.apply(t, func(k int) address { return at(sources[k], t.without(i, masks[k])) }))
	})
}

// apply loads the op's operands, and returns its result.
func (op op) apply(t target, operand func(k int) address) value {
	in := make([]value, op.operands)
	for k := range in {
		in[k] = t.operand(operand(k), float)
		if !op.reloads && (!op.readsOnce || k < op.operands-1) {
			in[k] = t.variable(in[k])
		}
	}
	return op.body(t, in)
}

func dispatchOp(t target, code scalar, run func(op)) {
	var cases []func()
	for _, op := range ops {
		cases = append(cases, func() { run(op) })
	}
	dispatch(t, code, cases)
}

// dispatch runs the case that code numbers, which it finds by bisection.
func dispatch(t target, code scalar, cases []func()) {
	var among func(from, to int)
	among = func(from, to int) {
		if to-from == 1 {
			cases[from]()
			return
		}
		middle := (from + to) / 2
		t.branch(code, middle, func() { among(from, middle) }, func() { among(middle, to) })
	}
	among(0, len(cases))
}
