//go:build !linux

package resources

// fromUlimit finds no limit, as macOS does not enforce ulimit -v and Windows has none.
func fromUlimit() (uint64, error) { return 0, nil }
