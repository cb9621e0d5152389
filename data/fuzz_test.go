package data

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"
)

// FuzzRead holds that any input gives a well-formed table or an error that names the file.
func FuzzRead(f *testing.F) {
	for i, seed := range []string{
		"year,y|1871,1|1872,2|1874,NA|Total,3", "Title|date;Y;g|31.01.2024;1.234,5;a|29.02.2024;2;a|30.04.2024;3;a",
		`"y"|"1" 5|"2" 7`, "y|1||3", "g,year,week,y|a,2014,52,1|a,2014,53,2|a,2015,2,3|b,2015,2,3", "# t y|1 2|2 3|4 5",
		"t\ty\tg|2024-03-31T00:00:00.5+01:00\t1\ta|2024-03-31T01:00:00.5+01:00\t1\ta|2024-03-31T03:00:00.5+01:00\t1\ta",
		"date,y|202311,1|202312,2|202402,\"3|\"", "y,g|,|1,a|,|2,b", "date,time,y|1/2/24,1:00 PM,1|1/2/24,2:00 PM,1|1/2/24,4:00 PM,1",
	} {
		f.Add(content(seed), uint8(0))
		f.Add(content(seed), uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, options uint8) {
		request := wanting([]string{"y", "t"}[:(1+options>>3)%3]...)
		request.Uneven, request.Static = options&1 != 0, options&2 != 0
		if _, _, err := streamShown(bytes.NewReader(data), request); err != nil && !strings.HasPrefix(err.Error(), "f.csv") {
			t.Fatal(err)
		}
		if options&4 != 0 {
			request.Group = "g"
		}
		if table, err := Read("f.csv", data, request); err == nil {
			checkWellFormed(t, table, request)
		} else if !strings.HasPrefix(err.Error(), "f.csv") {
			t.Fatal(err)
		}
	})
}

func checkWellFormed(t *testing.T, table *Table, request Request) {
	if table.Steps == 0 || table.Labels != nil && len(table.Labels) != table.Steps || request.Uneven && len(table.Times) != table.Steps {
		t.Fatalf("malformed: %+v", table)
	}
	for c, values := range table.Columns {
		if len(values) != table.Steps || slices.ContainsFunc(values, func(x float64) bool { return math.IsInf(x, 0) }) || table.Place(table.Steps-1, c) == "" {
			t.Fatalf("malformed column: %+v", table)
		}
	}
	for _, s := range table.series() {
		if table.Times != nil && !request.Static && !slices.IsSorted(table.Times[s.From:s.To]) {
			t.Fatalf("times out of order: %+v", table)
		}
	}
}
