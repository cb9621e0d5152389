package runfolder

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/mote/mote/mle"
	"github.com/mote/mote/summary"
)

// Write writes the summary as JSON. The figures over time come last, and are
// encoded one column at a time: all at once they take twenty times their size.
func (s *Summary) Write(out io.Writer) error {
	short := *s
	short.Warnings, short.States, short.UpdateRate = append([]string{}, s.Warnings...), Named[summary.Series]{}, nil
	var head bytes.Buffer
	if err := short.writeHead(&head); err != nil {
		return err
	}
	w := bufio.NewWriter(out) // Flush returns any error
	_, _ = w.Write(bytes.TrimSuffix(head.Bytes(), []byte("\n}\n")))
	if !s.States.IsZero() {
		separator := ",\n \"states\": {"
		for k, series := range s.States.Values {
			name, _ := json.Marshal(s.States.Names[k])
			fmt.Fprintf(w, "%s\n  %s: {", separator, name)
			separator = ""
			for _, figure := range Figures(series, nil) {
				writeFigure(w, separator+"\n   ", figure)
				separator = ","
			}
			if values := s.Regimes[s.States.Names[k]]; values != nil {
				separator = ",\n   \"probabilities\": {"
				for _, figure := range values {
					writeFigure(w, separator+"\n    ", figure)
					separator = ","
				}
				fmt.Fprint(w, "\n   }")
			}
			fmt.Fprint(w, "\n  }")
			separator = ","
		}
		fmt.Fprint(w, "\n }")
	}
	if len(s.UpdateRate) > 0 {
		writeFigure(w, ",\n ", Figure{"update_rate", s.UpdateRate})
	}
	fmt.Fprint(w, "\n}\n")
	return w.Flush()
}

func (s Summary) writeHead(out io.Writer) error {
	if s.Estimates.IsZero() {
		return WriteJSON(out, s)
	}
	return WriteJSON(out, struct {
		Summary
		Parameters Named[mle.Estimate] `json:"parameters"`
	}{s, s.Estimates})
}

func writeFigure(w *bufio.Writer, before string, figure Figure) {
	values, _ := figure.Values.MarshalJSON() // which never fails
	fmt.Fprintf(w, "%s%q: ", before, figure.Name)
	_, _ = w.Write(values)
}
