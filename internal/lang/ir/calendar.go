package ir

import (
	"math"
	"time"
)

// Dates are days since 1970.
const (
	secondsPerDay = 86400
	daysPerMonth  = 365.2425 / 12
	mostDays      = 1e9
)

// dateOf is right to the millisecond.
func dateOf(days float64) time.Time {
	return time.Unix(int64(math.Floor(days*secondsPerDay+1e-3)), 0).UTC()
}

// ofDate returns the Month, Weekday or Yearday of a date.
func (o Origin) ofDate(days float64) float64 {
	if math.Abs(days) > mostDays {
		return math.NaN()
	}
	date := dateOf(days)
	switch o {
	case Month:
		return float64(date.Month())
	case Weekday:
		return float64((date.Weekday()+6)%7 + 1)
	}
	return float64(date.YearDay())
}

// addMonths keeps the day of the month as far as it can, and takes a month's end to a month's end.
func addMonths(days float64, months int) float64 {
	date := dateOf(days)
	end := date.AddDate(0, months+1, 1-date.Day()).AddDate(0, 0, -1)
	if date.AddDate(0, 0, 1).Day() == 1 {
		return float64(end.Unix()) / secondsPerDay
	}
	return float64(end.AddDate(0, 0, min(date.Day()-end.Day(), 0)).Unix()) / secondsPerDay
}

// monthsApart returns the calendar months from each of two or more dates to the next, or 0 if they keep to none.
func monthsApart(dates []float64) int {
	const weekendDays = 4 // by which a month's first or last working day may stray
	if math.Abs(dates[0]) > mostDays || math.Abs(dates[len(dates)-1]) > mostDays {
		return 0
	}
	months := int(math.Round((dates[1] - dates[0]) / daysPerMonth))
	for k, date := range dates {
		if math.Abs(date-addMonths(dates[0], k*months)) > weekendDays {
			return 0
		}
	}
	return months
}
