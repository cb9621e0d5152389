package table

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mote/mote/data"
)

// seeded checks a property on the same cases every time.
func seeded(t *testing.T, property func(*rapid.T)) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}

func TestWriter(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out)
	w.Header("x[1]", `a,"b"`, "=1+1", " @x", "-2+3", "-2.5", "+cmd", "")
	for _, x := range []float64{0.1, -1200000, 1e-7, math.NaN(), math.Inf(1), math.Inf(-1)} {
		w.Float(x)
	}
	w.Int(-3)
	w.EndRow()
	const want = `x[1],"a,""b""",'=1+1,' @x,'-2+3,-2.5,'+cmd,` + "\n0.1,-1200000,1e-07,NA,Inf,-Inf,-3\n"
	if err := w.Flush(); err != nil || out.String() != want {
		t.Errorf("got %s, %v", &out, err)
	}
}

func TestWrittenNumbersReadBackExactly(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64(), 1, 20).Draw(t, "values")
		var out bytes.Buffer
		w := NewWriter(&out)
		w.Header("t", "y")
		for i, x := range values {
			w.Int(i)
			w.Float(x)
			w.EndRow()
		}
		w.Flush()
		table, err := data.Read("f", out.Bytes(), data.Request{Columns: data.Columns("y"), Missing: []string{data.NoCodes}})
		if err != nil {
			t.Fatal(err)
		}
		for i, x := range values {
			if table.Columns[0][i] != x {
				t.Fatalf("%v came back as %v", x, table.Columns[0][i])
			}
		}
	})
}

func TestWriterKeepsItsError(t *testing.T) {
	r, closed := io.Pipe()
	r.Close()
	w := NewWriter(closed)
	w.Header("y")
	if !errors.Is(w.Flush(), io.ErrClosedPipe) || !errors.Is(w.EndRow(), io.ErrClosedPipe) {
		t.Error("the error was lost")
	}
}

func TestWritingARowAllocatesNothing(t *testing.T) {
	w := NewWriter(io.Discard)
	if n := testing.AllocsPerRun(10_000, func() { w.Text("2024-01-31"); w.Text("-1.5"); w.Float(math.Pi); w.EndRow() }); n != 0 {
		t.Errorf("%v allocations a row", n)
	}
}
