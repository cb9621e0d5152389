package summary

import (
	"encoding/json"
	"math"
	"strconv"
)

// A Number is a float64 that is null in JSON when it is not finite. Null reads
// back as NaN.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) { return appendNumber(nil, float64(n)), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(text []byte) error {
	*n = Number(math.NaN()) // null leaves a float64 as it was
	return json.Unmarshal(text, (*float64)(n))
}

// Numbers is a slice whose elements are written and read as a Number is.
type Numbers []float64

// MarshalJSON implements json.Marshaler.
func (n Numbers) MarshalJSON() ([]byte, error) {
	const usualWidth = 20
	text := append(make([]byte, 0, 2+usualWidth*len(n)), '[')
	for i, value := range n {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendNumber(text, value)
	}
	return append(text, ']'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (n *Numbers) UnmarshalJSON(text []byte) error {
	var values []Number
	if err := json.Unmarshal(text, &values); err != nil {
		return err
	}
	*n = nil
	for _, value := range values {
		*n = append(*n, float64(value))
	}
	return nil
}

func appendNumber(text []byte, value float64) []byte {
	switch size := math.Abs(value); {
	case !(size <= math.MaxFloat64):
		return append(text, "null"...)
	case size >= 1 && size < 1e21:
		return strconv.AppendFloat(text, value, 'f', -1, 64)
	default:
		return strconv.AppendFloat(text, value, 'g', -1, 64)
	}
}
