package sight

import (
	"fmt"
	"reflect"
	"strings"
)

// keyOf writes a queue's item as namespace/name, or as a name alone, if it is anything like a key.
func keyOf(item any) string {
	switch typed := item.(type) {
	case string:
		return typed
	case object:
		return joinKey(typed.GetNamespace(), typed.GetName())
	}
	if namespace, name, ok := keyFields(reflect.Indirect(reflect.ValueOf(item))); ok {
		return joinKey(namespace.String(), name.String())
	}
	return fmt.Sprint(item)
}

// itemOf is the reverse of keyOf for strings, and for structs such as reconcile.Request. It returns nil for other types.
func itemOf(key string, itemType reflect.Type) any {
	if itemType == nil {
		return nil
	}
	item := reflect.New(itemType).Elem()
	if item.Kind() == reflect.String {
		item.SetString(key)
		return item.Interface()
	}
	namespace, name, ok := keyFields(item)
	if !ok || !namespace.CanSet() || !name.CanSet() {
		return nil
	}
	if before, after, isNamespaced := strings.Cut(key, "/"); isNamespaced {
		namespace.SetString(before)
		key = after
	}
	name.SetString(key)
	return item.Interface()
}

func joinKey(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// FieldByName is slow on embedded structs, so its answers are kept.
var keyFieldIndexes = map[reflect.Type]*[2][]int{}

func keyFields(item reflect.Value) (namespace, name reflect.Value, ok bool) {
	if item.Kind() != reflect.Struct {
		return namespace, name, false
	}
	indexes := lookUp(keyFieldIndexes, item.Type())
	if indexes == nil {
		indexes = &[2][]int{stringField(item.Type(), "Namespace"), stringField(item.Type(), "Name")}
		record(keyFieldIndexes, item.Type(), indexes)
	}
	if indexes[0] == nil || indexes[1] == nil {
		return namespace, name, false
	}
	namespace, namespaceErr := item.FieldByIndexErr(indexes[0])
	name, nameErr := item.FieldByIndexErr(indexes[1])
	return namespace, name, namespaceErr == nil && nameErr == nil
}

func stringField(structType reflect.Type, name string) []int {
	if field, ok := structType.FieldByName(name); ok && field.Type.Kind() == reflect.String {
		return field.Index
	}
	return nil
}
