package kernel

// These are the instructions that the Go twins cannot write as one expression.

// larger and smaller give b if either is NaN, as x86 does.
func larger(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}

func smaller(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}

// pick and oneIf compile to no branch, which a choice between floats would.
func pick(condition bool, yes, no uint64) uint64 {
	if condition {
		return yes
	}
	return no
}

func oneIf(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}

// rank bisects, on the bits of positive floats, which are in their order.
func rank(ends *[8]int, point int) int {
	count := 4 &^ ((point - ends[3]) >> 63)
	count |= 2 &^ ((point - ends[count|1]) >> 63)
	count |= 1 &^ ((point - ends[count]) >> 63)
	return count + 1 + (point-ends[7])>>63
}
