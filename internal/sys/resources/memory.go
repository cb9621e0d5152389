// Package resources refuses work that this computer cannot hold, and reads its CPU clock.
package resources

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// A MemoryError says that a job needs more memory than there is.
type MemoryError struct {
	Job          string
	Needs, Total float64
}

func (e *MemoryError) Error() string {
	return fmt.Sprintf("%s would need %s of memory, and may take %s of the %s here", e.Job, gigabytes(e.Needs), gigabytes(usable*e.Total), gigabytes(e.Total))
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

// usable leaves the rest of the memory to the system, the data and the collector's slack.
const usable = 0.85

var total = sync.OnceValue(func() uint64 { return allowed(memory.TotalMemory(), memlimit.FromCgroup) })

// allowed returns the machine's memory or, if that is less, the limit that a
// container or a Slurm job sets. Zero is unknown.
func allowed(physical uint64, cgroup memlimit.Provider) uint64 {
	if limit, err := cgroup(); err == nil && limit > 0 && (physical == 0 || limit < physical) {
		return limit
	}
	return physical
}

// BoundHeap makes the collector keep within the memory there is. Left to
// itself, it lets the heap grow to twice what is in use.
func BoundHeap() {
	if size := total(); size > 0 {
		debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(size/10*9)))
	}
}

// Holds returns a *MemoryError if a job of that many bytes would not fit.
// Sizes are floats because a product of counts can overflow an int.
func Holds(bytes float64, job string) error {
	if size := float64(total()); size > 0 && bytes > usable*size {
		return &MemoryError{job, bytes, size}
	}
	return nil
}
