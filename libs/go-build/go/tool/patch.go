package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The types of a plan and its result are described in hook.ts and patcher.ts.
type plan struct {
	Folder   string
	Packages map[string][]string
	Hooks    []hook
}

type hook struct {
	Name     string
	Requires []string
	Variants [][]edit
}

type result struct {
	Applied map[string][]string `json:"applied"`
	Missing map[string]string   `json:"missing"`
	Patched map[string]string   `json:"patched"`
}

type sourceFile struct {
	path   string
	text   string
	syntax *ast.File
	tokens *token.File
}

// A splice replaces a range of a file. None adds or removes a line, so that stack traces stay true.
type splice struct {
	file       *sourceFile
	start, end token.Pos
	text       string
}

func patch(planPath string) error {
	text, err := os.ReadFile(planPath)
	if err != nil {
		return err
	}
	var given plan
	if err := json.Unmarshal(text, &given); err != nil {
		return err
	}
	packages := map[string][]*sourceFile{}
	for name, paths := range given.Packages {
		for _, path := range paths {
			// The compiler will say what is wrong with a file that cannot be parsed.
			if file, err := parse(path); err == nil {
				packages[name] = append(packages[name], file)
			}
		}
	}

	done := result{map[string][]string{}, map[string]string{}, map[string]string{}}
	splicesByFile := map[*sourceFile][]splice{}
	for _, each := range given.Hooks {
		splices, err := each.match(packages, done.Applied)
		if err != nil {
			done.Missing[each.Name] = err.Error()
			continue
		}
		for _, one := range splices {
			done.Applied[each.Name] = append(done.Applied[each.Name], one.file.path)
			// Two hooks may both name the results of one function.
			if !slices.Contains(splicesByFile[one.file], one) {
				splicesByFile[one.file] = append(splicesByFile[one.file], one)
			}
		}
	}
	for file, splices := range splicesByFile {
		copyPath := filepath.Join(given.Folder, fmt.Sprintf("%d-%s", len(done.Patched), filepath.Base(file.path)))
		if err := os.WriteFile(copyPath, []byte(file.with(splices)), 0o600); err != nil {
			return err
		}
		done.Patched[file.path] = copyPath
	}
	return json.NewEncoder(os.Stdout).Encode(done)
}

func parse(path string) (*sourceFile, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, path, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return &sourceFile{path, string(text), syntax, files.File(syntax.Pos())}, nil
}

// match returns the splices of the first variant whose edits all match, or why the first variant does not.
func (h hook) match(packages map[string][]*sourceFile, applied map[string][]string) ([]splice, error) {
	for _, required := range h.Requires {
		if applied[required] == nil {
			return nil, fmt.Errorf("it needs the hook %s", required)
		}
	}
	var firstErr error
	for _, variant := range h.Variants {
		splices, err := matchAll(variant, packages)
		if err == nil {
			return splices, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, firstErr
}

func matchAll(edits []edit, packages map[string][]*sourceFile) ([]splice, error) {
	var all []splice
	for _, each := range edits {
		splices, err := each.match(packages[each.Package])
		if err != nil {
			return nil, fmt.Errorf("%s has %w", each.Package, err)
		}
		all = append(all, splices...)
	}
	return all, nil
}

func (f *sourceFile) textOf(node ast.Node) string {
	return f.text[f.tokens.Offset(node.Pos()):f.tokens.Offset(node.End())]
}

func (f *sourceFile) insert(at token.Pos, text string) splice {
	return splice{f, at, at, text}
}

// with returns the file's text after the splices, and with the imports that they need.
func (f *sourceFile) with(splices []splice) string {
	for _, name := range []string{"sight", "wire", "pod"} {
		if slices.ContainsFunc(splices, func(one splice) bool { return strings.Contains(one.text, "relist"+name+".") }) {
			splices = append(splices, f.insert(f.syntax.Name.End(), fmt.Sprintf(`; import relist%s "relist/%[1]s"`, name)))
		}
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return int(a.start - b.start) })
	var patched strings.Builder
	copied := 0
	for _, one := range splices {
		patched.WriteString(f.text[copied:f.tokens.Offset(one.start)])
		patched.WriteString(strings.ReplaceAll(one.text, "\n", " "))
		copied = f.tokens.Offset(one.end)
	}
	return patched.String() + f.text[copied:]
}
