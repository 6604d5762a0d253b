package proxy

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
)

// SetupWithManager watches Ingresses, their backends and their children.
func (r *Reconciler) SetupWithManager(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).
		For(&networkingv1.Ingress{}).
		Watches(&corev1.Service{}, handler.EnqueueRequestsFromMapFunc(r.IngressesForService)).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(parentOf)).
		Watches(&appsv1.StatefulSet{}, handler.EnqueueRequestsFromMapFunc(parentOf)).
		Complete(r)
}

// IngressesForService maps a child to its parent, and any other Service to the Ingresses that route to it.
func (r *Reconciler) IngressesForService(ctx context.Context, service client.Object) []ctrl.Request {
	if parent := parentOf(ctx, service); parent != nil {
		return parent
	}
	var ingresses networkingv1.IngressList
	if err := r.Client.List(ctx, &ingresses, client.InNamespace(service.GetNamespace())); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "listing Ingresses")
		return nil
	}
	var requests []ctrl.Request
	for _, ingress := range ingresses.Items {
		if !isOurs(&ingress) {
			if r.EarlyReturn {
				return nil // The mistake: this drops every match, found or still to come.
			}
			continue
		}
		if slices.ContainsFunc(routesOf(&ingress), func(to route) bool { return to.backend.Name == service.GetName() }) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&ingress)})
		}
	}
	return requests
}

func parentOf(_ context.Context, child client.Object) []ctrl.Request {
	labels := child.GetLabels()
	if labels[labelManaged] != "true" || labels[labelParentType] != "ingress" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: labels[labelParentNamespace], Name: labels[labelParent]}}}
}
