package main

import (
	"fmt"
	"go/ast"
	"go/types"
	"regexp"
	"strconv"
	"strings"
)

type edit struct {
	Package  string
	Function []string
	Mentions string
	Call     string
	After    string
	Struct   string
	Constant string
	Code     string
}

func (e edit) match(files []*sourceFile) ([]splice, error) {
	switch {
	case e.Struct != "":
		return e.addField(files)
	case e.Constant != "":
		return e.setConstant(files)
	case len(e.Function) == 0:
		return e.matchInPackage(files)
	}
	for _, name := range e.Function {
		for _, file := range files {
			for _, declaration := range file.syntax.Decls {
				if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil && nameOf(function) == name {
					return e.matchIn(file, function)
				}
			}
		}
	}
	return nil, fmt.Errorf("no function %s", strings.Join(e.Function, " or "))
}

func (e edit) matchInPackage(files []*sourceFile) ([]splice, error) {
	var all []splice
	for _, file := range files {
		for _, declaration := range file.syntax.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
				splices, _ := e.matchIn(file, function)
				all = append(all, splices...)
			}
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("no `%s`", e.Call+e.After)
	}
	return all, nil
}

func (e edit) matchIn(file *sourceFile, function *ast.FuncDecl) ([]splice, error) {
	if e.Mentions != "" && !mentions(function, e.Mentions) {
		return nil, fmt.Errorf("no `%s` in %s", e.Mentions, nameOf(function))
	}
	var splices []splice
	values := map[string][]string{"receiver": namesIn(function.Recv), "parameter": namesIn(function.Type.Params)}
	if strings.Contains(e.Code, "$result") {
		values["result"], splices = nameResults(file, function.Type.Results)
	}
	var found []splice
	var err error
	place := func(at func(code string) []splice) {
		code, fillErr := fill(e.Code, values)
		if fillErr != nil {
			err = fmt.Errorf("%w in %s", fillErr, nameOf(function))
		}
		found = append(found, at(code)...)
	}
	if e.Call == "" && e.After == "" {
		place(func(code string) []splice { return []splice{file.insert(function.Body.Lbrace+1, " "+code+";")} })
	}
	ast.Inspect(function.Body, func(node ast.Node) bool {
		switch typed := node.(type) {
		case *ast.CallExpr:
			if e.Call != "" && types.ExprString(typed.Fun) == e.Call {
				values["argument"] = nil
				for _, argument := range typed.Args {
					values["argument"] = append(values["argument"], file.textOf(argument))
				}
				place(func(code string) []splice { return aroundCall(file, typed, code) })
			}
		case *ast.BlockStmt:
			for _, statement := range typed.List {
				if e.After != "" && strings.Join(strings.Fields(file.textOf(statement)), " ") == e.After {
					place(func(code string) []splice { return []splice{file.insert(statement.End(), "; "+code)} })
				}
			}
		}
		return true
	})
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("no `%s` in %s", e.Call+e.After, nameOf(function))
	}
	if err != nil {
		return nil, err
	}
	return append(splices, found...), nil
}

func mentions(function *ast.FuncDecl, name string) (found bool) {
	ast.Inspect(function, func(node ast.Node) bool {
		if identifier, ok := node.(*ast.Ident); ok && identifier.Name == name {
			found = true
		}
		return !found
	})
	return found
}

// aroundCall puts code around a call, or if it has no $call, in place of the called function's name.
func aroundCall(file *sourceFile, call *ast.CallExpr, code string) []splice {
	before, after, wraps := strings.Cut(code, "$call")
	if !wraps {
		return []splice{{file, call.Fun.Pos(), call.Fun.End(), code}}
	}
	return []splice{file.insert(call.Pos(), before), file.insert(call.End(), after)}
}

var placeholder = regexp.MustCompile(`\$(receiver|parameter|result|argument)(\d|Last)?`)

func fill(code string, values map[string][]string) (string, error) {
	var err error
	filled := placeholder.ReplaceAllStringFunc(code, func(whole string) string {
		parts := placeholder.FindStringSubmatch(whole)
		names := values[parts[1]]
		position, notNumbered := strconv.Atoi(parts[2])
		if notNumbered != nil {
			position = len(names)
		}
		if position == 0 || position > len(names) || names[position-1] == "_" {
			err = fmt.Errorf("no named %s", strings.TrimSpace(parts[1]+" "+parts[2]))
			return whole
		}
		return names[position-1]
	})
	return filled, err
}

// nameOf returns Function or Type.Method, without any star or type parameters.
func nameOf(function *ast.FuncDecl) string {
	if function.Recv == nil {
		return function.Name.Name
	}
	receiver, _, _ := strings.Cut(types.ExprString(function.Recv.List[0].Type), "[")
	return strings.TrimPrefix(receiver, "*") + "." + function.Name.Name
}

func namesIn(fields *ast.FieldList) []string {
	if fields == nil {
		return nil
	}
	var names []string
	for _, field := range fields.List {
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

// nameResults gives a name to each result that has none, so that a deferred function can read and change it.
func nameResults(file *sourceFile, results *ast.FieldList) (names []string, splices []splice) {
	if results == nil {
		return nil, nil
	}
	newName := func() string {
		names = append(names, fmt.Sprintf("relistResult%d", len(names)+1))
		return names[len(names)-1]
	}
	if !results.Opening.IsValid() {
		splices = append(splices, file.insert(results.Pos(), "("), file.insert(results.End(), ")"))
	}
	for _, field := range results.List {
		if len(field.Names) == 0 {
			splices = append(splices, file.insert(field.Pos(), newName()+" "))
		}
		for _, name := range field.Names {
			if name.Name == "_" {
				splices = append(splices, splice{file, name.Pos(), name.End(), newName()})
			} else {
				names = append(names, name.Name)
			}
		}
	}
	return names, splices
}

func (e edit) addField(files []*sourceFile) ([]splice, error) {
	for _, file := range files {
		for _, spec := range specsOf(file) {
			if named, ok := spec.(*ast.TypeSpec); ok && named.Name.Name == e.Struct {
				// It goes last, because assembly knows where the first fields of some structs are.
				if fields, ok := named.Type.(*ast.StructType); ok {
					return []splice{file.insert(fields.Fields.Closing, e.Code)}, nil
				}
			}
		}
	}
	return nil, fmt.Errorf("no struct %s", e.Struct)
}

func (e edit) setConstant(files []*sourceFile) ([]splice, error) {
	for _, file := range files {
		for _, spec := range specsOf(file) {
			if named, ok := spec.(*ast.ValueSpec); ok && named.Names[0].Name == e.Constant && len(named.Values) == 1 {
				return []splice{{file, named.Values[0].Pos(), named.Values[0].End(), e.Code}}, nil
			}
		}
	}
	return nil, fmt.Errorf("no constant %s", e.Constant)
}

func specsOf(file *sourceFile) []ast.Spec {
	var specs []ast.Spec
	for _, declaration := range file.syntax.Decls {
		if general, ok := declaration.(*ast.GenDecl); ok {
			specs = append(specs, general.Specs...)
		}
	}
	return specs
}
