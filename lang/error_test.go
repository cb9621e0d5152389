package lang_test

import (
	"errors"
	"fmt"

	"github.com/mote/mote/lang"
)

func ExampleError() {
	_, err := lang.Compile("x[t] ~ normal(0, 1)\nobserve y[t] ~ normal(x[t], sd)", lang.Data{"y": {1}}, lang.Options{Name: "level"})
	if fault, ok := errors.AsType[*lang.Error](err); ok {
		fmt.Println(fault.Name, fault.Line, fault.Column)
	}
	// Output: level 2 29
}
