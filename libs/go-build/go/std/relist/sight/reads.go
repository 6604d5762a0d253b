package sight

import (
	"fmt"
	"relist/wire"
	"runtime"
)

// A Query is what a lister knows of a List, and its store does not.
type Query struct {
	Namespace string
	Labels    fmt.Stringer
	Fields    fmt.Stringer
	// Matches applies Labels.
	Matches func(labels map[string]string) bool
}

// Ask describes the goroutine's Lists until the returned function is called.
func Ask(query Query) (done func()) {
	locals := runtime.RelistGoroutine()
	earlier := locals.Query
	locals.Query = &query
	return func() { locals.Query = earlier }
}

// readOf returns the informer that a read is to be reported for. An informer's own bookkeeping is not.
func readOf(store any) *informer {
	found := lookUp(informers, store)
	if found == nil || found.context == wire.Context() {
		return nil
	}
	return found
}

// Got reports a read of one key. item is nil if there was none.
func Got(store any, key string, item any) {
	source := readOf(store)
	if source == nil {
		return
	}
	version := ""
	if found, ok := item.(object); ok {
		version = found.GetResourceVersion()
	}
	wire.Call("get", wire.Text(source.context), key, version)
}

// Listed reports a List, and returns the items that the host chose, in its order.
func Listed(store any, index, indexed string, items []any) []any {
	source := readOf(store)
	if source == nil {
		return items
	}
	query, _ := runtime.RelistGoroutine().Query.(*Query)
	if query == nil {
		query = &Query{}
	}
	file, line, function := wire.Caller()
	message := []string{"list", wire.Text(source.context), query.Namespace, textOf(query.Labels), textOf(query.Fields)}
	message = append(message, index, indexed, file, line, function)
	matching := make([]any, 0, len(items))
	for _, item := range items {
		found, ok := item.(object)
		if !ok {
			return items
		}
		if query.Labels == nil || query.Matches(found.GetLabels()) {
			matching = append(matching, item)
			message = append(message, found.GetNamespace(), found.GetName(), found.GetResourceVersion())
		}
	}
	order := make([]int32, len(matching))
	chosen := make([]any, wire.CallInto(order, message...))
	for place := range chosen {
		chosen[place] = matching[order[place]]
	}
	return chosen
}

// ListedLike is Listed for a look-up by an example's index values. Listers ask so for a namespace.
func ListedLike(store any, index string, example any, items []any) []any {
	indexed := ""
	if found, ok := example.(object); ok && index == "namespace" {
		indexed = found.GetNamespace()
	}
	return Listed(store, index, indexed, items)
}

// ListedKeys is Listed for the methods that return keys.
func ListedKeys(store any, index, indexed string, keys []string, get func(key string) (any, bool)) []string {
	if readOf(store) == nil {
		return keys
	}
	var items []any
	keyOfItem := map[any]string{}
	for _, key := range keys {
		item, _ := get(key)
		if _, ok := item.(object); !ok {
			return keys
		}
		items = append(items, item)
		keyOfItem[item] = key
	}
	chosen := []string{}
	for _, item := range Listed(store, index, indexed, items) {
		chosen = append(chosen, keyOfItem[item])
	}
	return chosen
}

func textOf(selector fmt.Stringer) string {
	if selector == nil {
		return ""
	}
	return selector.String()
}
