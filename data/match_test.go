package data

import (
	"strings"
	"testing"
	"time"
)

func timed(t *testing.T, times string, request Request) *Table {
	t.Helper()
	table, err := Read("f", content(withTimes("date", strings.Split(times, ";")...)), request)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestCovariatesAheadAreMatchedByPeriod(t *testing.T) {
	trading := strings.Join(weekdays("2024-01-01", 19, time.DateOnly), ";")
	for _, c := range []struct{ past, future, want, says string }{
		{"2023-09;2023-10", "2023-10-31;2023-11-30;2023-12-31", "2023-11-30 2023-12-31", ""},
		{"2023-09-30;2023-10-31", "2023-10;2023-11", "2023-11", ""},
		{"2023-04-01;2023-07-01", "2023-09-30;2023-12-31", "2023-12-31", ""},
		{"2021-01-01;2022-01-01", "2022-12-31;2023-12-31", "2023-12-31", ""},
		{"2024-W01;2024-W02", "2024-01-14;2024-01-21", "2024-01-21", ""},
		{"1/30/2023;1/31/2023", "2/1/2023;2/2/2023;2/3/2023", "2/1/2023 2/2/2023 2/3/2023", ""},
		{"2023-01-30;2023-01-31", "1/2/2023;2/2/2023", "1/2/2023 2/2/2023", ""},
		{"1990.000;1990.083;1990.167", "1990.17;1990.25;1990.33", "1990.25 1990.33", ""},
		{trading, "2024-01-19;2024-01-20;2024-01-21;2024-01-22;2024-01-24", "2024-01-22 2024-01-24", ""},
		{trading, "2024-02-26;2024-02-27", "error", "2024-02-26, too late"},
		{trading, "2024-01-22;2024-02-27", "error", "too late to be step 2"},
		{"0;1;2.5;4", "90", "error", "too late"},
		{"2023-09;2023-10", "2023-12-01", "error", "step 1 after 2023-10 is 2023-11"},
		{"2023-09;2023-10", "2023-11-01;2023-11-02", "error", "same period"},
		{"2023-08;2023-09", "2023Q4", "error", "cannot be matched"},
		{"2022;2023", "2024-12-31", "error", "cannot be matched"},
		{"2022;2023", "2022;2023", "error", "no time after 2023"},
	} {
		past := timed(t, c.past, wanting("y"))
		future := timed(t, c.future, with(func(r *Request) { r.Like = past }))
		rows, err := past.Ahead(future, 0)
		var labels []string
		for _, row := range rows {
			labels = append(labels, future.Labels[row])
		}
		fileCase{name: c.future, want: c.want, says: c.says}.check(t, strings.Join(labels, " "), "", err)
	}
}

func TestNoLabelAheadIsAGuess(t *testing.T) {
	const weeks, days = "2025 week 50;2025 week 51", "11-04-2020;12-04-2020"
	for _, c := range []struct {
		times string
		rows  int
		dates DateOrder
		weeks WeekCalendar
		want  string
	}{
		{times: weeks, rows: 1, want: "2025 week 52"},
		{times: weeks, rows: 2},
		{times: weeks, rows: 2, weeks: CDCWeeks, want: "2025 week 52;2025 week 53"},
		{times: weeks, rows: 2, weeks: ISOWeeks, want: "2025 week 52;2026 week 01"},
		{times: "2025-W51;2025-W52", rows: 1, want: "2026-W01"},
		{times: days, rows: 1},
		{times: days, rows: 1, dates: DayFirst, want: "13-04-2020"},
		{times: days, rows: 1, dates: MonthFirst, want: "01-04-2021"},
		{times: "2024-02-29;2024-03-28;2024-04-30", rows: 1},
	} {
		table := timed(t, c.times, wanting("y"))
		table.Settle(c.dates, c.weeks)
		if labels, _ := table.Later(c.rows); strings.Join(labels, ";") != c.want {
			t.Errorf("%+v gives %q", c, labels)
		}
	}
}
