package kernel

import "unsafe"

// Width is the number of float64 values that every kernel takes at a time.
const Width = 8

// Padded rounds n up to a multiple of Width.
func Padded(n int) int { return (n + Width - 1) &^ (Width - 1) }

// Aligned returns n zero values with capacity for Padded(n). Eight-byte values
// start on a cache line, so that no vector load straddles two.
func Aligned[T any](n int) []T {
	values := make([]T, Padded(n)+Width)
	skip := int(-uintptr(unsafe.Pointer(&values[0])) % 64 / 8)
	return values[skip : skip+n : skip+Padded(n)]
}

// Kernels take indices and addresses as 64-bit words: mote does not build
// where int is narrower.
const _ = unsafe.Sizeof(int(0)) - 8

func start[T any](values []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(values)) }

// room is start, after checking that there is capacity for n values.
func room[T any](values []T, n int) unsafe.Pointer { return start(values[:n]) }

// Fill sets every one of values to value.
func Fill(values []float64, value float64) {
	for k := range values {
		values[k] = value
	}
}
