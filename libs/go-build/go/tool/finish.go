package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
)

const (
	customSection = 0
	globalSection = 6
	exportSection = 7
	codeSection   = 10

	headerBytes = 8
	globalKind  = 3
)

type section struct {
	id      byte
	content []byte
}

// finish exports the globals, which a snapshot needs beside the memory, rewrites the code's jumps, and adds the info.
func finish(inPath, infoPath, outPath string) error {
	module, err := os.ReadFile(inPath)
	if err != nil {
		return err
	}
	info, err := os.ReadFile(infoPath)
	if err != nil {
		return err
	}
	var sections []section
	counts := map[byte]int{}
	for in := (reader{module, headerBytes}); in.more(); {
		next := section{in.byte(), in.sized()}
		sections = append(sections, next)
		counts[next.id] = (&reader{bytes: next.content}).number()
	}
	names, firstIndex := functionNames(sections)
	onEndless := slices.Index(names, "runtime.relistEndlessLoop")
	if onEndless < 0 {
		return errors.New("the module does not name its functions")
	}
	loops := loopGuard{steps: counts[globalSection], onEndless: firstIndex + onEndless, names: names}

	out := append(make([]byte, 0, len(module)), module[:headerBytes]...)
	for _, each := range sections {
		content := each.content
		switch each.id {
		case globalSection:
			const mutable = 1
			content = withEntries(content, []byte{typeI32, mutable, opI32Const, 0, opEnd})
		case exportSection:
			exports := [][]byte{globalExport("steps", loops.steps)}
			for index := 0; index < counts[globalSection]; index++ {
				exports = append(exports, globalExport(fmt.Sprint("register", index), index))
			}
			content = withEntries(content, exports...)
		case codeSection:
			content = rewriteCode(content, loops)
		}
		out = appendSized(append(out, each.id), content)
	}
	out = appendSized(append(out, customSection), append(appendSized(nil, []byte("relist")), info...))
	return os.WriteFile(outPath, out, 0o666)
}

func globalExport(name string, index int) []byte {
	return appendNumber(append(appendSized(nil, []byte(name)), globalKind), index)
}

func withEntries(vector []byte, entries ...[]byte) []byte {
	in := reader{bytes: vector}
	out := appendNumber(nil, in.number()+len(entries))
	out = append(out, in.rest()...)
	for _, entry := range entries {
		out = append(out, entry...)
	}
	return out
}

// functionNames returns the name of each function in the code section, and the index of the first, which follows the imports.
func functionNames(sections []section) (names []string, first int) {
	const functionsSubsection = 1
	for _, each := range sections {
		in := reader{bytes: each.content}
		if each.id != customSection || string(in.sized()) != "name" || in.byte() != functionsSubsection {
			continue
		}
		entries := reader{bytes: in.sized()}
		for count := entries.number(); count > 0; count-- {
			first = entries.number() - len(names)
			names = append(names, string(entries.sized()))
		}
	}
	return names, first
}
