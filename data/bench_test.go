package data

import (
	"bytes"
	"io"
	"math"
	"strconv"
	"testing"

	"github.com/mote/mote/internal/table"
)

func millionRows(b *testing.B, run func(b *testing.B, file []byte)) {
	for name, label := range map[string]func(int) string{
		"numbers": strconv.Itoa,
		"dates":   func(i int) string { return utc(float64(i) * 3600).Format("2006-01-02T15:04Z") },
	} {
		var file bytes.Buffer
		w := table.NewWriter(&file)
		w.Header("t", "y")
		for i := range 1_000_000 {
			w.Text(label(i))
			w.Float(math.Round(1e7*math.Sin(float64(i))) / 1e6)
			w.EndRow()
		}
		w.Flush()
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				run(b, file.Bytes())
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	millionRows(b, func(b *testing.B, file []byte) {
		if _, err := Read("f", file, wanting("y")); err != nil {
			b.Fatal(err)
		}
	})
}

func BenchmarkStream(b *testing.B) {
	millionRows(b, func(b *testing.B, file []byte) {
		s, err := NewStream("f", bytes.NewReader(file), wanting("y"))
		for err == nil {
			_, err = s.Next()
		}
		if err != io.EOF {
			b.Fatal(err)
		}
	})
}
