package runfolder

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
)

func begin(t *testing.T, path string, force bool, draws string) *Folder {
	t.Helper()
	f, err := Create(path, force)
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
	modeltest.OK(t, first.Record(Manifest{}))
	_, refused := Create(path, true)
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
		if entries, _ := os.ReadDir(path); len(entries) != 3 || !saved.Finished() || saved.Command != "second" || !strings.Contains(string(summary), "second") {
			t.Errorf("after %d steps the folder holds %v, and %+v", steps, entries, saved)
		}
	}
}

func TestPathColumn(t *testing.T) {
	if got := (Times{}).PathColumn("x", 16) + " " + (Times{}).PathColumn("x[2]", 16); got != "x[17] x[2,17]" {
		t.Error(got)
	}
}
