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

// An input is a file that a run read, with the name of its copy and the place for its content.
type input struct {
	Source
	copy    string
	content *[]byte
}

func (m Manifest) inputs(contents *Inputs) []input {
	all := []input{
		{m.ModelSource, m.Model, &contents.Model}, {m.DataSource, m.Data, &contents.Data},
		{m.CovariatesSource, m.Covariates, &contents.Covariates},
	}
	return slices.DeleteFunc(all, func(in input) bool { return in.copy == "" })
}

// copies returns the SHA-256 of each copy of an input, by its name in the folder.
func (m Manifest) copies() map[string]string {
	copies := map[string]string{}
	maps.Copy(copies, m.OtherCopies)
	for _, in := range m.inputs(new(Inputs)) {
		copies[in.copy] = in.SHA256
	}
	return copies
}

// ChangedSources returns the paths of the originals that differ from what the run read.
func (m Manifest) ChangedSources() (paths []string) {
	for _, in := range m.inputs(new(Inputs)) {
		if now := fileDigest(in.Path); now != "" && now != in.SHA256 {
			paths = append(paths, in.Path)
		}
	}
	return paths
}

// ReadInputs reads the copies in a folder, and refuses one that has changed.
func (m Manifest) ReadInputs(folder string) (contents Inputs, err error) {
	contents.FirstRelease = m.FirstRelease
	for _, in := range m.inputs(&contents) {
		path := filepath.Join(folder, in.copy)
		if *in.content, err = os.ReadFile(path); err != nil {
			return contents, err
		}
		if digest(*in.content) != in.SHA256 {
			return contents, fmt.Errorf("%s has changed since the run began. Put back the copy of %s that was there, or start a new run",
				path, in.Name)
		}
	}
	return contents, nil
}

// Begin writes all that is needed to make the run again.
func (f *Folder) Begin(manifest Manifest, contents Inputs) error {
	manifest.Format = folderFormat
	inputs := manifest.inputs(&contents)
	for _, in := range inputs {
		f.names = append(f.names, in.copy)
	}
	// A draft of the manifest comes first, so that whatever a kill leaves is known to be mote's.
	var draft bytes.Buffer
	_ = WriteJSON(&draft, manifest) // a buffer does not fail
	if err := os.WriteFile(filepath.Join(f.staging, ManifestFile+newSuffix), draft.Bytes(), 0o666); err != nil {
		return err
	}
	if err := parallel.Each(len(inputs), len(inputs), func(_, k int) error {
		if exists(filepath.Join(f.staging, inputs[k].copy)) {
			return nil // the run is being resumed
		}
		return f.replaceWith(inputs[k].copy, *inputs[k].content)
	}); err != nil {
		return err
	}
	return f.record(manifest)
}

// record replaces the manifest of the unfinished run.
func (f *Folder) record(manifest Manifest) error {
	return f.replace(ManifestFile, func(out *stagedFile) error { return WriteJSON(out, manifest) })
}
