package data

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// withTimes is a file with the given times, and y = 1, 2, ...
func withTimes(header string, times ...string) string {
	file := header + ",y"
	for i, label := range times {
		file += fmt.Sprintf("|%s,%d", label, i+1)
	}
	return file
}

// The third of each list of times is left out of the file, and must come back.
func TestAbsentRowsAreInsertedInStyle(t *testing.T) {
	for _, list := range []string{
		"year;1871;1872;1873;1874",
		"year;1950;1955;1960;1965",
		"time;1990.000;1990.083;1990.167;1990.250;1990.333",
		"time;0.25;0.5;0.75;1.0;1.25",
		"day;Day 8;Day 9;Day 10;Day 11",
		"month;2023-11;2023-12;2024-01;2024-02",
		"month;Nov-23;Dec-23;Jan-24;Feb-24",
		"month;November 2023;December 2023;January 2024;February 2024",
		"period;2023M11;2023M12;2024M01;2024M02",
		"date;202311;202312;202401;202402",
		"date;1990.09;1990.1;1990.11;1990.12;1991.01",
		"date;1990.2;1990.3;1990.4;1991.1",
		"quarter;2023 Q3;2023 Q4;2024 Q1;2024 Q2",
		"quarter;Q3 2023;Q4 2023;Q1 2024;Q2 2024",
		"week;2020-W51;2020-W52;2020-W53;2021-W01",
		"week;2014-W52;2015-W01;2015-W02;2015-W03",
		"week;201751;201752;201801;201802",
		"date;2023-12-31;2024-01-31;2024-02-29;2024-03-31",
		"date;2023-06-30;2023-09-30;2023-12-31;2024-03-31",
		"date;2022-07-01;2023-07-01;2024-07-01;2025-07-01",
		"date;2024-01-01;2024-01-08;2024-01-15;2024-01-22",
		"date;2024-01-01;2024-01-02;2024-01-03;2024-01-04",
		"date;2024-01-04;2024-01-05;2024-01-06;2024-01-07",
		"date;20240228;20240229;20240301;20240302",
		"date;30.03.2024;31.03.2024;01.04.2024;02.04.2024",
		"date;3/30/24;3/31/24;4/1/24;4/2/24",
		"date;Sat 30 Mar 2024;Sun 31 Mar 2024;Mon 01 Apr 2024;Tue 02 Apr 2024",
		"time;2024-03-31T00:00+01:00;2024-03-31T01:00+01:00;2024-03-31T02:00+01:00;2024-03-31T04:00+02:00",
		"time;1/31/2024 10:00 PM;1/31/2024 11:00 PM;2/1/2024 12:00 AM;2/1/2024 1:00 AM",
		"time;09:40:00;09:50:00;10:00:00;10:10:00",
	} {
		header, rest, _ := strings.Cut(list, ";")
		times := strings.Split(rest, ";")
		table, err := Read("f", content(withTimes(header, slices.Delete(slices.Clone(times), 2, 3)...)), wanting("y"))
		if err != nil {
			t.Errorf("%s: %v", list, err)
		} else if !slices.Equal(table.Labels, times) || !strings.Contains(show(table), times[2]+"=NaN "+times[3]+"=3") {
			t.Errorf("%s: got %s", list, show(table))
		}
	}
}

func TestTimes(t *testing.T) {
	checkFiles(t, wanting("y"), []fileCase{
		{"trading days with a holiday", withTimes("date", "2024-01-11", "2024-01-12", "2024-01-16"), "2024-01-11=1 2024-01-12=2 2024-01-16=3", "trading days"},
		{"last working day of the month", withTimes("date", "2024-02-29", "2024-03-28", "2024-04-30"), "2024-02-29=1 2024-03-28=2 2024-04-30=3", ""},
		{"opening hours", withTimes("t", "2024-01-01 09:00", "2024-01-01 10:00", "2024-01-02 09:00", "2024-01-02 10:00", "2024-01-03 09:00"),
			"2024-01-01 09:00=1 2024-01-01 10:00=2 2024-01-02 09:00=3 2024-01-02 10:00=4 2024-01-03 09:00=5", "skip nights"},
		{"uneven", withTimes("t", "0", "1", "3.5", "9"), "0=1 1=2 3.5=3 9=4", "unevenly"},
		{"serial dates", withTimes("date", "45297", "45298", "45300"), "2024-01-06=1 2024-01-07=2 2024-01-08=NaN 2024-01-09=3", "serial"},
		{"thousands in times", `t,y|999,1|"1,000",2|"1,001",3`, "999=1 1000=2 1001=3", ""},
		{"either order, same rows", withTimes("date", "01/02/2024", "01/03/2024", "01/04/2024"), "01/02/2024=1 01/03/2024=2 01/04/2024=3", ""},
		{"order in doubt", withTimes("date", "01/02/2024", "02/01/2024"), "error", "may be day/month/year or month/day/year"},
		{"gaps in doubt", withTimes("date", "01/11/2023", "01/12/2023", "01/02/2024"), "error", "may be"},
		{"year and month", "year,month,y|1990,11,1|1990,12,2|1991,2,3", "1990-11=1 1990-12=2 1991-01=NaN 1991-02=3", ""},
		{"year and month name", "Year,Month,y|1990,Dec,1|1991,Jan,2", "1990-Dec=1 1991-Jan=2", ""},
		{"year and epidemiological week", "year,week,y|2014,52,1|2014,53,2|2015,1,3", "2014 week 52=1 2014 week 53=2 2015 week 01=3", "epidemiological"},
		{"date and time", "date,time,y|2024-01-01,23:00,1|2024-01-02,00:00,2", "2024-01-01 23:00=1 2024-01-02 00:00=2", ""},
		{"coarse column first", "year,t,y|1990,1,1|1990,2,2", "1=1 2=2", ""},
		{"names", withTimes("month", "Jan", "Feb"), "Jan=1 Feb=2", "order given"},
		{"id with gaps", withTimes("id", "1", "2", "5"), "1=1 2=2 5=3", ""},
		{"falling id", withTimes("id", "3", "2", "1"), "1 2 3", ""},
		{"covariate", withTimes("dose", "1", "3", "2"), "1 2 3", ""},
		{"row names with gaps", withTimes(`""`, "1", "2", "5"), "error", "skip unevenly"},
		{"row names of every other row", withTimes(`""`, "1", "3", "5"), "1 2 3", ""},
		{"dates as row names", withTimes("", "2024-02", "2024-01"), "2024-01=2 2024-02=1", "reversed"},
		{"years under another name", withTimes("rok", "1872", "1871"), "1871=2 1872=1", "reversed"},
		{"repeat", withTimes("year", "1871", "1872", "1872"), "error", `f.csv:4: column "year": "1872" repeats the time on line 3`},
		{"repeat behind an index", ",date,y|0,2024-01-01,1|1,2024-01-01,2", "error", "repeats"},
		{"shuffled", withTimes("year", "1871", "1873", "1872", "1874"), "error", `f.csv:4: column "year": "1872" is out of order`},
		{"slip in a year", withTimes("year", "1871", "1872", "2873"), "error", `1000 rows would be absent before "2873"`},
		{"no year", withTimes("date", "05-Jan", "06-Jan"), "error", `"05-Jan" is not a time`},
		{"sorted as text", withTimes("date", "01/01/20", "01/02/20", "02/01/20", "02/02/20", "13/01/20"), "error", "out of order"},
		{"sorted as text, or year first", withTimes("date", "12/01/20", "12/02/20", "13/01/20", "13/02/20"), "error", "may be"},
		{"no such day", withTimes("date", "2023-02-28", "2023-02-29"), "error", "f.csv:3"},
		{"clocks go back", withTimes("t", "2024-10-27 01:00", "2024-10-27 02:00", "2024-10-27 02:00"), "error", "clocks went back"},
		{"clocks go forward", withTimes("t", "2024-03-31 00:00", "2024-03-31 01:00", "2024-03-31 03:00"), "error", "clocks went forward"},
	})
}

func TestTimesAsRequested(t *testing.T) {
	checkFiles(t, wanting("y", "year"), []fileCase{{"time is a covariate", "year,y|1871,1|1872,2|1874,3", "1871=1/1871 1872=2/1872 1873=NaN/1873 1874=3/1874", ""}})
	checkFiles(t, wanting("time"), []fileCase{{"time is the observation", "time|9|8|6", "9 8 6", ""}})
	request := wanting("y")
	request.Time = NoTime
	checkFiles(t, request, []fileCase{{"none", withTimes("year", "3", "3", "1"), "1 2 3", ""}})
	request.Time = "depth"
	checkFiles(t, request, []fileCase{{"named", withTimes("depth", "4", "2", "1"), "1=3 2=2 3=NaN 4=1", "reversed"}})
	request.Time, request.Static = "", true
	checkFiles(t, request, []fileCase{
		{"static with repeats", withTimes("year", "3", "3", "1"), "1 2 3", ""},
		{"static with gaps", withTimes("year", "1", "2", "4"), "1=1 2=2 4=3", ""},
	})
}

func TestUneven(t *testing.T) {
	request := wanting("y")
	request.Uneven = true
	table, err := Read("f", content(withTimes("date", "1970-01-05 12:00", "1970-01-03", "1970-01-02")), request)
	if err != nil || !slices.Equal(table.Times, []float64{1, 2, 4.5}) {
		t.Errorf("got %+v, %v", table, err)
	}
	checkFiles(t, request, []fileCase{
		{"no times", withTimes("id", "1", "2"), "error", "--time"},
		{"distances in doubt", withTimes("date", "01/02/2024", "01/03/2024"), "error", "may be"},
	})
}

func TestPanel(t *testing.T) {
	request := wanting("y")
	request.Group = "site"
	table, err := Read("f", content("Site,year,y|b,2001,1|a,2003,2|b,2002,3|a,2002,4|c,1990,5|b,2004,6"), request)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := show(table), "2001=1 2002=3 2003=NaN 2004=6 2002=4 2003=2 1990=5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if want := []Group{{"b", 0, 4}, {"a", 4, 6}, {"c", 6, 7}}; !slices.Equal(table.Groups, want) || table.Place(4, 0) != `f:5: column "y"` {
		t.Errorf("got groups %v, and row 4 at %s", table.Groups, table.Place(4, 0))
	}
	checkFiles(t, request, []fileCase{
		{"no times", "site,y|a,1|b,2|a,3", "1 3 2", ""},
		{"repeat", "site,t,y|a,1,1|b,1,2|a,1,3", "error", "f.csv:4"},
		{"two spellings", "site,y|Oslo,1|oslo,2", "error", `f.csv:3: column "site": "Oslo" and "oslo" may be one series`},
		{"two series, named alike", "site,t,y|a,1,1|A,1,2", "1=1 1=2", ""},
		{"numbered series", "site,y|1.1,1|11,2", "1 2", ""},
		{"names in Windows-1251", "site,y|\xcc\xe8\xf0,1|\xd3\xf4\xe0,2", "error", "not in UTF-8"},
		{"a name in Latin-1", "site,y|Z\xfcrich,1|Bern,2", "1 2", ""},
		{"one name in three forms", "site,y|Br\u00e9,1|b,2|Bre\u0301,3|Br\u00e9\x00,4", "1 3 4 2", ""},
		{"full-width letters", "site,y|Oslo,1|Ｏｓｌｏ,2", "error", "may be one series"},
		{"unnamed series", "site,t,y|a,1,1|,2,2", "error", "name its series"},
	})
}

// Five rows a week stay consecutive, even where days are only numbered.
func TestNumberedTradingDays(t *testing.T) {
	var days []string
	for day := range 40 {
		if day%7 < 5 && day != 9 {
			days = append(days, fmt.Sprint(2460000+day))
		}
	}
	if table, err := Read("f", content(withTimes("Jul.Day", days...)), wanting("y")); err != nil || table.Steps != len(days) {
		t.Errorf("got %+v, %v", table, err)
	}
}

// Whatever the step, layout and direction, dropping rows loses only their values.
func TestDroppedRowsComeBack(t *testing.T) {
	type step struct{ months, days int }
	check := func(t *rapid.T) {
		by := rapid.SampledFrom([]step{{0, 1}, {0, 7}, {0, 28}, {1, 0}, {3, 0}, {12, 0}}).Draw(t, "step")
		layout := rapid.SampledFrom([]string{"2006-01-02", "02/01/2006", "01/02/2006", "02 Jan 2006", "20060102"}).Draw(t, "layout")
		start := time.Date(rapid.IntRange(1900, 2020).Draw(t, "year"), time.Month(rapid.IntRange(1, 12).Draw(t, "month")), rapid.IntRange(13, 28).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
		dropped := rapid.SliceOfN(rapid.IntRange(1, 38), 0, 3).Draw(t, "dropped")
		var rows, want []string
		for i := range 40 {
			label := start.AddDate(0, i*by.months, i*by.days).Format(layout)
			if slices.Contains(dropped, i) {
				want = append(want, label+"=NaN")
			} else {
				rows, want = append(rows, fmt.Sprint(label, ",", i)), append(want, fmt.Sprint(label, "=", i))
			}
		}
		if rapid.Bool().Draw(t, "reversed") {
			slices.Reverse(rows)
		}
		if got, _, err := readShown("f", content("date,y|"+strings.Join(rows, "|")), wanting("y")); got != strings.Join(want, " ") {
			t.Fatalf("got %s, %v", got, err)
		}
	}
	seeded(t, check)
}
