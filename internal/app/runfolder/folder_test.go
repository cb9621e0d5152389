package runfolder

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/testutil/modeltest"
)

func begin(t *testing.T, path string, force bool, draws string) *Folder {
	t.Helper()
	f, err := Create(path, force, Manifest{})
	modeltest.OK(t, err)
	modeltest.OK(t, f.Write(DrawsFile, func(w io.Writer) error {
		_, err := io.WriteString(w, draws)
		return err
	}))
	return f
}

func wantDraws(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(path, DrawsFile)); err != nil || string(got) != want {
		t.Errorf("the draws are %q (%v), want %q", got, err, want)
	}
}

func TestAFailedWriteLeavesTheEarlierRun(t *testing.T) {
	path := t.TempDir()
	finish(t, path, "first")
	second := begin(t, path, true, "second")
	modeltest.OK(t, second.files[0].file.Close()) // so that flushing fails, as on a full disk
	if err := second.Commit(Manifest{}, &Summary{}); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v", err)
	}
	second.Close()
	wantDraws(t, path, "first")
	if entries, _ := os.ReadDir(path); len(entries) != 3 {
		t.Errorf("the folder holds %v", entries)
	}
}

func finish(t *testing.T, path, draws string) {
	t.Helper()
	f := begin(t, path, true, draws)
	defer f.Close()
	modeltest.OK(t, f.Commit(Manifest{}, &Summary{}))
}

func TestOneRunAtATimeHoldsAFolder(t *testing.T) {
	path := t.TempDir()
	first := begin(t, path, false, "first")
	modeltest.OK(t, first.record(Manifest{Format: folderFormat}))
	_, refused := Create(path, true, Manifest{})
	if _, _, err := Reopen(path); !errors.Is(refused, errBusy) || !errors.Is(err, errBusy) {
		t.Errorf("got %v and %v", refused, err)
	}
	modeltest.OK(t, first.Commit(Manifest{}, &Summary{}))
	first.Close()
	wantDraws(t, path, "first")
	finish(t, path, "second")
}

func TestResultsMoveInFromWhereverThatWasCutShort(t *testing.T) {
	out, in := []string{SummaryFile, DrawsFile, ManifestFile}, []string{ManifestFile, DrawsFile, SummaryFile}
	for steps := range len(out) + len(in) + 1 {
		path := t.TempDir()
		finish(t, path, "first")
		second := begin(t, path, true, "second")
		modeltest.OK(t, second.seal(Manifest{Command: "second"}, &Summary{Method: "second"}))
		second.Close()
		for step := range steps {
			if step < len(out) {
				modeltest.OK(t, os.Remove(filepath.Join(path, out[step])))
			} else {
				name := in[step-len(out)]
				modeltest.OK(t, os.Rename(filepath.Join(path, finishedDir, name), filepath.Join(path, name)))
			}
		}
		f, saved, err := Reopen(path)
		modeltest.OK(t, err)
		f.Close()
		wantDraws(t, path, "second")
		summary, _ := os.ReadFile(filepath.Join(path, SummaryFile))
		entries, _ := os.ReadDir(path)
		if len(entries) != 3 || !saved.Finished() || saved.Command != "second" || !strings.Contains(string(summary), "second") {
			t.Errorf("after %d steps the folder holds %v, and %+v", steps, entries, saved)
		}
	}
}

// stoppedRun leaves an unfinished run in a new folder.
func stoppedRun(t *testing.T) string {
	t.Helper()
	f := begin(t, t.TempDir(), false, "stopped")
	defer f.Close()
	modeltest.OK(t, f.Begin(Manifest{Command: "stopped", Model: "input-model.mote", ModelSource: NewSource("m", nil)}, Inputs{}))
	modeltest.OK(t, f.files[0].Flush())
	f.Keep()
	return f.path
}

func TestAStoppedRunComesBackIfItsSuccessorIsKilledBeforeItsRecord(t *testing.T) {
	path := stoppedRun(t)
	killed, err := Create(path, true, Manifest{})
	modeltest.OK(t, err)
	modeltest.OK(t, killed.Begin(Manifest{Model: "input-model.mote"}, Inputs{}))
	record := filepath.Join(killed.staging, ManifestFile)
	modeltest.OK(t, os.Rename(record, record+newSuffix))
	killed.lock.release()
	f, saved, err := Reopen(path)
	modeltest.OK(t, err)
	f.Close()
	if saved.Command != "stopped" {
		t.Errorf("the folder holds %+v", saved)
	}
	wantDraws(t, f.staging, "stopped")
}

func TestColumnsOfPathsHaveTheModelsOrder(t *testing.T) {
	panel := Times{Groups: []ir.Group{{Name: "fen", To: 10}, {Name: "marsh", From: 10, To: 30}}}
	for want, got := range map[string]string{
		"x[17]": Times{}.PathColumn("x", 16), "x[17,2]": Times{}.PathColumn("x[2]", 16), "X[17,2,3]": Times{}.PathColumn("X[2,3]", 16),
		"x[marsh,7]": panel.PathColumn("x", 16), "x[marsh,7,2]": panel.PathColumn("x[2]", 16),
		"X[2,3,17]": Times{timeLast: true}.PathColumn("X[2,3]", 16),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
