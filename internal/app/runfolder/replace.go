package runfolder

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file decides what a run may replace, and removes that and nothing else.

// ownNames returns all the names that a run in progress may have written.
func (m Manifest) ownNames() []string {
	others := []string{CheckpointFile, RulesFile, RulesByTimeFile, RulesPlotFile, TimingFile, EstimatesFile, StartsFile, TracesFile, ProfilesFile}
	return slices.Concat(usualNames, others, m.Files, slices.Collect(maps.Keys(m.copies())))
}

// earlierFiles returns the names of what an earlier run left, or why another run's files may not be written.
func (f *Folder) earlierFiles(run Manifest) (earlier []string, err error) {
	entries, err := os.ReadDir(f.path)
	manifest, _ := ReadManifest(f.path)
	for _, entry := range entries {
		if name := entry.Name(); slices.Contains(manifest.Files, name) {
			earlier = append(earlier, name)
		} else if slices.Contains(usualNames, name) || slices.Contains(run.Files, name) || strings.HasPrefix(name, InputPrefix) {
			return nil, inTheWay(name)
		}
	}
	return earlier, err
}

func inTheWay(name string) error {
	return fmt.Errorf("it holds a file %s that is not part of a run of mote's. Move that file, or name another folder", name)
}

func (f *Folder) checkReplaceable(run Manifest) error {
	if _, err := f.earlierFiles(run); err != nil {
		return err
	}
	return checkNothingLost(f.path, run, true)
}

// checkNothingLost refuses to replace the run in dir if the new one reads one of its files, or if someone has
// edited its copy of an input. Where the new files go to dir too, a file that comes back the same is no loss.
func checkNothingLost(dir string, run Manifest, inPlace bool) error {
	earlier, err := ReadManifest(dir)
	if err != nil {
		return nil
	}
	comesBack := func(name, digest string) bool { return inPlace && run.copies()[name] == digest }
	for _, source := range run.inputs(new(Inputs)) {
		name := filepath.Base(source.Path)
		if SameFile(filepath.Dir(source.Path), dir) && slices.Contains(earlier.ownNames(), name) && !comesBack(name, source.SHA256) {
			return fmt.Errorf("that would replace %s, which this run reads. Move that file, or name another folder", source.Name)
		}
	}
	copies := earlier.copies()
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		path := filepath.Join(dir, name)
		if now := fileDigest(path); now != "" && now != copies[name] && !comesBack(name, now) {
			return fmt.Errorf("%s has been edited since mote wrote it. Move that file, or name another folder", path)
		}
	}
	return nil
}

// SameFile reports whether both paths lead to one file or folder.
func SameFile(a, b string) bool {
	first, _ := os.Stat(a) // nil is the same as no file
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// stageAfresh makes room for a run from its start. A stopped run is set aside, to come back if this one comes to nothing.
func (f *Folder) stageAfresh() error {
	if _, err := ReadManifest(f.staging); err == nil {
		if err := discard(f.replaced, f.staging, nil); err != nil {
			return err
		}
		if err := os.Rename(f.staging, f.replaced); err != nil {
			return err
		}
	}
	entries, _ := os.ReadDir(f.staging)
	for _, entry := range entries {
		if name := entry.Name(); slices.Contains(Manifest{}.ownNames(), name) || strings.HasPrefix(name, InputPrefix) {
			return inTheWay(filepath.Join(unfinishedDir, name))
		}
	}
	f.kept, f.stopped, f.names = false, nil, nil
	return os.MkdirAll(f.staging, 0o777)
}

// StartAgain sets aside what a run that was reopened has drawn so far. Begin must follow.
func (f *Folder) StartAgain() error {
	if !exists(filepath.Join(f.staging, CheckpointFile)) {
		f.names = nil
		return nil
	}
	if err := f.Revert(); err != nil {
		return err
	}
	return f.stageAfresh()
}

// Revert gives an unfinished run that was reopened the manifest that it had.
func (f *Folder) Revert() error {
	if f.stopped == nil {
		return nil
	}
	return f.replaceWith(ManifestFile, f.stopped)
}

// abandon removes the unfinished run, and brings back any that it was to replace.
func (f *Folder) abandon() error {
	if !holdsRun(f.replaced) {
		return discard(f.staging, f.staging, f.names)
	}
	if err := discard(f.staging, f.replaced, f.names); err != nil {
		return err
	}
	return os.Rename(f.replaced, f.staging)
}

// discard removes from dir the named files, and those of the run that it holds.
// Anything else is a user's, and moves to the folder rest.
func discard(dir, rest string, names []string) error {
	if !exists(dir) {
		return nil
	}
	// The manifest becomes a draft, so that half a run is never taken for one, and goes last.
	const draft = ManifestFile + newSuffix
	if _, err := ReadManifest(dir); err == nil {
		if err := os.Rename(filepath.Join(dir, ManifestFile), filepath.Join(dir, draft)); err != nil {
			return err
		}
	}
	if manifest, err := readManifest(dir, draft); err == nil {
		names = slices.Concat(names, manifest.ownNames())
	}
	var doomed []string
	for _, name := range names {
		if name != ManifestFile {
			doomed = append(doomed, name, name+newSuffix)
		}
	}
	for _, name := range append(doomed, draft) {
		if err := os.Remove(filepath.Join(dir, name)); unlessAbsent(err) != nil {
			return err
		}
	}
	others, err := os.ReadDir(dir)
	if err != nil || len(others) > 0 && dir == rest {
		return err
	}
	for _, entry := range others {
		if err := moveInto(rest, filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return os.Remove(dir)
}

// moveInto replaces nothing: a name that is taken gets a tilde.
func moveInto(dir, path string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	to := filepath.Join(dir, filepath.Base(path))
	for exists(to) {
		to += "~"
	}
	return os.Rename(path, to)
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
