package runfolder

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mote/mote/internal/sys/parallel"
)

// Inputs are the contents of a run's model and data.
type Inputs struct {
	Model, Data, Covariates []byte
	// FirstRelease is as in the Manifest.
	FirstRelease bool
}

// A Source is a file that a run read.
type Source struct {
	// Name is as it was given, and Path is absolute. A pipe has no Path.
	Name   string `json:"name"`
	Path   string `json:"path,omitempty"`
	SHA256 string `json:"sha256"`
}

// NewSource describes a file that has just been read.
func NewSource(name string, content []byte) Source {
	source := Source{Name: name, SHA256: digest(content)}
	if path, err := filepath.EvalSymlinks(name); err == nil && isRegular(path) {
		source.Path, _ = filepath.Abs(path)
	}
	return source
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// fileDigest returns a file's SHA-256, or nothing if it cannot be read.
func fileDigest(path string) string {
	if !isRegular(path) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// copies returns the SHA-256 of each copy of an input, by its name in the folder.
func (m Manifest) copies() map[string]string {
	copies := map[string]string{m.Model: m.ModelSource.SHA256, m.Data: m.DataSource.SHA256, m.Covariates: m.CovariatesSource.SHA256}
	delete(copies, "")
	maps.Copy(copies, m.OtherCopies)
	return copies
}

// ChangedSources returns the paths of the originals that differ from what the run read.
func (m Manifest) ChangedSources() (paths []string) {
	for _, source := range []Source{m.ModelSource, m.DataSource, m.CovariatesSource} {
		if now := fileDigest(source.Path); now != "" && now != source.SHA256 {
			paths = append(paths, source.Path)
		}
	}
	return paths
}

// ReadInputs reads the copies in a folder, and refuses one that has changed.
func (m Manifest) ReadInputs(folder string) (inputs Inputs, err error) {
	read := func(name string, source Source) ([]byte, error) {
		path := filepath.Join(folder, name)
		content, err := os.ReadFile(path)
		if err == nil && digest(content) != source.SHA256 {
			err = fmt.Errorf("%s has changed since the run began. Put back the copy of %s that was there, or start a new run", path, source.Name)
		}
		return content, err
	}
	if inputs.Model, err = read(m.Model, m.ModelSource); err == nil && m.Data != "" {
		inputs.Data, err = read(m.Data, m.DataSource)
	}
	if err == nil && m.Covariates != "" {
		inputs.Covariates, err = read(m.Covariates, m.CovariatesSource)
	}
	inputs.FirstRelease = m.FirstRelease
	return inputs, err
}

// Begin writes all that is needed to make the run again.
func (f *Folder) Begin(manifest Manifest, inputs Inputs) error {
	manifest.Format = folderFormat
	names := slices.DeleteFunc([]string{manifest.Model, manifest.Data, manifest.Covariates}, func(name string) bool { return name == "" })
	contents := [][]byte{inputs.Model, inputs.Data, inputs.Covariates} // only data come with covariates
	f.names = append(f.names, names...)
	// A draft of the manifest comes first, so that whatever a kill leaves is known to be mote's.
	var draft bytes.Buffer
	_ = WriteJSON(&draft, manifest) // a buffer does not fail
	if err := os.WriteFile(filepath.Join(f.staging, ManifestFile+newSuffix), draft.Bytes(), 0o666); err != nil {
		return err
	}
	if err := parallel.Each(len(names), len(names), func(_, k int) error {
		if exists(filepath.Join(f.staging, names[k])) {
			return nil // the run is being resumed
		}
		return f.replace(names[k], func(out *stagedFile) error {
			_, err := out.Write(contents[k])
			return err
		})
	}); err != nil {
		return err
	}
	return f.record(manifest)
}

// record replaces the manifest of the unfinished run.
func (f *Folder) record(manifest Manifest) error {
	return f.replace(ManifestFile, func(out *stagedFile) error { return WriteJSON(out, manifest) })
}
