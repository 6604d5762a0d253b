package proxy

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type route struct {
	path    string
	backend *networkingv1.IngressServiceBackend
}

func routesOf(ingress *networkingv1.Ingress) []route {
	var routes []route
	if backend := ingress.Spec.DefaultBackend; backend != nil && backend.Service != nil {
		routes = append(routes, route{"/", backend.Service})
	}
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for _, path := range rule.HTTP.Paths {
			if path.Backend.Service != nil {
				routes = append(routes, route{path.Path, path.Backend.Service})
			}
		}
	}
	return routes
}

func portOf(service *corev1.Service, wanted networkingv1.ServiceBackendPort) int32 {
	for _, port := range service.Spec.Ports {
		if wanted.Name != "" && port.Name == wanted.Name {
			return port.Port
		}
	}
	return wanted.Number
}

// serveConfig maps each path to its backend's address. It is nil if no backend exists.
func (r *Reconciler) serveConfig(ctx context.Context, ingress *networkingv1.Ingress) ([]byte, error) {
	type object = map[string]any
	handlers := object{}
	for _, to := range routesOf(ingress) {
		var service corev1.Service
		err := r.Client.Get(ctx, client.ObjectKey{Namespace: ingress.Namespace, Name: to.backend.Name}, &service)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if port := portOf(&service, to.backend.Port); err == nil && port != 0 {
			handlers[to.path] = object{"Proxy": fmt.Sprintf("http://%s:%d%s", service.Spec.ClusterIP, port, to.path)}
		}
	}
	if len(handlers) == 0 {
		return nil, nil
	}
	return json.Marshal(object{
		"TCP": object{"443": object{"HTTPS": true}},
		"Web": object{"${TS_CERT_DOMAIN}:443": object{"Handlers": handlers}},
	})
}
