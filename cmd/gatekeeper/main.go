// Command gatekeeper runs a markdown plan step by step with a coding agent.
package main

import (
	"os"

	"gatekeeper/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
