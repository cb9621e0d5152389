package cli

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
)

// Each row is sent only when the one before has been answered, so an answer that is held back blocks the test.
func TestAStreamAnswersBeforeItReadsOn(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model.mote")
	modeltest.OK(t, os.WriteFile(model, []byte("x[t] ~ normal(0, 1)\nobserve y[t] ~ normal(x[t], 1)"), 0o600))
	stdin, rows := io.Pipe()
	printed, stdout := io.Pipe()
	status := make(chan int)
	go func() { status <- Main([]string{"filter", model, "-", "--json"}, stdin, stdout, io.Discard) }()
	answers := bufio.NewScanner(printed)
	for _, exchange := range [][2]string{{"y\n2\n", `{"t":1,"x.mean":`}, {"NA\n", `{"t":2,"x.mean":0,"x.sd":1,`}, {"3\n", `{"t":3,`}} {
		_, err := io.WriteString(rows, exchange[0])
		if modeltest.OK(t, err); !answers.Scan() || !strings.HasPrefix(answers.Text(), exchange[1]) {
			t.Errorf("got %s, want %s", answers.Text(), exchange[1])
		}
	}
	if rows.Close(); <-status != statusDone {
		t.Error("the stream failed")
	}
}
