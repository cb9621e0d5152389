package main

import (
	"math"
	"math/big"
)

// A table is a *kernel.Weights, whose fields lie at these words. Handing over
// the one pointer is much of the saving when there are two particles.
type table struct {
	t target
	p pointer
}

const (
	valuesWord, topWord, sumWord, squaresWord, cumulativeWord = 0, 3, 6, 9, 12
	brokenWord, stayedWord, drewSameWord                      = 15, 16, 17
	endsWord, endsScaleWord, endsStartWord                    = 18, 21, 22
)

func (w table) word(k int) address     { return at(w.p, w.t.number(k)) }
func (w table) field(word int) pointer { return w.t.loadPointer(w.word(word)) }
func (w table) size() scalar           { return w.t.loadScalar(w.word(valuesWord + 1)) }
func (w table) lanes() scalar          { return w.t.held(w.t.loadScalar(w.word(sumWord + 1))) }

// These kernels treat a table's values as rows of lanes, and each lane as one
// chain's particles. The parent package documents them.
var weightKernels = []kernel{
	{"exponentiate", "table logs", "", exponentiate(false, shortPower)},
	{"exponentiateJointly", "table logs", "", exponentiate(true, shortPower)},
	{"exponentiateFully", "table logs", "", exponentiate(false, fullPower)},
	{"exponentiateJointlyFully", "table logs", "", exponentiate(true, fullPower)},

	{"sumSquares", "table", "", func(t target, p []pointer, _ []scalar) {
		w := table{t, p[0]}
		weights, squares, n, lanes := w.field(valuesWord), w.field(squaresWord), w.size(), w.lanes()
		t.chains(lanes, light, func(lane scalar) {
			total := t.variable(lit(t, 0))
			t.loop(lane, n, lanes, func(k scalar) {
				weight := t.load(at(weights, k), float)
				t.addProductInto(total, weight, weight)
			})
			t.store(at(squares, lane), total)
		})
	}},

	{"draw", "table u a b out", "", func(t target, p []pointer, _ []scalar) {
		w, u, a, b, out := table{t, p[0]}, p[1], p[2], p[3], p[4]
		weights, sum, n, lanes := w.field(valuesWord), w.field(sumWord), w.size(), w.lanes()
		stayed, drewSame := t.held(t.number(0)), t.held(t.number(0))
		t.chains(lanes, light, func(lane scalar) {
			point := t.apply(mul, t.load(at(u, lane), float), t.operand(at(sum, lane), float))
			passed, cumulative := t.variable(litInt(t, 0)), t.load(at(weights, lane), float)
			t.loop(t.sum(lane, lanes), n, lanes, func(k scalar) {
				t.countInto(passed, t.compare(lessEqual, cumulative, point))
				t.applyInto(add, cumulative, t.operand(at(weights, k), float))
			})
			before, idle := t.load(at(out, lane), integer), agree(t, a, b, lane)
			after := t.choose(idle, before, position(t, passed, lane, lanes))
			t.store(at(out, lane), after)
			same := t.compare(equalInt, before, after)
			t.anyInto(stayed, same)
			t.anyInto(drewSame, t.apply(onlySecond, idle, same))
		})
		t.storeScalar(w.word(stayedWord), stayed)
		t.storeScalar(w.word(drewSameWord), drewSame)
	}},

	{"force", "table from u a b out", "", func(t target, p []pointer, _ []scalar) {
		w, from, u, a, b, out := table{t, p[0]}, p[1], p[2], p[3], p[4], p[5]
		weights, n, lanes := w.field(valuesWord), w.size(), w.lanes()
		t.chains(lanes, heavy, func(lane scalar) {
			start, stride, first := t.load(at(from, lane), integer), t.spread(lanes), t.index(lane)
			zero := t.variable(lit(t, 0))
			// eachOther gives body every row's weight, the starting row's as zero.
			eachOther := func(body func(weight value)) {
				here := t.variable(first)
				t.loop(lane, n, lanes, func(k scalar) {
					body(t.choose(t.compare(equalInt, here, start), zero, t.load(at(weights, k), float)))
					t.applyInto(addInt, here, stride)
				})
			}
			rest := t.variable(lit(t, 0))
			eachOther(func(weight value) { t.applyInto(add, rest, weight) })

			point := t.apply(mul, t.load(at(u, lane), float), rest)
			row, cumulative, proposed := t.variable(litInt(t, math.MaxUint64)), t.variable(lit(t, 0)), t.variable(lit(t, 0))
			eachOther(func(weight value) {
				reached := t.compare(lessEqual, cumulative, point)
				t.countInto(row, reached)
				t.set(proposed, t.choose(reached, weight, proposed))
				t.applyInto(add, cumulative, weight)
			})

			// The weight of all but the proposal, free of cancellation wherever it decides.
			back := t.apply(add, rest, t.apply(sub, t.gather(weights, at(from, lane)), proposed))
			accepted := t.compare(less, t.apply(mul, t.load(at(u, t.sum(lane, lanes)), float), back), rest)
			accepted = t.apply(both, accepted, t.compare(less, point, rest)) // false if the rest is zero or underflows
			moved := t.choose(accepted, t.apply(addInt, t.apply(mulInt, row, stride), first), start)
			t.store(at(out, lane), t.choose(agree(t, a, b, lane), moved, t.load(at(out, lane), integer)))
		})
	}},

	{"addUnless", "table values addends a b", "", func(t target, p []pointer, _ []scalar) {
		w, values, addends, a, b := table{t, p[0]}, p[1], p[2], p[3], p[4]
		n, lanes := w.size(), w.lanes()
		t.chains(lanes, light, func(lane scalar) {
			skip := agree(t, a, b, lane)
			t.loop(lane, n, lanes, func(k scalar) {
				v := t.load(at(values, k), float)
				t.store(at(values, k), t.choose(skip, v, t.apply(add, v, t.operand(at(addends, k), float))))
			})
		})
	}},
}

// exponentiate scales by each lane's largest weight or, jointly, by the
// largest of eight lanes.
func exponentiate(jointly bool, powerOfTwo []float64) func(target, []pointer, []scalar) {
	return func(t target, p []pointer, _ []scalar) {
		w, logs := table{t, p[0]}, p[1]
		weights, top, sum, n, lanes := w.field(valuesWord), w.field(topWord), w.field(sumWord), w.size(), w.lanes()
		t.chains(lanes, light, func(lane scalar) {
			largest := t.load(at(logs, lane), float)
			t.loop(t.sum(lane, lanes), n, lanes, func(k scalar) { t.applyInto(highest, largest, t.operand(at(logs, k), float)) })
			t.store(at(top, lane), largest)
		})
		broken := t.held(t.number(0))
		t.chains(lanes, light, func(lane scalar) {
			var largest, squares value
			if jointly {
				largest, squares = largestOf(t, top, 0, 8), t.variable(lit(t, 0))
				t.store(at(top, lane), largest)
			} else {
				largest = t.load(at(top, lane), float)
			}
			total := t.variable(lit(t, 0))
			t.loop(lane, n, lanes, func(k scalar) {
				weight := expWeight(t, t.apply(sub, t.load(at(logs, k), float), largest), powerOfTwo)
				t.store(at(weights, k), weight)
				t.applyInto(add, total, weight)
				if jointly {
					t.addProductInto(squares, weight, weight)
				}
			})
			t.store(at(sum, lane), total)
			if jointly {
				t.store(at(w.field(squaresWord), lane), squares)
			}
			t.anyInto(broken, t.compare(unordered, total, lit(t, 0)))
		})
		t.storeScalar(w.word(brokenWord), broken)
		if jointly {
			ends, count := w.field(endsWord), t.loadScalar(w.word(endsWord+1))
			runningSums(t, weights, count, t.start(w.word(endsScaleWord)), t.start(w.word(endsStartWord)), func(k scalar, sums value) {
				t.store(at(ends, k), sums)
			})
		}
	}
}

// fullPower is 2^r for |r| <= 1/2, and shortPower is that to within 1.4e-7 of its value.
var fullPower, shortPower = powerSeries(6), powerSeries(3)

// powerSeries returns 2^r as so many even terms and so many odd ones. Reaching a little below
// r^2 = 0 puts a zero of the short series' error there, so that equal weights are all 1.
func powerSeries(terms int) (coefficients []float64) {
	part := func(odd int) []float64 {
		return economize(func(k int) *big.Rat { return powerOverFactorial(math.Ln2, 2*k+odd) }, terms-1, -0.01795, 0.25)
	}
	even, odd := part(0), part(1)
	for k := range terms {
		coefficients = append(coefficients, even[k], odd[k])
	}
	coefficients[0] = 1
	return coefficients
}

// expWeight is exp for x <= 0, with results below 1e-308 taken as zero.
func expWeight(t target, x value, powerOfTwo []float64) value {
	// exp(x) = 2^k 2^r. The low bits of rounded hold k + bias.
	x = t.apply(larger, lit(t, -bias*math.Ln2), x)
	rounded := fma(t, lit(t, math.Log2E), x, lit(t, rounder+bias))
	r := t.apply(sub, lit(t, rounder+bias), rounded)
	t.addProductInto(r, x, lit(t, math.Log2E))
	power := t.shift(shiftLeft, rounded, 52)
	if len(powerOfTwo) > len(shortPower) {
		return t.apply(mul, polynomial(t, r, t.apply(mul, r, r), powerOfTwo), power)
	}
	return t.apply(mul, horner(t, r, powerOfTwo), power)
}

func largestOf(t target, values pointer, from, to int) value {
	if to-from == 1 {
		return t.broadcast(at(values, t.number(from)), float)
	}
	middle := (from + to) / 2
	return t.apply(highest, largestOf(t, values, from, middle), largestOf(t, values, middle, to))
}

// position returns the element that a row holds for each lane.
func position(t target, row value, lane, lanes scalar) value {
	return t.apply(addInt, t.apply(mulInt, row, t.spread(lanes)), t.index(lane))
}

func agree(t target, a, b pointer, lane scalar) value {
	return t.compare(equalInt, t.load(at(a, lane), integer), t.operand(at(b, lane), integer))
}
