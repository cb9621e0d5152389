package runfolder

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/mote/mote/internal/sys/parallel"
)

// Inputs are the contents of a run's model and data.
type Inputs struct{ Model, Data []byte }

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

// changed reports whether the file can still be read, and is no longer the same.
func (s Source) changed() bool {
	if !isRegular(s.Path) {
		return false
	}
	file, err := os.Open(s.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err == nil && fmt.Sprintf("%x", hash.Sum(nil)) != s.SHA256
}

// ChangedSources returns the paths of the originals that differ from what the run read.
func (m Manifest) ChangedSources() (paths []string) {
	for _, source := range []Source{m.ModelSource, m.DataSource} {
		if source.changed() {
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
	return inputs, err
}

// Begin writes all that is needed to make the run again.
func (f *Folder) Begin(manifest Manifest, inputs Inputs) error {
	names, contents := []string{manifest.Model, manifest.Data}, [][]byte{inputs.Model, inputs.Data}
	if manifest.Data == "" {
		names = names[:1]
	}
	f.names = append(f.names, names...)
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
	return f.Record(manifest)
}

// Record replaces the manifest of the unfinished run.
func (f *Folder) Record(manifest Manifest) error {
	manifest.Format = folderFormat
	return f.replace(ManifestFile, func(out *stagedFile) error { return WriteJSON(out, manifest) })
}
