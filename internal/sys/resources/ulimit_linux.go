package resources

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// fromUlimit returns the memory that ulimit -v and ulimit -d leave. They count address
// space, of which Go takes far more than it uses at its start, and then 64 MiB at a time.
func fromUlimit() (uint64, error) {
	const arena = 64 << 20
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var mapped, data, other uint64
	if _, err := fmt.Sscan(string(statm), &mapped, &other, &other, &other, &other, &data); err != nil {
		return 0, err
	}
	left := uint64(math.MaxUint64)
	for resource, pages := range map[int]uint64{unix.RLIMIT_AS: mapped, unix.RLIMIT_DATA: data} {
		var limit unix.Rlimit
		if err := unix.Getrlimit(resource, &limit); err != nil {
			return 0, err
		}
		left = min(left, limit.Cur-min(limit.Cur, pages*uint64(os.Getpagesize())))
	}
	// The first arena is among what is mapped, and has room for a small job.
	return max(left/arena*arena, arena), nil
}
