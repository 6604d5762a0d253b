// Package sight is what the hooks in client-go and controller-runtime call. It tells the host what the operator
// does, and lets the host steer it. It imports neither library, so that one copy serves all their versions.
package sight

import (
	"fmt"
	"reflect"
	"relist/wire"
	"sync"
)

// mutex guards the tables of this package. A goroutine may be parked at any allocation, to help the collector.
var mutex sync.Mutex

func lookUp[Key comparable, Value any](table map[Key]Value, key Key) Value {
	mutex.Lock()
	defer mutex.Unlock()
	return table[key]
}

func record[Key comparable, Value any](table map[Key]Value, key Key, value Value) {
	mutex.Lock()
	defer mutex.Unlock()
	table[key] = value
}

// enter moves the goroutine to a context until the returned function is called.
func enter(context int32) (leave func()) {
	earlier := wire.Enter(context)
	return func() { wire.Enter(earlier) }
}

// An object is what this package needs of metav1.Object.
type object interface {
	GetNamespace() string
	GetName() string
	GetResourceVersion() string
	GetLabels() map[string]string
}

type informer struct {
	context    int32
	objectType reflect.Type
}

// informers are found by their store, and one that is not shared also by its cache.Controller.
var informers = map[any]*informer{}

// Informer registers the store of an informer. The host learns its kind from the requests made in its context.
func Informer(store, example any) {
	if lookUp(informers, store) == nil {
		record(informers, store, &informer{wire.Call("informer", typeName(example)), reflect.TypeOf(example)})
	}
}

// RunsStore says that controller is what fills the store.
func RunsStore(controller, store any) {
	record(informers, controller, lookUp(informers, store))
}

// RunInformer puts the goroutine, and those that it starts, in the context of an informer.
func RunInformer(storeOrController any) (leave func()) {
	if found := lookUp(informers, storeOrController); found != nil {
		return enter(found.context)
	}
	return func() {}
}

// typeName is the same for two empty objects of one kind.
func typeName(example any) string {
	value := reflect.Indirect(reflect.ValueOf(example))
	if value.Kind() != reflect.Struct {
		return ""
	}
	name := value.Type().PkgPath() + "." + value.Type().Name()
	if unstructured, ok := example.(interface{ GetKind() string }); ok {
		return fmt.Sprint(name, " ", unstructured.GetKind())
	}
	return name
}
