// Package proxy keeps a headless Service, a Secret and a StatefulSet for each Ingress of its class.
package proxy

import (
	"bytes"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	// Namespace holds every child.
	Namespace = "tailscale"
	// Class is the class of the Ingresses that get a proxy.
	Class = "tailscale"
	// ConfigKey is the key of the proxy's configuration in its Secret.
	ConfigKey = "serve-config"

	finalizer            = "tailscale.com/finalizer"
	labelManaged         = "tailscale.com/managed"
	labelParent          = "tailscale.com/parent-resource"
	labelParentNamespace = "tailscale.com/parent-resource-ns"
	labelParentType      = "tailscale.com/parent-resource-type"
)

// Reconciler reads its inputs through Client, which may lag, and its own children through Live, which does not.
type Reconciler struct {
	Client      client.Client
	Live        client.Reader
	EarlyReturn bool
}

func isOurs(ingress *networkingv1.Ingress) bool {
	_, grouped := ingress.Annotations["tailscale.com/proxy-group"]
	return !grouped && ingress.Spec.IngressClassName != nil && *ingress.Spec.IngressClassName == Class
}

func childLabels(ingress *networkingv1.Ingress) client.MatchingLabels {
	return client.MatchingLabels{
		labelManaged:         "true",
		labelParent:          ingress.Name,
		labelParentNamespace: ingress.Namespace,
		labelParentType:      "ingress",
	}
}

// Reconcile writes only what differs, and returns every error so that it is retried.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var ingress networkingv1.Ingress
	if err := r.Client.Get(ctx, request.NamespacedName, &ingress); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !isOurs(&ingress) || ingress.DeletionTimestamp != nil {
		return ctrl.Result{}, r.cleanUp(ctx, &ingress)
	}
	return ctrl.Result{}, r.provision(ctx, &ingress)
}

func (r *Reconciler) provision(ctx context.Context, ingress *networkingv1.Ingress) error {
	if controllerutil.AddFinalizer(ingress, finalizer) {
		if err := r.Client.Update(ctx, ingress); err != nil {
			return err
		}
	}
	config, err := r.serveConfig(ctx, ingress)
	if config == nil {
		return err
	}
	name, err := r.ensureService(ctx, ingress)
	if err != nil {
		return err
	}
	if err := r.ensureSecret(ctx, ingress, name+"-0", config); err != nil {
		return err
	}
	return r.ensureStatefulSet(ctx, ingress, name)
}

func (r *Reconciler) ensureService(ctx context.Context, ingress *networkingv1.Ingress) (string, error) {
	var services corev1.ServiceList
	if err := r.Live.List(ctx, &services, client.InNamespace(Namespace), childLabels(ingress)); err != nil {
		return "", err
	}
	if len(services.Items) > 0 {
		return services.Items[0].Name, nil
	}
	service := corev1.Service{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "ts-" + ingress.Name + "-", Namespace: Namespace, Labels: childLabels(ingress)},
		Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: map[string]string{"app": string(ingress.UID)}},
	}
	err := r.Client.Create(ctx, &service)
	return service.Name, err
}

func (r *Reconciler) ensureSecret(ctx context.Context, ingress *networkingv1.Ingress, name string, config []byte) error {
	var secret corev1.Secret
	err := r.Live.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: name}, &secret)
	if apierrors.IsNotFound(err) {
		return r.Client.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: Namespace, Labels: childLabels(ingress)},
			Data:       map[string][]byte{ConfigKey: config},
		})
	}
	if err != nil || bytes.Equal(secret.Data[ConfigKey], config) {
		return err
	}
	secret.Data = map[string][]byte{ConfigKey: config}
	ctrl.LoggerFrom(ctx).Info("updating the proxy's configuration")
	return r.Client.Update(ctx, &secret)
}

func (r *Reconciler) ensureStatefulSet(ctx context.Context, ingress *networkingv1.Ingress, name string) error {
	err := r.Live.Get(ctx, client.ObjectKey{Namespace: Namespace, Name: name}, &appsv1.StatefulSet{})
	if !apierrors.IsNotFound(err) {
		return err
	}
	pods := map[string]string{"app": string(ingress.UID)}
	return r.Client.Create(ctx, &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: Namespace, Labels: childLabels(ingress)},
		Spec: appsv1.StatefulSetSpec{
			ServiceName: name,
			Selector:    &metav1.LabelSelector{MatchLabels: pods},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: pods},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "tailscale", Image: "tailscale/tailscale:stable"}}},
			},
		},
	})
}

func (r *Reconciler) cleanUp(ctx context.Context, ingress *networkingv1.Ingress) error {
	if !controllerutil.RemoveFinalizer(ingress, finalizer) {
		return nil
	}
	for _, children := range []client.ObjectList{&appsv1.StatefulSetList{}, &corev1.SecretList{}, &corev1.ServiceList{}} {
		if err := r.Live.List(ctx, children, client.InNamespace(Namespace), childLabels(ingress)); err != nil {
			return err
		}
		err := meta.EachListItem(children, func(child runtime.Object) error {
			return client.IgnoreNotFound(r.Client.Delete(ctx, child.(client.Object)))
		})
		if err != nil {
			return err
		}
	}
	return r.Client.Update(ctx, ingress)
}
