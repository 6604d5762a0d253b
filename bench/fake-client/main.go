// Times one short history on controller-runtime's fake client, the usual way to unit-test a reconciler.
//
//	go run . [-lean] TRIALS
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"slices"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"example.com/go-operator/proxy"
)

var lean = flag.Bool("lean", false, "use a tracker that keeps no managed fields, which is far quicker than the default")

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func service(clusterIP string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
		Spec:       corev1.ServiceSpec{ClusterIP: clusterIP, Ports: []corev1.ServicePort{{Port: 80}}},
	}
}

func ingress(name, class string) *networkingv1.Ingress {
	backend := networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}}
	return &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name)},
		Spec:       networkingv1.IngressSpec{IngressClassName: &class, DefaultBackend: &networkingv1.IngressBackend{Service: &backend}},
	}
}

// trial runs the handler and the reconciler once for each outside event. The reconciler's own writes queue nothing,
// which spares the fake client reconciles that a running controller would make.
func trial(ctx context.Context) {
	builder := fake.NewClientBuilder()
	if *lean {
		builder.WithObjectTracker(clienttesting.NewObjectTracker(scheme.Scheme, scheme.Codecs.UniversalDecoder()))
	}
	cluster := builder.Build()
	reconciler := &proxy.Reconciler{Client: cluster, Live: cluster}
	reconcile := func(requests ...ctrl.Request) {
		for _, request := range requests {
			_, err := reconciler.Reconcile(ctx, request)
			must(err)
		}
	}

	first, second := service("10.96.0.10"), service("10.96.0.20")
	must(cluster.Create(ctx, first))
	reconcile(reconciler.IngressesForService(ctx, first)...)
	for _, created := range []*networkingv1.Ingress{ingress("nginx", "nginx"), ingress("one", proxy.Class), ingress("two", proxy.Class)} {
		must(cluster.Create(ctx, created))
		reconcile(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(created)})
	}
	must(cluster.Delete(ctx, first))
	reconcile(reconciler.IngressesForService(ctx, first)...)
	must(cluster.Create(ctx, second))
	reconcile(reconciler.IngressesForService(ctx, second)...)

	var secrets corev1.SecretList
	must(cluster.List(ctx, &secrets))
	isStale := func(secret corev1.Secret) bool {
		return !bytes.Contains(secret.Data[proxy.ConfigKey], []byte(second.Spec.ClusterIP))
	}
	if len(secrets.Items) != 2 || slices.ContainsFunc(secrets.Items, isStale) {
		log.Fatal("the two proxies do not point at the new Service")
	}
}

func main() {
	flag.Parse()
	trials, err := strconv.Atoi(flag.Arg(0))
	if err != nil || trials < 1 {
		log.Fatal("usage: fake-client [-lean] TRIALS")
	}
	ctrl.SetLogger(logr.Discard())
	for range trials / 4 { // Warms it up.
		trial(context.Background())
	}
	started := time.Now()
	for range trials {
		trial(context.Background())
	}
	fmt.Printf("{\"trials\":%d,\"seconds\":%f}\n", trials, time.Since(started).Seconds())
}
