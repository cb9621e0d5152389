package kernel

import (
	"math"
	"unsafe"
)

// Weights is a table with a lane for each chain and a row for each particle.
// Its methods take one value per lane, and name a particle by its position,
// row*lanes + lane. The kernels know the order of its fields (gen/weights.go).
type Weights struct {
	// Values holds exp(log weight - Top). The others hold one value per lane:
	// the largest log weight, and the sums of Values and of their squares.
	// Sum is NaN if a log weight is NaN or +Inf, or if all are -Inf.
	Values, Top, Sum, Squares []float64
	cumulative                []float64
	// Broken says that Exponentiate left some Sum NaN. Stayed says that Draw left
	// some lane of its out as it was, and DrewSame that one of those did draw.
	Broken, Stayed, DrewSame Flag
	ends                     []int
	endsScale                float64
	endsStart                int
	// Coarse allows each of Values an error of WeightError, which saves a third of the time.
	Coarse bool
	// Tape, if set, records the calls of a Coarse table.
	Tape *Tape
	// grids has the steps and the scales of points without strata and with them, and rows their number.
	grids [2][2]float64
	rows  [1]float64
}

// WeightError is the largest relative error of a Coarse weight.
const WeightError = 1.4e-7

// NewWeights returns a table whose number of lanes is Width times a power of two.
func NewWeights(rows, lanes int) Weights {
	perLane := func() []float64 { return Aligned[float64](lanes) }
	return Weights{
		Values: Aligned[float64](wholeRows(rows*lanes, lanes)), Top: perLane(), Sum: perLane(), Squares: perLane(),
		grids: [2][2]float64{{0, 1}, {1, 1 / float64(rows)}}, rows: [1]float64{float64(rows)},
	}
}

// Exponentiate fills the table from log weights. Values below 1e-308 become
// zero. It returns false if some Sum is NaN.
func (w *Weights) Exponentiate(logs []float64) bool {
	if w.Coarse {
		w.Tape.exponentiate(unsafe.Pointer(w), room(logs, len(w.Values)))
	} else {
		exponentiateFully(unsafe.Pointer(w), room(logs, len(w.Values)))
	}
	return w.Broken == 0
}

// ExponentiateJointly is Exponentiate with one Top for all of Width lanes, and
// also fills Squares.
func (w *Weights) ExponentiateJointly(logs []float64) bool {
	if w.Coarse {
		w.Tape.exponentiateJointly(unsafe.Pointer(w), room(logs, len(w.Values)))
	} else {
		exponentiateJointlyFully(unsafe.Pointer(w), room(logs, len(w.Values)))
	}
	return w.Broken == 0
}

// AlsoSum makes ExponentiateJointly end with RunningSums(ends, Values, scale,
// Origin, 0), which for few particles costs less than a call of its own.
func (w *Weights) AlsoSum(ends []int, scale float64) {
	w.ends, w.endsScale, w.endsStart = ends[:len(w.Values)], scale, Origin
}

// SumSquares fills Squares.
func (w *Weights) SumSquares() { sumSquares(unsafe.Pointer(w)) }

// Draw sets out to the particle at quantile u, in the lanes where a != b.
func (w *Weights) Draw(out []int, u []float64, a, b []int) {
	lanes := len(w.Sum)
	w.Tape.draw(unsafe.Pointer(w), room(u, lanes), room(a, lanes), room(b, lanes), room(out, lanes))
}

// Force sets out to a forced move away from the valid positions in from, in
// the lanes where a == b. It takes two rows of u: to propose, and to accept.
func (w *Weights) Force(out, from []int, u []float64, a, b []int) {
	lanes := len(w.Sum)
	w.Tape.force(unsafe.Pointer(w), room(from, lanes), room(u, 2*lanes), room(a, lanes), room(b, lanes), room(out, lanes))
}

// Search sets row j of out to the particles at quantile u or, if stratified,
// at (j + u) / rows. It takes a row of u for each row of out, or one for all.
// It compares each point with a few evenly spaced rows, and bisects from there.
func (w *Weights) Search(out []int, u []float64, stratified bool) {
	// The narrower the vectors, the fewer comparisons cost as much as a step of bisection.
	mostCompared := [...]int{Generic: 3, NEON: 6, AVX2: 16, AVX512: 16}[tier]
	lanes, n := len(w.Sum), len(w.Values)
	step := lanes
	for n > mostCompared*step || step > lanes && n > mostCompared*step*3/4 {
		step *= 2
	}
	// The sums before each row come first, then a step that no point reaches, then the points.
	points := n + step
	if len(w.cumulative) < points+len(out) {
		w.cumulative = Aligned[float64](points + max(len(out), n))
		for k := n; k < points; k++ {
			w.cumulative[k] = math.Inf(1)
		}
	}
	grid := &w.grids[0]
	if stratified {
		grid = &w.grids[1]
	}
	uMask, needed := Column, len(out)
	if len(u) == lanes {
		uMask, needed = lanes-1, lanes
	}
	if len(out)&(lanes-1) != 0 {
		panic("kernel: not a whole number of rows")
	}
	w.Tape.search(unsafe.Pointer(w), room(u, needed), start(grid[:]), start(out), len(out), uMask, step, points)
	for step /= 2; step >= lanes; step /= 2 {
		w.Tape.refine(start(w.cumulative), start(w.cumulative[points:]), start(out), len(out), step)
	}
}

// Place takes the point at fraction u of each parent's share of (0, rows). It
// sets slots to the particle at the point's whole part, and u to the rest.
func (w *Weights) Place(slots, parents []int, u []float64) {
	lanes := len(w.Sum)
	w.Tape.place(unsafe.Pointer(w), room(parents, lanes), room(u, lanes), start(w.rows[:]), room(slots, lanes))
}

// AddUnless adds addends to values, a table of this one's size, in the lanes
// where a != b.
func (w *Weights) AddUnless(values, addends []float64, a, b []int) {
	lanes, n := len(w.Sum), len(w.Values)
	w.Tape.addUnless(unsafe.Pointer(w), room(values, n), room(addends, n), room(a, lanes), room(b, lanes))
}
