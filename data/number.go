package data

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// number is a cell read as a number.
type number struct {
	value float64
	// mark is the decimal mark that the cell shows or implies, or 0.
	mark byte
	// doubtful says that the mark may group thousands instead, as in 1,234.
	doubtful bool
}

// under is the value where the decimal mark is known.
func (n number) under(mark byte) float64 {
	if n.doubtful && n.mark != mark {
		return asThousands(n.value)
	}
	return n.value
}

func asThousands(value float64) float64 { return math.Round(value * 1000) }

func otherMark(mark byte) byte {
	if mark == '.' {
		return ','
	}
	return '.'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// parseNumber reads a finite number, with either decimal mark and with or
// without thousands separators.
func parseNumber(text string) (number, bool) {
	if n, ok := parsePlain(text); ok {
		return n, true
	}
	if !strings.ContainsAny(text, "0123456789") {
		return number{}, false
	}
	if rest, found := strings.CutPrefix(text, "\u2212"); found {
		text = "-" + rest
	} else if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		text = "-" + text[1:len(text)-1]
	}
	if n, ok := parsePlain(text); ok {
		return n, true
	}
	return parseGrouped(text)
}

// parsePlain reads a number that has at most one mark.
func parsePlain(text string) (n number, ok bool) {
	start := 0
	if text != "" && (text[0] == '-' || text[0] == '+') {
		start = 1
	}
	markAt, exponent, digits := -1, false, int64(0)
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case isDigit(c):
			digits = 10*digits + int64(c-'0')
		case (c == '.' || c == ',') && markAt < 0:
			markAt, n.mark = i, c
		case c == 'e' || c == 'E' || exponent && (c == '-' || c == '+'):
			exponent = true
		default:
			return number{}, false
		}
	}
	if start == len(text) || markAt == len(text)-1 && markAt == start || n.mark == ',' && (markAt == start || markAt == len(text)-1) {
		return number{}, false // a stray sign or separator
	}
	whole, decimals := len(text)-start, 0
	if markAt >= 0 {
		whole, decimals = markAt-start, len(text)-markAt-1
	}
	n.doubtful = !exponent && 1 <= whole && whole <= 3 && decimals == 3 && text[start] != '0'
	if !exponent && whole+decimals <= 15 {
		// Both terms are exact, so the quotient is correctly rounded.
		if n.value = float64(digits) / math.Pow10(decimals); text[0] == '-' {
			n.value = -n.value
		}
		return n, true
	}
	var err error
	n.value, err = strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return n, err == nil
}

// parseGrouped reads a number such as 1,234,567, 1.234,5 or 1'234.
func parseGrouped(text string) (number, bool) {
	rest := strings.TrimLeft(text, "+-0123456789")
	digits := text[:len(text)-len(rest)]
	if lead := strings.TrimLeft(digits, "+-"); lead == "" || len(lead) > 3 || lead[0] == '0' {
		return number{}, false
	}
	for _, between := range []string{",", ".", " ", "'", "\u2019", "\u00A0", "\u2009", "\u202F"} {
		if !strings.HasPrefix(rest, between) {
			continue
		}
		groups := strings.Split(rest[len(between):], between)
		last := len(groups) - 1
		for i, group := range groups {
			decimals := strings.TrimLeft(group, "0123456789")
			if len(group)-len(decimals) != 3 || i < last && decimals != "" {
				return number{}, false
			}
		}
		n, ok := parsePlain(digits + strings.Join(groups, ""))
		if between == "," || between == "." {
			n.mark = otherMark(between[0])
		}
		return n, ok
	}
	return number{}, false
}

// parseWord reads the words that stand for a missing value, true and false.
func parseWord(text string) (float64, bool) {
	if text == "" || text == "NA" {
		return math.NaN(), true
	}
	switch strings.ToLower(text) {
	case "na", "nan", "-nan", "n/a", "n.a.", "#n/a", "#na", "<na>", "null", `\n`, "none", "missing",
		".", "..", "...", ":", "?", "-", "--", "\u2013", "\u2014":
		return math.NaN(), true
	case "true":
		return 1, true
	case "false":
		return 0, true
	}
	return 0, false
}

func isNumber(text string) bool {
	_, ok := parseNumber(text)
	return ok
}

func isWord(text string) bool {
	_, ok := parseWord(text)
	return ok
}

// isValue says whether a cell holds a number or a date.
func isValue(text string) bool { return isNumber(text) || isDate(text) }

// notANumber refuses a cell of a line.
func notANumber(text string, line int) error {
	advice := fmt.Sprintf("correct it, add --missing=%s if it stands for a missing value, or %s", shellWord(text), skipAdvice(line))
	switch bare := strings.ToLower(strings.TrimLeft(text, "+-")); {
	case text == uncalculated:
		return errors.New("the formula has no stored value; open the workbook in a spreadsheet program and save it")
	case bare == "inf" || bare == "infinity":
		return fmt.Errorf("%s is not a finite number; %s", quote(text), advice)
	case strings.HasPrefix(text, "#"):
		advice = "it is a spreadsheet's error: " + advice
	case strings.HasSuffix(text, "%"):
		advice = "write it without the percent sign, on the scale that the model uses"
	case isNumber(strings.TrimSuffix(text, "-")):
		advice = "put the minus sign first"
	case strings.ContainsAny(text, "$€£¥"):
		advice = "write it without the currency sign"
	case isDate(text):
		advice = "it reads as a date: a spreadsheet may have converted it"
	}
	return fmt.Errorf("%s is not a number; %s", quote(text), advice)
}
