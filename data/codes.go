package data

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// codes are the texts and numbers that a request declares to be missing cells.
type codes struct {
	texts   []string
	numbers []float64
}

func newCodes(declared []string) (c codes) {
	for _, code := range declared {
		if n, ok := parseNumber(code); ok {
			c.numbers = append(c.numbers, n.value)
		}
		c.texts = append(c.texts, code)
	}
	return c
}

// has takes -999.0 for -999.
func (c codes) has(cell string) bool {
	n, ok := parseNumber(cell)
	return ok && slices.Contains(c.numbers, n.value) || slices.Contains(c.texts, cell)
}

// looksLikeCode knows the numbers that archives write for a missing value: a run
// of nines, an end of the 16-bit integers, and the huge fill values of gridded data.
func looksLikeCode(x float64) bool {
	size := math.Abs(x)
	switch whole := math.Floor(size); whole {
	case 9, 99, 999, 9999, 99999, 999999, 9999999, 99999999, 999999999:
		decimals := math.Round((size - whole) * 1e6)
		return (x < 0 || whole > 9) && isNines(decimals)
	case 32767, 32768:
		return size == whole
	}
	return size >= 1e20
}

func isNines(millionths float64) bool {
	return slices.Contains([]float64{0, 900000, 990000, 999000, 999900}, millionths)
}

// suspects watches a column for a likely code that was not declared.
type suspects struct {
	// The other values, of which there are count, lie from low to high.
	low, high float64
	count     int
	// least and greatest are the extremes among the numbers that look like codes.
	least, greatest suspect
}

type suspect struct {
	value float64
	line  int // 0 if there is none
}

func (s *suspects) observe(x float64, line int) {
	switch {
	case math.IsNaN(x):
	case looksLikeCode(x):
		if x < s.least.value {
			s.least = suspect{x, line}
		} else if x > s.greatest.value {
			s.greatest = suspect{x, line}
		}
	case s.count == 0:
		s.low, s.high, s.count = x, x, 1
	default:
		s.low, s.high, s.count = min(s.low, x), max(s.high, x), s.count+1
	}
}

// isFar says whether a number is the only negative one, or is further from the
// others than they are from each other and than half its own size.
func (s *suspects) isFar(x float64) bool {
	if s.count == 0 {
		return -1e20 < x && x <= -99
	}
	distance := max(s.low-x, x-s.high)
	return x < 0 && s.low >= 0 || distance > max(s.high-s.low, math.Abs(x)/2)
}

// refusal names a suspect that lies far from the column's other values. While a stream
// is young their range is unknown, so it waits before it doubts a small positive number.
func (s *suspects) refusal(b *body, column int, streaming bool) error {
	if b.request.FirstRelease || slices.Contains(b.request.Missing, NoCodes) {
		return nil
	}
	for _, c := range []suspect{s.least, s.greatest} {
		tooEarly := streaming && s.count < window && 0 < c.value && c.value < 999
		if c.line == 0 || tooEarly || !s.isFar(c.value) {
			continue
		}
		code, others := strconv.FormatFloat(c.value, 'g', -1, 64), ""
		if math.Abs(c.value) < 1e20 {
			code = strconv.FormatFloat(c.value, 'f', -1, 64)
		}
		if s.count > 0 {
			others = fmt.Sprintf(", as the others run from %v to %v", s.low, s.high)
		}
		return b.errorIn(c.line, b.fields[column], fmt.Errorf(
			"%s looks like a code for a missing value%s; add --missing=%s if it is one, or --missing %s if it is a measurement",
			code, others, code, NoCodes))
	}
	return nil
}
