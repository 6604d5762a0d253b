package sight

import (
	"fmt"
	"reflect"
	"relist/wire"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"
)

// controllers has the context of each of controller-runtime's controllers.
var controllers = map[any]int32{}

// Controller puts the goroutine in the context of a controller, so that the queue and handlers it makes are known as its.
func Controller(controller any, name string) (leave func()) {
	context := lookUp(controllers, controller)
	if context == 0 {
		context = wire.Call("controller", name)
		record(controllers, controller, context)
	}
	return enter(context)
}

// For reports the type that a builder's For was given.
func For(controller, example any) {
	if context := lookUp(controllers, controller); context != 0 {
		wire.Call("for", wire.Text(context), typeName(example))
	}
}

// Holds gives the type of a controller's items, which a queue from before generics does not know until it has had one.
func Holds(original, example any) {
	if found := queueOf(original); found != nil && found.itemType == nil {
		found.itemType = reflect.TypeOf(example)
	}
}

type reconcile struct {
	context int32
	earlier int32
}

// beginReconcile returns nil if the host wants the key skipped.
func beginReconcile(controller, key string) *reconcile {
	context := wire.Call("take", controller, key)
	if context == 0 {
		return nil
	}
	return &reconcile{context, wire.Enter(context)}
}

func (r *reconcile) end() {
	// Another goroutine than the one that took an item may finish it.
	if wire.Context() == r.context {
		reportPanic()
		wire.Enter(r.earlier)
	}
	wire.Call("done", wire.Text(r.context))
}

func reportPanic() bool {
	value, panicking := runtime.RelistPanic()
	if panicking {
		wire.Call("panic", fmt.Sprint(value), string(debug.Stack()))
	}
	return panicking
}

// A Call is one call of a Reconciler by controller-runtime.
type Call struct {
	// Skipped says that the host wants the key left alone.
	Skipped bool
	// own is the reconcile, if it did not begin in a queue that has hooks.
	own *reconcile
}

// Reconcile is called just before a Reconciler.
func Reconcile(request any) Call {
	if wire.Context() > 0 {
		return Call{}
	}
	own := beginReconcile(wire.Text(wire.Context()), keyOf(request))
	return Call{Skipped: own == nil, own: own}
}

// Returned reports the outcome. It is deferred, and so sees a panic before controller-runtime recovers from it.
func (c Call) Returned(requeue *bool, requeueAfter *time.Duration, err *error) {
	if !reportPanic() {
		message := ""
		if *err != nil {
			message = fmt.Sprint(*err)
		}
		delay := strconv.FormatInt(int64(*requeueAfter), 10)
		wire.Call("result", strconv.FormatBool(*err != nil), message, strconv.FormatBool(*requeue), delay)
	}
	if c.own != nil {
		c.own.end()
	}
}
