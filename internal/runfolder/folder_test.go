package runfolder

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mote/mote/internal/modeltest"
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
	modeltest.OK(t, begin(t, path, false, "first").Commit(Manifest{}, &Summary{}))
	second := begin(t, path, true, "second")
	modeltest.OK(t, second.files[0].file.Close()) // so that flushing fails, as on a full disk
	if err := second.Commit(Manifest{}, &Summary{}); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v", err)
	}
	second.Discard()
	wantDraws(t, path, "first")
	if entries, _ := os.ReadDir(path); len(entries) != 3 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestTwoRunsIntoOneFolderLoseNothing(t *testing.T) {
	path := t.TempDir()
	first, second := begin(t, path, false, "first"), begin(t, path, false, "second")
	kept := second.staging
	modeltest.OK(t, first.Commit(Manifest{}, &Summary{}))
	if err := second.Commit(Manifest{}, &Summary{}); err == nil || !strings.Contains(err.Error(), kept) {
		t.Errorf("got %v", err)
	}
	second.Discard()
	wantDraws(t, path, "first")
	wantDraws(t, kept, "second")
}

func TestPathColumn(t *testing.T) {
	if got := (Times{}).PathColumn("x", 16) + " " + (Times{}).PathColumn("x[2]", 16); got != "x[17] x[2,17]" {
		t.Error(got)
	}
}
