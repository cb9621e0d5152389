package kernel

import "math"

// A pair is the 64 bits of a lane as two float32, for the Go twins.
type pair struct{ low, high float32 }

func twice(x float32) pair { return pair{x, x} }

func pairOf(bits uint64) pair {
	return pair{math.Float32frombits(uint32(bits)), math.Float32frombits(uint32(bits >> 32))}
}

func (a pair) bits() uint64 {
	return uint64(math.Float32bits(a.low)) | uint64(math.Float32bits(a.high))<<32
}

func (a pair) add(b pair) pair { return pair{a.low + b.low, a.high + b.high} }
func (a pair) sub(b pair) pair { return pair{a.low - b.low, a.high - b.high} }
func (a pair) div(b pair) pair { return pair{a.low / b.low, a.high / b.high} }

// mul's conversions keep the compiler from fusing it with a sum.
func (a pair) mul(b pair) pair { return pair{float32(a.low * b.low), float32(a.high * b.high)} }

func (a pair) sqrt() pair {
	return pair{float32(math.Sqrt(float64(a.low))), float32(math.Sqrt(float64(a.high)))}
}

// fromWords converts the two int32 that have a's bits.
func (a pair) fromWords() pair {
	return pair{float32(int32(math.Float32bits(a.low))), float32(int32(math.Float32bits(a.high)))}
}

func mulWords(a, b uint64) uint64 { return uint64(uint32(a*b)) | (a>>32)*(b>>32)<<32 }
