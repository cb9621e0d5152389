// Package runfolder writes and reads the folder that holds a run's results.
//
// A run in progress writes only to a folder inside it, and its files move into
// place when all are complete, summary.json last. So a folder with a summary.json
// holds a whole run, and a run that fails harms no earlier one. One process at a
// time holds the folder, and wherever that is killed, the next can carry on.
package runfolder

import (
	"cmp"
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
	RegimesFile      = "regimes.csv"
	StepsFile        = "steps.csv"
	AncestorsFile    = "ancestors.csv"
	ReplicatesFile   = "replicates.csv"
	PredictionsFile  = "predictions.csv"
	ObservationsFile = "observations.csv"
	MissingFile      = "missing.csv"
	PointwiseFile    = "pointwise.csv"
	QuantilesFile    = "quantiles.csv"
	ScoresFile       = "scores.csv"
	DifferenceFile   = "difference.csv"
	CumulativeFile   = "cumulative_difference.csv"
	BacktestFile     = "backtest.csv"
	ReportFile       = "report.html"
	CheckpointFile   = "checkpoint.bin"
	// InputPrefix begins the names of the copies of the model and data, which
	// are thus unlikely to be those of a user's own files.
	InputPrefix = "input-"

	// unfinishedDir holds a run in progress. It becomes finishedDir when the results are whole, for as
	// long as they take to move out. Until then, replacedDir holds any stopped run whose place it took.
	unfinishedDir = "mote-unfinished"
	finishedDir   = "mote-finished"
	replacedDir   = "mote-replaced"
	lockFile      = ".mote-lock"
	// newSuffix marks a file that is not yet whole.
	newSuffix = ".new"
)

// usualNames are those that a reader of the folder would take for results, whoever wrote the files.
var usualNames = []string{
	SummaryFile, ManifestFile, DrawsFile, FinalFile, StatesFile, StepsFile, AncestorsFile, ReplicatesFile,
	RegimesFile, PredictionsFile, ObservationsFile, ReportFile,
	MissingFile, PointwiseFile, QuantilesFile, ScoresFile, DifferenceFile, CumulativeFile, BacktestFile,
}

// A Folder is a run folder that this process holds, until Close.
type Folder struct {
	path, staging, replaced string
	lock                    *lock
	// made says that the folder is new, and kept that Close leaves the unfinished run.
	made, kept bool
	// stopped is the manifest of an unfinished run that goes on, as it was found.
	stopped []byte
	// names are the run's files so far, of which files are still being written.
	names []string
	files []*stagedFile
}

// Create claims a folder for a run that is about to start. Unless force is set it must be new or empty.
// Even then, nothing is lost before the new results are whole, and never a file that mote did not write.
func Create(path string, force bool, run Manifest) (*Folder, error) {
	f, err := create(path, force, run)
	if err != nil {
		return nil, fmt.Errorf("cannot write the run to %s: %w", path, err)
	}
	return f, nil
}

func create(path string, force bool, run Manifest) (*Folder, error) {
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
	f.made = made
	if !force {
		err = f.checkEmpty()
	}
	if err == nil {
		err = cmp.Or(f.checkReplaceable(run), checkNothingLost(f.staging, run, false))
	}
	if err == nil {
		err = f.stageAfresh()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// hold locks a folder, and completes whatever a process that was killed was doing to it.
func hold(path string) (_ *Folder, err error) {
	f := &Folder{path: path, staging: filepath.Join(path, unfinishedDir), replaced: filepath.Join(path, replacedDir), kept: true}
	f.lock, err = acquire(filepath.Join(path, lockFile))
	if err != nil {
		return nil, err
	}
	if exists(filepath.Join(path, finishedDir)) {
		err = f.install()
	} else if !holdsRun(f.staging) {
		err = f.abandon()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Path returns the folder's path, as it was given.
func (f *Folder) Path() string { return f.path }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func holdsRun(dir string) bool { return exists(filepath.Join(dir, ManifestFile)) }

func (f *Folder) checkEmpty() error {
	if holdsRun(f.staging) {
		return errors.New("it holds an unfinished run. Continue that with mote resume, name another folder, or add --force to replace it")
	}
	if _, err := ReadManifest(f.path); err == nil {
		return errors.New("it already holds a run. Name another folder, or add --force to replace that run")
	}
	entries, err := os.ReadDir(f.path)
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() != lockFile }) {
		return errors.New("it is not empty. Name another folder, or add --force to write beside its files")
	}
	return err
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
	manifest.Format, manifest.OtherCopies = folderFormat, map[string]string{}
	for _, file := range f.files {
		if strings.HasPrefix(file.name, InputPrefix) {
			manifest.OtherCopies[file.name] = fileDigest(file.file.Name())
		}
	}
	if err := f.record(manifest); err != nil {
		return err
	}
	if err := f.checkReplaceable(manifest); err != nil {
		return fmt.Errorf("%w. The results are in %s", err, f.staging)
	}
	if err := os.Rename(f.staging, filepath.Join(f.path, finishedDir)); err != nil {
		return err
	}
	f.kept = true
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
		earlier, err = f.earlierFiles(manifest)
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
		if err := os.Rename(filepath.Join(finished, name), filepath.Join(f.path, name)); unlessAbsent(err) != nil {
			return err
		}
	}
	syncDir(f.path)
	if err := discard(f.replaced, f.staging, nil); err != nil {
		return err
	}
	return discard(finished, f.staging, manifest.ownNames())
}

// Keep makes Close leave the unfinished run, to be resumed. It reports whether there is one.
func (f *Folder) Keep() bool {
	f.kept = f.kept || holdsRun(f.staging)
	return f.kept
}

// Close gives the folder up. Unless the run was committed or is to be kept, the folder is left as it was found.
func (f *Folder) Close() {
	for _, file := range f.files {
		_ = file.file.Close()
	}
	if !f.kept {
		_ = f.abandon()
	}
	f.lock.release()
	if f.made {
		_ = os.Remove(f.path) // which fails, as it should, unless it is empty
	}
}
