// Package kernel holds mote's vector code. Every kernel exists for AVX-512, for
// AVX2 with FMA, for NEON and in plain Go, and all give the same bits (NaN payloads
// and signs aside). They are generated from one description, in the gen folder.
package kernel

//go:generate go -C gen run .

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

// A Tier is an instruction set. Tiers rise with the width of their vectors.
type Tier int

const (
	Generic Tier = iota
	NEON
	AVX2
	AVX512
)

var tierNames = []string{"generic", "neon", "avx2", "avx512"}

func (t Tier) String() string { return tierNames[t] }

// available returns the tiers that this CPU runs, in rising order.
func available() []Tier {
	switch x := cpu.X86; {
	case runtime.GOARCH == "arm64": // where Go itself requires NEON
		return []Tier{Generic, NEON}
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasPOPCNT:
		return []Tier{Generic}
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL:
		return []Tier{Generic, AVX2, AVX512}
	}
	return []Tier{Generic, AVX2}
}

// Best returns the highest tier that this CPU runs.
func Best() Tier { return slices.Max(available()) }

var tier, tierError = chooseTier(os.Getenv("MOTE_CPU"))

func chooseTier(limit string) (Tier, error) {
	if limit == "" {
		return Best(), nil
	}
	named := slices.Index(tierNames, strings.ToLower(limit))
	if named < 0 {
		return Best(), fmt.Errorf("MOTE_CPU is %q; it must be one of %s", limit, strings.Join(tierNames, ", "))
	}
	return slices.Max(slices.DeleteFunc(available(), func(t Tier) bool { return t > Tier(named) })), nil
}

// Current returns the tier in use: the best, unless the variable MOTE_CPU
// lowers it. The error says that MOTE_CPU names no tier.
func Current() (Tier, error) { return tier, tierError }

// EachTier calls run under each tier that this CPU has. It is for tests and
// benchmarks, while nothing else runs kernels.
func EachTier(run func(Tier)) {
	defer func(chosen Tier) { tier = chosen }(tier)
	for _, tier = range available() {
		run(tier)
	}
}
