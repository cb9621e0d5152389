package arguments

import (
	"fmt"
	"strings"
	"testing"
)

type shared struct {
	Seed   *uint64 `placeholder:"N" group:"Run" help:"The seed."`
	Secret bool    `hidden:""`
}

type program struct {
	Fit struct {
		Model string `arg:"" help:"The model."`
		Data  string `arg:"" optional:"" help:"The data."`
		shared
		Method   string    `enum:"${methods}" default:"auto" placeholder:"NAME" group:"Method" help:"One of ${enum}."`
		Set      []string  `sep:"none" placeholder:"X" group:"Method" help:"Repeatable."`
		Sizes    []float64 `placeholder:"N" group:"Method" help:"Several."`
		NoReport bool      `group:"Run" help:"None."`
	} `cmd:"" help:"Fit it."`
	Merge struct {
		Runs []string `arg:"" name:"run"`
		Out  string   `required:"" placeholder:"DIR"`
	} `cmd:""`
}

func parse(line string) (*program, *Line, error) {
	p := new(program)
	l, err := Parse(p, strings.Fields(line), map[string]string{"methods": "auto,exact"})
	return p, l, err
}

func TestFlagsAndArgumentsMayComeInAnyOrder(t *testing.T) {
	p, l, err := parse("fit --set a=1,2 - --sizes=1,-2 --no-report --seed 7 --set --x --sizes 3 --secret=no -- --data")
	if err != nil {
		t.Fatal(err)
	}
	f := p.Fit
	got := fmt.Sprintln(f.Model, f.Data, *f.Seed, f.Secret, f.Method, f.Set, f.Sizes, f.NoReport, shown(l.Given))
	if want := "- --data 7 false auto [a=1,2 --x] [1 -2 3] true [--set=X --sizes=N,... --no-report --seed=N --secret]\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	if p, _, err := parse("merge a --out=o b"); err != nil || fmt.Sprint(p.Merge) != "{[a b] o}" {
		t.Errorf("got %v and %v", p.Merge, err)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"--":                    "expected a command",
		"fot":                   `unexpected argument fot, did you mean "fit"?`,
		"fit":                   `expected "<model> [<data>]"`,
		"fit m d e":             "unexpected argument e",
		"fit m --sede 1":        `unknown flag --sede, did you mean "--seed"?`,
		"fit m -seed 1":         `unknown flag -seed, did you mean "--seed"?`,
		"fit m --out o":         "unknown flag --out",
		"fit m --seed":          "--seed needs a value",
		"fit m --seed -1":       `--seed: "-1" is not a whole number from 0 to 2^64 - 1`,
		"fit m --sizes 1,x":     `--sizes: "x" is not a number`,
		"fit m --no-report=may": `--no-report: "may" is not true or false`,
		"fit m --method best":   `--method must be one of auto,exact but got "best"`,
		"merge a":               "missing flags: --out=DIR",
		"merge -h":              ErrHelp.Error(),
		"fit --version":         ErrVersion.Error(),
	} {
		if _, _, err := parse(line); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestHelp(t *testing.T) {
	_, l, _ := parse("fit --help")
	var help strings.Builder
	l.WriteHelp(&help, "mote", "")
	for _, want := range []string{
		"Usage: mote fit <model> [<data>] [flags]\n\nFit it.\n",
		"\nRun\n  --seed=N       The seed.\n  --no-report    None.\n\nMethod\n", "One of auto,exact.",
	} {
		if !strings.Contains(help.String(), want) || strings.Contains(help.String(), "secret") {
			t.Errorf("want %q in\n%s", want, &help)
		}
	}
}
