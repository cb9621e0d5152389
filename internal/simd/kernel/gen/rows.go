package main

// The parent package documents these kernels.
var rowKernels = []kernel{
	{"gather", "values indices out", "n", func(t target, p []pointer, ints []scalar) {
		t.lanes(ints[0], light, func(k scalar) { t.store(at(p[2], k), t.gather(p[0], at(p[1], k))) })
	}},

	{"gatherEach", "values indices out", "n", func(t target, p []pointer, ints []scalar) {
		t.loop(t.number(0), ints[0], t.number(1), func(k scalar) {
			t.storeScalar(at(p[2], k), t.held(t.loadScalar(at(p[0], t.loadScalar(at(p[1], k))))))
		})
	}},

	{"spread", "value out", "", func(t target, p []pointer, _ []scalar) {
		t.row(p[1], light, func(out pointer) { t.store(at(out, t.number(0)), t.broadcast(at(p[0], t.number(0)), float)) })
	}},

	{"scatter", "values indices out", "n", func(t target, p []pointer, ints []scalar) {
		t.loop(t.number(0), ints[0], t.number(1), func(k scalar) {
			t.storeScalar(at(p[2], t.loadScalar(at(p[1], k))), t.loadScalar(at(p[0], k)))
		})
	}},

	{"prefetch", "values", "n", func(t target, p []pointer, ints []scalar) {
		t.loop(t.number(0), ints[0], t.number(8), func(k scalar) { t.prefetch(at(p[0], k)) })
	}},

	{"sumRows", "values sums", "n lanes", func(t target, p []pointer, ints []scalar) {
		values, sums, n, lanes := p[0], p[1], ints[0], ints[1]
		t.lanes(lanes, light, func(lane scalar) {
			total := t.load(at(sums, lane), float)
			t.loop(lane, n, lanes, func(k scalar) { t.applyInto(add, total, t.load(at(values, k), float)) })
			t.store(at(sums, lane), total)
		})
	}},

	{"rowsWithNaN", "values rows count", "n", func(t target, p []pointer, ints []scalar) {
		values, rows, count := p[0], p[1], at(p[2], t.number(0))
		t.loop(t.number(0), ints[0], t.number(8), func(k scalar) {
			found := t.held(t.number(0))
			t.row(t.advance(values, k), light, func(first pointer) {
				row := t.load(at(first, t.number(0)), float)
				t.anyInto(found, t.compare(unordered, row, lit(t, 0)))
			})
			t.branch(found, 1, func() {}, func() {
				t.storeScalar(at(rows, t.loadScalar(count)), k)
				t.storeScalar(count, t.sum(t.loadScalar(count), t.number(1)))
			})
		})
	}},

	{"sumDeviations", "values weights sums", "n", func(t target, p []pointer, ints []scalar) {
		values, weights, sums := p[0], p[1], p[2]
		t.lanes(t.number(8), light, func(lane scalar) {
			centre := t.load(at(sums, lane), float)
			// Even and odd rows have their own sums, which halves the wait for each addition.
			var first, second [2]value
			for row := range 2 {
				first[row], second[row] = t.variable(lit(t, 0)), t.variable(lit(t, 0))
			}
			t.loop(lane, ints[0], t.number(16), func(k scalar) {
				for row := range 2 {
					deviation := t.apply(sub, t.load(address{values, k, 8 * row}, float), centre)
					weighted := t.apply(mul, deviation, t.operand(address{weights, k, 8 * row}, float))
					t.applyInto(add, first[row], weighted)
					t.addProductInto(second[row], weighted, deviation)
				}
			})
			t.store(at(sums, lane), t.apply(add, first[0], first[1]))
			t.store(address{sums, lane, 8}, t.apply(add, second[0], second[1]))
		})
	}},

	{"accumulate", "sums squares values shifts", "n", func(t target, p []pointer, ints []scalar) {
		sums, squares, values, shifts := p[0], p[1], p[2], p[3]
		t.lanes(ints[0], light, func(k scalar) {
			deviation := t.apply(sub, t.load(at(values, k), float), t.load(at(shifts, k), float))
			t.store(at(sums, k), t.apply(add, t.load(at(sums, k), float), deviation))
			t.store(at(squares, k), fma(t, deviation, deviation, t.load(at(squares, k), float)))
		})
	}},

	{"givens", "x y angle", "lanes", func(t target, p []pointer, ints []scalar) {
		t.lanes(ints[0], light, func(lane scalar) {
			x, y := t.load(at(p[0], lane), float), t.load(at(p[1], lane), float)
			length := t.apply(sqrt, fma(t, y, y, t.apply(mul, x, x)))
			t.store(at(p[0], lane), length)
			// Below this the squares lose precision, and the rotation would not be one.
			small := t.compare(less, length, lit(t, 1e-140))
			t.store(at(p[2], lane), t.choose(small, lit(t, 1), t.apply(div, x, length)))
			t.store(at(p[2], t.sum(lane, ints[0])), t.choose(small, lit(t, 0), t.apply(div, y, length)))
		})
	}},

	{"rotate", "x y angle", "n lanes", func(t target, p []pointer, ints []scalar) {
		n, lanes := ints[0], ints[1]
		t.lanes(lanes, light, func(lane scalar) {
			cosine, sine := t.load(at(p[2], lane), float), t.load(at(p[2], t.sum(lane, lanes)), float)
			t.loop(lane, n, lanes, func(k scalar) {
				x, y := t.load(at(p[0], k), float), t.load(at(p[1], k), float)
				t.store(at(p[0], k), t.apply(add, t.apply(mul, cosine, x), t.apply(mul, sine, y)))
				t.store(at(p[1], k), t.apply(sub, t.apply(mul, cosine, y), t.apply(mul, sine, x)))
			})
		})
	}},

	{"countEqual", "counts a b", "n", func(t target, p []pointer, ints []scalar) {
		t.lanes(ints[0], light, func(k scalar) {
			count := t.load(at(p[0], k), integer)
			t.countInto(count, agree(t, p[1], p[2], k))
			t.store(at(p[0], k), count)
		})
	}},
}
