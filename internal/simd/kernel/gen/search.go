package main

import "math"

// From origin up to twice that, consecutive floats are consecutive integers, and
// so are their bits.
const origin = 0x1p52

// The parent package documents these kernels.
var searchKernels = []kernel{
	{"search", "table u grid out", "count uMask step points", func(t target, p []pointer, ints []scalar) {
		w, u, grid, out, count, uMask := table{t, p[0]}, p[1], p[2], p[3], ints[0], t.inverse(ints[1])
		weights, cumulative, n, lanes := w.field(valuesWord), w.field(cumulativeWord), w.size(), w.lanes()
		t.chains(lanes, light, func(lane scalar) {
			total := t.variable(lit(t, 0))
			t.loop(lane, n, lanes, func(k scalar) {
				t.store(at(cumulative, k), total)
				t.applyInto(add, total, t.operand(at(weights, k), float))
			})
			stratum, step := t.variable(lit(t, 0)), ints[2]
			stride, first := t.spread(step), t.index(lane)
			t.loop(lane, count, lanes, func(j scalar) {
				fraction := t.apply(add, stratum, t.operand(at(u, t.without(j, uMask)), float))
				t.applyInto(add, stratum, t.broadcast(at(grid, t.number(0)), float))
				fraction = t.apply(smaller, t.apply(mul, fraction, t.broadcast(at(grid, t.number(1)), float)), lit(t, belowOne))
				point, passed := t.apply(mul, fraction, total), t.variable(litInt(t, 0))
				t.store(at(cumulative, t.sum(j, ints[3])), point)
				t.loop(t.sum(lane, step), n, step, func(k scalar) {
					t.countInto(passed, t.compare(atLeast, point, t.operand(at(cumulative, k), float)))
				})
				t.store(at(out, j), t.apply(addInt, t.apply(mulInt, passed, stride), first))
			})
		})
	}},

	{"refine", "cumulative points out", "n step", func(t target, p []pointer, ints []scalar) {
		ahead, points, out := t.advance(p[0], ints[1]), p[1], p[2]
		t.lanes(ints[0], light, func(j scalar) {
			reached, here := t.compare(lessEqual, t.gather(ahead, at(out, j)), t.operand(at(points, j), float)), t.load(at(out, j), integer)
			t.store(at(out, j), t.choose(reached, t.apply(addInt, here, t.spread(ints[1])), here))
		})
	}},

	{"place", "table parents u count slots", "", func(t target, p []pointer, _ []scalar) {
		w, parents, u, slots := table{t, p[0]}, p[1], p[2], p[4]
		weights, sum, n, lanes := w.field(valuesWord), w.field(sumWord), w.size(), w.lanes()
		t.chains(lanes, heavy, func(lane scalar) {
			parent, stride, count := t.load(at(parents, lane), integer), t.spread(lanes), t.broadcast(at(p[3], t.number(0)), float)
			here, running, before := t.variable(t.index(lane)), t.variable(lit(t, 0)), t.variable(lit(t, 0))
			t.loop(lane, n, lanes, func(k scalar) {
				t.set(before, t.choose(t.compare(equalInt, here, parent), running, before))
				t.applyInto(add, running, t.operand(at(weights, k), float))
				t.applyInto(addInt, here, stride)
			})
			t.addProductInto(before, t.load(at(u, lane), float), t.gather(weights, at(parents, lane)))
			point := t.apply(mul, t.apply(div, before, t.load(at(sum, lane), float)), count)
			row := t.apply(smaller, t.apply(floor, point), t.apply(sub, count, lit(t, 1)))
			t.store(at(u, lane), t.apply(smaller, t.apply(sub, point, row), lit(t, belowOne)))
			t.store(at(slots, lane), position(t, t.apply(and, t.apply(add, row, lit(t, origin)), litInt(t, 1<<32-1)), lane, lanes))
		})
	}},

	{"runningSums", "values settings out", "n", func(t target, p []pointer, ints []scalar) {
		setting := func(word int) value { return t.start(at(p[1], t.number(word))) }
		shift := setting(2)
		runningSums(t, p[0], ints[0], setting(0), setting(1), func(k scalar, sums value) {
			t.store(at(p[2], k), t.apply(shiftRightBy, sums, shift))
		})
	}},

	{"runningMaxima", "values first out", "n", func(t target, p []pointer, ints []scalar) {
		values, running, out := p[0], t.start(at(p[1], t.number(0))), p[2]
		t.lanes(ints[0], light, func(k scalar) {
			t.store(at(out, k), t.scanInto(largerInt, running, t.load(at(values, k), integer)))
		})
	}},

	{"locate", "ends u points out", "count n", func(t target, p []pointer, ints []scalar) {
		ends, u, points, out, count, n := p[0], p[1], p[2], p[3], t.held(ints[0]), ints[1]
		t.lanes(n, light, func(j scalar) {
			length := t.apply(sub, t.broadcast(address{ends, count, -1}, float), lit(t, origin+1))
			point := fma(t, t.operand(at(u, j), float), length, lit(t, origin))
			t.store(at(points, j), point)
			passed := t.variable(litInt(t, 0))
			t.loop(t.number(0), count, t.number(8), func(k scalar) { t.rankInto(passed, at(ends, k), point) })
			t.store(at(out, j), passed)
		})
	}},

	{"descend", "ends points nodes", "n", func(t target, p []pointer, ints []scalar) {
		ends, points, nodes := p[0], p[1], p[2]
		descend := func(j scalar, offset int) {
			node := address{nodes, j, offset}
			first := t.timesEight(t.loadScalar(node))
			t.storeScalar(node, t.sum(t.rank(at(ends, first), address{points, j, offset}), first))
		}
		// One takes hardly longer than a loop's own instructions, so they go in fours.
		const together = 4
		n := t.held(ints[0])
		whole := t.without(n, t.held(t.number(together-1)))
		t.loop(t.number(0), whole, t.number(together), func(j scalar) {
			for offset := range together {
				descend(j, offset)
			}
		})
		t.loop(whole, n, t.number(1), func(j scalar) { descend(j, 0) })
	}},
}

// runningSums gives use the running sums of scale*values, each rounded to an integer.
func runningSums(t target, values pointer, n scalar, scale, running value, use func(k scalar, sums value)) {
	t.lanes(n, light, func(k scalar) {
		rounded := fma(t, t.operand(at(values, k), float), scale, lit(t, origin))
		use(k, t.scanInto(addInt, running, t.apply(subInt, rounded, litInt(t, math.Float64bits(origin)))))
	})
}
