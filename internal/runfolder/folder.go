// Package runfolder writes and reads the folder that holds a run's results.
//
// Files are written to a hidden folder inside it, and move into place only when
// all are complete, summary.json last. So a folder with a summary.json holds a
// whole run, and a run that fails harms no earlier one.
package runfolder

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	// InputPrefix begins the names of the copies of the model and data, which
	// are thus unlikely to be those of a user's own files.
	InputPrefix = "input-"

	stagingPrefix = ".unfinished-"
)

func isResultName(name string) bool {
	return strings.HasPrefix(name, InputPrefix) || slices.Contains(
		[]string{SummaryFile, ManifestFile, DrawsFile, FinalFile, StatesFile, StepsFile, AncestorsFile, ReplicatesFile, PredictionsFile, ObservationsFile, ReportFile}, name)
}

// A Folder is a run folder that is being written.
type Folder struct {
	path, staging string
	force, made   bool
	files         []*stagedFile
}

type stagedFile struct {
	*bufio.Writer
	name string
	file *os.File
}

// Create claims a folder for a run that is about to start. Unless force is set
// it must be new or empty. Even then, no file that mote did not write is replaced.
func Create(path string, force bool) (*Folder, error) {
	f := &Folder{path: path, force: force}
	_, err := f.replaceable()
	if f.made = errors.Is(err, fs.ErrNotExist); f.made {
		err = os.MkdirAll(path, 0o777)
	}
	if err == nil {
		f.staging, err = os.MkdirTemp(path, stagingPrefix)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the run to %s: %w", path, err)
	}
	return f, nil
}

// Path returns the folder's path, as it was given.
func (f *Folder) Path() string { return f.path }

// replaceable returns the names of what an earlier run left, or why the folder
// may not be written.
func (f *Folder) replaceable() (earlier []string, err error) {
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return nil, err
	}
	manifest, _ := ReadManifest(f.path)
	for _, entry := range entries {
		name := entry.Name()
		own := slices.Contains(manifest.Files, name)
		switch {
		case strings.HasPrefix(name, stagingPrefix):
		case !f.force && len(manifest.Files) > 0:
			return nil, errors.New("it already holds a run. Name another folder, or add --force to replace that run")
		case !f.force:
			return nil, errors.New("it is not empty. Name another folder, or add --force to write beside its files")
		case own:
			earlier = append(earlier, name)
		case isResultName(name) || slices.ContainsFunc(f.files, func(file *stagedFile) bool { return file.name == name }):
			return nil, fmt.Errorf("it holds a file %s that is not part of a run of mote's. Move that file, or name another folder", name)
		}
	}
	return earlier, nil
}

// Open starts a file, which is written until Commit closes it.
func (f *Folder) Open(name string) (io.Writer, error) {
	file, err := os.Create(filepath.Join(f.staging, name))
	if err != nil {
		return nil, err
	}
	staged := &stagedFile{bufio.NewWriter(file), name, file}
	f.files = append(f.files, staged)
	return staged, nil
}

// Write writes a whole file.
func (f *Folder) Write(name string, write func(io.Writer) error) error {
	out, err := f.Open(name)
	if err != nil {
		return err
	}
	return write(out)
}

// Commit adds the manifest and the summary, and puts all the files in place.
func (f *Folder) Commit(manifest Manifest, summary *Summary) error {
	manifest.Format, manifest.Files = Format, []string{ManifestFile}
	for _, file := range f.files {
		manifest.Files = append(manifest.Files, file.name)
	}
	manifest.Files = append(manifest.Files, SummaryFile)
	err := errors.Join(f.Write(ManifestFile, manifest.write), f.Write(SummaryFile, summary.Write))
	for _, file := range f.files {
		if err == nil {
			err = errors.Join(file.Flush(), file.file.Sync(), file.file.Close())
		}
	}
	if err != nil {
		return err
	}
	// From here on the results are whole, and worth keeping whatever goes wrong.
	staging := f.staging
	f.staging = ""
	if err := f.install(staging, manifest.Files); err != nil {
		return fmt.Errorf("%w. The results are in %s", err, staging)
	}
	return os.Remove(staging)
}

// install takes the earlier run out, its summary first and its manifest last,
// and brings the new one in by the reverse order.
func (f *Folder) install(staging string, names []string) error {
	earlier, err := f.replaceable()
	if err != nil {
		return err
	}
	order := map[string]int{SummaryFile: -1, ManifestFile: 1}
	slices.SortStableFunc(earlier, func(a, b string) int { return order[a] - order[b] })
	for _, name := range earlier {
		if err := os.Remove(filepath.Join(f.path, name)); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(staging, name), filepath.Join(f.path, name)); err != nil {
			return err
		}
	}
	return nil
}

// Discard removes what has been written and not committed.
func (f *Folder) Discard() {
	if f.staging == "" {
		return
	}
	for _, file := range f.files {
		_ = file.file.Close()
	}
	_ = os.RemoveAll(f.staging)
	if f.made {
		_ = os.Remove(f.path) // which fails, as it should, unless it is empty
	}
}
