package report

import (
	"strings"
	"testing"
	"time"
)

func TestTicksFallOnRoundDates(t *testing.T) {
	for _, c := range []struct {
		first               string
		steps, months, days int
		each                time.Duration
		firstPlace          int
		want                string
	}{
		{"1969-03-01 00:00:00", 190, 1, 0, 0, 10, "1970, 1975, 1980"},
		{"2024-01-17 00:00:00", 120, 0, 1, 0, 15, "Feb 2024, Mar 2024, Apr 2024, May 2024"},
		{"2024-01-01 00:00:00", 20, 0, 1, 0, 0, "2024-01-01, 2024-01-08, 2024-01-15"},
		{"2024-02-28 21:00:00", 18, 0, 0, time.Hour, 3, "29 Feb 00:00, 29 Feb 06:00, 29 Feb 12:00"},
	} {
		first, _ := time.Parse(time.DateTime, c.first)
		var days []float64
		for k := range c.steps {
			days = append(days, float64(first.AddDate(0, k*c.months, k*c.days).Add(time.Duration(k)*c.each).Unix())/secondsPerDay)
		}
		places, names := dateTicks(days, 400)
		if got := strings.Join(names, ", "); got != c.want || places[0] != c.firstPlace {
			t.Errorf("from %s the ticks are %s at %v, want %s from %d", c.first, got, places, c.want, c.firstPlace)
		}
	}
}
