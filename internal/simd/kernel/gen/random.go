package main

import "math"

// belowOne is the largest float64 under 1.
const belowOne = 1 - 0x1p-53

var randomKernels = []kernel{
	{"uniforms", "state out", "n lanes", func(t target, p []pointer, ints []scalar) {
		state, out, n, lanes := p[0], p[1], ints[0], ints[1]
		eachGenerator(t, state, lanes, func(lane scalar, next func() value) {
			t.loop(lane, n, lanes, func(k scalar) {
				// 52 bits make a number in [1, 2); the result is the middle of its cell in (0, 1).
				t.store(at(out, k), t.apply(sub, t.apply(or, t.shift(shiftRight, next(), 12), litInt(t, math.Float64bits(1))), lit(t, belowOne)))
			})
		})
	}},

	{"normals", "state out", "n lanes", normals},
}

// eachGenerator gives use the outputs of each lane's xoshiro256+, whose four words are the rows of state.
func eachGenerator(t target, state pointer, lanes scalar, use func(lane scalar, next func() value)) {
	t.chains(lanes, light, func(lane scalar) {
		var words [4]address
		var s [4]value
		for k, index := 0, lane; k < 4; k++ {
			if k > 0 {
				index = t.sum(index, lanes)
			}
			words[k] = at(state, index)
			s[k] = t.load(words[k], integer)
		}
		use(lane, func() value {
			output := t.apply(addInt, s[0], s[3])
			advanceXoshiro(t, s)
			return output
		})
		for k := range s {
			t.store(words[k], s[k])
		}
	})
}

func advanceXoshiro(t target, s [4]value) {
	shifted := t.shift(shiftLeft, s[1], 17)
	t.applyInto(xor, s[2], s[0])
	t.applyInto(xor, s[3], s[1])
	t.applyInto(xor, s[1], s[2])
	t.applyInto(xor, s[0], s[3])
	t.applyInto(xor, s[2], shifted)
	t.set(s[3], t.apply(or, t.shift(shiftLeft, s[3], 45), t.shift(shiftRight, s[3], 64-45)))
}
