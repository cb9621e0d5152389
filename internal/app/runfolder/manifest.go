package runfolder

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// folderFormat is the version of the folder's layout. Format 1 differs in the names of columns (see Times), and in Manifest.FirstRelease.
const folderFormat = 2

// A Manifest says how a run was made. Inside its folder, the command
// mote Command Model Data Flags... makes it again.
type Manifest struct {
	Format  int    `json:"mote_run_format"`
	Version string `json:"mote_version"`
	Command string `json:"command"`
	// Model and Data name the copies in the folder.
	Model string `json:"model"`
	Data  string `json:"data,omitempty"`
	// ModelSource and DataSource say what they are copies of.
	ModelSource Source `json:"model_source"`
	DataSource  Source `json:"data_source,omitzero"`
	// Covariates names the copy of a file that came with the data. Without data, such a file is the Data.
	Covariates       string `json:"covariates,omitempty"`
	CovariatesSource Source `json:"covariates_source,omitzero"`
	// FirstRelease says that the run began under the first release, whose reading of the data it keeps.
	FirstRelease bool `json:"first_release,omitempty"`
	// Flags are those that decide the results, the seed among them.
	Flags    []string `json:"flags"`
	NoReport bool     `json:"no_report,omitempty"`
	// Interrupted says that the results may be of fewer draws than the flags ask for.
	Interrupted bool `json:"interrupted,omitempty"`
	// Extends says that an unfinished run goes on from the folder's finished one.
	Extends bool `json:"extends,omitempty"`
	// Files are all that mote wrote, and so all that it may replace.
	Files []string `json:"files,omitempty"`
	// OtherCopies holds the SHA-256 of each copy of a further input, such as a forecast's covariates.
	OtherCopies map[string]string `json:"other_copies,omitempty"`
}

// ReadManifest reads the manifest of a run folder.
func ReadManifest(folder string) (Manifest, error) { return readManifest(folder, ManifestFile) }

func readManifest(folder, file string) (Manifest, error) {
	var m Manifest
	if err := readJSON(filepath.Join(folder, file), &m); err != nil {
		return Manifest{}, fmt.Errorf("%s is not a run folder: %w", folder, err)
	}
	if m.Format < 1 || m.Format > folderFormat {
		return Manifest{}, fmt.Errorf("%s has run format %d, and this mote reads formats up to %d", folder, m.Format, folderFormat)
	}
	m.FirstRelease = m.FirstRelease || m.Format == 1
	for _, name := range m.ownNames() {
		if !filepath.IsLocal(name) {
			return Manifest{}, fmt.Errorf("%s is damaged: %q is not a file of the folder", filepath.Join(folder, ManifestFile), name)
		}
	}
	return m, nil
}

// WriteJSON writes a value as mote writes all JSON.
func WriteJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func readJSON[T any](path string, into *T) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
