package main

import "math"

// These kernels treat n values as rows of lanes values, and each lane as one
// chain's particles. The parent package documents them.
var weightKernels = []kernel{
	{"exponentiate", "logs weights top sum squares", "n lanes", exponentiate(false)},
	{"exponentiateJointly", "logs weights top sum squares", "n lanes", exponentiate(true)},

	{"draw", "weights sum u a b out", "n lanes", func(t target, p []pointer, ints []scalar) {
		weights, sum, u, a, b, out, n, lanes := p[0], p[1], p[2], p[3], p[4], p[5], ints[0], ints[1]
		t.lanes(lanes, light, func(lane scalar) {
			point := t.apply(mul, t.load(at(u, lane), float), t.load(at(sum, lane), float))
			passed, cumulative := t.variable(litInt(t, 0)), t.load(at(weights, lane), float)
			t.loop(t.sum(lane, lanes), n, lanes, func(k scalar) {
				t.countInto(passed, t.compare(lessEqual, cumulative, point))
				t.applyInto(add, cumulative, t.load(at(weights, k), float))
			})
			drawn := position(t, passed, lane, lanes)
			t.store(at(out, lane), t.choose(agree(t, a, b, lane), t.load(at(out, lane), integer), drawn))
		})
	}},

	{"force", "weights from u a b out", "n lanes", func(t target, p []pointer, ints []scalar) {
		weights, from, u, a, b, out, n, lanes := p[0], p[1], p[2], p[3], p[4], p[5], ints[0], ints[1]
		t.lanes(lanes, heavy, func(lane scalar) {
			start, stride := t.load(at(from, lane), integer), t.spread(lanes)
			// eachOther gives body every row's weight, the starting row's as zero.
			eachOther := func(body func(weight value)) {
				here := t.variable(t.index(lane))
				t.loop(lane, n, lanes, func(k scalar) {
					body(t.choose(t.compare(equalInt, here, start), lit(t, 0), t.load(at(weights, k), float)))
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
			moved := t.choose(accepted, position(t, row, lane, lanes), start)
			t.store(at(out, lane), t.choose(agree(t, a, b, lane), moved, t.load(at(out, lane), integer)))
		})
	}},

	{"search", "weights cumulative u grid out", "n lanes count uMask", func(t target, p []pointer, ints []scalar) {
		weights, cumulative, u, grid, out := p[0], p[1], p[2], p[3], p[4]
		n, lanes, count, uMask := ints[0], ints[1], ints[2], ints[3]
		t.lanes(lanes, light, func(lane scalar) {
			total := t.variable(lit(t, 0))
			t.loop(lane, n, lanes, func(k scalar) {
				t.store(at(cumulative, k), total)
				t.applyInto(add, total, t.load(at(weights, k), float))
			})
			stratum, second := t.variable(lit(t, 0)), t.sum(lane, lanes)
			t.loop(lane, count, lanes, func(j scalar) {
				fraction := t.apply(add, stratum, t.load(at(u, t.masked(j, uMask)), float))
				t.applyInto(add, stratum, t.broadcast(at(grid, t.number(0)), float))
				fraction = t.apply(smaller, t.apply(mul, fraction, t.broadcast(at(grid, t.number(1)), float)), lit(t, belowOne))
				point, passed := t.apply(mul, fraction, total), t.variable(litInt(t, 0))
				t.loop(second, n, lanes, func(k scalar) {
					t.countInto(passed, t.compare(lessEqual, t.load(at(cumulative, k), float), point))
				})
				t.store(at(out, j), position(t, passed, lane, lanes))
			})
		})
	}},

	{"addUnless", "values addends a b", "n lanes", func(t target, p []pointer, ints []scalar) {
		values, addends, a, b, n, lanes := p[0], p[1], p[2], p[3], ints[0], ints[1]
		t.lanes(lanes, light, func(lane scalar) {
			skip := agree(t, a, b, lane)
			t.loop(lane, n, lanes, func(k scalar) {
				v := t.load(at(values, k), float)
				t.store(at(values, k), t.choose(skip, v, t.apply(add, v, t.load(at(addends, k), float))))
			})
		})
	}},

	{"roundScaled", "weights scale out", "n", func(t target, p []pointer, ints []scalar) {
		t.lanes(ints[0], light, func(k scalar) {
			rounded := fma(t, t.load(at(p[0], k), float), t.broadcast(at(p[1], t.number(0)), float), lit(t, 0x1p52))
			t.store(at(p[2], k), t.apply(subInt, rounded, litInt(t, math.Float64bits(0x1p52))))
		})
	}},
}

// exponentiate scales by each lane's largest weight or, jointly, by the
// largest of eight lanes.
func exponentiate(jointly bool) func(target, []pointer, []scalar) {
	return func(t target, p []pointer, ints []scalar) {
		logs, weights, top, sum, squares, n, lanes := p[0], p[1], p[2], p[3], p[4], ints[0], ints[1]
		t.lanes(lanes, light, func(lane scalar) {
			largest := t.load(at(logs, lane), float)
			t.loop(t.sum(lane, lanes), n, lanes, func(k scalar) { t.applyInto(larger, largest, t.load(at(logs, k), float)) })
			t.store(at(top, lane), largest)
		})
		t.lanes(lanes, light, func(lane scalar) {
			if jointly {
				t.store(at(top, lane), largestOf(t, top, 0, 8))
			}
			total, totalSquares := t.variable(lit(t, 0)), t.variable(lit(t, 0))
			t.loop(lane, n, lanes, func(k scalar) {
				weight := expWeight(t, t.apply(sub, t.load(at(logs, k), float), t.load(at(top, lane), float)))
				t.store(at(weights, k), weight)
				t.applyInto(add, total, weight)
				t.addProductInto(totalSquares, weight, weight)
			})
			t.store(at(sum, lane), total)
			t.store(at(squares, lane), totalSquares)
		})
	}
}

func largestOf(t target, values pointer, from, to int) value {
	if to-from == 1 {
		return t.broadcast(at(values, t.number(from)), float)
	}
	middle := (from + to) / 2
	return t.apply(larger, largestOf(t, values, from, middle), largestOf(t, values, middle, to))
}

// position returns the element that a row holds for each lane.
func position(t target, row value, lane, lanes scalar) value {
	return t.apply(addInt, t.apply(mulInt, row, t.spread(lanes)), t.index(lane))
}

func agree(t target, a, b pointer, lane scalar) value {
	return t.compare(equalInt, t.load(at(a, lane), integer), t.load(at(b, lane), integer))
}
