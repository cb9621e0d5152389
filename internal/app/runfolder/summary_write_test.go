package runfolder

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/summary"
)

func TestWriteSaysWhatMarshalDoes(t *testing.T) {
	var full summary.Series
	for _, field := range reflect.ValueOf(&full).Elem().Fields() {
		field.Set(reflect.ValueOf(summary.Numbers{0.5, math.NaN()}))
	}
	states := Named[summary.Series]{[]string{`x"`, "z"}, []summary.Series{full, {Mean: full.Mean, SD: full.SD}}}
	for _, s := range []Summary{{Warnings: []string{}}, {Warnings: []string{"}\n"}, States: states, UpdateRate: full.Mean}} {
		var written bytes.Buffer
		modeltest.OK(t, s.Write(&written))
		marshalled, err := json.Marshal(s)
		modeltest.OK(t, err)
		var got, want map[string]any
		modeltest.OK(t, json.Unmarshal(written.Bytes(), &got))
		modeltest.OK(t, json.Unmarshal(marshalled, &want))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("wrote\n%s\nwant\n%s", &written, marshalled)
		}
	}
}
