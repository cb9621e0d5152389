// Package benchmarks times mote through each of its interfaces. It holds only benchmarks,
// and tests that count what they allocate; docs/speed.md has the commands and the figures.
package benchmarks
