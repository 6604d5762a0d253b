package sight

import (
	"reflect"
	"relist/wire"
	"strconv"
	"time"
)

type queue struct {
	// id is the context of the queue's controller.
	id string
	// add also keeps the queue alive, so that no other gets its address.
	add      reflect.Value
	itemType reflect.Type
	// unusual has the items that cannot be made from their key.
	unusual map[string]any
	taken   map[any]*reconcile
}

var (
	queuesByAddress = map[uintptr]*queue{}
	queuesByID      = map[string]*queue{}
)

// Queue registers a new work queue. add is its Add method, through which the host wakes a key.
// In one that dropsTimers, an item that is added at once takes the place of its waiting self.
func Queue(original any, name string, add any, dropsTimers bool) {
	created := &queue{
		id:      wire.Text(wire.Call("queue", name, strconv.FormatBool(dropsTimers))),
		add:     reflect.ValueOf(add),
		unusual: map[string]any{},
		taken:   map[any]*reconcile{},
	}
	if declared := created.add.Type().In(0); declared.Kind() != reflect.Interface {
		created.itemType = declared
	}
	record(queuesByAddress, reflect.ValueOf(original).Pointer(), created)
	record(queuesByID, created.id, created)
}

// queueOf also finds the queue within client-go's delaying and rate-limiting ones, which embed it first.
func queueOf(wrapper any) *queue {
	value := reflect.ValueOf(wrapper)
	for depth := 0; depth < 16; depth++ {
		switch {
		case value.Kind() == reflect.Pointer:
			if found := lookUp(queuesByAddress, value.Pointer()); found != nil {
				return found
			}
			value = value.Elem()
		case value.Kind() == reflect.Interface:
			value = value.Elem()
		case value.Kind() == reflect.Struct && value.NumField() > 0:
			value = value.Field(0)
		default:
			return nil
		}
	}
	return nil
}

// Queued reports that an item is being added, and returns false if the host keeps it out.
// For a rate-limited item, delay is what the caller asked for, and the limiter decides.
func Queued(original, item any, delay time.Duration, isRateLimited bool) bool {
	found := queueOf(original)
	if found == nil {
		return true
	}
	if found.itemType == nil {
		found.itemType = reflect.TypeOf(item)
	}
	return wire.Call("add", found.id, keyOf(item), strconv.FormatInt(int64(delay), 10), strconv.FormatBool(isRateLimited)) != 0
}

// Take starts a reconcile on the calling goroutine. It returns false if the host wants the item skipped.
func Take(original, item any) bool {
	found := queueOf(original)
	if found == nil {
		return true
	}
	key := keyOf(item)
	if itemOf(key, found.itemType) != item {
		record(found.unusual, key, item)
	}
	started := beginReconcile(found.id, key)
	if started != nil {
		record(found.taken, item, started)
	}
	return started != nil
}

// Done ends the reconcile of an item.
func Done(original, item any) {
	found := queueOf(original)
	if found == nil {
		return
	}
	mutex.Lock()
	started := found.taken[item]
	delete(found.taken, item)
	mutex.Unlock()
	if started != nil {
		started.end()
	}
}

func init() {
	wire.On("wake", func(fields []string) { go wake(lookUp(queuesByID, fields[0]), fields[1]) })
}

func wake(target *queue, key string) {
	if target == nil {
		return
	}
	item := lookUp(target.unusual, key)
	if item == nil {
		item = itemOf(key, target.itemType)
	}
	if item != nil {
		wire.Call("woken")
		target.add.Call([]reflect.Value{reflect.ValueOf(item)})
	}
}
