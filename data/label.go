package data

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// tidy is the label for a cell: its own text, unless that is a serial date or a
// number in a local format.
func (r reading) tidy(text string, tick float64) string {
	switch {
	case r.kind == serialDays:
		return isoLabel(utc(tick))
	case r.kind == plainNumbers && (!isPointNumber(text) || r.mark == ',' && strings.Contains(text, ".")):
		return strconv.FormatFloat(tick, 'f', -1, 64)
	}
	return text
}

func isPointNumber(text string) bool {
	for i := range len(text) {
		if c := text[i]; !isDigit(c) && c != '.' && c != '-' {
			return false
		}
	}
	return true
}

func utc(seconds float64) time.Time {
	whole := math.Floor(seconds)
	return time.Unix(int64(whole), int64((seconds-whole)*1e9)).UTC().Round(time.Microsecond)
}

func isoLabel(t time.Time) string {
	if t.Equal(t.Truncate(24 * time.Hour)) {
		return t.Format(time.DateOnly)
	}
	return t.Format(time.DateTime + ".999")
}

// labelBetween writes an absent time in the style of the labels around it.
func (r reading) labelBetween(before, after string, tick float64) string {
	switch r.kind {
	case serialDays:
		return r.tidy("", tick)
	case plainNumbers:
		_, first, _ := strings.Cut(before, ".")
		_, second, _ := strings.Cut(after, ".")
		if first == "" && second == "" && math.Abs(tick-math.Round(tick)) > 1e-6 {
			return strconv.FormatFloat(tick, 'f', -1, 64)
		}
		// It takes its neighbours' decimals, or more if those would misplace it: 0.75 between 0.5 and 1.0.
		decimals := max(len(first), len(second))
		from, _ := strconv.ParseFloat(before, 64)
		for decimals < 15 && math.Pow10(-decimals) > math.Abs(tick-from)/20 && math.Abs(math.Remainder(tick*math.Pow10(decimals), 1)) > 1e-6 {
			decimals++
		}
		return strconv.FormatFloat(tick, 'f', decimals, 64)
	case prefixedNumbers:
		return r.prefix + strconv.FormatFloat(tick, 'f', 0, 64)
	}
	var template, other stamp
	template.parse(r.spelledOut(before), r.calendar)
	other.parse(r.spelledOut(after), r.calendar)
	return template.rewrite(tick, template.isPadded() && other.isPadded())
}

// isPadded says whether no day, month or week is written with one digit.
func (s *stamp) isPadded() bool {
	for _, r := range []role{monthRole, dayRole, weekRole} {
		if s.has(r) && s.tokens[s.index[r]-1].width() == 1 {
			return false
		}
	}
	return true
}

// rewrite is the stamp's text with the parts of another time.
func (s *stamp) rewrite(tick float64, padded bool) string {
	t := utc(tick + float64(s.offset))
	if s.has(weekRole) {
		t = t.AddDate(0, 0, 3) // the fourth day decides the year
	}
	var out strings.Builder
	end := uint8(0)
	for _, token := range s.tokens[:s.count] {
		out.WriteString(s.text[end:token.from])
		out.WriteString(s.part(token, t, padded))
		end = token.to
	}
	return out.String() + s.text[end:]
}

func (s *stamp) part(token token, t time.Time, padded bool) string {
	old := s.text[token.from:token.to]
	digits := func(value int) string {
		if padded || old[0] == '0' && len(old) == 2 {
			return fmt.Sprintf("%02d", value)
		}
		return strconv.Itoa(value)
	}
	switch token.role {
	case yearRole:
		return fmt.Sprintf("%0*d", len(old), t.Year()%int(math.Pow10(len(old))))
	case monthRole:
		return digits(int(t.Month()))
	case dayRole:
		return digits(t.Day())
	case weekRole:
		return digits((t.YearDay()-1)/7 + 1)
	case quarterRole:
		return strconv.Itoa((int(t.Month()) + 2) / 3)
	case monthNameRole:
		return nameLike(old, t.Month().String())
	case weekdayRole:
		return nameLike(old, t.Weekday().String())
	case hourRole:
		if s.has(meridiemRole) {
			return digits((t.Hour()+11)%12 + 1)
		}
		if !s.has(yearRole) {
			return digits(int(t.Unix() / 3600))
		}
		return digits(t.Hour())
	case minuteRole:
		return t.Format("04")
	case secondRole:
		return t.Format("05")
	case fractionRole:
		return fmt.Sprintf("%09d", t.Nanosecond())[:len(old)]
	case meridiemRole:
		return nameLike(old, t.Format("PM"))
	}
	return old
}

// nameLike gives a name the length and case of another.
func nameLike(old, name string) string {
	if len(old) == 3 {
		name = name[:3]
	}
	switch old {
	case strings.ToUpper(old):
		return strings.ToUpper(name)
	case strings.ToLower(old):
		return strings.ToLower(name)
	}
	return name
}
