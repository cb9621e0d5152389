// Package benchmarks times mote through each of its interfaces. It holds only
// benchmarks; docs/speed.md has the commands and the figures.
package benchmarks
