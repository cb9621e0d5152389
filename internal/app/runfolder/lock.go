package runfolder

import (
	"errors"
	"os"

	"github.com/gofrs/flock"
)

var errBusy = errors.New("another mote is using it")

// A lock is the system's, so it ends with its process, however that ends.
type lock struct{ file *flock.Flock }

func acquire(path string) (*lock, error) {
	file := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	locked, err := file.TryLock()
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, errors.New("its file system has no locks, which keep two runs from spoiling each other. " +
			"Use another, or have it mounted with the option flock")
	} else if err != nil {
		return nil, err
	}
	// The last holder may have removed the file between its opening and its locking here.
	held, _ := file.Stat()
	if named, _ := os.Stat(path); !locked || !os.SameFile(held, named) {
		return nil, errors.Join(errBusy, file.Unlock())
	}
	return &lock{file}, nil
}

func (l *lock) release() {
	err := os.Remove(l.file.Path())
	_ = l.file.Unlock()
	if err != nil { // Windows removes no open file
		_ = os.Remove(l.file.Path())
	}
}
