package main

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/randfill"
)

// Each line holds what client-go would send, and the JSON of what kube-apiserver would decode from that.
func printSamples(count int) {
	codec := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
	for kind, goType := range stableKinds() {
		for seed := range count {
			object := reflect.New(goType).Interface().(runtime.Object)
			filler(int64(seed)).Fill(object)
			object.GetObjectKind().SetGroupVersionKind(kind)
			var wire bytes.Buffer
			check(codec.Encode(object, &wire))
			decoded, _, err := codec.Decode(wire.Bytes(), nil, nil)
			check(err)
			check(json.NewEncoder(os.Stdout).Encode(map[string]any{"protobuf": wire.Bytes(), "json": decoded}))
		}
	}
}

func filler(seed int64) *randfill.Filler {
	raw := []byte(`{"a":[1]}`)
	return randfill.NewWithSeed(seed).NilChance(0.15).NumElements(1, 2).MaxDepth(18).Funcs(
		func(value *string, c randfill.Continue) { *value = []string{"", "a", "é", "b c"}[c.Intn(4)] },
		func(value *int64, c randfill.Continue) { *value = []int64{0, -1, 1 << 40}[c.Intn(3)] },
		func(value *meta.FieldsV1, _ randfill.Continue) { value.Raw = raw },
		func(value *runtime.RawExtension, _ randfill.Continue) { value.Raw = raw },
		func(value *apiextensions.JSONSchemaProps, _ randfill.Continue) {
			check(json.Unmarshal([]byte(`{"type":"object","default":{"a":1},"additionalProperties":true,"properties":{
				"a":{"items":{"maximum":1.5,"enum":[1,"x"]}},"b":{"additionalProperties":{"type":"string"}},
				"c":{"items":[{"type":"string"}],"dependencies":{"d":["e"],"f":{"type":"string"}}}}}`), value))
		},
	)
}
