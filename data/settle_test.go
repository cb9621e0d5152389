package data

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

// weekdays lists the working days among some days from a date, as the layout writes them.
func weekdays(from string, days int, layout string) (labels []string) {
	start, _ := time.Parse(time.DateOnly, from)
	for day := range days {
		if date := start.AddDate(0, 0, day); date.Weekday()%6 != 0 {
			labels = append(labels, date.Format(layout))
		}
	}
	return labels
}

func with(edit func(*Request)) Request {
	request := wanting("y")
	edit(&request)
	return request
}

// checkBoth reads each case as a file and as a stream.
func checkBoth(t *testing.T, request Request, cases []fileCase) {
	t.Helper()
	checkFiles(t, request, cases)
	for _, c := range cases {
		got, said, err := streamShown(bytes.NewReader(content(c.file)), request)
		c.name += ", streamed"
		c.check(t, got, said, err)
	}
}

func TestDatesAreBeyondDoubtForAModelThatReadsThem(t *testing.T) {
	checkBoth(t, with(func(r *Request) { r.Dated = true }), []fileCase{
		{"January or February", withTimes("date", "01/02/2023", "01/02/2024"), "error", "--dates"},
		{"from Sunday or Monday", withTimes("week", "202401", "202402"), "error", "--weeks"},
		{"ISO's own notation", withTimes("week", "2024-W01", "2024-W02"), "2024-W01=1 2024-W02=2", ""},
		{"no day", withTimes("time", "14:30", "14:31"), "error", "not a whole date"},
	})
}

func TestAColumnThatHoldsTimesIsTheTime(t *testing.T) {
	checkBoth(t, wanting("y"), []fileCase{
		{"beside a constant date", "geo,updated,TIME_PERIOD,y|AT,17/09/26,2015,1|AT,17/09/26,2016,2|AT,17/09/26,2018,3", "2015=1 2016=2 2017=NaN 2018=3", ""},
		{"two series", "geo,TIME_PERIOD,y|AT,2024-01,1|AT,2024-02,2|DE,2024-01,3", "error", "--where"},
		{"two series by year", "y,geo,rok|1,AT,2001|2,AT,2002|3,AT,2003|4,DE,2001", "error", "--where"},
		{"two series, interleaved", "geo,y,ds|AT,1,2024-01|DE,2,2024-01|AT,3,2024-02|DE,4,2024-02", "error", "repeats"},
		{"header of three rows", "Price,y,Volume|Ticker,AAPL,AAPL|Date,,|2024-01-02,1,3|2024-01-03,2,4", "2024-01-02=1 2024-01-03=2", "line 3"},
		{"yyyy and mm", "yyyy mm y|2000 1 1|2000 2 2", "2000-01=1 2000-02=2", ""},
	})
	checkFiles(t, wanting("y"), []fileCase{
		{"the column that tells series apart", "unit,geo,year,y|PC,AT,2001,1|PC,DE,2001,2", "error", "--where geo=AT"},
		{"years, newest first", "y,survey_year|3,2020|2,2019|1,2018", "2018=1 2019=2 2020=3", "reversed"},
		{"years under any header", "y,rok|3,2020|2,2019|1,2018", "2018=1 2019=2 2020=3", "reversed"},
		{"years as row names", withTimes(`""`, "2020", "2019", "2018"), "2018=3 2019=2 2020=1", "reversed"},
		{"packed dates", withTimes("ds", "20240202", "20240201", "20240131"), "20240131=3 20240201=2 20240202=1", "reversed"},
		{"Unix times", "y,ts|1,1700000000|2,1700000060|3,1700000120|4,1700000240", "1700000000=1 1700000060=2 1700000120=3 1700000180=NaN 1700000240=4", ""},
		{"numbers named as a time", "y,study_day|1,1|2,2|3,3|4,5", "1=1 2=2 3=3 4=NaN 5=4", ""},
		{"a countdown", "y,days_left|1,9|2,8|3,7|4,6|5,5|6,4", "error", "--time days_left"},
		{"a measurement among the years", "y,weight|1,2100|2,1720|3,1655", "1 2 3", ""},
		{"a measurement named like a time", "y,response_time|1,0.31|2,2.5|3,0.4|4,1.1", "1 2 3 4", ""},
		{"a constant date", "y,downloaded|1,2024-01-01|2,2024-01-01", "1 2", ""},
		{"a slip among dates", "y,ds|1,2024-01-01|2,2024-01-0x|3,2024-01-03", "error", "--skip 3"},
		{"the first date is lost", "y,ds|1,|2,2024-01-02|3,2024-01-01", "error", "time is missing"},
		{"wide", "Title|Country,Code,2000,2001,2002|Aland,ALD,1,2,3", "error", "f.csv:2: the table is wide"},
		{"transposed", "month,2024-01,2024-02,2024-03|y,1,2,3", "error", "wide"},
	})
	checkFiles(t, with(func(r *Request) { r.FirstRelease = true }), []fileCase{
		{"years then", "y,survey_year|3,2020|-999,2019|1,2017", "3 -999 1", ""},
		{"two series then", "geo,TIME_PERIOD,y|AT,2024-01,1|AT,2024-02,2|DE,2024-01,3", "1 2 3", ""},
		{"three rows then", "Price,y,Volume|Ticker,AAPL,AAPL|Date,,|2024-01-02,1,3|2024-01-03,2,4", "NaN 1 2", ""},
		{"a gap then", withTimes("t", "0", "1", "3.5", "90"), "0=1 1=2 3.5=3 90=4", ""},
		{"weeks then", withTimes("week", "2015-W51", "2015-W52", "2016-W01"), "2015-W51=1 2015-W52=2 2015-W53=NaN 2016-W01=3", ""},
	})
}

func TestCodesForMissing(t *testing.T) {
	checkBoth(t, wanting("y"), []fileCase{
		{"-999", "y|4|5|-999", "error", `f.csv:4: column "y": -999 looks like a code`},
		{"first", "y|-99.99|-1|2", "error", "--missing=-99.99"},
		{"9999", "y|400|1500|9999", "error", "--missing=9999"},
		{"the only negative", "y|0|3000|-99", "error", "--missing=-99"},
		{"a fill value", "y|1|2|9.96921e36", "error", "--missing=9.96921e+36"},
		{"among its like", "y|1010|999.9|1003|999", "1010 999.9 1003 999", ""},
		{"text", "t,y|1,---|2,3", "error", "--missing=---"},
	})
	checkFiles(t, wanting("y"), []fileCase{{"99", "y|1|2|99", "error", "--missing=99"}})
	checkBoth(t, with(func(r *Request) { r.Missing = []string{"-999", "---", "2"} }), []fileCase{
		{"declared", "t,y|1,---|2,-999.0|3,2|4,5", "1=NaN 2=NaN 3=NaN 4=5", ""},
		{"in one column", "y|---|1|---", "NaN 1 NaN", ""},
		{"another", "y|1|3|9999", "error", "--missing=9999"},
	})
	checkBoth(t, with(func(r *Request) { r.Missing = []string{"none"} }), []fileCase{{"none", "y|1|-999", "1 -999", ""}})
}

func TestRowsThatAreLeftOut(t *testing.T) {
	const formats = "t,y|5s,14n|1,1|2,2|x,x|x,x|3,3"
	checkBoth(t, wanting("y"), []fileCase{{"a row of formats", formats, "error", "--skip 2"}})
	checkBoth(t, with(func(r *Request) { r.Skip = []Lines{{2, 2}, {5, 6}} }), []fileCase{{"skipped", formats, "1=1 2=2 3=3", ""}})
	checkBoth(t, with(func(r *Request) { r.Where = map[string][]string{"geo": {"Total", "DE"}, "age": {"1"}} }), []fileCase{
		{"kept", "geo,age,t,y|AT,1,1,x|DE,1.0,1,1|DE,2,1,9|Total,1,2,2|AT,1,2,-999", "1=1 2=2", ""},
		{"far down", "geo,age,y|" + strings.Repeat("AT,1,9|", 2*maxTitleLines) + "DE,1,1", "1", ""},
		{"with row names", `"geo" "age" "y"|"1" "AT" 1 9|"2" "DE" 1 1`, "1", ""},
		{"cells that slipped", "name,geo,age,y|a,DE,1,1|b,c,DE,1,2", "error", "has 5 cells"},
		{"none", "geo,age,y|de,1,1", "error", `"age=1 geo=de"`},
		{"no such column", "age,y|1,1", "error", `no column "geo"`},
	})
}

func TestATimeInSeveralColumns(t *testing.T) {
	for columns, c := range map[string]fileCase{
		"A,B,C":     {file: "A,B,C,y|2000,2,28,1|2000,2,29,2|2000,3,1,3", want: "2000-02-28=1 2000-02-29=2 2000-03-01=3"},
		"Y,M,D,H,I": {file: "Y,M,D,H,I,y|2000,1,1,23,30,1|2000,1,2,0,0,2", want: "2000-01-01 23:30=1 2000-01-02 00:00=2"},
		"date,H":    {file: "date,H,y|2000-01-01,24,1|2000-01-02,1,2", want: "2000-01-01 24:00=1 2000-01-02 01:00=2"},
		"Y,DOY":     {file: "Y,DOY,y|2000,366,1|2001,1,2", want: "2000-12-31=1 2001-01-01=2"},
		"Y,Wk":      {file: "Y,Wk,y|2000,52,1|2001,1,2", want: "2000 week 52=1 2001 week 01=2"},
		"Y,Season":  {file: "Y,Season,y|2000,3,1|2000,4,2|2001,1,3", want: "2000-03=1 2000-04=2 2001-01=3"},
		"Y,Half":    {file: "Y,Half,y|2000,1,1|2000,2,2|2001,1,3", want: "error", says: "months or quarters"},
		"when, UTC": {file: `"when, UTC",y|1,1|2,2`, want: "1=1 2=2"},
	} {
		c.name = columns
		checkBoth(t, with(func(r *Request) { r.Time = columns }), []fileCase{c})
	}
}

func TestCalendars(t *testing.T) {
	const gapInBoth, inDoubt = "year,week,y|2015,49,1|2015,50,2|2015,51,3|2016,1,4", "date,y|01/02/2024,1|02/01/2024,2"
	checkBoth(t, wanting("y"), []fileCase{
		{"CDC", "year,week,y|2015,51,1|2015,52,2|2016,1,3", "2015 week 51=1 2015 week 52=2 2016 week 01=3", ""},
		{"CDC in ISO's notation", withTimes("week", "2015-W51", "2015-W52", "2016-W01"), "2015-W51=1 2015-W52=2 2016-W01=3", ""},
		{"ISO", "year,week,y|2025,51,1|2025,52,2|2026,1,3", "2025 week 51=1 2025 week 52=2 2026 week 01=3", ""},
		{"a gap in both", gapInBoth, "error", "--weeks"},
	})
	checkFiles(t, wanting("y"), []fileCase{{"order", inDoubt, "error", "--dates"}})
	checkBoth(t, with(func(r *Request) { r.Weeks, r.Dates = CDCWeeks, MonthFirst }), []fileCase{
		{"weeks", gapInBoth, "2015 week 49=1 2015 week 50=2 2015 week 51=3 2015 week 52=NaN 2016 week 01=4", ""},
		{"dates", inDoubt, "01/02/2024=1 02/01/2024=2", ""},
		{"not so", "date,y|01/02/2024,1|13/02/2024,2", "error", "as month/day/year"},
	})
}

func TestGaps(t *testing.T) {
	const east = "2006-01-02 00:00:00+01:00"
	hole := withTimes("date", append(weekdays("2024-01-01", 54, time.DateOnly), weekdays("2024-03-04", 5, time.DateOnly)...)...)
	far := withTimes("t", "0", "1", "4.5", "7", "90")
	checkBoth(t, wanting("y"), []fileCase{
		{"a week of trading days", hole, "error", "--gaps fill"},
		{"uneven", far, "error", "--time none"},
	})
	for _, c := range []struct {
		file  string
		gaps  Gaps
		steps int
		has   string
	}{
		{hole, FillGaps, 50, "2024-02-23=40 2024-02-26=NaN 2024-02-27=NaN 2024-02-28=NaN 2024-02-29=NaN 2024-03-01=NaN 2024-03-04=41"},
		{hole, IgnoreGaps, 45, "2024-02-23=40 2024-03-04=41"},
		{far, IgnoreGaps, 5, "7=4 90=5"},
		{withTimes("year", "1871", "1872", "2073"), FillGaps, 203, "2072=NaN 2073=3"},
		{withTimes("date", weekdays("2024-01-08", 19, east)...), "", 15, "12 00:00:00+01:00=5 2024-01-15"},
	} {
		request := with(func(r *Request) { r.Gaps = c.gaps })
		read, _, err := readShown("f", content(c.file), request)
		streamed, _, streamErr := streamShown(bytes.NewReader(content(c.file)), request)
		if strings.Count(read, "=") != c.steps || !strings.Contains(read, c.has) || streamed != read {
			t.Errorf("--gaps %s gives %s, %v\nand streamed %s, %v\nwant %d rows with %s", c.gaps, read, err, streamed, streamErr, c.steps, c.has)
		}
	}
}

func TestAnErrorHasItsPlace(t *testing.T) {
	for file, want := range map[string]string{"t,y|1,1|2,x": "3 2 y", "t,y|1,1|1,2": "3 1 t", "t,u|1,1": "1 0 ", "": "0 0 "} {
		_, err := Read("f", content(file), wanting("y"))
		if e, ok := errors.AsType[*Error](err); !ok || fmt.Sprint(e.Line, e.Column, " ", e.Header) != want {
			t.Errorf("%q gives %#v, want an Error at %s", file, err, want)
		}
	}
}
