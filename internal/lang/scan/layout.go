package scan

import (
	"maps"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
)

// A layout says where a machine's tables lie.
type layout struct {
	// starts holds where each begins, and size is the room for all.
	starts map[int]int
	size   int
	// These are the spacings of the columns in those tables.
	stride, scratchStride int
	stretches             []stretch
}

// A stretch lies between two restarts. All the passes run on one before the next, so that it stays in the cache.
type stretch struct {
	from, to int
	runners  []runner
}

// cachedValues is what a stretch may keep between its passes: half of a small second-level cache.
const cachedValues = 32 << 10

func (p *Program) divide(times int) (stretches []stretch) {
	kept, from := 0, 0
	for table, count := range p.sizes {
		if table >= scratch {
			kept += count * kernel.Width
		}
	}
	for _, restart := range p.restarts {
		if restart < times && (restart-from)*kept >= cachedValues {
			stretches, from = append(stretches, stretch{from: from, to: restart}), restart
		}
	}
	return append(stretches, stretch{from: from, to: times})
}

func (p *Program) layOut(times int) layout {
	// A vector may be read from any element, and columns should not share cache sets.
	spacing := func(times int) int { return kernel.Padded((times+2*p.margin)*p.width+kernel.Width) | kernel.Width }
	l := layout{starts: map[int]int{}, stride: spacing(times), stretches: p.divide(times)}
	for _, s := range l.stretches {
		l.scratchStride = max(l.scratchStride, spacing(s.to-s.from))
	}
	for _, table := range slices.Sorted(maps.Keys(p.sizes)) {
		each := l.scratchStride
		switch table {
		case columns:
			each = l.stride
		case rows:
			each = p.rowWidth
		case partialSums:
			each = chunk * p.rowWidth
		}
		l.starts[table], l.size = l.size, l.size+each*p.sizes[table]
	}
	return l
}

// Bytes returns about the memory of a machine for so many times. That must be below MaxBytes.
func (p *Program) Bytes(times int) float64 { return 8 * float64(p.layOut(times).size) }

// MaxBytes is what the offsets of a kernel.Recurrence can reach, with room to spare.
const MaxBytes = 15 << 30
