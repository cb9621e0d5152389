package table

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// trust is how sure it is that a column holds the times of the rows.
type trust uint8

const (
	// certain times must be readable and in order.
	certain trust = iota
	// likely times are used if they are readable and in order.
	likely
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
	isText   bool // labels such as "spring", whose order is unknown
	readings []reading
}

type timePart struct {
	field          int
	before, suffix string
}

// label is the text of a row's time.
func (c *timeColumn) label(cells []string) string {
	label := cellAt(cells, c.field)
	for _, part := range c.more {
		text := cellAt(cells, part.field)
		if part.before == "-Q" {
			text = strings.TrimLeft(text, "Qq")
		} else if len(text) == 1 {
			text = "0" + text
		}
		label += part.before + text + part.suffix
	}
	return label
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
// the header and the first row.
func (b *body) timeColumns(request Request) []*timeColumn {
	var found []*timeColumn
	switch {
	case request.Time == noTime:
	case b.timeField >= 0:
		found = append(found, &timeColumn{field: b.timeField})
	default:
		found = b.guessTimeColumns()
	}
	for _, c := range found {
		c.name = b.headers[c.field]
		for _, part := range c.more {
			c.name += "-" + b.headers[part.field]
		}
		first := c.label(b.first)
		if c.isText = first != "" && !isWord(first) && !strings.ContainsFunc(first, unicode.IsDigit); c.trust == counter {
			c.readings = []reading{{mark: '.'}, {mark: ','}}
		} else if !c.isText {
			c.readings = readingsOf(c.name, first, b.separator, request.Uneven)
		}
		if request.Static && c.trust == certain {
			c.trust = likely
		}
	}
	if request.Uneven {
		return slices.DeleteFunc(found, func(c *timeColumn) bool { return c.trust == counter || c.isText })
	}
	return found
}

func (b *body) guessTimeColumns() []*timeColumn {
	var dates, named, unsure []*timeColumn
	lead := b.leadingField()
	for field, header := range b.headers {
		cell := cellAt(b.first, field)
		isRead := slices.Contains(b.fields, field)
		c := &timeColumn{field: field}
		switch {
		case field == b.groupField || isRead && len(b.fields) == 1:
		case isDate(cell) && (field <= lead || isTimeName(header) || mentions(header, "yyyy")):
			dates = append(dates, c)
		case isDate(cell):
			c.trust = likely
			unsure = slices.Insert(unsure, 0, c)
		case isRead && field != lead && isTimeName(header), isRead && field == lead && namesTime(header) && !isTimeName(header), field == lead && header == "T":
			c.trust = likely
			named = append(named, c)
		case field == lead && namesTime(header), isTimeName(header) && cell != "":
			named = append(named, c)
		case field == lead && !isRead && isYear(cell) && !isCounterName(header):
			c.trust = likely
			unsure = append(unsure, c)
		case field == lead && !isRead && isNumber(cell):
			c.trust = counter
			unsure = append(unsure, c)
		}
	}
	// Numbers say more than names such as "Thu", and full dates more than a clock.
	slices.SortStableFunc(named, b.lastIf(func(cell string) bool { return !strings.ContainsFunc(cell, unicode.IsDigit) }))
	slices.SortStableFunc(dates, b.lastIf(isClock))
	if len(dates) > 0 && !isClock(cellAt(b.first, dates[0].field)) {
		return slices.Concat(b.withClock(dates[0]), dates, named, unsure)
	}
	return slices.Concat(b.fromParts(), dates, named, unsure)
}

func (b *body) lastIf(test func(cell string) bool) func(x, y *timeColumn) int {
	rank := func(c *timeColumn) int {
		if test(cellAt(b.first, c.field)) {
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
			(namesTime(b.headers[field+1]) || isDate(cellAt(b.first, field+1)))
		isMargin := header == "" && cellAt(b.first, field) == ""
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

func isClock(cell string) bool {
	var s stamp
	_, ok := s.parse(cell, calendar{})
	return ok && !s.has(yearRole)
}

// fieldNamed is the first column with one of the names, or -1.
func (b *body) fieldNamed(names ...string) int {
	return slices.IndexFunc(b.headers, func(header string) bool {
		return slices.Contains(names, fold(header)) && (b.groupField < 0 || header != b.headers[b.groupField])
	})
}

// clockPart is a column with the time of day, if there is one.
func (b *body) clockPart() []timePart {
	field := b.fieldNamed("time", "hour", "zeit", "uhrzeit")
	switch {
	case field < 0:
	case isClock(cellAt(b.first, field)):
		return []timePart{{field: field, before: " "}}
	case fold(b.headers[field]) == "hour":
		return []timePart{{field: field, before: " ", suffix: ":00"}}
	}
	return nil
}

// withClock joins a column of dates to one with the time of day.
func (b *body) withClock(date *timeColumn) []*timeColumn {
	return b.ifDate(&timeColumn{field: date.field, more: b.clockPart()})
}

// fromParts joins a year to its month and day, its quarter or its week.
func (b *body) fromParts() []*timeColumn {
	c := &timeColumn{field: b.fieldNamed("year", "yr", "jahr")}
	month, day := b.fieldNamed("month", "mon", "mo", "monat"), b.fieldNamed("day", "tag")
	quarter, week := b.fieldNamed("quarter", "qtr"), b.fieldNamed("week", "epiweek", "woche")
	switch {
	case c.field < 0:
		return nil
	case month >= 0 && day >= 0:
		c.more = append([]timePart{{field: month, before: "-"}, {field: day, before: "-"}}, b.clockPart()...)
	case week >= 0:
		c.more = []timePart{{field: week, before: " week "}}
	case month >= 0:
		c.more = []timePart{{field: month, before: "-"}}
	case quarter >= 0:
		c.more = []timePart{{field: quarter, before: "-Q"}}
	}
	return b.ifDate(c)
}

func (b *body) ifDate(c *timeColumn) []*timeColumn {
	if len(c.more) == 0 || !isDate(c.label(b.first)) {
		return nil
	}
	return []*timeColumn{c}
}
