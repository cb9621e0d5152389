// Package vec gives models that are written on the ssm.Batch interface the vector
// kernels that the model language runs on.
//
// Each function sets out[k] for every k, and its inputs must be at least as long
// as out. An input may be out itself. The results are the same on every CPU.
package vec

import (
	"unsafe"

	"github.com/mote/mote/internal/simd/kernel"
)

// Exp sets out to e^x, to within 2 ulp.
func Exp(out, x []float64) { apply(kernel.OpExp, out, operands{columns: [4][]float64{x}}) }

// Log sets out to the natural logarithm of x, to within 2 ulp.
func Log(out, x []float64) { apply(kernel.OpLog, out, operands{columns: [4][]float64{x}}) }

// Sqrt sets out to the square root of x.
func Sqrt(out, x []float64) { apply(kernel.OpSqrt, out, operands{columns: [4][]float64{x}}) }

// Add sets out to x + y.
func Add(out, x, y []float64) { apply(kernel.OpAdd, out, operands{columns: [4][]float64{x, y}}) }

// Mul sets out to x * y.
func Mul(out, x, y []float64) { apply(kernel.OpMul, out, operands{columns: [4][]float64{x, y}}) }

// Div sets out to x / y.
func Div(out, x, y []float64) { apply(kernel.OpDiv, out, operands{columns: [4][]float64{x, y}}) }

// Affine sets out to a*x + b.
func Affine(out []float64, a float64, x []float64, b float64) {
	apply(kernel.OpMulAdd, out, operands{[4][]float64{1: x}, [4]float64{0: a, 2: b}})
}

// AddScaled sets out to a*x + y.
func AddScaled(out []float64, a float64, x, y []float64) {
	apply(kernel.OpMulAdd, out, operands{[4][]float64{1: x, 2: y}, [4]float64{0: a}})
}

// Parabola sets out to a*(x - centre)^2 + b, such as a normal log density.
func Parabola(out []float64, a float64, x []float64, centre, b float64) {
	apply(kernel.OpSquareDiff, out, operands{[4][]float64{x}, [4]float64{1: centre, 2: a, 3: b}})
}

// operands holds, for each of an op's operands, a column or else a number.
type operands struct {
	columns [4][]float64
	numbers [4]float64
}

func apply(op kernel.Op, out []float64, in operands) {
	// Rows 0 to 3 hold the numbers, and then the columns' last few values.
	var rows [4][kernel.Width]float64
	var bases [5]*float64
	program := [1]kernel.Instruction{{Op: op, Out: kernel.Operand{Base: 4}}}
	for k, column := range in.columns {
		program[0].In[k].Base = k
		if column != nil {
			bases[k], program[0].In[k].Mask = unsafe.SliceData(column[:len(out):len(column)]), kernel.Column
			continue
		}
		x, row := in.numbers[k], &rows[k]
		row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7] = x, x, x, x, x, x, x, x
		bases[k], program[0].In[k].Mask = &row[0], kernel.Width-1
	}
	whole := len(out) &^ (kernel.Width - 1)
	bases[4] = unsafe.SliceData(out)
	kernel.Run(program[:], bases[:], whole)
	if whole == len(out) {
		return
	}
	for k, column := range in.columns {
		if column != nil {
			copy(rows[k][:], column[whole:len(out)])
			bases[k] = &rows[k][0]
		}
	}
	bases[4] = &rows[0][0]
	kernel.Run(program[:], bases[:], kernel.Width)
	copy(out[whole:], rows[0][:])
}
