package runfolder

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mote/mote/summary"
)

// A Saved is a run as a folder holds it.
type Saved struct {
	Manifest
	// Pending says that its results have yet to be put in place.
	Pending bool
	path    string
}

// Read finds the latest run in a folder, without holding it.
func Read(path string) (_ *Saved, err error) {
	s := &Saved{path: path}
	s.Pending = holdsRun(filepath.Join(path, unfinishedDir))
	if exists(filepath.Join(path, finishedDir)) {
		s.Pending = true
		if s.Manifest, err = ReadManifest(filepath.Join(path, finishedDir)); err != nil {
			s.Manifest, err = ReadManifest(path)
		}
		return s, err
	}
	s.Manifest, err = ReadManifest(s.home())
	return s, err
}

// Reopen holds a folder to go on with its latest run.
func Reopen(path string) (*Folder, *Saved, error) {
	if _, err := Read(path); err != nil && !holdsRun(filepath.Join(path, replacedDir)) {
		return nil, nil, err
	}
	f, err := hold(path)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot resume the run in %s: %w", path, err)
	}
	saved, err := Read(path)
	if err == nil && saved.Pending {
		f.stopped, err = os.ReadFile(filepath.Join(f.staging, ManifestFile))
	} else if err == nil {
		err = f.stageAfresh()
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, saved, nil
}

func (s *Saved) home() string {
	if s.Pending {
		return filepath.Join(s.path, unfinishedDir)
	}
	return s.path
}

// Finished reports whether the run has done all that its flags ask.
func (s *Saved) Finished() bool { return !s.Pending && !s.Interrupted }

// Inputs reads the copies of the model and the data, and refuses one that has changed.
func (s *Saved) Inputs() (Inputs, error) { return s.ReadInputs(s.home()) }

// Checkpoint reads and checks the run's last checkpoint. It is nil if the run made none.
func (s *Saved) Checkpoint() (*Checkpoint, error) {
	folder := s.home()
	if !exists(filepath.Join(folder, CheckpointFile)) && !slices.Contains(s.Files, CheckpointFile) {
		folder = s.path
		if !s.Extends || !exists(filepath.Join(folder, CheckpointFile)) {
			return nil, nil
		}
	}
	c, err := readCheckpoint(folder, s.Manifest)
	if err != nil {
		return nil, err
	}
	return c, c.checkPaths()
}

// An Outcome is what the results in a folder say of themselves.
type Outcome struct {
	Method        string
	Converged     bool
	Chains, Draws int
	Warnings      []string
	// The evidence is nil unless the method gave one.
	LogEvidence   *summary.Number `json:"log_evidence"`
	LogEvidenceSE *summary.Number `json:"log_evidence_se"`
}

// ReadOutcome reads the summary of a folder's finished run.
func ReadOutcome(folder string) (outcome Outcome, err error) {
	if err := readJSON(filepath.Join(folder, SummaryFile), &outcome); err != nil {
		return outcome, fmt.Errorf("%s holds no finished run: %w", folder, err)
	}
	return outcome, nil
}
