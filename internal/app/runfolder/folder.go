// Package runfolder writes and reads the folder that holds a run's results.
//
// A run in progress writes only to a folder inside it, and its files move into
// place when all are complete, summary.json last. So a folder with a summary.json
// holds a whole run, and a run that fails harms no earlier one. One process at a
// time holds the folder, and wherever that is killed, the next can carry on.
package runfolder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mote/mote/internal/sys/parallel"
)

// The names in a run folder.
const (
	SummaryFile      = "summary.json"
	ManifestFile     = "run.json"
	DrawsFile        = "draws.csv"
	FinalFile        = "final.csv"
	StatesFile       = "states.csv"
	StepsFile        = "steps.csv"
	AncestorsFile    = "ancestors.csv"
	ReplicatesFile   = "replicates.csv"
	PredictionsFile  = "predictions.csv"
	ObservationsFile = "observations.csv"
	ReportFile       = "report.html"
	CheckpointFile   = "checkpoint.bin"
	// InputPrefix begins the names of the copies of the model and data, which
	// are thus unlikely to be those of a user's own files.
	InputPrefix = "input-"

	// unfinishedDir holds a run in progress. It becomes finishedDir when the results
	// are whole, for as long as they take to move out.
	unfinishedDir = "mote-unfinished"
	finishedDir   = "mote-finished"
	lockFile      = ".mote-lock"
)

func isResultName(name string) bool {
	return strings.HasPrefix(name, InputPrefix) || slices.Contains(
		[]string{SummaryFile, ManifestFile, DrawsFile, FinalFile, StatesFile, StepsFile, AncestorsFile, ReplicatesFile, PredictionsFile, ObservationsFile, ReportFile}, name)
}

// A Folder is a run folder that this process holds, until Close.
type Folder struct {
	path, staging string
	lock          *lock
	// made says that the folder is new, and kept that Close leaves the unfinished run.
	made, kept bool
	// names are the run's files so far, of which files are still being written.
	names []string
	files []*stagedFile
}

// Create claims a folder for a run that is about to start. Unless force is set
// it must be new or empty. Even then, no file that mote did not write is replaced.
func Create(path string, force bool) (*Folder, error) {
	f, err := create(path, force)
	if err != nil {
		return nil, fmt.Errorf("cannot write the run to %s: %w", path, err)
	}
	return f, nil
}

func create(path string, force bool) (*Folder, error) {
	_, err := os.ReadDir(path)
	made := errors.Is(err, fs.ErrNotExist)
	if made {
		err = os.MkdirAll(path, 0o777)
	}
	if err != nil {
		return nil, err
	}
	f, err := hold(path)
	if err != nil {
		return nil, err
	}
	if f.made = made; !force {
		err = f.checkEmpty()
	}
	if err == nil {
		_, err = f.replaceable(nil)
	}
	if err == nil {
		f.kept, err = false, f.clearStaging()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// hold locks a folder, and completes the moving in of results if that was cut short.
func hold(path string) (_ *Folder, err error) {
	f := &Folder{path: path, staging: filepath.Join(path, unfinishedDir), kept: true}
	if f.lock, err = acquire(filepath.Join(path, lockFile)); err != nil {
		return nil, err
	}
	if exists(filepath.Join(path, finishedDir)) {
		if err := f.install(); err != nil {
			f.Close()
			return nil, err
		}
	}
	return f, nil
}

// Path returns the folder's path, as it was given.
func (f *Folder) Path() string { return f.path }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (f *Folder) checkEmpty() error {
	if exists(filepath.Join(f.staging, ManifestFile)) {
		return errors.New("it holds an unfinished run. Continue that with mote resume, name another folder, or add --force to replace it")
	}
	if _, err := ReadManifest(f.path); err == nil {
		return errors.New("it already holds a run. Name another folder, or add --force to replace that run")
	}
	entries, err := os.ReadDir(f.path)
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != lockFile && entry.Name() != unfinishedDir }) {
		return errors.New("it is not empty. Name another folder, or add --force to write beside its files")
	}
	return err
}

// replaceable returns the names of what an earlier run left, or why files of the
// usual names and of these may not be written.
func (f *Folder) replaceable(names []string) (earlier []string, err error) {
	entries, err := os.ReadDir(f.path)
	manifest, _ := ReadManifest(f.path)
	for _, entry := range entries {
		if name := entry.Name(); slices.Contains(manifest.Files, name) {
			earlier = append(earlier, name)
		} else if isResultName(name) || slices.Contains(names, name) {
			return nil, fmt.Errorf("it holds a file %s that is not part of a run of mote's. Move that file, or name another folder", name)
		}
	}
	return earlier, err
}

// dropStaging removes the manifest first, so that half a run is never taken for one.
func (f *Folder) dropStaging() error {
	if err := os.RemoveAll(filepath.Join(f.staging, ManifestFile)); err != nil {
		return err
	}
	return os.RemoveAll(f.staging)
}

func (f *Folder) clearStaging() error {
	if err := f.dropStaging(); err != nil {
		return err
	}
	return os.Mkdir(f.staging, 0o777)
}

// Commit adds the manifest and the summary, and puts all the files in place.
func (f *Folder) Commit(manifest Manifest, summary *Summary) error {
	if err := f.seal(manifest, summary); err != nil {
		return err
	}
	return f.install()
}

// seal completes the results. Its last step, a rename, decides that they will replace the earlier ones.
func (f *Folder) seal(manifest Manifest, summary *Summary) error {
	if err := f.Write(SummaryFile, summary.Write); err != nil {
		return err
	}
	// Together, the files wait for the disk only once.
	if err := parallel.Each(len(f.files), len(f.files), func(_, k int) error { return f.files[k].finish() }); err != nil {
		return err
	}
	manifest.Files, manifest.Extends = slices.Sorted(slices.Values(append(f.names, ManifestFile))), false
	if err := f.Record(manifest); err != nil {
		return err
	}
	if _, err := f.replaceable(manifest.Files); err != nil {
		return fmt.Errorf("%w. The results are in %s", err, f.staging)
	}
	if err := os.Rename(f.staging, filepath.Join(f.path, finishedDir)); err != nil {
		return err
	}
	syncDir(f.path)
	return nil
}

// install takes the earlier run out, its summary first and its manifest last,
// and brings the new one in by the reverse order. It can be cut short, and repeated.
func (f *Folder) install() error {
	finished := filepath.Join(f.path, finishedDir)
	order := func(a, b string) int {
		place := map[string]int{ManifestFile: -1, SummaryFile: 1}
		return place[a] - place[b]
	}
	var earlier []string
	manifest, err := ReadManifest(finished)
	if errors.Is(err, fs.ErrNotExist) { // it has moved, so the earlier run is out
		manifest, err = ReadManifest(f.path)
	} else if err == nil {
		earlier, err = f.replaceable(manifest.Files)
	}
	if err != nil {
		return err
	}
	for _, name := range slices.Backward(slices.SortedFunc(slices.Values(earlier), order)) {
		if err := os.Remove(filepath.Join(f.path, name)); err != nil {
			return err
		}
	}
	for _, name := range slices.SortedFunc(slices.Values(manifest.Files), order) {
		if err := os.Rename(filepath.Join(finished, name), filepath.Join(f.path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	syncDir(f.path)
	return os.RemoveAll(finished)
}

// Keep makes Close leave the unfinished run, to be resumed. It reports whether there is one.
func (f *Folder) Keep() bool {
	f.kept = f.kept || exists(filepath.Join(f.staging, ManifestFile))
	return f.kept
}

// Close gives the folder up. Unless it is to be kept, it removes what has been
// written and not committed.
func (f *Folder) Close() {
	for _, file := range f.files {
		_ = file.file.Close()
	}
	if !f.kept {
		_ = f.dropStaging()
	}
	f.lock.release()
	if f.made {
		_ = os.Remove(f.path) // which fails, as it should, unless it is empty
	}
}
