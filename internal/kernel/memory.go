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
