package kernel

import "unsafe"

// An Op is an element-wise operation on up to four operands a, b, c and d.
// Every Op gives NaN when an operand that it reads is NaN; Select reads only
// a and the branch that it takes.
type Op int

const (
	OpCopy       Op = iota // a
	OpAdd                  // a + b
	OpSub                  // a - b
	OpMul                  // a * b
	OpDiv                  // a / b
	OpMulAdd               // a*b + c, rounded once
	OpSquareDiff           // (a-b)^2 * c + d: the normal log density
	OpExp                  // exp(a)
	OpExpMul               // exp(a * b)
	OpLog                  // log(a)
	OpLog1p                // log(1 + a)
	OpExpm1                // exp(a) - 1
	OpLogGamma             // log Gamma(a) for a >= 0, and NaN below; the error is absolute, about 1e-14, near its zeros
	OpSqrt                 // sqrt(a)
	OpAbs                  // |a|
	OpFloor                // floor(a)
	OpMin                  // the smaller of a and b
	OpMax                  // the larger of a and b
	OpLess                 // 1 if a < b, else 0
	OpLessEqual            // 1 if a <= b, else 0
	OpEqual                // 1 if a == b, else 0
	OpSelect               // b if a != 0, else c
	OpCount
)

// Column is the Mask of an operand with a value for every element.
const Column = -1

// An Operand places element k at bases[Base][Offset + k&Mask]. A Mask of
// lanes-1 repeats one row of per-chain values, and must be at least Width-1.
type Operand struct{ Base, Offset, Mask int }

// An Instruction computes Out, whose Mask is ignored, from the operands that
// its Op reads. The others must name some base, and are never loaded.
type Instruction struct {
	Op  Op
	Out Operand
	In  [4]Operand
}

// Run executes each instruction in turn on elements 0 to Padded(n)-1. It checks
// no bounds: the caller vouches for every operand. Out may be one of the
// inputs. OpMulAdd stores each Width elements before it loads the next, so an
// Out that lies whole rows after an input runs a linear recurrence.
func Run(program []Instruction, bases []*float64, n int) {
	if len(program) > 0 && n > 0 {
		run(unsafe.Pointer(&program[0]), len(program), unsafe.Pointer(&bases[0]), Padded(n))
	}
}

// Apply returns op of single values, bit for bit as Run would.
func Apply(op Op, a, b, c, d float64) float64 { return apply(int(op), a, b, c, d) }
