package cli

import (
	"bytes"
	"cmp"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
)

func TestPastALimitIsRefusedWithTheFigure(t *testing.T) {
	const (
		observed = "observe y[t] ~ poisson(exp(x[t]))\n"
		walk     = "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 1)\n" + observed
		unknown  = "param a ~ normal(0, 1)\n" + walk
		count    = `not a whole number from \d to 1000000000`
		memory   = `would need \d+ GB of memory, and may take [\d.]+ GB`
	)
	repeat := strings.Repeat
	t.Chdir(t.TempDir())
	for _, c := range []struct{ command, model, data, want string }{
		{model: repeat("#", 1<<20+1), want: "1048576"},
		{model: repeat("a", 201) + " = 1", want: "200"},
		{model: "a = " + repeat("(", 201) + "1" + repeat(")", 201), want: "200"},
		{model: "for (k in 1:100001) w[k] = 1", want: "100000"},
		{model: "param b[100000000] ~ normal(0, 1)", want: "1000000"},
		{model: "x[t] ~ normal(0, 1)\nobserve y[t] ~ normal(" + repeat("x[t] + ", 10_001) + "1, 1)", want: "10000"},
		{model: "x[t] ~ normal(x[t-401], 1)\n" + observed, want: "400"},

		{data: "y" + repeat(",a", 16_384) + "\n1\n", want: "16384"},
		{data: "y,a\n1," + repeat("a", 1<<20) + "\n", want: "1048576"},
		{data: repeat("title\n", 1001) + "y\n1\n", want: "1000"},
		{data: "t,y\n1,1\n2,1\n" + repeat("remark\n", 101), want: "100"},
		{command: "check m huge.csv", want: "1073741824"},

		{model: "step 0.000001\n" + walk, data: "t,y\n1,1\n100,1\n", want: "20000000"},

		{command: "simulate m --steps 1e12", want: count},
		{command: "simulate m --steps 1e9", want: "20000000"},
		{command: "simulate m --steps 5 --replicates 1e15", want: count},
		{command: "rules m --steps 1e9", want: "20000000"},
		{command: "rules m --steps 5 --particles 2,1e9", want: "100000000"},
		{command: "rules m --steps 1000 --particles 1e8", want: memory},
		{command: "filter m d --particles 1e11", want: count},
		{command: "filter m d --particles 1e9", want: "100000000"},
		{command: "filter m d --replicates 1e9", want: "100000000"},
		{command: "filter m d --ess 1e18", want: count},
		{command: "filter m d --ess-threshold NaN", want: "from 0 to 1"},
		{command: "filter m d --particles 1e8 --paths --out run", want: memory},
		{command: "smooth m d --chains 1e9", want: "65536"},
		{command: "smooth m d --draws NaN", want: count},
		{command: "smooth m d --warmup -1", want: count},
		{command: "smooth m d --particles 1e8", want: memory},
		{command: "fit m d --draws 1e12", model: unknown, want: count},
		{command: "fit m d --draws 1e9 --chains 4096", model: unknown, want: "1000000000 draws.*" + memory},
		{command: "fit m d --method pmmh --particles 1e8 --chains 4096", model: unknown, want: memory},
		{command: "fit m d --method smc2 --particles 1e8", model: unknown, want: memory},
		{command: "fit m d --init a=NaN", model: unknown, want: "not a finite number"},
	} {
		modeltest.OK(t, os.WriteFile("m", []byte(cmp.Or(c.model, walk)), 0o600))
		modeltest.OK(t, os.WriteFile("d", []byte(cmp.Or(c.data, "y\n"+repeat("1\n", 1000))), 0o600))
		modeltest.OK(t, os.WriteFile("huge.csv", nil, 0o600))
		modeltest.OK(t, os.Truncate("huge.csv", 1<<30+1)) // sparse
		var stdout, stderr bytes.Buffer
		status := Main(strings.Fields(cmp.Or(c.command, "check m d")), nil, &stdout, &stderr)
		first, _, _ := strings.Cut(regexp.MustCompile(`(?m)^progress: .*\n`).ReplaceAllString(stderr.String(), ""), "\n")
		if status != statusUsage || stdout.Len() > 0 || !regexp.MustCompile(`\b`+c.want+`\b`).MatchString(first) {
			t.Errorf("%s %.40q %.40q: status %d and %.300q, want %s", c.command, c.model, c.data, status, first, c.want)
		}
	}
}
