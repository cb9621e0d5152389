package data

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// trust is how sure it is that a column holds the times of the rows.
type trust uint8

const (
	// certain times must be readable and in order.
	certain trust = iota
	// likely times are used if they are readable and in order.
	likely
	// possible times are a column of numbers, which is used only if it holdsTimes.
	possible
	// counter is a first column such as an id. If it rises it labels the
	// rows, but it never moves or inserts one.
	counter
)

// timeColumn is a column, or several, that may hold the times of the rows.
type timeColumn struct {
	name  string
	field int
	// more are the columns that refine the first, as month does year.
	more     []timePart
	trust    trust
	isRead   bool // by the model
	isText   bool // labels such as "spring", whose order is unknown
	readings []reading
}

// timePart is a column that refines a time, and the text around it in the label.
type timePart struct {
	field          int
	before, suffix string
}

// dayOfYear is the timePart.before of a day that is counted from the start of its year.
const dayOfYear = " day "

// label is the text of a row's time.
func (c *timeColumn) label(cells []string) string {
	label := cellAt(cells, c.field)
	for _, part := range c.more {
		text := cellAt(cells, part.field)
		switch {
		case part.before == "-Q":
			text = strings.TrimLeft(text, "Qq")
		case part.before == dayOfYear:
			if date, err := time.Parse("2006 002", fmt.Sprintf("%s %03s", label, text)); err == nil {
				label = date.Format(time.DateOnly)
				continue
			}
		case len(text) == 1:
			text = "0" + text
		}
		label += part.before + text + part.suffix
	}
	return label
}

// holdsTimes judges a column by its cells, in whatever order they come. Dates are
// times. Numbers are if they look like dates and the header names a time, or if
// one of the two holds and they are evenly spaced.
func (c *timeColumn) holdsTimes(labels []string) bool {
	named := isTimeName(c.name) || mentions(c.name, timeWords()...)
	dated := 2*countFunc(labels, isNumericDate) > len(labels)
	return c.trust != counter && slices.ContainsFunc(c.readings, func(r reading) bool {
		ticks := r.distinctTicks(labels)
		switch {
		case len(ticks) < 2:
			return false
		case 2*countFunc(labels, isDate) > len(labels), named && dated:
			return true
		}
		return (dated || named && !c.isRead) && isEven(ticks)
	})
}

func countFunc[T any](values []T, holds func(T) bool) (count int) {
	for _, value := range values {
		if holds(value) {
			count++
		}
	}
	return count
}

// isEven says whether most distances between three or more rising ticks are about the same.
func isEven(ticks []float64) bool {
	if len(ticks) < 3 {
		return false
	}
	line := timeline{ticks: ticks, series: []Group{{To: len(ticks)}}}
	usual, alike := line.median(), 0
	for _, distance := range line.steps() {
		if math.Abs(distance/usual-1) <= 0.11 { // February is a tenth shorter than March
			alike++
		}
	}
	return 2*alike > len(ticks)-1
}

// mentions says whether a header has one of the words, as "Start_Date" and
// "startDate" have "date".
func mentions(header string, wanted ...string) bool {
	var spaced strings.Builder
	previous := ' '
	for _, r := range header {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		previous = r
	}
	return slices.ContainsFunc(words(spaced.String()), func(word string) bool { return slices.Contains(wanted, word) })
}

func timeWords() []string {
	return strings.Fields(`time times date dates datetime timestamp when period step timestep year years yr month months
		week weeks epiweek day days doy quarter qtr hour hours minute minutes second seconds yearmonth yearweek yyyy yyyymm yyyymmdd
		datum zeit jahr monat woche année annee mois semaine jour fecha año ano mes semana anno`)
}

// isTimeName says whether a header is nothing but a word for time.
func isTimeName(header string) bool {
	name := fold(header)
	return name == "t" && header != "T" || slices.Contains(timeWords(), name)
}

func namesTime(header string) bool {
	return header == "T" || isTimeName(header) || mentions(header, timeWords()...)
}

// timeColumns lists the columns that may hold the times, likeliest first, from
// the header and the sample row.
func (b *body) timeColumns() []*timeColumn {
	var found []*timeColumn
	switch {
	case b.request.Time == NoTime:
	case b.timeFields != nil:
		found = append(found, &timeColumn{field: b.timeFields[0], more: b.namedParts()})
	default:
		found = b.guessTimeColumns()
	}
	for _, c := range found {
		c.name, c.isRead = b.headers[c.field], slices.Contains(b.fields, c.field)
		for _, part := range c.more {
			c.name += "-" + b.headers[part.field]
		}
		first := c.label(b.sample)
		c.isText = first != "" && !isWord(first) && !strings.ContainsFunc(first, unicode.IsDigit)
		switch {
		case c.trust == counter:
			c.readings = []reading{{mark: '.'}, {mark: ','}}
		case b.numbersUnknownPeriods():
			c.readings = settled(periodReadings(), b.request)
		case !c.isText:
			c.readings = settled(readingsOf(c.name, first, &b.header), b.request)
		}
		if b.request.Static && c.trust == certain {
			c.trust = likely
		}
	}
	isWeak := func(c *timeColumn) bool { return c.trust == counter || c.isText }
	strong := slices.DeleteFunc(slices.Clone(found), isWeak)
	switch {
	case b.request.Timed:
		return strong
	case b.request.FirstRelease:
		return found
	}
	return append(strong, slices.DeleteFunc(found, func(c *timeColumn) bool { return !isWeak(c) })...)
}

func (b *body) guessTimeColumns() []*timeColumn {
	var dates, named, mentioned, unsure, numbers []*timeColumn
	lead := b.leadingField()
	for field, header := range b.headers {
		cell := cellAt(b.sample, field)
		isRead := slices.Contains(b.fields, field)
		with := func(t trust) *timeColumn { return &timeColumn{field: field, trust: t} }
		switch {
		case field == b.groupField || isRead && len(b.fields) == 1:
		case isDate(cell) && (field <= lead || isTimeName(header) || mentions(header, "yyyy")):
			dates = append(dates, with(certain))
		case isDate(cell):
			unsure = slices.Insert(unsure, 0, with(likely))
		case isRead && field != lead && isTimeName(header), isRead && field == lead && namesTime(header) && !isTimeName(header),
			field == lead && header == "T":
			named = append(named, with(likely))
		case field == lead && namesTime(header), isTimeName(header) && cell != "":
			named = append(named, with(certain))
		case isRead || !isNumber(cell):
		case field == lead && isYear(cell) && !isCounterName(header):
			unsure = append(unsure, with(likely))
		case mentions(header, timeWords()...):
			mentioned = append(mentioned, with(possible))
		default:
			if isNumericDate(cell) && !mentions(header, "id", "row", "no", "n", "obs") {
				numbers = append(numbers, with(possible))
			}
			if field == lead {
				unsure = append(unsure, with(counter))
			}
		}
	}
	if b.request.FirstRelease {
		mentioned, numbers = nil, nil
	}
	// Numbers say more than names such as "Thu", and full dates more than a clock.
	slices.SortStableFunc(named, b.lastIf(func(cell string) bool { return !strings.ContainsFunc(cell, unicode.IsDigit) }))
	slices.SortStableFunc(dates, b.lastIf(isClock))
	joined := b.fromParts()
	if len(dates) > 0 && !isClock(cellAt(b.sample, dates[0].field)) {
		joined = b.withClock(dates[0])
	}
	return slices.Concat(joined, dates, named, mentioned, unsure, numbers)
}

func (b *body) lastIf(test func(cell string) bool) func(x, y *timeColumn) int {
	rank := func(c *timeColumn) int {
		if test(cellAt(b.sample, c.field)) {
			return 1
		}
		return 0
	}
	return func(x, y *timeColumn) int { return rank(x) - rank(y) }
}

// leadingField is the first column after the row names and the group.
func (b *body) leadingField() int {
	for field, header := range b.headers {
		isIndex := isCounterName(header) && field+1 < len(b.headers) && !slices.Contains(b.fields, field) &&
			(namesTime(b.headers[field+1]) || isDate(cellAt(b.sample, field+1)))
		isMargin := header == "" && cellAt(b.sample, field) == ""
		if field != b.groupField && !isIndex && !isMargin {
			return field
		}
	}
	return 0
}

// isCounterName knows the headers that R and pandas give to row numbers.
func isCounterName(header string) bool {
	switch fold(header) {
	case "", "#", "x", "1", "unnamed:0", "index", "rownames", "no", "n", "obs":
		return true
	}
	return mentions(header, "id", "row")
}

func isYear(cell string) bool {
	year, err := strconv.Atoi(cell)
	return err == nil && 1500 <= year && year <= 2200
}

// isNumericDate says whether a number could be a year, 1990.25, 199003, 19900331 or a Unix time.
func isNumericDate(cell string) bool {
	whole, _, _ := strings.Cut(cell, ".")
	if !isPointNumber(cell) || len(whole) < 4 {
		return false
	}
	switch len(whole) {
	case 4:
		return isYear(whole)
	case 6, 8:
		return isYear(whole[:4]) && whole == cell
	}
	return (len(whole) == 10 || len(whole) == 13) && whole[0] == '1'
}

func isClock(cell string) bool {
	var s stamp
	_, ok := s.parse(cell, calendar{})
	return ok && !s.has(yearRole)
}
