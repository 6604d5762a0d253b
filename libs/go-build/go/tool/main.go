// The part of `relist build` that is best done in Go. The user's own Go runs it, so it parses whatever that Go compiles.
//
//	tool patch PLAN.json     applies hooks to copies of source files, and prints what it did as JSON
//	tool finish IN INFO OUT  prepares a linked module for the host, and adds the file INFO to it as a custom section
package main

import (
	"fmt"
	"os"
)

func main() {
	var err error
	switch {
	case len(os.Args) == 3 && os.Args[1] == "patch":
		err = patch(os.Args[2])
	case len(os.Args) == 5 && os.Args[1] == "finish":
		err = finish(os.Args[2], os.Args[3], os.Args[4])
	default:
		err = fmt.Errorf("unknown arguments %q", os.Args[1:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
