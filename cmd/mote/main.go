// Command mote fits state-space models by sequential Monte Carlo. Run
// "mote --help" for its commands.
package main

import (
	"os"

	"github.com/mote/mote/internal/cli"
	"github.com/mote/mote/internal/machine"
)

func main() {
	machine.BoundHeap()
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
