package sight

import (
	"encoding/json"
	"reflect"
	"relist/wire"
)

// A handler reports each call of a cache.ResourceEventHandler.
type handler struct {
	id       string
	informer *informer
	add      func(item any, isInInitialList bool)
	update   func(old, item any)
	delete   func(item any)
}

// client-go 0.27 gave OnAdd its second parameter.
type (
	oldHandler struct{ *handler }
	newHandler struct{ *handler }
)

var handlers = map[string]*handler{}

// Handler wraps an event handler of the informer that has this store.
func Handler(store, original any) any {
	source := lookUp(informers, store)
	methods, ok := original.(interface {
		OnUpdate(old, item any)
		OnDelete(item any)
	})
	if source == nil || !ok {
		return original
	}
	wrapped := &handler{informer: source, update: methods.OnUpdate, delete: methods.OnDelete}
	var result any
	switch adder := original.(type) {
	case interface{ OnAdd(any, bool) }:
		wrapped.add = adder.OnAdd
		result = newHandler{wrapped}
	case interface{ OnAdd(any) }:
		wrapped.add = func(item any, _ bool) { adder.OnAdd(item) }
		result = oldHandler{wrapped}
	default:
		return original
	}
	wrapped.id = wire.Text(wire.Call("handler", wire.Text(source.context)))
	record(handlers, wrapped.id, wrapped)
	return result
}

func (h oldHandler) OnAdd(item any) {
	defer h.begin("add", nil, item)()
	h.add(item, false)
}

func (h newHandler) OnAdd(item any, isInInitialList bool) {
	defer h.begin("add", nil, item)()
	h.add(item, isInInitialList)
}

func (h *handler) OnUpdate(old, item any) {
	defer h.begin("update", old, item)()
	h.update(old, item)
}

func (h *handler) OnDelete(item any) {
	defer h.begin("delete", nil, lastKnownState(item))()
	h.delete(item)
}

// lastKnownState unwraps a cache.DeletedFinalStateUnknown.
func lastKnownState(item any) any {
	if value := reflect.ValueOf(item); value.Kind() == reflect.Struct {
		if state := value.FieldByName("Obj"); state.IsValid() {
			return state.Interface()
		}
	}
	return item
}

func (h *handler) begin(event string, old, item any) (end func()) {
	found, ok := item.(object)
	if !ok {
		return func() {}
	}
	oldVersion := ""
	if earlier, ok := old.(object); ok {
		oldVersion = earlier.GetResourceVersion()
	}
	return handling(wire.Call("handle", h.id, event, found.GetNamespace(), found.GetName(), found.GetResourceVersion(), oldVersion))
}

func handling(context int32) (end func()) {
	earlier := wire.Enter(context)
	return func() {
		wire.Call("handled")
		wire.Enter(earlier)
	}
}

// Passes reports the verdict of a predicate, and returns it.
func Passes(passes bool) bool {
	if !passes {
		wire.Call("filtered")
	}
	return passes
}

func init() {
	wire.On("rerun", func(fields []string) {
		go lookUp(handlers, fields[0]).rerun(wire.Number(fields[1]), fields[2], fields[3], fields[4])
	})
}

// rerun calls the handler with objects that the host gives as JSON.
func (h *handler) rerun(context int32, event, oldText, text string) {
	defer handling(context)()
	old, item := h.decode(oldText), h.decode(text)
	switch {
	case old == nil || item == nil:
	case event == "add":
		h.add(item, false)
	case event == "update":
		h.update(old, item)
	case event == "delete":
		h.delete(item)
	}
}

func (h *handler) decode(text string) any {
	item := reflect.New(h.informer.objectType.Elem()).Interface()
	if err := json.Unmarshal([]byte(text), item); err != nil {
		wire.Call("undecodable", err.Error())
		return nil
	}
	return item
}
