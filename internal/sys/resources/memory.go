// Package resources refuses work that this computer cannot hold, and reads its CPU clock.
package resources

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// A MemoryError says that a job needs more memory than there is.
type MemoryError struct {
	Job          string
	Needs, Total float64
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("%s would need %s of memory, and may take %s of the %s that this process can have",
		e.Job, gigabytes(e.Needs), gigabytes(usable*e.Total), gigabytes(e.Total))
}

// ErrTooLarge is what every MemoryError wraps, for callers outside the module.
var ErrTooLarge = errors.New("the job would not fit in memory")

func (e *MemoryError) Unwrap() error { return ErrTooLarge }

func gigabytes(bytes float64) string {
	if bytes >= 100e9 {
		return fmt.Sprintf("%.0f GB", bytes/1e9)
	}
	return fmt.Sprintf("%.3g GB", bytes/1e9)
}

// usable leaves the rest of the memory to the system and to garbage.
const usable = 0.85

var total = sync.OnceValue(func() uint64 { return allowed(memory.TotalMemory(), memlimit.FromCgroup, fromUlimit) })

// allowed returns the least of the machine's memory and of the limits that are set,
// as by a container, a Slurm job or a shell. Zero is unknown.
func allowed(physical uint64, limits ...memlimit.Provider) uint64 {
	least := physical
	for _, provider := range limits {
		if limit, err := provider(); err == nil && limit > 0 && (least == 0 || limit < least) {
			least = limit
		}
	}
	return least
}

var (
	// bounded says that the process is mote's own, so that its collector is mote's to tune.
	bounded bool
	// reserved is what the process needs besides any one job.
	reserved atomic.Int64
)

// BoundHeap makes the collector keep within the memory there is, and close to what a large job is
// said to need. Left to itself, it lets the heap grow to twice what is in use.
func BoundHeap() {
	bounded = true
	if size := total(); size > 0 {
		debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(size/10*9)))
	}
}

// Reserve counts that many bytes, such as those of the data and the results, with every later job.
func Reserve(bytes float64) { reserved.Store(int64(bytes)) }

// Holds returns a *MemoryError if a job of that many bytes would not fit.
// Sizes are floats because a product of counts can overflow an int.
func Holds(bytes float64, job string) error {
	bytes += float64(reserved.Load())
	if size := float64(total()); size > 0 && bytes > usable*size {
		return &MemoryError{job, bytes, size}
	}
	// Large jobs are tables of numbers, which the collector need not scan, so it can afford to run often.
	const large, garbagePercent = 100e6, 10
	if bounded && bytes > large {
		debug.SetGCPercent(garbagePercent)
	}
	return nil
}
