package data

import (
	"math"
	"strings"
	"time"
)

// role is what a run of digits or letters means in a date.
type role uint8

const (
	literal role = iota
	yearRole
	monthRole
	monthNameRole
	dayRole
	weekdayRole
	quarterRole
	weekRole
	hourRole
	minuteRole
	secondRole
	fractionRole
	meridiemRole
	zoneRole
	zoneMinuteRole
	roleCount
)

type token struct {
	from, to uint8
	role     role
	value    int32
}

func (t token) width() int { return int(t.to - t.from) }

// calendar resolves what a date's text leaves open.
type calendar struct {
	order     [3]role      // of three numbers that do not start with a full year
	part      role         // of the number beside a year, if nothing marks it
	weekStart time.Weekday // Monday for ISO weeks, Sunday for epidemiological ones
	wallClock bool         // whether offsets from UTC are ignored
}

// stamp is the text of a date or time, split into its parts. The parts keep
// their places, so that another date can be written in the same style.
type stamp struct {
	text   string
	tokens [14]token
	count  int
	// index is 1 plus the position of the token with each role, or 0.
	index  [roleCount]uint8
	offset int // seconds east of UTC
}

func (s *stamp) has(r role) bool { return s.index[r] != 0 }

func (s *stamp) value(r role) int {
	if !s.has(r) {
		return 0
	}
	return int(s.tokens[s.index[r]-1].value)
}

func (s *stamp) assign(i int, r role) {
	s.tokens[i].role, s.index[r] = r, uint8(i+1)
}

// parse returns the seconds since 1970 at which the text's period starts.
func (s *stamp) parse(text string, c calendar) (float64, bool) {
	*s = stamp{text: text}
	if !s.scan() || !s.assignRoles(c) {
		return 0, false
	}
	day, ok := s.date(c)
	clock, clockOK := s.clock(c)
	return float64(day) + clock, ok && clockOK
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func (s *stamp) scan() bool {
	text := s.text
	if text == "" || len(text) > 64 || !isDigit(text[0]) && !isLetter(text[0]) {
		return false
	}
	for i := 0; i < len(text); {
		from, value := i, int32(0)
		switch c := text[i]; {
		case isDigit(c):
			for ; i < len(text) && isDigit(text[i]); i++ {
				value = 10*value + int32(text[i]-'0')
			}
		case isLetter(c):
			for i < len(text) && isLetter(text[i]) {
				i++
			}
		case c == '-' || c == ' ' || c == ':' || c == '/' || c == '.' || c == ',' || c == '+' || c == '_':
			i++
			continue
		default:
			return false
		}
		if s.count == len(s.tokens) || i-from > 9 {
			return false
		}
		s.tokens[s.count] = token{from: uint8(from), to: uint8(i), value: value}
		s.count++
	}
	if s.tokens[0].width() > 4 && isDigit(text[0]) && s.count+2 <= len(s.tokens) {
		s.splitDigits(0, 4) // 20240131, 202401, 20241
		if s.tokens[1].width() == 4 {
			s.splitDigits(1, 2)
		}
	}
	return true
}

// splitDigits cuts a token in two after its first digits.
func (s *stamp) splitDigits(i, digits int) {
	copy(s.tokens[i+1:], s.tokens[i:s.count])
	s.count++
	head, tail := &s.tokens[i], &s.tokens[i+1]
	head.to = head.from + uint8(digits)
	tail.from = head.to
	scale := int32(math.Pow10(tail.width()))
	head.value, tail.value = head.value/scale, tail.value%scale
}

func (s *stamp) assignRoles(c calendar) bool {
	var store [len(s.tokens)]int
	numbers := store[:0]
	for i, t := range s.tokens[:s.count] {
		if !isDigit(s.text[t.from]) {
			if !s.assignWord(i, &c) {
				return false
			}
		} else if r := s.clockRole(i); r != literal {
			s.assign(i, r)
		} else {
			numbers = append(numbers, i)
		}
	}
	fullYearFirst := len(numbers) > 0 && s.tokens[numbers[0]].width() == 4
	var roles [3]role
	switch named := s.has(monthNameRole); {
	case len(numbers) == 0:
		return s.has(minuteRole) && !named
	case named && len(numbers) == 1 && (fullYearFirst || numbers[0] > 0): // 05-Jan lacks its year
		roles = [3]role{yearRole}
	case named && len(numbers) == 2 && fullYearFirst:
		roles = [3]role{yearRole, dayRole}
	case named && len(numbers) == 2:
		roles = [3]role{dayRole, yearRole}
	case named || len(numbers) > 3:
		return false
	case len(numbers) == 3 && fullYearFirst:
		roles = [3]role{yearRole, monthRole, dayRole}
	case len(numbers) == 3:
		roles = c.order
	case len(numbers) == 2 && fullYearFirst:
		roles = [3]role{yearRole, c.part}
	case len(numbers) == 2 && (s.tokens[numbers[1]].width() == 4 || c.part == quarterRole):
		roles = [3]role{c.part, yearRole}
	default:
		return false
	}
	for k, i := range numbers {
		s.assign(i, roles[k])
		if width := s.tokens[i].width(); roles[k] == yearRole && width != 2 && width != 4 || roles[k] != yearRole && width > 2 {
			return false
		}
	}
	return len(numbers) < 3 || c.part == monthRole
}

// clockRole places a number within hh:mm:ss.fff+hh:mm, if it belongs there.
func (s *stamp) clockRole(i int) role {
	t := s.tokens[i]
	if i > 0 && s.has(hourRole) {
		switch previous, before := s.tokens[i-1].role, s.text[t.from-1]; {
		case before == ':' && (previous == hourRole || previous == minuteRole || previous == zoneRole):
			return previous + 1
		case before == '.' && previous == secondRole:
			return fractionRole
		case before == '+' || before == '-':
			return zoneRole
		}
	}
	// A duration's hours may run to any number, but 1990:01 is a month.
	if !s.has(hourRole) && s.precedesColon(i) && (t.width() <= 3 || i == 0 && s.count > 2 && s.precedesColon(1) && t.value < 1500) {
		return hourRole
	}
	return literal
}

func (s *stamp) precedesColon(i int) bool { return strings.HasPrefix(s.text[s.tokens[i].to:], ":") }

func (s *stamp) assignWord(i int, c *calendar) bool {
	t := &s.tokens[i]
	word := s.text[t.from:t.to]
	if word == "T" || word == "Z" {
		return true
	}
	switch strings.ToLower(word) {
	case "utc", "gmt", "st", "nd", "rd", "th":
	case "q":
		c.part = quarterRole
	case "m":
		c.part = monthRole
	case "w", "week":
		c.part = weekRole
	case "am", "pm":
		s.assign(i, meridiemRole)
		if word[0]|0x20 == 'p' {
			t.value = 12
		}
	default:
		for month := time.January; month <= time.December; month++ {
			if abbreviates(word, month.String()) {
				t.value = int32(month)
				s.assign(i, monthNameRole)
			} else if abbreviates(word, time.Weekday(month%7).String()) {
				s.assign(i, weekdayRole)
			}
		}
		return t.role != literal
	}
	return true
}

func abbreviates(word, name string) bool {
	return 3 <= len(word) && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

// date is the start of the stamp's day, in seconds since 1970.
func (s *stamp) date(c calendar) (int64, bool) {
	if !s.has(yearRole) {
		return 0, true
	}
	year := s.value(yearRole)
	if s.tokens[s.index[yearRole]-1].width() == 2 {
		year = 1969 + (year+31)%100 // 69 is 1969 and 68 is 2068, as in POSIX
	}
	if s.has(weekRole) {
		week := s.value(weekRole)
		start := firstWeek(year, c.weekStart).AddDate(0, 0, 7*(week-1))
		return start.Unix(), week >= 1 && start.Before(firstWeek(year+1, c.weekStart))
	}
	month, day := s.value(monthRole)+s.value(monthNameRole), 1
	if s.has(quarterRole) {
		month = 3*s.value(quarterRole) - 2
	}
	if s.has(dayRole) {
		day = s.value(dayRole)
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date.Unix(), 1 <= month && month <= 12 && 1 <= day && (day <= 28 || date.Day() == day)
}

// firstWeek is the start of the week that holds 4 January.
func firstWeek(year int, start time.Weekday) time.Time {
	fourth := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC)
	return fourth.AddDate(0, 0, -int(fourth.Weekday()-start+7)%7)
}

// clock is the time of day in seconds, in UTC if the stamp has an offset.
func (s *stamp) clock(c calendar) (float64, bool) {
	if !s.has(hourRole) {
		return 0, !s.has(meridiemRole)
	}
	hour, minute, second := s.value(hourRole), s.value(minuteRole), s.value(secondRole)
	ok := s.has(minuteRole) && minute < 60 && second <= 60 && (hour <= 24 || !s.has(yearRole))
	if s.has(meridiemRole) {
		hour = hour%12 + s.value(meridiemRole)
	}
	if s.has(zoneRole) && !c.wallClock {
		zone := s.tokens[s.index[zoneRole]-1]
		minutes := 60*int(zone.value) + s.value(zoneMinuteRole)
		if zone.width() > 2 {
			minutes = int(60*(zone.value/100) + zone.value%100)
		}
		if s.offset = 60 * minutes; s.text[zone.from-1] == '-' {
			s.offset = -s.offset
		}
		ok = ok && minutes <= 15*60
	}
	seconds := float64(3600*hour + 60*minute + second - s.offset)
	if s.has(fractionRole) {
		seconds += float64(s.value(fractionRole)) / math.Pow10(s.tokens[s.index[fractionRole]-1].width())
	}
	return seconds, ok
}

// isDate says whether a cell is a date or time of day that is not also a number.
func isDate(text string) bool {
	if !strings.ContainsAny(text, "0123456789") || isNumber(text) {
		return false
	}
	var s stamp
	for _, c := range calendars() {
		if _, ok := s.parse(text, c); ok {
			return true
		}
	}
	return false
}

// calendars lists the ways to read a date: day, month or year first, and with
// weeks that start on Sunday.
func calendars() [4]calendar {
	return [...]calendar{
		{order: [3]role{dayRole, monthRole, yearRole}, part: monthRole, weekStart: time.Monday},
		{order: [3]role{monthRole, dayRole, yearRole}, part: monthRole, weekStart: time.Monday},
		{order: [3]role{yearRole, monthRole, dayRole}, part: monthRole, weekStart: time.Monday},
		{order: [3]role{dayRole, monthRole, yearRole}, part: monthRole, weekStart: time.Sunday},
	}
}
