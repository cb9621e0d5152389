package source

import (
	"strings"
	"testing"
)

func TestErrorPointsAtThePlace(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"a = 1\r\nb = ?\r\n", "m:2:5: bad\n    b = ?\n        ^\nhint"},
		{ByteOrderMark + "a ?", "m:1:3: bad\n    a ?\n      ^\nhint"},
		{"\tσ = 水e\u0301 ?", "m:1:10: bad\n    \tσ = 水e\u0301 ?\n    \t        ^\nhint"},
		{"?\x1b[2J", "m:1:1: bad\n    ?\uFFFD[2J\n    ^\nhint"},
	} {
		at := strings.Index(c.text, "?")
		if got := Errorf(Span{&File{"m", c.text}, at, at + 1}, "bad").WithHint("hint").Error(); got != c.want {
			t.Errorf("%q gave\n%s\nwant\n%s", c.text, got, c.want)
		}
	}
}

func TestErrorShortensALongLine(t *testing.T) {
	side := strings.Repeat("a", 5000)
	lines := strings.Split(Errorf(Span{&File{"m", side + "?" + side}, 5000, 5001}, "bad").Error(), "\n")
	if len(lines[1]) > 300 || strings.Index(lines[1], "?") != strings.Index(lines[2], "^") {
		t.Errorf("got\n%s\n%s", lines[1], lines[2])
	}
}

func TestNearest(t *testing.T) {
	candidates := []string{"mu", "sigma", "normal", "lognormal", "x", "phi"}
	for name, want := range map[string]string{
		"sigam": "sigma", "Normal": "normal", "log_normal": "lognormal", "X": "x", "nu": "mu",
		"y": "", "rho": "", "weibull": "",
	} {
		if got := Nearest(name, candidates); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}
