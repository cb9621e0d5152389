package data

import (
	"strings"
	"testing"
)

func TestLaterContinuesRegularTimes(t *testing.T) {
	for times, want := range map[string]string{
		"1968 1969 1970":                              "1971 1972",
		"1990.25 1990.50 1990.75":                     "1991.00 1991.25",
		"2023-10-31 2023-11-30 2023-12-31":            "2024-01-31 2024-02-29",
		"2023-09 2023-10 2023-12":                     "2024-01 2024-02",
		"2023Q2 2023Q3 2023Q4":                        "2024Q1 2024Q2",
		"2024-02-12 2024-02-19 2024-02-26":            "2024-03-04 2024-03-11",
		"2024-01-04 2024-01-05 2024-01-08 2024-01-09": "",
		"1 2.5 7.2 7.9":                               "",
		"1970":                                        "",
	} {
		table, err := Read("data.csv", []byte("time,y\n"+strings.ReplaceAll(times, " ", ",1\n")+",1\n"), Request{Columns: []Column{{Name: "y"}}})
		if err != nil {
			t.Fatal(err)
		}
		if labels, _ := table.Later(2); strings.Join(labels, " ") != want {
			t.Errorf("after %s come %q, want %q", times, labels, want)
		}
	}
}
