package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mote/mote/internal/testutil/modeltest"
)

// monthly returns the rows of some months from March 2020, which begin with that text. The fifth value is missing.
func monthly(start string, months int) (rows string) {
	for k := range months {
		value := fmt.Sprint(k % 3)
		if k == 4 {
			value = "NA"
		}
		rows += start + time.Date(2020, time.Month(3+k), 15, 0, 0, 0, 0, time.UTC).Format("02.01.2006,") + value + "\n"
	}
	return rows
}

func expectLines(t *testing.T, page []byte, lines ...string) {
	t.Helper()
	text := textsOf(t, page)[""]
	for _, line := range lines {
		if !strings.Contains(text, "\n"+line+"\n") {
			t.Errorf("the page lacks the line %q", line)
		}
	}
}

const walkForReports = "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 1)\nobserve y[t] ~ normal(x[t], 1)\n"

func TestReportsOfARunAndOfItsForecast(t *testing.T) {
	t.Chdir(t.TempDir())
	files := map[string]string{"m": walkForReports, "d": "date,y\n" + monthly("", 20), "all": "date,y\n" + monthly("", 26)}
	expectLines(t, reportOf(t, files, "smooth", "m", "d"), "Smoothed signal", "Missing values", "Jan 2021")
	modeltest.OK(t, os.Rename("run", "past"))
	args := []string{"forecast", "past", "--actual=all", "--quantiles=0.99", "--draws=100"}
	page := reportOf(t, nil, args...)
	expectLines(t, page, "Actual less forecast", "running total of y", "Jan 2022")
	// Two fans and two plain bands, each drawn for two widths of screen.
	if bands := bytes.Count(page, []byte(`fill-opacity="0.25"`)); bands != 2*(2*4+2) {
		t.Errorf("the page has %d bands", bands)
	}

	var plain bytes.Buffer
	Main(append(args, "--seed=1", "--json"), nil, &plain, io.Discard)
	if saved, _ := os.ReadFile("run/summary.json"); !bytes.Equal(saved, plain.Bytes()) {
		t.Errorf("the fans change the summary from\n%s\nto\n%s", &plain, saved)
	}
}

func TestReportOfAPanelsForecast(t *testing.T) {
	t.Chdir(t.TempDir())
	files := map[string]string{"m": "group g\n" + walkForReports, "d": "g,date,y\n" + monthly("a,", 3) + monthly("b,", 12)}
	reportOf(t, files, "smooth", "m", "d")
	modeltest.OK(t, os.Rename("run", "past"))
	expectLines(t, reportOf(t, nil, "forecast", "past", "--steps=2", "--draws=100"), "a: y", "15.07.2020", "b: y", "15.04.2021")
}

func TestReportOfABacktest(t *testing.T) {
	t.Chdir(t.TempDir())
	files := map[string]string{"m": walkForReports, "d": "date,y\n" + monthly("", 12)}
	expectLines(t, reportOf(t, files, "backtest", "m", "d", "--steps=3"), "y, 1 step ahead", "y, 3 steps ahead", "mean CRPS by horizon")
}
