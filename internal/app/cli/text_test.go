package cli

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
)

func TestOnlyTextPassesHoweverItIsSplit(t *testing.T) {
	const given, want = "é\t東\x1b[2J\u009b\x9b\r\u202e\x7f\n", "é\t東" + `\u001b[2J\u009b` + "\ufffd" + `\u000d\u202e\u007f` + "\n"
	for at := range len(given) {
		var got bytes.Buffer
		w := &textWriter{to: &got}
		_, _ = w.Write([]byte(given[:at]))
		_, _ = w.Write([]byte(given[at:]))
		if got.String() != want {
			t.Errorf("split at %d, it is %q", at, &got)
		}
	}
}

func writeLevelModel(t *testing.T, model, data string) {
	t.Chdir(t.TempDir())
	modeltest.OK(t, os.WriteFile(model, []byte("x[t] ~ normal(0, 1)\nobserve y[t] ~ normal(x[t], 1)\n"), 0o600))
	modeltest.OK(t, os.WriteFile(data, []byte("y\n1\n2\n"), 0o600))
}

func TestEscapeCodesInNamesReachNoTerminal(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no file has such a name")
	}
	writeLevelModel(t, "m\x1bc", "d\x1bc")
	for _, line := range []string{"check m@ d@", "check d@", "check absent@", "filter m@ d@ --no-report --out r@", "resume r@", "filter --@"} {
		var shown bytes.Buffer
		Main(strings.Fields(strings.ReplaceAll(line, "@", "\x1bc")), nil, &shown, &shown)
		if text := shown.String(); strings.Contains(text, "\x1b") || !strings.Contains(text, `\u001bc`) {
			t.Errorf("%s shows %q", line, text)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestAFailedWriteToStandardOutputFailsTheCommand(t *testing.T) {
	writeLevelModel(t, "m", "d")
	for _, line := range []string{
		"--help", "--version", "fit --help", "example", "example nile", "check m d", "check m --json", "simulate m --steps 2",
		"filter m d --no-report --out run", "filter m -", "smooth m d --json", "resume run", "forecast run --steps 1",
	} {
		var stderr bytes.Buffer
		status := Main(strings.Fields(line), strings.NewReader("y\n1\n"), fullDisk{}, &stderr)
		if status != statusFailed || !strings.Contains(stderr.String(), "no space left") {
			t.Errorf("%s: status %d and %q", line, status, &stderr)
		}
	}
}
