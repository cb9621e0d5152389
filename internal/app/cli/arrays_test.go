package cli

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
)

func fileWith(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	modeltest.OK(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func printedBy(args ...string) (status int, printed string) {
	var out bytes.Buffer
	status = Main(args, nil, &out, &out)
	return status, out.String()
}

func TestArraysInFiles(t *testing.T) {
	for content, want := range map[string]string{
		"1, 2\r\n3,4e1\r\n":                          "[[1,2],[3,40]]",
		"\uFEFF1\n2\n":                               "[1,2]",
		"w\n1\n2\n":                                  "[1,2]",
		"young,old\n1,2\n":                           "[1,2]",
		"age,n\nyoung,1\nold,2\n":                    "[1,2]",
		"young,1,2\nold,3,4\n":                       "[[1,2],[3,4]]",
		",0,1\n0,1,2\n1,3,4\n":                       "[[1,2],[3,4]]",
		"\"\",\"V1\",\"V2\"\n\"1\",1,2\n\"2\",3,4\n": "[[1,2],[3,4]]",
		"1,2\n3,NA\n":                                `row 2, column 2: "NA" is not a finite number`,
		"1,2\nNA,4\n":                                `row 2, column 1: "NA" is not a finite number`,
		"NA\n1\n2\n":                                 `row 1, column 1: "NA" is not a finite number`,
		"1,2\n3\n":                                   "record on line 2: wrong number of fields",
		"1;2\n3;4\n":                                 "the file has no numbers with commas between them",
		"":                                           "the file has no numbers with commas between them",
	} {
		got, err := readArray(fileWith(t, "a.csv", content))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q gave %s, want %s", content, got, want)
		}
	}
}

func TestARunRemembersAnArrayFromAFile(t *testing.T) {
	const model = "A = rep_matrix(0, 2, 2)\nx[1] = [1, 2]\nx[t] ~ normal(A * x[t-1], 1e-9)\ncolumns y = a, b\nobserve y[t] ~ normal(x[t], 1)"
	file := fileWith(t, "A.csv", "0,1\n3,0\n")
	o := runOn(t, "filter", model, "b,a\n2,1\n3,2\n", "--no-report --set A=@"+file)
	near.Check(t, "the log-likelihood", o.LogLikelihood, -2*math.Log(2*math.Pi), 1e-9)
	modeltest.OK(t, os.Remove(file))
	ahead := outcome{folder: filepath.Join(t.TempDir(), "ahead")}
	if status, printed := printedBy("forecast", o.folder, "--steps=1", "--no-report", "--out", ahead.folder); status != statusDone {
		t.Fatal(printed)
	}
	summary, err := os.ReadFile(filepath.Join(ahead.folder, "observations.csv"))
	modeltest.OK(t, err)
	// After (1, 2) and (2, 3) comes (3, 6).
	for _, want := range []string{",a,(2.9|3.0)", ",b,(5.9|6.0)"} {
		if !regexp.MustCompile(want).Match(summary) {
			t.Errorf("no %s in\n%s", want, summary)
		}
	}
}

func TestASimplexIsAnUnknownLikeAnother(t *testing.T) {
	model := fileWith(t, "m.mote", "param p ~ dirichlet([1, 1])\ns[t] ~ categorical(p)\nobserve y[t] ~ normal(s[t], 1)")
	if status, printed := printedBy("filter", model, fileWith(t, "d.csv", "y\n1\n2\n")); status == statusDone || !strings.Contains(printed, "'p[2]=VALUE'") {
		t.Errorf("filter: %s", printed)
	}
	if _, printed := printedBy("simulate", model, "--steps=1"); !strings.Contains(printed, "p[2] = 0.") {
		t.Errorf("simulate: %s", printed)
	}
}

// Given m ~ normal(0, 1), each x is normal(m, 1) and each y normal(x, 1). So x[1] - x[3] is
// normal((y[1] - y[3]) / 2, 1) whatever m is, which it is only if the states are drawn together.
func TestReportsByEveryMethod(t *testing.T) {
	const model = "param m ~ normal(0, 1)\nx[t] ~ normal(m, 1)\nobserve y[t] ~ normal(x[t], 1)\n" +
		"report fall = first(x) - last(x)\nreport peak = max(x - m)\nreport when = argmax(x)"
	for _, run := range []string{
		"fit exact", "fit pgibbs", "fit pmmh", "fit ibis", "fit smc2", "fit temper",
		"smooth exact --set m=0.5", "smooth csmc --set m=0.5", "smooth ffbs --set m=0.5",
	} {
		command, flags, _ := strings.Cut(run, " ")
		o := runOn(t, command, model, "y\n3\n0\n-1\n", "--no-report --paths --ess 600 --method "+flags)
		draws := o.columns(t, "draws.csv")
		// Four standard errors, at half the ESS for squares that mix more slowly than values.
		mean, sd := stat.MeanStdDev(draws["fall"], nil)
		near.Check(t, run+": the mean", mean, 2, 4/math.Sqrt(300))
		near.Check(t, run+": the sd", sd, 1, 4/math.Sqrt(2*300))
		for k, peak := range draws["peak"] {
			x, m := []float64{draws["x[1]"][k], draws["x[2]"][k], draws["x[3]"][k]}, 0.5
			if command == "fit" {
				m = draws["m"][k]
			}
			if !near.Within(peak, slices.Max(x)-m, 1e-12) || x[int(draws["when"][k])-1] != slices.Max(x) {
				t.Fatalf("%s: the path %v at m = %v has the peak %v at %v", run, x, m, peak, draws["when"][k])
			}
		}
	}
}

func TestReportsOverStepsAndGroups(t *testing.T) {
	const model = `group site
		step 0.5
		param a[site] ~ normal(0, 1)
		noise[t] ~ normal(0, 1)
		x[1] = 0
		x[t] = x[t-1] + a[site] * dt
		flow[t] = accumulate(a[site] * dt)
		observe y[t] ~ normal(flow[t] + noise[t], 1)
		report ends = last([x, 2 * x]) / a[site]
		report total = sum(flow)
		report top = argmax(x)
		report seen = mean(y) + sum(ends)`
	o := runOn(t, "smooth", model, "site,time,y\nn,1,1\nn,2,NA\nn,3,5\ns,11,2\ns,12,4\n", "--no-report --ess 50 --set a=-1 --set a[n]=2")
	draws := o.columns(t, "draws.csv")
	for name, want := range map[string]float64{
		"ends[n,1]": 3, "ends[n,2]": 6, "ends[s,1]": 2, "total[n]": 6, "total[s]": -2, "top[n]": 3, "top[s]": 10, "seen[n]": 12, "seen[s]": 9,
	} {
		if len(draws[name]) == 0 {
			t.Fatalf("there is no %s", name)
		}
		near.Check(t, name, draws[name][0], want, 1e-12)
	}
}

func TestAFolderOfTheFirstReleaseMayDivideMatrices(t *testing.T) {
	model := []byte("A = [[1, 6]]*2/[[2, 3]]./2 # a/b\nobserve y[t] ~ normal(A[1, 2], 1/2)")
	for _, firstRelease := range []bool{true, false} {
		p, err := modelFlags{copies: &runfolder.Inputs{Model: model, FirstRelease: firstRelease}}.loadModel(scoringFlags{})
		if (err == nil) != firstRelease || err == nil && p.model.Fixed[1].Value.Value != 2 {
			t.Errorf("of the first release: %v; got %v", firstRelease, err)
		}
	}
}
