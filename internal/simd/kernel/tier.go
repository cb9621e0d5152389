// Package kernel holds mote's vector code. Every kernel exists for AVX-512, for
// AVX2 with FMA and in plain Go, and all three give the same bits (NaN payloads
// aside). They are generated from one description, in the gen folder.
package kernel

//go:generate go -C gen run .

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/cpu"
)

// A Tier is an instruction set.
type Tier int

const (
	Generic Tier = iota
	AVX2
	AVX512
)

var tierNames = []string{"generic", "avx2", "avx512"}

func (t Tier) String() string { return tierNames[t] }

// Best returns the highest tier that this CPU runs.
func Best() Tier {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasPOPCNT:
		return Generic
	case x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL:
		return AVX512
	}
	return AVX2
}

var tier, tierError = chooseTier(os.Getenv("MOTE_CPU"))

func chooseTier(limit string) (Tier, error) {
	if limit == "" {
		return Best(), nil
	}
	named := slices.Index(tierNames, strings.ToLower(limit))
	if named < 0 {
		return Best(), fmt.Errorf("MOTE_CPU is %q; it must be one of %s", limit, strings.Join(tierNames, ", "))
	}
	return min(Tier(named), Best()), nil
}

// Current returns the tier in use: the best, unless the variable MOTE_CPU
// lowers it. The error says that MOTE_CPU names no tier.
func Current() (Tier, error) { return tier, tierError }

// EachTier calls run under each tier that this CPU has. It is for tests and
// benchmarks, while nothing else runs kernels.
func EachTier(run func(Tier)) {
	defer func(chosen Tier) { tier = chosen }(tier)
	for tier = Generic; tier <= Best(); tier++ {
		run(tier)
	}
}
