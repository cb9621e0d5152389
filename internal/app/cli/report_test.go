package cli

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/mote/mote/internal/testutil/modeltest"
)

// reportOf runs a command in the current folder, and returns its page.
func reportOf(t *testing.T, files map[string]string, args ...string) []byte {
	t.Helper()
	for name, text := range files {
		modeltest.OK(t, os.WriteFile(name, []byte(text), 0o600))
	}
	var stderr bytes.Buffer
	status := Main(append(args, "--seed=1", "--out=run"), nil, io.Discard, &stderr)
	page, err := os.ReadFile("run/report.html")
	if err != nil {
		t.Fatalf("status %d, and %v\n%s", status, err, &stderr)
	}
	return page
}

// textsOf parses a page as a browser does, and returns the text under each id and in all.
func textsOf(t *testing.T, page []byte) map[string]string {
	t.Helper()
	root, err := html.Parse(bytes.NewReader(page))
	modeltest.OK(t, err)
	texts := map[string]string{}
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			texts[""] += node.Data + "\n"
		} else if slices.Contains([]string{"script", "img", "link", "iframe"}, node.Data) {
			t.Errorf("the page has a %s element", node.Data)
		}
		for _, attribute := range node.Attr {
			if strings.HasPrefix(attribute.Key, "on") || attribute.Key == "href" && attribute.Val[0] != '#' {
				t.Errorf("the page has %s=%q", attribute.Key, attribute.Val)
			} else if attribute.Key == "id" {
				texts[attribute.Val] = node.FirstChild.Data
			}
		}
	}
	return texts
}

func TestUsersTextStaysText(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil || os.PathSeparator != '/' {
		t.Skip("it needs a POSIX shell and its file names")
	}
	const (
		name, timeName = `<img src=x onerror=a>'$(b).c'sv`, `=1+1</text><script>`
		header         = "@a'; echo $HOME `b` <img>"
		model          = "# </pre><script>alert(1)</script> {{.}}\nx[t] ~ normal(0, 1)\nobserve y[t] ~ normal(x[t], 1)\n"
	)
	labels := []string{"=A:A<img>", "+b</svg><script>", `-c"&amp;`, "@d<!--"}
	var data strings.Builder
	rows := [][]string{{timeName, header}}
	for k, label := range labels {
		rows = append(rows, []string{label, fmt.Sprint(k)})
	}
	modeltest.OK(t, csv.NewWriter(&data).WriteAll(rows))
	t.Chdir(t.TempDir())
	flags := []string{"--column=y=" + header, "--time=" + timeName, "--particles=100"}
	texts := textsOf(t, reportOf(t, map[string]string{"<script>.mote": model, name: data.String()}, append([]string{"filter", "<script>.mote", name}, flags...)...))
	for _, want := range append(labels, name, timeName, "<script>.mote") {
		if !strings.Contains(texts[""], want) {
			t.Errorf("the page does not say %s", want)
		}
	}
	if texts["model"] != model {
		t.Errorf("the model is shown as %q", texts["model"])
	}

	words, err := exec.Command("sh", "-c", `mote() { printf '%s\n' "$@"; }; `+texts["command"]).Output()
	modeltest.OK(t, err)
	t.Chdir("run")
	if status := Main(strings.Split(strings.TrimSpace(string(words)), "\n"), nil, io.Discard, io.Discard); status != statusDone {
		t.Fatalf("status %d from\n%s", status, words)
	}
	tables, _ := filepath.Glob("[^i]*.csv") // all but the copy of the input
	for _, table := range tables {
		first, _ := os.ReadFile(table)
		if again, _ := os.ReadFile(filepath.Join("again", table)); !bytes.Equal(first, again) {
			t.Errorf("the page's command gives another %s", table)
		}
		if formula := regexp.MustCompile(`(?m)(^|,)"?([=@+]|-\D).*`).Find(first); formula != nil {
			t.Errorf("%s has the formula %s", table, formula)
		}
	}
}

func TestGroupNamesStayText(t *testing.T) {
	const model = "group g\nparam a[g] ~ normal(0, 1)\nx[t] ~ normal(a[g], 1)\nobserve y[t] ~ normal(x[t], 1)\n"
	const name = "=A:A</text><img>"
	t.Chdir(t.TempDir())
	data := "g,y\n" + name + ",1\n" + name + ",2\nb,3\nb,5\n"
	page := reportOf(t, map[string]string{"m": model, "d": data}, "fit", "m", "d", "--warmup=2", "--draws=10")
	if !strings.Contains(textsOf(t, page)[""], "\n"+name+"\n") {
		t.Error("the group is not named on the axis")
	}
	if states, _ := os.ReadFile("run/states.csv"); !bytes.Contains(states, []byte("\n'"+name)) {
		t.Errorf("the group is not text in\n%s", states)
	}
}

// Every section is at its limit, with values that jump about.
func TestTheLargestReportIsSmall(t *testing.T) {
	const steps = 900
	long := strings.Repeat("p", 190)
	model := fmt.Sprintf("#%s\nparam a ~ normal(0, 1)\nfor (k in 1:250) %s[k] = sin(1e3 * k * a)\nx[t] ~ normal(0, 1)\n", strings.Repeat(`"`, 1<<19), long) +
		"for (k in 1:9) z[t, k] = sin(k * t + x[t])\nobserve y[t, 1:5] ~ normal(x[t], 1)\n"
	data := "y1,y2,y3,y4,y5\n"
	for time := range steps {
		data += strings.Repeat(fmt.Sprintf("%.2f,", math.Sin(float64(time*time))), 4) + "1\n"
	}
	t.Chdir(t.TempDir())
	page := reportOf(t, map[string]string{"m": model, "d": data}, "fit", "m", "d", "--particles=2", "--warmup=2", "--draws=50")
	if len(page) > 2e6 {
		t.Errorf("the page has %d bytes", len(page))
	}
	text := textsOf(t, page)[""]
	for _, want := range []string{"Not converged", "Only 200 of the 251", "Only 18 of the 251", "Only 8 of the 10", "Only 4 of the 5", "Only the first", "cut short"} {
		if !strings.Contains(text, want) {
			t.Errorf("the page does not say %q", want)
		}
	}
	t.Log(len(page), "bytes")
}
