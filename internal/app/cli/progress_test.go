package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/summary"
)

// A watched is a progress on a clock that moves only when told to.
type watched struct {
	*progress
	clock time.Time
	shown strings.Builder
}

func watch(command string) *watched {
	w := &watched{}
	w.progress = newProgress(&w.shown, func() time.Time { return w.clock })
	w.begin(command)
	return w
}

func (w *watched) wait(d time.Duration) {
	for range d / refreshInterval {
		w.clock = w.clock.Add(refreshInterval)
		w.refresh()
	}
}

func TestALogGetsTheMethodAtOnceAndThenALineEveryTenSeconds(t *testing.T) {
	w := watch("fit")
	w.starts("pgibbs")
	w.tell(summary.Pilot, 0, 0)
	w.wait(time.Second)
	for done := range 10 {
		w.tell(summary.WarmingUp, 10*done, 500)
		w.wait(time.Second)
	}
	w.judged(summary.Verdict{MinESS: 212.7, MaxRHat: 1.031})
	for done := range 10 {
		w.tell(summary.Sampling, 40*done, 1200)
		w.wait(time.Second)
	}
	w.hide()
	w.wait(time.Minute)
	const want = `progress: pgibbs 0s: pilot run
progress: pgibbs 10s: warm-up 90/500, about 41s of it left
progress: pgibbs 20s: sampling 360/1200, ESS 212, R-hat 1.031, about 21s left
`
	if w.shown.String() != want {
		t.Errorf("got\n%s", &w.shown)
	}
}

func TestATerminalsLineFitsAndGivesWayToOtherText(t *testing.T) {
	w := watch("filter")
	w.width = func() int { return 19 }
	w.wait(quietStart - refreshInterval)
	if w.shown.Len() > 0 {
		t.Errorf("a quick run shows %q", &w.shown)
	}
	w.wait(refreshInterval)
	fmt.Fprintln(&textWriter{to: &w.shown, shares: w.progress}, "note: this")
	if got := w.shown.String(); got != "\rfilter 0s: reading\x1b[K\r\x1b[Knote: this\n" {
		t.Errorf("got %q", got)
	}
}

func TestAnInterruptWaitsOnlyToKeepWork(t *testing.T) {
	for _, c := range []struct {
		phase         string
		done          int
		keeping, quit bool
	}{
		{phaseReading, 0, false, true},
		{summary.Pilot, 0, false, true},
		{"filtering", 5, false, true},
		{summary.WarmingUp, 5, false, true},
		{phaseWriting, 0, false, true},
		{summary.WarmingUp, 5, true, false},
		{summary.Sampling, 5, false, false},
		{summary.Summarising, 0, false, false},
	} {
		w := watch("fit")
		w.resumableFrom("run")
		w.tell(c.phase, c.done, 0)
		w.keep(c.keeping)
		want := map[bool]string{true: "mote resume run", false: "Ctrl-C again"}[c.quit]
		if quit := w.answerInterrupt(); quit != c.quit || !strings.Contains(w.shown.String(), want) {
			t.Errorf("%+v: quit is %v, after %q", c, quit, &w.shown)
		}
	}
}

func TestMessagesNameTheDateAndTheGroup(t *testing.T) {
	t.Chdir(t.TempDir())
	const walk = "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 0.1)\n"
	const outlier, bounded = walk + "observe y[t] ~ student_t(200, x[t], 0.3)", walk + "observe y[t] ~ uniform(x[t] - 3, x[t] + 3)"
	const series = "year,y\n1990,0\n1991,0.1\n1992,30\n1993,0\n"
	const panel = "site,year,y\nnorth,1990,0\nnorth,1991,0\nsouth,1990,0\nsouth,1991,30\nsouth,1992,0\n"
	for _, c := range []struct{ command, model, data, want string }{
		{"filter m d --particles 100", walk + "observe y[t] ~ double_exponential(x[t], 0.001)", series, "collapsed at year 199"},
		{"filter m - --particles 100", walk + "observe y[t] ~ double_exponential(x[t], 0.001)", series, "collapsed at year 199"},
		{"filter m d --particles 100", bounded, series, "at year 1992, every particle has weight zero"},
		{"filter m d --particles 100", "group site\n" + bounded, panel, "at site south, year 1991, every particle"},
		{"smooth m d --draws 20", "group site\n" + outlier, panel, "x at site "},
		{"smooth m d --method ffbs --particles 10", outlier, series, "x at year 199"},
		{"fit m d --draws 20", "param a ~ normal(0, 1)\n" + outlier + "\nz[t] ~ normal(a, 1)", series, "Leave out --draws"},
	} {
		modeltest.OK(t, errors.Join(os.WriteFile("m", []byte(c.model), 0o600), os.WriteFile("d", []byte(c.data), 0o600)))
		var stderr strings.Builder
		Main(strings.Fields(c.command+" --seed 1"), strings.NewReader(c.data), io.Discard, &stderr)
		if got := stderr.String(); !strings.Contains(got, c.want) || strings.Contains(got, "time step") || strings.Contains(got, "t = ") {
			t.Errorf("mote %s does not say %q, or names a step:\n%s", c.command, c.want, got)
		}
	}
}
